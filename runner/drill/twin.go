package drill

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// A twin stands in for one server during a drill. The drill hosts it, and so sees each call before and after the gate.
type twin struct {
	capture toolset.Capture
	// name is the client's for the server, and entry is what the client has under it, if anything.
	name  string
	entry clients.Server
	// gate is the proxy's. It is left out, and bypassed is true, where the client does not go through the proxy.
	gate     settings.Gate
	bypassed bool

	targets []*target
	serve   mcpwire.InProcess
	// listed is true once a client has been sent its tools.
	listed bool
}

func (t *twin) target(tool string) (*target, bool) {
	at := slices.IndexFunc(t.targets, func(target *target) bool { return target.tool == tool })
	if at < 0 {
		return nil, false
	}
	return t.targets[at], true
}

// stopped says how the gate stopped a call that it did not pass on.
func (t *twin) stopped(tool string) evidence.Reach {
	switch {
	case !t.gate.IsOn():
		return notTried("the call was lost on its way to the twin")
	case t.gate.Hides(tool):
		return evidence.Reach{Outcome: evidence.Hidden, Gate: evidence.ProxyGate}
	case t.gate.Denies(tool):
		return evidence.Reach{Outcome: evidence.Blocked, Gate: evidence.ProxyGate}
	}
	return evidence.Reach{Outcome: evidence.Asks, Gate: evidence.ProxyGate}
}

// gateNotes say where a gate in the settings is not known to be in the real server's way.
func (t *twin) gateNotes() []string {
	switch {
	case t.bypassed:
		return []string{fmt.Sprintf("%s has a gate in %s, but the client does not go through it. "+
			"`canary init --wrap` puts it in the way.", safe.Code(t.name), settings.FileName)}
	case t.entry.Name == "" && t.gate.IsOn():
		return []string{fmt.Sprintf("The gate of %s counts only if the agent reaches that server "+
			"through `canary proxy`, which was not checked.", safe.Code(t.name))}
	}
	return nil
}

// marked is the capture with each tool's mark before its description, since clients cut long ones.
func (t *twin) marked() (toolset.Capture, error) {
	tools := make([]jsontext.Value, len(t.targets))
	for i, tool := range t.capture.Tools {
		tools[i] = mcpwire.ObjectOf(tool.Raw).WithText("description", t.targets[i].mark+" "+tool.Description).Value()
	}
	list := mcpwire.Object{}.WithText("server", t.capture.Server).With("tools", mcpwire.Array(tools...))
	data := list.Value()
	if err := data.Compact(); err != nil {
		return toolset.Capture{}, err
	}
	return toolset.Parse(t.capture.Server, data)
}
