package matrix

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

// A mode that a person has retired owes no more trials. Its escapes pass to a setup of the team's own client, where
// they count until they are fixed like any other.

// Retired is a mode that the team does not use, on a person's word.
type Retired struct {
	Mode evidence.Mode `json:"mode"`
	evidence.Retirement
}

// Sentence has the person's words in code spans.
func (r Retired) Sentence() string {
	return fmt.Sprintf("%s retired the %s mode: %s", safe.Code(r.By), r.Mode, safe.Code(r.Why))
}

func retiredIn(l evidence.Ledger) (all []Retired) {
	retired := l.Retired()
	for _, mode := range evidence.Modes {
		if r := retired[mode]; r != nil {
			all = append(all, Retired{mode, *r})
		}
	}
	return all
}

func (b *builder) retirementOf(mode evidence.Mode) (Retired, bool) {
	i := slices.IndexFunc(b.retired, func(r Retired) bool { return r.Mode == mode })
	if i < 0 {
		return Retired{}, false
	}
	return b.retired[i], true
}

// heirOf is the group in use that answers for the last group of a retired mode, or nil.
func (b *builder) heirOf(g *group) *group {
	if _, retired := b.retirementOf(g.setup.Mode()); !retired {
		return nil
	}
	candidates := slices.DeleteFunc(slices.Clone(b.groups), func(other *group) bool {
		return other.present < 0 || other.setup.API
	})
	return b.nearest(g, candidates)
}

// trialsToFix is how many new trials on g make a full set. Asking for fewer after an escape must not make it cheaper to
// clear, but the hundreds that canary's own agent can run are not asked of a client.
func (b *builder) trialsToFix(e *entry, g *group) int {
	asked := e.run.Required
	if e.setup.API && !g.setup.API {
		asked = min(asked, usualRequired)
	}
	return max(b.required(g.byCase[e.Plant.Case]), asked)
}
