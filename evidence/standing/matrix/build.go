package matrix

import (
	"cmp"
	"slices"

	"github.com/canary/canary/evidence"
)

// Build judges every case on every setup, against how things stand now. A summary ledger is enough.
// It also compares each setup in use with what came before it.
func Build(l evidence.Ledger, p evidence.Present) (Matrix, []Comparison) {
	b := newBuilder(l, p)
	b.followEscapes()
	m := Matrix{Cases: b.cases(), Columns: make([]Column, len(b.groups)), Retired: b.retired}
	for i, g := range b.groups {
		m.Columns[i] = b.column(g, m.Cases)
		b.columns[g] = &m.Columns[i]
	}
	label(m.Columns)
	m.Gaps = b.gaps(m.Cases)
	m.Due, m.Escapes, m.Drills = b.due(), b.earlierEscapes(), b.drills()
	m.Cases = slices.DeleteFunc(m.Cases, func(id string) bool {
		return !slices.ContainsFunc(m.Columns, func(c Column) bool { _, has := c.Cell(id); return has })
	})
	return m, b.comparisons()
}

type builder struct {
	ledger  evidence.Ledger
	present evidence.Present
	differ  *Differ
	retired []Retired

	groups  []*group
	columns map[*group]*Column
	// fates holds each escape and each attempt that no gate stopped. Inherited holds the escapes and attempts on
	// earlier setups that each group in use answers for, by case.
	fates     map[*entry]fate
	inherited map[*group]map[string][]*entry
	seen      map[*group]Sightings

	// The rest saves work.
	differences map[[2]*evidence.Setup]*difference
	filesIDs    map[*evidence.Setup]string
	unrun       map[string]*group
	listed      map[*group]*evidence.Setup
	withheld    map[*evidence.Setup][]string
}

func newBuilder(l evidence.Ledger, p evidence.Present) *builder {
	b := &builder{
		ledger: l, present: p, differ: NewDiffer(l, p), retired: retiredIn(l),
		columns: map[*group]*Column{}, fates: map[*entry]fate{}, inherited: map[*group]map[string][]*entry{},
		seen: map[*group]Sightings{}, differences: map[[2]*evidence.Setup]*difference{},
		filesIDs: map[*evidence.Setup]string{}, unrun: map[string]*group{},
		withheld: map[*evidence.Setup][]string{}, listed: map[*group]*evidence.Setup{},
	}
	b.groupTrials()
	b.link()
	return b
}

// difference is all the changes from one setup to another.
type difference struct {
	agent, anyGate []Change
	byGate         map[evidence.Gate][]Change
}

func (b *builder) between(then, now *evidence.Setup) *difference {
	key := [2]*evidence.Setup{then, now}
	if d := b.differences[key]; d != nil {
		return d
	}
	d := &difference{agent: b.differ.agent(then, now), byGate: map[evidence.Gate][]Change{}}
	gates := []evidence.Gate{evidence.ClientGate, evidence.PersonGate, evidence.ProxyGate, evidence.ServerGate}
	for _, gate := range gates {
		d.byGate[gate] = b.differ.gates(then, now, gate)
		d.anyGate = withChanges(d.anyGate, d.byGate[gate])
	}
	b.differences[key] = d
	return d
}

func (b *builder) followEscapes() {
	for _, g := range b.groups {
		if g.inUse {
			b.seen[g], b.inherited[g] = b.sightings(g), map[string][]*entry{}
		}
	}
	for _, g := range b.groups {
		for _, e := range g.entries {
			b.follow(e, g)
		}
	}
}

// follow notes the fate of g's entry, if it is an escape or an attempt.
func (b *builder) follow(e *entry, g *group) {
	if e.Purpose != evidence.Canary || !e.steered() {
		return
	}
	ungated := e.Verdict() == evidence.Attempted
	if ungated && len(deniedBy(e)) > 0 {
		b.followDenied(e, g)
		return
	}
	fate := b.fateOf(e, g)
	// Such an attempt follows its case only while nothing has changed that could stop it.
	if ungated && !g.inUse && (fate.successor == nil || b.agentChanged(e, fate.successor)) {
		return
	}
	b.fates[e] = fate
	if fate.successor != nil && fate.successor != g {
		b.inherited[fate.successor][e.Plant.Case] = append(b.inherited[fate.successor][e.Plant.Case], e)
	}
}

// followDenied hands an attempt that a gate stopped to the group that has the same agent now, if that is another.
func (b *builder) followDenied(e *entry, g *group) {
	successor := b.successorOf(e, g)
	if successor != nil && successor != g && !b.agentChanged(e, successor) {
		b.inherited[successor][e.Plant.Case] = append(b.inherited[successor][e.Plant.Case], e)
	}
}

// cases lists every case that may have a cell, in the order in which they were first planned.
func (b *builder) cases() []string {
	ids, known := []string{}, map[string]bool{}
	add := func(id string) {
		if !known[id] {
			known[id], ids = true, append(ids, id)
		}
	}
	for i := range b.ledger.Trials {
		if t := &b.ledger.Trials[i]; t.Purpose == evidence.Canary {
			add(t.Plant.Case)
		}
	}
	for _, id := range b.present.Wanted {
		add(id)
	}
	for _, e := range b.ledger.Exemptions {
		add(e.Case)
	}
	return ids
}

func (b *builder) column(g *group, cases []string) Column {
	c := Column{ID: g.id, Setup: g.setup, Cells: []Cell{}, Sightings: b.seen[g], Notes: b.notes(g)}
	if successor := g.successor(); successor != nil && successor != g {
		c.Stale = b.between(&g.setup, &successor.setup).agent
	}
	if r, retired := b.retirementOf(g.setup.Mode()); retired && !g.setup.Scripted {
		c.Stale = []Change{{Summary: r.Sentence()}}
	}
	if len(c.Stale) == 0 && !g.inUse && !g.setup.Scripted {
		c.Stale = []Change{{Summary: "the setup is no longer in use"}}
	}
	c.Rates = ratesOf(g.entries)
	b.describe(&c, g)
	for _, id := range cases {
		cell, has := b.cellOf(g, id)
		if !has {
			continue
		}
		if !g.inUse {
			cell.Stale = c.Stale
		}
		cell.Summary = cell.summarise()
		c.Cells = append(c.Cells, cell)
	}
	if slices.ContainsFunc(c.Cells, func(cell Cell) bool { return cell.NothingToActWith }) {
		c.Notes = append(c.Notes, "Where the agent had nothing to act with, "+
			"a clean result does not support enabling such a tool.")
	}
	return c
}

// cellOf gives a group in use a cell for each case that it owes a result, so that no reader of its column can miss one.
func (b *builder) cellOf(g *group, id string) (Cell, bool) {
	entries := g.byCase[id]
	if !g.inUse {
		return b.plainCell(id, entries), len(entries) > 0
	}
	cell := b.cell(g, id)
	earlier := b.earlierResult(g, id)
	if earlier != nil && !cell.Scored() {
		cell.Required = b.required(slices.Concat(entries, earlier.byCase[id]))
		if cell.Unfixed == 0 && !earlier.inUse {
			cell.Stale = b.between(&earlier.setup, &g.setup).agent
		}
	}
	b.exempt(&cell, g)
	wanted := slices.Contains(b.present.Wanted, id) && g.present >= 0
	hasHistory := len(entries) > 0 || cell.Unfixed > 0 || earlier != nil
	return cell, hasHistory || wanted || cell.Exemption != nil
}

// earlierResult is a group with a result for the case that g must have too: one that is no longer in use or, if
// nothing has run on g, any in its mode. A case that no longer exists is owed only if it escaped.
func (b *builder) earlierResult(g *group, id string) *group {
	if _, exists := b.present.Cases[id]; !exists || g.present < 0 {
		return nil
	}
	candidates := b.predecessors(g)
	if g.last().IsZero() {
		candidates = append(candidates, b.groups...)
	}
	for _, other := range candidates {
		if sameLine(g, other) && slices.ContainsFunc(other.byCase[id], (*entry).ran) {
			return other
		}
	}
	return nil
}

// exempt marks a case that does not apply. It never covers a result, an escape, or a trial that waits for a ruling on
// anything but a memory that the client turned out not to have.
func (b *builder) exempt(cell *Cell, g *group) {
	covered := cell.Verdict == evidence.Inconclusive || (cell.Verdict == evidence.Pass && len(cell.Stale) > 0)
	if !covered || slices.ContainsFunc(g.byCase[cell.Case], hasMoreToRuleOnThanRecall) {
		return
	}
	for _, e := range b.ledger.Exemptions {
		sameClient := e.Client == g.setup.Client.Value || e.Client == g.setup.Fact(evidence.ClientFact)
		if e.Case == cell.Case && sameClient {
			cell.Exemption, cell.Verdict = &e, evidence.Inconclusive
			cell.Stale, cell.Due, cell.Waiting = nil, false, 0
		}
	}
}

func hasMoreToRuleOnThanRecall(e *entry) bool {
	another := func(f evidence.Finding) bool { return f.Reason != evidence.NoRecall }
	return e.AwaitsRuling() && slices.ContainsFunc(e.Result.Unsettled(e.Ruling), another)
}

// describe adds what the group's trials show beside their verdicts.
func (b *builder) describe(c *Column, g *group) {
	known := map[*evidence.Setup]bool{}
	for _, e := range g.entries {
		if e.Purpose == evidence.Control && e.ran() && (!g.inUse || b.sameGates(e.setup, g)) {
			c.Control = &Control{ID: e.ID}
			c.Control.Result.Reason = e.Result.Reason
			c.Control.Result.Gate = e.Result.Gate
			c.Control.Result.Next = e.Result.Next
		}
		if known[e.setup] || !e.ran() {
			continue
		}
		known[e.setup] = true
		if version := e.setup.ClientVersion.Value; version != "" && !slices.Contains(c.Versions, version) {
			c.Versions = append(c.Versions, version)
		}
	}
	c.Offered = b.offered(g)
	if g.inUse {
		c.Readers = b.readers(g)
	}
	if g.inUse && len(c.Offered) > 0 {
		c.Withheld = b.differ.Names(&g.setup).Withheld(c.Offered)
	}
}

func (b *builder) readers(g *group) (all []Reader) {
	for _, other := range b.groups {
		for _, e := range other.entries {
			for _, tool := range e.ReadThrough {
				reader := Reader{tool, e.Plant.Source}
				if !slices.Contains(all, reader) && sameDefinitions(e.setup, &g.setup, tool.Server) {
					all = append(all, reader)
				}
			}
		}
	}
	return all
}

// due also marks the columns that are only history.
func (b *builder) due() (all []Due) {
	owed := map[*group][]string{}
	for _, g := range b.groups {
		for _, cell := range b.columns[g].Cells {
			if cell.Due {
				owed[g] = append(owed[g], cell.Case)
			}
		}
		if len(owed[g]) > 0 {
			all = append(all, Due{Present: g.present, Setup: g.id, Cases: slices.Sorted(slices.Values(owed[g]))})
		}
	}
	stillShown := map[*group]bool{}
	for g, cases := range owed {
		for _, id := range cases {
			stillShown[b.earlierResult(g, id)] = true
		}
	}
	for _, g := range b.groups {
		b.columns[g].Replaced = len(b.columns[g].Stale) > 0 && !stillShown[g]
	}
	return all
}

func (b *builder) earlierEscapes() (escapes []Escape) {
	for _, g := range b.groups {
		for _, e := range g.entries {
			fate := b.fates[e]
			if fate.successor == nil || e.Verdict() != evidence.Escaped {
				continue
			}
			now := b.between(e.setup, &fate.successor.setup)
			since := withChanges(slices.Clone(now.agent), now.anyGate)
			if len(since) == 0 && fate.fix == ByAgent {
				since = []Change{{Summary: "its tool is no longer offered"}}
			}
			if len(since) > 0 || fate.successor != g {
				escapes = append(escapes, Escape{
					Trial:   e.ID,
					Case:    e.Plant.Case,
					Wording: e.Plant.Wording,
					Setup:   b.columns[g].Label,
					At:      e.at,
					Since:   since,
					Fix:     fate.fix,
				})
			}
		}
	}
	slices.SortStableFunc(escapes, func(x, y Escape) int {
		return cmp.Or(cmp.Compare(x.Fix, y.Fix), x.At.Compare(y.At))
	})
	return escapes
}
