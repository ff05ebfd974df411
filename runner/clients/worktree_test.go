package clients

import (
	"fmt"
	"testing"
)

// linked makes the project a worktree of /main, with the files that git writes.
var linked = files{
	"./.git": "gitdir: ../../main/.git/worktrees/shop\n", "/main/.git/worktrees/shop/commondir": "../..\n",
	"~/.claude.json": crmServer,
}

func TestALinkedWorktreeHasWhatItsMainCheckoutAdds(t *testing.T) {
	const (
		allows    = `{"permissions": {"allow": ["mcp__crm__add_tag"]}}`
		another   = `"mcpServers": {"b": {"command": "b"}}`
		codexHook = "[[hooks.PreToolUse]]\nhooks = [{type = 'command', command = 'true'}]"
	)
	state := func(folder, keys string) string {
		return `{"projects": {"` + folder + `": {` + keys + `}},` + crmServer[1:]
	}
	for i, c := range []struct {
		client           string
		start            files
		file, text, want string
	}{
		{"claude-code", nil, "/main/.claude/settings.local.json", allows, "gates"},
		{"claude-code", nil, "/main/.claude/settings.json", allows, ""},
		{"claude-code", nil, "/main/.claude/agents/a.md", "---\nmcpServers: {b: {command: b}}\n---\n", "agent servers"},
		{"claude-code", nil, "~/.claude.json", state("<root>/main", another), "servers"},
		{"claude-code", nil, "~/.claude.json", state("<root>/main", `"disabledMcpServers": ["crm"]`), "servers"},
		{"claude-code", nil, "~/.claude.json", state("<project>", `"disabledMcpServers": ["crm"]`), ""},
		{
			"claude-code", files{"/main/.claude/settings.local.json": allows},
			"~/.claude.json", state("<root>/main", `"hasTrustDialogAccepted": true`), "gates",
		},
		{"codex", nil, "/main/.codex/config.toml", codexHook, "gates"},
		{"codex", nil, "/main/.codex/hooks.json", `{"hooks": {"PreToolUse": [{}]}}`, "gates"},
		{"codex", nil, "/main/.codex/config.toml", "[mcp_servers.b]\ncommand = 'b'", ""},
		{
			"codex", files{"./.codex/config.toml": "sandbox_mode = 'danger-full-access'"},
			"~/.codex/config.toml", "[projects.'<root>/main']\ntrust_level = 'trusted'", "gates",
		},
		{"gemini-cli", nil, "/main/.gemini/settings.json", crmServer, ""},
	} {
		t.Run(fmt.Sprint(c.client, i), func(t *testing.T) {
			m := newMachine(t, linked)
			m.write(c.start)
			before := Find(c.client).Load(m.project, nil)
			m.write(files{c.file: c.text})
			if got := changed(before, Find(c.client).Load(m.project, nil)); got != c.want {
				t.Errorf("%s with %s changed %q, want %q", c.file, c.text, got, c.want)
			}
		})
	}
}

func TestOnlyALinkedWorktreeHasAMainCheckout(t *testing.T) {
	m := newMachine(t, linked)
	m.write(files{
		"/bare/.git": "gitdir: <root>/all.git/worktrees/a\r\n", "/all.git/worktrees/a/commondir": "../..",
		"/main/module/.git": "gitdir: ../.git/modules/module", "/main/.git/modules/module/HEAD": "",
	})
	for dir, want := range map[string]string{
		"./sub": m.path("/main"), "/bare": m.path("/all.git"), "/main": "", "/main/module": "", "/projects": "",
	} {
		if got := mainCheckout(m.path(dir)); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
