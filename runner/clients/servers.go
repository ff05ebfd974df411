package clients

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// The scopes of a server.
const (
	ScopeUser      = "user"
	ScopeLocal     = "local" // the user's own, for one project
	ScopeProject   = "project"
	ScopePlugin    = "plugin"
	ScopeExtension = "extension"
	ScopeManaged   = "managed"
	ScopeFlag      = "flag"
)

// Server is an MCP server that a client would load.
type Server struct {
	// Path is the file that holds the entry, or the flag.
	Name, Scope, Path string
	// Home is true where Path is outside the project.
	Home bool
	// Entry may hold secrets. It is never stored or printed.
	Entry Entry `json:"-"`
	Route

	// Keys lead to the entry in its file.
	Keys []string
	// Project is the folder in which the client starts the server, if that is known.
	Project string

	fields table
	rules  entryRules
	// pinned is true where settings go by the command or URL of servers.
	pinned bool
}

// declared is a server's entry as a file has it.
type declared struct {
	name, scope, path string
	// at is the keys that lead to the entry in the file.
	at     []string
	fields table
}

// serversIn lists the entries under the keys at, in the document at path.
func serversIn(scope, path string, document table, at ...string) []declared {
	entries := lookUp[table](document, at...)
	var servers []declared
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if fields, ok := entries[name].(table); ok {
			servers = append(servers, declared{name, scope, path, append(slices.Clip(at), name), fields})
		}
	}
	return servers
}

// declare adds servers. Each replaces an earlier one of its name.
func (l *loader) declare(servers ...declared) {
	for _, server := range servers {
		l.servers[server.name] = server
	}
	l.all = append(l.all, servers...)
}

// serverFile reads a file that is there for its servers, which lie under key.
func (l *loader) serverFile(scope, path, key string) {
	document := l.settings(path, keys{ignored: []string{key, "$schema", "inputs"}})
	l.declare(serversIn(scope, path, document, key)...)
}

func (l *loader) disable(names ...string) {
	for _, name := range names {
		delete(l.servers, name)
	}
}

// transportKeys say how a server is reached. Any other key of an entry may be a gate.
var transportKeys = []string{
	"type", "command", "args", "cwd", "env", "env_vars", "envFile", "url", "httpUrl", "serverUrl",
	"headers", "http_headers", "env_http_headers", "bearer_token_env_var", "headersHelper", "oauth",
	"timeout", "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "required",
	"description", "enabled", "disabled", "gallery", "version",
}

// Disabled reports whether the entry itself switches the server off.
func (s Server) Disabled() bool { return s.fields["enabled"] == false || s.fields["disabled"] == true }

func (d declared) server(rules entryRules, project string) Server {
	server := Server{
		Name: d.name, Scope: d.scope, Path: d.path, Home: filepath.IsAbs(d.path) && !within(project, d.path),
		Keys: d.at, Project: project, fields: d.fields, rules: rules,
	}
	entry, err := entryOf(d.fields)
	if err != nil {
		server.Address = digestOf(d.fields)
		return server
	}
	server.Entry, server.Address = entry, entry.address()
	if own, ok := entry.throughCanary(); ok {
		folder := cmp.Or(resolve(project, lookUp[string](d.fields, "cwd")), project, ".")
		server.Via, server.ProxyName = own.via, own.name
		server.Workspace = resolve(folder, cmp.Or(own.workspace, "."))
		server.FollowsClient = !d.fixesWorkspace(own, project)
	}
	return server
}

// fixesWorkspace reports whether the entry leads to one workspace wherever the client is started: by an absolute path,
// or because only one project has the entry.
func (d declared) fixesWorkspace(own ownCommand, project string) bool {
	isAbsolute := func(path string) bool { return filepath.IsAbs(resolve("", path)) }
	if isAbsolute(own.workspace) || isAbsolute(lookUp[string](d.fields, "cwd")) {
		return true
	}
	isProjectsOwn := d.scope == ScopeLocal || d.scope == ScopeFlag || within(project, d.path)
	return project != "" && isProjectsOwn
}

func (l *loader) server(d declared) Server {
	server := d.server(l.rules, l.project)
	server.pinned = l.pinned
	return server
}

// finishServers lists the servers that are switched on, and counts their own approval keys.
func (l *loader) finishServers() []Server {
	var servers []Server
	for _, name := range slices.Sorted(maps.Keys(l.servers)) {
		server := l.server(l.servers[name])
		if server.Disabled() {
			continue
		}
		server.learnCredentials()
		servers = append(servers, server)
		if approvals := approvalKeys(server.fields); len(approvals) > 0 {
			source := l.source(server.Path, digestOf(approvals))
			source.Name = "server " + name + " in " + source.Name
			l.gates.add(source)
		}
	}
	return servers
}

// Declared lists the entries that the client has for project, or for any other project that it has on record,
// whether it would load them or not.
func (c Client) Declared(project string) []Server {
	l := c.read(project, nil)
	var servers []Server
	for _, d := range l.all {
		servers = append(servers, l.server(d))
	}
	for _, other := range l.otherProjects {
		for _, d := range l.serversOf(other) {
			server := d.server(l.rules, filepath.FromSlash(other))
			server.pinned = l.pinned
			if !slices.ContainsFunc(servers, server.IsAt) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// IsAt reports whether both are the same entry of the same file.
func (s Server) IsAt(other Server) bool {
	return slices.Equal(s.Keys, other.Keys) && realPath(s.Path) == realPath(other.Path)
}

func approvalKeys(fields table) table {
	approvals := maps.Clone(fields)
	maps.DeleteFunc(approvals, func(key string, _ any) bool { return slices.Contains(transportKeys, key) })
	if strings.Join(texts(fields, "tools"), " ") == "*" {
		delete(approvals, "tools") // as without the key
	}
	return approvals
}

// declareWeaker adds servers that give way to those of their name that are there already.
func (l *loader) declareWeaker(servers []declared) {
	for _, server := range servers {
		if _, taken := l.servers[server.name]; !taken {
			l.declare(server)
		}
	}
}

// IsOfProject reports whether the entry was found for the project in dir.
func (s Server) IsOfProject(dir string) bool { return realPath(s.Project) == realPath(dir) }
