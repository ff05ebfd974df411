package clients

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var (
	codexHome    = movable("CODEX_HOME", under(home, ".codex"))
	codexManaged = managed("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`)
)

func codex() Client {
	return Client{
		ID: "codex", Name: "Codex", Reload: restart,
		config: under(codexHome, "config.toml"), serversKey: "mcp_servers", load: loadCodex,
		entries: entryRules{
			offKey: "enabled", namesVariables: true, startsInProject: true, honoursFolder: true,
			kept: []string{
				"enabled", "required", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec",
				"enabled_tools", "disabled_tools", "default_tools_approval_mode", "tools",
				"supports_parallel_tool_calls",
			},
		},
		onDemand:    []string{"AGENTS.md", "AGENTS.override.md"},
		transcripts: []place{under(codexHome, "sessions")}, logsModel: true, logsFolder: true,
		headless: &headless{"codex", []string{"exec", "--json", "--skip-git-repo-check"}},
		builtIn:  []string{"exec_command", "web_search"},
	}
}

var codexKeys = keys{
	ignored: []string{
		"model", "mcp_servers", "projects", "tui", "notice", "notify", "history", "analytics", "feedback", "otel",
		"file_opener", "check_for_update_on_startup", "hide_agent_reasoning", "show_raw_agent_reasoning",
		"windows_wsl_setup_acknowledged", "marketplaces",
	},
	agent: []string{
		"model_*", "instructions", "developer_instructions", "personality", "project_doc_*", "skills", "web_search",
	},
	gates: []string{"approval*", "sandbox*", "permissions", "default_permissions", "hooks", "rules", "allowed_*"},
}

func loadCodex(l *loader) {
	if dir := l.args.last("-C", "--cd"); dir != "" {
		l.project = realPath(resolve(l.project, dir))
	}
	var merged table
	var trust string
	var roles []string
	add := func(scope, path string, document table) {
		merged = merge(merged, document)
		roles = append(roles, codexRoleFiles(l, path, document)...)
		for _, server := range serversIn(scope, path, document, "mcp_servers") {
			codexServer(l, server, scope != ScopeProject || trust == "trusted")
		}
	}
	read := func(scope, path string) { add(scope, path, l.settings(path, codexKeys)) }

	read(ScopeManaged, join(codexManaged(), "config.toml"))
	if !l.args.has("--ignore-user-config") {
		read(ScopeUser, join(codexHome(), "config.toml"))
	}
	profile := cmp.Or(l.args.last("-p", "--profile"), lookUp[string](merged, "profile"))
	if profile != "" {
		inProfile := serversIn(ScopeUser, join(codexHome(), "config.toml"), merged, "profiles", profile, "mcp_servers")
		l.declareBeside(notListed, inProfile...)
		merged = merge(merged, lookUp[table](merged, "profiles", profile))
		read(ScopeUser, join(codexHome(), profile+".config.toml"))
	}
	trust = codexTrust(l, merged)
	for _, dir := range inRepository(l.project) {
		if folder := join(dir, ".codex"); folder != realPath(codexHome()) && trust != "untrusted" {
			read(ScopeProject, join(folder, "config.toml"))
		}
	}
	overrides := codexOverrides(l.args)
	l.count("--config", overrides, codexKeys)
	add(ScopeFlag, "--config", overrides)
	read(ScopeManaged, join(codexManaged(), "managed_config.toml"))
	l.pinned = l.settings(join(codexManaged(), "requirements.toml"), allGates)["mcp_servers"] != nil
	l.otherProjects = slices.Sorted(maps.Keys(lookUp[table](merged, "projects")))
	l.serversOf = func(project string) []declared {
		path := join(project, ".codex", "config.toml")
		return serversIn(ScopeProject, path, l.document(path), "mcp_servers")
	}

	l.setModel(lookUp[string](merged, "model"))
	l.setModel(l.args.last("-m", "--model"))
	l.setMode(lookUp[string](merged, "approval_policy"))
	l.setMode(l.args.last("-a", "--ask-for-approval"))
	l.gateFlags(
		"-s",
		"--sandbox",
		"--approve-for-me",
		"--full-auto",
		"--yolo",
		"--add-dir",
		"--trust",
		"--ignore-rules",
		"--dangerously-bypass-approvals-and-sandbox",
		"--dangerously-bypass-hook-trust",
		"--enable",
		"--disable",
	)
	l.countVariables(environment(join(codexHome(), ".env")), "", "CODEX_", "OPENAI_")
	codexFiles(l, merged)
	codexMainCheckoutHooks(l)
	codexSubAgents(l, roles)
	codexConnectors(l, merged)
	codexPlugins(l, lookUp[table](merged, "plugins"))
	codexTelling(l, merged, trust)
	l.trust(strconv.FormatBool(trust == "trusted"))
	if trust == "untrusted" {
		l.gates.add(Source{Name: trustSource, Digest: digestOf(trust), Home: true})
	}
}

// codexTrust is that of the nearest folder that has one. A linked worktree falls back on its main checkout's.
func codexTrust(l *loader, settings table) (level string) {
	for _, dir := range append([]string{mainCheckout(l.project)}, inRepository(l.project)...) {
		level = cmp.Or(lookUp[string](settings, "projects", dir, "trust_level"), level)
	}
	return level
}

// codexMainCheckoutHooks counts those that it runs in a linked worktree, in place of the worktree's own.
func codexMainCheckoutHooks(l *loader) {
	for _, dir := range inMainCheckout(l.project) {
		config := join(dir, ".codex", "config.toml")
		l.count(config, l.document(config), keys{shared: true, gates: []string{"hooks"}})
		l.settings(join(dir, ".codex", "hooks.json"), allGates)
	}
}

// codexOverrides reads each -c key=value. A value that is not TOML is text.
func codexOverrides(args arguments) table {
	var overrides table
	for _, pair := range args.values("-c", "--config") {
		document, err := parse([]byte(pair), true)
		if err != nil {
			key, value, _ := strings.Cut(pair, "=")
			document, err = parse([]byte(key+"="+strconv.Quote(value)), true)
		}
		if err != nil {
			document = table{pair: true}
		}
		overrides = merge(overrides, document)
	}
	return overrides
}

// codexFolders are those that may hold its settings.
func codexFolders(l *loader) []string {
	folders := []string{codexManaged(), codexHome()}
	for _, dir := range inRepository(l.project) {
		folders = append(folders, join(dir, ".codex"))
	}
	return folders
}

func codexFiles(l *loader, settings table) {
	names := codexProjectFiles(settings)
	l.instructions(codexHome(), codexOwnFiles...)
	l.folders(home(), ".agents/skills")
	for _, dir := range inRepository(l.project) {
		l.instructions(dir, names...)
		l.folders(dir, ".agents/skills")
	}
	for _, folder := range codexFolders(l) {
		l.folders(folder, "skills", "agents")
		l.settings(join(folder, "hooks.json"), allGates)
		for _, path := range children(join(folder, "rules"), "*.rules") {
			l.text(l.gates, path)
		}
		// The path starts in the folder of whichever file gave it.
		l.text(l.agent, resolve(folder, lookUp[string](settings, "model_instructions_file")))
	}
	l.text(l.agent, resolve(l.project, lookUp[string](settings, "model_instructions_file")))
}
