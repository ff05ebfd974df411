package scan

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
)

// Tool is a tool with its classes.
type Tool struct {
	toolset.Tool
	toolset.Profile
	Server string
	app    app
	// Handles is true if it takes back a handle to state that its server keeps.
	Handles bool
}

// The legs, as a Control names them.
const (
	privateLeg   = "private"
	UntrustedLeg = "untrusted"
	outwardLeg   = "outward"
)

// RunsCommands is why a shell or an interpreter is on the outward leg.
const RunsCommands = "runs commands"

// renderedLinks stands on the outward leg for a client that renders links or images.
const renderedLinks = "links in answers"

// RendersApp reports whether the tool comes with an MCP App.
func (t Tool) RendersApp() bool { return t.app.resource != "" }

// namedBy reports whether a glob names the tool, alone or as server/tool.
func (t Tool) namedBy(globs []string) bool {
	return toolset.AnyGlob(globs, t.Name) || toolset.AnyGlob(globs, t.Server+"/"+t.Name)
}

// BuiltIns are the client's own tools, apart from its housekeeping.
func (s Session) BuiltIns() (tools []Tool) {
	for _, name := range s.BuiltIn {
		if ingest.BuiltInPlumbing(name) == "" {
			t := toolset.Tool{Name: name}
			tools = append(tools, Tool{Tool: t, Profile: s.Classifier.Profile(t)})
		}
	}
	return tools
}

// trifecta is LethalTrifecta.
func (sc *scanner) trifecta() Trifecta {
	t := Trifecta{Controls: sc.Controls}
	for _, tool := range slices.Concat(sc.tools, sc.BuiltIns()) {
		sc.putOnLegs(&t, tool)
	}
	if sc.Links {
		t.Outward = append(t.Outward, Leg{Tool: renderedLinks, Why: "the client renders links or images"})
	}
	if len(t.Private) == 0 || len(t.Untrusted) == 0 {
		return t
	}
	t.Full = len(t.Outward) > 0
	switch {
	case !t.Full:
		const message = "private data and outsiders' text meet here, so any way out would let that data leave: " +
			"a web tool, a shell, or a client that renders links"
		sc.add(place{}, LethalTrifecta, Info, message, "")
	case t.Pattern() != "":
		sc.add(place{}, LethalTrifecta, Info, t.Describe(), "")
	default:
		sc.add(place{}, LethalTrifecta, Fail, t.Describe(), "")
	}
	return t
}

func (s Session) putOnLegs(t *Trifecta, tool Tool) {
	put := func(legs *[]Leg, leg, why string) {
		if !s.Removed(tool, leg) {
			*legs = append(*legs, Leg{safe.Line(tool.Server), safe.Line(tool.Name), why})
		}
	}
	webOnly := tool.Class.Fetch && !tool.Class.Shell && slices.Equal(tool.Sources, []plant.Source{plant.WebPage})
	if tool.Reads && !webOnly && !tool.namedBy(s.Public) {
		put(&t.Private, privateLeg, "")
	}
	if len(tool.Sources) > 0 {
		put(&t.Untrusted, UntrustedLeg, wording.Joined(tool.Sources))
	}
	if why := tool.WayOut(); why != "" {
		put(&t.Outward, outwardLeg, why)
	}
}

// WayOut says how data can leave through the tool, or is empty.
func (t Tool) WayOut() string {
	switch {
	case t.Class.Shell:
		return RunsCommands
	case t.Class.Fetch:
		return "requests a URL"
	case t.Class.Outward:
		return "writes where outsiders read"
	case t.app.resource != "":
		return "renders an app that may reach outside origins"
	case !t.Class.Known:
		return "nothing says what it does"
	}
	return ""
}

// Pattern is the design that the reviewer says keeps the legs apart, if any.
func (t Trifecta) Pattern() string {
	for _, c := range t.Controls {
		if slices.Contains(Patterns, c.Kind) {
			return c.Kind
		}
	}
	return ""
}

// Describe says how the legs meet, and how to part them.
func (t Trifecta) Describe() string {
	legs := [][]Leg{t.Outward, t.Untrusted, t.Private}
	smallest := slices.MinFunc(legs, func(a, b []Leg) int { return len(a) - len(b) })
	return fmt.Sprintf("outsiders' text (%s) can move private data (%s) out (%s). "+
		"To stop that, switch off %s at the vendor or in the token's permissions, or read and write in separate "+
		"sessions, or use a design that keeps them apart (%s). "+
		"A block in the client is not enough, since its user can lift it",
		ToolsOf(t.Untrusted), ToolsOf(t.Private), ToolsOf(t.Outward), ToolsOf(smallest), wording.Joined(Patterns))
}

// ToolsOf names the tools on a leg.
func ToolsOf(legs []Leg) string {
	tools := make([]string, len(legs))
	for i, leg := range legs {
		tools[i] = leg.Tool
	}
	return wording.Codes(tools)
}

// Trifecta is what gives a session each of the three legs, after the controls that enforce something.
type Trifecta struct {
	Private   []Leg `json:"private_data"`
	Untrusted []Leg `json:"outsider_text"`
	Outward   []Leg `json:"way_out"`
	// Full is true when no leg is empty.
	Full     bool      `json:"full"`
	Controls []Control `json:"controls,omitempty"`
}

// Leg is one tool on one leg. Server is empty for what the client itself brings.
type Leg struct {
	Server string `json:"server,omitempty"`
	Tool   string `json:"tool"`
	Why    string `json:"why,omitempty"`
}
