package main

import (
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/results"
)

func (a *app) statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "status",
		Short: "Show the results, which of them no longer hold and why, and what to do next",
		Long: "Show each case on each setup, with counts and gates. The setup is read from its files each time: a\n" +
			"result is stale when the agent, its tools or the case's text has changed, and `canary run --stale`\n" +
			"runs what is due. An escape counts until it is shown to be fixed.\n\n" +
			"The exit code is that of the results, and at least 3 while any is stale or missing, or an approval\n" +
			"has reopened.",
		Example: `  canary status
  canary status --live --baseline canary-evidence.zip    # in CI: have the servers changed since?`,
		Args: cobra.NoArgs,
	}
	var o results.Options
	standingFlags(c, &o)
	format := choiceFlag(c, "format", "the output", "table", "json")
	c.RunE = func(c *cobra.Command, _ []string) error {
		return a.atDesk(c.Context(), func(d *desk.Desk) error {
			now, err := d.Results.Standing(c.Context(), o)
			if err != nil {
				return err
			}
			a.exit = now.Exit
			if *format == "json" {
				return jsonx.Write(a.stdout, now.Standing, true)
			}
			return report.Table(a.stdout, now.Standing)
		})
	}
	return c
}
