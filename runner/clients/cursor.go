package clients

var cursorHome = under(home, ".cursor")

func cursor() Client {
	return Client{
		ID: "cursor", Name: "Cursor", Reload: "Switch the server off and on in Settings, under MCP.",
		HidesServers: true, usedIn: openedIn(under(appData, "Cursor", "User")),
		config: under(cursorHome, "mcp.json"), serversKey: "mcpServers", load: loadCursor,
		entries:     entryRules{placeholder: bracedPlaceholder},
		onDemand:    []string{"AGENTS.md", ".cursor/rules"},
		transcripts: []place{under(cursorHome, "projects")},
		builtIn:     []string{"read_file", "run_terminal_cmd", "web_search"},
	}
}

// Its command-line client keeps its login, caches and display options beside its rules.
var cursorKeys = keys{shared: true, gates: []string{"permissions", "approvalMode", "sandbox"}}

func loadCursor(l *loader) {
	l.serverFile(ScopeUser, join(cursorHome(), "mcp.json"), "mcpServers")
	l.serverFile(ScopeProject, l.inProject(".cursor", "mcp.json"), "mcpServers")
	cursorPlugins(l)
	l.settings(join(cursorHome(), "cli-config.json"), cursorKeys)
	l.settings(l.inProject(".cursor", "cli.json"), allGates)
	imposed := managed("/etc/cursor", "/Library/Application Support/Cursor", `C:\ProgramData\Cursor`)
	for _, dir := range []string{cursorHome(), l.inProject(".cursor"), imposed()} {
		for _, name := range []string{"permissions.json", "hooks.json", "sandbox.json"} {
			l.settings(join(dir, name), allGates)
		}
		l.folders(dir, "rules", "skills", "agents", "../.agents/skills", "../.claude/skills")
		l.subAgents(ScopeAgent, join(dir, "agents"))
	}
	for _, dir := range inRepository(l.project) {
		l.instructions(dir, "AGENTS.md", "CLAUDE.md", ".cursorrules")
	}
	cursorTelling(l)
	l.setModel(l.args.last("--model"))
	l.gateFlags("-f", "--force", "--yolo", "--sandbox")
}

// cursorPlugins reads every plugin on the disk, since no file says which are on.
func cursorPlugins(l *loader) {
	dirs := children(join(cursorHome(), "plugins", "local"), "*")
	for _, marketplace := range children(join(cursorHome(), "plugins", "cache"), "*") {
		for _, plugin := range children(marketplace, "*") {
			dirs = append(dirs, children(plugin, "*")...)
		}
	}
	for _, dir := range dirs {
		l.declareUnranked(l.anyPlugin(dir)...)
	}
}
