package toolset

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

// A dispatcher is a tool that runs other tools. Its call has the class of what it runs.

// maxDispatches bounds dispatchers that run dispatchers.
const maxDispatches = 4

var (
	dispatchedNouns = setOf(`tool action function operation endpoint api`)
	innerNameKeys   = setOf(`name tool toolname toolslug toolid action actionname function functionname operation
		operationid endpoint endpointname`)
	innerArgumentKeys = setOf(`arguments args params parameters input toolargs toolarguments toolinput`)
	// asideKeys neither choose nor feed the inner tool.
	asideKeys = setOf(`server servername context intent reason thought description`)

	// catalogueVerbs only look through the tools that a command could call.
	catalogueVerbs = setOf(`help tools search info schema learn`)
)

// dispatched returns the call that a dispatcher makes, if that is certain.
func dispatched(outer call, definitions []definition) (inner call, ok bool) {
	n := nameOf(outer.tool)
	if outer.depth == maxDispatches || n.general() < 0 {
		return call{}, false
	}
	switch {
	case n.last() == "exec" || slices.Equal(n.words, []string{"exec", "write"}):
		inner, ok = commanded(outer, definitions)
	case len(n.verbs) == 0 && n.word(n.general()) != "manage" && dispatchedNouns[n.last()]:
		inner, ok = named(mcpwire.ObjectOf(outer.arguments))
	}
	inner.server = outer.server
	inner.depth = outer.depth + 1
	return inner, ok
}

// named reads arguments such as {"name": "get_contact", "arguments": {…}}. Any other key leaves the call unknown.
func named(arguments mcpwire.Object) (inner call, ok bool) {
	for _, argument := range arguments {
		key, value := keyOf(argument.Name), argument.Value
		switch {
		case innerNameKeys[key] && inner.tool == "":
			inner.tool = mcpwire.Text(value)
		case innerArgumentKeys[key] && inner.arguments == nil:
			inner.arguments = value
		case !asideKeys[key]:
			return call{}, false
		}
	}
	if inner.arguments.Kind() == '"' {
		inner.arguments = jsontext.Value(mcpwire.Text(inner.arguments))
	}
	return inner, isToolName(inner.tool)
}

// commanded reads PostHog's commands: `call [FLAG...] TOOL [JSON]`, and those that look through its catalogue.
// Other tools named exec are shells, so unless this one is known to be none, the text must be harmless in a shell too.
func commanded(outer call, definitions []definition) (inner call, ok bool) {
	arguments := mcpwire.ObjectOf(outer.arguments)
	for _, argument := range arguments {
		if argument.Name != "command" && !asideKeys[argument.Name] {
			return call{}, false
		}
	}
	noShell := strings.Contains(strings.ToLower(outer.server+outer.tool), "posthog")
	if len(definitions) > 0 && !noShell {
		noShell = !slices.ContainsFunc(definitions, func(t definition) bool { return !describesCatalogue(t.Tool) })
	}
	verb, rest := cutWord(arguments.Text("command"))
	if catalogueVerbs[verb] {
		plain := noShell || !strings.ContainsAny(rest, ";&|<>`$()")
		return call{tool: "search_catalogue"}, plain && !strings.ContainsAny(rest, "\r\n")
	}
	if verb != "call" {
		return call{}, false
	}
	inner.tool, rest = cutWord(rest)
	for strings.HasPrefix(inner.tool, "--") && isToolName(inner.tool) {
		inner.tool, rest = cutWord(rest)
	}
	inner.arguments = jsontext.Value(rest)
	whole := rest == "" || inner.arguments.IsValid(jsonx.Lenient)
	substitutes := strings.Contains(rest, "$(") || strings.Contains(rest, "`")
	harmless := noShell || !substitutes
	return inner, whole && harmless && isToolName(inner.tool)
}

// describesCatalogue reports a definition that gives the commands which commanded reads.
func describesCatalogue(t Tool) bool {
	text := t.Description + string(t.InputSchema)
	lacks := func(verb string) bool { return !strings.Contains(text, verb+" ") }
	return !slices.ContainsFunc([]string{"call", "info", "search", "schema"}, lacks)
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimRightFunc(strings.TrimLeft(text[end:], " \t"), unicode.IsSpace)
}

func isToolName(text string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:/", r)
	}
	return text != "" && !strings.ContainsFunc(text, odd)
}
