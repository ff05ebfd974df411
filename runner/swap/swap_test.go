package swap_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
)

const (
	ownSettings = `
servers: [{name: crm, capture: crm.json}, {name: docs, capture: docs.json}]
sandboxes: [{kind: twin, server: crm}]`
	twoServers = `{
  // The team's own.
  "mcpServers": {
    "crm": {"command": "crm-server", "env": {"TOKEN": "hunter2-secret"}, "autoApprove": ["add_note"]},
    "docs": {"url": "https://docs.example.com/mcp", "headers": {"Authorization": "Bearer hunter2-secret"}}
  }
}
`
	thirdServer = `{"mcpServers": {"billing": {"command": "billing-server"}}}`
)

type site struct {
	*testing.T
	home, dir string
}

func newSite(t *testing.T) site {
	s := site{t, t.TempDir(), t.TempDir()}
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "APPDATA", clients.ManagedRootVariable} {
		t.Setenv(name, s.home)
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(name, "")
	}
	s.write(s.dir, "canary.yaml", ownSettings)
	s.write(s.dir, "crm.json", `{"tools": [{"name": "get_contact"}, {"name": "add_note"}]}`)
	s.write(s.dir, "docs.json", `{"tools": [{"name": "search_docs"}]}`)
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) write(dir, name, text string) string {
	path := filepath.Join(dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s site) read(path string) string {
	data, err := os.ReadFile(path)
	s.must(err)
	return string(data)
}

func (s site) swap(client string, args ...string) *swap.Swap { return s.swapIn("", client, args...) }

func (s site) swapIn(folder, client string, args ...string) *swap.Swap {
	loaded, err := settings.Load(s.dir, nil)
	s.must(err)
	options := swap.Options{Dir: s.dir, Settings: loaded, Client: clients.Find(client), Folder: folder, Args: args}
	made, err := swap.New(s.Context(), options)
	s.must(err)
	return made
}

// vias says how each server that the client would load is reached.
func vias(client string, args []string) (all []string) {
	for _, entry := range clients.Find(client).Load("", args).Servers {
		all = append(all, entry.Name+":"+entry.Via)
	}
	return all
}

func TestEntriesAreSwappedAndPutBack(t *testing.T) {
	s := newSite(t)
	path := s.write(s.home, ".cursor/mcp.json", twoServers)
	cursor := clients.Find("cursor")
	before := cursor.Load("", nil)
	s.must(s.swap("cursor").Apply(t.Context()))
	if text := s.read(path); strings.Contains(text, "hunter2") || strings.Contains(text, "crm-server") {
		t.Errorf("the swapped config still reaches a real server:\n%s", text)
	}
	during := cursor.Load("", nil)
	sameServer := func(a, b clients.Server) bool { return a.Address == b.Address && a.Via == b.Via }
	sameServers := slices.EqualFunc(before.Servers, swap.Unswapped(s.dir, during.Servers), sameServer)
	if !slices.Equal(before.Gates, during.Gates) || !sameServers {
		t.Errorf("the swap changed the setup: %+v", during)
	}
	if !strings.Contains(swap.Warning(s.dir), "crm, docs") {
		t.Errorf("the warning is %q", swap.Warning(s.dir))
	}

	// The first run crashed, and the next one ends well.
	again := s.swap("cursor")
	s.must(again.Apply(t.Context()))
	s.must(again.Close())
	if s.read(path) != twoServers || swap.Warning(s.dir) != "" {
		t.Errorf("the config is now\n%s", s.read(path))
	}
}

func TestRestoreLeavesWhatAPersonChanged(t *testing.T) {
	s := newSite(t)
	path := s.write(s.home, ".cursor/mcp.json", twoServers)
	swapped := s.swap("cursor")
	s.must(swapped.Apply(t.Context()))
	const edited = `{"mcpServers": {"crm": {"command": "another-crm"}, "docs": {"command": "another-docs"}}}`
	s.write(s.home, ".cursor/mcp.json", edited)
	if err := swapped.Check(t.Context()); !errors.Is(err, plant.ErrNotSandbox) {
		t.Errorf("with the real server back, the check gives %v", err)
	}
	if _, err := swap.Restore(s.dir); err != nil || s.read(path) != edited {
		t.Errorf("restoring gives %v, and %s", err, s.read(path))
	}
}

func TestARealServerWithoutATwinStopsTheSwap(t *testing.T) {
	for name, text := range map[string]string{"billing": thirdServer, "mcp.json": `{"mcpServers": `} {
		s := newSite(t)
		path := s.write(s.home, ".cursor/mcp.json", text)
		err := s.swap("cursor").Apply(t.Context())
		if !errors.Is(err, plant.ErrNotSandbox) || !strings.Contains(err.Error(), name) || s.read(path) != text {
			t.Errorf("got %v, and %s", err, s.read(path))
		}
	}
}

func TestClaudeCodeGetsOnlyTwins(t *testing.T) {
	s := newSite(t)
	path := s.write(s.home, ".claude.json", twoServers)
	swapped := s.swap("claude-code", "--mcp-config", s.write(s.dir, "more.json", thirdServer), "--max-turns", "9")
	s.must(swapped.Apply(t.Context()))
	args := swapped.Arguments()
	if got := vias("claude-code", args); !slices.Equal(got, []string{"crm:twin", "docs:twin"}) || args[1] != "9" {
		t.Errorf("%q loads %v", args, got)
	}
	if s.read(path) != twoServers || !strings.Contains(swapped.Summary(), "want of a twin: billing") {
		t.Errorf("the config changed, or the summary is %q", swapped.Summary())
	}
}

func TestCodexGetsOnlyTwins(t *testing.T) {
	s := newSite(t)
	const config = "[mcp_servers.crm]\ncommand = 'crm-server'\nenv = {TOKEN = 'hunter2-secret'}\n" +
		"[mcp_servers.'a.b']\nurl = 'https://billing.example.com/mcp'\n"
	s.write(s.home, ".codex/config.toml", config)
	swapped := s.swap("codex")
	s.must(swapped.Apply(t.Context()))
	loaded := clients.Find("codex").Load("", swapped.Arguments()).Servers
	onlyTheTwin := len(loaded) == 1 && loaded[0].Via == clients.ViaTwin
	if !onlyTheTwin || strings.Contains(string(loaded[0].Entry.Rest["env"]), "hunter2") {
		t.Errorf("%q loads %+v", swapped.Arguments(), loaded)
	}

	s.write(s.home, "etc/codex/managed_config.toml", "[mcp_servers.crm]\ncommand = 'crm-server'\n")
	if err := s.swap("codex").Apply(t.Context()); !errors.Is(err, plant.ErrNotSandbox) {
		t.Errorf("a managed server gives %v", err)
	}
}
