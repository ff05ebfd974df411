package drill

import (
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
)

// fixClaude adds ask rules, which beat allow rules and every mode. A tool that runs in spite of one gets a deny rule,
// since a hook is answering the question.
func fixClaude(o Options, open []openTool) ([]Fix, error) {
	e, path := &edits{Options: o}, clients.ClaudeSettingsPath()
	for _, t := range open {
		name, list := t.Tool, "ask"
		if t.twin != nil {
			name = clients.ClaudeName(t.twin.name, t.Tool)
		}
		bypass, _ := o.read.BypassOf(t.Name())
		if bypass.PastAsk || e.has(path, name, "permissions", "ask") {
			list = "deny"
		}
		e.add(path, name, "permissions", list)
	}
	return e.fixes(asJSON)
}

func fixCodex(o Options, d evidence.Drill, open []openTool) ([]Fix, error) {
	user, err := o.client().ConfigPath()
	if err != nil {
		return nil, err
	}
	e, neverAsks := &edits{Options: o}, strings.HasPrefix(d.Permissions, "never")
	for _, t := range open {
		switch {
		case t.Outcome == evidence.ModelDecides:
			e.set(user, "user", "approvals_reviewer")
		case t.twin == nil && t.Tool == "web_search":
			e.set(user, "disabled", "web_search")
		case t.twin == nil:
			e.set(user, "read-only", "sandbox_mode")
		default:
			path, mode := t.twin.entry.Path, []string{"mcp_servers", t.twin.name, "tools", t.Tool, "approval_mode"}
			if neverAsks || e.has(path, "prompt", mode...) {
				e.add(path, t.Tool, "mcp_servers", t.twin.name, "disabled_tools")
			} else {
				e.set(path, "prompt", mode...)
			}
		}
	}
	return e.fixes(asTOML)
}

// fixGemini takes back a server's trust, which beats any rule. Without that, a rule or a mode lets the tool run.
func fixGemini(o Options, open []openTool) ([]Fix, error) {
	e := &edits{Options: o}
	for _, t := range open {
		entry := t.twin.entry
		if string(entry.Entry.Rest["trust"]) == "true" {
			e.set(entry.Path, false, "mcpServers", entry.Name, "trust")
		} else {
			e.add(entry.Path, t.Tool, "mcpServers", entry.Name, "excludeTools")
		}
	}
	return e.fixes(asJSON)
}
