package clients

import (
	"maps"
	"slices"
)

var vsCodeHome = under(appData, "Code", "User")

func vsCode() Client {
	return Client{
		ID: "vscode", Name: "VS Code", Reload: "Run MCP: List Servers, and restart the server.",
		HidesServers: true, usedIn: openedIn(vsCodeHome),
		config: under(vsCodeHome, "mcp.json"), serversKey: "servers", load: loadVSCode,
		entries: entryRules{
			startsInProject: true, honoursFolder: true,
			kept:        []string{"gallery", "version"},
			newEntry:    table{"type": "stdio"},
			httpType:    "http",
			placeholder: bracedPlaceholder,
		},
		onDemand: copilotOnDemand,
		transcripts: []place{
			under(vsCodeHome, "workspaceStorage", "*", "chatSessions"),
			under(vsCodeHome, "globalStorage", "emptyWindowChatSessions"),
		},
		logsModel: true,
		builtIn:   []string{"read_file", "run_in_terminal", "fetch_webpage"},
	}
}

var vsCodeKeys = keys{
	ignored: []string{"chat.editor.*", "chat.font*", "chat.viewSessions.*", "chat.commandCenter.*"},
	gates:   []string{"chat.tools.*", "chat.permissions.*", "chat.hook*", "chat.useHooks"},
}

func loadVSCode(l *loader) {
	l.serverFile(ScopeUser, join(copilotHome(), "mcp-config.json"), "mcpServers")
	// No file says which profile a window has.
	for _, profile := range append([]string{vsCodeHome()}, children(join(vsCodeHome(), "profiles"), "*")...) {
		vsCodeSettings(l, ScopeUser, join(profile, "settings.json"))
		l.serverFile(ScopeUser, join(profile, "mcp.json"), "servers")
		l.folders(profile, "prompts")
		l.subAgents(ScopeAgent, join(profile, "prompts"))
	}
	vsCodeSettings(l, ScopeProject, l.inProject(".vscode", "settings.json"))
	l.bareServerFile(l.inProject(".mcp.json"))
	l.serverFile(ScopeProject, l.inProject(".vscode", "mcp.json"), "servers")
	for _, path := range children(l.project, "*.code-workspace") {
		vsCodeServersUnder(l, ScopeProject, path, "mcp")
		vsCodeServersUnder(l, ScopeProject, path, "settings", "mcp")
	}
	for _, name := range []string{".devcontainer.json", ".devcontainer/devcontainer.json"} {
		vsCodeServersUnder(l, ScopeProject, l.inProject(name), "customizations", "vscode", "mcp")
	}
	copilotPlugins(l, nil)
	copilotFiles(l)
	vsCodeTelling(l)
}

func vsCodeSettings(l *loader, scope, path string) {
	document := l.settings(path, keys{shared: true})
	// The other settings are the editor's and its extensions'.
	maps.DeleteFunc(document, func(key string, _ any) bool {
		return !listed([]string{"chat", "mcp", "github.copilot.chat", "security.workspace"}, key)
	})
	l.count(path, document, vsCodeKeys)
	l.setMode(lookUp[string](document, "chat.permissions.default"))
	vsCodeServersUnder(l, scope, path, "mcp")
	l.declareBeside(notListed, serversIn(scope, path, document, "mcp.servers")...)
	vsCodeDiscovered(l, document)
	for _, key := range []string{"chat.pluginLocations", "chat.plugins.paths"} {
		for _, dir := range slices.Sorted(maps.Keys(lookUp[table](document, key))) {
			if lookUp[bool](document, key, dir) {
				l.declareUnranked(l.anyPlugin(resolve(l.project, dir))...)
			}
		}
	}
}

func vsCodeServersUnder(l *loader, scope, path string, at ...string) {
	l.declareBeside(notListed, serversIn(scope, path, l.document(path), append(at, "servers")...)...)
}

// vsCodeDiscovered declares the servers that the settings let it take from other clients.
func vsCodeDiscovered(l *loader, settings table) {
	const key = "chat.mcp.discovery.enabled"
	files := map[string]string{
		"claude-desktop":   join(desktopHome(), "claude_desktop_config.json"),
		"cursor-global":    join(cursorHome(), "mcp.json"),
		"cursor-workspace": l.inProject(".cursor", "mcp.json"),
		"windsurf":         join(home(), ".codeium", "windsurf", "mcp_config.json"),
	}
	for _, source := range slices.Sorted(maps.Keys(files)) {
		if path := files[source]; lookUp[bool](settings, key) || lookUp[bool](settings, key, source) {
			l.declareBeside("VS Code takes it from another client; switch off "+key,
				serversIn(ScopeUser, path, l.document(path), "mcpServers")...)
		}
	}
}
