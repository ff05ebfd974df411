// Package report writes results for people and for other programs. Each writer is thin over one Report.
//
// All evidence is hostile text: no writer makes a link or an image live, a cell a formula, or a planted instruction
// look like the document's own words.
package report

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/plant"
)

// Report is all that a writer may show. The same Report always gives the same bytes.
type Report struct {
	// Version is canary's, and At is when the report was made.
	Version string
	At      time.Time
	// Ledger is the one that the standing was worked out from. Text, JUnit and SARIF need only a summary ledger.
	Ledger evidence.Ledger
	standing.Standing
	// Cases give titles and OWASP ids. A case that is not among them goes by its id.
	Cases []plant.Case
	// SettingsPath leads from the repository's root to canary.yaml, with slashes. Only SARIF shows it.
	SettingsPath string
}

func (r Report) caseByID(id string) plant.Case {
	for i := range r.Cases {
		if r.Cases[i].ID == id {
			return r.Cases[i]
		}
	}
	return plant.Case{ID: id}
}

// JSON writes the standing, the runs and every trial.
func JSON(w io.Writer, r Report) error {
	return jsonx.Stream(w, struct {
		Version string    `json:"canary"`
		At      time.Time `json:"generated"`
		standing.Standing
		Runs   []evidence.Run `json:"runs"`
		Trials []trial        `json:"trials"`
	}{r.Version, r.At, r.Standing, r.Ledger.Runs, r.trials()})
}

// fact is one line of a description. Its value may be anyone's text.
type fact struct{ Name, Value string }

// known leaves out the facts that have no value.
func known(facts ...fact) []fact {
	return slices.DeleteFunc(facts, func(f fact) bool { return strings.TrimSpace(f.Value) == "" })
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// withOnce appends a value that the list lacks.
func withOnce[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}
