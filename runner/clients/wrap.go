package clients

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/settings"
)

// Wrapped is a server that now goes through the proxy.
type Wrapped struct {
	// Server is its entry for canary.yaml, which holds no secret.
	Server settings.Server
	// Command is all that the client will run.
	Command []string
}

// Runs reports whether the entry starts one of canary's own commands, such as "proxy", on a workspace.
func (e Entry) Runs(command string) bool {
	return len(e.Args) >= 3 && e.Args[0] == "-C" && e.Args[2] == command
}

// Wrap puts the proxy in front of the named servers, or of all. Canary is the command that runs canary on the workspace.
// The client's own settings for each server, such as its approvals, stay, because they are what is under test.
func (c *Config) Wrap(canary, names []string) ([]Wrapped, error) {
	entries, err := c.Entries()
	if err != nil {
		return nil, err
	}
	known := slices.Sorted(maps.Keys(entries))
	if len(names) == 0 {
		names = known
	}
	var wrapped []Wrapped
	for _, name := range names {
		e, ok := entries[name]
		if !ok {
			return nil, fmt.Errorf("%s has no server %q; it has: %s", c.Path, name, strings.Join(known, ", "))
		}
		if e.Runs("proxy") || e.Runs("serve") {
			continue
		}
		w, e, err := c.throughProxy(canary, name, e)
		if err != nil {
			return nil, err
		}
		if err := c.replace(name, e); err != nil {
			return nil, err
		}
		wrapped = append(wrapped, w)
	}
	return wrapped, nil
}

func (c *Config) throughProxy(canary []string, name string, e Entry) (Wrapped, Entry, error) {
	w := Wrapped{Server: settings.Server{Name: name}, Command: slices.Concat(canary, []string{"proxy", "--name", name})}
	if e.Command != "" {
		upstream := append([]string{e.Command}, e.Args...)
		if !holdsSecret(upstream) {
			w.Server.Command = upstream
		}
		w.Command = slices.Concat(w.Command, []string{"--"}, upstream)
		return w, c.stdio(e, w.Command), nil
	}
	url := cmp.Or(take[string](e, "httpUrl"), take[string](e, "url"), take[string](e, "serverUrl"))
	if url == "" || e.Type == "sse" {
		return w, e, fmt.Errorf("server %q is neither a command nor a streamable HTTP URL; name the servers to wrap with --server", name)
	}
	if !holdsSecret([]string{url}) {
		w.Server.URL = url
	}
	w.Command = append(w.Command, "--url", url)
	e = c.stdio(e, w.Command)
	w.Server.Headers = moveHeaders(e, name)
	return w, e, nil
}

// holdsSecret errs toward yes: the only cost is that `status --live` cannot start that server by itself.
func holdsSecret(words []string) bool {
	text := strings.Join(words, "=")
	return secret.Redact(text) != text || regexp.MustCompile(`(?i)key|token|secret|passw|auth|[a-z0-9_-]{32}`).MatchString(text)
}

// moveHeaders turns an HTTP entry's headers into variables of the proxy's, so that their values stay in the client's config.
func moveHeaders(e Entry, server string) (headers []settings.Header) {
	values := take[map[string]string](e, "headers")
	if values == nil {
		values = take[map[string]string](e, "http_headers")
	}
	env := map[string]string{}
	maps.Copy(env, take[map[string]string](e, "env"))
	for _, header := range slices.Sorted(maps.Keys(values)) {
		variable := strings.ToUpper(regexp.MustCompile(`\W`).ReplaceAllString("MCP_"+server+"_"+header, "_"))
		env[variable] = values[header]
		headers = append(headers, settings.Header{Name: header, Env: variable})
	}
	if len(env) > 0 {
		put(e, "env", env)
	}

	// Codex names variables itself, and passes a server only those listed.
	passed := take[[]string](e, "env_vars")
	if variable := take[string](e, "bearer_token_env_var"); variable != "" {
		headers, passed = append(headers, settings.Header{Name: "Authorization", Env: variable, Prefix: "Bearer"}), append(passed, variable)
	}
	named := take[map[string]string](e, "env_http_headers")
	for _, header := range slices.Sorted(maps.Keys(named)) {
		headers, passed = append(headers, settings.Header{Name: header, Env: named[header]}), append(passed, named[header])
	}
	if len(passed) > 0 {
		put(e, "env_vars", passed)
	}
	return headers
}

// Unwrap takes the proxy out from before every server, and returns their names. Other changes since Wrap stay.
func (c *Config) Unwrap() (names []string, err error) {
	entries, err := c.Entries()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		if !e.Runs("proxy") {
			continue
		}
		if dashes := slices.Index(e.Args, "--"); dashes >= 0 && dashes+1 < len(e.Args) {
			e.Command, e.Args = e.Args[dashes+1], e.Args[dashes+2:]
		} else if e, err = c.beforeWrap(name); err != nil {
			return nil, err
		}
		if err := c.replace(name, e); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

func (c *Config) beforeWrap(name string) (Entry, error) {
	for _, path := range c.backups() {
		old := *c
		old.data, _ = textio.ReadFile(path)
		entries, _ := old.Entries()
		if e, ok := entries[name]; ok && !e.Runs("proxy") {
			return e, nil
		}
	}
	return Entry{}, fmt.Errorf("no backup beside %s shows server %q as it was; put its URL back by hand", c.Path, name)
}
