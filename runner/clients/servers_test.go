package clients

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
)

// namesOf lists the servers that a client loads. A ! marks one that canary cannot swap where it stands.
func namesOf(servers []Server) string {
	var names []string
	for _, s := range servers {
		if s.CheckPlace(false) != nil {
			s.Name += "!"
		}
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func TestAnEntryIsOffOnlyByAKeyThatItsClientHonours(t *testing.T) {
	const entries = `{"a": {"command": "x", "disabled": true}, "b": {"command": "x", "enabled": false}}`
	const usual = `{"mcpServers": ` + entries + `}`
	const toml = "[mcp_servers]\na = {command = 'x', disabled = true}\nb = {command = 'x', enabled = false}"
	for _, c := range []struct{ client, file, text, want string }{
		{"claude-code", "~/.claude.json", usual, "a b"},
		{"claude-desktop", "%/Claude/claude_desktop_config.json", usual, "a b"},
		{"gemini-cli", "~/.gemini/settings.json", usual, "a b"},
		{"cursor", "~/.cursor/mcp.json", usual, "a b"},
		{"vscode", "%/Code/User/mcp.json", `{"servers": ` + entries + `}`, "a b"},
		{"copilot-cli", "~/.copilot/mcp-config.json", usual, "b"},
		{"codex", "~/.codex/config.toml", toml, "a"},
	} {
		m := newMachine(t, files{c.file: c.text})
		if got := namesOf(Find(c.client).Load(m.project, nil).Servers); got != c.want {
			t.Errorf("%s loads %q, want %q", c.client, got, c.want)
		}
	}
}

func zipOf(name string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	must(archive.Create(name))
	_ = archive.Close()
	return data.String()
}

func TestServersAreFoundWhereverAClientTakesThemFrom(t *testing.T) {
	const (
		ads      = `{"ads": {"command": "x"}}`
		adsFile  = `{"mcpServers": ` + ads + `}`
		agentArg = `{"helper": {"mcpServers": [` + ads + `]}}`
		codexCRM = "[mcp_servers.crm]\ncommand = 'crm'\n"
		codexOff = "[mcp_servers.crm]\nenabled = false\n"
		trusted  = "[projects.'<project>']\ntrust_level = 'trusted'\n"

		claudeAgent = "~/.claude/agents/team/helper.md"
		codexUser   = "~/.codex/config.toml"
		codexOwn    = "./.codex/config.toml"
		geminiUser  = "~/.gemini/settings.json"
		geminiOwn   = "./.gemini/settings.json"
		copilotUser = "~/.copilot/mcp-config.json"
		vsCodeUser  = "%/Code/User/settings.json"
	)
	agent := func(head string) string { return "---\nname: helper\n" + head + "\n---\nUse mcpServers: as needed.\n" }
	listed := agent("mcpServers:\n  - crm\n  - ads:\n      command: x")
	for name, c := range map[string]struct {
		files      files
		args, want string
	}{
		"claude-code sub-agent": {files{claudeAgent: listed}, "", "ads!"},
		"claude-code saved on Windows": {
			files{claudeAgent: "\uFEFF" + strings.ReplaceAll(listed, "\n", "\r\n")}, "", "ads!",
		},
		"claude-code loose YAML": {
			files{claudeAgent: agent("description: a: b\nmcpServers:\n- " + ads)}, "", "ads!",
		},
		"claude-code unreadable servers": {files{claudeAgent: agent("mcpServers: [{ads")}, "", "helper!"},
		"claude-code only a reference":   {files{claudeAgent: agent("mcpServers: [crm]")}, "", ""},
		"claude-code sub-agent kept out": {files{claudeAgent: listed}, "--strict-mcp-config", ""},
		"claude-code managed sub-agent": {
			files{"/etc/claude-code/agents/a.md": listed}, "--strict-mcp-config", "ads!",
		},
		"claude-code sub-agent by flag": {files{"./a.json": agentArg}, "--strict-mcp-config --agents a.json", "ads!"},
		"claude-code taken name":        {files{claudeAgent: listed, "./.mcp.json": adsFile}, "", "ads ads-of-helper!"},
		"claude-code plugin among skills": {
			files{"~/.claude/skills/p/.claude-plugin/plugin.json": adsFile}, "", "plugin:p:ads",
		},
		"claude-code zip with servers":     {files{"./p.zip": zipOf("p/.mcp.json")}, "--plugin-dir p.zip", "p!"},
		"claude-code zip without":          {files{"./p.zip": zipOf("p/README.md")}, "--plugin-dir p.zip", ""},
		"claude-code plugin from a server": {nil, "--plugin-url https://example.com/p.zip", "plugin-url!"},
		"claude-code plugins by variable": {files{
			"~/.claude/settings.json":           `{"env": {"CLAUDE_CODE_PLUGIN_DIRS": "<root>/all"}}`,
			"/all/p/.claude-plugin/plugin.json": `{"mcpServers": [` + ads + `, "./desk.mcpb"]}`,
		}, "", "desk! plugin:p:ads"},

		"codex sub-agent": {files{"~/.codex/agents/a.toml": codexCRM}, "", "crm!"},
		"codex named role": {
			files{codexUser: "agents.a.config_file = 'r.toml'", "~/.codex/r.toml": codexCRM}, "", "crm!",
		},
		"codex role switches off": {files{codexUser: codexCRM, "./.codex/agents/a.toml": codexOff}, "", "crm"},
		"codex untrusted switch":  {files{codexUser: codexCRM, codexOwn: codexOff}, "", "crm"},
		"codex trusted switch":    {files{codexUser: codexCRM + trusted, codexOwn: codexOff}, "", ""},
		"codex untrusted namesake": {
			files{codexUser: codexCRM, codexOwn: codexCRM + "args = ['2']"}, "", "crm crm-of-config!",
		},
		"codex role switches on": {files{
			codexUser: codexCRM + "enabled = false", "./.codex/agents/a.toml": "mcp_servers.crm.enabled = true",
		}, "", "crm-of-a!"},
		"codex another client's plugin": {files{
			codexUser: "[plugins.'p@m']", "~/.codex/plugins/cache/m/p/1/.claude-plugin/plugin.json": adsFile,
		}, "", "ads"},

		"gemini-cli sub-agent": {files{"./.gemini/agents/a.md": agent("mcp_servers: " + ads)}, "", "ads!"},
		"gemini-cli remote agent": {
			files{"~/.gemini/agents/a.md": agent("agent_card_url: https://example.com")}, "", "a!",
		},
		"gemini-cli override": {
			files{geminiUser: `{"agents": {"overrides": {"a": ` + adsFile + `}}}`}, "", "ads!",
		},
		"gemini-cli serverCommand": {files{geminiUser: `{"mcp": {"serverCommand": "x y"}}`}, "", "mcp!"},
		"gemini-cli discovery": {
			files{geminiUser: `{"tools": {"discoveryCommand": "x"}}`}, "", "tools.discoveryCommand!",
		},
		"gemini-cli lists with nothing in common": {files{
			geminiUser: `{"mcp": {"allowed": ["a"]},` + adsFile[1:], geminiOwn: `{"mcp": {"allowed": ["b"]}}`,
		}, "", "ads"},
		"gemini-cli flag beats excluded": {
			files{geminiUser: `{"mcp": {"excluded": ["ads"]},` + adsFile[1:]}, "--allowed-mcp-server-names ads", "ads",
		},
		"gemini-cli extension by its own name": {files{
			"~/.gemini/extensions/dir/gemini-extension.json": `{"name": "Desk",` + adsFile[1:],
		}, "-e desk", "ads"},
		"gemini-cli extension's URL under an entry": {files{
			geminiUser: adsFile,
			"~/.gemini/extensions/a/gemini-extension.json": `{"mcpServers": {"ads": {"url": "u"}}}`,
		}, "", "ads ads-of-gemini-extension!"},

		"copilot-cli sub-agent": {files{"./.github/agents/a.agent.md": agent("mcp-servers: " + ads)}, "", "ads!"},
		"copilot-cli bare file": {files{"./.mcp.json": ads}, "", "ads"},
		"copilot-cli namesake":  {files{copilotUser: adsFile, "./.mcp.json": adsFile}, "", "ads ads-of-mcp-config!"},
		"copilot-cli extension": {files{"./.github/extensions/desk/extension.mjs": "x"}, "", "desk!"},
		"copilot-cli plugin":    {files{"~/.copilot/installed-plugins/m/p/.github/mcp.json": adsFile}, "", "ads"},
		"copilot-cli project's switch": {files{
			copilotUser: adsFile, "./.github/copilot/settings.json": `{"disabledMcpServers": ["ads"]}`,
		}, "", "ads"},

		"cursor plugin":   {files{"~/.cursor/plugins/local/p/mcp.json": adsFile}, "", "ads"},
		"vscode settings": {files{vsCodeUser: `{"mcp": {"servers": ` + ads + `}}`}, "", "ads!"},
		"vscode profile":  {files{"%/Code/User/profiles/1/mcp.json": `{"servers": ` + ads + `}`}, "", "ads"},
		"vscode workspace": {
			files{"./a.code-workspace": `{"settings": {"mcp": {"servers": ` + ads + `}}}`}, "", "ads!",
		},
		"vscode discovery": {files{
			vsCodeUser: `{"chat.mcp.discovery.enabled": {"cursor-global": true}}`, "~/.cursor/mcp.json": adsFile,
		}, "", "ads!"},
		"claude-desktop extension": {
			files{"%/Claude/Claude Extensions/desk/manifest.json": `{"server": {}}`}, "", "desk!",
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, c.files)
			client, _, _ := strings.Cut(name, " ")
			if got := namesOf(Find(client).Load(m.project, strings.Fields(c.args)).Servers); got != c.want {
				t.Errorf("it loads %q, want %q", got, c.want)
			}
		})
	}
}
