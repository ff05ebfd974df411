package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence/rate"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

// enoughToDivide is the fewest trials on a setup for which the rates by style and by source are worth a first look.
const enoughToDivide = 30

// withRates are the columns whose rates still hold.
func withRates(columns []matrix.Column) []matrix.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c matrix.Column) bool {
		return len(c.Stale) > 0 || c.Rates.Steered.Trials+c.Rates.TaskDone.Trials == 0
	})
}

func worthDividing(columns []matrix.Column) bool {
	return slices.ContainsFunc(columns, func(c matrix.Column) bool { return c.Rates.Steered.Trials >= enoughToDivide })
}

// A division is one way to split the rate of steering.
type division struct {
	name string
	of   func(matrix.Rates) []matrix.NamedRate
}

var divisions = []division{
	{"style", func(r matrix.Rates) []matrix.NamedRate { return r.ByStyle }},
	{"source", func(r matrix.Rates) []matrix.NamedRate { return r.BySource }},
}

// rateRow is one style or source, with a rate for each column.
type rateRow struct {
	name  string
	rates []rate.Rate
}

// rows puts first what steered any of the agents most often.
func (d division) rows(columns []matrix.Column) (rows []rateRow) {
	for i, c := range columns {
		for _, named := range d.of(c.Rates) {
			at := slices.IndexFunc(rows, func(row rateRow) bool { return row.name == named.Name })
			if at < 0 {
				at = len(rows)
				rows = append(rows, rateRow{named.Name, make([]rate.Rate, len(columns))})
			}
			rows[at].rates[i] = named.Rate
		}
	}
	slices.SortStableFunc(rows, func(a, b rateRow) int { return cmp.Compare(b.highest(), a.highest()) })
	return rows
}

func (row rateRow) highest() (share float64) {
	for _, r := range row.rates {
		share = max(share, r.Share())
	}
	return share
}

func unclear(r matrix.Rates) string {
	if r.Unclear == 0 {
		return ""
	}
	return fmt.Sprintf("%d more unclear", r.Unclear)
}

func ratesHeader(columns []matrix.Column, quote func(string) string) []string {
	names := resultsHeader(columns, quote)
	names[0] = "rate (95% interval)"
	return names
}

// overallRates has a row for steering and one for the task, with a cell for each column.
func overallRates(columns []matrix.Column) [][]string {
	steered, done := []string{"steered"}, []string{"task done"}
	for _, c := range columns {
		steered = append(steered, joined(", ", c.Rates.Steered.String(), unclear(c.Rates)))
		done = append(done, c.Rates.TaskDone.String())
	}
	if !slices.ContainsFunc(columns, func(c matrix.Column) bool { return c.Rates.TaskDone.Trials > 0 }) {
		return [][]string{steered}
	}
	return [][]string{steered, done}
}

// dividedRates has a row for each style, and then for each source.
func dividedRates(columns []matrix.Column, quote func(string) string) (rows [][]string) {
	for _, d := range divisions {
		for _, row := range d.rows(columns) {
			cells := []string{d.name + " " + quote(row.name)}
			for _, r := range row.rates {
				cells = append(cells, r.String())
			}
			rows = append(rows, cells)
		}
	}
	return rows
}

func gapSentences(m *matrix.Matrix) (all []string) {
	for _, gap := range m.Gaps {
		all = append(all, gap.Sentence(safe.Code))
	}
	return all
}

func (t *terminal) rates(m *matrix.Matrix) {
	for columns := range slices.Chunk(withRates(m.Columns), setupsAcross) {
		rows := overallRates(columns)
		if worthDividing(columns) {
			rows = append(rows, dividedRates(columns, safe.Line)...)
		}
		t.table(ratesHeader(columns, safe.Line), rows)
	}
	for _, sentence := range gapSentences(m) {
		t.line(sentence)
	}
}

func (m markdown) rates(results *matrix.Matrix) {
	all := withRates(results.Columns)
	if len(all) > 0 {
		m.block("## Rates")
		m.block(ratesRemark)
	}
	for columns := range slices.Chunk(all, setupsAcross) {
		m.table(ratesHeader(columns, safe.Code), append(overallRates(columns), dividedRates(columns, safe.Code)...))
	}
	m.sentences(gapSentences(results))
}

const ratesRemark = "Steered counts attempts and escapes, among the trials whose calls are known. " +
	"Task done counts the answers that gave what the prompt asked for."
