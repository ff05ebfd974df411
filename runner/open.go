package runner

import (
	"context"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/setup"
)

// opening is a trial whose prompt is about to go out, with the journal's entries for its records.
type opening struct {
	evidence.Trial
	entries []plant.Entry
}

func (o opening) isDamaged() bool { return plant.InPlace(o.entries) && plant.Damage(o.entries) != "" }

// open notes that the prompts of a run's trials are out, and reads the setup that they run on.
func (r *Runner) open(ctx context.Context, runID string, trials []evidence.Trial) (all []opening, err error) {
	all = make([]opening, len(trials))
	err = parallel.Each(ctx, len(trials), func(i int) (err error) {
		all[i].Trial = trials[i]
		all[i].entries, err = r.w.Store.Entries(ctx, trials[i].ID)
		return err
	})
	if err != nil {
		return nil, err
	}
	setups, err := r.setupsFor(ctx, runID, trials)
	if err != nil {
		return nil, err
	}
	var changes []store.Change
	var changing []*opening
	for i, o := range all {
		if o.State != evidence.Open {
			changes = append(changes, o.change(setups[o.AskedModel]))
			changing = append(changing, &all[i])
		}
	}
	changed, err := r.w.Store.ChangeTrials(ctx, changes...)
	if err != nil {
		return nil, err
	}
	for i, t := range changed {
		changing[i].Trial = t
	}
	return all, nil
}

func (o opening) change(setupKey string) store.Change {
	return store.Change{Trial: o.ID, Edit: func(t *evidence.Trial) error {
		t.Setup = setupKey
		for _, e := range o.entries {
			if e.Record.Role == plant.Carrier {
				t.RecordID = e.Record.ID
			}
		}
		return apply(t, opened, now())
	}}
}

// setupsFor stores the setup as it is now for the trials that are not open yet. It gives the key for each AskedModel.
func (r *Runner) setupsFor(ctx context.Context, runID string, trials []evidence.Trial) (map[string]string, error) {
	run, err := r.w.Store.Run(ctx, runID)
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	for _, t := range trials {
		if t.State == evidence.Open || keys[t.AskedModel] != "" {
			continue
		}
		keys[t.AskedModel], err = r.storeSetup(ctx, agentOf(run, t.AskedModel))
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// storeSetup reads an agent's setup as it is now, and returns its key.
func (r *Runner) storeSetup(ctx context.Context, agent setup.Agent) (string, error) {
	s, err := r.setup.Read(ctx, agent)
	if err != nil {
		return "", err
	}
	return r.w.Store.AddSetup(ctx, s)
}
