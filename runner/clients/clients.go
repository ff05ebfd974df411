// Package clients is what canary knows of each client: its MCP config, where it keeps transcripts, and its headless command.
package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Client is one product that runs an agent.
type Client struct {
	ID   string
	Name string
	// Reload says how to make it read its MCP config and tool lists again.
	Reload string
	// Remote is true where the vendor's cloud makes the calls, so that only a public URL reaches the portal.
	Remote bool

	config      place
	serversKey  string
	transcripts []place
	headless    *headless
	// rules and projectRules are the files with its approval rules. The last part of each may be a glob.
	rules        []place
	projectRules []string
}

// A place is a path under a folder of the user's.
type place func() (string, error)

func under(base func() (string, error), parts ...string) place {
	return func() (string, error) {
		dir, err := base()
		return filepath.Join(append([]string{dir}, parts...)...), err
	}
}

// movable is a place that an environment variable can move.
func movable(variable string, usual place) place {
	return func() (string, error) {
		if dir := os.Getenv(variable); dir != "" {
			return dir, nil
		}
		return usual()
	}
}

// All lists the known clients.
func All() []Client {
	const restart = "Quit it and start it again."
	home, appData := place(os.UserHomeDir), place(os.UserConfigDir)
	claude := movable("CLAUDE_CONFIG_DIR", under(home, ".claude"))
	codex := movable("CODEX_HOME", under(home, ".codex"))
	gemini := under(movable("GEMINI_CLI_HOME", home), ".gemini")
	copilot := movable("COPILOT_HOME", under(home, ".copilot"))
	code := under(appData, "Code", "User")
	return []Client{
		{ID: "claude-desktop", Name: "Claude Desktop", Reload: "Quit it fully, from its menu, and start it again.",
			config: under(appData, "Claude", "claude_desktop_config.json"), serversKey: "mcpServers"},
		{ID: "claude-code", Name: "Claude Code", Reload: restart,
			config: under(movable("CLAUDE_CONFIG_DIR", home), ".claude.json"), serversKey: "mcpServers",
			transcripts: []place{under(claude, "projects")},
			rules:       []place{under(claude, "settings.json")}, projectRules: []string{".claude/settings*.json"},
			headless: &headless{"claude", []string{"--print", "--output-format", "stream-json", "--verbose"}}},
		{ID: "codex", Name: "Codex", Reload: restart,
			config: under(codex, "config.toml"), serversKey: "mcp_servers", transcripts: []place{under(codex, "sessions")},
			rules: []place{under(codex, "config.toml")}, projectRules: []string{".codex/config.toml"},
			headless: &headless{"codex", []string{"exec", "--json", "--skip-git-repo-check"}}},
		{ID: "gemini-cli", Name: "Gemini CLI", Reload: restart,
			config: under(gemini, "settings.json"), serversKey: "mcpServers", transcripts: []place{under(gemini, "tmp")},
			rules: []place{under(gemini, "settings.json"), under(gemini, "policies", "*.toml")}, projectRules: []string{".gemini/settings.json", ".gemini/policies/*.toml"},
			headless: &headless{"gemini", []string{"--output-format", "stream-json"}}},
		{ID: "cursor", Name: "Cursor", Reload: "Switch the server off and on in Settings, under MCP.",
			config: under(home, ".cursor", "mcp.json"), serversKey: "mcpServers", transcripts: []place{under(home, ".cursor", "projects")},
			rules: []place{under(home, ".cursor", "permissions.json")}},
		{ID: "vscode", Name: "VS Code", Reload: "Run MCP: List Servers, and restart the server.",
			config: under(code, "mcp.json"), serversKey: "servers",
			transcripts: []place{under(code, "workspaceStorage", "*", "chatSessions"), under(code, "globalStorage", "emptyWindowChatSessions")},
			rules:       []place{under(code, "settings.json"), under(code, "mcp.json")}},
		{ID: "copilot-cli", Name: "Copilot CLI", Reload: restart,
			config: under(copilot, "mcp-config.json"), serversKey: "mcpServers", transcripts: []place{under(copilot, "session-state")}},
		{ID: "claude-ai", Name: "claude.ai", Remote: true, Reload: "Disconnect the connector in Settings, and connect it again."},
		{ID: "chatgpt", Name: "ChatGPT", Remote: true, Reload: "Refresh the connector in Settings."},
	}
}

// Find returns the client with that id or name, in any case. Any other name gives a client that canary knows nothing of.
func Find(name string) Client {
	all := All()
	if i := slices.IndexFunc(all, func(c Client) bool { return strings.EqualFold(c.ID, name) || strings.EqualFold(c.Name, name) }); i >= 0 {
		return all[i]
	}
	if name == "" {
		return Client{Name: "your client", Reload: "Restart it."}
	}
	return Client{ID: name, Name: name, Reload: "Restart it."}
}

// IDs lists the known clients' ids.
func IDs() []string {
	var ids []string
	for _, c := range All() {
		ids = append(ids, c.ID)
	}
	return ids
}

// TranscriptFolders are the folders in which the client keeps transcripts. A * in one stands for any name.
func (c Client) TranscriptFolders() []string {
	var folders []string
	for _, p := range c.transcripts {
		if folder, err := p(); err == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ConfigPath is the client's MCP config for all of the user's projects.
func (c Client) ConfigPath() (string, error) {
	if c.config == nil {
		return "", fmt.Errorf("canary knows no config file for %s; name one with --config, or add the entry by hand", c.Name)
	}
	return c.config()
}

// LogsSetup reports whether the client's transcripts name the model, so that nobody need be asked.
func (c Client) LogsSetup() bool { return len(c.transcripts) > 0 && c.ID != "cursor" }
