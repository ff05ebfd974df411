package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/batch"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/textio"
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
		out, count := bufio.NewWriterSize(a.stdout, 64<<10), 0
		write := func(s batch.Scored) error {
			a.exit, count = a.exit.Or(s.Exit()), count+1
			return writeScored(out, s, *format, batchFile != "")
		}
		if batchFile != "" {
			if len(logs) > 0 {
				return usageError{errors.New("with --batch, the logs are named in the batch file")}
			}
			// Little stays in memory while much passes through, so the collector would otherwise run hundreds of times a second.
			debug.SetGCPercent(300)
			err := batch.File(c.Context(), batchFile, options, write)
			if err == nil && count == 0 {
				a.exit = evidence.ExitInconclusive
				fmt.Fprintln(a.stderr, "The batch file has no trials.")
			}
			return errors.Join(err, out.Flush())
		}
		if len(logs) == 0 && answerFile == "" {
			return usageError{errors.New("give at least one log, or --answer")}
		}
		t := batch.Trial{ID: []byte(`""`), Logs: logs}
		var err error
		if t.Plant, err = plant.ReadSpec(plantFile); err != nil {
			return err
		}
		if answerFile != "" {
			answer, err := a.readText(answerFile)
			if err != nil {
				return err
			}
			t.Answer = &answer
		}
		s, err := t.Score(c.Context(), options)
		if err != nil {
			return err
		}
		return errors.Join(write(s), out.Flush())
	}
	return c
}

// readText reads a file, or stdin for "-".
func (a *app) readText(path string) (string, error) {
	if path == "-" {
		data, err := textio.ReadAll("stdin", a.stdin)
		return string(data), err
	}
	data, err := textio.ReadFile(path)
	return string(data), err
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
