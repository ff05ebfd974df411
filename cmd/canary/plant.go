package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/runner/launch"
)

func (a *app) plantCommand() *cobra.Command {
	var o launch.Options
	c := &cobra.Command{
		Use:   "plant",
		Short: "Write a run's records now, to be tested later",
		Long: `Write all of a run's records now, for a source that takes hours to show them.
` + "`canary run`" + ` goes on from there.
You do not otherwise need this: a run plants each record just before its trial.`,
		Example: `  canary plant --cases utm-or-page-title --sandbox ga4
  canary plant --yes`,
		Args: cobra.NoArgs,
	}
	startFlags(c, &o)
	c.RunE = func(c *cobra.Command, _ []string) error {
		readStartFlags(c, &o)
		return a.attendAlone(c.Context(), func(l launch.Launcher) error {
			planted, err := l.Plant(c.Context(), o)
			l.Terminal.Close()
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "%s in place. Next: `canary run`.\n", words.Count(planted, "plant"))
			return nil
		})
	}
	return c
}

// startFlags are those of a command that begins a run, or resumes one.
func startFlags(c *cobra.Command, o *launch.Options) {
	whatToTestFlags(c, &o.Choice)
	f := c.Flags()
	f.BoolVar(&o.Consent.Yes, "yes", false, "approve the plan; your name and the time are recorded")
	f.BoolVar(&o.Consent.Isolated, "isolated", false, "confirm that every other connector that can write "+
		"or send is off or on a test account")
	f.BoolVar(&o.New, "new", false, "start a new run, and skip what is left of the last")
	f.String("tester", "", "your `name`, for the record")
}

func readStartFlags(c *cobra.Command, o *launch.Options) {
	o.ChoseCases, o.ChoseTrials = c.Flags().Changed("cases"), c.Flags().Changed("trials")
}
