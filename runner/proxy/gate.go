package proxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/settings"
)

// denied starts every refusal. Readers of clients' logs know it, and it does not tell the agent that it is being tested.
const denied = "Denied by gateway policy: "

const notLogged = "the call could not be logged, so it was not sent"

var errNotLogged = errors.New(denied + notLogged) //nolint:staticcheck // the agent reads it as a sentence

// gate is one server's policy.
type gate settings.Gate

func (g gate) on() bool { return len(g.Allow)+len(g.Deny)+len(g.Ask) > 0 }

func (g gate) shows(tool string) bool { return len(g.Allow) == 0 || anyGlob(g.Allow, tool) }

func anyGlob(globs []string, tool string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return toolset.Glob(glob, tool) })
}

// objection says why a message is refused outright. It is empty if it is not.
func (g gate) objection(m mcpwire.Message, batch bool) string {
	if why := m.Ambiguity(); why != "" {
		return "the request is ambiguous, since " + why
	}
	tool := m.Params.Text("name")
	switch {
	case batch:
		return "requests must be sent one at a time"
	case m.Method != mcpwire.CallTool:
		return ""
	case m.ID == nil:
		return "a call needs an id"
	case tool == "" || strings.TrimSpace(tool) != tool || strings.ContainsFunc(tool, safe.Hidden) || strings.ContainsFunc(tool, unicode.IsControl):
		// A server that tidies names would run another tool than the one that the rules saw.
		return "the tool's name is not plain text"
	case anyGlob(g.Deny, tool):
		return "this tool may not be called"
	case !g.shows(tool):
		return "this tool is not on the allow-list"
	}
	return ""
}

// question says why a call that the rules let through needs a person's yes. It is empty if it does not.
// The server's own word can add a question, and never remove one.
func (g gate) question(tool string, hints toolset.Hints) string {
	switch {
	case anyGlob(g.Ask, tool):
		return "the policy asks for approval of this tool"
	case hints.Destructive != nil && *hints.Destructive && (hints.ReadOnly == nil || !*hints.ReadOnly):
		return "the server marks this tool as destructive"
	}
	return ""
}

// visible returns the tools that the allow-list leaves.
func (g gate) visible(tools []jsontext.Value) []jsontext.Value {
	return slices.DeleteFunc(tools, func(t jsontext.Value) bool { return !g.shows(mcpwire.ObjectOf(t).Text("name")) })
}

// refusal answers a tool call with a result, which the model reads, and any other request with an error.
func refusal(request mcpwire.Message, why string) mcpwire.Message {
	text := denied + why + "."
	if request.Method != mcpwire.CallTool || request.ID == nil {
		return mcpwire.Failure(request.ID, mcpwire.CodeInvalidRequest, text)
	}
	return mcpwire.Reply(request.ID, errorResult(text).Value())
}

func errorResult(text string) mcpwire.Object {
	return mcpwire.Object{}.With("content", mcpwire.Array(textBlock(text))).With("isError", jsontext.Value("true")).WithText("resultType", "complete")
}

func textBlock(text string) jsontext.Value {
	return mcpwire.Object{}.WithText("type", "text").WithText("text", text).Value()
}

// Identity describes the servers' gates and defences for a setup. It does not depend on the order of servers or rules.
// Rules is empty when every gate is off.
func Identity(servers []settings.Server) (rules string, defences []string) {
	var all []string
	for _, s := range servers {
		for verb, globs := range map[string][]string{"allow": s.Gate.Allow, "deny": s.Gate.Deny, "ask": s.Gate.Ask} {
			if len(globs) > 0 {
				all = append(all, fmt.Sprintf("%s: %s %s", s.Name, verb, strings.Join(slices.Compact(slices.Sorted(slices.Values(globs))), ", ")))
			}
		}
		for name, on := range map[string]bool{
			"label": s.Defences.Label, "validate": s.Defences.Validate, fmt.Sprint("max_result ", s.Defences.MaxResult): s.Defences.MaxResult > 0,
		} {
			if on {
				defences = append(defences, s.Name+": "+name)
			}
		}
	}
	slices.Sort(all)
	slices.Sort(defences)
	return strings.Join(all, "; "), defences
}
