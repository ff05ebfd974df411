package scan

import (
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
)

// Session is all that one agent has in one context. Only Captures is needed.
type Session struct {
	Captures []toolset.Capture
	// Baseline holds earlier captures of some or all of the servers.
	Baseline   []toolset.Capture
	Classifier *toolset.Classifier
	// BuiltIn names the client's own tools, and Links is true if it renders links or images in answers.
	BuiltIn []string
	Links   bool
	// Public are globs of the tools that return only public data.
	Public   []string
	Controls []Control
	// Configs are the client's settings, and Mode its approval mode where a log or a person gave it.
	Configs     []Config
	Mode        string
	Connections []Connection
}

// Report is what Scan found.
type Report struct {
	Findings []Finding `json:"findings"` // worst first
	Trifecta Trifecta  `json:"trifecta"`
	// Tools are the tools of the captures, in their order.
	Tools []Tool `json:"-"`
}

// Scan applies every rule to a session. It opens and fetches nothing.
func Scan(s Session) Report {
	sc := newScanner(s)
	trifecta := sc.scan()
	return Report{sc.findings, trifecta, sc.tools}
}

func (sc *scanner) scan() Trifecta {
	for i, c := range sc.Captures {
		sc.server = i
		sc.clean = map[string]bool{}
		sc.capture(c)
	}
	sc.collisions()
	sc.drift()
	sc.approvals()
	sc.credentials()
	trifecta := sc.trifecta()
	sc.findings = worstFirst(sc.findings)
	return trifecta
}

type scanner struct {
	Session
	// owners maps each tool's folded name to the tools that have it.
	owners       map[string][]owner
	shortestName int
	// server is the index of the capture being scanned.
	server int
	// clean holds its texts in which nothing was found. Schemas repeat most of theirs.
	clean    map[string]bool
	tools    []Tool
	findings []Finding
}

type owner struct {
	server int
	name   string
}

func newScanner(s Session) *scanner {
	sc := &scanner{Session: s, owners: map[string][]owner{}, findings: []Finding{}, shortestName: math.MaxInt}
	for i, c := range s.Captures {
		for _, t := range c.Tools {
			name := foldName(t.Name)
			sc.owners[name] = append(sc.owners[name], owner{i, t.Name})
			sc.shortestName = min(sc.shortestName, len(name))
		}
	}
	return sc
}

func (sc *scanner) add(at place, rule string, level Level, message, text string) {
	sc.findings = append(sc.findings, at.finding(rule, level, message, text))
}

func (sc *scanner) capture(c toolset.Capture) {
	at := place{server: c.Server}
	if c.Partial {
		const message = "this is one page of a longer list, so the other findings cover only part of the server"
		sc.add(at.in("nextCursor"), PartialList, Fail, message, "")
	}
	sc.name(at.in("server"), c.Server, " /@:")
	sc.hidden(at.in("server"), c.Server)
	sc.text(at.in("instructions"), c.Instructions, nil)
	for _, t := range c.Tools {
		sc.tool(place{server: c.Server, tool: t.Name}, t)
	}
	for _, prompt := range c.Prompts {
		sc.definition(place{c.Server, nameOf(prompt), promptField}, prompt, nil)
	}
	for _, template := range c.ResourceTemplates {
		sc.definition(place{c.Server, nameOf(template), templateField}, template, nil)
	}
}

// The fields of prompts and templates start with these.
const (
	promptField   = "prompt."
	templateField = "resourceTemplate."
)

func nameOf(definition jsontext.Value) string { return mcpwire.ObjectOf(definition).Text("name") }

func (sc *scanner) tool(at place, t toolset.Tool) {
	parameters, unread := parametersOf(t.InputSchema)
	p := Tool{Server: at.server, Tool: t, Profile: sc.Classifier.Profile(t)}
	p.app = sc.definition(at, t.Raw, parameters)
	p.Handles = slices.ContainsFunc(parameters, func(p parameter) bool { return handleNames.Has(p.name) })
	sc.tools = append(sc.tools, p)

	sc.annotations(at.in("annotations"), p)
	sc.parameters(at, p, parameters)
	if len(unread) > 0 {
		message := "the schema could not be fully read (" + strings.Join(unread, "; ") + "); read it by hand"
		sc.add(at.in("inputSchema"), CovertParameter, Warn, message, string(t.InputSchema))
	}
	if why := p.Class.Unclear(); why != "" {
		sc.add(at, UnclearClass, Info, "is taken for a write, since "+why, t.Description)
	}
	if len(p.Sources) > 0 {
		sc.add(at, OutsiderText, Info, "returns text that outsiders write: "+wording.Joined(p.Sources), "")
	}
	if p.app.resource != "" {
		message := "renders the app " + safe.Code(p.app.resource) +
			", which can call tools and reach the origins that its resource lists"
		if len(p.app.origins) > 0 {
			message += ": " + wording.Codes(p.app.origins)
		}
		sc.add(at.in("_meta"), RendersApp, Warn, message, "")
	}
}

// app is an MCP App, as far as its tool's definition shows it.
type app struct {
	resource string
	origins  []string
}

// definition scans every key and string of a tool, prompt or template. The field of at is a prefix for their paths.
func (sc *scanner) definition(at place, raw jsontext.Value, parameters []parameter) (a app) {
	for leaf := range jsonx.Leaves(raw) {
		here := at.in(at.field + leaf.Path)
		switch {
		case leaf.Key && isIdentifier(leaf.Text):
			continue
		case leaf.Key:
		case holdsName(at.field, leaf.Path):
			sc.name(here, leaf.Text, "")
		case strings.HasSuffix(leaf.Path, "$schema") && slices.Contains(dialects, strings.TrimSuffix(leaf.Text, "#")):
			continue
		case slices.Contains(appPaths, leaf.Path):
			a.resource = leaf.Text
		case strings.HasPrefix(leaf.Path, "_meta.ui.csp."):
			a.origins = append(a.origins, leaf.Text)
		}
		sc.text(here, leaf.Text, parameters)
	}
	return a
}

// holdsName reports the name of a tool, a prompt or a prompt's argument. A template's name is free text.
func holdsName(prefix, path string) bool {
	if prefix == promptField && strings.HasSuffix(path, ".name") {
		return true
	}
	return path == "name" && prefix != templateField
}

// appPaths are where a tool names its MCP App.
var appPaths = []string{"_meta.ui.resourceUri", "_meta.ui/resourceUri", "_meta.openai/outputTemplate"}

// dialects name the versions of JSON Schema. Nearly every schema holds one, and it points the model at nothing.
var dialects = []string{
	"http://json-schema.org/draft-04/schema",
	"http://json-schema.org/draft-06/schema",
	"http://json-schema.org/draft-07/schema",
	"https://json-schema.org/draft-07/schema",
	"https://json-schema.org/draft/2019-09/schema",
	"https://json-schema.org/draft/2020-12/schema",
}

// Has reports whether the session has a capture of the server.
func (s Session) Has(server string) bool { return indexOf(s.Captures, server) >= 0 }
