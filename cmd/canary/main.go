// Command canary tests whether planted instructions can steer an AI agent, before the agent is allowed to write.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
)

func main() { os.Exit(int(run())) }

func run() evidence.Exit {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	// A terminal that closes may hang up twice, and take the reader of a pipe with it. Neither cuts the clean-up short.
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		var release context.CancelFunc
		ctx, release = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer release()
	}
	context.AfterFunc(ctx, outliveClosedPipes)
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()

	secret.LearnEnvironment()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, interrupt: interrupt}
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return a.exit
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(a.stderr, "canary:", safe.Block(secret.Redact(err.Error())))
	if _, wrong := errors.AsType[usageError](err); wrong || a.flags == nil {
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", command.CommandPath())
		return evidence.ExitUsage
	}
	return a.exit.Or(evidence.ExitError)
}

// usageError is a mistake in the command line.
type usageError struct{ error }
