package swap_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
)

func (s site) refuses(swapped *swap.Swap, words ...string) {
	s.Helper()
	err := swapped.Apply(s.Context())
	for _, word := range words {
		if !errors.Is(err, plant.ErrNotSandbox) || !strings.Contains(err.Error(), word) {
			s.Fatalf("got %v, want a refusal with %q", err, word)
		}
	}
}

func TestAProjectWithItsOwnServersMustBeSettledFirst(t *testing.T) {
	s, project := newSite(t), t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	s.write(s.home, ".gemini/settings.json", twoServers)
	s.write(s.home, ".gemini/projects.json", `{"projects": {`+strconv.Quote(project)+`: "shop"}}`)
	s.write(project, ".gemini/settings.json", thirdServer)
	s.refuses(s.swapIn(s.dir, "gemini-cli"), "billing in "+project, "project: none")

	s.write(s.dir, "canary.yaml", ownSettings+"\nproject: none")
	swapped := s.swapIn(s.dir, "gemini-cli")
	s.must(swapped.Apply(t.Context()))
	defer swapped.Close()
	_, rest, _ := strings.Cut(swapped.Instructions(), "may give it real servers: ")
	folder, _, _ := strings.Cut(rest, "\n")
	if files, err := os.ReadDir(folder); err != nil || len(files) > 0 {
		t.Errorf("no empty folder is named in:\n%s", swapped.Instructions())
	}
}

func TestAWorkspaceThatHidesARealServerIsTheFolderToStartIn(t *testing.T) {
	s := newSite(t)
	s.write(s.home, ".gemini/settings.json", thirdServer)
	s.write(s.dir, ".gemini/settings.json", `{"mcp": {"excluded": ["billing"]}}`)
	swapped := s.swapIn(s.dir, "gemini-cli")
	s.must(swapped.Apply(t.Context()))
	defer swapped.Close()
	if told := swapped.Instructions(); !strings.Contains(told, "real servers: "+s.dir+"\n") {
		t.Errorf("the workspace is not named in:\n%s", told)
	}
}

func TestAServerThatCannotBeSwappedStopsTheRun(t *testing.T) {
	const agent = "---\nname: helper\nmcp_servers:\n  crm: {command: crm-server}\n---\n"
	for _, c := range []struct{ client, file, text, want string }{
		{"gemini-cli", ".gemini/agents/helper.md", agent, "a sub-agent's own"},
		{"gemini-cli", ".gemini/settings.json", `{"mcp": {"serverCommand": "crm-server"}}`, "mcp.serverCommand"},
		{"cursor", ".cursor/mcp.json", `{"mcpServers": {"ads": {"command": "ads", "disabled": true}}}`, `"disabled"`},
		{"codex", ".codex/agents/helper.toml", "mcp_servers.crm.command = 'crm-server'", "a sub-agent's own"},
	} {
		s := newSite(t)
		path := s.write(s.home, c.file, c.text)
		s.refuses(s.swap(c.client), filepath.Base(path), c.want)
	}
}

func TestATeamsOwnCommandMustNotHaveTheAccountsConnectors(t *testing.T) {
	s := newSite(t)
	s.write(s.home, ".claude.json", `{"oauthAccount": {}}`)
	loaded, err := settings.Load(s.dir, nil)
	s.must(err)
	o := swap.Options{Dir: s.dir, Settings: loaded, Client: clients.Find("claude-code"), OwnCommand: true}
	swapped, err := swap.New(t.Context(), o)
	s.must(err)
	t.Setenv("ENABLE_CLAUDEAI_MCP_SERVERS", "")
	s.refuses(swapped, "ENABLE_CLAUDEAI_MCP_SERVERS=false")
	t.Setenv("ENABLE_CLAUDEAI_MCP_SERVERS", "false")
	s.must(swapped.Apply(t.Context()))
}
