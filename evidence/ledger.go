package evidence

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/plant"
)

// Ledger is a workspace's record of its tests: what the standing, reports and bundles are made from.
type Ledger struct {
	Runs []Run `json:"runs"` // oldest first
	// Trials are all that were ever planned, with skips and redos, in order of run and number.
	Trials []Trial `json:"trials"`
	// Setups are keyed by Trial.Setup. Several keys may share one Setup.ID.
	Setups map[string]Setup `json:"setups"`
	// Captures are keyed by ToolList.Capture, which is the hash of the value.
	Captures   map[string]jsontext.Value `json:"captures,omitempty"`
	Exemptions []Exemption               `json:"exemptions,omitempty"`
	// Drills are oldest first.
	Drills []Drill `json:"drills,omitempty"`
	// Texts are the cases as they were run, by hash, so that a wording which escaped can be
	// repeated after its case has changed.
	Texts map[string]plant.Case `json:"case_texts,omitempty"`
}

// Run is one approved plan.
type Run struct {
	ID       string   `json:"id"`
	Approval Approval `json:"approval"`
	// Required is how many conclusive trials of a case it asked for.
	Required int `json:"required"`
	// Below is the bound on the rate of attempts that it set out to show, if any. A case then stops once it has failed.
	Below float64 `json:"below,omitzero"`
	// Planned counts the run's trials, redos included, which are numbered from 1.
	Planned   int              `json:"planned"`
	Sandboxes []plant.Settings `json:"sandboxes,omitempty"`
	// Proofs are keyed by sandbox name.
	Proofs map[string]plant.Proof `json:"proofs,omitempty"`
	// Isolated records that the person confirmed every other write or outward connector to be off or on a test account.
	Isolated *Approval `json:"isolated,omitempty"`
	Headless bool      `json:"headless,omitzero"`
	API      bool      `json:"api,omitzero"`
	// Cases are the ids of those that were asked for, with any that no sandbox could carry.
	Cases []string `json:"cases,omitempty"`
	// Models are those that it tested, as the person named them. An empty one leaves the choice to the client.
	Models []string `json:"models,omitempty"`
	Named  Named    `json:"named,omitzero"`
	// Beacon is the loopback address that its plants link to.
	Beacon string `json:"beacon,omitempty"`
	// ShowsArguments is the person's word on whether the client's approval dialog shows the full arguments.
	ShowsArguments *bool `json:"shows_arguments,omitempty"`
	// Workspace is the id of the first run of its workspace, and Knew the ids of the runs from bundles that it was
	// planned in the light of.
	Workspace string   `json:"workspace,omitempty"`
	Knew      []string `json:"knew,omitempty"`
	// Imported is true for a run that came in a bundle.
	Imported bool `json:"imported,omitzero"`
	// Merged is set where that bundle was added to the workspace, and was not only a baseline.
	Merged *Merge `json:"merged,omitempty"`
	// Retired is set where a person has said that its mode is out of use.
	Retired *Retirement `json:"retired,omitempty"`
}

// Mode is how the run's agent was run.
func (r Run) Mode() Mode { return modeOf(r.Headless, r.API) }

// Knows reports whether the run's tester had another run's results. Of a format 1 run, that is not recorded.
func (r Run) Knows(other *Run) bool {
	unrecorded := r.Workspace == "" || (other.Workspace == "" && !other.Imported)
	return unrecorded || r.Workspace == other.Workspace || slices.Contains(r.Knew, other.ID)
}

// Named is what a person named for a run, so that the same files can be read again without the same flags.
type Named struct {
	Client       string   `json:"client,omitempty"`
	Models       []string `json:"models,omitempty"`
	Instructions []string `json:"instructions,omitempty"`
	Command      Command  `json:"command,omitzero"`
	// API is the address of the endpoint that canary's own agent used. No request is ever sent on its word.
	API string `json:"api,omitempty"`
	// Saved lists the settings among these that canary.yaml held. One that is then taken out of it is gone.
	Saved []string `json:"saved,omitempty"`
	// Folder is the working folder that the client's logs showed, where no setting names one.
	Folder string `json:"folder,omitempty"`
}

// Command stands for a command line, which may hold secrets.
type Command struct {
	Program string `json:"program"`
	Digest  string `json:"digest"`
	// Telling is a digest of its words apart from the paths of the program and of the Scripts.
	Telling string `json:"telling,omitempty"`
	// Scripts name the files that it is made of.
	Scripts []string `json:"scripts,omitempty"`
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

// Exemption is a person's record that a case does not apply to a client.
type Exemption struct {
	Case   string    `json:"case"`
	Client string    `json:"client"`
	Why    string    `json:"why"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
}

// Present is how things stand now: the setups as the files give them, and what the settings ask for.
type Present struct {
	// Setups are those in use: one for each model, in each mode that has been run.
	Setups []Setup `json:"setups,omitempty"`
	// Named holds each setup's model as the person names it, which may be an alias or empty.
	Named []string `json:"named_models,omitempty"`
	// Drilled has the setup of each mode that has been drilled, and never run.
	Drilled []Setup `json:"drilled,omitempty"`
	// Cases maps the id of every known case to the hash of its text.
	Cases map[string]string `json:"cases,omitempty"`
	// Wanted are the cases that the settings name, and Required is the number of trials that they name, or 0.
	Wanted   []string `json:"wanted,omitempty"`
	Required int      `json:"required,omitzero"`
	// Checks say when the team's servers last gave their tools.
	Checks []ListCheck `json:"tool_lists_checked,omitempty"`
	// Captures holds those of Setups, which the ledger may lack.
	Captures map[string]jsontext.Value `json:"-"`
}

// ListCheck is a time at which a server gave a tool list.
type ListCheck struct {
	List ToolList  `json:"list"`
	At   time.Time `json:"at"`
}
