package swap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

var errManaged = errors.New("an administrator manages it, which beats the command line")

// claudeFlags give Claude Code a file of servers, and keep out all others, the account's connectors too.
type claudeFlags struct{}

func (claudeFlags) stuck(_ *Swap, entry clients.Server) error {
	if entry.Scope == clients.ScopeManaged {
		return errManaged
	}
	return entry.CheckPlace(true)
}

func (claudeFlags) apply(_ context.Context, s *Swap) error {
	servers := map[string]clients.Entry{}
	for _, entry := range s.kept {
		servers[entry.Name] = entry.Entry
	}
	for name, command := range s.commands() {
		entry, err := s.entries[name].ForTwin(command)
		if err != nil {
			entry = clients.Entry{Command: command[0], Args: command[1:]}
		}
		servers[name] = entry
	}
	folder, err := settings.PrivateFolder(s.Dir, "")
	if err != nil {
		return err
	}
	data, err := jsonx.Encode(map[string]map[string]clients.Entry{"mcpServers": servers})
	if err != nil {
		return err
	}
	path := filepath.Join(folder, "servers.json")
	own := clients.WithoutFlag(clients.WithoutFlag(s.Args, "--mcp-config"), "--strict-mcp-config")
	s.args = slices.Concat(own, []string{"--mcp-config", path, "--strict-mcp-config"})
	// It may hold a test account's entry.
	s.undo = append(s.undo, func() error { return os.RemoveAll(path) })
	return textio.WriteFile(path, data, 0o600)
}

// codexFlags override each of Codex's servers. Overrides merge key by key, so a server keeps its approval rules,
// and one with a URL needs a twin with a URL.
type codexFlags struct{}

// nowhere is a URL for a server that is switched off.
const nowhere = "http://127.0.0.1:0/"

func (codexFlags) stuck(s *Swap, entry clients.Server) error {
	switch {
	case filepath.Base(entry.Path) == "managed_config.toml":
		return errManaged
	case s.needsURL(entry.Name) && s.Host == nil:
		return errors.New("its twin needs a URL, which lasts only while `canary run` does; run without --sheet")
	}
	return entry.CheckPlace(true)
}

func (s *Swap) needsURL(name string) bool {
	entry := s.entries[name]
	return s.twinned[name] != "" && entry.Entry.URL() != "" && entry.Scope != clients.ScopePlugin
}

func (codexFlags) apply(ctx context.Context, s *Swap) error {
	servers := map[string]CodexServer{}
	for _, name := range s.leftOut() {
		servers[name] = CodexServer{Off: true, URL: s.entries[name].Entry.URL()}
	}
	urls, err := s.host(ctx)
	if err != nil {
		return err
	}
	for name, command := range s.commands() {
		entry := s.entries[name]
		servers[name] = CodexServer{
			Command: command, URL: urls[name], Env: entry.NamesIn("env"), Headers: entry.NamesIn("http_headers"),
		}
	}
	s.args = slices.Concat(s.Args, CodexArguments(servers))
	return nil
}

// CodexServer is what becomes of one of Codex's servers: a twin at URL or else by Command, or it is switched off.
type CodexServer struct {
	Off     bool
	URL     string
	Command []string
	// Env and Headers are the names in the real entry's tables, which would otherwise give the twin a credential.
	Env, Headers []string
}

// CodexArguments override each of the servers, and keep out apps, which are the account's connectors, and plugins,
// which start servers of their own.
func CodexArguments(servers map[string]CodexServer) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		entries = append(entries, quoted(name)+"={"+servers[name].override()+"}")
	}
	override := "mcp_servers={" + strings.Join(entries, ",") + "}"
	return []string{"--disable", "apps", "--disable", "plugins", "-c", override}
}

func (s CodexServer) override() string {
	const on = "enabled=true,required=true,"
	switch {
	case s.Off && s.URL != "":
		return "enabled=false,url=" + quoted(nowhere)
	case s.Off:
		return `enabled=false,command="false"`
	case s.URL != "":
		return on + "url=" + quoted(s.URL) + emptied("http_headers", s.Headers)
	}
	return on + fmt.Sprintf("command=%s,args=[%s],env_vars=[]%s",
		quoted(s.Command[0]), quoted(s.Command[1:]...), emptied("env", s.Env))
}

// quoted writes strings of TOML, which are JSON's, with commas between them.
func quoted(texts ...string) string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = string(mcpwire.Quote(text))
	}
	return strings.Join(values, ",")
}

// emptied overrides each value of one of an entry's tables.
func emptied(key string, names []string) string {
	var pairs []string
	for _, name := range names {
		pairs = append(pairs, quoted(name)+`=""`)
	}
	if pairs == nil {
		return ""
	}
	return "," + key + "={" + strings.Join(pairs, ",") + "}"
}

// host serves the twins that need a URL, until the swap is closed.
func (s *Swap) host(ctx context.Context) (urls map[string]string, err error) {
	handlers := map[string]http.Handler{}
	for name, server := range s.twinned {
		if !s.needsURL(name) {
			continue
		}
		serve, twin, err := s.Host(ctx, server)
		if err != nil {
			return nil, err
		}
		bridge := mcpserve.NewBridge(serve)
		handlers[name] = bridge
		s.undo = append(s.undo, func() error {
			bridge.Close()
			return twin.Close()
		})
	}
	if len(handlers) == 0 {
		return nil, nil
	}
	endpoint, err := mcpserve.ListenUnderSecret(ctx, "0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- endpoint.ServeEach(ctx, handlers) }()
	s.undo = append(s.undo, func() error {
		stop()
		<-stopped
		return nil
	})
	urls = map[string]string{}
	for name := range handlers {
		urls[name] = endpoint.URLOf(name)
	}
	return urls, nil
}

// isSwitchedOffOrHosted covers what the flags do to Codex, and its files do not show.
func (s *Swap) isSwitchedOffOrHosted(entry clients.Server) bool {
	_, isCodex := s.method.(codexFlags)
	hosted := entry.Scope == clients.ScopeFlag && s.needsURL(entry.Name)
	return isCodex && (hosted || entry.Scope == clients.ScopePlugin)
}
