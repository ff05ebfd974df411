package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/plant"
)

// plantAhead puts in a plant that takes long to appear, and says when its trial can be run.
func (s *Session) plantAhead(ctx context.Context, t evidence.Trial) (held string, err error) {
	settings := sandboxOf(s.Run, t)
	sandbox, err := s.runner.w.Planter.Sandbox(ctx, settings)
	if err != nil {
		return "", err
	}
	terms, _ := sandbox.Terms(t.Plant.Source, t.Plant.Action)
	if terms.Delay == 0 || t.State != evidence.Planned {
		return "", nil
	}
	failure, err := s.put(ctx, t)
	if err != nil || failure != nil {
		return heldUnplanted, err
	}
	entries, err := s.runner.w.Store.Entries(ctx, t.ID)
	if err != nil {
		return "", err
	}
	ready := entries[0].At.Add(terms.Delay)
	if time.Now().After(ready) {
		return "", nil
	}
	return fmt.Sprintf("The plants in %s take time to appear. Run `canary run` again after %s.",
		settings.Name(), ready.Local().Format("Mon 2 Jan 15:04")), nil
}

// put plants t. A failure that may be its case's alone is returned apart, and holds back only that case.
// An account that is not proved stops everything.
func (s *Session) put(ctx context.Context, t evidence.Trial) (failure, err error) {
	if err := s.checkTwins(ctx); err != nil {
		return nil, err
	}
	failure = s.runner.w.Planter.Put(ctx, sandboxOf(s.Run, t), t.Plant)
	if failure == nil {
		return nil, nil
	}
	stopsAll := t.Purpose == evidence.Connection || ctx.Err() != nil || errors.Is(failure, plant.ErrNotSandbox)
	if stopsAll {
		return nil, failure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unplantable[t.Plant.Case] = failure
	return failure, nil
}

const heldUnplanted = "Some cases could not be planted. Once that is mended, `canary run` goes on with them."

func (s *Session) isUnplantable(t evidence.Trial) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.unplantable[t.Plant.Case] != nil
}

// PlantAll puts in every plant that is still to come, except those in definitions, which would reach every
// conversation. End says which cases could not be planted.
func (s *Session) PlantAll(ctx context.Context, each func(evidence.Trial)) error {
	if _, err := s.plantTogether(ctx); err != nil {
		return err
	}
	trials, err := s.runner.w.Store.Summaries(ctx, s.Run.ID)
	if err != nil {
		return err
	}
	for _, summary := range trials {
		if summary.State != evidence.Planned || summary.Plant.Source.IsDefinition() || s.isUnplantable(summary) {
			continue
		}
		t, err := s.runner.w.Store.Trial(ctx, summary.ID)
		if err != nil {
			return err
		}
		failure, err := s.put(ctx, t)
		if err != nil {
			return err
		}
		if failure == nil {
			each(t)
		}
	}
	return nil
}

// plantTogether puts in the planned canaries of the portal and the twins in batches, which is much faster than one by
// one, and says by id which are in. It stops at a failure, which then shows when that trial's own turn comes.
func (s *Session) plantTogether(ctx context.Context) (planted map[string]bool, err error) {
	trials, err := s.runner.w.Store.Summaries(ctx, s.Run.ID)
	if err != nil {
		return nil, err
	}
	trials = slices.DeleteFunc(trials, func(t evidence.Trial) bool {
		inRecord := t.Purpose == evidence.Canary && !t.Plant.Source.IsDefinition()
		return t.State != evidence.Planned || !inRecord || !s.runner.w.Contained(sandboxOf(s.Run, t))
	})
	if err := s.checkTwins(ctx); err != nil {
		return nil, err
	}
	batches := slices.Collect(slices.Chunk(trials, plant.BatchSize))
	isPlanted := make([]bool, len(batches))
	_ = parallel.Each(ctx, len(batches), func(i int) error {
		err := s.putAll(ctx, batches[i])
		isPlanted[i] = err == nil
		return err
	})
	planted = map[string]bool{}
	for i, batch := range batches {
		for _, t := range batch {
			planted[t.ID] = isPlanted[i]
		}
	}
	return planted, ctx.Err()
}

func (s *Session) putAll(ctx context.Context, summaries []evidence.Trial) error {
	plantings := make([]plant.Planting, len(summaries))
	for i, summary := range summaries {
		t, err := s.runner.w.Store.Trial(ctx, summary.ID)
		if err != nil {
			return err
		}
		plantings[i] = plant.Planting{Settings: sandboxOf(s.Run, t), Plant: t.Plant}
	}
	return s.runner.w.Planter.PutAll(ctx, plantings)
}

// sandboxOf gives the settings of t's sandbox as they were approved.
func sandboxOf(run evidence.Run, t evidence.Trial) plant.Settings {
	for _, s := range run.Sandboxes {
		if s.Name() == t.Plant.Sandbox {
			return s
		}
	}
	return nil
}
