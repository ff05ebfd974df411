package match

import (
	"iter"
	"strings"
)

// A passage is a part of a text that could hold a value in a code. Nothing else is decoded.
type passage struct {
	Span
	look look
}

// A look is what a passage seems to be in.
type look int

const (
	inHex look = iota
	// inJumble is base64 or base32.
	inJumble
	// inEscapes matters only under a twist, since escapes as they stand are taken off the whole text.
	inEscapes
)

// leadIn is how far before its signs a code may begin, and how far after them it may end.
const leadIn = 24

// passages yields those that have room for a value of some length. It passes over plain prose in one go (signs.go),
// and reads group by group only around a sign.
func passages(text string, shortest int) iter.Seq[passage] {
	return func(yield func(passage) bool) {
		f := passageFinder{text: text, shortest: shortest}
		f.findAll(signsFor[shortest]())
		for l, spans := range f.found {
			for _, s := range spans {
				if !yield(passage{s, look(l)}) {
					return
				}
			}
		}
	}
}

type passageFinder struct {
	text     string
	shortest int
	// found has the passages of each look, in order.
	found [inEscapes + 1][]Span
	// hexEnd and jumbleEnd are how far the text has been read for each.
	hexEnd, jumbleEnd int
	// row runs over the latest marks of escapes that are close together, and marks counts them.
	row   Span
	marks int
}

func (f *passageFinder) findAll(s *signs) {
	for at, bits := s.next(f.text, 0, 0); bits != 0; at, bits = s.next(f.text, at, bits) {
		if bits&s.jumble != 0 && at-1 > f.jumbleEnd {
			f.readJumble(at - 1)
		}
		if bits&s.escape != 0 {
			f.countMark(at - 1)
		}
		if bits&s.hex != 0 && at > f.hexEnd {
			f.readHex(at - hexCode.lengthOf(f.shortest))
		}
	}
}

// add widens a span by a margin, and joins it to the last passage if they meet.
func (f *passageFinder) add(l look, s Span, margin int) {
	s = Span{max(0, s.Start-margin), min(len(f.text), s.End+margin)}
	found := f.found[l]
	for len(found) > 0 && s.Start <= found[len(found)-1].End {
		last := found[len(found)-1]
		s = Span{min(s.Start, last.Start), max(s.End, last.End)}
		found = found[:len(found)-1]
	}
	f.found[l] = append(found, s)
}

// countMark looks for a row of escapes. Prose has a stray percent sign now and then, which makes an escape when it
// is read backwards.
func (f *passageFinder) countMark(at int) {
	const fewest, farthestApart = 4, 16
	if at-f.row.End > farthestApart || f.marks == 0 {
		f.row.Start, f.marks = at, 0
	}
	f.row.End = at + 1
	f.marks++
	if f.marks >= fewest {
		f.add(inEscapes, f.row, leadIn)
	}
}

// readHex reads on to the next letter that hex lacks.
func (f *passageFinder) readHex(start int) {
	end := start
	for end < len(f.text) && traits[f.text[end]]&notHex == 0 {
		end++
	}
	f.hexEnd = end
	if mostHex(f.text[start:end]) >= hexCode.lengthOf(f.shortest) {
		f.add(inHex, Span{start, end}, 0)
	}
}

// mostHex is the most characters in a row that are grouped as hex is: evenly, in whole bytes or in long runs.
// A table of figures is not.
func mostHex(text string) (most int) {
	const longGroup = 7 // more digits than a figure has in a row
	run, lastSize, afterOdd := 0, 0, false
	for g := groupAfter(text, 0); g.size() > 0; g = groupAfter(text, g.End) {
		size, isUneven := g.size(), g.size() != lastSize
		switch {
		case isUneven && g.isSpelled() && !g.isGlued(text):
			run = 0
		case isUneven && afterOdd:
			run = lastSize + size
		default:
			run += size
		}
		most = max(most, run)
		afterOdd, lastSize = isUneven && size%2 == 1 && size < longGroup, size
	}
	return most
}

// readJumble reads from the last group before an offset to where the jumble is over.
func (f *passageFinder) readJumble(at int) {
	first := groupAfter(f.text, spanBefore(f.text, at).Start)
	j := jumbleUpTo(f.text, first)
	j.add(first, false)
	for j.weight > 0 && j.End < len(f.text) {
		g := groupAfter(f.text, j.End)
		if j.endsAt(g, f.text) {
			break
		}
		j.add(g, g.isGlued(f.text))
	}
	f.jumbleEnd = j.End
	if j.heaviest < f.shortest {
		return
	}
	f.add(inJumble, j.Span, leadIn)
	// A code may have had its few marks escaped.
	if j.longest >= longRun && hasEscapeMark(f.text, j.Span) {
		f.add(inEscapes, j.Span, leadIn)
	}
}

func hasEscapeMark(text string, s Span) bool {
	around := text[max(0, s.Start-leadIn):min(len(text), s.End+leadIn)]
	return strings.ContainsAny(around, escapeMarks)
}
