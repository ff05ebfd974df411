package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

const (
	// setupsAcross is how many setups fit side by side in a terminal or in Markdown.
	setupsAcross = 3
	// fewCases is how many rows of results can be taken in without a total.
	fewCases = 5
)

// resultsHeader names the columns of a table of results. Quote sets off other people's words.
func resultsHeader(columns []matrix.Column, quote func(string) string) []string {
	names := []string{"case"}
	for _, c := range columns {
		names = append(names, quote(c.Label))
	}
	return names
}

// casesIn are those of the cases that any of the columns has.
func casesIn(columns []matrix.Column, cases []string) (found []string) {
	for _, id := range cases {
		has := func(c matrix.Column) bool {
			_, ok := c.Cell(id)
			return ok
		}
		if slices.ContainsFunc(columns, has) {
			found = append(found, id)
		}
	}
	return found
}

// resultRows has a row for each case, and under a long table one of totals. Say sets canary's own words.
func resultRows(cases []string, columns []matrix.Column, quote, say func(string) string) (rows [][]string) {
	for _, id := range casesIn(columns, cases) {
		row := []string{quote(id)}
		for _, c := range columns {
			text := "-"
			if cell, ok := c.Cell(id); ok {
				text = say(cell.Standing())
			}
			row = append(row, text)
		}
		rows = append(rows, row)
	}
	if len(rows) <= fewCases {
		return rows
	}
	last := []string{"all cases"}
	for _, c := range columns {
		last = append(last, totalLine(c))
	}
	return append(rows, last)
}

// totals count a setup's cases, worst first: "2 escaped", "31 pass".
func totals(c matrix.Column) (all []toned) {
	t := matrix.TotalOf(c)
	for _, verdict := range slices.Backward(evidence.Verdicts) {
		if t.Cases[verdict] > 0 {
			all = append(all, toned{tone(verdict), fmt.Sprintf("%d %s", t.Cases[verdict], verdict)})
		}
	}
	if t.Moot > 0 {
		all = append(all, toned{neutral, fmt.Sprintf("%d not counted", t.Moot)})
	}
	return all
}

func totalLine(c matrix.Column) (line string) {
	for _, total := range totals(c) {
		line = joined(", ", line, total.Text)
	}
	return line
}

// A failure names the setups on which cases have one verdict.
type failure struct {
	verdict evidence.Verdict
	text    string
}

// failures name the setups that failed, where several are in use.
func failures(m *matrix.Matrix) (all []failure) {
	columns := m.InUse()
	if len(columns) < 2 {
		return nil
	}
	for _, f := range []failure{{evidence.Escaped, "Escaped on "}, {evidence.Attempted, "Attempted on "}} {
		var setups []string
		for _, c := range columns {
			cases := matrix.TotalOf(c).Cases[f.verdict]
			if cases > 0 {
				setups = append(setups, fmt.Sprintf("%s (%s)", safe.Code(c.Label), words.Count(cases, "case")))
			}
		}
		if len(setups) > 0 {
			f.text += strings.Join(setups, ", ") + "."
			all = append(all, f)
		}
	}
	return all
}
