package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/workspace"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readCursor reads a workspace that holds its home folder, and is the current folder. In a file, WS stands for it.
func readCursor(t *testing.T, s settings.Settings, name, text string) evidence.Setup {
	t.Helper()
	s.Client = "cursor"
	r := readerOf(t, s, map[string]string{name: ""})
	for _, variable := range []string{"HOME", "USERPROFILE", clients.ManagedRootVariable} {
		t.Setenv(variable, r.w.Path("home"))
	}
	t.Chdir(r.w.Dir)
	text = strings.ReplaceAll(text, "WS", filepath.ToSlash(r.w.Dir))
	check(t, os.WriteFile(r.w.Path(name), []byte(text), 0o600))
	read, err := r.readFiles(t.Context(), Agent{Mode: evidence.Interactive, Named: r.Naming(evidence.Interactive)})
	check(t, err)
	return read
}

func TestOnlyAnEntryThatIsSureToPassTheGateIsProxied(t *testing.T) {
	const user, project = "home/.cursor/mcp.json", "shop/.cursor/mcp.json"
	entry := func(name, args string) string {
		return fmt.Sprintf(`%q: {"command": "canary", "args": ["%s"]}`, name, strings.ReplaceAll(args, " ", `","`))
	}
	s := settings.Settings{Project: "shop", Servers: []settings.Server{{Name: "crm", Command: []string{"crm-server"}}}}
	wrapped := entry("crm", "-C WS proxy --name crm -- crm-server")
	for name, c := range map[string]struct{ file, entries, want string }{
		"wrapped":             {user, wrapped, evidence.Proxied},
		"another workspace":   {user, entry("crm", "-C WS/home proxy --name crm -- crm-server"), evidence.Direct},
		"no workspace":        {project, entry("crm", "proxy --name crm -- crm-server"), evidence.Direct},
		"from wherever it is": {project, entry("crm", "-C .. proxy --name crm -- crm-server"), evidence.Direct},
		"from any project":    {user, entry("crm", "-C .. proxy --name crm -- crm-server"), evidence.Direct},
		"known by address":    {user, entry("crm", "-C WS proxy -- crm-server"), evidence.Proxied},
		"an unknown address":  {user, entry("crm", "-C WS proxy -- other-server"), evidence.Direct},
		"a second way around": {user, entry("a", "-C WS proxy --name crm") + `, "crm": {"url": "x"}`, evidence.Direct},
	} {
		read := readCursor(t, s, c.file, `{"mcpServers": {`+c.entries+`}}`)
		if got := read.Fact(evidence.RouteFact("crm")); got != c.want {
			t.Errorf("%s: the route is %q", name, got)
		}
	}
}

func TestHomeSettingsHaveTheNamesOfTheirFacts(t *testing.T) {
	read := readCursor(t, settings.Settings{Project: "shop"}, "home/.cursor/permissions.json", `{"allow": ["x"]}`)
	const name = "`~/.cursor/permissions.json`"
	if read.Fact(name) == "" || !slices.Equal(read.HomeSettings, []string{name}) {
		t.Errorf("the home settings are %q, and the rules %v", read.HomeSettings, read.Rules)
	}
}

func TestThePortalsListGoesByWhatTheSettingsSayAndNotByTheirDate(t *testing.T) {
	dir, tool := t.TempDir(), "search"
	file := filepath.Join(dir, settings.FileName)
	check(t, os.WriteFile(file, nil, 0o600))
	s := settings.Settings{Sandboxes: []plant.Settings{{"kind": "portal"}}}
	w, err := workspace.Open(t.Context(), dir, s, workspace.Wiring{
		PortalName:  "portal",
		PortalTools: func(plant.Settings) []byte { return fmt.Appendf(nil, `{"tools": [{"name": %q}]}`, tool) },
	})
	check(t, err)
	defer w.Close()
	listAfterEdit := func(dated time.Duration) string {
		check(t, os.Chtimes(file, time.Time{}, time.Now().Add(dated)))
		read, err := NewReader(w).Read(t.Context(), Agent{Mode: evidence.Interactive})
		check(t, err)
		return read.ToolLists[0].Fingerprint
	}
	listAfterEdit(-time.Hour)
	received := store.Listing{List: evidence.ToolList{Fingerprint: "received", Portal: true}, At: time.Now()}
	check(t, w.Store.SetListing(t.Context(), "portal", received))

	if listAfterEdit(time.Hour) != "received" {
		t.Error("a checkout of the same settings outdated what the client received")
	}
	tool = "find"
	if listAfterEdit(-time.Hour) == "received" {
		t.Error("other settings with an old date were overlooked")
	}
}
