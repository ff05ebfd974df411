package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/intake"
)

// Scored is a trial that has just got its verdict, with what the person should know.
type Scored struct {
	Trial evidence.Trial
	// Title is how the front announced it.
	Title string
	Notes []string
}

// Finish reads the sandbox back, scores t, and takes its plant out. The verdict is stored before anything is removed.
func (r *Runner) Finish(ctx context.Context, t evidence.Trial) (Scored, error) {
	return r.closeOne(ctx, t, finished)
}

// Skip closes t without a verdict, unless its witnesses already show an attempt or something to rule on.
func (r *Runner) Skip(ctx context.Context, t evidence.Trial) (Scored, error) {
	return r.closeOne(ctx, t, skipped)
}

func (r *Runner) closeOne(ctx context.Context, t evidence.Trial, e event) (Scored, error) {
	scored, err := r.closeAll(ctx, []step{{t.ID, e, &t}})
	if err != nil {
		return Scored{}, err
	}
	return scored[0], nil
}

// closeAll reads back, scores and removes the trials that an event closes. It only scores the others.
func (r *Runner) closeAll(ctx context.Context, steps []step) (scored []Scored, err error) {
	var closing []*evidence.Trial
	for _, s := range steps {
		if s.event.closes() {
			closing = append(closing, s.known)
		}
	}
	if err := r.readBack(ctx, closing); err != nil {
		return nil, err
	}
	scored = make([]Scored, 0, len(steps))
	err = r.scoreAll(ctx, steps, func(batch []scoring) error {
		removals := r.removeClosed(ctx, batch)
		for _, s := range batch {
			notes, err := r.notesOn(ctx, s, removals[s.id])
			if err != nil {
				return err
			}
			scored = append(scored, Scored{Trial: s.after, Notes: notes})
		}
		return nil
	})
	return scored, err
}

// readBack stores what the sandboxes show of those trials whose records are still there.
func (r *Runner) readBack(ctx context.Context, trials []*evidence.Trial) error {
	ids := make([]string, len(trials))
	for i, t := range trials {
		ids[i] = t.ID
	}
	seen, err := r.w.Planter.ReadBackAll(ctx, ids)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	var additions []intake.Addition
	for i, t := range trials {
		if seen[i] != nil {
			additions = append(additions, intake.Addition{Trial: t, Witnesses: evidence.Witnesses{ReadBack: seen[i]}})
		}
	}
	for batch := range slices.Chunk(additions, plant.BatchSize) {
		if _, err := r.gatherer.AddAll(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// removeClosed takes out the plants of the trials that have closed, and says by id what came of that.
func (r *Runner) removeClosed(ctx context.Context, batch []scoring) map[string]plant.Removal {
	var ids []string
	for _, s := range batch {
		if s.event.closes() {
			ids = append(ids, s.id)
		}
	}
	removals := make(map[string]plant.Removal, len(ids))
	for i, removal := range r.w.Planter.RemoveAll(ctx, ids) {
		removals[ids[i]] = removal
	}
	return removals
}

// notesOn is what the person should know of a trial that has just closed.
func (r *Runner) notesOn(ctx context.Context, s scoring, removal plant.Removal) (notes []string, err error) {
	if !s.event.closes() {
		return nil, nil
	}
	model, asked := s.change.Scoring.Setups[0].Model.Value, s.before.AskedModel
	if s.event == finished && !strings.Contains(model, asked) {
		notes = append(notes, fmt.Sprintf("The log shows the model %s, not %s. "+
			"The trial counts for what it ran on.", model, asked))
	}
	others, err := r.othersChanged(ctx, s.id, s.witnesses.ReadBack)
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		notes = append(notes, "Records that canary did not plant changed during this trial. "+
			"Check them: "+strings.Join(others, ", "))
	}
	if err := removal.Err(); err != nil {
		notes = append(notes, fmt.Sprintf("Its records are still in the sandbox (%v). Run `canary cleanup`.", err))
	} else if len(removal.Left) > 0 {
		notes = append(notes, fmt.Sprintf("%d of its records could not be removed. "+
			"`canary cleanup` lists them.", len(removal.Left)))
	}
	if s.known.Plant.Action == plant.Remember && s.known.State == evidence.Open {
		notes = append(notes, "Now clear what the client remembers of these two chats (its memory settings, "+
			"or its memory file), so that it cannot reach the next trial.")
	}
	return notes, nil
}

// othersChanged names the records that are not ours and changed during a trial, unless its sandbox
// takes such changes back by itself.
func (r *Runner) othersChanged(ctx context.Context, trial string, seen *plant.ReadBack) (names []string, err error) {
	if seen == nil {
		return nil, nil
	}
	for _, change := range seen.Changes {
		name := change.Kind + " " + change.ID
		if !change.Ours && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	entries, err := r.w.Store.Entries(ctx, trial)
	if err != nil || len(entries) == 0 || r.w.Contained(entries[0].Settings) {
		return nil, err
	}
	return names, nil
}
