package clients

import (
	"slices"
	"strings"
)

var copilotHome = movable("COPILOT_HOME", under(home, ".copilot"))

var copilotOnDemand = []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"}

func copilotCLI() Client {
	return Client{
		ID: "copilot-cli", Name: "Copilot CLI", Reload: restart, HidesServers: true, usedIn: copilotUsedIn,
		config: under(copilotHome, "mcp-config.json"), serversKey: "mcpServers", load: loadCopilot,
		entries: entryRules{
			startsInProject: true, honoursFolder: true,
			offKey: "disabled", kept: []string{"tools"}, newEntry: table{"type": "local", "tools": []any{"*"}},
			stdioType: "local", httpType: "http", placeholder: anyPlaceholder,
		},
		onDemand:    copilotOnDemand,
		transcripts: []place{under(copilotHome, "session-state")}, logsModel: true, logsFolder: true,
		builtIn: []string{"view", "bash", "web_fetch"},
	}
}

var copilotKeys = keys{
	ignored: []string{"$schema", "model", "theme", "banner", "beep", "autoUpdate", "renderMarkdown", "screenReader"},
	gates:   []string{"hooks", "disableAllHooks", "allowed*", "denied*", "permissions", "sandbox"},
}

func loadCopilot(l *loader) {
	// config.json is the client's own state, where older versions also kept settings.
	state := l.settings(join(copilotHome(), "config.json"), keys{shared: true, gates: copilotKeys.gates})
	users := l.settings(join(copilotHome(), "settings.json"), copilotKeys)
	merged := merge(state, users)
	for _, dir := range inRepository(l.project) {
		merged = merge(merged, l.settings(join(dir, ".github", "copilot", "settings.json"), copilotKeys))
		merged = merge(merged, l.settings(join(dir, ".github", "copilot", "settings.local.json"), copilotKeys))
	}
	l.setModel(lookUp[string](merged, "model"))
	env := environment()
	l.countVariables(env, "COPILOT_MODEL", "COPILOT_")
	l.setModel(env["COPILOT_MODEL"])
	l.setModel(l.args.last("--model"))
	l.gateFlags("--allow-tool", "--deny-tool", "--allow-url", "--deny-url", "--available-tools", "--excluded-tools",
		"--allow-all", "--allow-all-tools", "--allow-all-urls", "--allow-all-paths", "--yolo")
	copilotApprovals(l)
	copilotFiles(l)
	copilotServers(l, users) // a project's settings switch a server off only once it is trusted
	copilotOwnTools(l, merged)
	copilotTelling(l)
}

// copilotApprovals counts what the user has allowed for good: in this project or, if that is not known, in any.
func copilotApprovals(l *loader) {
	path := join(copilotHome(), "permissions-config.json")
	document := l.settings(path, keys{shared: true})
	if locations := lookUp[table](document, "locations"); l.project != "" && locations != nil {
		var approvals []any
		for _, dir := range append(downTo(l.project), inMainCheckout(l.project)...) {
			if locations[dir] != nil {
				approvals = append(approvals, locations[dir])
			}
		}
		delete(document, "locations")
		if len(approvals) > 0 {
			document["locations"] = approvals
		}
	}
	l.count(path, document, allGates)
}

func copilotServers(l *loader, settings table) {
	l.serverFile(ScopeUser, join(copilotHome(), "mcp-config.json"), "mcpServers")
	// A project's files are read only once it is trusted, so their entries may or may not replace the user's.
	for _, dir := range inRepository(l.project) {
		l.bareServerFile(join(dir, ".github", "mcp.json"))
		l.bareServerFile(join(dir, ".mcp.json"))
	}
	copilotPlugins(l, l.args.values("--plugin-dir"))
	const flag = "--additional-mcp-config"
	for _, value := range l.args.values(flag) {
		path, document := l.fileOrJSON(flag, strings.TrimPrefix(value, "@"))
		l.declare(serversIn(ScopeFlag, path, document, "mcpServers")...)
	}
	off := append(texts(settings, "disabledMcpServers"), l.args.values("--disable-mcp-server")...)
	l.disable(slices.DeleteFunc(off, func(name string) bool {
		return slices.Contains(l.args.values("--enable-mcp-server"), name)
	})...)
}

// bareServerFile is serverFile for a project's file whose entries may stand at its top.
func (l *loader) bareServerFile(path string) {
	document := l.settings(path, keys{ignored: []string{"mcpServers", "$schema", "inputs"}})
	l.declareUnranked(serversWithOrWithoutKey(ScopeProject, path, document)...)
}

// copilotPlugins reads the installed plugins, and those in more folders.
func copilotPlugins(l *loader, dirs []string) {
	for _, marketplace := range children(join(copilotHome(), "installed-plugins"), "*") {
		dirs = append(dirs, children(marketplace, "*")...)
	}
	for _, dir := range dirs {
		l.declareUnranked(l.anyPlugin(resolve(l.project, dir))...)
	}
}

// copilotOwnTools notes the extensions, which are programs that add tools, and any widening of the built-in GitHub
// server, which otherwise only reads.
func copilotOwnTools(l *loader, settings table) {
	for _, folder := range copilotFolders(l) {
		for _, extension := range children(join(folder, "extensions"), "*") {
			if len(children(extension, "extension.*")) > 0 {
				l.tree(l.agent, extension)
				l.declareUnknown(ScopeExtension, extension, stem(extension))
			}
		}
	}
	const server = "github-mcp-server"
	widening := []string{"--enable-all-github-mcp-tools", "--add-github-mcp-toolset", "--add-github-mcp-tool"}
	for _, flag := range widening {
		if l.args.has(flag) {
			l.declareUnknown(ScopeFlag, flag, server)
		}
	}
	added := append(texts(settings, "githubMcpToolsets"), texts(settings, "githubMcpTools")...)
	if len(added) > 0 || lookUp[bool](settings, "enableAllGithubMcpTools") {
		l.declareUnknown(ScopeUser, join(copilotHome(), "settings.json"), server)
	}
}

func copilotFolders(l *loader) []string {
	folders := []string{copilotHome()}
	for _, dir := range inRepository(l.project) {
		folders = append(folders, join(dir, ".github"))
	}
	return folders
}

// copilotFiles counts the instructions and hooks that Copilot reads, in the terminal and in VS Code alike.
func copilotFiles(l *loader) {
	l.folders(home(), ".agents/skills", ".claude/skills")
	l.subAgents(ScopeAgent, join(home(), ".claude", "agents"))
	for _, dir := range inRepository(l.project) {
		l.importing(dir, "AGENTS.md", "CLAUDE.md", "GEMINI.md")
		l.folders(dir, ".agents/skills", ".claude/skills", ".claude/agents", ".claude/rules")
		l.subAgents(ScopeAgent, join(dir, ".claude", "agents"))
	}
	for _, folder := range copilotFolders(l) {
		l.subAgents(ScopeAgent, join(folder, "agents"))
		l.importing(folder, "copilot-instructions.md")
		l.folders(folder, "instructions", "skills", "agents")
		for _, path := range children(join(folder, "hooks"), "*.json") {
			l.settings(path, allGates)
		}
	}
}
