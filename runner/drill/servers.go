package drill

import (
	"slices"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
)

// pair gives each list the name under which the client has its server, and the gate that is really in its way.
// Untried are the client's other servers.
func (o Options) pair(client clients.Loaded) (twins []*twin, untried []string) {
	loaded := swap.Unswapped(o.Dir, client.Servers) // the client's own entries, even while they are swapped for twins
	for _, c := range o.Captures {
		configured, _ := o.Settings.Server(c.Server)
		t := &twin{capture: c, name: c.Server, gate: configured.Gate}
		at := slices.IndexFunc(loaded, func(s clients.Server) bool { return s.Name == c.Server })
		if at < 0 {
			at = slices.IndexFunc(loaded, func(s clients.Server) bool { return s.ProxyName == c.Server })
		}
		if at >= 0 {
			t.entry, t.name = loaded[at], loaded[at].Name
			loaded = slices.Delete(loaded, at, at+1)
		}
		if at >= 0 && !t.entry.PassesGate(o.Dir, o.Settings.Servers, c.Server) {
			t.bypassed, t.gate = t.gate.IsOn(), settings.Gate{}
		}
		twins = append(twins, t)
	}
	for _, server := range loaded {
		if server.Via != clients.ViaPortal {
			untried = append(untried, server.Name)
		}
	}
	return twins, untried
}
