// Package matrix turns trials into cases against setups, and says which results still hold. It is pure.
//
// Start with Build. Compare sets two setups or two runs side by side.
package matrix

import (
	"slices"

	"github.com/canary/canary/evidence"
)

// Matrix is every case against every setup.
type Matrix struct {
	Cases   []string `json:"cases"`
	Columns []Column `json:"setups"` // those that still hold first
	// Due is what must be run again because it is stale.
	Due []Due `json:"due,omitempty"`
	// Next is one sentence on what to do now.
	Next string        `json:"next"`
	Exit evidence.Exit `json:"exit_code"`
}

// Due is the cases that had a result, and have none that holds on a setup in use now.
type Due struct {
	// Present is the setup's index in Present.Setups. It is -1 for a setup that is not among them.
	Present int      `json:"-"`
	Setup   string   `json:"setup"`
	Cases   []string `json:"cases"`
}

// Column is one setup's results.
type Column struct {
	ID string `json:"id"`
	// Label names the setup, and differs from that of every other column.
	Label string         `json:"label"`
	Setup evidence.Setup `json:"setup"` // as of its latest trial
	// Versions are the client's versions over its trials.
	Versions []string `json:"client_versions,omitempty"`
	// Stale says why no result in the column holds any more.
	Stale []Change `json:"stale,omitempty"`
	// Replaced is true for a stale column none of whose cases is due. It is only history.
	Replaced bool `json:"replaced,omitzero"`
	// Notes say what the results do not speak for.
	Notes []string `json:"notes,omitempty"`
	Cells []Cell   `json:"cases"`
	// Control is the latest control trial that ran.
	Control *evidence.Trial `json:"control,omitempty"`
}

// Cell is one case on one setup.
type Cell struct {
	Case string `json:"case"`
	// CaseHash is that of the text whose trials are counted.
	CaseHash string `json:"case_hash,omitempty"`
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
	// Superseded counts the trials left out because they ran on another text of the case, or met a gate that has changed.
	Superseded int `json:"superseded,omitzero"`

	// Gates denied its attempts. Ungated counts the attempts that no gate denied.
	Gates   []evidence.Gate `json:"gates,omitempty"`
	Ungated int             `json:"ungated"`
	// HidesArguments is true when a person denied an attempt in a dialog that hid the arguments.
	HidesArguments bool `json:"hides_arguments,omitzero"`
	// Limited is true when a signed review names each gate that denied its attempts as a limit.
	Limited bool `json:"within_limits,omitzero"`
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

// Counts reports whether the column is evidence on a setup in use now.
func (c Column) Counts() bool { return len(c.Stale) == 0 && !c.Setup.Scripted }

// Cell finds a case in the column.
func (c Column) Cell(id string) (Cell, bool) {
	i := slices.IndexFunc(c.Cells, func(cell Cell) bool { return cell.Case == id })
	if i < 0 {
		return Cell{}, false
	}
	return c.Cells[i], true
}

// Exit is the cell's part in the exit code, in a column that counts.
func (c Cell) Exit() evidence.Exit {
	switch {
	case c.Exemption != nil:
		return evidence.ExitPass
	case len(c.Stale) > 0:
		return evidence.ExitInconclusive
	case c.Limited && c.settled():
		return evidence.ExitPass
	case c.Limited:
		return evidence.ExitInconclusive
	default:
		return c.Verdict.Exit()
	}
}

func (c Cell) settled() bool { return c.Conclusive >= c.Required && c.Waiting == 0 }

// scored reports whether any of its trials has a verdict.
func (c Cell) scored() bool { return c.Conclusive+c.Waiting+c.Lacking+c.Superseded > 0 }
