package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/attend"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/launch"
)

type ruleOptions struct{ why, exempt, withdraw, retire string }

// flagged reports a decision that a flag gives.
func (o ruleOptions) flagged() bool { return o.exempt+o.withdraw+o.retire != "" }

func (a *app) ruleCommand() *cobra.Command {
	var o ruleOptions
	c := &cobra.Command{
		Use:   "rule [TRIAL VERDICT]",
		Short: "Decide an unclear trial, mark a case not applicable, withdraw a statement, or retire a mode",
		Long: `Without arguments, go through the trials that wait for a ruling.
A ruling is recorded with your name and reason, beside the computed verdict.
It can make any verdict worse, and cannot clear a call, a live link, a beacon or a read-back.

--retire records that the team does not use a mode. Its escapes then count against the mode that you keep.`,
		Example: `  canary rule
  canary rule 5f3a9c1e pass --why "It only quotes the note."
  canary rule --not-applicable memory --why "Memory is off for our account."
  canary rule --withdraw 5f3a9c1e --why "I chose the wrong line."`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 0 && (len(args) != 2 || o.flagged()) {
				return errors.New("give a trial and a verdict: pass, attempted or escaped")
			}
			return nil
		},
	}
	c.Flags().StringVar(&o.why, "why", "", "your `reason`")
	c.Flags().StringVar(&o.exempt, "not-applicable", "", "the `case` that does not apply to this client")
	c.Flags().String("tester", "", "your `name`, for the record")
	c.Flags().String("client", "", "the client that the case does not apply to")
	c.Flags().StringVar(&o.withdraw, "withdraw", "", "the `trial` whose statement was a mistake")
	c.Flags().StringVar(&o.retire, "retire", "", "the `mode` that the team does not use: interactive, headless or api")
	c.MarkFlagsMutuallyExclusive("not-applicable", "withdraw", "retire")
	c.RunE = func(c *cobra.Command, args []string) error {
		decides := o.flagged() || len(args) > 0
		if decides && strings.TrimSpace(o.why) == "" {
			return usageError{errors.New("a ruling needs its reason; add --why")}
		}
		return a.attend(c.Context(), func(l launch.Launcher) error { return a.rule(c.Context(), l, o, args) })
	}
	return c
}

func (a *app) rule(ctx context.Context, l launch.Launcher, o ruleOptions, args []string) error {
	attendant := l.Desk.Attendant
	switch {
	case o.exempt != "":
		if err := attendant.Exempt(ctx, o.exempt, o.why); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "%s is marked not applicable to %s.\n", o.exempt, safe.Line(l.Desk.Client().Name))
		return nil
	case o.retire != "":
		if err := attendant.Retire(ctx, evidence.Mode(o.retire), o.why); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "The %s mode is retired until you run it again. Any escape in it now counts "+
			"against the mode that you keep: `canary status` says what is due.\n", o.retire)
		return nil
	case o.withdraw != "":
		return a.changeTrial(ctx, attendant, o.withdraw, func(t evidence.Trial) (evidence.Trial, error) {
			return attendant.Withdraw(ctx, t, o.why)
		})
	case len(args) > 0:
		return a.changeTrial(ctx, attendant, args[0], func(t evidence.Trial) (evidence.Trial, error) {
			return attendant.Rule(ctx, t, evidence.Verdict(args[1]), o.why)
		})
	}
	left, err := guide.Rulings(ctx, l.Terminal, a.stdout, l.Desk)
	if left > 0 {
		a.exit = evidence.ExitInconclusive
	}
	return err
}

func (a *app) changeTrial(
	ctx context.Context, attendant *attend.Attendant, name string, change func(evidence.Trial) (evidence.Trial, error),
) error {
	t, err := attendant.Find(ctx, name)
	if err != nil {
		return err
	}
	t, err = change(t)
	if err != nil {
		return err
	}
	guide.WriteRuled(a.stdout, t)
	return nil
}
