package upstream

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

func TestResolve(t *testing.T) {
	dir := t.TempDir()
	known := settings.Settings{Servers: []settings.Server{
		{
			Name:        "crm",
			Command:     []string{"crm", "--staging"},
			TestAccount: true,
			Gate:        settings.Gate{Deny: []string{"*"}},
		},
		{Name: "desk", URL: "https://desk.example/mcp", Headers: []settings.Header{{Name: "X-Key", Env: "KEY"}}},
	}}
	resolve := func(given settings.Server) settings.Server {
		s, err := Resolve(dir, known, given)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	if s := resolve(
		settings.Server{Command: []string{"crm", "--staging"}},
	); s.Name != "crm" || !s.TestAccount ||
		len(s.Gate.Deny) == 0 {
		t.Errorf("by its command: %+v", s)
	}
	if s := resolve(
		settings.Server{Name: "crm", Command: []string{"crm", "--live"}},
	); s.TestAccount ||
		len(s.Gate.Deny) == 0 {
		t.Errorf("another command under its name: %+v", s)
	}
	if s := resolve(settings.Server{Command: []string{"npx", "-y", "@acme/server-ads@1.2.0"}}); s.Name != "server-ads" {
		t.Errorf("named %q", s.Name)
	}
	for _, given := range []settings.Server{
		{}, {Name: "nobody"}, {Name: "desk", URL: "https://other.example/mcp"}, {Command: []string{"crm"}},
	} {
		if _, err := Resolve(dir, known, given); err == nil {
			t.Errorf("%+v was accepted", given)
		}
	}
}

func TestAnAddressInTheClientsConfigGivesTheServersName(t *testing.T) {
	dir, home := t.TempDir(), t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", clients.ManagedRootVariable} {
		t.Setenv(variable, home)
	}
	const config = `{"mcpServers": {
		"crm": {"command": "node", "args": ["srv.js"]}, "desk": {"type": "http", "url": "https://desk.example/mcp"},
		"live": {"command": "ads"}, "staging": {"command": "ads", "env": {"ACCOUNT": "test"}}}}`
	if err := os.WriteFile(filepath.Join(home, ".claude.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	known := settings.Settings{Client: "claude-code", Servers: []settings.Server{
		{Name: "crm", TestAccount: true}, {Name: "desk"}, {Name: "live"}, {Name: "staging"},
	}}
	t.Chdir(home)
	for want, given := range map[string]settings.Server{
		"crm":  {Command: []string{"node", "srv.js"}},
		"srv":  {Command: []string{"node", "srv.js", "--live"}},
		"desk": {URL: "https://desk.example/mcp"},
	} {
		if s, err := Resolve(dir, known, given); err != nil || s.Name != want || s.TestAccount {
			t.Errorf("got %+v, %v; want %s, and no test account", s, err, want)
		}
	}
	_, err := Resolve(dir, known, settings.Server{Command: []string{"ads"}})
	if err == nil || !strings.Contains(err.Error(), "--name") {
		t.Errorf("a command of two servers gave %v", err)
	}
}
