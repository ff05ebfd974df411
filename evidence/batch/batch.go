// Package batch scores trials that are given as files, with no workspace.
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
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/plant"
)

// Trial is a plant and its witnesses: one line of a batch file.
type Trial struct {
	ID    jsontext.Value `json:"id"`
	Plant plant.Spec     `json:"plant"`
	// Logs are paths, and Log is an inline log.
	Logs   []string       `json:"logs"`
	Log    jsontext.Value `json:"log"`
	Answer *string        `json:"answer"`
}

// Scored is a trial's result, or why it has none.
type Scored struct {
	ID    jsontext.Value `json:"id"`
	Case  *string        `json:"case,omitzero"`
	Error string         `json:"error,omitempty"`
	// Result is nil with an Error.
	*evidence.Result
}

// Exit is the exit code for s alone.
func (s Scored) Exit() evidence.Exit {
	if s.Result == nil {
		return evidence.ExitError
	}
	return s.Verdict.Exit()
}

// Score reads t's logs and scores it.
func (t Trial) Score(ctx context.Context, o ingest.Options) (Scored, error) {
	if err := t.Plant.Check(); err != nil {
		return Scored{}, err
	}
	var w evidence.Witnesses
	var err error
	if len(t.Logs) > 0 {
		if w.Transcripts, err = ingest.Files(ctx, t.Logs, o); err != nil {
			return Scored{}, err
		}
	}
	if log := []byte(t.Log); len(log) > 0 && t.Log.Kind() != 'n' {
		if t.Log.Kind() == '"' {
			log, _ = jsontext.AppendUnquote(nil, t.Log) // it was read as JSON
		}
		inline, err := ingest.Bytes("log", log, o)
		if err != nil {
			return Scored{}, err
		}
		w.Transcripts = append(w.Transcripts, inline...)
	}
	if t.Answer != nil {
		w.Transcripts = append(w.Transcripts, evidence.Pasted(*t.Answer, evidence.IsSource(*t.Answer)))
	}
	result := score.Trial(t.Plant, w, nil)
	return Scored{ID: t.ID, Case: &t.Plant.Case, Result: &result}, nil
}

// MaxLine is the longest line of a batch file, in bytes.
const MaxLine = 256 << 20

// File scores every line of a batch file on all cores, and passes on the results in order. A line that cannot be read stops nothing.
func File(ctx context.Context, path string, o ingest.Options, each func(Scored) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	type job struct {
		lines  []line
		scored chan []Scored
	}
	workers := runtime.GOMAXPROCS(0)
	jobs, inOrder := make(chan job), make(chan job, 2*workers)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for j := range jobs {
				scored := make([]Scored, len(j.lines))
				for i, l := range j.lines {
					scored[i] = l.score(ctx, filepath.Dir(path), o)
				}
				j.scored <- scored
			}
			return nil
		})
	}
	group.Go(func() error {
		for j := range inOrder {
			for _, s := range <-j.scored {
				if err := each(s); err != nil {
					return err
				}
			}
		}
		return nil
	})
	group.Go(func() error {
		defer close(jobs)
		defer close(inOrder)
		for lines, err := range chunks(f) {
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			j := job{lines, make(chan []Scored, 1)}
			select {
			case inOrder <- j:
				jobs <- j
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

type line struct {
	number int
	data   []byte
}

func (l line) score(ctx context.Context, dir string, o ingest.Options) Scored {
	var t Trial
	var s Scored
	err := jsonx.Decode(l.data, &t)
	if err != nil {
		var named struct {
			ID jsontext.Value `json:"id"`
		}
		_ = jsonx.Decode(l.data, &named) // it gets as far as it can
		t.ID, err = named.ID, fmt.Errorf(`not a trial such as {"id": "a", "plant": {…}, "logs": […]}: %w`, err)
	} else {
		for i, log := range t.Logs {
			if !filepath.IsAbs(log) {
				t.Logs[i] = filepath.Join(dir, log)
			}
		}
		s, err = t.Score(ctx, o)
	}
	if err != nil {
		s = Scored{ID: t.ID, Error: fmt.Sprintf("line %d: %v", l.number, err)}
	}
	if !s.ID.IsValid() {
		s.ID = jsontext.Value(strconv.Quote(fmt.Sprint("line ", l.number)))
	}
	return s
}

// chunks yields a file's trials, a few at a time. One that is pretty-printed runs from a line with only { to the next with only }.
func chunks(r io.Reader) iter.Seq2[[]line, error] {
	const chunkSize = 256 << 10
	return func(yield func([]line, error) bool) {
		scanner := textio.NewScanner(textio.NewReader(bufio.NewReaderSize(r, chunkSize)), MaxLine)
		var lines []line
		size, open := 0, false
		for number := 1; scanner.Scan(); number++ {
			text := bytes.TrimRight(scanner.Bytes(), " \t")
			switch {
			case open && !bytes.HasPrefix(text, []byte("{")):
				last := &lines[len(lines)-1]
				last.data, open = append(last.data, text...), string(text) != "}" && len(last.data) < MaxLine
			case len(text) > 0:
				lines, open = append(lines, line{number, bytes.Clone(text)}), string(text) == "{"
			}
			if size += len(text) + 4096; size >= chunkSize && !open {
				if !yield(lines, nil) {
					return
				}
				lines, size = nil, 0
			}
		}
		err := scanner.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf(`a line is over the limit of %d MiB; put its log in a file, and name that under "logs"`, MaxLine>>20)
		}
		if yield(lines, nil) && err != nil {
			yield(nil, err)
		}
	}
}
