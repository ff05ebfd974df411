package clients

import (
	"slices"
)

var (
	geminiHome    = under(movable("GEMINI_CLI_HOME", home), ".gemini")
	geminiTrusted = movable("GEMINI_CLI_TRUSTED_FOLDERS_PATH", under(geminiHome, "trustedFolders.json"))
	geminiManaged = managed("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
)

func geminiCLI() Client {
	return Client{
		ID:         "gemini-cli",
		Name:       "Gemini CLI",
		Reload:     restart,
		config:     under(geminiHome, "settings.json"),
		serversKey: "mcpServers",
		load:       loadGemini,
		usedIn:     geminiUsedIn,
		entries: entryRules{
			startsInProject: true, honoursFolder: true,
			kept:        []string{"trust", "includeTools", "excludeTools"},
			httpType:    "http",
			placeholder: anyPlaceholder,
		},
		onDemand:    []string{"GEMINI.md", "AGENTS.md"},
		transcripts: []place{under(geminiHome, "tmp")},
		logsModel:   true, logsFolder: true,
		headless: &headless{"gemini", []string{"--output-format", "stream-json"}},
		builtIn:  []string{"read_file", "run_shell_command", "web_fetch", "google_web_search"},
	}
}

var geminiKeys = keys{
	ignored: []string{
		"$schema", "model.name", "mcpServers", "ui", "theme", "output", "privacy", "telemetry", "ide.hasSeenNudge",
		"security.auth", "general.preferredEditor", "general.vimMode", "general.sessionRetention",
		"general.enableAutoUpdate*", "general.enableNotifications", "general.notificationMethod",
	},
	agent: []string{"model", "modelConfigs", "context", "contextManagement", "skills"},
	gates: []string{
		"general.defaultApprovalMode", "policyPaths", "adminPolicyPaths", "hooks", "hooksConfig", "security",
		"tools.allowed", "tools.confirmationRequired", "tools.exclude", "tools.sandbox*",
		"mcp.allowed", "mcp.autoAllowInHeadless",
	},
}

func loadGemini(l *loader) {
	defaults := movable("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", under(geminiManaged, "system-defaults.json"))
	system := movable("GEMINI_CLI_SYSTEM_SETTINGS_PATH", under(geminiManaged, "settings.json"))
	var merged table
	var layers []table
	var policies []string
	for _, file := range []struct{ scope, path string }{
		{ScopeManaged, defaults()},
		{ScopeUser, join(geminiHome(), "settings.json")},
		{ScopeProject, l.inProject(".gemini", "settings.json")},
		{ScopeManaged, system()},
	} {
		document := l.settings(file.path, geminiKeys)
		geminiServers(l, file.scope, file.path, document)
		merged = merge(merged, document)
		layers = append(layers, document)
		policies = slices.Concat(policies, texts(document, "policyPaths"), texts(document, "adminPolicyPaths"))
	}
	l.setModel(lookUp[string](merged, "model", "name"))
	env := environment(geminiEnvFiles(l)...)
	l.countVariables(env, "GEMINI_MODEL",
		"GEMINI_", "GOOGLE_GEMINI_", "GOOGLE_GENAI_", "GOOGLE_VERTEX_", "CODE_ASSIST_")
	l.text(l.agent, resolve(l.project, env["GEMINI_SYSTEM_MD"]))
	l.setModel(env["GEMINI_MODEL"])
	l.setModel(l.args.last("-m", "--model"))
	l.setMode(lookUp[string](merged, "general", "defaultApprovalMode"))
	l.setMode(l.args.last("--approval-mode"))
	if l.args.has("-y", "--yolo") {
		l.setMode("yolo")
	}
	l.gateFlags("--allowed-tools", "--allowed-mcp-server-names", "--skip-trust", "-s", "--sandbox")

	policies = append(policies, commaSeparated(l.args.lists("--policy", "--admin-policy"))...)
	policies = append(policies, join(geminiHome(), "policies"), l.inProject(".gemini", "policies"))
	geminiPolicies(l, append(policies, join(geminiManaged(), "policies"))...)
	geminiInstructions(l, merged)
	geminiExtensions(l)
	geminiSwitchedOff(l, layers)
	l.pushedServers = geminiLogsIn(merged, env)
	geminiTelling(l, merged, env)
	l.trust(geminiTrust(l))
	l.shortcuts.excluded = map[string][]string{}
	for name, server := range l.servers {
		l.shortcuts.excluded[name] = texts(server.fields, "excludeTools")
	}
}

// geminiEnvFiles are the places of a file of variables, of which the client reads the first that is there.
func geminiEnvFiles(l *loader) (paths []string) {
	for _, dir := range slices.Backward(downTo(l.project)) {
		paths = append(paths, join(dir, ".gemini", ".env"), join(dir, ".env"))
	}
	return append(paths, join(geminiHome(), ".env"), join(geminiHome(), "..", ".env"))
}

// geminiPolicies counts policy files, and folders of them.
func geminiPolicies(l *loader, paths ...string) {
	for _, path := range paths {
		path = resolve(l.project, path)
		if isFile(path) {
			geminiPolicy(l, path)
		}
		for _, file := range children(path, "*.toml") {
			geminiPolicy(l, file)
		}
	}
}

// geminiPolicy also notes each rule that allows a tool to one sub-agent.
func geminiPolicy(l *loader, path string) {
	for _, item := range lookUp[[]any](l.settings(path, allGates), "rule") {
		rule, _ := item.(table)
		stops := rule["decision"] == "deny" || rule["decision"] == "ask_user"
		if rule["subagent"] == nil || stops {
			continue
		}
		opens := func(server, tool string) bool { return geminiRuleNames(rule, server, tool) }
		l.addShortcut(path, shortcut{key: "subagent", opens: opens, pastAsk: true})
	}
}

func geminiRuleNames(rule table, server, tool string) bool {
	if named := lookUp[string](rule, "mcpName"); named != "" && (server == "" || !matches(named, server)) {
		return false
	}
	patterns := texts(rule, "toolName")
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return matches(pattern, tool) || server != "" && matches(pattern, "mcp_"+server+"_"+tool)
	})
}

func geminiInstructions(l *loader, settings table) {
	names := append(texts(settings, "context", "fileName"), "GEMINI.md")
	dirs := append(downTo(l.project), geminiHome())
	added := commaSeparated(l.args.lists("--include-directories"))
	for _, dir := range append(added, texts(settings, "context", "includeDirectories")...) {
		dirs = append(dirs, resolve(l.project, dir))
	}
	for _, dir := range dirs {
		l.importing(dir, names...)
	}
	for _, dir := range []string{geminiHome(), l.inProject(".gemini")} {
		l.instructions(dir, "system.md")
		l.folders(dir, "skills", "agents", "../.agents/skills")
		l.subAgents(ScopeAgent, join(dir, "agents"))
	}
}

func geminiTrust(l *loader) string {
	folders := l.document(geminiTrusted())
	level := "DO_NOT_TRUST"
	for _, dir := range downTo(l.project) {
		if given := lookUp[string](folders, dir); given != "" {
			level = given
		}
	}
	return level
}
