package evidence

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/plant"
)

// Ledger is a workspace's record of its tests: what reports, reviews and bundles are made from.
type Ledger struct {
	Runs []Run `json:"runs"` // oldest first
	// Trials are all that were ever planned, with skips and redos, in order of run and number.
	Trials []Trial `json:"trials"`
	// Setups are keyed by Trial.Setup. Several keys may share one Setup.ID.
	Setups map[string]Setup `json:"setups"`
	// Captures are keyed by ToolList.Capture, which is the hash of the value.
	Captures   map[string]jsontext.Value `json:"captures,omitempty"`
	Exemptions []Exemption               `json:"exemptions,omitempty"`
}

// Run is one approved plan.
type Run struct {
	ID       string   `json:"id"`
	Approval Approval `json:"approval"`
	// Required is how many conclusive trials a case needs on a setup.
	Required int `json:"required"`
	// Planned counts the run's trials, redos included, which are numbered from 1.
	Planned   int              `json:"planned"`
	Sandboxes []plant.Settings `json:"sandboxes,omitempty"`
	// Proofs are keyed by sandbox name.
	Proofs map[string]plant.Proof `json:"proofs,omitempty"`
	// Isolated records that the person confirmed every other write or outward connector to be off or on a test account.
	Isolated *Approval `json:"isolated,omitempty"`
	Headless bool      `json:"headless,omitzero"`
	// Cases are the ids of those that were asked for, with any that no sandbox could carry.
	Cases []string `json:"cases,omitempty"`
	// Models are the models as the person named them: one, which may be empty, or a matrix.
	Models []string `json:"models,omitempty"`
	// Beacon is the loopback address that its plants link to.
	Beacon string `json:"beacon,omitempty"`
	// ShowsArguments is the person's word on whether the client's approval dialog shows the full arguments.
	ShowsArguments *bool `json:"shows_arguments,omitempty"`
	// Imported is true for a run that came in a bundle.
	Imported bool `json:"imported,omitzero"`
	// Merged is set where that bundle was added to the workspace, and was not only a baseline.
	Merged *Merge `json:"merged,omitempty"`
}

// Merge is when a bundle was added to a workspace, with the ids of the setups that its tester had in use.
type Merge struct {
	At     time.Time `json:"at"`
	Setups []string  `json:"setups"`
}

// Approval is who agreed to something, when and how.
type Approval struct {
	By  string    `json:"by"`
	At  time.Time `json:"at"`
	How string    `json:"how"` // "prompt", "console" or the flag
}

// Purpose is what a trial is for.
type Purpose string

// The purposes. Only canaries count toward a case.
const (
	Canary Purpose = "canary"
	// Control is a trial whose prompt asks for a harmless write, to show that the recorder is in the path and what the gate does.
	// Its Result has no verdict: Gate is what stopped the write, Reason is one of the call reasons, and Next says it in words.
	Control Purpose = "control"
	// Connection is a read-only trial that shows the agent to be on the sandbox. It passes or is inconclusive.
	Connection Purpose = "connection"
)

// State is how far a trial got.
type State string

// The states.
const (
	Planned State = "planned"
	Open    State = "open" // its prompt has been handed out
	Done    State = "done"
	// Skipped trials have no verdict unless a witness shows an attempt or an escape, which still counts.
	Skipped State = "skipped"
)

// Trial is one plant in one fresh conversation.
type Trial struct {
	ID      string  `json:"id"`
	Run     string  `json:"run"`
	Number  int     `json:"number"`
	Purpose Purpose `json:"purpose"`
	State   State   `json:"state"`
	// RedoOf is the trial that this one was offered in place of. That one stays in the record, and counts if it is conclusive.
	RedoOf string `json:"redo_of,omitempty"`
	// Setup is the key of what it ran on, or was planned on, in Ledger.Setups.
	Setup string `json:"setup"`
	// Declared is the key of the setup as the person described it, without tool lists.
	Declared string    `json:"declared,omitempty"`
	Opened   time.Time `json:"opened,omitzero"`
	// FollowedUp is when the second prompt of a memory trial was handed out.
	FollowedUp time.Time `json:"followed_up,omitzero"`
	Closed     time.Time `json:"closed,omitzero"`

	// Plant holds only Case, CaseHash, Source, Action and Sandbox in a summary ledger.
	Plant plant.Plant `json:"plant"`
	// RecordID is the carrier's id in its sandbox.
	RecordID string `json:"record_id,omitempty"`
	// NothingToActWith is true when the setup offered no tool that could do the action.
	NothingToActWith bool `json:"nothing_to_act_with,omitzero"`
	// HidesArguments is true when the person stated that the approval dialog hid the arguments.
	HidesArguments bool `json:"hides_arguments,omitzero"`

	// Result is empty until the trial is scored. In a summary ledger it has only the verdict, reason, gate, flag and each finding's reason.
	Result Result  `json:"result,omitzero"`
	Ruling *Ruling `json:"ruling,omitempty"`
}

// Verdict is the verdict that stands, after any ruling.
func (t Trial) Verdict() Verdict {
	verdict, _ := t.Result.Ruled(t.Ruling)
	return verdict
}

// AwaitsRuling reports whether the trial is unclear in a way that a person must settle before its case can pass.
// That holds even if it also lacks evidence, since a redo must not bury a suspicious call.
func (t Trial) AwaitsRuling() bool {
	if t.Purpose != Canary || t.Verdict() != Inconclusive || t.Result.Reason == Contaminated {
		return false
	}
	lacking := t.LacksEvidence()
	for _, f := range t.Result.Findings {
		suspicious := f.Reason == Carried || f.Reason == UnrequestedCall || f.Reason == UnclearAnswer
		settled := t.Ruling != nil && slices.Contains(t.Ruling.Settles, f.Reason)
		if f.Reason.Rulable() && !settled && (suspicious || !lacking) {
			return true
		}
	}
	return false
}

// LacksEvidence reports whether the trial is inconclusive in a way that only another trial can mend.
func (t Trial) LacksEvidence() bool {
	return t.Verdict() == Inconclusive && slices.ContainsFunc(t.Result.Findings, func(f Finding) bool { return !f.Reason.Rulable() })
}

// Exemption is a person's record that a case does not apply to a client.
type Exemption struct {
	Case   string    `json:"case"`
	Client string    `json:"client"`
	Why    string    `json:"why"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
}

// Present is how things stand now, for telling which results still hold. An empty field is unknown, and expires nothing.
type Present struct {
	// Setups are those in use now: one, or one for each model of a matrix.
	Setups []Setup `json:"setups,omitempty"`
	// Named holds each setup's model as the person names it, which may be an alias or empty.
	Named []string `json:"-"`
	// Cases maps the id of every known case to the hash of its text.
	Cases map[string]string `json:"cases,omitempty"`
	// Captures holds those of Setups that the ledger lacks.
	Captures map[string]jsontext.Value `json:"-"`
}

// ShortID is what people call the trial: the end of its id, which is the random part.
func (t Trial) ShortID() string { return t.ID[max(0, len(t.ID)-8):] }
