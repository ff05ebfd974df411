package setup

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
)

// actingBuiltIns are the clients' own tools that a sub-agent or a skill may open, beside Client.BuiltInTools.
var actingBuiltIns = []string{"Write", "Edit", "NotebookEdit", "PowerShell", "write_file", "replace"}

// readBypasses notes each tool that a sub-agent or a skill can use unasked, unless the proxy is still in the way.
func (x *reading) readBypasses(ctx context.Context) error {
	if !x.loaded.HasBypasses() {
		return nil
	}
	for _, tool := range append(x.client.BuiltInTools(), actingBuiltIns...) {
		x.addBypass("", evidence.ToolName{Tool: tool})
	}
	captures, err := x.Captures(ctx, x.OwnLists())
	for _, c := range captures {
		isProxied := x.Fact(evidence.RouteFact(c.Server)) != evidence.Direct
		for _, tool := range c.Tools {
			name := evidence.ToolName{Server: c.Server, Tool: tool.Name}
			if !isProxied || !x.proxyCovers(name) {
				x.addBypass(x.nameInClient(c.Server), name)
			}
		}
	}
	return err
}

func (x *reading) addBypass(serverInClient string, name evidence.ToolName) {
	if bypass, found := x.loaded.Bypass(serverInClient, name.Tool); found {
		bypass.ToolName = name
		x.Bypasses = append(x.Bypasses, bypass)
	}
}

func (x *reading) nameInClient(server string) string {
	at := slices.IndexFunc(x.loaded.Servers, func(s clients.Server) bool { return s.NameInSettings() == server })
	if at < 0 {
		return server
	}
	return x.loaded.Servers[at].Name
}
