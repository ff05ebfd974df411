package clients

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

var (
	claudeHome    = movable("CLAUDE_CONFIG_DIR", under(home, ".claude"))
	claudeState   = under(movable("CLAUDE_CONFIG_DIR", home), ".claude.json")
	claudeManaged = managed(
		"/etc/claude-code",
		"/Library/Application Support/ClaudeCode",
		`C:\Program Files\ClaudeCode`,
	)
)

// ClaudeSettingsPath is the user's file of rules for Claude Code.
func ClaudeSettingsPath() string { return join(claudeHome(), "settings.json") }

func claudeCode() Client {
	return Client{
		ID: "claude-code", Name: "Claude Code", Reload: restart,
		config: claudeState, serversKey: "mcpServers", load: loadClaudeCode,
		entries: entryRules{
			kept: []string{"alwaysLoad"}, httpType: "http", placeholder: bracedPlaceholder, startsInProject: true,
		},
		onDemand: []string{
			"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules", ".claude/skills",
		},
		transcripts: []place{under(claudeHome, "projects")}, logsModel: true, logsFolder: true,
		headless: &headless{"claude", []string{"--print", "--output-format", "stream-json", "--verbose"}},
		builtIn:  []string{"Read", "Bash", "WebFetch", "WebSearch"},
	}
}

var claudeKeys = keys{
	ignored: []string{
		"$schema", "model", "env.ANTHROPIC_MODEL", "env.ANTHROPIC_API_KEY", "env.ANTHROPIC_AUTH_TOKEN",
		"theme", "statusLine", "spinner*", "editorMode", "verbose", "tui", "showTurnDuration", "prefersReducedMotion",
		"terminalProgressBarEnabled", "preferredNotifChannel", "companyAnnouncements", "cleanupPeriodDays",
		"autoUpdatesChannel", "feedbackSurvey*", "extraKnownMarketplaces", "env.ANTHROPIC_LOG",
		// The client sets and clears this by itself, around a notice that it shows once.
		"skipAutoPermissionPrompt",
		// These show in the list of servers.
		"enabledMcpjsonServers", "disabledMcpjsonServers", "enableAllProjectMcpServers",
	},
	agent: []string{"agent", "outputStyle", "language", "effortLevel", "alwaysThinkingEnabled", "claudeMdExcludes"},
	gates: []string{
		"permissions", "hooks", "disableAllHooks", "sandbox", "autoMode", "disableAutoMode", "allowManaged*",
		"skipDangerousModePermissionPrompt",
	},
	additive: []string{"permissions.allow", "permissions.ask", "permissions.deny", "permissions.additionalDirectories"},
}

// claudeParts are the folders that hold instructions, in the user's folder, a project's .claude and a plugin.
var claudeParts = []string{"rules", "skills", "agents", "commands", "output-styles"}

func loadClaudeCode(l *loader) {
	layers := claudeSettings(l)
	var merged table
	for _, layer := range layers {
		merged = merge(merged, layer)
	}
	l.setModel(lookUp[string](merged, "model"))
	l.setModel(os.Getenv("ANTHROPIC_MODEL"))
	l.setModel(lookUp[string](merged, "env", "ANTHROPIC_MODEL"))
	l.setModel(l.args.last("--model"))
	l.setMode(lookUp[string](merged, "permissions", "defaultMode"))
	l.setMode(l.args.last("--permission-mode"))
	if l.args.has("--dangerously-skip-permissions") {
		l.setMode("bypassPermissions")
	}
	l.gateFlags(
		"--allowedTools",
		"--allowed-tools",
		"--disallowedTools",
		"--disallowed-tools",
		"--add-dir",
		"--permission-prompt-tool",
		"--permission-prompts",
		"--setting-sources",
		"--bare",
		"--safe-mode",
		"--restricted",
	)

	claudeInstructions(l)
	env := environment()
	l.countVariables(env, "ANTHROPIC_MODEL", "ANTHROPIC_", "CLAUDE_", "MAX_THINKING_TOKENS")
	for name, value := range lookUp[table](merged, "env") { // these have counted with their files
		env[name] = scalarText(value)
	}
	l.shortcuts.rules = claudeRulesIn(l, layers, merged)
	claudePlugins(l, lookUp[table](merged, "enabledPlugins"), env)
	claudeSubAgents(l)
	claudeServers(l, layers)
	claudeConnectors(l, env)
	claudeMemory(l, merged, env)
	l.mainAgent = cmp.Or(l.args.last("--agent"), lookUp[string](merged, "agent"))
	claudeShortcuts(l)
	claudeMainAgent(l)
	claudeTelling(l, layers, merged, env)
	if lookUp[bool](merged, "disableAllHooks") {
		// Only an administrator can switch off an administrator's hooks.
		l.hooks = slices.DeleteFunc(l.hooks, func(h Hook) bool { return h.Path != l.imposed["hooks"] })
	}
}

// claudeReads reports whether --setting-sources lets a scope be read.
func claudeReads(l *loader, scope string) bool {
	const flag = "--setting-sources"
	return !l.args.has(flag) || strings.Contains(l.args.last(flag), scope)
}

func claudeSettings(l *loader) []table {
	var layers []table
	if claudeReads(l, ScopeUser) {
		layers = append(layers, l.settings(join(claudeHome(), "settings.json"), claudeKeys))
	}
	if claudeReads(l, ScopeProject) {
		layers = append(layers, l.settings(l.inProject(".claude", "settings.json"), claudeKeys))
	}
	if claudeReads(l, ScopeLocal) {
		for _, dir := range claudeProjects(l) {
			layers = append(layers, l.settings(join(dir, ".claude", "settings.local.json"), claudeKeys))
		}
	}
	if value := l.args.last("--settings"); value != "" {
		path, document := l.fileOrJSON("--settings", value)
		l.count(path, document, claudeKeys)
		layers = append(layers, document)
	}
	for _, path := range claudeManagedFiles() {
		document := l.settings(path, claudeKeys)
		l.impose(path, "", document)
		l.impose(path, "env.", lookUp[table](document, "env"))
		layers = append(layers, document)
	}
	return layers
}

// claudeManagedFiles hold an administrator's settings.
// The first is the client's copy of those from its vendor's server.
func claudeManagedFiles() []string {
	files := []string{join(claudeHome(), "remote-settings.json"), join(claudeManaged(), "managed-settings.json")}
	return append(files, children(join(claudeManaged(), "managed-settings.d"), "*.json")...)
}

func (l *loader) impose(path, prefix string, settings table) {
	if l.imposed == nil {
		l.imposed = map[string]string{}
	}
	for key := range settings {
		l.imposed[prefix+key] = path
	}
}

// claudeProjectKey is the folder under which it files what is the user's own for this project.
func claudeProjectKey(l *loader) string {
	return cmp.Or(mainCheckout(l.project), repositoryRoot(l.project))
}

// claudeProjects are the folders that may hold what is the user's own for this project, from weakest to strongest.
func claudeProjects(l *loader) []string {
	if l.project == "" {
		return nil
	}
	return slices.Compact([]string{l.project, claudeProjectKey(l)})
}

// claudeWorkingFolders are the project with those above it, and those that are added to it.
func claudeWorkingFolders(l *loader) []string {
	dirs := downTo(l.project)
	for _, added := range l.args.lists("--add-dir") {
		dirs = append(dirs, resolve(l.project, added))
	}
	return dirs
}

// claudeFolders are all those that may hold claudeParts, an administrator's first.
func claudeFolders(l *loader) []string {
	folders := []string{claudeManaged(), join(claudeManaged(), ".claude"), claudeHome()}
	for _, dir := range claudeWorkingFolders(l) {
		folders = append(folders, join(dir, ".claude"))
	}
	// A linked worktree falls back on these.
	if main := join(mainCheckout(l.project), ".claude"); main != "" && !slices.Contains(folders, main) {
		folders = append(folders, main)
	}
	return folders
}

func claudeInstructions(l *loader) {
	for _, dir := range []string{claudeManaged(), claudeHome()} {
		l.importing(dir, "CLAUDE.md")
	}
	for _, dir := range claudeFolders(l) {
		l.folders(dir, claudeParts...)
	}
	for _, dir := range claudeWorkingFolders(l) {
		l.importing(dir, "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/AGENTS.md")
	}
	for _, value := range l.args.values("--system-prompt-file", "--append-system-prompt-file", "--agents") {
		if path := resolve(l.project, value); isFile(path) {
			l.text(l.agent, path)
		}
	}
}
