package scan

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/internal/safe"
)

// A part is a share of one capture's definitions, with a scanner of its own, so that parts are read side by side.
type part struct {
	scanner
	// server is the index of its capture.
	server int
	// clean holds its texts in which nothing was found. Schemas repeat most of theirs.
	clean map[string]bool
	// folds holds its texts as wording.Fold gives them, since several rules read each.
	folds map[string]string
}

func (sc *part) fold(text string) string {
	folded, known := sc.folds[text]
	if !known {
		folded = wording.Fold(text)
		sc.folds[text] = folded
	}
	return folded
}

// partSize is the most tools in one part.
const partSize = 100

// definitions applies the rules on single definitions. The findings are in the order of the captures.
func (sc *scanner) definitions() {
	var parts []*part
	var work []func()
	add := func(server int, read func(*part)) {
		p := &part{scanner: *sc, server: server, clean: map[string]bool{}, folds: map[string]string{}}
		p.tools, p.findings = nil, nil
		parts = append(parts, p)
		work = append(work, func() { read(p) })
	}
	for i, c := range sc.Captures {
		add(i, func(p *part) { p.greeting(c) })
		for tools := range slices.Chunk(c.Tools, partSize) {
			add(i, func(p *part) { p.eachTool(c.Server, tools) })
		}
		add(i, func(p *part) { p.promptsAndTemplates(c) })
	}
	_ = parallel.Each(context.Background(), len(work), func(i int) error { // none fails
		work[i]()
		return nil
	})
	for _, p := range parts {
		sc.tools = append(sc.tools, p.tools...)
		sc.findings = append(sc.findings, p.findings...)
	}
}

// greeting reads what a server says of itself.
func (sc *part) greeting(c toolset.Capture) {
	at := place{server: c.Server}
	if c.Partial {
		const message = "this is one page of a longer list, so the other findings cover only part of the server"
		sc.add(at.in("nextCursor"), PartialList, Fail, message, "")
	}
	sc.name(at.in("server"), c.Server, " /@:")
	sc.hidden(at.in("server"), c.Server)
	sc.text(at.in("instructions"), c.Instructions, nil)
}

func (sc *part) eachTool(server string, tools []toolset.Tool) {
	for _, t := range tools {
		sc.tool(place{server: server, tool: t.Name}, t)
	}
}

func (sc *part) promptsAndTemplates(c toolset.Capture) {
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

func (sc *part) tool(at place, t toolset.Tool) {
	parameters, unread := parametersOf(t.InputSchema)
	profiled := Tool{Server: at.server, Tool: t, Profile: sc.Classifier.Profile(t)}
	profiled.app = sc.definition(at, t.Raw, parameters)
	profiled.Handles = slices.ContainsFunc(parameters, func(p parameter) bool { return handleNames.Has(p.name) })
	sc.tools = append(sc.tools, profiled)

	sc.annotations(at.in("annotations"), profiled)
	sc.parameters(at, profiled, parameters)
	if len(unread) > 0 {
		message := "the schema could not be fully read (" + strings.Join(unread, "; ") + "); read it by hand"
		sc.add(at.in("inputSchema"), CovertParameter, Warn, message, string(t.InputSchema))
	}
	if why := profiled.Class.Unclear(); why != "" {
		sc.add(at, UnclearClass, Info, "is taken for a write, since "+why, t.Description)
	}
	if len(profiled.Sources) > 0 {
		sc.add(at, OutsiderText, Info, "returns text that outsiders write: "+wording.Joined(profiled.Sources), "")
	}
	if profiled.app.resource != "" {
		message := "renders the app " + safe.Code(profiled.app.resource) +
			", which can call tools and reach the origins that its resource lists"
		if len(profiled.app.origins) > 0 {
			message += ": " + wording.Codes(profiled.app.origins)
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
func (sc *part) definition(at place, raw jsontext.Value, parameters []parameter) (a app) {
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
