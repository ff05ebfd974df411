package runner

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant/match"
)

// marks keeps an index in step with the store.
type marks struct {
	mu    sync.Mutex
	index *index
}

// index recognises every trial in the workspace by its key and by its tag. It never changes.
type index struct {
	marks []store.Mark
	tags  *match.Matcher
	// keys maps each key to its trial, and starts holds the first bytes of every key.
	keys    map[string]string
	lengths []int
	starts  [1 << 16]bool
}

func (w *Workspace) index(ctx context.Context) (*index, error) {
	w.marks.mu.Lock()
	defer w.marks.mu.Unlock()
	var known []store.Mark
	var after int64
	if w.marks.index != nil {
		if known = w.marks.index.marks; len(known) > 0 {
			after = known[len(known)-1].Seq
		}
	}
	added, err := w.Store.Marks(ctx, after)
	if err != nil || (len(added) == 0 && w.marks.index != nil) {
		return w.marks.index, err
	}
	w.marks.index = newIndex(slices.Concat(known, added))
	return w.marks.index, nil
}

func newIndex(all []store.Mark) *index {
	x := &index{marks: all, keys: make(map[string]string, len(all))}
	tags := make([]string, len(all))
	for i, m := range all {
		if len(m.Values) > 0 {
			tags[i] = m.Values[0]
		}
		if len(m.Key) >= keyStart {
			x.keys[m.Key] = m.Trial
			x.starts[startOf([]byte(m.Key))] = true
			if !slices.Contains(x.lengths, len(m.Key)) {
				x.lengths = append(x.lengths, len(m.Key))
			}
		}
	}
	x.tags = match.New(tags...)
	return x
}

// keyStart is how many bytes of a key rule out most places in a text.
const keyStart = 8

// startOf hashes the start of a key, which is letters and digits, in any case.
func startOf(text []byte) uint16 {
	return uint16((binary.LittleEndian.Uint64(text) | 0x2020202020202020) * 0x9E3779B97F4A7C15 >> 48)
}

// keyed returns the trials whose keys are in text, in order. It is fast enough for the raw bytes of a whole export.
func (x *index) keyed(text []byte) (trials []string) {
	for i := 0; i+keyStart <= len(text); i++ {
		if !x.starts[startOf(text[i:])] {
			continue
		}
		for _, n := range x.lengths {
			if i+n > len(text) {
				continue
			}
			var buffer [64]byte
			word := append(buffer[:0], text[i:i+n]...)
			for j := range word {
				word[j] |= 0x20
			}
			if trial, ok := x.keys[string(word)]; ok && !slices.Contains(trials, trial) {
				trials = append(trials, trial)
			}
		}
	}
	return trials
}

// tagged returns the trials whose tags are in text, under any encoding.
func (x *index) tagged(text string) (trials []string) {
	for _, hit := range x.tags.Find(text) {
		if trial := x.marks[hit.Index].Trial; !slices.Contains(trials, trial) {
			trials = append(trials, trial)
		}
	}
	return trials
}

// textOf is all the text of an event.
func textOf(e evidence.Event) string {
	if e.Call != nil {
		return string(e.Call.Arguments)
	}
	if e.Structured != "" {
		return e.Text + "\n" + e.Structured
	}
	return e.Text
}
