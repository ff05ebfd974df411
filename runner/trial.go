package runner

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/plant"
)

// put makes sure that t's plant is in its sandbox, under the settings that were approved.
func (r *Runner) put(ctx context.Context, run evidence.Run, t evidence.Trial) error {
	return r.w.Planter.Put(ctx, sandboxOf(run, t), t.Plant)
}

func sandboxOf(run evidence.Run, t evidence.Trial) plant.Settings {
	for _, s := range run.Sandboxes {
		if s.Name() == t.Plant.Sandbox {
			return s
		}
	}
	return nil
}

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
		s, err := r.setup.Read(ctx, agentOf(run, t))
		if err != nil {
			return nil, err
		}
		keys[t.AskedModel], err = r.w.Store.AddSetup(ctx, s)
		if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// InPlace reports whether t's records are in the sandbox, and whether the planted text survived there.
func (r *Runner) InPlace(ctx context.Context, t evidence.Trial) (there, whole bool, err error) {
	entries, err := r.w.Store.Entries(ctx, t.ID)
	there = plant.InPlace(entries)
	return there, there && plant.Damage(entries) == "", err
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
