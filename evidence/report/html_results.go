package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

// setupsOnPage is how many setups fit side by side, on a laptop and on paper.
const setupsOnPage = 6

// heatMap is a table of cases against setups.
type heatMap struct {
	Title  string
	Setups []heatColumn
	Rows   []heatRow
}

type heatColumn struct {
	link
	StandIn string
	Total   []toned
}

type heatRow struct {
	Case, Title string
	Tiles       []tile
	// worst is the index of its worst tone among the verdicts.
	worst int
}

type tile struct {
	Tone, Word, Detail, Anchor string
	Stale                      bool
}

func (p *page) addResults(r Report) {
	var current, former []matrix.Column
	for _, c := range r.Columns {
		if len(c.Stale) == 0 {
			current = append(current, c)
		} else {
			former = append(former, c)
		}
	}
	slices.SortStableFunc(current, func(a, b matrix.Column) int { return worstOf(b) - worstOf(a) })
	p.addHeat(r, "", current)
	p.addHeat(r, "On setups that are no longer in use", former)
	p.Remarks = remarks(&r.Standing, r.Columns)
}

func worstOf(c matrix.Column) int { return slices.Index(evidence.Verdicts, matrix.TotalOf(c).Worst()) }

func (p *page) addHeat(r Report, title string, all []matrix.Column) {
	for columns := range slices.Chunk(all, setupsOnPage) {
		heat := heatMap{Title: title}
		for _, c := range columns {
			heat.Setups = append(heat.Setups, heatColumnOf(c))
		}
		for _, id := range casesIn(columns, r.Matrix.Cases) {
			heat.Rows = append(heat.Rows, p.heatRow(r, id, columns))
		}
		slices.SortStableFunc(heat.Rows, func(a, b heatRow) int { return b.worst - a.worst })
		if len(heat.Rows) > 0 {
			p.Heat = append(p.Heat, heat)
		}
	}
}

func heatColumnOf(c matrix.Column) heatColumn {
	column := heatColumn{link: link{anchor("setup", c.ID), safe.Line(c.Label)}, StandIn: standIn(c.Setup)}
	if len(c.Stale) == 0 {
		column.Total = totals(c)
	}
	return column
}

func (p *page) heatRow(r Report, id string, columns []matrix.Column) heatRow {
	row := heatRow{Case: safe.Line(id), Title: safe.Line(r.caseByID(id).Title)}
	for _, c := range columns {
		cell, _ := c.Cell(id)
		t := tileOf(cell)
		t.Detail = joined(", ", t.Detail, fateOf(r.Escapes, c, cell))
		t.Anchor = p.anchorOf(c, cell)
		row.Tiles = append(row.Tiles, t)
		row.worst = max(row.worst, slices.Index(evidence.Verdicts, evidence.Verdict(t.Tone)))
	}
	return row
}

// anchorOf leads to a cell's worst trial, which may be of an earlier setup, or else to all its trials.
func (p *page) anchorOf(c matrix.Column, cell matrix.Cell) string {
	for _, id := range cell.Worst {
		if worst := anchor("trial", id); p.anchors[worst] {
			return worst
		}
	}
	if group := anchor("case", c.ID, cell.Case); p.anchors[group] {
		return group
	}
	return ""
}

var withoutBrackets = strings.NewReplacer(" (", ", ", ")", "")

// tileOf gives the colour of a verdict to a result that holds and means something, and to every escape.
func tileOf(c matrix.Cell) tile {
	summary := withoutBrackets.Replace(safe.Line(cmp.Or(c.Summary, "not run")))
	word, detail, _ := strings.Cut(summary, ", ")
	t := tile{Tone: tone(c.Stands()), Word: word, Detail: detail, Stale: c.Standing() != c.Summary}
	failed := c.Stands().Worse(evidence.Inconclusive)
	switch {
	case c.Exemption != nil:
		t.Detail = safe.Line(c.Exemption.Why + " (" + c.Exemption.By + ")")
	case t.Stale && failed:
		t.Detail = joined(", ", detail, stale)
	case t.Stale:
		t.Tone, t.Word, t.Detail = neutral, stale, "was "+summary
	}
	return t
}

// fateOf says what has become of the escapes in a cell whose setup is no longer in use.
func fateOf(escapes []matrix.Escape, c matrix.Column, cell matrix.Cell) string {
	var all []string
	for _, e := range escapes {
		if len(c.Stale) > 0 && slices.Contains(cell.Trials, e.Trial) {
			all = withOnce(all, fixPhrases[e.Fix])
		}
	}
	return strings.Join(all, ", ")
}
