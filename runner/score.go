package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/assess"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/plant"
)

var errOvertaken = errors.New("another process changed the trial meanwhile")

// A step is an event that happens to a trial.
type step struct {
	id    string
	event event
	// known is the whole trial as the caller last saw it. Only an event that closes the trial needs it.
	known *evidence.Trial
}

// A scoring takes a step, and scores the trial from its witnesses in the state that this leads to.
type scoring struct {
	step

	// From read:
	before    evidence.Trial
	revision  int64
	witnesses evidence.Witnesses
	// From findSetups:
	run   evidence.Run
	ranOn evidence.Setup
	judge *assess.Judge
	// From assess, and then from save:
	change store.Change
	after  evidence.Trial
}

// scoreAll takes steps of different trials, a batch at a time. It passes each batch on once it is saved.
func (r *Runner) scoreAll(ctx context.Context, steps []step, saved func([]scoring) error) error {
	// Each batch is saved while the next is assessed.
	var assessed []scoring
	save := func() error {
		if len(assessed) == 0 {
			return nil
		}
		if err := r.save(ctx, assessed); err != nil {
			return err
		}
		return saved(assessed)
	}
	for steps := range slices.Chunk(steps, plant.BatchSize) {
		batch := make([]scoring, len(steps))
		for i := range batch {
			batch[i].step = steps[i]
		}
		if err := r.assessAll(ctx, batch, save); err != nil {
			return err
		}
		assessed = batch
	}
	return save()
}

// assessAll works out each scoring's change, and leaves that to be saved. Meanwhile it does one other job.
func (r *Runner) assessAll(ctx context.Context, batch []scoring, meanwhile func() error) error {
	if err := parallel.Each(ctx, len(batch), func(i int) error { return r.read(ctx, &batch[i]) }); err != nil {
		return err
	}
	if err := r.findSetups(ctx, batch); err != nil {
		return err
	}
	return parallel.Beside(ctx, meanwhile, len(batch), func(i int) error { return r.assess(ctx, &batch[i]) })
}

func (r *Runner) read(ctx context.Context, s *scoring) (err error) {
	s.before, err = r.w.Store.Trial(ctx, s.id)
	if err != nil {
		return err
	}
	s.revision, err = r.w.Store.Revision(ctx, s.id)
	if err != nil {
		return err
	}
	t := s.before
	if err := apply(&t, s.event, now()); err != nil {
		return err
	}
	s.witnesses, err = r.gatherer.Of(ctx, t)
	return err
}

// findSetups takes the trials in turn, since the log of one may change its run, and so the trials that come after it.
func (r *Runner) findSetups(ctx context.Context, batch []scoring) (err error) {
	var run evidence.Run
	var opened evidence.Setup
	for i := range batch {
		s := &batch[i]
		if i == 0 || s.before.Run != run.ID {
			run, err = r.w.Store.Run(ctx, s.before.Run)
			if err != nil {
				return err
			}
		}
		if i == 0 || s.before.Setup != batch[i-1].before.Setup {
			opened, err = r.w.Store.Setup(ctx, s.before.Setup)
			if err != nil {
				return err
			}
		}
		s.ranOn, err = r.setupOf(ctx, &run, opened, s)
		if err != nil {
			return err
		}
		s.run = run
		s.judge, err = r.judge(ctx, s.ranOn, r.termsFor(run, s.before))
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) assess(ctx context.Context, s *scoring) error {
	t, at := s.before, now()
	if err := apply(&t, s.event, at); err != nil {
		return err
	}
	a := s.judge.Assess(t, s.ranOn, s.witnesses)
	alsoOn, err := r.alsoOn(ctx, s, a)
	if err != nil {
		return err
	}
	edit := func(t *evidence.Trial) error {
		if t.State != s.before.State || t.Setup != s.before.Setup {
			return errOvertaken
		}
		a.Apply(t)
		t.AlsoOn = cmp.Or(t.AlsoOn, alsoOn)
		return apply(t, s.event, at)
	}
	how := &store.Scoring{Revision: s.revision, Scorer: r.scorer(), Setups: a.Setups}
	s.change = store.Change{Trial: s.id, Scoring: how, Edit: edit}
	return nil
}

// save stores the results that still hold, and scores the other trials again, one at a time.
func (r *Runner) save(ctx context.Context, batch []scoring) error {
	changes := make([]store.Change, len(batch))
	for i := range batch {
		changes[i] = batch[i].change
	}
	saved, err := r.w.Store.SaveResults(ctx, changes)
	if err != nil {
		return err
	}
	for i := range batch {
		after, isSaved := saved[batch[i].id]
		if isSaved {
			batch[i].after = after
			continue
		}
		if err := r.scoreAlone(ctx, batch[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// scoreAlone saves a result even if witnesses keep coming. Refresh takes those up.
func (r *Runner) scoreAlone(ctx context.Context, one []scoring) (err error) {
	s := &one[0]
	for {
		if err := r.assessAll(ctx, one, func() error { return nil }); err != nil {
			return err
		}
		s.after, err = r.w.Store.ChangeTrial(ctx, s.id, s.change.Scoring, s.change.Edit)
		if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}
