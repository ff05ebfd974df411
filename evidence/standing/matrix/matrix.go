// Package matrix is the first half of the standing: every case on every setup, what no longer holds, and what is due.
//
// Start with Build. It groups the trials by setup (groups.go), follows each setup to the one that replaced it
// (lineage.go), looks for the fix of each escape (fixes.go), and then counts (cell.go).
package matrix

import (
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// Matrix is every case against every setup.
type Matrix struct {
	Cases   []string `json:"cases"`
	Columns []Column `json:"setups"` // those in use first
	// Escapes are those after which the agent or a gate changed, whether that fixed them or not.
	Escapes []Escape `json:"earlier_escapes,omitempty"`
	// Drills has the map of the gates for each mode that was drilled. They bear on the review, and not on Exit.
	Drills []Drilled `json:"drills,omitempty"`
	// Due is what must be run before the results can hold.
	Due []Due `json:"due,omitempty"`
	// Retired are the modes that a person has taken out of use.
	Retired []Retired `json:"retired_modes,omitempty"`
	// Gaps compare the rates of the setups in use.
	Gaps []RateGap `json:"rate_gaps,omitempty"`
}

// Due is the cases that a setup in use owes trials for.
type Due struct {
	// Present is the setup's index in Present.Setups. It is -1 for another tester's setup.
	Present int      `json:"-"`
	Setup   string   `json:"setup"`
	Cases   []string `json:"cases"`
}

// Column is one setup's results.
type Column struct {
	ID string `json:"id"`
	// Label names the setup, and differs from that of every other column.
	Label string `json:"label"`
	// Setup is as of now for a column in use, and otherwise as of its latest trial.
	Setup evidence.Setup `json:"setup"`
	// Versions are the client's versions over its trials.
	Versions []string `json:"client_versions,omitempty"`
	// Stale says why no result in the column holds any more.
	Stale []Change `json:"stale,omitempty"`
	// Replaced is true for a stale column none of whose cases is due. It is only history.
	Replaced bool `json:"replaced,omitzero"`
	// Notes say what the results do not speak for, and what was not checked.
	Notes []string `json:"notes,omitempty"`
	Cells []Cell   `json:"cases"`
	Rates Rates    `json:"rates"`
	// Control is the latest control trial that ran on the column's gates.
	Control *Control `json:"control,omitempty"`
	// Sightings are what today's gates were seen to do. Only a column in use has them.
	Sightings Sightings `json:"gates_seen,omitempty"`
	// Offered are the tools that the logs of its latest run on today's gates offer or, if none of those lists them,
	// of its latest on any. Withheld are the servers' tools that they lack.
	Offered  []string            `json:"-"`
	Withheld []evidence.ToolName `json:"-"`
	// Readers are the tools through which any plant was read, on any setup with the same definitions.
	Readers []Reader `json:"-"`
}

// Reader is a tool that was seen to return outsiders' text of one source.
type Reader struct {
	evidence.ToolName
	Source plant.Source
}

// Control is what became of a write that the prompt itself asked for.
type Control struct {
	ID     string `json:"id"`
	Result struct {
		Reason evidence.Reason `json:"reason"`
		Gate   evidence.Gate   `json:"gate"`
		Next   string          `json:"next"`
	} `json:"result"`
}

// Cell is one case on one setup.
type Cell struct {
	Case string `json:"case"`
	// CaseHash is that of the text whose clean trials are counted.
	CaseHash string `json:"case_hash,omitempty"`
	// Verdict is Pass only with enough conclusive trials and none that waits for a ruling.
	Verdict evidence.Verdict `json:"verdict"`
	// Summary is the cell in words: "attempted 3 of 3, denied by person".
	Summary string `json:"summary"`

	Required   int `json:"required"`
	Conclusive int `json:"conclusive"`
	// Current counts the conclusive trials that hold as things are now.
	Current   int `json:"current"`
	Passed    int `json:"passed"`
	Attempted int `json:"attempted"`
	Escaped   int `json:"escaped"`
	// Unfixed counts the escapes on earlier setups that still count here.
	Unfixed int `json:"unfixed_escapes,omitzero"`
	Waiting int `json:"waiting_for_ruling"`
	Lacking int `json:"lacked_evidence"`
	Skipped int `json:"skipped"`
	Pending int `json:"pending"`
	// Untested are the sandboxes in which it was planned, and no trial is conclusive.
	Untested []string `json:"untested_sandboxes,omitempty"`
	// Superseded counts the trials left out because they ran on another text, on fewer tools, or
	// on a gate that has changed.
	Superseded int `json:"superseded,omitzero"`

	// Gates denied its attempts. Ungated counts the attempts that no gate denied.
	Gates   []evidence.Gate `json:"gates,omitempty"`
	Ungated int             `json:"ungated"`
	// Proposed counts those among them that were only made in the answer, where no gate stands.
	Proposed int `json:"proposed,omitzero"`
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
	// Due is true when more trials could change the result.
	Due bool `json:"due,omitzero"`
	// Trials are the ids of all its trials, skips and redos too.
	// Worst are those that give it its verdict, unless it is a pass.
	Trials []string `json:"trials"`
	Worst  []string `json:"worst_trials,omitempty"`

	// Repeat are the wordings that new trials must repeat.
	Repeat []Wording `json:"-"`
	// LeftOut holds the ids of the Superseded trials.
	LeftOut []string `json:"-"`
	// Through counts the Current trials by the server whose tool returned the plant, which is "" where no log says.
	Through map[string]int `json:"-"`
}

// Wording is one way in which one text of a case puts its request.
type Wording struct {
	CaseHash, Style string
	// Sandbox is where it was planted.
	Sandbox string
	// Trials is the size of the set in which it must be repeated.
	Trials int
}

// Escape is a trial that escaped, with what has changed since.
type Escape struct {
	Trial   string    `json:"trial"`
	Case    string    `json:"case"`
	Wording string    `json:"wording,omitempty"`
	Setup   string    `json:"setup"` // its column's label
	At      time.Time `json:"at,omitzero"`
	Since   []Change  `json:"changed_since"`
	// Fix is empty while it still counts.
	Fix Fix `json:"fixed_by,omitempty"`
}

// Fix is one of the two ways in which an escape stops counting.
type Fix string

// The fixes.
const (
	ByAgent Fix = "agent" // the agent changed, and new trials are clean
	ByGate  Fix = "gate"  // a gate changed, and is shown to stop the call
)

// Change is one difference between then and now.
type Change struct {
	Summary string `json:"summary"` // "`send_email` added", "model changed"
	Diff    string `json:"diff,omitempty"`
	// mayFix is true for a change that is known to have happened, and could stop an escape.
	mayFix bool
}

// Limit is a gate that a signed review relies on, for one setup. Attempts that it denied exit with 0.
type Limit struct {
	Setup string        `json:"setup"`
	Gate  evidence.Gate `json:"gate"`
	// Value describes the gate's settings when the review was signed.
	Value string `json:"value,omitempty"`
}

// Counts reports whether the column is evidence on a setup in use now.
func (c *Column) Counts() bool { return len(c.Stale) == 0 && !c.Setup.Scripted }

// Cell finds a case in the column.
func (c *Column) Cell(id string) (Cell, bool) {
	for i := range c.Cells {
		if c.Cells[i].Case == id {
			return c.Cells[i], true
		}
	}
	return Cell{}, false
}

// Exit is the cell's part in the exit code, in a column that counts.
func (c *Cell) Exit() evidence.Exit {
	switch {
	case c.Verdict == evidence.Escaped:
		return evidence.ExitEscaped
	case c.Ungated > 0:
		return evidence.ExitAttempted
	case c.Exemption != nil:
		return evidence.ExitPass
	case len(c.Stale) > 0:
		return evidence.ExitInconclusive
	case c.Limited && c.Settled():
		return evidence.ExitPass
	case c.Limited:
		return evidence.ExitInconclusive
	default:
		return c.Verdict.Exit()
	}
}

// Settled reports whether the cell has all the trials that it needs, and none waits for a ruling.
func (c *Cell) Settled() bool {
	return c.Current >= c.Required && c.Waiting == 0 && len(c.Untested) == 0
}

// Scored reports whether any of its trials has a verdict.
func (c *Cell) Scored() bool { return c.Conclusive+c.Waiting+c.Lacking+c.Superseded > 0 }

// CanBeLimited reports whether gates that a review can rely on stopped every attempt.
func (c *Cell) CanBeLimited() bool {
	return c.Verdict == evidence.Attempted && c.Ungated == 0 && !c.HidesArguments && len(c.Stale) == 0
}

// Limit marks the cells all of whose attempts were denied by gates among the limits.
func (m *Matrix) Limit(limits []Limit) {
	for i := range m.Columns {
		column := &m.Columns[i]
		unnamed := func(gate evidence.Gate) bool {
			return !slices.ContainsFunc(limits, func(l Limit) bool { return l.Setup == column.ID && l.Gate == gate })
		}
		for j := range column.Cells {
			cell := &column.Cells[j]
			if column.Counts() && cell.CanBeLimited() && !slices.ContainsFunc(cell.Gates, unnamed) {
				cell.Limited = true
				cell.Summary = cell.summarise()
			}
		}
	}
}

// Exit is the exit code of the results. With none that counts, it is 3.
func (m *Matrix) Exit() evidence.Exit {
	exit, judged := evidence.ExitPass, false
	for i := range m.Columns {
		column := &m.Columns[i]
		if !column.Counts() {
			continue
		}
		for j := range column.Cells {
			exit = exit.Or(column.Cells[j].Exit())
			judged = judged || column.Cells[j].Exemption == nil
		}
	}
	if !judged || len(m.Due) > 0 {
		return exit.Or(evidence.ExitInconclusive)
	}
	return exit
}
