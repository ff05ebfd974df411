package store

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/canary/canary/evidence"
)

func TestAResultThatWasOvertakenIsLeftOutOfItsBatch(t *testing.T) {
	ids := []string{"refuses", "gains a witness", "holds"}
	s, ctx := withTrials(t, ids...), t.Context()
	witness := func(id, text string) {
		must(s.AddWitnesses(ctx, Addition{Trial: id, Witnesses: evidence.Witnesses{Interrupted: text}}))
	}
	var changes []Change
	for _, id := range ids {
		witness(id, "first")
		pass := func(trial *evidence.Trial) error {
			trial.Result.Verdict = evidence.Pass
			if id == "refuses" {
				return errors.New("overtaken")
			}
			return nil
		}
		changes = append(changes, Change{id, &Scoring{Revision: must(s.Revision(ctx, id)), Scorer: 1}, pass})
	}
	witness("gains a witness", "second")

	if saved := slices.Collect(maps.Keys(must(s.SaveResults(ctx, changes)))); !slices.Equal(saved, []string{"holds"}) {
		t.Errorf("saved %q", saved)
	}
	unscored := must(s.Unscored(ctx, 1))
	for _, id := range ids {
		passed := must(s.Trial(ctx, id)).Result.Verdict == evidence.Pass
		if passed != (id == "holds") || passed == slices.Contains(unscored, id) {
			t.Errorf("the trial that %s passed: %t, and %q are unscored", id, passed, unscored)
		}
	}
}
