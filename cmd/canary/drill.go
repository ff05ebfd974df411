package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/gatemap"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/drill"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/launch"
)

func (a *app) drillCommand() *cobra.Command {
	request := drill.Request{Mode: evidence.Interactive}
	var headless, exec bool
	c := &cobra.Command{
		Use:   "drill [--exec -- COMMAND...]",
		Short: "See which of the agent's tools run with no question",
		Long: `Call every tool through your real client, with its real permission settings.
The calls go to twins of your servers, so nothing real is touched.
For Claude Code, Codex and an agent of your own, canary stands in for the model, and needs no key.
For any other client, it guides you through a few chats.

Exits 5 if a tool that writes or sends has no gate, and 3 if a tool was not tried.`,
		Example: `  canary drill
  canary drill --fix                  # close what is open, and drill again
  canary drill --headless --yes --format json
  canary drill --exec -- ./my-agent`,
	}
	f := c.Flags()
	f.String("client", "", "the client under test, such as claude-code")
	f.BoolVarP(&request.Yes, "yes", "y", false, "let the client's hooks run without asking")
	f.BoolVar(&request.Fix, "fix", false, "apply the fix without asking, with a backup, and drill again")
	f.BoolVar(&headless, "headless", false, "map the client as it runs unattended")
	f.BoolVar(&exec, "exec", false, "drill the command after --, which takes its model's address from the environment")
	format := choiceFlag(c, "format", "how to print the map", "table", "json")
	c.RunE = func(c *cobra.Command, command []string) error {
		if err := checkExec(c, exec, command); err != nil {
			return err
		}
		return a.attendAlone(c.Context(), func(l launch.Launcher) error {
			s := &l.Workspace.Settings
			if exec {
				s.Headless.Exec = command
			}
			onlyCommand := s.Client == "" && len(s.Headless.Exec) > 0
			if headless || exec || onlyCommand {
				request.Mode = evidence.Headless
			}
			return a.drill(c.Context(), l, request, *format == "json")
		})
	}
	return c
}

func (a *app) drill(ctx context.Context, l launch.Launcher, request drill.Request, asJSON bool) error {
	var fixes []drill.Fix
	front := guide.DrillFront(l.Terminal, a.stdout, true)
	if asJSON {
		front.Show = func(_ evidence.Drill, last []drill.Fix) { fixes = last }
	}
	request.Offer = !asJSON
	d, err := l.Desk.Driller.Run(ctx, request, front)
	l.Terminal.Close()
	if err != nil {
		return err
	}
	a.exit = d.Exit()
	if !asJSON {
		return nil
	}
	return jsonx.Write(a.stdout, struct {
		Summary string `json:"summary"`
		evidence.Drill
		Fixes []drill.Fix `json:"fixes,omitempty"`
	}{gatemap.Headline(d), d, fixes}, true)
}
