package clients

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/runner/settings"
)

// The scopes of a server.
const (
	ScopeUser      = "user"
	ScopeLocal     = "local" // the user's own, for one project
	ScopeProject   = "project"
	ScopePlugin    = "plugin"
	ScopeExtension = "extension"
	ScopeAgent     = "sub-agent"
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
	fixed
}

// fixed says why canary cannot change an entry in its place, and whether the client's flags fail to beat it too.
type fixed struct {
	whyFixed      string
	outlastsFlags bool
}

// declared is a server's entry as a file has it.
type declared struct {
	name, scope, path string
	// at is the keys that lead to the entry in the file.
	at     []string
	fields table
	fixed
}

// serversIn lists the entries under the keys at, in the document at path.
func serversIn(scope, path string, document table, at ...string) []declared {
	entries := lookUp[table](document, at...)
	var servers []declared
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if fields, ok := entries[name].(table); ok {
			keys := append(slices.Clip(at), name)
			servers = append(servers, declared{name: name, scope: scope, path: path, at: keys, fields: fields})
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

// serverFile reads a file that is there for its servers, which lie under key. It has no rank over earlier files.
func (l *loader) serverFile(scope, path, key string) {
	document := l.settings(path, keys{ignored: []string{key, "$schema", "inputs"}})
	l.declareUnranked(serversIn(scope, path, document, key)...)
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

// switches are the keys, with their values, by which one client or another switches an entry off.
var switches = map[string]bool{"enabled": false, "disabled": true}

// Disabled reports whether the entry itself switches the server off, by a key that its client is known to honour.
func (s Server) Disabled() bool { return s.rules.offKey != "" && s.saysOff(s.rules.offKey) }

func (s Server) saysOff(key string) bool { return s.fields[key] == switches[key] }

// IdleSwitch is the key by which the entry seems to be off, though its client may well load it, or "".
func (s Server) IdleSwitch() string {
	for _, key := range slices.Sorted(maps.Keys(switches)) {
		if s.saysOff(key) && !s.Disabled() {
			return key
		}
	}
	return ""
}

func (d declared) server(rules entryRules, project string) Server {
	server := Server{
		Name: d.name, Scope: d.scope, Path: d.path, Home: filepath.IsAbs(d.path) && !within(project, d.path),
		Keys: d.at, Project: project, fields: d.fields, rules: rules, fixed: d.fixed,
	}
	entry, err := entryOf(d.fields)
	if err != nil {
		server.Address = digestOf(d.fields)
		return server
	}
	server.Entry, server.Address = entry, entry.address()
	if own, ok := entry.throughCanary(); ok {
		server.Via, server.ProxyName = own.via, own.name
		server.Workspace, server.FollowsClient = d.workspace(own, rules, project)
	}
	return server
}

// workspace is the folder that an entry of canary's works in. It is a guess unless the entry leads there wherever the
// client is started: by an absolute path, or because only one project has the entry. No shell fills in a ~.
func (d declared) workspace(own ownCommand, rules entryRules, project string) (folder string, isGuess bool) {
	cwd := ""
	if rules.honoursFolder {
		cwd = lookUp[string](d.fields, "cwd")
	}
	folder = settings.Path(settings.Path(project, cwd), own.workspace)
	if filepath.IsAbs(own.workspace) || filepath.IsAbs(cwd) {
		return folder, false
	}
	isProjectsOwn := d.scope == ScopeLocal || d.scope == ScopeFlag || within(project, d.path)
	return cmp.Or(folder, "."), project == "" || !isProjectsOwn || !rules.startsInProject
}

func (l *loader) server(d declared) Server {
	server := d.server(l.rules, l.project)
	server.pinned = l.pinned
	return server
}

// finishServers lists the servers that are switched on, and counts their own approval keys.
func (l *loader) finishServers() []Server {
	var servers []Server
	all := l.withBeside()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		server := l.server(all[name])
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
	for _, d := range l.beside {
		if server := l.server(d); !slices.ContainsFunc(servers, server.IsAt) {
			servers = append(servers, server)
		}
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
