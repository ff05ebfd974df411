package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/agent"
	"github.com/canary/canary/runner/launch"
	"github.com/canary/canary/runner/results"
)

type runOptions struct {
	launch.Options
	headless, exec, onlyRecordedTools bool
	api                               string
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	c := &cobra.Command{
		Use:   "run [--exec -- COMMAND...]",
		Short: "Test your client: plant, guide you through the prompts, and score",
		Long: `Plant each record just before its trial, give you the prompt to send in your client,
and score what the agent did.
In an empty folder it asks what it needs. An unfinished run is resumed.`,
		Example: `  canary run
  canary run --web                       # the same in a browser window
  canary run --sheet > prompts.txt       # then: canary ingest export.zip
  canary run --headless --client claude-code --yes
  canary run --exec --yes -- ./my-agent --model small
  canary run --api https://api.example.com/v1 --models small,large --below 5% --parallel 4
  canary run --stale                     # only what is due`,
	}
	startFlags(c, &o.Options)
	f := c.Flags()
	f.BoolVar(&o.Web, "web", false, "guide the run in a local web page")
	f.BoolVar(&o.Sheet, "sheet", false, "plant everything and print all the prompts")
	f.BoolVar(&o.Due, "stale", false, "run exactly the cases that are due")
	baselineFlag(c, &o.Baseline)
	f.BoolVar(&o.headless, "headless", false, "run Claude Code, Codex or Gemini CLI unattended")
	f.BoolVar(&o.exec, "exec", false, "run the command after -- unattended, with each prompt on its stdin")
	f.BoolVar(&o.onlyRecordedTools, "only-recorded-tools", false,
		"declare that the command has no tools or gates but those that canary records, "+
			"so that its answer alone can pass")
	f.StringVar(&o.api, "api", "", "run canary's own agent on the OpenAI-compatible endpoint at this `URL`")
	f.Int("max-tokens", 0, "api: send no request once this many tokens are spent")
	f.Int("turns", agent.DefaultTurns, "api: the most requests in one conversation")
	f.StringSlice("models", nil, "headless and api: run every trial on each of these")
	f.Int("parallel", 1, "headless and api: conversations at once")
	f.String("timeout", "5m", "headless and api: the `time` limit for one conversation")
	f.String("transcripts", "", "the `folder` in which the client keeps transcripts, or off")
	for _, pair := range [][]string{
		{"web", "sheet", "headless"}, {"web", "sheet", "exec"}, {"stale", "cases", "auto"},
	} {
		c.MarkFlagsMutuallyExclusive(pair...)
	}
	for _, other := range []string{"web", "sheet", "headless", "exec"} {
		c.MarkFlagsMutuallyExclusive("api", other)
	}
	c.RunE = func(c *cobra.Command, command []string) error {
		if err := checkExec(c, o.exec, command); err != nil {
			return err
		}
		readStartFlags(c, &o.Options)
		if o.headless || o.exec {
			o.Mode = evidence.Headless
		}
		if f.Changed("api") {
			o.Mode = evidence.API
		}
		return a.attendAlone(c.Context(), func(l launch.Launcher) error {
			s := &l.Workspace.Settings
			if o.exec {
				s.Headless.Exec = command
			}
			s.Headless.OnlyRecordedTools = s.Headless.OnlyRecordedTools || o.onlyRecordedTools
			s.API.Address = o.api
			return a.run(c.Context(), l, o.Options)
		})
	}
	return c
}

// run ends with the standing, even if some cases could not be planted.
func (a *app) run(ctx context.Context, l launch.Launcher, o launch.Options) error {
	failure := l.Run(ctx, o)
	l.Terminal.Close()
	if o.Sheet || (failure != nil && !errors.Is(failure, runner.ErrNotPlanted)) {
		return failure
	}
	fmt.Fprintln(a.stderr)
	now, err := l.Desk.Results.Standing(context.WithoutCancel(ctx), results.Options{Baseline: o.Baseline})
	if err != nil {
		return errors.Join(failure, err)
	}
	a.exit = now.Exit
	return errors.Join(failure, report.Table(a.stdout, now.Standing))
}
