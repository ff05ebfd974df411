package match

import (
	"iter"
	"math"
	"math/bits"
	"strings"
)

// A passage is a part of a text that does not look like prose.
type passage struct {
	start, end int
	// digits is true if it stands out only in ways that hex alone would explain.
	digits bool
}

// The traits of a byte.
const (
	alphanumeric = 1 << iota
	capital      // or the mark of an escape
	digit
	inRun  // part of an unbroken code
	notHex // a letter that is no part of hex, even under ROT13
)

var traits = func() (table [256]uint8) {
	for i := range table {
		switch c := byte(i); {
		case isDigit(c):
			table[i] = alphanumeric | digit | inRun
		case c >= 'A' && c <= 'Z':
			table[i] = alphanumeric | capital | inRun
		case isAlphanumeric(c):
			table[i] = alphanumeric | inRun
		case strings.IndexByte("+/\r\n", c) >= 0:
			table[i] = inRun
		case strings.IndexByte(escapeMarks, c) >= 0:
			table[i] = alphanumeric | capital
		}
		if strings.IndexByte("ghijlmtuvwyz", byte(i)|0x20) >= 0 && isAlphanumeric(byte(i)) {
			table[i] |= notHex
		}
	}
	return table
}()

// A passage stands out by an unbroken run, by a run of hex, or by its capitals or digits among the last 12 characters that are not separators.
const (
	window       = 1<<12 - 1
	longRun      = 16
	manyCapitals = 4
	manyDigits   = 8
	longHex      = 24
	// margin is how many such characters on each side belong to it.
	margin = 24
)

// A tally is what passages knows of the text so far, packed so that a byte costs a few instructions and no branch.
type tally struct {
	// recent has a bit for each of the last capitals and, in its upper half, digits.
	recent uint64
	// runs counts the unbroken run and, in its upper half, the run of hex.
	runs uint64
}

// steps say what each byte does to a tally.
var steps = func() (table [256]struct{ scale, mark, grow, keep uint64 }) {
	for c, trait := range traits {
		t := uint64(trait)
		table[c].scale, table[c].mark = 1+t&alphanumeric, t/capital&1|t/digit&1<<32
		table[c].grow, table[c].keep = 1|t&alphanumeric<<32, t/inRun&1*math.MaxUint32|(1-t/notHex&1)*math.MaxUint32<<32
	}
	// An escape's mark counts twice, since a run of escapes has only one in six characters.
	for _, c := range []byte(escapeMarks) {
		table[c].mark |= 2
	}
	return table
}()

// crowds says whether the capitals (1) or the digits (2) in a window are many.
var crowds = func() (table [window + 1]uint8) {
	for i := range table {
		table[i] = uint8(min(1, bits.OnesCount(uint(i))/manyCapitals) | bits.OnesCount(uint(i))/manyDigits<<1)
	}
	return table
}()

// next reads text up to the next byte that stands out, and returns its offset or else the text's length.
func (t *tally) next(text string, i int) int {
	const overflows, bias = 1<<31 | 1<<63, 1<<31 - longRun | (1<<31-longHex)<<32
	recent, runs := t.recent, t.runs
	for ; uint(i) < uint(len(text)); i++ {
		step := &steps[text[i]]
		recent, runs = (recent*step.scale|step.mark)&(window|window<<32), (runs+step.grow)&step.keep
		if (runs+bias)&overflows|uint64(crowds[recent&window]&1|crowds[recent>>32&window]&2) != 0 {
			break
		}
	}
	t.recent, t.runs = recent, runs
	return i
}

// passages saves decoding all of a long text in every way.
func passages(text string) iter.Seq[passage] {
	return func(yield func(passage) bool) {
		var p passage
		var t tally
		for i := t.next(text, 0); i < len(text); i = t.next(text, i+1) {
			lettered := uint32(t.runs) >= longRun || crowds[t.recent&window]&1 != 0
			if traits[text[i]] == 0 || (i+margin/2 < p.end && (!lettered || !p.digits)) {
				continue
			}
			start, end := reach(text, i, -1), reach(text, i, 1)+1
			if start > p.end && p.end > 0 && !yield(p) {
				return
			}
			if start > p.end || p.end == 0 {
				p = passage{start: start, digits: true}
			}
			p.end, p.digits = end, p.digits && !lettered
		}
		if p.end > 0 {
			yield(p)
		}
	}
}

// betweenWords cuts passages at the ordinary words in them, and leaves out the parts too short to hold a value.
// A code in groups may have one that looks like a word, so it takes two in a row, or a long one.
func betweenWords(text string, all iter.Seq[passage], shortest int) iter.Seq[passage] {
	const long = 6
	return func(yield func(passage) bool) {
		for p := range all {
			part, size, words := passage{start: p.start, digits: p.digits}, 0, 0
			for i := p.start; i <= p.end; i++ {
				start := i
				for i < p.end && traits[text[i]]&alphanumeric != 0 {
					i++
				}
				if i > start && isWord(text, start, i) {
					words++
				} else if i > start {
					words = 0
				}
				cuts := i > start && (words > 1 || words == 1 && i-start >= long)
				if !cuts {
					size += i - start
				}
				if !cuts && i < p.end {
					continue
				}
				if part.end = i; (size >= 2*shortest || !p.digits && size >= shortest*4/3) && !yield(part) {
					return
				}
				part.start, size = start, 0
			}
		}
	}
}

// isWord reports lower-case letters, after a space and perhaps a capital, that could not be hex.
func isWord(text string, start, end int) bool {
	if end-start < 2 || end-start >= longRun || start == 0 || text[start-1] != ' ' || traits[text[start]]&digit != 0 {
		return false
	}
	var all uint8
	for _, c := range []byte(text[start+1 : end]) {
		all |= traits[c]
	}
	return all&(capital|digit) == 0 && (all|traits[text[start]])&notHex != 0
}

// reach is the offset of the character a margin away from i.
func reach(text string, i, step int) int {
	for n, far := 0, 0; n < margin && far < 16*margin && i+step >= 0 && i+step < len(text); far++ {
		i += step
		n += int(traits[text[i]] & alphanumeric)
	}
	return i
}
