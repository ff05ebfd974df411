package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/guide"
)

func (a *app) plantCommand() *cobra.Command {
	var options startOptions
	c := &cobra.Command{
		Use:   "plant",
		Short: "Write a run's records now, to be tested later",
		Long: `Write all of a run's records now, for a source that takes hours to show them. ` + "`canary run`" + ` goes on from there.
You do not otherwise need this: a run plants each record just before its trial.`,
		Example: `  canary plant --cases utm-or-page-title --sandbox ga4
  canary plant --yes`,
		Args: cobra.NoArgs,
	}
	options.addTo(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		ctx := c.Context()
		return a.attendAlone(ctx, func(w *runner.Workspace, t *guide.Terminal) error {
			request, err := options.request(ctx, w, t)
			if err != nil {
				return err
			}
			run, err := options.start(ctx, c, w, t, request)
			if err != nil {
				return err
			}
			planted := 0
			err = w.PlantAll(ctx, run, func(trial evidence.Trial) {
				planted++
				fmt.Fprintf(t, "Planted %s in %s, key %s\n", safe.Line(trial.Plant.Case), safe.Line(trial.Plant.Sandbox), trial.Plant.Key)
			})
			if t.Close(); err != nil {
				return fmt.Errorf("%w\n`canary plant` goes on from here, and `canary cleanup` removes what is in", err)
			}
			fmt.Fprintf(a.stdout, "%s in place. Next: `canary run`.\n", runner.Count(planted, "plant"))
			return nil
		})
	}
	return c
}

// startOptions are those of a command that begins a run, or resumes one.
type startOptions struct {
	planOptions
	consent guide.Consent
	fresh   bool
}

func (o *startOptions) addTo(c *cobra.Command) {
	o.planOptions.addTo(c)
	c.Flags().BoolVar(&o.consent.Yes, "yes", false, "approve the plan; your name and the time are recorded")
	c.Flags().BoolVar(&o.consent.Isolated, "isolated", false, "confirm that every other connector that can write or send is off or on a test account")
	c.Flags().BoolVar(&o.fresh, "new", false, "start a new run, and skip what is left of the last")
	c.Flags().String("tester", "", "your `name`, for the record")
}

// resumable returns the last run, if it is unfinished and the command line asks for nothing else.
func (o *startOptions) resumable(ctx context.Context, c *cobra.Command, w *runner.Workspace, r runner.Request) (evidence.Run, bool, error) {
	if !c.Flags().Changed("cases") && !o.auto && r.Only == nil {
		r.Cases = nil
	}
	run, ok, err := w.Resumable(ctx, r)
	return run, ok && !o.fresh && (!c.Flags().Changed("trials") || run.Required == w.Settings.Trials), err
}

// start resumes the last run, or has a new one approved.
func (o *startOptions) start(ctx context.Context, c *cobra.Command, w *runner.Workspace, t *guide.Terminal, r runner.Request) (evidence.Run, error) {
	if run, ok, err := o.resumable(ctx, c, w, r); err != nil {
		return run, err
	} else if ok {
		fmt.Fprintf(t, "Going on with the run that %s approved on %s. --new starts another.\n", safe.Line(run.Approval.By), run.Approval.At.Local().Format("2 Jan at 15:04"))
		return run, nil
	}
	if !r.Headless {
		if err := describe(ctx, w, t); err != nil {
			return evidence.Run{}, err
		}
	}
	p, err := w.Plan(ctx, r)
	if err != nil {
		return evidence.Run{}, err
	}
	how, isolated, err := guide.Approve(ctx, t, p, o.consent)
	if err != nil {
		return evidence.Run{}, err
	}
	return w.Approve(ctx, p, how, isolated)
}

// describe asks a newcomer for their client and connects it, then asks for whatever else no log will show.
func describe(ctx context.Context, w *runner.Workspace, t *guide.Terminal) error {
	if w.Settings.Client == "" {
		if err := guide.ChooseClient(ctx, t, w); err != nil {
			return err
		}
		if err := guide.Connect(ctx, t, t, w, guide.Install{Offer: true}); err != nil {
			return err
		}
	}
	return guide.Describe(ctx, t, w)
}
