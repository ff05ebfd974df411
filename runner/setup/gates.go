package setup

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/proxy"
	"github.com/canary/canary/runner/settings"
)

func (x *reading) readClientGates() {
	const gate = evidence.ClientGate
	stated := x.w.Settings.Approvals
	x.add(evidence.Fact{Name: "the approval mode in the settings", Value: stated, Gate: gate, Stated: true})
	// The digests of the files cover the mode too, so another machine misses nothing by leaving this out.
	x.add(evidence.Fact{Name: evidence.PermissionsFact, Value: x.loaded.Mode, Gate: gate, Home: true})
	x.addSources(x.loaded.Gates, gate)

	description := cmp.Or(stated, x.loaded.Mode, "the client's default mode")
	for i, source := range x.loaded.Gates {
		if i == 0 {
			description += "; rules in"
		}
		description += " " + source.Name
	}
	declared := evidence.Declared(description)
	x.Gates = map[evidence.Gate]evidence.Part{gate: declared, evidence.PersonGate: declared}
}

func (x *reading) readProxyGates() {
	const gate = evidence.ProxyGate
	for _, server := range x.servers() {
		rules, _ := proxy.Identity([]settings.Server{server})
		x.add(evidence.Fact{Name: evidence.ProxyRulesFact(server.Name), Value: rules, Gate: gate})
	}
	for _, server := range x.loaded.Servers {
		if server.Via == clients.ViaPortal {
			continue
		}
		name := server.NameInSettings()
		x.add(evidence.Fact{Name: evidence.RouteFact(name), Value: x.routeTo(name), Gate: gate, Home: server.Home})
	}
	rules, _ := proxy.Identity(x.servers())
	x.Gates[gate] = evidence.Declared(cmp.Or(rules, "off"))
}

// routeTo is Proxied only if no entry of the client leads to the server around its gate.
func (x *reading) routeTo(server string) string {
	for _, entry := range x.loaded.Servers {
		if entry.NameInSettings() == server && !entry.PassesGate(x.w.Dir, x.w.Settings.Servers, server) {
			return evidence.Direct
		}
	}
	return evidence.Proxied
}

// readDefences notes what the proxy does to the model's view of each server that the client may reach through it.
func (x *reading) readDefences() {
	var behind []settings.Server
	for _, server := range x.servers() {
		if x.Fact(evidence.RouteFact(server.Name)) == evidence.Direct {
			continue
		}
		behind = append(behind, server)
		if allowed := slices.Sorted(slices.Values(server.Gate.Allow)); len(allowed) > 0 {
			name := "what the proxy shows of " + safe.Code(server.Name)
			x.add(evidence.Fact{Name: name, Value: digestOfWords(allowed)})
		}
	}
	_, x.Defences = proxy.Identity(behind)
}

// CheckRoutes refuses to test behind a proxy that changes what the model reads, where the team's client has none.
func (r *Reader) CheckRoutes(s evidence.Setup) error {
	for _, server := range r.w.Settings.Servers {
		changesView := len(server.Gate.Allow) > 0 || server.Defences != settings.Defences{}
		if changesView && s.Fact(evidence.RouteFact(server.Name)) == evidence.Direct {
			return fmt.Errorf("%s gives %q defences or an allow-list, "+
				"and the client does not reach it through the proxy, "+
				"so a test behind them would not be of your setup; "+
				"run `canary init --wrap`, or take them out",
				settings.FileName, server.Name)
		}
	}
	return nil
}
