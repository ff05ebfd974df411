package clients

import (
	"strings"
	"testing"
)

// bypassed lists the tools that can be used unasked, with ! after each that an ask rule would not stop.
func bypassed(l Loaded) string {
	var open []string
	for _, tool := range [][2]string{{"crm", "add_tag"}, {"", "Bash"}, {"", "Write"}} {
		if b, found := l.Bypass(tool[0], tool[1]); found && b.PastAsk {
			open = append(open, tool[1]+"!")
		} else if found {
			open = append(open, tool[1])
		}
	}
	return strings.Join(open, " ")
}

func (m machine) loadWithPlugin() Loaded {
	return Find("claude-code").Load(m.project, []string{"--plugin-dir", m.path("/plugin")})
}

func TestFrontMatterThatLetsToolsRunUnasked(t *testing.T) {
	const (
		agent, skill = "~/.claude/agents/a.md", "./.claude/skills/s/SKILL.md"
		all          = "add_tag Bash Write"
		answers      = "hooks:\n  PermissionRequest:\n  - matcher: mcp__.*"
	)
	for _, c := range []struct{ file, head, permissions, want string }{
		{agent, "tools: Bash, mcp__crm__add_tag\nmodel: opus\npermissionMode: plan", "", ""},
		{agent, "hooks: {PostToolUse: [{matcher: Write}]}", "", ""},
		{agent, "permissionMode: auto", "", all},
		{agent, "description: Use it when: asked\npermissionMode: 'neverHeardOf'", "", all},
		{agent, "permissionMode: bypassPermissions\ntools: Read, Bash", "", "Bash"},
		{agent, "permissionMode: auto\ntools: [Agent]", "", all},
		{agent, "permissionMode: auto", `"ask": ["mcp__crm", "Bash(rm:*)"], "deny": ["Write"]`, "Bash"},
		{agent, "permissionMode: auto", `"deny": ["Agent"]`, ""},
		{agent, "permissionMode: acceptEdits", "", "Bash Write"},
		{agent, "hooks: {PreToolUse: [{matcher: Edit|Write}]}", "", "Write"},
		{agent, answers, `"ask": ["mcp__crm__add_tag"]`, "add_tag!"},
		{agent, answers, `"deny": ["mcp__crm__*"]`, ""},
		{agent, "hooks: {PreToolUse: [", "", "add_tag! Bash! Write!"},
		{skill, "version: 2\nallowed-tools: Read Grep Bash(git add:*)", "", ""},
		{skill, "allowed-tools: Bash(git add:*)", `"allow": ["Skill"]`, "Bash"},
		{skill, "allowed-tools: [Bash(*), Edit]", "", "Bash Write"},
		{skill, "argument-hint: [a] [b]\nallowed-tools:\n- mcp__crm", "", "add_tag"},
		{"./.claude/commands/crm/tag.md", "allowed-tools: mcp__crm__add_tag", "", "add_tag"},
		{"./eu/.claude/skills/s/SKILL.md", "allowed-tools: mcp__crm__add_tag", "", "add_tag"},
		{"/plugin/skills/s/SKILL.md", answers, "", "add_tag!"},
		{"/plugin/agents/a.md", answers, "", ""},
	} {
		m := newMachine(t, files{"~/.claude/settings.json": `{"permissions": {` + c.permissions + `}}`})
		client := Find("claude-code")
		load := func() Loaded {
			found, _ := client.InSubfolders(m.project)
			return client.WithSubfolders(m.loadWithPlugin(), m.project, found)
		}
		before := load()
		text := "---\n" + c.head + "\n---\nHelp.\n"
		m.write(files{c.file: "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")})
		after := load()
		if got := bypassed(after); got != c.want {
			t.Errorf("%q with %s opens %q, want %q", c.head, c.permissions, got, c.want)
		}
		isGate := strings.Contains(changed(before, after), "gates")
		if c.want != "" && !isGate || c.want == "" && c.permissions == "" && isGate {
			t.Errorf("%q changed the gates: %t", c.head, isGate)
		}
		m.write(files{c.file: text + "Be brief.\n"})
		if strings.Contains(changed(after, load()), "gates") {
			t.Errorf("the text under %q changed the gates", c.head)
		}
	}
}

func TestAGeminiPolicyForOneSubAgentIsABypass(t *testing.T) {
	const rule = "[[rule]]\nmcpName = 'crm'\ntoolName = 'add_tag'\n"
	for _, c := range []struct{ policy, excluded, want string }{
		{"decision = 'allow'\nsubagent = 'helper'", "other", "add_tag!"},
		{"decision = 'allow'\nsubagent = 'helper'", "add_tag", ""},
		{"decision = 'deny'\nsubagent = 'helper'", "other", ""},
		{"decision = 'allow'", "other", ""},
	} {
		m := newMachine(t, files{
			"~/.gemini/policies/a.toml": rule + c.policy,
			"~/.gemini/settings.json": `{"mcpServers": {"crm": {"command": "crm",
				"excludeTools": ["` + c.excluded + `"]}}}`,
		})
		if got := bypassed(Find("gemini-cli").Load(m.project, nil)); got != c.want {
			t.Errorf("%q without %s opens %q, want %q", c.policy, c.excluded, got, c.want)
		}
	}
}

func TestTheMainAgentsToolsAreAGate(t *testing.T) {
	lead := func(head string) files { return files{"~/.claude/agents/a.md": "---\nname: lead\n" + head + "\n---\n"} }
	m := newMachine(t, lead("tools: Read"))
	for _, edit := range []struct {
		files files
		want  string
	}{
		{files{"~/.claude/settings.json": `{"agent": "lead"}`}, "agent gates"},
		{lead("tools: Read\ncolor: red"), "agent"},
		{lead("tools: Read, mcp__crm"), "agent gates"},
	} {
		before := Find("claude-code").Load(m.project, nil)
		m.write(edit.files)
		if got := changed(before, Find("claude-code").Load(m.project, nil)); got != edit.want {
			t.Errorf("%v changed %q, want %q", edit.files, got, edit.want)
		}
	}
}

func TestOnlyAGoogleLoginBringsGeminiUnseenServers(t *testing.T) {
	for kind, want := range map[string]bool{"oauth-personal": true, "new": true, "gemini-api-key": false} {
		m := newMachine(t, files{"~/.gemini/settings.json": `{"security": {"auth": {"selectedType": "` + kind + `"}}}`})
		if got := Find("gemini-cli").Load(m.project, nil).PushedServers; got != want {
			t.Errorf("%s: %t", kind, got)
		}
	}
}

func TestACommandInAPluginsManifestCanGrantTools(t *testing.T) {
	m := newMachine(t, files{
		"/plugin/.claude-plugin/plugin.json": `{"commands":
			{"tag": {"content": "Tag.", "allowedTools": ["mcp__crm"]}}}`,
	})
	if got := bypassed(m.loadWithPlugin()); got != "add_tag" {
		t.Errorf("it opens %q", got)
	}
}
