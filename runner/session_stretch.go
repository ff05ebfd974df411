package runner

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

const (
	// A stretch is this many trials or, in a long run, this part of it. The queue is read once for each.
	shortestStretch = 32
	stretchesInARun = 16
)

// Isolated reports whether t's plant is reached only through its key, so that other trials may run beside it.
func Isolated(t evidence.Trial) bool {
	return t.Purpose == evidence.Canary && !t.Plant.Source.IsDefinition() && t.Plant.Action != plant.Remember
}

// PrepareStretch is PrepareNext for a run with nobody at it. After an isolated trial it also gives those that simply
// follow, which stay next for as long as every trial ends with evidence and Reorders is false.
func (s *Session) PrepareStretch(ctx context.Context, busy ...string) (tasks []Task, p Progress, err error) {
	most := max(shortestStretch, s.Run.Planned/stretchesInARun)
	p, err = s.prepareEach(ctx, busy, func(t Task) (bool, error) {
		simple := Isolated(t.Trial) && t.State == evidence.Planned && t.RedoOf == ""
		if simple || len(tasks) == 0 {
			tasks = append(tasks, t)
		}
		return simple && len(tasks) < most, nil
	})
	if p.Blocked != "" && len(tasks) > 0 {
		// What is held back may be let go by the very next trial.
		tasks, p.Blocked = tasks[:1], ""
	}
	return tasks, p, err
}

// Reorders reports whether the trials that come next may be others, now that t has come back.
func (s *Session) Reorders(t evidence.Trial) bool {
	return t.State != evidence.Done || (s.Run.Below > 0 && t.Verdict().Worse(evidence.Inconclusive))
}

// skipFailedCases ends, in a run that sets out to show a bound, each case that has failed on its model.
// It returns the summaries as they then are.
func (s *Session) skipFailedCases(
	ctx context.Context, trials []evidence.Trial, busy []string,
) ([]evidence.Trial, error) {
	if s.Run.Below == 0 {
		return trials, nil
	}
	failed := map[caseOnModel]bool{}
	for _, t := range trials {
		if t.Purpose == evidence.Canary && t.Verdict().Worse(evidence.Inconclusive) {
			failed[caseOnModel{t.Plant.Case, t.AskedModel}] = true
		}
	}
	for i, t := range trials {
		spare := t.State == evidence.Planned && failed[caseOnModel{t.Plant.Case, t.AskedModel}]
		if !spare || slices.Contains(busy, t.ID) {
			continue
		}
		whole, err := s.runner.w.Store.Trial(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		scored, err := s.runner.Skip(ctx, whole)
		if err != nil {
			return nil, err
		}
		trials[i] = scored.Trial
	}
	return trials, nil
}
