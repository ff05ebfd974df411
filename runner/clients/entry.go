package clients

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"gopkg.in/yaml.v3"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/settings"
)

// Entry is one server in a client's config. Keys that canary has no use for are kept as they are.
type Entry struct {
	Type    string                    `json:"type,omitempty"`
	Command string                    `json:"command,omitempty"`
	Args    []string                  `json:"args,omitzero"`
	Rest    map[string]jsontext.Value `json:",embed"`
}

func entryOf(fields table) (e Entry, err error) {
	encoded, err := jsonx.Encode(fields)
	if err != nil {
		return e, err
	}
	return e, jsonx.Decode(encoded, &e)
}

func (e Entry) fields() (fields table, err error) {
	encoded, err := jsonx.Encode(e)
	if err != nil {
		return nil, err
	}
	// YAML reads JSON and, unlike the JSON decoder, keeps whole numbers whole, as TOML needs them.
	return fields, yaml.Unmarshal(encoded, &fields)
}

// URL is the address of a remote server, under any client's key for it.
func (e Entry) URL() string { return cmp.Or(e.text("httpUrl"), e.text("url"), e.text("serverUrl")) }

func (e Entry) text(key string) string {
	var text string
	_ = jsonx.Decode(e.Rest[key], &text) // any other type counts as absent
	return text
}

// ownCommand is a command line of canary's, taken apart.
type ownCommand struct {
	via, workspace, name string
	// flags are the words before --, and upstream those after it.
	flags    arguments
	upstream []string
}

// throughCanary reads an entry that starts canary's proxy, portal or twin.
func (e Entry) throughCanary() (ownCommand, bool) {
	if !isCanary(e.Command) {
		return ownCommand{}, false
	}
	own := ownCommand{flags: e.Args}
	if dashes := slices.Index(e.Args, "--"); dashes >= 0 {
		own.flags, own.upstream = e.Args[:dashes], slices.Clone(e.Args[dashes+1:])
	}
	own.workspace = own.flags.last("-C", "--dir")
	own.name = own.flags.last("--name", "--twin")
	switch command := subcommand(own.flags); {
	case command == "proxy":
		own.via = ViaProxy
	case command == "serve" && own.flags.has("--twin"):
		own.via = ViaTwin
	case command == "serve":
		own.via = ViaPortal
	}
	return own, own.via != ""
}

func (own ownCommand) headers() []settings.Header {
	var headers []settings.Header
	for _, pair := range own.flags.values("--header-env") {
		name, variable, _ := strings.Cut(pair, "=")
		headers = append(headers, settings.Header{Name: name, Env: variable})
	}
	if variable := own.flags.last("--bearer-env"); variable != "" {
		headers = append(headers, settings.Bearer(variable))
	}
	return headers
}

// subcommand is the first word that is neither a flag nor the workspace.
func subcommand(words []string) string {
	for i, word := range words {
		isWorkspace := i > 0 && slices.Contains([]string{"-C", "--dir"}, words[i-1])
		if !isWorkspace && !strings.HasPrefix(word, "-") {
			return word
		}
	}
	return ""
}

// isCanary reports whether program is this one, or another copy by its name.
func isCanary(program string) bool {
	name := strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/")))
	if strings.HasPrefix(name, "canary") {
		return true
	}
	self, err := os.Executable()
	return err == nil && realPath(self) == realPath(program)
}

func (e Entry) address() string {
	own, ok := e.throughCanary()
	switch {
	case !ok && e.Command == "":
		return addressOf(settings.Server{URL: e.URL()})
	case !ok:
		return addressOf(settings.Server{Command: append([]string{e.Command}, e.Args...)})
	case len(own.upstream) > 0:
		return Entry{Command: own.upstream[0], Args: own.upstream[1:]}.address()
	case own.flags.has("--url"):
		return addressOf(settings.Server{URL: own.flags.last("--url")})
	case own.via == ViaProxy:
		known, _ := settings.Load(own.workspace, nil) // the proxy cannot start either, and says why
		server, _ := known.Server(own.name)
		return addressOf(server)
	}
	return digestOf([]string{own.via, own.name})
}

func addressOf(server settings.Server) string {
	if len(server.Command) > 0 {
		return digestOf(slices.Concat([]string{"command"}, server.Command))
	}
	return digestOf([]string{"url", server.URL})
}
