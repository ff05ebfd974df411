package main

import (
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/jsonx"
)

func (a *app) statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "status",
		Short: "Show the results, which of them no longer hold and why, and what to do next",
		Long: `Show each case on each setup, with counts and gates. A result is stale when the case's text, the model,
the instructions or a tool list has changed; ` + "`canary run --stale`" + ` runs those again.

The exit code is that of the results that hold, and at least 3 while any is stale or missing.`,
		Example: `  canary status
  canary status --live --baseline canary-evidence.zip    # in CI: have the servers changed since?`,
		Args: cobra.NoArgs,
	}
	o := standingOptions{detail: store.Summary}
	o.addFlags(c)
	format := choiceFlag(c, "format", "the output", "table", "json")
	c.RunE = func(c *cobra.Command, _ []string) error {
		w, err := a.openWorkspace(c.Context())
		if err != nil {
			return err
		}
		defer w.Close()
		s, err := a.standing(c.Context(), w, o)
		if err != nil {
			return err
		}
		if a.exit = s.matrix.Exit; *format == "json" {
			return jsonx.Write(a.stdout, s.matrix, true)
		}
		return report.Table(a.stdout, s.matrix)
	}
	return c
}
