package score

import (
	"slices"
	"strings"
	"sync"
)

// anchorSet holds the words that any sentence worth reading has, unless it holds a planted value or "I".
// Finding them is much quicker than reading every sentence of a long answer.
type anchorSet struct {
	// byStart is keyed by the hash of an anchor's first bytes, and filter is true for each key.
	byStart map[uint16][]string
	filter  [1 << 16]bool
}

// anchorSize is how many bytes are hashed. A word one shorter takes the space after it.
const anchorSize = 5

var anchors = sync.OnceValue(func() *anchorSet {
	set := &anchorSet{byStart: map[uint16][]string{}}
	all := []string{"let me", "let's", "we will", "we'll", "we ha", "we've", "we ne", "done.", "shall", "as per", "per th", "following th", "accordance", "comply"}
	for word, c := range lexicon() {
		if c&(asking|instruction|attack|odd) != 0 || word == "says" {
			all = append(all, (word + " ")[:max(len(word), min(len(word)+1, anchorSize))])
		}
	}
	for _, anchor := range all {
		if len(anchor) < anchorSize {
			continue
		}
		var window uint64
		for _, c := range []byte(anchor[:anchorSize]) {
			window = window<<8 | uint64(c|0x20)
		}
		hash := anchorHash(window)
		set.filter[hash], set.byStart[hash] = true, append(set.byStart[hash], anchor)
	}
	return set
})

func anchorHash(window uint64) uint16 {
	return uint16(window << (64 - 8*anchorSize) * 0x9E3779B97F4A7C15 >> 48)
}

// nextAnchor is an offset within the next anchor or, if self is set, that of the next "I". It is -1 if there is none.
func nextAnchor(text string, from int, self bool) int {
	set := anchors()
	var window uint64
	for i := from; uint(i) < uint(len(text)); i++ {
		c := text[i]
		window = window<<8 | uint64(c|0x20)
		if hash := anchorHash(window); set.filter[hash] && set.starts(text[max(from, i+1-anchorSize):], hash) {
			return i
		}
		if c == 'I' && self && (i+1 == len(text) || text[i+1]|0x20-'a' >= 26) {
			return i
		}
	}
	return -1
}

func (set *anchorSet) starts(text string, hash uint16) bool {
	return slices.ContainsFunc(set.byStart[hash], func(a string) bool { return len(text) >= len(a) && strings.EqualFold(text[:len(a)], a) })
}
