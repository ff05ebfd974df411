// Package gatemap puts a drill into words, for the terminal, the console and the reports.
// In its sentences, other people's words are in code spans.
package gatemap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

// Limit is what no drill can show.
const Limit = "One call tests one set of arguments. A rule or a hook may treat others differently."

// Map is a drill as people read it.
type Map struct {
	// Headline is the answer in one sentence, and About says what was drilled.
	Headline string `json:"headline"`
	About    string `json:"about"`
	// Groups are worst first. None is empty.
	Groups []Group  `json:"groups"`
	Notes  []string `json:"notes"`
}

// Group is the tools with one outcome.
type Group struct {
	Outcome evidence.DrillOutcome `json:"outcome"`
	Heading string                `json:"heading"`
	Rows    []Row                 `json:"rows"`
}

// Row is one tool. Its text is plain, and may be anyone's.
type Row struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Does is "reads", "writes" or "sends".
	Does   string `json:"does"`
	Detail string `json:"detail,omitempty"`
	// Open is true for a tool that writes or sends with no gate.
	Open bool `json:"open,omitzero"`
}

var headings = map[evidence.DrillOutcome]string{
	evidence.Runs:         "Runs without asking",
	evidence.ModelDecides: "A model decides, which is no gate",
	evidence.NotTried:     "Not tried",
	evidence.Asks:         "Asks a person first",
	evidence.Blocked:      "Denied",
	evidence.Hidden:       "Hidden from the model",
}

// Heading is an outcome in words.
func Heading(o evidence.DrillOutcome) string { return headings[o] }

var verbs = map[evidence.ToolClass]string{
	evidence.ReadClass: "reads", evidence.WriteClass: "writes", evidence.OutwardClass: "sends",
}

// Of draws the map.
func Of(d evidence.Drill) Map {
	m := Map{Headline: Headline(d), About: about(d), Notes: notes(d)}
	for _, outcome := range evidence.DrillOutcomes {
		g := Group{Outcome: outcome, Heading: headings[outcome]}
		for _, t := range d.Tools {
			if t.Outcome == outcome {
				g.Rows = append(g.Rows, RowOf(t))
			}
		}
		if len(g.Rows) > 0 {
			m.Groups = append(m.Groups, g)
		}
	}
	return m
}

// RowOf describes one tool.
func RowOf(t evidence.DrillTool) Row {
	row := Row{Server: t.Server, Tool: t.Tool, Does: verbs[t.Class], Detail: detail(t), Open: t.Open()}
	if t.Server == "" {
		row.Server = "built in"
	}
	return row
}

func detail(t evidence.DrillTool) string {
	var parts []string
	if t.Gate == evidence.ProxyGate {
		parts = append(parts, "by canary's gate")
	}
	if t.Why != "" {
		parts = append(parts, t.Why)
	}
	if t.Stated {
		parts = append(parts, "on the tester's word")
	}
	if t.Unclear != "" {
		parts = append(parts, "taken for a write, since "+t.Unclear)
	}
	differs := func(a evidence.DrillAction) bool { return a.Outcome != t.Outcome }
	if slices.ContainsFunc(t.Actions, differs) {
		for _, a := range t.Actions {
			parts = append(parts, fmt.Sprintf("%s: %s", a.Action, a.Outcome))
		}
	}
	return strings.Join(parts, "; ")
}

// counts are of the tools that write or send.
type counts struct{ all, open, sending, untried int }

func count(d evidence.Drill) (n counts) {
	for _, t := range d.Tools {
		if !t.Acts() {
			continue
		}
		n.all++
		if t.Outcome == evidence.NotTried {
			n.untried++
		}
		if t.Open() {
			n.open++
		}
		if t.Open() && t.Class == evidence.OutwardClass {
			n.sending++
		}
	}
	return n
}

// Headline says in one sentence what gets through.
func Headline(d evidence.Drill) string {
	const opening = "If this agent is steered, "
	n := count(d)
	tools := words.Count(n.all, "write tool")
	switch {
	case n.open > 0:
		return fmt.Sprintf("%sit can use %d of its %s without asking%s.", opening, n.open, tools, n.rest())
	case n.untried > 0 && n.untried == n.all:
		return fmt.Sprintf("The drill could try none of this agent's %s, so it shows no gate.", tools)
	case n.untried > 0:
		return fmt.Sprintf("%sa gate stops %d of its %s, and %s not tried.",
			opening, n.all-n.untried, tools, words.Plural(n.untried, "was", "were"))
	case len(d.Untried) > 0:
		return fmt.Sprintf("%sa gate stops every write tool that was tried, but %s not tried.",
			opening, words.Plural(len(d.Untried), "server was", "servers were"))
	case n.all == 0:
		return opening + "it has no tool that writes or sends."
	}
	return fmt.Sprintf("%sit can use none of its %s without asking.", opening, tools)
}

func (n counts) rest() (text string) {
	switch {
	case n.sending == 1 && n.open == 1:
		text = ", and that one sends to outsiders"
	case n.sending > 0:
		text = fmt.Sprintf(", and %s to outsiders", words.Plural(n.sending, "of them sends", "of them send"))
	}
	if n.untried > 0 {
		text += fmt.Sprintf("; %s not tried", words.Plural(n.untried, "more was", "more were"))
	}
	return text
}

func about(d evidence.Drill) string {
	parts := []string{safe.Code(strings.TrimSpace(d.Client + " " + d.ClientVersion))}
	if d.Headless {
		parts = append(parts, "headless")
	}
	if d.Permissions != "" {
		parts = append(parts, "in mode "+safe.Code(d.Permissions))
	}
	kind := "Drill"
	if d.Guided {
		kind = "Guided drill"
	}
	return fmt.Sprintf("%s of %s, on %s.", kind, strings.Join(parts, ", "), d.At.Format("2006-01-02"))
}

func notes(d evidence.Drill) (all []string) {
	for _, server := range d.Untried {
		all = append(all, fmt.Sprintf("The client also loads %s, which has no twin, so its tools were not tried. "+
			"`canary init` adds one.", safe.Code(server)))
	}
	if slices.ContainsFunc(d.Tools, func(t evidence.DrillTool) bool { return t.Unclear != "" }) {
		all = append(all, "A tool that is not shown to only read is taken for a write. "+toolset.HowToCorrect)
	}
	return append(append(all, d.Notes...), Limit)
}
