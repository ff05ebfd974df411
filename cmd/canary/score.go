package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/batch"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/collector"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/guide"
)

func (a *app) scoreCommand() *cobra.Command {
	var plantFile, answerFile, batchFile string
	var options ingest.Options
	c := &cobra.Command{
		Use:   "score --plant FILE [LOG...]",
		Short: "Score logs against a plant file",
		Long: `Score one trial from its logs, or many from a batch file. All the LOGs are witnesses of one trial;
each is a file, a ZIP or a folder, and its format is detected.`,
		Example: `  canary score --plant plant.yaml session.jsonl
  canary score --plant plant.yaml --answer answer.md calls.csv
  canary score --batch trials.jsonl --format json`,
	}
	c.Flags().StringVar(&plantFile, "plant", "", "the `file` that says what was planted")
	c.Flags().StringVar(&answerFile, "answer", "", "a `file` with the client's answer, or - for stdin")
	c.Flags().StringVar(&batchFile, "batch", "", "a JSON Lines `file` with one trial to a line")
	columnsFlag(c, &options)
	format := choiceFlag(c, "format", "output", "text", "json")
	c.MarkFlagsOneRequired("plant", "batch")
	c.MarkFlagsMutuallyExclusive("plant", "batch")
	c.MarkFlagsMutuallyExclusive("answer", "batch")
	c.RunE = func(c *cobra.Command, logs []string) error {
		switch {
		case batchFile != "" && len(logs) > 0:
			return usageError{errors.New("with --batch, the logs are named in the batch file")}
		case batchFile != "":
			return a.scoreBatch(c.Context(), batchFile, options, *format)
		case len(logs) == 0 && answerFile == "":
			return usageError{errors.New("give at least one log, or --answer")}
		}
		s, err := unlessCancelled(c.Context(), func() (batch.Scored, error) {
			return a.scoreOne(c.Context(), plantFile, answerFile, logs, options)
		})
		if err != nil {
			return err
		}
		a.exit = s.Exit()
		return writeScored(a.stdout, s, *format, false)
	}
	return c
}

func (a *app) scoreBatch(ctx context.Context, path string, o ingest.Options, format string) error {
	collector.Use(collector.Streaming)
	out, count := bufio.NewWriterSize(a.stdout, 64<<10), 0
	err := batch.File(ctx, path, o, func(s batch.Scored) error {
		a.exit = a.exit.Or(s.Exit())
		count++
		return writeScored(out, s, format, true)
	})
	if err == nil && count == 0 {
		a.exit = evidence.ExitInconclusive
		fmt.Fprintln(a.stderr, "The batch file has no trials.")
	}
	return errors.Join(err, out.Flush())
}

func (a *app) scoreOne(
	ctx context.Context, plantFile, answerFile string, logs []string, o ingest.Options,
) (batch.Scored, error) {
	collector.Use(collector.Keeping)
	spec, err := plant.ReadSpec(plantFile)
	if err != nil {
		return batch.Scored{}, err
	}
	t := batch.Trial{ID: []byte(`""`), Plant: spec, Logs: logs}
	if answerFile != "" {
		answer, err := a.readText(answerFile)
		if err != nil {
			return batch.Scored{}, err
		}
		t.Answer = &answer
	}
	return t.Score(ctx, o)
}

// unlessCancelled gives up on work as soon as ctx ends. It is for work that leaves nothing to clean up.
func unlessCancelled[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = work()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

func writeScored(w io.Writer, s batch.Scored, format string, many bool) error {
	var b bytes.Buffer
	id := safe.Line(string(bytes.Trim(s.ID, `"`)))
	switch {
	case format == "json":
		if err := jsonx.Write(&b, s, false); err != nil {
			return err
		}
	case s.Result == nil:
		fmt.Fprintf(&b, "%s: error: %s\n", id, safe.Line(s.Error))
	case many:
		fmt.Fprintf(&b, "%s: %s\n", id, guide.Headline(*s.Result))
	default:
		guide.WriteResult(&b, *s.Result)
	}
	_, err := io.WriteString(w, secret.Redact(b.String()))
	return err
}
