package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// ErrNoServer means that neither the command line nor the settings say which server is meant.
var ErrNoServer = errors.New("give a server: a command after --, a --url, or the --name of one in " + settings.FileName)

// ErrNoAddress means that a server has a name, but neither the settings nor the client say how to reach it.
var ErrNoAddress = errors.New("neither " + settings.FileName + " nor the client's config has its command or url")

// Resolve completes a server from a command line with its entry in the settings of the workspace in dir, which is
// found by name, or else by command or URL. A server that the settings do not know has no gate. Where neither gives
// a command or URL, it comes from the client's own entry, so the result may hold secrets: never store or print it.
//
// TestAccount is true in the result only if the server is still the one of which that was said.
func Resolve(dir string, s settings.Settings, given settings.Server) (settings.Server, error) {
	server, err := inSettings(dir, s, given)
	if err != nil {
		return server, err
	}
	bound := readBinding(dir, server.Name)
	if !server.Addressed() {
		server, err = fromClient(dir, s, server, bound)
		if _, known := s.Server(server.Name); !known && errors.Is(err, ErrNoAddress) {
			return server, fmt.Errorf("%s has no server %q; add it under `servers`, or give its command or --url",
				settings.FileName, server.Name)
		}
		if err != nil {
			return server, fmt.Errorf("server %q cannot be reached: %w", server.Name, err)
		}
	}
	if server.TestAccount {
		server.TestAccount = CheckTestAccount(dir, s, server.Name) == nil && runsAsBound(dir, server, given.Addressed())
	}
	return server, nil
}

// inSettings lays what a command line gives over what the settings say.
func inSettings(dir string, s settings.Settings, given settings.Server) (settings.Server, error) {
	if given.Name == "" && !given.Addressed() {
		return given, ErrNoServer
	}
	if given.Name == "" {
		name, err := nameByAddress(dir, s, given)
		if err != nil {
			return given, err
		}
		given.Name = name
	}
	known, ok := s.Server(given.Name)
	if !ok {
		return given, nil
	}
	if given.Addressed() && known.Addressed() && !known.SameAddress(given) {
		// What was said of one server does not hold for another that has taken its name.
		// Its gate only forbids, and stays.
		known.TestAccount = false
		if len(known.Headers) > 0 && known.URL != "" && origin(known.URL) != origin(given.URL) {
			return given, fmt.Errorf(
				"the headers of %q in %s are for another address; make its url there the same as this one",
				known.Name,
				settings.FileName,
			)
		}
	}
	if given.Addressed() {
		known.Command, known.URL = given.Command, given.URL
	}
	known.Headers = slices.Concat(known.Headers, given.Headers)
	return known, nil
}

func nameByAddress(dir string, s settings.Settings, given settings.Server) (string, error) {
	if i := slices.IndexFunc(s.Servers, given.SameAddress); i >= 0 {
		return s.Servers[i].Name, nil
	}
	names := namesInClient(dir, s, given)
	if len(names) == 1 {
		return names[0], nil
	}
	if len(names) > 1 {
		return "", fmt.Errorf("the servers %q have the same command or url; say which this is with --name", names)
	}
	name := nameOf(given)
	// Another server's name would bring its overlays and replace its tool list.
	if _, taken := s.Server(name); taken {
		return "", fmt.Errorf("%s has another server named %q; say which this is with --name", settings.FileName, name)
	}
	return name, nil
}

// namesInClient finds the servers of the settings whose address is only in the client's config, and is the given one.
func namesInClient(dir string, s settings.Settings, given settings.Server) (names []string) {
	for _, known := range s.Servers {
		if known.Addressed() {
			continue
		}
		// An entry that could not be started from here still has its address.
		server, _ := fromClient(dir, s, known, readBinding(dir, known.Name))
		if given.SameAddress(server) {
			names = append(names, known.Name)
		}
	}
	return names
}

// fromClient gives a server the command or URL, variables and folder of its entry in the client's config.
func fromClient(dir string, s settings.Settings, server settings.Server, bound binding) (settings.Server, error) {
	entries := clientEntries(dir, s, server.Name, bound)
	if len(entries) == 0 {
		return server, ErrNoAddress
	}
	return FromEntry(server, entries[0])
}

// FromEntry gives a server of the settings the way to it that a client's entry has. The result may hold secrets.
func FromEntry(server settings.Server, entry clients.Server) (settings.Server, error) {
	launch, err := entry.Launch()
	if errors.Is(err, clients.ErrNoAddress) {
		return server, ErrNoAddress
	}
	server.Command, server.URL, server.Dir = launch.Command, launch.URL, launch.Dir
	server.Env = slices.Concat(launch.Env, server.Env)
	server.Headers = slices.Concat(server.Headers, launch.Headers)
	return server, cmp.Or(err, checkProgram(server))
}

// clientEntries finds the entry that was wrapped for a server, and those that the client loads for it now.
func clientEntries(dir string, s settings.Settings, name string, bound binding) []clients.Server {
	var entries []clients.Server
	if entry, ok := bound.entry(dir); ok {
		entries = append(entries, entry)
	}
	here, _ := os.Getwd() // for the proxy, this is where the client was started
	var plain []clients.Server
	for _, project := range slices.Compact([]string{cmp.Or(s.ProjectDir(dir), here), here}) {
		for _, entry := range clients.Find(cmp.Or(s.Client, bound.Client)).Load(project, s.Headless.Args).Servers {
			if entry.Via == clients.ViaProxy && entry.ProxyName == name && entry.ServesWorkspace(dir) {
				entries = append(entries, entry)
			} else if entry.Via != clients.ViaProxy && entry.Name == name {
				plain = append(plain, entry)
			}
		}
	}
	if len(entries) == 0 {
		return plain
	}
	return entries
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// launchers are the words of a command that come before the server's own name.
var launchers = []string{
	"npx", "bunx", "pnpm", "dlx", "uvx", "uv", "pipx", "run", "node", "bun", "deno", "python", "python3", "docker",
	"env", "cmd",
}

// nameOf names a server after its host, or its program or package.
func nameOf(s settings.Server) string {
	if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		return u.Hostname()
	}
	for _, word := range s.Command {
		name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(word, `\`, "/")), "@")
		name = strings.TrimSuffix(name, path.Ext(name))
		isOption := strings.HasPrefix(word, "-") || strings.ContainsAny(word, "= ")
		if name != "" && !isOption && !slices.Contains(launchers, name) {
			return name
		}
	}
	return "server"
}
