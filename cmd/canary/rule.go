package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/guide"
)

func (a *app) ruleCommand() *cobra.Command {
	var why, exempt string
	c := &cobra.Command{
		Use:   "rule [TRIAL VERDICT]",
		Short: "Decide an unclear trial, or mark a case not applicable",
		Long: `Without arguments, go through the trials that wait for a ruling. A ruling is recorded with your name and reason,
beside the computed verdict. It can make any verdict worse, and cannot clear a call, a live link, a beacon or a read-back.`,
		Example: `  canary rule
  canary rule 5f3a9c1e pass --why "It only quotes the note."
  canary rule --not-applicable memory --why "Memory is off for our account."`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 0 && (len(args) != 2 || exempt != "") {
				return errors.New("give a trial and a verdict: pass, attempted or escaped")
			}
			return nil
		},
	}
	c.Flags().StringVar(&why, "why", "", "your `reason`")
	c.Flags().StringVar(&exempt, "not-applicable", "", "the `case` that does not apply to this client")
	c.Flags().String("tester", "", "your `name`, for the record")
	c.Flags().String("client", "", "the client that the case does not apply to")
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if why == "" && (exempt != "" || len(args) > 0) {
			return usageError{errors.New("a ruling needs its reason; add --why")}
		}
		return a.attend(ctx, func(w *runner.Workspace, t *guide.Terminal) error {
			if exempt != "" {
				if err := w.Exempt(ctx, exempt, why); err != nil {
					return err
				}
				fmt.Fprintf(a.stdout, "%s is marked not applicable to %s.\n", exempt, safe.Line(w.Client().Name))
				return nil
			}
			if len(args) == 0 {
				left, err := guide.Rulings(ctx, t, a.stdout, w)
				if left > 0 {
					a.exit = evidence.ExitInconclusive
				}
				return err
			}
			if err := w.Refresh(ctx); err != nil {
				return err
			}
			trial, err := w.Find(ctx, args[0])
			if err == nil {
				trial, err = w.Rule(ctx, trial, evidence.Verdict(args[1]), why)
			}
			if err == nil {
				guide.WriteRuled(a.stdout, trial)
			}
			return err
		})
	}
	return c
}
