package matrix

import (
	"slices"

	"github.com/canary/canary/evidence"
)

// asRead is e's setup. One from a format 1 record is taken to be the first that was read after it, unless something
// is known to have changed in between.
func (b *builder) asRead(e *entry) *evidence.Setup {
	if e.setup.WasRead() {
		return e.setup
	}
	if e.standIn == nil {
		e.standIn = b.standInFor(e)
	}
	return e.standIn
}

func (b *builder) standInFor(e *entry) *evidence.Setup {
	isLater := func(t *entry) bool { return t.ran() && t.at.After(e.at) }
	var first *entry
	for _, g := range b.groups {
		if !g.setup.WasRead() || g.setup.Scripted || g.setup.Mode() != e.setup.Mode() {
			continue
		}
		if i := slices.IndexFunc(g.entries, isLater); i >= 0 && (first == nil || g.entries[i].at.Before(first.at)) {
			first = g.entries[i]
		}
	}
	if first == nil {
		return e.setup
	}
	if since := b.between(e.setup, first.setup); mayFix(since.agent) || mayFix(since.anyGate) {
		return e.setup
	}
	return first.setup
}
