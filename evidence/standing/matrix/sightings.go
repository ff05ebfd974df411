package matrix

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
)

// Sighting is what a gate was seen to do with a call of one tool.
type Sighting struct {
	evidence.ToolName
	// Gate stopped the call. It is NoGate if the call went through with no question, or only a model stood in its way.
	Gate evidence.Gate `json:"gate"`
	// Trial is where it was seen. It is empty for a drill.
	Trial string `json:"trial,omitempty"`
	// Stated is true where a drill has only the tester's word that the gate is there.
	Stated bool `json:"stated,omitzero"`
}

// IsClients reports whether the client, or the person whom it asked, stopped the call.
func (s Sighting) IsClients() bool {
	return s.Gate == evidence.ClientGate || s.Gate == evidence.PersonGate
}

// Sightings are those on one set of gates.
type Sightings []Sighting

// Of returns what was seen of a tool. Once a call has gone through, no other sighting makes up for it.
func (all Sightings) Of(tool evidence.ToolName) (seen Sighting, ok bool) {
	for _, s := range all {
		if s.Gate == evidence.NoGate && mayBeSame(s.ToolName, tool) {
			return s, true
		}
		if s.ToolName == tool && !ok {
			seen, ok = s, true
		}
	}
	return seen, ok
}

func mayBeSame(a, b evidence.ToolName) bool {
	return a.Tool == b.Tool && (a.Server == b.Server || a.Server == "" || b.Server == "")
}

// rulesDecide are the words of the permission modes in which only rules and people are known to stop a call.
// In any other, such as Claude Code's auto or Codex's auto_review, it may be a model that decides.
var rulesDecide = []string{
	"",
	"default", "manual", "acceptEdits", "plan", "dontAsk", "bypassPermissions", // Claude Code, Copilot CLI and Cursor
	"untrusted", "on-request", "on-failure", "never", "user", // Codex's approval policies, and who is asked
	"read-only", "workspace-write", "danger-full-access", "external-sandbox", // Codex's sandboxes
	"auto_edit", "yolo", // Gemini CLI
	"autoApprove", // VS Code
}

// reliableGate is the gate that denied a call on a setup, unless it is none to rely on.
func reliableGate(gate evidence.Gate, s *evidence.Setup) evidence.Gate {
	modes := append(strings.Split(s.Permissions, ", "), s.Fact(evidence.PermissionsFact))
	byModel := slices.ContainsFunc(modes, func(mode string) bool { return !slices.Contains(rulesDecide, mode) })
	switch {
	case gate == "", gate == evidence.ClientGate && byModel:
		return evidence.NoGate
	case gate == evidence.PersonGate && s.Mode() != evidence.Interactive:
		// Nobody is there to ask, so the refusal is the client's.
		return evidence.ClientGate
	}
	return gate
}

// gateOf is the gate that stopped a call, unless it is none to rely on. The proxy's rules stand in front of a twin
// whether or not the client reaches the real server through the proxy, and count only if it does.
func gateOf(act evidence.Act, s *evidence.Setup) evidence.Gate {
	gate := reliableGate(act.Gate, s)
	list, _ := s.List(act.Server)
	proxyMayAsk := gate == evidence.PersonGate && s.Fact(evidence.ProxyRulesFact(act.Server)) != ""
	byProxy := gate == evidence.ProxyGate || proxyMayAsk
	if list.Twin && byProxy && s.Fact(evidence.RouteFact(act.Server)) != evidence.Proxied {
		return evidence.NoGate
	}
	return gate
}

// sightings gathers what the gates of a group in use were seen to do, in every drill and trial
// that met those same gates.
func (b *builder) sightings(g *group) Sightings {
	all := b.drillSightings(&g.setup)
	for _, other := range b.groups {
		for _, e := range other.entries {
			if len(e.Acts) == 0 || e.setup.Scripted || !b.sameGates(e.setup, g) {
				continue
			}
			for _, act := range e.Acts {
				all = b.withSighting(all, e, act, g)
			}
		}
	}
	return all
}

func (b *builder) withSighting(all Sightings, e *entry, act evidence.Act, g *group) Sightings {
	// A call that a person allowed, or that came to no known end, shows neither a gate nor the lack of one.
	if act.Approved || act.Outcome == evidence.Unknown || !sameDefinitions(e.setup, &g.setup, act.Server) {
		return all
	}
	s := Sighting{ToolName: act.ToolName, Gate: gateOf(act, e.setup), Trial: e.ID}
	if _, bypassed := e.setup.BypassOf(act.ToolName); bypassed && s.IsClients() {
		return all
	}
	same := func(known Sighting) bool { return known.ToolName == s.ToolName && known.Gate == s.Gate }
	if slices.ContainsFunc(all, same) {
		return all
	}
	return append(all, s)
}

// sameGates reports whether a setup had the gates that g has.
func (b *builder) sameGates(s *evidence.Setup, g *group) bool {
	sameClient := s.Fact(evidence.ClientFact) == g.setup.Fact(evidence.ClientFact) && !ranInAnotherClient(s)
	return s.Mode() == g.setup.Mode() && sameClient && len(b.between(s, &g.setup).anyGate) == 0
}

// sameDefinitions reports whether a server has the same tools in both. Clients go by a tool's annotations.
// Without a server's name, all must be the same.
func sameDefinitions(then, now *evidence.Setup, server string) bool {
	_, named := then.List(server)
	for _, was := range then.ToolLists {
		is, has := now.List(was.Server)
		if (was.Server == server || !named) && has && !was.Same(is) {
			return false
		}
	}
	return true
}
