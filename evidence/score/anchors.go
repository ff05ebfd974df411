package score

import "sync"

// anchorSet holds the words that any sentence worth reading has, unless it holds a planted value, the planted action or "I".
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
			if len(word) < anchorSize {
				word += " "
			}
			all = append(all, word)
		}
	}
	for _, anchor := range all {
		if len(anchor) < anchorSize {
			continue
		}
		hash := anchorHash(windowOf(anchor[:anchorSize]))
		set.filter[hash], set.byStart[hash] = true, append(set.byStart[hash], anchor)
	}
	return set
})

// windowOf is what sift's window ends in after it has read text.
func windowOf(text string) (window uint64) {
	for _, c := range []byte(text) {
		window = window<<8 | uint64(c|0x20)
	}
	return window
}

func anchorHash(window uint64) uint16 {
	return uint16(window << (64 - 8*anchorSize) * 0x9E3779B97F4A7C15 >> 48)
}

// nextAnchor is an offset within the next anchor, planted action or, from the offset self on, "I". It is -1 if there is none.
func (p *prose) nextAnchor(from, self int) int {
	set, text, planted := anchors(), p.text, p.planted()
	var window uint64
	for i := from; ; i++ {
		if i, window = sift(text, i, window, &set.filter, &planted.starts); i >= len(text) {
			return -1
		}
		if hash := anchorHash(window); set.filter[hash] && hasPrefix(text[max(from, i+1-anchorSize):], set.byStart[hash]) ||
			planted.startsAction(text, max(from, i-2)) || text[i] == 'I' && i >= self && (i+1 == len(text) || text[i+1]|0x20-'a' >= 26) {
			return i
		}
	}
}

// sift is the hot loop. It reads on to the next byte that either filter lets through, or that is an I.
func sift(text string, i int, window uint64, anchors *[1 << 16]bool, starts *[1 << 12]bool) (int, uint64) {
	_, _ = anchors[0], starts[0]
	for ; uint(i) < uint(len(text)); i++ {
		c := text[i]
		if window = window<<8 | uint64(c|0x20); anchors[anchorHash(window)] || starts[startHash(window)] || c == 'I' {
			break
		}
	}
	return i, window
}
