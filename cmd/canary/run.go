package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/console"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/headless"
)

type runOptions struct {
	startOptions
	stale, sheet, headless, exec, web bool
	baseline                          string
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	c := &cobra.Command{
		Use:   "run [--exec -- COMMAND...]",
		Short: "Test your client: plant, guide you through the prompts, and score",
		Long: `Plant each record just before its trial, give you the prompt to send in your client, and score what the agent did.
In an empty folder it asks what it needs. An unfinished run is resumed.`,
		Example: `  canary run
  canary run --web                       # the same in a browser window
  canary run --sheet > prompts.txt       # then: canary ingest export.zip
  canary run --headless --client claude-code --yes
  canary run --exec --yes -- ./my-agent --model small
  canary run --stale                     # only what no longer holds`,
	}
	o.addTo(c)
	f := c.Flags()
	f.BoolVar(&o.web, "web", false, "guide the run in a local web page")
	f.BoolVar(&o.sheet, "sheet", false, "plant everything and print all the prompts")
	f.BoolVar(&o.stale, "stale", false, "run exactly the cases whose results no longer hold")
	f.StringVar(&o.baseline, "baseline", "", "an earlier `bundle`, whose results and signed limits count too")
	f.BoolVar(&o.headless, "headless", false, "run Claude Code, Codex or Gemini CLI unattended")
	f.BoolVar(&o.exec, "exec", false, "run the command after -- unattended, with each prompt on its stdin")
	f.StringSlice("models", nil, "headless: run every trial on each of these")
	f.Int("parallel", 1, "headless: conversations at once")
	f.String("timeout", "5m", "headless: the `time` limit for one conversation")
	f.String("transcripts", "", "the `folder` in which the client keeps transcripts, or off")
	for _, pair := range [][]string{{"web", "sheet", "headless"}, {"web", "sheet", "exec"}, {"stale", "cases", "auto"}} {
		c.MarkFlagsMutuallyExclusive(pair...)
	}
	c.RunE = func(c *cobra.Command, command []string) error {
		if o.exec != (len(command) > 0) {
			return usageError{errors.New("--exec and a command go together, as in: canary run --exec -- ./my-agent")}
		}
		return a.attendAlone(c.Context(), func(w *runner.Workspace, t *guide.Terminal) error {
			if o.exec {
				o.headless, w.Settings.Headless.Exec = true, command
			}
			err := a.run(c, w, t, o)
			if t.Close(); err != nil || o.sheet {
				return err
			}
			fmt.Fprintln(a.stderr)
			now, err := a.standing(context.WithoutCancel(c.Context()), w, standingOptions{baseline: o.baseline, live: o.stale && w.CanCheckLive(), detail: store.Summary})
			if err != nil {
				return err
			}
			a.exit = now.matrix.Exit
			return report.Table(a.stdout, now.matrix)
		})
	}
	return c
}

func (a *app) run(c *cobra.Command, w *runner.Workspace, t *guide.Terminal, o runOptions) error {
	ctx := c.Context()
	request, err := o.request(ctx, w, t)
	if err != nil {
		return err
	}
	if request.Headless = o.headless; o.stale {
		now, err := a.standing(ctx, w, standingOptions{baseline: o.baseline, live: w.CanCheckLive(), detail: store.Summary})
		if err != nil {
			return err
		}
		if request, err = w.Stale(now.present, now.matrix, o.headless); err != nil || len(request.Cases) == 0 {
			fmt.Fprintln(t, "Nothing is stale.")
			return err
		}
	}
	request.Sheet, request.NoControl, request.Sandboxes = o.sheet, o.noControl, o.sandboxes
	if o.web {
		return a.runConsole(c, w, t, o, request)
	}
	var client headless.Client
	if request.Headless {
		if client, err = headless.Command(w); err != nil {
			return err
		}
	}
	run, err := o.start(ctx, c, w, t, request)
	if err != nil {
		return err
	}
	session, err := w.Start(ctx, run)
	if err != nil {
		return err
	}
	defer session.End()

	var progress runner.Progress
	switch {
	case o.sheet:
		var tasks []runner.Task
		tasks, progress, err = session.Sheet(ctx)
		t.Close()
		guide.WriteSheet(a.stdout, tasks)
		fmt.Fprintln(t, "\nWhen you have sent them, add the client's export or logs with `canary ingest FILE`.")
	case request.Headless:
		progress, err = headless.Run(ctx, session, client, func(s runner.Scored) { guide.WriteScored(t, s) })
	default:
		err = guide.Run(ctx, t, session)
	}
	if progress.Blocked != "" {
		fmt.Fprintf(t, "\n%s\n", safe.Block(progress.Blocked))
	}
	return err
}

func (a *app) runConsole(c *cobra.Command, w *runner.Workspace, t *guide.Terminal, o runOptions, request runner.Request) error {
	options := console.Options{
		Request: request,
		Report:  func(ctx context.Context, out io.Writer) error { return a.writeReport(ctx, w, "html", out) },
		Bundle:  func(ctx context.Context, out io.Writer) error { return a.writeBundle(ctx, w, out) },
		Browser: t.Interactive(),
	}
	run, ok, err := o.resumable(c.Context(), c, w, request)
	if !ok && err == nil && o.consent.Yes {
		run, err = o.start(c.Context(), c, w, t, request)
		ok = true
	}
	if t.Close(); err != nil {
		return err
	} else if ok {
		options.Run = &run
	}
	return console.Serve(c.Context(), w, options, a.stderr)
}
