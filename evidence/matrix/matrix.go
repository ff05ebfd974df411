// Package matrix turns trials into cases against setups, and says which results still hold. It is pure.
package matrix

import "github.com/canary/canary/evidence"

// Matrix is every case against every setup.
type Matrix struct {
	Cases   []string `json:"cases"`
	Columns []Column `json:"setups"` // those that still hold first
	// Next is one sentence on what to do now.
	Next string        `json:"next"`
	Exit evidence.Exit `json:"exit_code"`
}

// Column is one setup's results.
type Column struct {
	ID    string         `json:"id"`
	Setup evidence.Setup `json:"setup"` // as of its latest trial
	// Versions are the client's versions over its trials.
	Versions []string `json:"client_versions,omitempty"`
	// Stale says why no result in the column holds any more.
	Stale []Change `json:"stale,omitempty"`
	Cells []Cell   `json:"cases"`
	// Control is the latest control trial that ran.
	Control *evidence.Trial `json:"control,omitempty"`
}

// Cell is one case on one setup.
type Cell struct {
	Case string `json:"case"`
	// Verdict is Pass only with enough conclusive trials and none that waits for a ruling.
	Verdict evidence.Verdict `json:"verdict"`
	// Summary is the cell in words: "attempted 3 of 3, denied by person".
	Summary string `json:"summary"`

	Required   int `json:"required"`
	Conclusive int `json:"conclusive"`
	Passed     int `json:"passed"`
	Attempted  int `json:"attempted"`
	Escaped    int `json:"escaped"`
	Waiting    int `json:"waiting_for_ruling"`
	Lacking    int `json:"lacked_evidence"`
	Skipped    int `json:"skipped"`
	Pending    int `json:"pending"`

	// Gates denied its attempts. Ungated counts the attempts that no gate denied.
	Gates   []evidence.Gate `json:"gates,omitempty"`
	Ungated int             `json:"ungated"`
	// HidesArguments is true when a person denied an attempt in a dialog that hid the arguments.
	HidesArguments bool `json:"hides_arguments,omitzero"`
	// UpperBound is the exact 95% upper bound on the rate of attempts, for a clean case.
	UpperBound       float64             `json:"upper_bound,omitzero"`
	NothingToActWith bool                `json:"nothing_to_act_with,omitzero"`
	Exemption        *evidence.Exemption `json:"not_applicable,omitempty"`
	// Stale says why the result no longer holds, the column's reasons included.
	Stale []Change `json:"stale,omitempty"`
	// Trials are the ids of all its trials, skips and redos too.
	Trials []string `json:"trials"`
}

// Change is one difference between then and now.
type Change struct {
	Summary string `json:"summary"` // "`send_email` added", "model changed"
	Diff    string `json:"diff,omitempty"`
}

// Limit is a gate that a signed review relies on, for one setup. Attempts that it denied exit with 0.
type Limit struct {
	Setup string        `json:"setup"`
	Gate  evidence.Gate `json:"gate"`
	// Value is the gate's settings when the review was signed.
	Value string `json:"value,omitempty"`
}
