package clients

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
)

// This file is about the servers that a client may load beside those of its list, from places where canary changes
// nothing. No entry of the list replaces one or switches it off.

// Why such a server can get neither a twin nor the proxy, each with the way out.
const (
	moveIt    = "move its entry to the client's list of servers, or take it out"
	ofAnAgent = "it is a sub-agent's own; " + moveIt
	notListed = "it is set apart from the client's list of servers; " + moveIt
	unclear   = "canary cannot tell what it starts; take it out for the test"
	namesake  = "another file has an entry of this name, and the client may load either; rename one, or take it out"
)

func (l *loader) declareBeside(why string, servers ...declared) {
	for _, server := range servers {
		server.whyFixed = why
		isSame := func(other declared) bool { return other.path == server.path && slices.Equal(other.at, server.at) }
		if !slices.ContainsFunc(l.beside, isSame) {
			l.beside = append(l.beside, server)
		}
	}
}

// declareUnknown notes something that may give the agent tools, in a form that canary cannot read.
func (l *loader) declareUnknown(scope, path, name string) {
	l.declareBeside(unclear, declared{name: name, scope: scope, path: path, at: []string{name}, fields: table{}})
}

// declareUnranked is declare where it is not certain which of two entries with one name the client takes.
func (l *loader) declareUnranked(servers ...declared) {
	for _, server := range servers {
		earlier, taken := l.servers[server.name]
		if taken && realPath(earlier.path) != realPath(server.path) {
			l.declareBeside(namesake, earlier)
		}
		l.declare(server)
	}
}

var notInServerName = lazy.Regexp(`[^\w-]+`)

// withBeside is all the servers by name. One whose name is taken is named after its file too.
func (l *loader) withBeside() map[string]declared {
	servers := maps.Clone(l.servers)
	for _, server := range l.beside {
		for servers[server.name].fields != nil {
			server.name += "-of-" + stem(server.path)
		}
		servers[server.name] = server
	}
	return servers
}

// stem is a file's name without its ending, in the letters that every client takes in a server's name.
func stem(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return strings.Trim(notInServerName().ReplaceAllString(name, "-"), "-")
}

// CheckPlace says why the entry cannot be swapped where it stands, if it is apart from the client's list.
// With flags, it speaks only of one that the client's command line cannot keep out either.
func (s Server) CheckPlace(withFlags bool) error {
	if s.whyFixed == "" || withFlags && !s.outlastsFlags {
		return nil
	}
	return errors.New(s.whyFixed)
}

// outlastingFlags marks the servers that read declares beside the list as beyond the reach of the client's flags.
func (l *loader) outlastingFlags(read func()) {
	earlier := len(l.beside)
	read()
	for i := earlier; i < len(l.beside); i++ {
		l.beside[i].outlastsFlags = true
	}
}
