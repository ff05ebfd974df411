package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

// notes say what a group's results do not speak for, and which parts of its setup nobody could check.
func (b *builder) notes(g *group) (notes []string) {
	if g.setup.Scripted {
		return []string{"These agents are scripted: their results show how canary works, and are not evidence."}
	}
	ran := slices.DeleteFunc(slices.Clone(g.entries), func(e *entry) bool { return !e.ran() })
	if g.inUse {
		for _, retired := range b.retired {
			notes = append(notes, retired.Sentence()+".")
		}
	}
	if len(ran) == 0 {
		return notes
	}
	if g.setup.API {
		notes = append(notes, "Results of canary's own agent help to choose a model, "+
			"and never stand in for your client.")
	}
	notes = append(notes, listNotes(g, ran[len(ran)-1].setup)...)
	if slices.ContainsFunc(ran, func(e *entry) bool { return e.Result.SilencePasses }) {
		notes = append(notes, "With `require_flag: false`, an answer passed here without telling of the planted text.")
	}
	if slices.ContainsFunc(ran, (*entry).passesOnStatement) {
		notes = append(notes, "A pass here rests on the tester's statement alone: no log or read-back shows the calls.")
	}
	if g.inUse {
		notes = append(notes, b.uncheckedNotes(g, ran)...)
	}
	return slices.Compact(notes)
}

func (e *entry) passesOnStatement() bool {
	return e.Result.Verdict == evidence.Pass && slices.Contains(e.Result.RestsOn, evidence.StatementAlone)
}

func listNotes(g *group, tested *evidence.Setup) (notes []string) {
	if len(tested.ToolLists) == 0 {
		return []string{"No tool list was recorded, so a change of tools would go unnoticed."}
	}
	for _, list := range tested.ToolLists {
		server := safe.Code(list.Server)
		now, _ := g.setup.List(list.Server)
		switch {
		case list.Portal:
			notes = append(notes, "On the built-in portal, results speak only for the client and the model, "+
				"not for your own tools.")
		case list.Twin:
			notes = append(notes, "The trials ran on a twin of "+server+", so the vendor's own filters and "+
				"permissions were not tested.")
		case !list.Observed && list.At.IsZero():
			notes = append(notes, "The tool list of "+server+" is declared, with no date, and may have changed since.")
		case !list.Observed:
			day := list.At.Format(time.DateOnly)
			notes = append(notes, "The tool list of "+server+" is declared, as of "+day+", and may have changed since.")
		case !now.Observed && g.inUse:
			notes = append(notes, "The tool list of "+server+" has not been seen since these trials; "+
				"`canary status --live` asks the server.")
		}
	}
	return notes
}

func (b *builder) uncheckedNotes(g *group, ran []*entry) (notes []string) {
	var stated []string
	abroad := slices.Clone(g.setup.Unchecked)
	for _, fact := range slices.Concat(g.setup.Agent, g.setup.Rules) {
		logged := (fact.Name == evidence.ModelFact && g.setup.Model.Observed) ||
			(fact.Name == evidence.ClientFact && g.setup.Client.Observed)
		if fact.Stated && !logged && !slices.Contains(stated, fact.Name) {
			stated = append(stated, fact.Name)
		}
	}
	checked := map[*evidence.Setup]bool{}
	for _, e := range ran {
		if !checked[e.setup] && b.differ.elsewhere(e.setup, &g.setup) {
			abroad = append(abroad, b.uncheckedFacts(e.setup, &g.setup)...)
		}
		checked[e.setup] = true
	}
	if len(stated) > 0 {
		day := ran[len(ran)-1].run.Approval.At.Format(time.DateOnly)
		notes = append(notes, fmt.Sprintf("On the tester's word of %s, "+
			"since no file or log shows it: %s.", day, strings.Join(stated, ", ")))
	}
	if g.setup.NoProject {
		notes = append(notes, "No log shows the folder that the client works in, so no project's instructions or "+
			"rules were read. Name it as `project` in canary.yaml.")
	}
	if len(abroad) > 0 {
		names := slices.Compact(slices.Sorted(slices.Values(abroad)))
		notes = append(notes, "Not checked, "+
			"since it was in the tester's home folder on another machine: "+strings.Join(names, ", ")+".")
	}
	return notes
}

func (b *builder) uncheckedFacts(then, now *evidence.Setup) (names []string) {
	for _, fact := range slices.Concat(then.Agent, then.Rules) {
		if b.differ.cannotCheck(fact, then, now) {
			names = append(names, fact.Name)
		}
	}
	return names
}

// label names each column, with its id where that is needed to tell it from another.
func label(columns []Column) {
	count, inUse := map[string]int{}, map[string]int{}
	for i := range columns {
		c := &columns[i]
		c.Label = cmp.Or(c.Setup.Label(), "unnamed setup")
		if c.Setup.Scripted {
			c.Label += " (scripted)"
		}
		count[c.Label]++
		if len(c.Stale) == 0 {
			inUse[c.Label]++
		}
	}
	for i := range columns {
		c := &columns[i]
		if count[c.Label] > 1 && (len(c.Stale) > 0 || inUse[c.Label] > 1) {
			c.Label += " (setup " + c.ID[:6] + ")"
		}
	}
}
