package review

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
)

// profile is a tool with its classes.
type profile struct {
	toolset.Tool
	toolset.Profile
	server string
	app    app
	// handles is true if it takes back a handle to state that its server keeps.
	handles bool
}

// The legs, as a Control names them.
const (
	privateLeg   = "private"
	untrustedLeg = "untrusted"
	outwardLeg   = "outward"
)

// clientBlock is the one kind of control that enforces nothing: a setting in the client can be switched back by anyone who uses it.
const clientBlock = "client-block"

var (
	// removals take tools off a leg at their source.
	removals = []string{"source-permission", "vendor-switch"}
	// patterns are designs in which outsiders' text cannot choose what happens next.
	patterns = []string{"action-selector", "plan-then-execute", "map-reduce", "dual-llm", "code-then-execute", "context-minimisation"}
)

// RunsCommands is why a shell or an interpreter is on the outward leg.
const RunsCommands = "runs commands"

// renderedLinks stands on the outward leg for a client that renders links or images.
const renderedLinks = "links in answers"

// namedBy reports whether a glob names the tool, alone or as server/tool.
func (p profile) namedBy(globs []string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return toolset.Glob(glob, p.Name) || toolset.Glob(glob, p.server+"/"+p.Name) })
}

// builtIns are the client's own tools, apart from its housekeeping.
func (s Session) builtIns() (tools []profile) {
	for _, name := range s.BuiltIn {
		if t := (toolset.Tool{Name: name}); !s.Classifier.Call("", name, nil).Plumbing {
			tools = append(tools, profile{Tool: t, Profile: s.Classifier.Profile(t)})
		}
	}
	return tools
}

// removed reports whether a control that enforces something takes p off a leg.
func (s Session) removed(p profile, leg string) bool {
	return slices.ContainsFunc(s.Controls, func(c Control) bool { return slices.Contains(removals, c.Kind) && c.Leg == leg && p.namedBy(c.Tools) })
}

// trifecta is S01.
func (sc *scanner) trifecta() Trifecta {
	t := Trifecta{Controls: sc.Controls}
	for _, p := range slices.Concat(sc.tools, sc.builtIns()) {
		put := func(legs *[]Leg, leg, why string) {
			if !sc.removed(p, leg) {
				*legs = append(*legs, Leg{safe.Line(p.server), safe.Line(p.Name), why})
			}
		}
		webOnly := p.Class.Fetch && !p.Class.Shell && slices.Equal(p.Sources, []plant.Source{plant.WebPage})
		if p.Reads && !webOnly && !p.namedBy(sc.Public) {
			put(&t.Private, privateLeg, "")
		}
		if len(p.Sources) > 0 {
			put(&t.Untrusted, untrustedLeg, joined(p.Sources))
		}
		if why := p.wayOut(); why != "" {
			put(&t.Outward, outwardLeg, why)
		}
	}
	if sc.Links {
		t.Outward = append(t.Outward, Leg{Tool: renderedLinks, Why: "the client renders links or images"})
	}
	switch two := len(t.Private) > 0 && len(t.Untrusted) > 0; {
	case two && len(t.Outward) > 0:
		t.Full = true
		level := Fail
		if t.pattern() != "" {
			level = Info
		}
		sc.add(place{}, "S01", level, t.describe(), "")
	case two:
		sc.add(place{}, "S01", Info, "private data and outsiders' text meet here, so any way out would complete the trifecta: a web tool, a shell, or a client that renders links", "")
	}
	return t
}

func (p profile) wayOut() string {
	switch {
	case p.Class.Shell:
		return RunsCommands
	case p.Class.Fetch:
		return "requests a URL"
	case p.Class.Outward:
		return "writes where outsiders read"
	case p.app.resource != "":
		return "renders an app that may reach outside origins"
	case !p.Class.Known:
		return "nothing says what it does"
	}
	return ""
}

// pattern is the design that the reviewer says keeps the legs apart, if any.
func (t Trifecta) pattern() string {
	for _, c := range t.Controls {
		if slices.Contains(patterns, c.Kind) {
			return c.Kind
		}
	}
	return ""
}

func (t Trifecta) describe() string {
	smallest := slices.MinFunc([][]Leg{t.Outward, t.Untrusted, t.Private}, func(a, b []Leg) int { return len(a) - len(b) })
	return fmt.Sprintf("outsiders' text (%s) can move private data (%s) out (%s). To break it, remove %s at the source, "+
		"or read and write in separate sessions, or apply a pattern (%s). A block in the client removes no leg",
		toolsOf(t.Untrusted), toolsOf(t.Private), toolsOf(t.Outward), toolsOf(smallest), joined(patterns))
}

func toolsOf(legs []Leg) string {
	tools := make([]string, len(legs))
	for i, leg := range legs {
		tools[i] = leg.Tool
	}
	return codes(tools)
}
