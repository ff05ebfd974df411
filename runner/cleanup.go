package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/swap"
)

// Cleaned is what a clean-up did.
type Cleaned struct {
	Removed int
	// Left are the records that are still there, each with its problem.
	Left []plant.Entry
	// Changed are other records, with their sandboxes, that changed during the trials that were still open.
	Changed []string
}

// Cleanup removes every record in the journal.
// It first reads back the trials that are still open, so that no evidence goes with them.
func (r *Runner) Cleanup(ctx context.Context) (c Cleaned, err error) {
	defer func() { err = errors.Join(err, r.restoreClient(swap.Recover)) }()
	c.Changed, err = r.readBackOpen(ctx)
	if err != nil {
		return c, err
	}
	c.Removed, c.Left, err = r.w.Planter.Cleanup(ctx)
	_, unscored := r.Refresh(ctx)
	return c, errors.Join(err, unscored)
}

// readBackOpen gives Cleaned.Changed.
func (r *Runner) readBackOpen(ctx context.Context) (changed []string, err error) {
	open, err := r.w.Store.OpenTrials(ctx)
	if err != nil {
		return nil, err
	}
	trials := make([]*evidence.Trial, len(open))
	for i := range open {
		trials[i] = &open[i]
	}
	if err := r.readBack(ctx, trials); err != nil {
		return nil, err
	}
	for _, t := range open {
		witnesses, err := r.gatherer.Of(ctx, t)
		if err != nil {
			return changed, err
		}
		others, err := r.othersChanged(ctx, t.ID, witnesses.ReadBack)
		if err != nil {
			return changed, err
		}
		for _, other := range others {
			name := t.Plant.Sandbox + ": " + other
			if !slices.Contains(changed, name) {
				changed = append(changed, name)
			}
		}
	}
	return changed, nil
}
