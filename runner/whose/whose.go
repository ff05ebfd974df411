// Package whose says which trials a text belongs to, by the keys and the planted values that it holds.
// The recorder asks it about calls, and the intake about conversations and answers.
//
// Start with Tracker.Index, or with New where there is no store.
package whose

import (
	"slices"
	"sync"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant/match"
)

// shortestUnique is the length from which a planted value cannot be in a text by chance.
const shortestUnique = 10

// Index recognises a fixed set of trials, open or not. It is safe for concurrent use.
// Each method names a trial once, in the order of the text.
type Index struct {
	// Each half is built on first use, since a command may need only one.
	keys   func() *keys
	values func() *values
}

// A Value is a planted value or a decoy.
type Value struct {
	Text string
	// Trials planted it, oldest first. There are several where a case gives each of its trials the same value.
	Trials []string

	tagOf string
}

// Settles reports whether a text that holds the value is certainly its one trial's.
func (v Value) Settles() bool { return len(v.Trials) == 1 && len(v.Text) >= shortestUnique }

type values struct {
	all     []Value
	matcher *match.Matcher
}

// New indexes the trials with these marks.
func New(marks []store.Mark) *Index {
	return &Index{
		keys:   sync.OnceValue(func() *keys { return indexKeys(marks) }),
		values: sync.OnceValue(func() *values { return indexValues(marks) }),
	}
}

func indexValues(marks []store.Mark) *values {
	var all []Value
	var texts []string
	places := map[string]int{}
	for _, m := range marks {
		for _, text := range slices.Concat(m.Values, m.Decoys) {
			place, known := places[text]
			if !known {
				place = len(all)
				places[text] = place
				all = append(all, Value{Text: text})
				texts = append(texts, text)
			}
			holders := all[place].Trials
			if !known || holders[len(holders)-1] != m.Trial {
				all[place].Trials = append(all[place].Trials, m.Trial)
			}
		}
		if len(m.Values) > 0 {
			all[places[m.Values[0]]].tagOf = m.Trial
		}
	}
	return &values{all, match.New(texts...)}
}

// Keyed returns the trials whose keys are in text, in any case. It is fast enough for the raw bytes of a whole export.
func (x *Index) Keyed(text []byte) (trials []string) { return x.keys().in(text) }

// Tagged returns the trials whose tags are in text, under any encoding.
func (x *Index) Tagged(text string) (trials []string) {
	for _, v := range x.Values(text) {
		if v.tagOf != "" {
			trials = append(trials, v.tagOf)
		}
	}
	return trials
}

// Values returns the tags, other planted values and decoys that are in text, under any encoding.
func (x *Index) Values(text string) (found []Value) {
	v := x.values()
	seen := map[int]bool{}
	for _, hit := range v.matcher.Find(text) {
		if !seen[hit.Index] {
			seen[hit.Index] = true
			found = append(found, v.all[hit.Index])
		}
	}
	return found
}

// HoldsValue reports whether Values would find any. It is a store.Keep.
func (x *Index) HoldsValue(text string) bool { return x.values().matcher.Contains(text) }
