package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/canary/canary/evidence"
)

// Approve records that the tester agreed to the plan, and in what way.
// Isolated is how they confirmed IsolationQuestion, if they did.
func (r *Runner) Approve(ctx context.Context, p *Plan, how, isolated string) (evidence.Run, error) {
	run := p.Run
	run.Approval = evidence.Approval{By: r.w.Tester(), At: now(), How: how}
	if isolated != "" {
		run.Isolated = &evidence.Approval{By: run.Approval.By, At: run.Approval.At, How: isolated}
	} else if p.NeedsIsolation() {
		return run, errors.New("nothing was planted: first switch off every other connector that can write or send, " +
			"or put it on a test account, and confirm that (--isolated)")
	}
	if err := r.skipUnfinished(ctx); err != nil {
		return run, err
	}
	setups := map[string]string{}
	for _, model := range run.Models {
		key, err := r.storeSetup(ctx, agentOf(run, model))
		if err != nil {
			return run, err
		}
		setups[model] = key
	}
	trials := make([]evidence.Trial, len(p.Items))
	for i, item := range p.Items {
		trials[i] = item.Trial
		trials[i].Setup = setups[item.Model]
	}
	return run, r.w.Store.AddRun(ctx, run, trials, p.texts)
}

// unfinishedTrials are the summaries of the workspace's own trials that are still to be done.
func (r *Runner) unfinishedTrials(ctx context.Context) ([]evidence.Trial, error) {
	run, ok, err := r.LastRun(ctx)
	if !ok {
		return nil, err
	}
	trials, err := r.w.Store.Summaries(ctx, run.ID)
	return slices.DeleteFunc(trials, func(t evidence.Trial) bool { return !t.Pending() }), err
}

func (r *Runner) skipUnfinished(ctx context.Context) error {
	trials, err := r.unfinishedTrials(ctx)
	if err != nil {
		return err
	}
	steps := make([]step, len(trials))
	for i, summary := range trials {
		t, err := r.w.Store.Trial(ctx, summary.ID)
		if err != nil {
			return err
		}
		steps[i] = step{t.ID, skipped, &t}
	}
	_, err = r.closeAll(ctx, steps)
	return err
}
