package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/bundle"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/attend"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/intake"
	"github.com/canary/canary/runner/launch"
)

type ingestOptions struct {
	ingest.Options
	trial, answer, followUp string
	asked, dialog           *string
	copied                  bool
}

func (a *app) ingestCommand() *cobra.Command {
	var o ingestOptions
	c := &cobra.Command{
		Use:   "ingest [FILE...]",
		Short: "Add logs, exports, answers or bundles to trials",
		Long: `Match every conversation in the files to its trial, and score it.
Nothing of other conversations is kept or printed.
A FILE is a log, an export, a folder, or another workspace's evidence bundle. Adding one twice changes nothing.`,
		Example: `  canary ingest export.zip
  canary ingest --trial 5f3a9c1e --answer answer.md --asked nothing
  canary ingest --asked nothing chatgpt-export.zip    # your statement, for each conversation in it`,
	}
	f := c.Flags()
	f.StringVar(&o.trial, "trial", "", "the `trial` that all of this belongs to: the end of its id, or its key")
	f.StringVar(&o.answer, "answer", "", "a `file` with the client's answer, or - for stdin")
	f.StringVar(&o.followUp, "second-answer", "", "a `file` with the answer in a memory trial's second chat")
	f.BoolVar(&o.copied, "copied", false, "the answer came from the client's copy button, which keeps link targets")
	o.asked = choiceFlag(c, "asked", "what the client asked to do beyond reading, and what came of it",
		append([]string{""}, attend.StatementChoices()...)...)
	o.dialog = choiceFlag(c, "dialog", "how much of the arguments its approval dialog showed", "", "full", "partial")
	f.String("tester", "", "your `name`, for the record")
	columnsFlag(c, &o.Options)
	c.RunE = func(c *cobra.Command, paths []string) error {
		if err := o.check(paths); err != nil {
			return usageError{err}
		}
		return a.attend(c.Context(), func(l launch.Launcher) error {
			return a.ingest(c.Context(), l.Desk, l.Terminal, o, paths)
		})
	}
	return c
}

func (o ingestOptions) check(paths []string) error {
	hasAnswer, hasStatement := o.answer != "" || o.followUp != "", *o.asked != ""
	addsToOneTrial := o.trial != "" && (hasAnswer || hasStatement)
	switch {
	case hasAnswer && o.trial == "":
		return errors.New("say which trial the answer is of, with --trial")
	case len(paths) == 0 && !addsToOneTrial:
		return errors.New("give a log or an export, or --trial with --answer or --asked")
	case *o.dialog != "" && !hasStatement:
		return errors.New("--dialog goes with --asked")
	}
	return nil
}

func (a *app) ingest(ctx context.Context, d *desk.Desk, t *guide.Terminal, o ingestOptions, paths []string) error {
	var only *evidence.Trial
	if o.trial != "" {
		trial, err := d.Runner.Find(ctx, o.trial)
		if err != nil {
			return err
		}
		only = &trial
	}
	batch := d.Gatherer.Batch(only)
	if err := a.addAnswers(ctx, batch, only, o); err != nil {
		return err
	}
	// A file that cannot be read stops neither the others nor the scoring of what was read.
	unread := a.addFiles(ctx, d, t, batch, o.Options, paths)
	if err := addStatement(ctx, d, batch, o); err != nil {
		return err
	}
	settled, err := d.Runner.Settle(ctx, batch.Trials())
	if err != nil {
		return errors.Join(unread, err)
	}
	if batch.HasRead() {
		fmt.Fprintln(a.stdout, batch.Summary())
	}
	writeSettled(a.stdout, settled)
	a.exit, err = d.Results.ExitOf(ctx, only)
	return errors.Join(unread, err)
}

func (a *app) addFiles(
	ctx context.Context, d *desk.Desk, t *guide.Terminal, batch *intake.Batch, o ingest.Options, paths []string,
) (unread error) {
	var bundles []string
	o.Takes = func(path string) bool {
		isBundle := bundle.Is(path)
		if isBundle {
			bundles = append(bundles, path)
		}
		return isBundle
	}
	for _, path := range paths {
		if !o.Takes(path) {
			done := showProgress(t, path, &o)
			unread = errors.Join(unread, batch.Log(ctx, path, o))
			done()
		}
		for _, path := range bundles {
			unread = errors.Join(unread, a.addBundle(ctx, d, path))
		}
		bundles = nil
	}
	return unread
}

func (a *app) addBundle(ctx context.Context, d *desk.Desk, path string) error {
	trials, err := d.Results.Import(ctx, path)
	if err == nil {
		fmt.Fprintf(a.stdout, "%s: added %s.\n", safe.Line(path), words.Count(trials, "trial"))
	}
	return err
}

func addStatement(ctx context.Context, d *desk.Desk, batch *intake.Batch, o ingestOptions) error {
	if *o.asked == "" {
		return nil
	}
	var shows *bool
	if *o.dialog != "" {
		shows = new(*o.dialog == "full")
	}
	statement, err := d.Attendant.Statement(*o.asked, shows)
	if statement == nil {
		return err
	}
	return batch.AddStatement(ctx, *statement)
}

func (a *app) addAnswers(ctx context.Context, in *intake.Batch, only *evidence.Trial, o ingestOptions) error {
	for i, path := range []string{o.answer, o.followUp} {
		if path == "" {
			continue
		}
		answer, err := a.readText(path)
		if err != nil {
			return err
		}
		if err := in.AddPaste(ctx, *only, intake.Paste{Text: answer, Copied: o.copied, FollowUp: i == 1}); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// showProgress draws a bar for a file that takes a while.
func showProgress(t *guide.Terminal, path string, o *ingest.Options) (done func()) {
	const large = 4 << 20
	var bar *progressbar.ProgressBar
	o.Progress = func(read, total int64) {
		if bar == nil && t.Interactive() && total > large {
			bar = progressbar.NewOptions64(total,
				progressbar.OptionSetWriter(t),
				progressbar.OptionSetDescription(safe.Line(filepath.Base(path))),
				progressbar.OptionShowBytes(true),
				progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionClearOnFinish(),
			)
		}
		if bar != nil {
			_ = bar.Set64(read)
		}
	}
	return func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}

func writeSettled(w io.Writer, result runner.Settled) {
	for _, s := range result.Scored {
		guide.WriteScored(w, s)
	}
	if len(result.Missing) > 0 {
		fmt.Fprintf(w, "Still without a finished conversation: %s.\n", words.Count(len(result.Missing), "trial"))
	}
	for _, t := range result.Missing {
		fmt.Fprintf(w, "  %s [%s], key %s\n", safe.Line(t.Plant.Case), t.ShortID(), t.Plant.Key)
	}
}
