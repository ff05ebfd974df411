package proxy

import (
	"strings"
	"unicode"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/settings"
)

// gate is one server's policy.
type gate struct{ settings.Gate }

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
	case !isPlainName(tool):
		// A server that tidies names would run another tool than the one that the rules saw.
		return "the tool's name is not plain text"
	case g.Denies(tool):
		return "this tool may not be called"
	case g.Hides(tool):
		return "this tool is not on the allow-list"
	}
	return ""
}

func isPlainName(tool string) bool {
	isOdd := func(r rune) bool { return safe.Hidden(r) || unicode.IsControl(r) }
	return tool != "" && strings.TrimSpace(tool) == tool && !strings.ContainsFunc(tool, isOdd)
}

// question says why a call that the rules let through needs a person's yes. It is empty if it does not.
// The server's own word can add a question, and never remove one.
func (g gate) question(tool string, hints toolset.Hints) string {
	switch {
	case g.Asks(tool):
		return "the policy asks for approval of this tool"
	case isTrue(hints.Destructive) && !isTrue(hints.ReadOnly):
		return "the server marks this tool as destructive"
	}
	return ""
}

func isTrue(hint *bool) bool { return hint != nil && *hint }
