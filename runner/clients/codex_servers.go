package clients

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func hasAddress(fields table) bool { return fields["command"] != nil || fields["url"] != nil }

// codexServer merges an entry key by key. It belongs to the last file that says where the server is. A file that the
// client may not read, as in a project that nobody has trusted yet, neither switches off a server nor hides one.
func codexServer(l *loader, server declared, surelyRead bool) {
	earlier, known := l.servers[server.name]
	merged := merge(earlier.fields, server.fields)
	if known && !surelyRead && earlier.fields["enabled"] != false {
		delete(merged, "enabled")
		if hasAddress(earlier.fields) && earlier.address() != (declared{fields: merged}).address() {
			l.declareBeside(namesake, earlier)
		}
	}
	if server.scope == ScopeFlag && hasAddress(server.fields) {
		l.beside = slices.DeleteFunc(l.beside, func(d declared) bool { return d.name == server.name })
	}
	if known && !hasAddress(server.fields) {
		server = earlier
	} else {
		l.declare(server)
	}
	server.fields = merged
	l.servers[server.name] = server
}

func (d declared) address() string { return d.server(entryRules{}, "").Address }

// codexRoleFiles are the sub-agents' files that the settings at path name.
func codexRoleFiles(l *loader, path string, settings table) (files []string) {
	dir := filepath.Dir(path)
	if strings.HasPrefix(path, "-") {
		dir = l.project
	}
	for _, role := range slices.Sorted(maps.Keys(lookUp[table](settings, "agents"))) {
		files = append(files, resolve(dir, lookUp[string](settings, "agents", role, "config_file")))
	}
	return files
}

// codexSubAgents declares the servers in sub-agents' files, each of which is laid over all the other settings.
func codexSubAgents(l *loader, files []string) {
	for _, folder := range codexFolders(l) {
		l.walk(l.agent, join(folder, "agents"), nil, func(path string) {
			if isTOML(path) {
				files = append(files, path)
			}
		})
	}
	l.outlastingFlags(func() {
		for _, path := range files {
			codexSubAgent(l, path)
		}
	})
}

func codexSubAgent(l *loader, path string) {
	if filepath.Base(filepath.Dir(path)) != "agents" { // those have counted already
		l.text(l.agent, path)
	}
	for _, server := range serversIn(ScopeAgent, path, l.document(path), "mcp_servers") {
		listed := l.servers[server.name].fields
		switchesOn := server.fields["enabled"] == true && listed["enabled"] == false
		if hasAddress(server.fields) {
			l.declareBeside(ofAnAgent, server)
		} else if switchesOn {
			server.fields = merge(listed, server.fields)
			l.declareBeside(ofAnAgent, server)
		}
	}
}

func codexPlugins(l *loader, plugins table) {
	for _, id := range slices.Sorted(maps.Keys(plugins)) {
		if lookUp[any](plugins, id, "enabled") == false {
			continue
		}
		name, marketplace, _ := strings.Cut(id, "@")
		for _, dir := range children(join(codexHome(), "plugins", "cache", marketplace, name), "*") {
			l.declareWeaker(l.anyPlugin(dir))
		}
	}
}

// codexConnectors goes by whether there is a login, and reads none.
func codexConnectors(l *loader, settings table) {
	loggedIn := exists(join(codexHome(), "auth.json")) || settings["cli_auth_credentials_store"] != nil
	off := lookUp[any](settings, "features", "apps") == false || slices.Contains(l.args.values("--disable"), "apps")
	if loggedIn && !off {
		l.connectorsOff = "give Codex `--disable apps`, or set features.apps = false in its config"
	}
}
