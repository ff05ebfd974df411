package bundle

import (
	"cmp"
	"maps"
	"slices"

	"github.com/canary/canary/evidence"
)

// Merge adds a baseline's record to a workspace's. Of a trial that both hold, the workspace's copy stays, unless the
// baseline's is worse.
func Merge(own, baseline evidence.Ledger) evidence.Ledger {
	all := evidence.Ledger{
		Runs:       slices.Clone(own.Runs),
		Trials:     slices.Clone(own.Trials),
		Exemptions: slices.Concat(own.Exemptions, baseline.Exemptions),
		Setups:     union(baseline.Setups, own.Setups),
		Captures:   union(baseline.Captures, own.Captures),
		Texts:      union(baseline.Texts, own.Texts),
	}
	for _, run := range baseline.Runs {
		if !slices.ContainsFunc(own.Runs, func(r evidence.Run) bool { return r.ID == run.ID }) {
			run.Imported = true
			all.Runs = append(all.Runs, run)
		}
	}
	all.Drills = slices.Clone(own.Drills)
	for _, d := range baseline.Drills {
		if !slices.ContainsFunc(own.Drills, func(known evidence.Drill) bool { return known.ID == d.ID }) {
			all.Drills = append(all.Drills, d)
		}
	}
	places := make(map[string]int, len(own.Trials))
	for i := range own.Trials {
		places[own.Trials[i].ID] = i
	}
	for _, t := range baseline.Trials {
		i, known := places[t.ID]
		switch {
		case !known:
			all.Trials = append(all.Trials, skippedUnlessDone(t))
		case outweighs(t, all.Trials[i]):
			all.Trials[i] = t
		}
	}
	sortLedger(&all)
	return all
}

// outweighs reports whether one copy of a trial is worse than another, by its witnesses or by a later ruling.
func outweighs(a, b evidence.Trial) bool {
	ruledLater := a.Ruling != nil && (b.Ruling == nil || a.Ruling.At.After(b.Ruling.At))
	return a.Verdict().Worse(b.Verdict()) && (a.Result.Verdict.Worse(b.Result.Verdict) || ruledLater)
}

// skippedUnlessDone makes a skip of a trial that was unfinished at export, since only its own workspace can finish it.
func skippedUnlessDone(t evidence.Trial) evidence.Trial {
	if t.State != evidence.Done {
		t.State = evidence.Skipped
	}
	return t
}

func union[T any](first, second map[string]T) map[string]T {
	all := make(map[string]T, len(first)+len(second))
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// sortLedger puts runs, drills and trials in the store's order.
func sortLedger(l *evidence.Ledger) {
	slices.SortFunc(l.Runs, func(a, b evidence.Run) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(l.Drills, func(a, b evidence.Drill) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(l.Trials, func(a, b evidence.Trial) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Number, b.Number))
	})
}
