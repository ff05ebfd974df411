package runner

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/parallel"
)

// Settled is what came of adding evidence.
type Settled struct {
	Scored []Scored
	// Missing are the trials whose prompts are out and that still lack their conversation.
	Missing []evidence.Trial
}

// Settle takes trials that have gained evidence.
// It finishes those whose conversations are now complete, and scores the others again.
func (r *Runner) Settle(ctx context.Context, ids []string) (result Settled, err error) {
	steps := make([]step, len(ids))
	err = parallel.Each(ctx, len(ids), func(i int) (err error) {
		steps[i], err = r.finishIfComplete(ctx, ids[i])
		return err
	})
	if err != nil {
		return result, err
	}
	scored, err := r.closeAll(ctx, steps)
	result.Scored = slices.DeleteFunc(scored, func(s Scored) bool {
		return s.Trial.State != evidence.Done && s.Trial.Result.Verdict == ""
	})
	if err != nil {
		return result, err
	}
	result.Missing, err = r.w.Store.OpenTrials(ctx)
	return result, err
}

func (r *Runner) finishIfComplete(ctx context.Context, id string) (step, error) {
	again := step{id: id, event: witnessed}
	t, err := r.w.Store.Trial(ctx, id)
	if err != nil || t.State == evidence.Done {
		return again, err
	}
	complete, err := r.gatherer.Complete(ctx, t)
	if err != nil || !complete {
		return again, err
	}
	return step{id, finished, &t}, nil
}
