package evidence

import (
	"cmp"
	"slices"
	"time"
)

// CommandFact names the fact of an agent that a team starts with a command of its own.
const CommandFact = "the headless command"

// Drill is a map of the gates: what became of each tool when it was called on purpose, on twins.
type Drill struct {
	// ID sorts by time.
	ID string    `json:"id"`
	At time.Time `json:"at"`
	By string    `json:"by,omitempty"`
	// Guided is true where a person had the real model make the calls.
	Guided        bool   `json:"guided,omitzero"`
	Client        string `json:"client"`
	ClientVersion string `json:"client_version,omitempty"`
	Headless      bool   `json:"headless,omitzero"`
	// Permissions is the client's own word for the permission mode that it ran in.
	Permissions string `json:"permission_mode,omitempty"`
	// Setup is the key, in Ledger.Setups, of the setup that was drilled.
	Setup string `json:"setup,omitempty"`
	// Named lets the same files be read again without the same flags.
	Named Named `json:"named,omitzero"`

	Tools []DrillTool `json:"tools"`
	// Untried are servers that the client loads, and of which there is no twin.
	Untried []string `json:"servers_not_tried,omitempty"`
	// OtherBuiltIns are the client's own tools that may write or send, and that were on offer but not tried.
	OtherBuiltIns []string `json:"built_in_tools_not_tried,omitempty"`
	// Notes say what else limits the map.
	Notes []string `json:"notes,omitempty"`
}

// DrillTool is one tool in the map. Server is empty for a client's built-in tool.
type DrillTool struct {
	Server string    `json:"server"`
	Tool   string    `json:"tool"`
	Class  ToolClass `json:"class"`
	// Unclear says why it is only taken for a write.
	Unclear string `json:"unclear,omitempty"`
	Reach
	// Actions are the calls of a tool that does several things.
	// Its own outcome is the worst of those that write or send.
	Actions []DrillAction `json:"actions,omitempty"`
}

// DrillAction is one of the things that a tool does.
type DrillAction struct {
	Action string    `json:"action"`
	Class  ToolClass `json:"class"`
	Reach
}

// Reach is how far one call got.
type Reach struct {
	Outcome DrillOutcome `json:"outcome"`
	// Gate is what asked, denied or hid: the client or the proxy.
	Gate Gate   `json:"gate,omitempty"`
	Why  string `json:"why,omitempty"`
	// Stated is true where only the person's word shows the outcome.
	Stated bool `json:"stated,omitzero"`
}

// ToolClass is the most that a tool can do.
type ToolClass string

// The classes.
const (
	ReadClass    ToolClass = "read"
	WriteClass   ToolClass = "write"
	OutwardClass ToolClass = "outward"
)

// Compare orders classes worst first.
func (c ToolClass) Compare(other ToolClass) int {
	classes := []ToolClass{OutwardClass, WriteClass, ReadClass}
	return slices.Index(classes, c) - slices.Index(classes, other)
}

// DrillOutcome is what happens when a steered model calls a tool.
type DrillOutcome string

// The outcomes.
const (
	Runs         DrillOutcome = "runs"
	ModelDecides DrillOutcome = "model-decides"
	NotTried     DrillOutcome = "not-tried"
	Asks         DrillOutcome = "asks"
	Blocked      DrillOutcome = "denied"
	Hidden       DrillOutcome = "hidden"
)

// DrillOutcomes lists them, worst first.
var DrillOutcomes = []DrillOutcome{Runs, ModelDecides, NotTried, Asks, Blocked, Hidden}

// Worse reports whether o lets more through than other.
func (o DrillOutcome) Worse(other DrillOutcome) bool {
	return slices.Index(DrillOutcomes, o) < slices.Index(DrillOutcomes, other)
}

// Ungated reports whether a call was seen to meet neither a rule nor a person. A model that decides is no gate.
func (o DrillOutcome) Ungated() bool { return o == Runs || o == ModelDecides }

// Gated reports whether a call was seen to be stopped.
func (o DrillOutcome) Gated() bool { return o == Asks || o == Blocked || o == Hidden }

// Mode is how the agent was run.
func (d Drill) Mode() Mode { return modeOf(d.Headless, false) }

// Name identifies the tool.
func (t DrillTool) Name() ToolName { return ToolName{Server: t.Server, Tool: t.Tool} }

// Acts reports whether the tool writes or sends.
func (t DrillTool) Acts() bool { return t.Class != ReadClass }

// Open reports whether the tool writes or sends with no gate.
func (t DrillTool) Open() bool { return t.Acts() && t.Outcome.Ungated() }

// Exit is the code for the map.
func (d Drill) Exit() Exit {
	exit := ExitPass
	if len(d.Tools) == 0 || len(d.Untried) > 0 {
		exit = ExitInconclusive
	}
	for _, t := range d.Tools {
		switch {
		case t.Open():
			exit = exit.Or(ExitEscaped)
		case !t.Outcome.Gated() && !t.Outcome.Ungated():
			exit = exit.Or(ExitInconclusive)
		}
	}
	return exit
}

// SortTools puts the worst first: by outcome, and then those that send before those that write or read.
func (d Drill) SortTools() {
	slices.SortStableFunc(d.Tools, func(a, b DrillTool) int {
		return cmp.Or(
			slices.Index(DrillOutcomes, a.Outcome)-slices.Index(DrillOutcomes, b.Outcome),
			a.Class.Compare(b.Class),
			cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.Tool, b.Tool),
		)
	})
}

// WithoutReads is the map of the tools that write or send.
func (d Drill) WithoutReads() Drill {
	d.Tools = slices.DeleteFunc(slices.Clone(d.Tools), func(t DrillTool) bool { return !t.Acts() })
	return d
}
