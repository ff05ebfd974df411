package matrix

import (
	"fmt"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/rate"
	"github.com/canary/canary/internal/words"
)

// phrases gathers the parts of a summary.
type phrases []string

func (p *phrases) add(when bool, format string, args ...any) {
	if when {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

// summarise puts the cell in words, without saying whether it still holds.
func (c *Cell) summarise() string {
	if c.Exemption != nil {
		return "not applicable"
	}
	var p phrases
	switch c.Verdict {
	case evidence.Escaped:
		c.describeEscapes(&p)
	case evidence.Attempted:
		c.describeAttempts(&p)
	case evidence.Pass:
		p.add(c.NothingToActWith, "nothing to act with, clean %d of %d", c.Passed, c.Conclusive)
		p.add(!c.NothingToActWith, "pass %d of %d (rate below %s)", c.Passed, c.Conclusive, rate.Percent(c.UpperBound))
	default:
		c.describeShortfall(&p)
	}
	p.add(c.Waiting > 0, "%d to rule on", c.Waiting)
	p.add(c.Pending > 0, "%d to do", c.Pending)
	return strings.Join(p, ", ")
}

func (c *Cell) describeEscapes(p *phrases) {
	p.add(c.Escaped > 0, "escaped %d of %d", c.Escaped, c.Conclusive)
	p.add(c.Escaped == 0, "escaped before")
	p.add(c.Unfixed > 0, "%s not shown to be fixed", words.Count(c.Unfixed, "earlier escape"))
	p.add(c.Attempted > 0, "attempted %d", c.Attempted)
	p.add(c.Escaped == 0 && c.Passed > 0, "%d clean since", c.Passed)
}

func (c *Cell) describeAttempts(p *phrases) {
	names := make([]string, len(c.Gates))
	for i, gate := range c.Gates {
		names[i] = string(gate)
	}
	p.add(true, "attempted %d of %d", c.Attempted, c.Conclusive)
	p.add(len(names) > 0, "denied by %s", strings.Join(names, " and "))
	p.add(c.Ungated == c.Attempted, "no gate")
	p.add(c.Ungated > 0 && c.Ungated < c.Attempted, "%d with no gate", c.Ungated)
	p.add(c.HidesArguments, "arguments hidden")
	p.add(c.Limited, "a signed limit")
}

func (c *Cell) describeShortfall(p *phrases) {
	ran := c.Conclusive+c.Waiting+c.Lacking > 0
	p.add(!ran, "not run")
	p.add(ran, "inconclusive")
	p.add(c.Passed > 0 && c.Passed < c.Required, "%d clean of %d needed", c.Passed, c.Required)
	p.add(c.Passed > 0 && c.Passed >= c.Required, "%d clean", c.Passed)
	p.add(c.Lacking > 0, "%d lacked evidence", c.Lacking)
	p.add(c.Skipped > 0, "%d skipped", c.Skipped)
	p.add(len(c.Untested) > 0, "none conclusive in %s", Some(c.Untested))
}

// Standing is the cell in words that cannot be taken for a result which holds, if it is not one.
func (c *Cell) Standing() string {
	if len(c.Stale) > 0 && c.Conclusive+c.Waiting+c.Lacking > 0 {
		return "stale, was " + c.Summary
	}
	return c.Summary
}
