package clients

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/canary/canary/internal/textio"
)

// Loaded is what a client loads by itself. Each list is sorted by name.
type Loaded struct {
	// Model and Mode are empty where the files leave them to the client. No digest covers the model.
	Model, Mode string
	// Agent holds instruction files, skills, agents, and settings that shape the agent or its built-in tools.
	Agent []Source
	// Gates holds rules, hooks with the scripts that they run, and each server entry's own approval keys.
	Gates []Source
	// Servers are those that would be loaded, each from the scope that wins. Disabled ones are left out.
	Servers []Server
	// ConnectorsOff says how to switch off the connectors of the account that it is logged in to, if they may be on.
	ConnectorsOff string
	// PushedServers is true if an administrator can add servers through its login, which no file shows.
	PushedServers bool
	// MemoryFolders are where it saves notes for later conversations.
	MemoryFolders []string
	// Hooks are in the order of their files.
	Hooks []Hook
	// Imposed has the file of each key that an administrator set. A variable's key is "env.NAME".
	Imposed map[string]string

	// OtherArgs are the arguments apart from the flags that are known to set only a gate.
	OtherArgs []string
	// SettingsFiles are the paths of the files with settings, rules or servers that were read.
	SettingsFiles []string
	// HomeSettings are those of them that are outside the project and in the home folder, named as a Source is.
	HomeSettings []string
	// MainAgent names the agent that leads the conversation, if it is not the usual one.
	MainAgent string

	project   string
	shortcuts shortcuts
}

// Source is a file, a folder, a flag or a part of one. It holds no secret.
type Source struct {
	// Name is the same on another machine: "~/.claude/CLAUDE.md", or relative to the project.
	Name string
	// Digest does not change with line endings, nor in settings with comments or the order of keys.
	Digest string
	// Telling is as in evidence.Fact, for a source of the agent.
	Telling string
	// Home is true outside the project.
	Home bool
	// Problem says why it could not be read. Digest then covers the raw bytes, or the error.
	Problem string
}

// Load reads what the client would load by itself when started in project, which may be "". Args are the headless
// arguments, which may name more files, a model or a mode. It starts nothing and writes nothing.
func (c Client) Load(project string, args []string) Loaded {
	l := c.read(project, args)
	servers := l.finishServers()
	files := slices.Compact(slices.Sorted(slices.Values(l.settingsFiles)))
	return Loaded{
		project: l.project, Servers: servers, ConnectorsOff: l.connectorsOff, MemoryFolders: l.memory,
		Model: l.model, Mode: l.mode, Agent: l.agentSources(), Gates: l.gates.sorted(),
		Hooks: l.hooks, Imposed: l.imposed, OtherArgs: l.args.without(slices.Concat(modeFlags, l.knownGateFlags)),
		SettingsFiles: files, HomeSettings: l.namesAtHome(files),
		PushedServers: l.pushedServers, MainAgent: l.mainAgent, shortcuts: l.shortcuts,
	}
}

func (l *loader) namesAtHome(paths []string) (names []string) {
	for _, path := range paths {
		if name := l.source(path, "").Name; strings.HasPrefix(name, "~/") {
			names = append(names, name)
		}
	}
	return names
}

func (c Client) read(project string, args []string) *loader {
	l := c.blankLoader(project, args)
	if c.load != nil {
		c.load(l)
	}
	return l
}

func (c Client) blankLoader(project string, args []string) *loader {
	return &loader{
		project: realPath(project), args: args, rules: c.entries,
		agent: sources{}, gates: sources{}, servers: map[string]declared{},
	}
}

// A loader collects what one client loads. Its methods pass over a path that is "" or does not exist.
type loader struct {
	knownGateFlags []string
	project        string
	args           arguments

	model, mode   string
	agent, gates  sources
	telling       telling
	settingsFiles []string
	hooks         []Hook
	imposed       map[string]string
	// servers has the strongest entry so far for each name, and all has every entry that was met.
	servers map[string]declared
	all     []declared
	// beside are those that it may load as well, whatever their names.
	beside        []declared
	connectorsOff string
	pushedServers bool
	memory        []string
	rules         entryRules
	pinned        bool
	mainAgent     string
	shortcuts     shortcuts
	// skills are the files and folders that hold skills or commands.
	skills []string
	// agents are those that hold sub-agents.
	agents []string
	// otherProjects are the folders that the client has on record, and serversOf reads the entries for one of them.
	otherProjects []string
	serversOf     func(project string) []declared
}

// sources are keyed by name, since a file can be reached in several ways.
type sources map[string]Source

func (s sources) add(source Source) { s[source.Name] = source }

func (s sources) sorted() []Source {
	return slices.SortedFunc(maps.Values(s), func(a, b Source) int { return cmp.Compare(a.Name, b.Name) })
}

func (l *loader) setModel(model string) { l.model = cmp.Or(model, l.model) }
func (l *loader) setMode(mode string)   { l.mode = cmp.Or(mode, l.mode) }

// inProject is a path under the project, or "" without one.
func (l *loader) inProject(parts ...string) string { return join(l.project, parts...) }

// source names a path, or a flag that stands in for one.
func (l *loader) source(path, digest string) Source {
	if strings.HasPrefix(path, "-") {
		return Source{Name: path, Digest: digest}
	}
	return Source{Name: filepath.ToSlash(l.portable(path)), Digest: digest, Home: !within(l.project, path)}
}

func (l *loader) portable(path string) string {
	shared := "" // the deepest folder that holds both the project and path
	for _, folder := range downTo(l.project) {
		if within(folder, path) {
			shared = folder
		}
	}
	for _, userFolder := range []string{home(), realPath(home())} {
		nearProject := shared != userFolder && within(userFolder, shared)
		if within(userFolder, path) && !within(l.project, path) && !nearProject {
			relative, _ := filepath.Rel(userFolder, path)
			return filepath.Join("~", relative)
		}
	}
	if shared == "" || shared == filepath.Dir(shared) {
		return path
	}
	relative, _ := filepath.Rel(l.project, path)
	return relative
}

// readFile reads an ordinary file. It reports one that is there and cannot be read to each of the lists.
func (l *loader) readFile(path string, lists ...sources) (data []byte, ok bool) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, false
	}
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not an ordinary file")
	}
	if err == nil {
		data, err = textio.ReadFile(path)
	}
	if err != nil {
		l.problem(path, nil, err, lists...)
	}
	return data, err == nil
}

func (l *loader) problem(path string, data []byte, err error, lists ...sources) {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	source := l.source(path, "")
	source.Problem = strings.ReplaceAll(err.Error(), path, source.Name)
	source.Digest = digest(append([]byte(source.Problem), data...))
	for _, list := range lists {
		list.add(source)
	}
}

// document reads a file of JSON or TOML, and counts nothing of it unless it cannot be read.
func (l *loader) document(path string) table {
	data, ok := l.readFile(path, l.agent, l.gates)
	if !ok {
		return nil
	}
	document, err := parse(data, isTOML(path))
	if err != nil {
		l.problem(path, data, err, l.agent, l.gates)
		return nil
	}
	return document
}

// settings reads a file of settings, and counts its keys.
func (l *loader) settings(path string, k keys) table {
	document := l.document(path)
	if document != nil {
		l.settingsFiles = append(l.settingsFiles, path)
	}
	l.count(path, document, k)
	return document
}

// count adds a document's keys to the agent and the gates. One that holds nothing for either leaves no trace there.
func (l *loader) count(path string, document table, k keys) {
	agent, gates := k.split(document)
	if len(agent) > 0 {
		l.agent.add(l.source(path, digestOf(agent)))
		l.telling.layers = append(l.telling.layers, layer{path, document})
	}
	if len(gates) > 0 {
		l.gates.add(l.source(path, digestOf(gates)))
		l.hookScripts(path, gates)
		l.listHooks(path, lookUp[table](gates, "hooks"))
	}
}

// fileOrJSON reads the value of a flag that takes either. The path is the flag itself for JSON.
func (l *loader) fileOrJSON(flag, value string) (path string, document table) {
	if !strings.HasPrefix(strings.TrimSpace(value), "{") {
		path = resolve(l.project, value)
		return path, l.document(path)
	}
	document, err := parse([]byte(value), false)
	if err != nil {
		l.problem(flag, []byte(value), err, l.agent, l.gates)
	}
	return flag, document
}

// gateFlags counts the flags that are rules, with their values.
func (l *loader) gateFlags(flags ...string) {
	l.knownGateFlags = append(l.knownGateFlags, flags...)
	for _, flag := range flags {
		if l.args.has(flag) {
			l.gates.add(l.source(flag, digestOf(l.args.lists(flag))))
		}
	}
}

const trustSource = "trust in the project"

// TrustMatters reports whether the project has gates or servers of its own, or the user has refused to trust it.
func (l Loaded) TrustMatters() bool {
	isTrust := func(s Source) bool { return s.Name == trustSource }
	isProjects := func(s Server) bool { return s.Scope == ScopeProject }
	return slices.ContainsFunc(l.Gates, isTrust) || slices.ContainsFunc(l.Servers, isProjects)
}

// trust counts whether the project is trusted, but only if it has gates that this decides on:
// clients note down each folder that they are started in.
func (l *loader) trust(level string) {
	for _, gate := range l.gates {
		isInProject := !gate.Home && !strings.HasPrefix(gate.Name, "-")
		if level != "" && (isInProject || l.isOfRepository(gate)) {
			l.gates.add(Source{Name: trustSource, Digest: digestOf(level), Home: true})
			return
		}
	}
}
