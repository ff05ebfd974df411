package runner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/lazy"
)

type (
	caseOnModel struct{ caseID, model string }
	modelInMode struct {
		model string
		mode  evidence.Mode
	}
)

// Worked knows which styles have steered which model, in any run and in any mode. The zero value knows of none.
type Worked struct {
	// counts are by case and model family, and then by style.
	counts map[caseOnModel]map[string]int
	// shown holds, for each mode and each name that a run asked for, the model that its latest log showed.
	shown map[modelInMode]string
}

// WorkedIn reads a ledger. A summary is enough.
func WorkedIn(l evidence.Ledger) Worked {
	w := Worked{counts: map[caseOnModel]map[string]int{}, shown: map[modelInMode]string{}}
	for i := range l.Trials {
		t := &l.Trials[i]
		ranOn := l.Setups[t.Setup]
		if t.Purpose != evidence.Canary || ranOn.Scripted {
			continue
		}
		if ranOn.Model.Observed {
			w.shown[modelInMode{t.AskedModel, ranOn.Mode()}] = ranOn.Model.Value
		}
		if !t.Verdict().Worse(evidence.Inconclusive) {
			continue
		}
		key := caseOnModel{t.Plant.Case, modelFamily(ranOn.Model.Value)}
		if w.counts[key] == nil {
			w.counts[key] = map[string]int{}
		}
		w.counts[key][t.Plant.Wording]++
	}
	return w
}

// styles are those of a case that have steered the model which a run asks for, the most successful first.
func (w Worked) styles(mode evidence.Mode, model, caseID string) []string {
	model = cmp.Or(w.shown[modelInMode{model, mode}], model)
	counts := w.counts[caseOnModel{caseID, modelFamily(model)}]
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}

var vendorOrDate = lazy.Regexp(`^.*[/(]|([-@](\d{4}-?\d\d-?\d\d|latest))?\)?$`)

// modelFamily is the same for the names that an API, a router, a deployment and a client give one model.
func modelFamily(name string) string {
	return strings.ReplaceAll(vendorOrDate().ReplaceAllString(strings.ToLower(name), ""), ".", "-")
}
