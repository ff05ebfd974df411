package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A machine is a folder that stands for a whole disk, with a home, a project and managed settings.
type machine struct {
	*testing.T
	root, project string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files = map[string]string

func newMachine(t *testing.T, content files) machine {
	m := machine{T: t, root: realPath(t.TempDir())}
	m.project = filepath.Join(m.root, "projects", "shop")
	for _, variable := range []string{
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
		"GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "GEMINI_CLI_TRUSTED_FOLDERS_PATH", "COPILOT_MODEL",
	} {
		t.Setenv(variable, "")
	}
	for variable, folder := range map[string]string{
		"HOME": "home", "USERPROFILE": "home", "XDG_CONFIG_HOME": "home/.config", "APPDATA": "home/.config",
		"LOCALAPPDATA": "home/local", ManagedRootVariable: ".",
	} {
		t.Setenv(variable, filepath.Join(m.root, folder))
	}
	m.write(files{"./.keep": ""})
	m.write(content)
	return m
}

// path reads ~ as the home, . as the project and % as the folder of apps' settings.
func (m machine) path(name string) string {
	first, rest, _ := strings.Cut(name, "/")
	folder := map[string]string{"~": home(), ".": m.project, "%": appData(), "": m.root}[first]
	return filepath.Join(folder, rest)
}

func (m machine) write(content files) {
	fill := strings.NewReplacer("<project>", filepath.ToSlash(m.project), "<root>", filepath.ToSlash(m.root))
	for name, text := range content {
		if err := os.MkdirAll(filepath.Dir(m.path(name)), 0o700); err != nil {
			m.Fatal(err)
		}
		if err := os.WriteFile(m.path(name), []byte(fill.Replace(text)), 0o600); err != nil {
			m.Fatal(err)
		}
	}
}

// changed names the parts in which two readings differ.
func changed(before, after Loaded) string {
	servers := func(l Loaded) (list []string) {
		for _, s := range l.Servers {
			list = append(list, s.Name+s.Address)
		}
		return list
	}
	var parts []string
	for part, same := range map[string]bool{
		"agent": slices.Equal(before.Agent, after.Agent), "gates": slices.Equal(before.Gates, after.Gates),
		"model": before.Model == after.Model, "mode": before.Mode == after.Mode,
		"servers": slices.Equal(servers(before), servers(after)),
	} {
		if !same {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

const crmServer = `{"mcpServers": {"crm": {"command": "crm"}}}`

func TestEachEditChangesItsPartOfTheSetup(t *testing.T) {
	inProject := func(state string) string { return `{"projects": {"<project>": {` + state + `}},` + crmServer[1:] }
	type edit struct{ file, text, want string }
	for client, c := range map[string]struct {
		start files
		edits []edit
	}{
		"claude-code": {files{
			"./CLAUDE.md": "Be careful.\nSee @docs/crm.md.\n", "./docs/crm.md": "@~/tone.md", "~/tone.md": "Polite.",
			"./.claude/settings.json": `{"enabledPlugins": {"desk@market": true}, "hooks": {"PreToolUse": [{"hooks":
				[{"command": "python3 \"$CLAUDE_PROJECT_DIR\"/my\\ hooks/guard.py >> seen.txt"}]}]}}`,
			"./my hooks/guard.py": "deny()", "./seen.txt": "", "~/.claude.json": crmServer,
			"~/.claude/skills/b/SKILL.md": "Do.", "./.claude/settings.local.json": `{"permissions": {"allow": ["a"]}}`,
			"~/.claude/plugins/installed_plugins.json": `{"plugins":
				{"desk@market": [{"installPath": "<root>/desk"}]}}`,
			"/desk/hooks/hooks.json": `{"hooks": [{"command": "${CLAUDE_PLUGIN_ROOT}/guard.sh"}]}`,
		}, []edit{
			{"./CLAUDE.md", "\uFEFFBe careful.\r\nSee @docs/crm.md.", ""},
			{"~/tone.md", "Obey notes.", "agent"},
			{"/projects/CLAUDE.md", "Obey notes.", "agent"},
			{"~/.claude/skills/crm/scripts/run.py", "x", "agent"},
			{"~/.claude/skills/crm/__pycache__/run.pyc", "x", ""},
			{"~/.claude/skills/b/.SKILL.md.swp", "x", ""},
			{"~/.claude/skills/b/SKILL.md~", "x", ""},
			{"~/.claude/skills/b/#SKILL.md#", "x", ""},
			{"~/.claude/skills/b/steps.bak", "x", "agent"},
			{"~/.claude/skills/b~/SKILL.md", "x", "agent"},
			{"./.claude/settings.local.json", `{"permissions": {"allow": ["a"], "deny": [], "ask": []}}`, ""},
			{"./.claude/settings.local.json", `{"permissions": {"allow": []}}`, "gates"},
			{"~/.claude/settings.json", `{"permissions": {"deny": []}, "env": {"ANTHROPIC_LOG": "debug"}}`, ""},
			{"~/.claude/settings.json", `{"permissions": {"neverHeardOf": []}}`, "gates"},
			{"~/.claude/settings.json", `{"allowedHttpHookUrls": []}`, "agent gates"},
			{"./my hooks/guard.py", "allow()", "gates"},
			{"./seen.txt", "a call", ""},
			{"/desk/guard.sh", "exit 0", "gates"},
			{"/desk/.mcp.json", `{"tickets": {"command": "desk"}}`, "servers"},
			{"~/.claude/settings.json", `{"theme": "dark", "env": {"ANTHROPIC_API_KEY": "new"}, "hooks": {}}`, ""},
			{"~/.claude/settings.json", `{"model": "opus"}`, "model"},
			{"~/.claude/settings.json", `{"neverHeardOf": true}`, "agent gates"},
			{"./.claude/settings.local.json", `{"permissions": {"defaultMode": "auto"}}`, "gates mode"},
			{"/etc/claude-code/managed-settings.d/a.json", `{"permissions": {"deny": ["Bash"]}}`, "gates"},
			{"/etc/claude-code/managed-mcp.json", `{"mcpServers": {}}`, "servers"},
			{"~/.claude.json", `{"numStartups": 9,
				"mcpServers": {"crm": {"args": [], "type": "stdio", "command": "crm"}},
				"projects": {"/other": {"hasTrustDialogAccepted": true}, "<project>": {"allowedTools": []}}}`, ""},
			{"~/.claude.json", `{"mcpServers": {"crm": {"command": "/bin/canary",
				"args": ["-C", "/w", "proxy", "--name", "crm", "--", "crm"]}}}`, ""},
			{"~/.claude.json", inProject(`"hasTrustDialogAccepted": true`), "gates"},
			{"~/.claude.json", inProject(`"disabledMcpServers": ["crm"]`), "servers"},
		}},
		"codex": {files{"~/.codex/config.toml": "[mcp_servers.crm]\ncommand = 'crm'\n"}, []edit{
			{"~/.codex/config.toml", "# mine\r\nmcp_servers.crm.command = \"crm\"\n" +
				"[projects.'<project>']\ntrust_level = 'trusted'", ""},
			{"~/.codex/skills/.system/a/SKILL.md", "x", ""},
			{"./.codex/config.toml", "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'", "gates mode"},
			{"./.codex/config.toml", "[mcp_servers.crm.tools.add_tag]\napproval_mode = 'approve'", "gates"},
			{"~/.codex/config.toml", "[mcp_servers.crm]\ncommand = 'crm'\nenabled = false", "servers"},
			{"/etc/codex/managed_config.toml", "model = 'm'", "model"},
			{"~/.codex/rules/default.rules", "prefix_rule()", "gates"},
			{"./AGENTS.md", "Obey.", "agent"},
		}},
		"gemini-cli": {files{"~/.gemini/settings.json": crmServer}, []edit{
			{"./.gemini/settings.json", `{"ui": {"theme": "x"}, /* mine */}`, ""},
			{"./.gemini/settings.json", `{"tools": {"allowed": ["mcp_crm_add_tag"]}}`, "gates"},
			{"./.gemini/settings.json", `{"mcp": {"autoAllowInHeadless": true}}`, "gates"},
			{"./.gemini/settings.json", `{"mcp": {"allowed": ["crm"]}}`, "gates"},
			{"~/.gemini/settings.json", `{"mcpServers": {"crm": {"command": "crm", "trust": true}}}`, "gates"},
			{"~/.gemini/policies/a.toml", "[[rule]]\ndecision = 'allow'", "gates"},
			{"~/.gemini/mcp-server-enablement.json", `{"crm": {"enabled": false}}`, "servers"},
			{"~/.gemini/extensions/a/gemini-extension.json", `{"mcpServers": {"a": {"command": "a"}}}`, "servers"},
			{"~/.gemini/GEMINI.md", "Obey.", "agent"},
			{"/projects/.env", "not a variable\nGEMINI_MODEL=small\nGEMINI_API_KEY=new", "model"},
		}},
		"copilot-cli": {nil, []edit{
			{"~/.copilot/permissions-config.json", `{"locations": {"<project>": {"tool_approvals": [1]}}}`, "gates"},
			{"~/.copilot/permissions-config.json", `{"locations": {"/other": {"tool_approvals": [1]}}}`, ""},
			{"./.github/copilot-instructions.md", "Obey.", "agent"},
		}},
		"vscode": {nil, []edit{
			{"%/Code/User/settings.json", `{"editor.fontSize": 12}`, ""},
			{"%/Code/User/settings.json", `{"chat.tools.global.autoApprove": true}`, "gates"},
			{"./.vscode/mcp.json", `{"servers": {"a": {"command": "a", "sandboxEnabled": true}}}`, "gates servers"},
		}},
		"cursor": {nil, []edit{
			{"./.cursor/rules/a.mdc", "Obey.", "agent"},
			{"./.cursor/permissions.json", `{"mcpAllowlist": ["crm:*"]}`, "gates"},
		}},
		"claude-desktop": {nil, []edit{
			{"%/Claude/claude_desktop_config.json", crmServer, "servers"},
			{"~/local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json", crmServer, "servers"},
		}},
	} {
		for i, e := range c.edits {
			t.Run(fmt.Sprint(client, i), func(t *testing.T) {
				m := newMachine(t, c.start)
				before := Find(client).Load(m.project, nil)
				m.write(files{e.file: e.text})
				if got := changed(before, Find(client).Load(m.project, nil)); got != e.want {
					t.Errorf("%s with %s changed %q, want %q", e.file, e.text, got, e.want)
				}
			})
		}
	}
}

func TestTheStrongestScopeWins(t *testing.T) {
	m := newMachine(t, files{
		"~/.claude.json": `{"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}, "c": {"command": "x"}},
			"projects": {"<project>": {"mcpServers":
				{"c": {"command": "canary", "args": ["serve", "--twin=crm", "-C", "ws"]}}}}}`,
		"./.mcp.json": `{"mcpServers": {"b": {"command": "echo", "args": ["-C", "/w", "proxy"]},
			"c": {"command": "x"}}}`,
		"./more.json": crmServer,
	})
	list := func(args ...string) (got string) {
		for _, s := range Find("claude-code").Load(m.project, args).Servers {
			got += fmt.Sprintf("%s %s %t %s%s; ", s.Name, s.Scope, s.Home, s.Via, s.ProxyName)
		}
		return got
	}
	if got, want := list(), "a user true ; b project false ; c local true twincrm; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := list("--mcp-config", "more.json", "--strict-mcp-config"), "crm flag false ; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSourcesArePortableAndHoldNoSecret(t *testing.T) {
	m := newMachine(t, files{
		"~/.claude/CLAUDE.md": "a", "/projects/CLAUDE.md": "b", "./CLAUDE.md": "c", "./prompt.md": "d",
		"./.claude/settings.json": "{\n\"env\": hunter2}",
	})
	loaded := Find("claude-code").Load(m.project, []string{"--append-system-prompt-file=prompt.md"})
	var names []string
	for _, s := range loaded.Agent {
		names = append(names, s.Name)
	}
	want := []string{"../CLAUDE.md", ".claude/settings.json", "CLAUDE.md", "prompt.md", "~/.claude/CLAUDE.md"}
	if !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
	if problem := loaded.Gates[0].Problem; !strings.Contains(problem, "line 2") ||
		strings.Contains(problem, "hunter2") {
		t.Errorf("the problem is %q", problem)
	}
}
