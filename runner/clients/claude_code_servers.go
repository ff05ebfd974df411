package clients

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
)

func claudeServers(l *loader, layers []table) {
	// Besides servers and what is read here, this file holds the client's counters, caches and login.
	state := l.settings(claudeState(), keys{shared: true, ignored: claudeKeys.ignored, agent: []string{"env"}})
	if claudeReads(l, ScopeUser) {
		l.declare(serversIn(ScopeUser, claudeState(), state, "mcpServers")...)
	}
	// What is noted under a subfolder or a linked worktree switches off no server.
	own := lookUp[table](state, "projects", filepath.ToSlash(claudeProjectKey(l)))
	if claudeReads(l, ScopeProject) {
		claudeProjectServers(l, append(layers, own))
	}
	for _, dir := range claudeProjects(l) {
		if claudeReads(l, ScopeLocal) {
			l.declare(serversIn(ScopeLocal, claudeState(), state, "projects", filepath.ToSlash(dir), "mcpServers")...)
		}
	}
	claudeOverridingServers(l)
	l.pinned = slices.ContainsFunc(layers, claudePinsServers)
	l.otherProjects = slices.Sorted(maps.Keys(lookUp[table](state, "projects")))
	l.serversOf = func(project string) []declared {
		path := join(project, ".mcp.json")
		local := serversIn(ScopeLocal, claudeState(), state, "projects", project, "mcpServers")
		return append(local, serversIn(ScopeProject, path, l.document(path), "mcpServers")...)
	}
	l.disable(texts(own, "disabledMcpServers")...)

	var allowed []string
	for _, dir := range claudeProjects(l) {
		allowed = append(allowed, texts(state, "projects", filepath.ToSlash(dir), "allowedTools")...)
	}
	if len(allowed) > 0 {
		l.gates.add(l.source(claudeState(), digestOf(allowed)))
	}
	l.trust(claudeTrust(l, state))
}

// claudeTrust says whether the project is trusted and, for a linked worktree, whether its main checkout is.
func claudeTrust(l *loader, state table) string {
	isTrusted := func(dir string) bool {
		return lookUp[bool](state, "projects", filepath.ToSlash(dir), "hasTrustDialogAccepted")
	}
	level := strconv.FormatBool(slices.ContainsFunc(downTo(l.project), isTrusted))
	if main := mainCheckout(l.project); main != "" {
		level += " " + strconv.FormatBool(isTrusted(main))
	}
	return level
}

func claudePinsServers(settings table) bool {
	rules := slices.Concat(lookUp[[]any](settings, "allowedMcpServers"), lookUp[[]any](settings, "deniedMcpServers"))
	return slices.ContainsFunc(rules, func(rule any) bool {
		fields, _ := rule.(table)
		return fields["serverName"] == nil
	})
}

// claudeProjectServers counts a server that nobody has approved yet too, since a headless run loads it.
func claudeProjectServers(l *loader, layers []table) {
	var refused []string
	for _, layer := range layers {
		refused = append(refused, texts(layer, "disabledMcpjsonServers")...)
	}
	for _, dir := range downTo(l.project) {
		path := join(dir, ".mcp.json")
		document := l.settings(path, keys{ignored: []string{"mcpServers", "$schema"}})
		for _, server := range serversIn(ScopeProject, path, document, "mcpServers") {
			if !slices.Contains(refused, server.name) {
				l.declare(server)
			}
		}
	}
}

func claudeOverridingServers(l *loader) {
	if l.args.has("--strict-mcp-config") {
		clear(l.servers)
		l.beside = slices.DeleteFunc(l.beside, func(d declared) bool { return !d.outlastsFlags })
	}
	for _, value := range l.args.lists("--mcp-config") {
		path, document := l.fileOrJSON("--mcp-config", value)
		l.declare(serversIn(ScopeFlag, path, document, "mcpServers")...)
	}
	if path := join(claudeManaged(), "managed-mcp.json"); exists(path) {
		clear(l.servers)
		l.serverFile(ScopeManaged, path, "mcpServers")
	}
	for _, path := range claudeManagedFiles() {
		l.declare(serversIn(ScopeManaged, path, l.document(path), "managedMcpServers")...)
	}
}

// claudeSubAgents declares the servers of sub-agents. Only the user's and a project's yield to --strict-mcp-config.
func claudeSubAgents(l *loader) {
	for _, folder := range claudeFolders(l) {
		read := func() { l.subAgents(ScopeAgent, join(folder, "agents")) }
		if within(claudeManaged(), folder) {
			l.outlastingFlags(read)
		} else {
			read()
		}
	}
	l.outlastingFlags(func() {
		for _, value := range l.args.values("--agents") {
			path, agents := l.fileOrJSON("--agents", value)
			for _, name := range slices.Sorted(maps.Keys(agents)) {
				l.agentServers(ScopeAgent, path, lookUp[table](agents, name), name)
			}
		}
	})
}

func claudeConnectors(l *loader, env variables) {
	const variable = "ENABLE_CLAUDEAI_MCP_SERVERS"
	loggedIn := l.document(claudeState())["oauthAccount"] != nil
	if loggedIn && env[variable] != "false" && !l.args.has("--strict-mcp-config") {
		l.connectorsOff = "set " + variable + "=false"
	}
}
