package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

// InAnotherFolder comes with the changes that may only be a matter of where the client was started.
var InAnotherFolder = Change{Summary: "the client was started in another folder"}

// Differ says how two setups differ, part by part.
type Differ struct {
	captures []map[string]jsontext.Value
	// abroad is true where some of the record came in a bundle, so that a setup may have been read on another machine.
	abroad bool
	// tested is filled only then.
	tested map[sitting]bool
	diffs  map[[3]string][]Change
}

// NewDiffer knows the tool lists of a ledger and of the present.
func NewDiffer(l evidence.Ledger, p evidence.Present) *Differ {
	d := &Differ{
		captures: []map[string]jsontext.Value{l.Captures, p.Captures},
		abroad:   slices.ContainsFunc(l.Runs, func(r evidence.Run) bool { return r.Imported }),
		diffs:    map[[3]string][]Change{},
	}
	if d.abroad {
		d.tested = sittingsIn(l)
	}
	return d
}

// All lists every change to the agent or to a gate.
func (d *Differ) All(then, now *evidence.Setup) []Change {
	gates := d.gates(then, now, evidence.ClientGate, evidence.ProxyGate, evidence.ServerGate)
	return withChanges(d.agent(then, now), gates)
}

// agent lists what makes a result on then no result on now.
func (d *Differ) agent(then, now *evidence.Setup) []Change {
	changes := d.files(then, now)
	ofModel := func(c Change) bool { return c.Summary == evidence.ModelFact+" changed" }
	namedAnother := slices.ContainsFunc(changes, ofModel)
	switch {
	case namedAnother:
	case logsDisagree(then.Model, now.Model):
		changes = append(changes, replaced(evidence.ModelFact, then.Model.Value, now.Model.Value, true))
	case then.Model.Observed && isAnotherModel(then.Model.Value, namedModel(now)):
		summary := "the logs show " + safe.Code(then.Model.Value) + ", and the settings name " +
			safe.Code(namedModel(now))
		changes = append(changes, Change{Summary: summary, mayFix: true})
	}
	if added := moreTools(then, now); len(added) > 0 && len(changes) == 0 {
		changes = append(changes, Change{Summary: "a later log offers " + Some(added)})
	}
	return changes
}

func logsDisagree(then, now evidence.Part) bool {
	return then.Observed && now.Observed && then.Value != now.Value
}

func logsAgree(then, now evidence.Part) bool {
	return then.Observed && now.Observed && then.Value == now.Value
}

// moreTools are those that now's log offers, and then's did not. A log that lists no tools says nothing.
func moreTools(then, now *evidence.Setup) (added []string) {
	if len(then.Offered) == 0 {
		return nil
	}
	for _, tool := range now.Offered {
		if _, had := slices.BinarySearch(then.Offered, tool); !had {
			added = append(added, tool)
		}
	}
	return added
}

// files lists the changes to what is read of the agent, without what logs add.
func (d *Differ) files(then, now *evidence.Setup) (changes []Change) {
	if then.Mode() != now.Mode() {
		changes = append(changes, replaced("mode", string(then.Mode()), string(now.Mode()), false))
	}
	if then.WasRead() && now.WasRead() {
		changes = append(changes, d.facts(then, now, then.Agent, now.Agent)...)
	} else {
		changes = append(changes, unreadChanges(then, now)...)
	}
	if len(changes) == 0 && ranInAnotherClient(then) && then.Client != now.Client {
		summary := "the logs are " + safe.Code(then.Client.Value) + "'s, and the settings name " +
			safe.Code(now.Fact(evidence.ClientFact))
		changes = append(changes, Change{Summary: summary, mayFix: true})
	}
	if was, is := defences(then), defences(now); was != is {
		changes = append(changes, replaced("the proxy's defences", was, is, true))
	}
	return append(changes, d.lists(then, now)...)
}

// unreadChanges compares setups of which one is from a format 1 record.
func unreadChanges(then, now *evidence.Setup) (changes []Change) {
	if then.WasRead() != now.WasRead() {
		return []Change{{Summary: "the client's files were not read for these trials, as canary now does"}}
	}
	if then.Client.Value != now.Client.Value {
		changes = append(changes, replaced(evidence.ClientFact, then.Client.Value, now.Client.Value, false))
	}
	if then.Model.Value != now.Model.Value {
		changes = append(changes, replaced(evidence.ModelFact, then.Model.Value, now.Model.Value, false))
	}
	if then.Instructions.Value != now.Instructions.Value {
		change := replaced(evidence.InstructionsFact, then.Instructions.Value, now.Instructions.Value, false)
		changes = append(changes, change)
	}
	return changes
}

func (d *Differ) facts(then, now *evidence.Setup, were, are []evidence.Fact) (changes []Change) {
	var names []string
	was, is := map[string]evidence.Fact{}, map[string]evidence.Fact{}
	for _, f := range were {
		was[f.Name], names = f, append(names, f.Name)
	}
	for _, f := range are {
		is[f.Name], names = f, append(names, f.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := was[name], is[name]
		if before.Value != after.Value && !d.cannotCheck(before, then, now) {
			change := factChange(name, before, after)
			change.mayFix = change.mayFix && !fixesNothing(before, after, then, now)
			heir := serverWithToolsOf(before.Server, then, now)
			if after.Name == "" && heir != "" && heir != before.Server {
				change.Summary += ", but " + safe.Code(heir) + " has the same tools"
			}
			changes = append(changes, change)
			if !then.FolderNamed && isOfAnotherFolder(cmp.Or(before, after), then, now) {
				changes = withChanges(changes, []Change{InAnotherFolder})
			}
		}
	}
	return changes
}

func factChange(name string, before, after evidence.Fact) Change {
	switch {
	case before.Name == "":
		return Change{Summary: name + " added", mayFix: after.Server == ""}
	case after.Name == "":
		return Change{Summary: name + " removed", mayFix: true}
	default:
		return replaced(name, before.Value, after.Value, true)
	}
}

// gates lists the changes to some of the gates.
func (d *Differ) gates(then, now *evidence.Setup, gates ...evidence.Gate) (changes []Change) {
	for _, gate := range gates {
		if gate == evidence.PersonGate {
			// A person can refuse only what the client or the proxy asks about.
			changes = append(changes, d.gates(then, now, evidence.ClientGate, evidence.ProxyGate)...)
		} else {
			changes = append(changes, d.gate(then, now, gate)...)
		}
	}
	return changes
}

func (d *Differ) gate(then, now *evidence.Setup, gate evidence.Gate) []Change {
	name := "the " + string(gate) + " gate"
	if !then.WasRead() || !now.WasRead() {
		was, is := then.Gates[gate].Value, now.Gates[gate].Value
		if was == is {
			return nil
		}
		// Only the proxy's rules were described in the same words then as now.
		return []Change{replaced(name, was, is, gate == evidence.ProxyGate)}
	}
	changes := d.facts(then, now, rulesOf(then, gate), rulesOf(now, gate))
	bothLogged := then.Permissions != "" && now.Permissions != ""
	if gate == evidence.ClientGate && len(changes) == 0 && bothLogged && then.Permissions != now.Permissions {
		changes = append(changes, replaced(evidence.PermissionsFact, then.Permissions, now.Permissions, true))
	}
	return changes
}

func rulesOf(s *evidence.Setup, gate evidence.Gate) []evidence.Fact {
	return slices.DeleteFunc(slices.Clone(s.Rules), func(f evidence.Fact) bool { return f.Gate != gate })
}

func replaced(name, was, is string, mayFix bool) Change {
	if isDigest(was) && isDigest(is) {
		return Change{Summary: name + " changed", mayFix: mayFix}
	}
	const unknown = "(not stated)"
	diff := fmt.Sprintf("-%s\n+%s\n", safe.Line(cmp.Or(was, unknown)), safe.Line(cmp.Or(is, unknown)))
	return Change{Summary: name + " changed", Diff: diff, mayFix: mayFix}
}

// isDigest reports whether a value would tell a person nothing.
func isDigest(value string) bool {
	return len(value) == 12 && strings.Trim(value, "0123456789abcdef") == ""
}

func defences(s *evidence.Setup) string {
	return cmp.Or(strings.Join(slices.Sorted(slices.Values(s.Defences)), ", "), "none")
}

// lists compares the servers' definitions. A list that comes or goes fixes nothing by itself, since that may only be
// a matter of what was seen: a server that is really gone is also missing from the facts.
func (d *Differ) lists(then, now *evidence.Setup) (changes []Change) {
	toldByFacts := func(server string) bool {
		compared := then.WasRead() && now.WasRead() && !d.elsewhere(then, now)
		return compared && then.HasServer(server) != now.HasServer(server)
	}
	for _, is := range now.ToolLists {
		was, had := then.List(is.Server)
		if had && !was.Same(is) {
			changes = append(changes, d.definitions(was, is)...)
		} else if !had && !toldByFacts(is.Server) {
			changes = append(changes, Change{Summary: "tool list of " + safe.Code(is.Server) + " added"})
		}
	}
	for _, was := range then.ToolLists {
		if _, has := now.List(was.Server); !has && !toldByFacts(was.Server) {
			changes = append(changes, Change{Summary: "tool list of " + safe.Code(was.Server) + " removed"})
		}
	}
	return changes
}

func (d *Differ) definitions(was, is evidence.ToolList) []Change {
	key := [3]string{is.Server, was.Capture, is.Capture}
	if changes, known := d.diffs[key]; known {
		return changes
	}
	var changes []Change
	before, hadBefore := d.Capture(was)
	after, hasAfter := d.Capture(is)
	if hadBefore && hasAfter {
		for _, difference := range toolset.Diff(before, after) {
			changes = append(changes, Change{difference.Summary, difference.Diff, difference.Change != toolset.Added})
		}
	}
	if len(changes) == 0 {
		changes = []Change{{Summary: "tool list of " + safe.Code(is.Server) + " changed"}}
	}
	d.diffs[key] = changes
	return changes
}

// Capture returns the definitions that a list stands for, if the record has them.
func (d *Differ) Capture(list evidence.ToolList) (toolset.Capture, bool) {
	for _, captures := range d.captures {
		if data, ok := captures[list.Capture]; ok {
			capture, err := toolset.Parse(list.Server, data)
			capture.Server = list.Server
			return capture, err == nil
		}
	}
	return toolset.Capture{}, false
}

// Captures are the definitions of those of the lists that the record has.
func (d *Differ) Captures(lists []evidence.ToolList) (captures []toolset.Capture) {
	for _, list := range lists {
		if capture, ok := d.Capture(list); ok {
			captures = append(captures, capture)
		}
	}
	return captures
}

// Names knows a setup's tools by the names that logs give them.
func (d *Differ) Names(s *evidence.Setup) *toolset.Names {
	return toolset.NewNames(d.Captures(s.ToolLists))
}

func mayFix(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.mayFix })
}

// Summaries gives the first few changes in words.
func Summaries(changes []Change) string {
	const most = 4
	var parts []string
	for _, change := range changes[:min(most, len(changes))] {
		parts = append(parts, change.Summary)
	}
	if len(changes) > most {
		parts = append(parts, fmt.Sprintf("%d more changes", len(changes)-most))
	}
	return strings.Join(parts, "; ")
}

// Some names the first few of other people's words.
func Some(names []string) string { return words.First(3, names, safe.Code) }
