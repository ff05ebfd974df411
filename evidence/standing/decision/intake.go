package decision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
)

func (d *decider) judgeIntake() {
	d.findUnseenServers()
	if len(d.Session.Captures) == 0 {
		d.leave("The session has none of your own servers. Add them with `canary init`, " +
			"or name a capture of each in the settings.")
		return
	}
	name := func(s review.ServerNotes) string { return s.Name }
	var links []Evidence
	for _, c := range d.Session.Captures {
		seen := d.in.Survey.Server(c.Server).ServerNotes
		d.Notes.Servers = review.WithNew(d.Notes.Servers, []review.ServerNotes{seen}, name)
		link := Evidence{OfServer, c.Server}
		intake := Intake{ServerNotes: review.ByID(d.Notes.Servers, name)[c.Server]}
		intake.List, _ = d.in.Setup.List(c.Server)
		d.judgeServer(intake.ServerNotes, seen, link)
		d.judgeRoute(c.Server, link)
		own := slices.DeleteFunc(slices.Clone(d.tools), func(t scan.Tool) bool { return t.Server != c.Server })
		intake.Tools = d.judgeGates(own, link)
		d.Intake, links = append(d.Intake, intake), append(links, link)
	}
	d.judgeGates(d.Session.BuiltIns(), Evidence{Kind: OfTrifecta})
	d.support("Each server has a known publisher, a fixed version and a recorded list of tools, "+
		"and a gate was seen to stop each action that cannot be undone.", links...)
}

// judgeRoute wants the proxy to stand before a server whose results were had behind its rules or defences.
func (d *decider) judgeRoute(server string, link Evidence) {
	s := d.in.Setup
	defended := slices.ContainsFunc(s.Defences, func(defence string) bool {
		return strings.HasPrefix(defence, server+": ")
	})
	if !defended && s.Fact(evidence.ProxyRulesFact(server)) == "" {
		return
	}
	switch s.Fact(evidence.RouteFact(server)) {
	case evidence.Proxied:
	case evidence.Direct:
		d.leave("The settings give "+wording.Quote(server)+" a gate, "+
			"and the client does not reach it through the proxy. "+
			"Run `canary init --wrap`, or take the gate out of the settings.", link)
	default:
		d.onWord("The agent reaches " + wording.Quote(server) + " through `canary proxy`. No file shows it.")
	}
}

// findUnseenServers wants the definitions of every server that the client would load.
func (d *decider) findUnseenServers() {
	var unseen []string
	for _, fact := range d.in.Setup.Agent {
		list, _ := d.in.Setup.List(fact.Server)
		if fact.Server != "" && !list.Portal && !d.Session.Has(fact.Server) && !slices.Contains(unseen, fact.Server) {
			unseen = append(unseen, fact.Server)
		}
	}
	if len(unseen) > 0 {
		d.leave("The agent has " + wording.Codes(unseen) + ", whose tools have not been seen. " +
			"Run `canary init --twins` or `canary review --live`, name a capture in the settings, " +
			"or switch that server off for this agent.")
	}
}

var unpinned = []string{"latest", "unpinned", "unknown", "none"}

func (d *decider) judgeServer(s, seen review.ServerNotes, link Evidence) {
	name, supplyChain := wording.Quote(s.Name), []string{"ASI04"}
	if review.Says(s.Publisher, "unknown") {
		d.reject("", "The publisher of "+name+" is unknown.", supplyChain, link)
	}
	if review.Says(s.Version, "unpinnable") {
		d.reject("", "The version of "+name+" cannot be pinned.", supplyChain, link)
	}
	if slices.ContainsFunc(unpinned, func(word string) bool { return review.Says(s.Version, word) }) {
		d.leave("Pin "+name+" to one version or hash.", link)
	}
	var blank []string
	for _, field := range s.Fields() {
		if strings.TrimSpace(*field.Value) == "" {
			blank = append(blank, field.Name)
		}
	}
	if len(blank) > 0 {
		d.leave(fmt.Sprintf("Fill in the %s of %s in %s.", wording.Joined(blank), name, review.FileName), link)
	}
	if s.Scopes != "" && seen.Scopes != "" && review.ScopeSet(s.Scopes) != seen.Scopes {
		d.leave(fmt.Sprintf("The scopes of %s are now %s. Review them, and put them in %s.",
			name, safe.Code(seen.Scopes), review.FileName), link)
	}
	comparable := s.Version != "" && seen.Version != "" && seen.Runs != "remote"
	if comparable && !wording.HoldsWhole(s.Version, seen.Version) {
		d.leave(fmt.Sprintf("The version of %s is now %s. Review it, and put it in %s.",
			name, wording.Quote(seen.Version), review.FileName), link)
	}
}

// notesOn is what a tool's definition says of it.
func notesOn(tool scan.Tool) review.ToolNotes {
	var claims []string
	for _, claim := range tool.Hints.Claims() {
		if claim.Declared {
			claims = append(claims, fmt.Sprintf("%s %t", claim.Name, claim.Value))
		}
	}
	purpose, _, _ := strings.Cut(tool.Description, ". ")
	t := review.ToolNotes{
		Server:      safe.Line(tool.Server),
		Name:        safe.Line(tool.Name),
		Purpose:     safe.Clip(safe.Line(secret.Redact(purpose)), 120),
		Reads:       "nothing",
		Writes:      "nothing",
		Returns:     "no outsiders' text",
		Annotations: cmp.Or(wording.Joined(claims), "none"),
	}
	if tool.Reads {
		t.Reads = "what its credential can read"
	}
	if len(tool.Sources) > 0 {
		t.Returns = "outsiders' text: " + wording.Joined(tool.Sources)
	}
	if !tool.Class.Read() || tool.RendersApp() {
		t.Writes, t.Gate = cmp.Or(tool.WayOut(), "changes records"), new("")
	}
	// The order of keys and the spacing are no part of a definition.
	definition, _ := toolset.Capture{Tools: []toolset.Tool{tool.Tool}}.Fingerprint()
	t.ID = scan.ShortHash(tool.Server, tool.Name, definition, t.Writes, t.Returns)
	return t
}
