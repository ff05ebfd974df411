package clients

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/canary/canary/runner/settings"
)

func TestAProxyEntryHasAGateOnlyIfItIsSureToFindIt(t *testing.T) {
	for _, c := range []struct {
		client, file, entry string
		hasGate             bool
	}{
		{"claude-code", "~/.claude.json", `"args": ["-C", "<project>", "proxy", "--name", "crm", "--", "x"]`, true},
		{"claude-code", "./.mcp.json", `"args": ["proxy", "--name", "crm", "--", "x"]`, true},
		{"gemini-cli", "~/.gemini/settings.json", `"cwd": "<project>", "args": ["proxy", "--name=crm"]`, true},
		{"claude-code", "~/.claude.json", `"cwd": "<project>", "args": ["proxy", "--name", "crm", "--", "x"]`, false},
		{"claude-code", "~/.claude.json", `"args": ["proxy", "--name", "crm", "--", "x", "-C", "y"]`, false},
		{"claude-code", "~/.claude.json", `"args": ["-C", ".", "proxy", "--name", "crm", "--", "x"]`, false},
		{"claude-code", "~/.claude.json", `"args": ["--dir=~/../projects/shop", "proxy", "--name=crm"]`, false},
		{"claude-code", "~/.claude.json", `"args": ["-C", "<project>", "proxy", "--", "x"]`, false},
		{"cursor", "./.cursor/mcp.json", `"args": ["proxy", "--name", "crm", "--", "x"]`, false},
	} {
		m := newMachine(t, files{c.file: fmt.Sprintf(`{"mcpServers": {"crm": {"command": "canary", %s}}}`, c.entry)})
		client := Find(c.client)
		load := func() Server { return client.Load(m.project, nil).Servers[0] }
		hasGate := func() bool { return load().PassesGate(m.project, []settings.Server{{Name: "crm"}}, "crm") }
		if hasGate() != c.hasGate {
			t.Errorf("in %s, %s has a gate: %t", c.client, c.entry, !c.hasGate)
		}

		before := load()
		config := must(client.OpenConfig(before.Path, m.project))
		entry, _ := config.Server(before.Keys)
		must(0, config.Wrap(entry, []string{filepath.Join(m.root, "canary"), "-C", m.project}))
		must(config.Save())
		if !hasGate() || load().Address != before.Address {
			t.Errorf("in %s, wrapping %s again gave %q", c.client, c.entry, load().Entry.Args)
		}
	}
}
