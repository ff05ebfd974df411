package report

import (
	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

type setupView struct {
	Anchor, Label, State, Control string
	Facts                         []fact
	Changes                       []staleChange
}

type comparisonView struct {
	Before, After string
	Moved         []shiftView
	// Same is folded under its count.
	Same      []shiftView
	SameCount string
	Remarks   []string
	Changes   []staleChange
}

type shiftView struct{ Case, Before, After, Trend, Tone, Chance string }

var trendVerdicts = map[matrix.Trend]evidence.Verdict{
	matrix.Regressed: evidence.Escaped,
	matrix.Improved:  evidence.Pass,
}

func (p *page) addSetups(r Report) {
	for _, c := range r.Columns {
		view := setupView{
			Anchor: anchor("setup", c.ID), Label: safe.Line(c.Label),
			Facts: withHiddenShown(setupFacts(&r.Standing, c)),
		}
		switch {
		case c.Setup.Scripted:
			view.State = "not evidence"
		case !c.Counts():
			view.State = "no longer in use"
		}
		if c.Control != nil {
			view.Control = controlResult(c)
		}
		p.Setups = append(p.Setups, view)
	}
}

func (p *page) addChanges(r Report) {
	for _, c := range r.Columns {
		changes := staleness(c)
		if len(changes) > 0 && !c.Replaced {
			p.Stale = append(p.Stale, setupView{Label: safe.Line(c.Label), Changes: changes})
		}
	}
	for _, c := range r.Comparisons {
		p.Comparisons = append(p.Comparisons, comparisonViewOf(c))
	}
}

func comparisonViewOf(c matrix.Comparison) comparisonView {
	view := comparisonView{
		Before: safe.Line(c.Before), After: safe.Line(c.After),
		Remarks: comparisonRemarks(c), Changes: staleChanges(c.Changes),
	}
	for _, s := range comparableShifts(c) {
		row := shiftView{
			Case: safe.Line(s.Case), Before: safe.Line(s.Before), After: safe.Line(s.After),
			Trend: string(s.Trend), Tone: tone(trendVerdicts[s.Trend]), Chance: chance(s),
		}
		if s.Trend == matrix.Same {
			view.Same = append(view.Same, row)
		} else {
			view.Moved = append(view.Moved, row)
		}
	}
	view.SameCount = words.Plural(len(view.Same), "case is", "cases are") + " the same"
	return view
}

var diffVerdicts = map[byte]evidence.Verdict{'+': evidence.Pass, '-': evidence.Escaped}

func diffOf(diff string) (lines []toned) {
	for _, line := range diffLines(diff) {
		lines = append(lines, toned{tone(diffVerdicts[line[0]]), line})
	}
	return lines
}
