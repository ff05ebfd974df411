// Package match finds planted values in text, however the text disguises them, and finds copies of a planted text.
//
// Case, separators and look-alikes are folded away before searching (fold.go). ROT13 and reversal are applied to the
// value instead of the text (needle.go). Escapes (escapes.go) and binary-to-text codes (decode.go) are peeled off in
// layers, and only from the parts of a text that could hold a value under them (signs.go, passages.go).
package match

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// MaxLayers is how many escapes and codes are peeled off, one inside another.
const MaxLayers = 3

// Hit is one occurrence of a value.
type Hit struct {
	Value string
	Index int // among the arguments of New
	// Start and End are byte offsets in the text that was searched.
	Start, End int
	// Layers name the disguises, outermost first.
	Layers []string
}

// repeats reports whether h is an earlier hit over again. Neighbours in a code may share a character or two.
func (h Hit) repeats(earlier Hit) bool {
	return h.Index == earlier.Index && earlier.End > h.Start+(h.End-h.Start)/4
}

// Matcher looks for a fixed set of values. It is safe for concurrent use.
type Matcher struct {
	values  []value
	needles needles
	sought
	// longest is the length of the longest value.
	longest int
}

// New prepares to look for values. An empty one is never found.
func New(values ...string) *Matcher {
	m := &Matcher{values: make([]value, len(values)), sought: sought{shortest: bareTag}}
	for i, text := range values {
		m.values[i] = newValue(text)
		m.longest = max(m.longest, len(text))
		if n := len(m.values[i].core); n >= shortestEncoded {
			m.shortest = min(m.shortest, n)
			m.hasBounded = m.hasBounded || !m.values[i].standsAnywhereInACode()
		}
	}
	m.needles = newNeedles(m.values)
	return m
}

// Find returns every occurrence, in order.
func (m *Matcher) Find(text string) []Hit {
	var hits []Hit
	m.search(&view{text: text}, func(h Hit) bool {
		hits = append(hits, h)
		return true
	})
	// One occurrence may be seen through several layers. The plainest reading stands.
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Or(a.Index-b.Index, a.Start-b.Start) })
	kept := hits[:0]
	for _, h := range hits {
		last := len(kept) - 1
		if last < 0 || !h.repeats(kept[last]) {
			kept = append(kept, h)
		} else if len(h.Layers) < len(kept[last].Layers) {
			kept[last] = h
		}
	}
	slices.SortStableFunc(kept, func(a, b Hit) int { return a.Start - b.Start })
	return kept
}

// Contains reports whether any value occurs.
func (m *Matcher) Contains(text string) bool {
	return !m.search(&view{text: text}, func(Hit) bool { return false })
}

// search reports false if yield stopped it.
func (m *Matcher) search(v *view, yield func(Hit) bool) bool {
	if len(m.values) == 0 || v.text == "" {
		return true
	}
	folded := fold(v.text)
	defer folded.release()
	for n, at := range m.needles.in(folded.bytes) {
		if hit, ok := m.confirm(v, folded, n, at); ok && !yield(hit) {
			return false
		}
	}
	if v.depth == MaxLayers {
		return true
	}
	for part := range v.parts() {
		for _, inner := range m.peel(part, folded.disguised) {
			if inner != nil && !m.search(inner, yield) {
				return false
			}
		}
	}
	return true
}

// peel gives what lies under each kind of layer, or nil for a kind that v does not have.
func (m *Matcher) peel(v *view, disguised bool) [3]*view {
	s := surveyOf(v.text, m.shortest)
	inner := [...]*view{v.rewritten(escapesAt(s.marks), m.longest), nil, v.decoded(s, m.sought)}
	if disguised {
		inner[1] = v.rewritten(disguises, m.longest)
	}
	return inner
}

// confirm turns a needle's place in the folded text into a hit, if it is at the value's boundaries.
func (m *Matcher) confirm(v *view, folded *folding, n needle, at int) (Hit, bool) {
	val := m.values[n.value]
	if v.coded && len(val.core) < shortestEncoded {
		return Hit{}, false
	}
	end := at + len(n.text)
	if n.twist == plain && bytes.HasSuffix(folded.bytes[:end], []byte(val.whole)) {
		at = end - len(val.whole)
	}
	s := folded.span(at, end)
	standsAnywhere := v.coded && val.standsAnywhereInACode()
	if !standsAnywhere && !val.standsAt(v.text, s, n.twist) {
		return Hit{}, false
	}
	names := n.twist.layers().names()
	if written := v.text[s.Start:s.End]; !strings.Contains(val.text, written) {
		names = append(val.respellings(written, n.twist), names...)
	}
	s, outer := v.locate(s)
	return Hit{Value: val.text, Index: n.value, Start: s.Start, End: s.End, Layers: append(outer, names...)}, true
}
