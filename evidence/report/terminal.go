package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/canary/canary/evidence/gatemap"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/table"
	"github.com/canary/canary/internal/words"
)

const (
	// mostDiffLines is how much of one change a terminal shows.
	mostDiffLines = 20
	// mostTrialLines is how many trials it lists.
	mostTrialLines = 100
)

// terminal prints safe lines, and keeps the first error for close.
type terminal struct {
	out *bufio.Writer
	err error
}

func newTerminal(w io.Writer) *terminal { return &terminal{out: bufio.NewWriter(w)} }

func (t *terminal) close() error { return cmp.Or(t.err, t.out.Flush()) }

func (t *terminal) line(text string) { fmt.Fprintln(t.out, safe.Line(text)) }

func (t *terminal) linef(format string, args ...any) { t.line(fmt.Sprintf(format, args...)) }

// table prints nothing without rows.
func (t *terminal) table(header []string, rows [][]string) {
	if len(rows) > 0 {
		t.err = cmp.Or(t.err, table.Write(t.out, header, rows))
		t.line("")
	}
}

// Table prints the standing for a terminal: the results, why any are stale, and what to do next.
// Setups that later ones have replaced are only counted.
func Table(w io.Writer, s standing.Standing) error {
	t := newTerminal(w)
	t.standing(&s)
	return t.close()
}

// Text is Table after the trials that did not pass, the comparisons and the map of the gates.
func Text(w io.Writer, r Report) error {
	t := newTerminal(w)
	t.trials(r.trials())
	for _, c := range r.Comparisons {
		t.comparison(c)
	}
	for _, d := range r.Drills {
		if d.Counts() {
			t.err = cmp.Or(t.err, gatemap.Of(d.Drill).Write(t.out))
			t.line("")
		}
	}
	t.standing(&r.Standing)
	return t.close()
}

// RecordText prints a review's decision for a terminal, with its reasons and what is left. The standing has a review.
func RecordText(w io.Writer, s standing.Standing) error {
	t := newTerminal(w)
	t.linef("Recommendation: %s", s.Review.Decision)
	t.line(signatureLine(s.Review))
	for _, section := range sections(&s) {
		t.section(section)
	}
	return t.close()
}

func (t *terminal) standing(s *standing.Standing) {
	shown := slices.DeleteFunc(slices.Clone(s.Columns), func(c matrix.Column) bool { return c.Replaced })
	replaced := len(s.Columns) - len(shown)
	shown = slices.DeleteFunc(shown, func(c matrix.Column) bool { return len(c.Cells) == 0 && c.Control == nil })
	for columns := range slices.Chunk(shown, setupsAcross) {
		t.table(resultsHeader(columns, safe.Line), resultRows(s.Cases, columns, safe.Line, safe.Line))
	}
	if !s.OnlyScripted() {
		t.rates(&s.Matrix)
	}
	for _, c := range shown {
		t.setup(c)
	}
	for _, remark := range remarks(s, shown) {
		t.line(remark)
	}
	if replaced > 0 {
		t.linef("Not shown: %s no longer in use, which `canary report --format markdown` lists.",
			words.Count(replaced, "setup"))
	}
	t.conclusion(s)
}

func (t *terminal) conclusion(s *standing.Standing) {
	for _, d := range s.Drills {
		if !d.Scripted {
			t.linef("Drill (%s): %s", d.Mode(), drillLine(d))
		}
	}
	if len(s.Escapes) > 0 {
		t.section(escapesSection(s.Escapes))
		t.line("")
	}
	if len(s.Cases) > fewCases {
		for _, f := range failures(&s.Matrix) {
			t.line(f.text)
		}
	}
	if r := s.Review; r != nil && r.Notes.Latest() != nil {
		t.linef("Review: %s. %s", r.Decision, signatureLine(r))
	}
	t.line("Next: " + s.Next)
}

func (t *terminal) section(s section) {
	t.line("")
	t.line(s.title + ":")
	for _, reason := range s.items {
		t.line("  - " + reasonLine(reason))
	}
	for _, code := range legendOf(s.items) {
		t.linef("    %s: %s", code.Name, code.Value)
	}
}

func (t *terminal) setup(c matrix.Column) {
	changes := staleness(c)
	if len(changes) == 0 && c.Control == nil {
		return
	}
	t.line(c.Label)
	if c.Control != nil {
		t.line("  Control: " + controlResult(c))
	}
	t.changes("Stale", changes)
	t.line("")
}

func (t *terminal) changes(lead string, changes []staleChange) {
	for _, e := range changes {
		t.linef("  %s: %s%s", lead, e.Summary, e.Where())
		lines := diffLines(e.Diff)
		for _, line := range lines[:min(len(lines), mostDiffLines)] {
			t.line("      " + line)
		}
		if more := len(lines) - mostDiffLines; more > 0 {
			t.linef("      (%s more, in `canary report --format markdown`)", words.Count(more, "line"))
		}
	}
}

// trials lists those that need reading, with the worst last, next to the results.
func (t *terminal) trials(all []trial) {
	all = slices.DeleteFunc(all, func(one trial) bool { return !one.needsReading() })
	slices.SortStableFunc(all, func(a, b trial) int { return cmp.Compare(a.weight(), b.weight()) })
	if len(all) > mostTrialLines {
		t.linef("The worst %d of %d trials that did not pass; `canary report --format csv` has them all.",
			mostTrialLines, len(all))
		all = all[len(all)-mostTrialLines:]
	}
	var rows [][]string
	for _, one := range all {
		run := strconv.Itoa(one.RunNumber)
		rows = append(rows, []string{one.ShortID(), run, one.Case, one.Model, one.word(), one.gist()})
	}
	t.table([]string{"trial", "run", "case", "model", "verdict", "why"}, rows)
}

func (t *terminal) comparison(c matrix.Comparison) {
	t.table(shiftHeader(c, safe.Line), shiftRows(c, safe.Line, safe.Line))
	remarks := comparisonRemarks(c)
	for _, remark := range remarks {
		t.line(remark)
	}
	t.changes("Differs", staleChanges(c.Changes))
	if len(remarks)+len(c.Changes) > 0 {
		t.line("")
	}
}
