package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/launch"
)

func (a *app) cleanupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cleanup",
		Short: "Remove every planted record",
		Long: "Remove every record in the journal, and list what could not be removed. It works after a crash, " +
			"and is safe to repeat.",
		Example: "  canary cleanup",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			a.interrupt = func() {} // a clean-up goes on, even if nobody reads its output
			return a.attendAlone(c.Context(), func(l launch.Launcher) error {
				cleaned, err := l.Desk.Runner.Cleanup(c.Context())
				guide.WriteCleaned(a.stdout, cleaned)
				removable := func(e plant.Entry) bool { return e.State != plant.Residue }
				if err == nil && slices.ContainsFunc(cleaned.Left, removable) {
					return errors.New("some records are still there; mend the cause, and run `canary cleanup` again")
				}
				return err
			})
		},
	}
}
