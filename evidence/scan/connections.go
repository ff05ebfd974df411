package scan

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/canary/canary/internal/secret"
)

// Connection is how a server is reached, from a config or a login. Several may describe one server.
type Connection struct {
	Server  string
	Command []string
	URL     string
	// Credentials map a variable's or header's name to what is the same wherever the credential is: its value, or "$"
	// and its variable.
	// The values are compared, and never shown.
	Credentials map[string]string
	Scopes      []string
}

// AllConnections merges the session's with those in its configs, by server.
func (s Session) AllConnections() map[string]*Connection {
	all := map[string]*Connection{}
	merge := func(c Connection) {
		if all[c.Server] == nil {
			all[c.Server] = &Connection{Server: c.Server, Credentials: map[string]string{}}
		}
		to := all[c.Server]
		if len(c.Command) > 0 {
			to.Command = c.Command
		}
		to.URL = cmp.Or(c.URL, to.URL)
		to.Scopes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(to.Scopes, c.Scopes))))
		for name, value := range c.Credentials {
			if value != "" && secret.IsName(name) {
				to.Credentials[name] = value
			}
		}
	}
	for _, c := range s.Connections {
		merge(c)
	}
	for _, config := range s.Configs {
		for _, c := range config.connections() {
			merge(c)
		}
	}
	return all
}

func (config Config) connections() (connections []Connection) {
	var entries []*entry
	config.eachSetting(func(path []string, value string) {
		at := slices.IndexFunc(path, func(part string) bool { return slices.Contains(serversKeys, part) })
		if at < 0 || at+2 >= len(path) {
			return
		}
		where := path[:at+2]
		if len(entries) == 0 || !slices.Equal(entries[len(entries)-1].where, where) {
			c := Connection{Server: path[at+1], Credentials: map[string]string{}}
			entries = append(entries, &entry{where: where, Connection: c})
		}
		entries[len(entries)-1].set(path[at+2], path[len(path)-1], value)
	})
	for _, e := range entries {
		connections = append(connections, e.reached())
	}
	return connections
}

// entry is one server in a config.
type entry struct {
	Connection
	where []string
	args  []string
}

// set takes one value. Key is the entry's own, and last the innermost under it.
func (e *entry) set(key, last, value string) {
	switch {
	case key == "command":
		e.Command = append(e.Command, value)
	case key == "args":
		e.args = append(e.args, value)
	case key == "url", key == "httpUrl", key == "serverUrl":
		e.URL = value
	case last == "scopes", last == "scope":
		e.Scopes = append(e.Scopes, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
	case key == "bearer_token_env_var", key == "env_vars", key == "env_http_headers":
		e.Credentials[value] = "$" + value
	case key == "env", key == "headers", key == "http_headers":
		e.Credentials[last] = variableMarks.Replace(value)
	}
}

// reached is the server that the entry leads to, also through canary's proxy.
func (e *entry) reached() Connection {
	c := e.Connection
	c.Command = slices.Concat(e.Command, e.args)
	if IsCanary(c.Command, "proxy") {
		c.Command = nil
		c.URL = partAfter(e.args, "--url")
		if dashes := slices.Index(e.args, "--"); dashes >= 0 {
			c.Command = e.args[dashes+1:]
		}
	}
	return c
}

// IsCanary reports a command line that starts one of canary's own commands.
func IsCanary(command []string, name string) bool {
	i := slices.Index(command, name)
	return i > 0 && i <= 3 && strings.Contains(command[0], "canary")
}

// variableMarks reduces the ways of writing one value or variable to one.
var variableMarks = strings.NewReplacer("Bearer ", "", "${env:", "$", "${", "$", "}", "")

// Host is where a remote server is, also behind a local bridge.
func (c *Connection) Host() string {
	for _, word := range append([]string{c.URL}, c.Command...) {
		if u, err := url.Parse(word); err == nil && strings.HasPrefix(u.Scheme, "http") && u.Host != "" {
			return u.Host
		}
	}
	return ""
}
