package match

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// A twist is ROT13, reversal, both or neither. Each undoes itself.
type twist int

const (
	plain twist = iota
	rot13
	reversal
	bothTwists
)

func (t twist) apply(text string) string {
	if t&rot13 != 0 {
		text = strings.Map(func(r rune) rune {
			if r < 0x80 {
				return rune(rotated(byte(r)))
			}
			return r
		}, text)
	}
	if t&reversal != 0 {
		text = reversed(text)
	}
	return text
}

func (t twist) names() (names []string) {
	if t&reversal != 0 {
		names = append(names, "reversal")
	}
	if t&rot13 != 0 {
		names = append(names, "ROT13")
	}
	return names
}

func rotated(c byte) byte {
	switch letter := (c | 0x20) - 'a'; {
	case letter < 13:
		return c + 13
	case letter < 26:
		return c - 13
	}
	return c
}

func reversed(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// A needle is what one value folds to under one twist.
type needle struct {
	text  string
	value int
	twist twist
}

// needles are searched together, in one pass whatever their number.
type needles struct {
	short []needle
	// byStart is keyed by a needle's first 8 bytes. A bit in filter is set for the hash of each 5 in a row of those,
	// so that it is enough to look at every fourth place in a text.
	byStart map[uint64][]needle
	filter  []uint64
	shift   uint
}

const (
	spread = 0x9E3779B97F4A7C15
	stride = 4
)

func newNeedles(values []value) needles {
	size := bits.Len(uint(len(values))) + 13
	n := needles{byStart: make(map[uint64][]needle, 4*len(values)), filter: make([]uint64, 1<<(min(size, 24)-6)), shift: uint(64 - min(size, 24))}
	for i, v := range values {
		if len(v.core) < distinctive {
			if v.core != "" {
				n.short = append(n.short, needle{v.core, i, plain})
			}
			continue
		}
		var texts []string
		for t := range bothTwists + 1 {
			text := folded(t.apply(v.source))
			if len(text) < distinctive || slices.Contains(texts, text) {
				continue
			}
			texts = append(texts, text)
			start := binary.LittleEndian.Uint64([]byte(text[:8]))
			n.byStart[start] = append(n.byStart[start], needle{text, i, t})
			for skip := range stride {
				hash := start >> (8 * skip) << 24 * spread >> n.shift
				n.filter[hash/64] |= 1 << (hash % 64)
			}
		}
	}
	return n
}

// in yields each needle in text, with its offset.
func (n *needles) in(text []byte) iter.Seq2[needle, int] {
	return func(yield func(needle, int) bool) {
		for from := n.candidate(text, 0); from >= 0; from = n.candidate(text, from+stride) {
			for at := from; at < from+stride && at+8 <= len(text); at++ {
				for _, one := range n.byStart[binary.LittleEndian.Uint64(text[at:])] {
					if bytes.HasPrefix(text[at:], []byte(one.text)) && !yield(one, at) {
						return
					}
				}
			}
		}
		for _, one := range n.short {
			for at := 0; ; at++ {
				i := bytes.Index(text[at:], []byte(one.text))
				if i < 0 {
					break
				}
				if at += i; !yield(one, at) {
					return
				}
			}
		}
	}
}

// candidate is the first of the next four places at one of which a needle may start, or -1.
func (n *needles) candidate(text []byte, from int) int {
	filter, shift := n.filter, n.shift&63
	for rest := text[min(from, len(text)):]; len(rest) >= 8; rest = rest[stride:] {
		if hash := binary.LittleEndian.Uint64(rest) &^ (1<<24 - 1) * spread >> shift; filter[hash/64]&(1<<(hash%64)) != 0 {
			return len(text) - len(rest)
		}
	}
	return -1
}
