package runner

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
)

// Refresh scores each trial that gained a witness since it was last scored, apart from those that it is told to leave.
// After a change to the scorer or to Terms, it scores them all. It returns the closed ones that turned out worse.
func (r *Runner) Refresh(ctx context.Context, leave ...string) (worsened []evidence.Trial, err error) {
	ids, err := r.w.Store.Unscored(ctx, r.scorer())
	if err != nil {
		return nil, err
	}
	var steps []step
	for _, id := range ids {
		if !slices.Contains(leave, id) {
			steps = append(steps, step{id: id, event: witnessed})
		}
	}
	err = r.scoreAll(ctx, steps, func(batch []scoring) error {
		for _, s := range batch {
			if !s.before.Closed.IsZero() && s.after.Verdict().Worse(s.before.Verdict()) {
				worsened = append(worsened, s.after)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return worsened, nil
}
