package main

import (
	"io"
	"os"
	"os/signal"
	"syscall"
)

// outliveClosedPipes makes a write to a closed stdout or stderr fail, where it would end the process.
// To ignore the signal instead would pass that on to every program that canary starts.
func outliveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// endGentlyOnClosedPipe takes the loss of a reader, as after `| head`, for an interrupt, so that the command still
// removes its records and gives the client its servers back.
func (a *app) endGentlyOnClosedPipe() {
	outliveClosedPipes()
	a.stdout, a.stderr = watchedOutput{a.stdout, a.interrupt}, watchedOutput{a.stderr, a.interrupt}
}

// watchedOutput calls lost when a write fails.
type watchedOutput struct {
	out  io.Writer
	lost func()
}

func (w watchedOutput) Write(text []byte) (int, error) {
	n, err := w.out.Write(text)
	if err != nil {
		w.lost()
	}
	return n, err
}
