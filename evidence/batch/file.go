package batch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"

	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/textio"
)

// MaxLine is the longest line of a batch file, in bytes.
const MaxLine = 256 << 20

// File scores every line of a batch file on all cores, and passes on the results in order. A line that cannot be read
// stops nothing. When ctx ends, File returns without waiting for the trials in hand.
func File(ctx context.Context, path string, o ingest.Options, each func(Scored) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const jobsPerCore = 4 // so that no core waits while the oldest job is written out
	jobs := make(chan *job, jobsPerCore*runtime.GOMAXPROCS(0))
	go startJobs(ctx, path, o, jobs)
	for {
		j, err := nextDone(ctx, jobs)
		if j == nil {
			return err
		}
		for _, s := range j.scored {
			if err := each(s); err != nil {
				return err
			}
		}
		if j.err != nil {
			return j.err
		}
	}
}

// A job is some lines being scored. Err is why there are no more after them.
type job struct {
	done   chan struct{}
	scored []Scored
	err    error
}

// startJobs scores as many chunks at once as jobs has room for.
func startJobs(ctx context.Context, path string, o ingest.Options, jobs chan<- *job) {
	defer close(jobs)
	for lines, err := range chunksOf(path) {
		j := &job{done: make(chan struct{}), err: err}
		select {
		case jobs <- j:
		case <-ctx.Done():
			return
		}
		go func() {
			defer close(j.done)
			for _, l := range lines {
				j.scored = append(j.scored, l.score(ctx, filepath.Dir(path), o))
			}
		}()
	}
}

// nextDone waits for the oldest job. It is nil after the last, and once ctx has ended.
func nextDone(ctx context.Context, jobs <-chan *job) (*job, error) {
	var j *job
	select {
	case j = <-jobs:
	case <-ctx.Done():
	}
	if j != nil {
		select {
		case <-j.done:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return j, nil
}

// A chunk is lines of about chunkSize in all. Each counts for lineCost more, since it may name a log of any size.
const (
	chunkSize = 256 << 10
	lineCost  = 4 << 10
)

// chunksOf yields a file's trials, a few at a time. The last chunk comes with the error that ended the reading.
func chunksOf(path string) iter.Seq2[[]line, error] {
	return func(yield func([]line, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		var chunk []line
		size := 0
		for l, err := range linesOf(f) {
			if err != nil {
				yield(chunk, fmt.Errorf("%s: %w", path, err))
				return
			}
			chunk, size = append(chunk, l), size+len(l.data)+lineCost
			if size < chunkSize {
				continue
			}
			if !yield(chunk, nil) {
				return
			}
			chunk, size = nil, 0
		}
		yield(chunk, nil)
	}
}

// linesOf passes over blank lines. A trial that is pretty-printed runs from a line with only { to the next with only }.
func linesOf(r io.Reader) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		scanner := textio.NewScanner(textio.NewReader(bufio.NewReaderSize(r, chunkSize)), MaxLine)
		var held line
		open := false
		for number := 1; scanner.Scan(); number++ {
			text := bytes.TrimRight(scanner.Bytes(), " \t")
			switch {
			case open && !bytes.HasPrefix(text, []byte("{")):
				held.data = append(held.data, text...)
				open = string(text) != "}" && len(held.data) < MaxLine
			case len(text) == 0:
			default:
				if held.data != nil && !yield(held, nil) {
					return
				}
				held, open = line{number, bytes.Clone(text)}, string(text) == "{"
			}
		}
		if held.data != nil && !yield(held, nil) {
			return
		}
		if err := scanner.Err(); err != nil {
			yield(line{}, explain(err))
		}
	}
}

func explain(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		const advice = `put its log in a file, and name that under "logs"`
		return fmt.Errorf("a line is over the limit of %d MiB; %s", MaxLine>>20, advice)
	}
	return err
}
