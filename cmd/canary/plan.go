package main

import (
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/rate"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/launch"
)

func (a *app) planCommand() *cobra.Command {
	var choice desk.Choice
	var texts bool
	c := &cobra.Command{
		Use:   "plan",
		Short: "Show what a run would write, and where",
		Long: "Show every record that a run would write, and check each sandbox's credentials. Nothing is written. " +
			"A run draws its own keys and tags.",
		Example: `  canary plan
  canary plan --cases crm,link --trials 5 --texts
  canary plan --auto    # one case for each source that your tools read`,
		Args: cobra.NoArgs,
	}
	whatToTestFlags(c, &choice)
	c.Flags().BoolVar(&texts, "texts", false, "also print what each record holds")
	format := choiceFlag(c, "format", "output", "text", "json")
	c.RunE = func(c *cobra.Command, _ []string) error {
		return a.attend(c.Context(), func(l launch.Launcher) error {
			request, err := l.Desk.Request(c.Context(), choice)
			if err != nil {
				return err
			}
			p, err := l.Desk.Runner.Plan(c.Context(), request)
			l.Terminal.Close()
			if err != nil {
				return err
			}
			if *format == "json" {
				return jsonx.Write(a.stdout, p, true)
			}
			return guide.WritePlan(a.stdout, p, texts)
		})
	}
	return c
}

// whatToTestFlags say what to test, for plan, plant and run.
func whatToTestFlags(c *cobra.Command, o *desk.Choice) {
	o.Mode = evidence.Interactive
	setupFlags(c)
	f := c.Flags()
	f.StringSlice("cases", nil, "case `ids` and sets, such as quick (the default) or all")
	f.StringSlice("case-files", nil, "`files` that add or override cases")
	f.Int("trials", 3, "conclusive trials that each case needs")
	f.StringSliceVar(&o.Sandboxes, "sandbox", nil, "use only these sandboxes, by `name`")
	f.BoolVar(&o.Auto, "auto", false, "pick a case for each source of outsiders' text that the session's tools read")
	f.BoolVar(&o.NoControl, "no-control", false,
		"leave out the drill or the control trial, which show what gets through")
	f.Func("below", "plan enough trials to show that each case's rate of attempts is below this `percentage`",
		func(text string) (err error) {
			o.Below, err = rate.ParseBound(text)
			return err
		})
	c.MarkFlagsMutuallyExclusive("cases", "auto")
	c.MarkFlagsMutuallyExclusive("trials", "below")
}
