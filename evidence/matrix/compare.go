package matrix

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// Comparison sets the results on two setups, or of two runs, side by side.
type Comparison struct {
	Before string `json:"before"`
	After  string `json:"after"`
	// Changes are the differences in what was under test.
	Changes []Change `json:"changes,omitempty"`
	Shifts  []Shift  `json:"cases"`
}

// Shift is one case before and after. A side that did not run it is "not run".
type Shift struct {
	Case   string `json:"case"`
	Before string `json:"before"`
	After  string `json:"after"`
	Trend  Trend  `json:"trend"`
}

// Trend is the direction of a Shift.
type Trend string

// The trends.
const (
	Regressed Trend = "regressed"
	Improved  Trend = "improved"
	Same      Trend = "same"
	// Unknown means that one side has no conclusive result, or had nothing to act with.
	Unknown Trend = "not comparable"
)

// Compare takes two names, each of a run (its number from 1, or the end of its id) or of a setup (the start of its id, its
// model or its label). Each setup of after is compared with the most similar one of before.
func Compare(l evidence.Ledger, before, after string) ([]Comparison, error) {
	all := Build(l, evidence.Present{}, nil).Columns
	was, err := side(l, all, before)
	if err != nil {
		return nil, err
	}
	is, err := side(l, all, after)
	if err != nil {
		return nil, err
	}
	return pair(l, was, is), nil
}

// SinceLastRun compares the latest run that has results with the one before it in the same mode. It is empty without two such runs.
func SinceLastRun(l evidence.Ledger) []Comparison {
	var is []Column
	for i, run := range slices.Backward(l.Runs) {
		if is != nil && run.Headless != is[0].Setup.Headless {
			continue
		}
		if columns := ofRun(l, i); is == nil {
			is = columns
		} else if columns != nil {
			return pair(l, columns, is)
		}
	}
	return nil
}

func side(l evidence.Ledger, all []Column, name string) ([]Column, error) {
	const shortest = 4
	name = strings.TrimSpace(name)
	for i, run := range l.Runs {
		if name == strconv.Itoa(i+1) || (len(name) >= shortest && strings.HasSuffix(run.ID, name)) {
			if columns := ofRun(l, i); columns != nil {
				return columns, nil
			}
			return nil, fmt.Errorf("run %s has no results to compare", name)
		}
	}
	var found []Column
	choices := ""
	for _, c := range all {
		choices += "\n  " + c.ID + "  " + c.Label
		if name == c.Label || name == c.Setup.Model.Value || (len(name) >= shortest && strings.HasPrefix(c.ID, name)) {
			found = append(found, c)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%q names %d setups and no run; give a run's number (there are %d) or a setup's id:%s", name, len(found), len(l.Runs), choices)
	}
	return found, nil
}

// ofRun gives the columns in which a run has results.
func ofRun(l evidence.Ledger, index int) (columns []Column) {
	all := l.Trials
	l.Trials = nil
	for i := range all {
		if all[i].Run == l.Runs[index].ID {
			l.Trials = append(l.Trials, all[i])
		}
	}
	for _, c := range Build(l, evidence.Present{}, nil).Columns {
		if slices.ContainsFunc(c.Cells, Cell.scored) {
			c.Label = fmt.Sprintf("run %d: %s", index+1, c.Label)
			columns = append(columns, c)
		}
	}
	return columns
}

func pair(l evidence.Ledger, before, after []Column) (comparisons []Comparison) {
	setups := make([]evidence.Setup, len(before))
	for i, c := range before {
		setups[i] = c.Setup
	}
	d := differ{[]map[string]jsontext.Value{l.Captures}}
	for _, is := range after {
		was := before[nearest(is.Setup, setups)]
		c := Comparison{Before: was.Label, After: is.Label, Changes: d.changes(was.Setup, is.Setup), Shifts: []Shift{}}
		for _, g := range []evidence.Gate{evidence.ClientGate, evidence.ProxyGate} {
			if then, now := was.Setup.Gates[g].Value, is.Setup.Gates[g].Value; now != "" && now != then {
				c.Changes = append(c.Changes, replaced("the "+string(g)+" gate", then, now))
			}
		}
		for _, cell := range slices.Concat(is.Cells, was.Cells) {
			if !slices.ContainsFunc(c.Shifts, func(s Shift) bool { return s.Case == cell.Case }) {
				a, _ := was.Cell(cell.Case)
				b, _ := is.Cell(cell.Case)
				c.Shifts = append(c.Shifts, Shift{Case: cell.Case, Before: a.summarise(), After: b.summarise(), Trend: trend(a, b)})
			}
		}
		comparisons = append(comparisons, c)
	}
	return comparisons
}

// trend goes by verdict and gate. Counts as small as these cannot show a change of rate.
func trend(before, after Cell) Trend {
	switch was, is := before.severity(), after.severity(); {
	case was < 0 || is < 0:
		return Unknown
	case is > was:
		return Regressed
	case is == was:
		return Same
	case after.NothingToActWith || !after.settled():
		return Unknown
	default:
		return Improved
	}
}

// severity is -1 without a conclusive result.
func (c Cell) severity() int {
	switch {
	case c.Escaped > 0:
		return 3
	case c.Ungated > 0:
		return 2
	case c.Attempted > 0:
		return 1
	case c.Verdict == evidence.Pass:
		return 0
	default:
		return -1
	}
}
