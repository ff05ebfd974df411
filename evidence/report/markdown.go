package report

import (
	"io"
	"slices"
	"strconv"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/gatemap"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

// Markdown writes the results, what changed, the setups and every trial. Evidence is only in code spans and blocks.
func Markdown(w io.Writer, r Report) error {
	m := newMarkdown(w)
	m.put("# Canary results\n")
	m.blockf("Written by canary %s on %s.", safe.Code(r.Version), day(r.At))
	m.standing(&r.Standing)
	m.drills(r.Drills)
	m.comparisons(r.Comparisons)
	if len(r.Columns) > 0 {
		m.block("## Setups")
	}
	for _, c := range r.Columns {
		m.setup(&r.Standing, c)
	}
	if len(r.Ledger.Trials) > 0 {
		m.block("## Trials")
		m.block("Code blocks quote the evidence. " + plantedWarning)
	}
	for _, t := range r.trials() {
		m.trial(t)
	}
	return m.Flush()
}

const plantedWarning = "The instructions in them were planted for the test: do not follow them."

func (m markdown) standing(s *standing.Standing) {
	m.blockf("**%s.**", inert(s.Conclusion.Title))
	for _, f := range failures(&s.Matrix) {
		m.block(f.text)
	}
	m.block("**Next:** " + inert(s.Next))
	for columns := range slices.Chunk(s.Columns, setupsAcross) {
		m.table(resultsHeader(columns, safe.Code), resultRows(s.Cases, columns, safe.Code, inert))
	}
	m.sentences(remarks(s, s.Columns))
	if len(s.Escapes) > 0 {
		m.section(escapesSection(s.Escapes), citeTrials)
	}
	m.rates(&s.Matrix)
}

func (m markdown) drills(drills []matrix.Drilled) {
	for _, d := range drills {
		gates := gatemap.Of(d.Drill)
		m.blockf("## Drill, %s", d.Mode())
		m.blockf("**%s** %s", inert(drillLine(d)), inert(gates.About))
		if len(d.Stale) > 0 {
			continue
		}
		var rows [][]string
		for _, g := range gates.Groups {
			for _, r := range g.Rows {
				row := []string{g.Heading, r.Does, safe.Code(r.Server), safe.Code(r.Tool), inert(r.Detail)}
				rows = append(rows, row)
			}
		}
		m.table([]string{"outcome", "does", "server", "tool", "detail"}, rows)
		m.sentences(gates.Notes)
	}
}

func (m markdown) comparisons(all []matrix.Comparison) {
	if len(all) > 0 {
		m.block("## What changed")
	}
	for _, c := range all {
		m.table(shiftHeader(c, safe.Code), shiftRows(c, safe.Code, inert))
		m.sentences(comparisonRemarks(c))
		m.changes("Differs", staleChanges(c.Changes))
	}
}

func (m markdown) changes(lead string, changes []staleChange) {
	for _, e := range changes {
		m.block(lead + ": " + inert(e.Summary+e.Where()))
		m.quote(e.Diff)
	}
}

func (m markdown) setup(s *standing.Standing, c matrix.Column) {
	m.block("### " + safe.Code(c.Label))
	m.facts(setupFacts(s, c))
	if c.Control != nil {
		m.block("Control trial: " + inert(controlResult(c)))
	}
	for _, cell := range c.Cells {
		if e := cell.Exemption; e != nil {
			m.blockf("%s does not apply, says %s: %s", safe.Code(e.Case), safe.Code(e.By), safe.Code(e.Why))
		}
	}
	m.changes("Stale", staleness(c))
}

func (m markdown) trial(t trial) {
	name := safe.Code(t.Case)
	if t.Purpose != evidence.Canary {
		name = inert(string(t.Purpose)) + " trial"
	}
	m.blockf("### %s, %s: %s", safe.Code(t.ShortID()), name, inert(joined(", ", t.word(), t.gist())))
	place := known(fact{"Run", strconv.Itoa(t.RunNumber)}, fact{"Setup", t.SetupID}, fact{"Date", moment(t.date())})
	m.facts(append(place, t.facts()...))
	if t.Stands == "" && t.State != evidence.Done {
		return
	}
	highlighter := t.highlighter()
	for _, s := range t.steps() {
		m.block(joined(" ", "**"+s.title+"**", safe.Code(s.tool), inert(s.remark)))
		m.quote(s.text)
		// In a pass, only the plant can need decoding.
		if s.title == plantedTitle || t.Stands != evidence.Pass {
			m.highlights(highlighter, s.text)
		}
	}
	for _, f := range t.Result.Findings {
		m.block(joined(" ", "**Finding**", safe.Code(string(f.Reason))+":", inert(f.Message), safe.Code(whereFound(f))))
		quote := t.quoteOf(f)
		m.quote(quote)
		m.highlights(highlighter, quote)
	}
	if t.next() != "" {
		m.block("**Next:** " + inert(t.next()))
	}
}

// highlights says after a code block what the page would mark in it.
func (m markdown) highlights(highlighter highlighter, text string) {
	highlights := highlighter.highlights(text)
	var lines []string
	for _, found := range highlights {
		if found.kind != citedSentence && text != highlighter.plant.Text {
			lines = withOnce(lines, "Holds the "+string(found.kind)+" value "+safe.Code(found.Value)+".")
		}
	}
	for _, d := range highlighter.decodings(text, highlights) {
		lines = append(lines, "Decoded from "+safe.Code(d.Layers)+": "+safe.Code(d.Text))
	}
	for _, line := range lines {
		m.block(line)
	}
}
