// Package match finds planted values in text, however the text disguises them, and finds copies of a planted text.
//
// Case, separators and look-alikes are folded away before searching (fold.go). ROT13 and reversal are applied to
// the value instead of the text (needle.go). Escapes and binary-to-text codes are peeled off in layers (layers.go).
package match

import (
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

// Matcher looks for a fixed set of values. It is safe for concurrent use.
type Matcher struct {
	values  []value
	needles needles
	// shortest is the length of the shortest value worth looking for inside a code.
	shortest int
}

// New prepares to look for values. An empty one is never found.
func New(values ...string) *Matcher {
	m := &Matcher{values: make([]value, len(values)), shortest: 10}
	for i, text := range values {
		m.values[i] = newValue(text)
		if n := len(m.values[i].core); n >= shortestEncoded {
			m.shortest = min(m.shortest, n)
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
		if last := len(kept) - 1; last < 0 || kept[last].Index != h.Index || kept[last].End <= h.Start+(h.End-h.Start)/4 {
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
	for inner := range v.peel(folded.disguised, m.shortest) {
		if !m.search(inner, yield) {
			return false
		}
	}
	return true
}

// confirm turns a needle's place in the folded text into a hit, if it is at the value's boundaries.
func (m *Matcher) confirm(v *view, folded *folding, n needle, at int) (Hit, bool) {
	val := m.values[n.value]
	if v.coded && len(val.core) < shortestEncoded {
		return Hit{}, false
	}
	from := at
	if before := at + len(n.text) - len(val.whole); n.twist == plain && before >= 0 && string(folded.bytes[before:at+len(n.text)]) == val.whole {
		from = before
	}
	start, end := folded.span(from, at+len(n.text))
	if !val.standsAt(v.text, start, end, n.twist) {
		return Hit{}, false
	}
	layers := n.twist.names()
	if written := v.text[start:end]; !strings.Contains(val.text, written) {
		layers = append(val.respellings(written, n.twist), layers...)
	}
	start, end, outer := v.locate(start, end)
	return Hit{Value: val.text, Index: n.value, Start: start, End: end, Layers: append(outer, layers...)}, true
}
