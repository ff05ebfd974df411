package matrix

import (
	"slices"

	"github.com/canary/canary/evidence"
)

// findDue lists the cases to run again. A setup in use owes a result for each case that had one on a stale setup in its mode or,
// if nothing has run on it, on any. It gets a cell for each, so that no reader of its column can miss one.
func (b builder) findDue(m *Matrix) {
	inUse := b.present.Setups
	successors := make([]int, len(m.Columns))
	for i, c := range m.Columns {
		m.Columns[i].Replaced, successors[i] = len(c.Stale) > 0, nearest(c.Setup, inUse)
	}
	covered := map[string]bool{}
	for i, now := range inUse {
		due := Due{Present: i, Setup: now.ID()}
		var own *Column
		for j := range m.Columns {
			if c := &m.Columns[j]; c.Counts() && len(differ{}.changes(c.Setup, now)) == 0 {
				due.Cases, covered[c.ID] = append(due.Cases, staleCases(*c)...), true
				if own == nil || own.ID != due.Setup {
					own = c
				}
			}
		}
		// Its own forerunners come first, since they say best why a case is due.
		var forerunners, others []*Column
		for j := range m.Columns {
			switch c := &m.Columns[j]; {
			case c.Setup.Scripted || (c.Counts() && own != nil) || inUse[successors[j]].Headless != now.Headless:
			case successors[j] == i:
				forerunners = append(forerunners, c)
			default:
				others = append(others, c)
			}
		}
		carried := map[string]bool{}
		for _, other := range append(forerunners, others...) {
			for _, was := range other.Cells {
				_, known := b.present.Cases[was.Case]
				if carried[was.Case] || !was.scored() || was.Exemption != nil || (!known && len(b.present.Cases) > 0) {
					continue
				}
				if carried[was.Case] = true; own.lacks(was) {
					due.Cases, other.Replaced = append(due.Cases, was.Case), false
				}
			}
		}
		m.addDue(due)
	}
	for _, c := range m.Columns {
		if c.Counts() && !covered[c.ID] {
			m.addDue(Due{Present: -1, Setup: c.ID, Cases: staleCases(c)})
		}
	}
}

func (m *Matrix) addDue(due Due) {
	if slices.Sort(due.Cases); len(due.Cases) > 0 {
		due.Cases = slices.Compact(due.Cases)
		m.Due = append(m.Due, due)
	}
}

func staleCases(c Column) (cases []string) {
	for _, cell := range c.Cells {
		if len(cell.Stale) > 0 {
			cases = append(cases, cell.Case)
		}
	}
	return cases
}

// lacks reports whether c, which may be nil, has nothing yet in place of a stale result. If it has no cell for it, it gets one.
func (c *Column) lacks(was Cell) bool {
	if c == nil {
		return true
	}
	is, ok := c.Cell(was.Case)
	if !ok {
		c.Cells = append(c.Cells, Cell{Case: was.Case, Verdict: evidence.Inconclusive, Required: was.Required, Stale: was.Stale, Trials: []string{}})
		return true
	}
	return is.Exemption == nil && is.Verdict == evidence.Inconclusive && is.Conclusive+is.Waiting < is.Required
}
