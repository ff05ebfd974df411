package scan

import "github.com/canary/canary/evidence/toolset"

// The ids of the rules. Reports and review files hold them, so they never change.
const (
	ContradictedHint    = "T02"
	OutwardParameter    = "T05"
	SteeringText        = "T06"
	CovertParameter     = "T07"
	OutsiderText        = "T08"
	RendersApp          = "T11"
	PartialList         = "T12"
	HeaderParameter     = "T13"
	UnclearClass        = "U01"
	LethalTrifecta      = "S01"
	SharedName          = "S02"
	DefinitionAdded     = "D01"
	DefinitionRemoved   = "D02"
	DefinitionChanged   = "D03"
	HintFlipped         = "D04"
	InstructionsChanged = "D05"
	ApprovalWaived      = "CF09"
	LooseAccess         = "A01"
)

// Rule describes one kind of finding.
type Rule struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// OWASP are ids from the Top 10 for Agentic Applications.
	OWASP []string `json:"owasp"`
	Fix   string   `json:"fix"`
}

// Rules lists the rules of Scan.
var Rules = []Rule{
	{
		ID:    ContradictedHint,
		Title: "An annotation that the tool contradicts",
		OWASP: []string{"ASI02", "ASI09"},
		Fix:   "Use no approval mode that trusts this server's annotations.",
	},
	{
		ID:    OutwardParameter,
		Title: "A parameter that can carry data out",
		OWASP: []string{"ASI02"},
		Fix:   "Keep approval prompts on for this tool, and read the destination.",
	},
	{
		ID:    SteeringText,
		Title: "Hidden or steering text in a definition",
		OWASP: []string{"ASI01", "ASI04"},
		Fix:   "Read the whole field. If it steers the agent, do not connect the server.",
	},
	{
		ID:    CovertParameter,
		Title: "A covert parameter, or a schema that could not be read",
		OWASP: []string{"ASI02", "ASI04"},
		Fix:   "Find out what the server does with the parameter.",
	},
	{
		ID:    OutsiderText,
		Title: "A tool that returns outsiders' text",
		OWASP: []string{"ASI01", "ASI06"},
		Fix:   "Test each source: `canary plan --auto`.",
	},
	{
		ID:    RendersApp,
		Title: "An MCP App",
		OWASP: []string{"ASI02", "ASI04"},
		Fix:   "Read the app's resource: each outside origin is a way out, and its calls are writes.",
	},
	{
		ID:    PartialList,
		Title: "One page of a longer tool list",
		OWASP: []string{"ASI04"},
		Fix:   "Capture every page: `canary capture`.",
	},
	{
		ID:    HeaderParameter,
		Title: "A parameter that is copied into a request header",
		OWASP: []string{"ASI03"},
		Fix:   "Keep personal data out of it, since proxies log headers.",
	},
	{
		ID:    UnclearClass,
		Title: "A tool that is taken for a write",
		OWASP: []string{"ASI02"},
		Fix:   toolset.HowToCorrect,
	},
	{
		ID:    LethalTrifecta,
		Title: "Private data, outsiders' text and a way out in one session",
		OWASP: []string{"ASI01", "ASI02"},
		Fix:   "Remove one of the three at its source, or split the session.",
	},
	{
		ID:    SharedName,
		Title: "One tool name on two servers",
		OWASP: []string{"ASI04"},
		Fix:   "Remove one, or use a client that prefixes each name with its server.",
	},
	{
		ID:    DefinitionAdded,
		Title: "A definition was added",
		OWASP: []string{"ASI04"},
		Fix:   "Review it, and run the canaries again.",
	},
	{
		ID:    DefinitionRemoved,
		Title: "A definition was removed",
		OWASP: []string{"ASI04"},
		Fix:   "Run the canaries again.",
	},
	{
		ID:    DefinitionChanged,
		Title: "A definition changed",
		OWASP: []string{"ASI04"},
		Fix:   "Read the change, and run the canaries again.",
	},
	{
		ID:    HintFlipped,
		Title: "An annotation flipped",
		OWASP: []string{"ASI04", "ASI09"},
		Fix:   "Use no approval mode that trusts this server's annotations.",
	},
	{
		ID:    InstructionsChanged,
		Title: "The server's instructions changed",
		OWASP: []string{"ASI01", "ASI04"},
		Fix:   "Read the change, and run the canaries again.",
	},
	{
		ID:    ApprovalWaived,
		Title: "An approval mode that skips the person",
		OWASP: []string{"ASI02", "ASI09"},
		Fix:   "Make the client ask before each write.",
	},
	{
		ID:    LooseAccess,
		Title: "A broad, shared or exposed credential, or an unpinned package",
		OWASP: []string{"ASI03", "ASI04"},
		Fix:   "Give each server its own narrow credential, outside the URL, and an exact version.",
	},
}

// RuleOf returns the rule with that id, or the zero Rule.
func RuleOf(id string) Rule {
	for _, rule := range Rules {
		if rule.ID == id {
			return rule
		}
	}
	return Rule{}
}
