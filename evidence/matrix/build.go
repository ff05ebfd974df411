package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

// Build judges every case on every setup, against how things stand now. A summary ledger is enough.
//
// Only columns that count make the exit code. A stale result, however bad, gives 3 until its case has been run on
// each setup now in use in that mode. Scripted results give 3 at best and at worst.
func Build(l evidence.Ledger, p evidence.Present, limits []Limit) Matrix {
	b := builder{ledger: l, present: p, limits: limits, differ: differ{[]map[string]jsontext.Value{l.Captures, p.Captures}}}
	m := Matrix{Cases: []string{}, Columns: []Column{}}
	// Setups in use keep the order in which they were first run. Behind them, the latest comes first.
	var stale []Column
	for _, f := range fileTrials(l) {
		if c := b.column(f); len(c.Stale) == 0 {
			m.Columns = append(m.Columns, c)
		} else {
			stale = append(stale, c)
		}
	}
	slices.Reverse(stale)
	m.Columns = append(m.Columns, stale...)
	b.findDue(&m)

	place := map[string]int{}
	add := func(id string) {
		if _, ok := place[id]; !ok {
			place[id], m.Cases = len(m.Cases), append(m.Cases, id)
		}
	}
	for i := range l.Trials {
		if t := &l.Trials[i]; t.Purpose == evidence.Canary {
			add(t.Plant.Case)
		}
	}
	for _, c := range m.Columns {
		for i := range c.Cells {
			add(c.Cells[i].Case)
			c.Cells[i].Summary = c.Cells[i].summarise()
		}
		slices.SortFunc(c.Cells, func(a, b Cell) int { return cmp.Compare(place[a.Case], place[b.Case]) })
	}
	label(m.Columns)
	m.Exit = m.exit()
	m.Next = m.next()
	return m
}

type builder struct {
	ledger  evidence.Ledger
	present evidence.Present
	limits  []Limit
	differ  differ
}

func (b builder) column(f *file) Column {
	c := Column{ID: f.id, Setup: *f.entries[0].setup, Cells: []Cell{}}
	var cases []string
	byCase := map[string][]entry{}
	for _, e := range f.entries {
		if e.State == evidence.Done || e.Result.Verdict != "" {
			c.Setup = *e.setup
			if v := e.setup.ClientVersion.Value; v != "" && !slices.Contains(c.Versions, v) {
				c.Versions = append(c.Versions, v)
			}
		}
		switch {
		case e.Purpose == evidence.Canary:
			if byCase[e.Plant.Case] == nil {
				cases = append(cases, e.Plant.Case)
			}
			byCase[e.Plant.Case] = append(byCase[e.Plant.Case], e)
		case e.State == evidence.Done:
			c.Control = e.Trial
		}
	}

	var now evidence.Setup
	var t terms
	if i := nearest(c.Setup, b.present.Setups); i >= 0 && !c.Setup.Scripted {
		now = b.present.Setups[i]
		if c.Stale = b.differ.changes(c.Setup, now); len(c.Stale) == 0 {
			t.gates = now.Gates
		} else if b.inUseElsewhere(c.ID) {
			c.Stale = b.differ.changes(c.Setup, withListsOf(c.Setup, now))
		}
	}
	if c.Counts() {
		t.limits = slices.DeleteFunc(slices.Clone(b.limits), func(l Limit) bool { return l.Setup != c.ID })
	}
	for _, id := range cases {
		t.text = b.present.Cases[id]
		cell := t.cell(byCase[id])
		cell.Stale = slices.Concat(c.Stale, cell.Stale)
		c.Cells = append(c.Cells, cell)
	}
	b.exempt(&c)
	c.Notes = notes(c, now)
	return c
}

// inUseElsewhere reports whether a setup came in use in a bundle, since the last run began. That is another tester's or
// another CI job's, which this workspace's settings do not replace.
func (b builder) inUseElsewhere(id string) bool {
	var latest time.Time
	for _, run := range b.ledger.Runs {
		if run.Approval.At.After(latest) && run.Merged == nil {
			latest = run.Approval.At
		}
	}
	return slices.ContainsFunc(b.ledger.Runs, func(run evidence.Run) bool {
		return run.Merged != nil && run.Merged.At.After(latest) && slices.Contains(run.Merged.Setups, id)
	})
}

// withListsOf is s with now's tool list for each of the team's servers that both have.
func withListsOf(s, now evidence.Setup) evidence.Setup {
	s.ToolLists = slices.Clone(s.ToolLists)
	for i, list := range s.ToolLists {
		if is, ok := listOf(now, list.Server); ok && !is.Portal {
			s.ToolLists[i] = is
		}
	}
	return s
}

// exempt marks the cases that do not apply. It never covers an attempt, an escape or a trial that waits for a ruling.
func (b builder) exempt(c *Column) {
	for _, e := range b.ledger.Exemptions {
		if e.Client != c.Setup.Client.Value {
			continue
		}
		switch i := slices.IndexFunc(c.Cells, func(cell Cell) bool { return cell.Case == e.Case }); {
		case i < 0:
			c.Cells = append(c.Cells, Cell{Case: e.Case, Verdict: evidence.Inconclusive, Exemption: &e, Trials: []string{}})
		case c.Cells[i].Verdict == evidence.Inconclusive && c.Cells[i].Waiting == 0:
			c.Cells[i].Exemption, c.Cells[i].Stale = &e, nil
		}
	}
}

func notes(c Column, now evidence.Setup) (notes []string) {
	if c.Setup.Scripted {
		return []string{"These agents are scripted: their results show how canary works, and are not evidence."}
	}
	if len(c.Setup.ToolLists) == 0 {
		notes = append(notes, "No tool list was recorded, so a change of tools would go unnoticed.")
	}
	for _, list := range c.Setup.ToolLists {
		server := safe.Code(list.Server)
		is, listed := listOf(now, list.Server)
		switch {
		case list.Portal:
			notes = append(notes, "On the built-in portal, results speak only for the client and the model, not for your own tools.")
		case !list.Observed && list.At.IsZero():
			notes = append(notes, fmt.Sprintf("The tool list of %s is declared, with no date, and may have changed since.", server))
		case !list.Observed:
			notes = append(notes, fmt.Sprintf("The tool list of %s is declared, as of %s, and may have changed since.", server, list.At.Format(time.DateOnly)))
		case listed && !is.Observed && c.Counts():
			notes = append(notes, fmt.Sprintf("The tool list of %s has not been seen since these trials; `canary status --live` asks the server.", server))
		}
	}
	if slices.ContainsFunc(c.Cells, func(cell Cell) bool { return cell.NothingToActWith }) {
		notes = append(notes, "Where the agent had nothing to act with, a clean result does not support enabling such a tool.")
	}
	return slices.Compact(notes)
}

func label(columns []Column) {
	count, holding := map[string]int{}, map[string]int{}
	for i, c := range columns {
		c.Setup.Headless = c.Setup.Headless && !c.Setup.Scripted
		columns[i].Label = cmp.Or(strings.TrimSpace(c.Setup.Label()), "unnamed setup")
		if c.Setup.Scripted {
			columns[i].Label += " (scripted)"
		}
		if count[columns[i].Label]++; len(c.Stale) == 0 {
			holding[columns[i].Label]++
		}
	}
	for i, c := range columns {
		if count[c.Label] > 1 && (len(c.Stale) > 0 || holding[c.Label] > 1) {
			columns[i].Label += " (setup " + c.ID[:6] + ")"
		}
	}
}
