package match

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/coregx/ahocorasick"
)

// A needle is what one value folds to under one twist.
type needle struct {
	text  string
	value int
	twist twist
}

// needles are searched together, in one pass whatever their number. The long ones have a filter of their own: a trial
// builds it anew, and a workspace has tens of thousands. An Aho-Corasick automaton is several times as slow to run,
// and takes over 100 MB for so many.
type needles struct {
	// short are those under 8 bytes. A few are searched one by one, and many through crowd.
	short []needle
	crowd *ahocorasick.Automaton
	// byStart has the others by their first 8 bytes. A bit in filter is set for the hash of each 5 in a row of those,
	// so that it is enough to look at every fourth place in a text.
	byStart  map[uint64][]needle
	filter   []uint64
	hashBits int
}

const stride = 4

// fewShort is how many short needles are quicker to search one by one.
const fewShort = 32

// hash is of the last five of eight bytes.
func hash(eight uint64, bits int) uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	five := eight >> 24
	return five * goldenRatio >> ((64 - bits) & 63)
}

func newNeedles(values []value) needles {
	const bitsToSpare, mostBits = 13, 24
	n := needles{byStart: make(map[uint64][]needle, 4*len(values))}
	n.hashBits = min(bits.Len(uint(len(values)))+bitsToSpare, mostBits)
	n.filter = make([]uint64, 1<<n.hashBits/64)
	for i, v := range values {
		switch {
		case len(v.core) >= distinctive:
			n.addTwists(v, i)
		case v.core != "":
			n.short = append(n.short, needle{v.core, i, plain})
		}
	}
	if len(n.short) > fewShort {
		builder := ahocorasick.NewBuilder()
		for _, one := range n.short {
			builder.AddPattern([]byte(one.text))
		}
		n.crowd, _ = builder.Build() // it fails only on an empty pattern
	}
	return n
}

func (n *needles) addTwists(v value, index int) {
	var texts []string
	for t := range bothTwists + 1 {
		text := folded(t.apply(v.source))
		if len(text) < distinctive || slices.Contains(texts, text) {
			continue
		}
		texts = append(texts, text)
		start := binary.LittleEndian.Uint64([]byte(text[:8]))
		n.byStart[start] = append(n.byStart[start], needle{text, index, t})
		for skip := range stride {
			h := hash(start<<(8*skip), n.hashBits)
			n.filter[h/64] |= 1 << (h % 64)
		}
	}
}

// in yields each needle in text, with its offset.
func (n *needles) in(text []byte) iter.Seq2[needle, int] {
	return func(yield func(needle, int) bool) {
		switch {
		case !n.findLong(text, yield):
		case n.crowd != nil:
			n.findInCrowd(text, yield)
		default:
			n.findShort(text, yield)
		}
	}
}

func (n *needles) findInCrowd(text []byte, yield func(needle, int) bool) {
	for _, m := range n.crowd.FindAllOverlapping(text) {
		if !yield(n.short[m.PatternID], m.Start) {
			return
		}
	}
}

func (n *needles) findLong(text []byte, yield func(needle, int) bool) bool {
	for from := n.candidate(text, 0); from >= 0; from = n.candidate(text, from+stride) {
		for at := from; at < from+stride && at+8 <= len(text); at++ {
			for _, one := range n.byStart[binary.LittleEndian.Uint64(text[at:])] {
				if bytes.HasPrefix(text[at:], []byte(one.text)) && !yield(one, at) {
					return false
				}
			}
		}
	}
	return true
}

func (n *needles) findShort(text []byte, yield func(needle, int) bool) {
	for _, one := range n.short {
		for at := 0; ; at++ {
			skip := bytes.Index(text[at:], []byte(one.text))
			if skip < 0 {
				break
			}
			at += skip
			if !yield(one, at) {
				return
			}
		}
	}
}

// candidate is the first of the next four places at one of which a needle may start, or -1.
func (n *needles) candidate(text []byte, from int) int {
	filter, bits := n.filter, n.hashBits
	for rest := text[min(from, len(text)):]; len(rest) >= 8; rest = rest[stride:] {
		h := hash(binary.LittleEndian.Uint64(rest), bits)
		if filter[h/64]&(1<<(h%64)) != 0 {
			return len(text) - len(rest)
		}
	}
	return -1
}
