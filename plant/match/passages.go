package match

import "strings"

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

// A survey is where a text may have a further layer.
type survey struct {
	// passages has those of each look, in order.
	passages [inEscapes + 1][]Span
	// marks are the offsets of all the characters that may open an escape.
	marks []int
}

// surveyOf finds the passages that have room for a value of some length. It passes over plain prose in one go
// (signs.go), and reads group by group only around a sign.
func surveyOf(text string, shortest int) survey {
	f := passageFinder{text: text, shortest: shortest}
	f.findAll(signsFor[shortest]())
	return f.survey
}

type passageFinder struct {
	survey
	text     string
	shortest int
	// hexEnd and jumbleEnd are how far the text has been read for each.
	hexEnd, jumbleEnd int
	// row is the index of the first of the latest marks that lie close together.
	row int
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
	found := f.passages[l]
	for len(found) > 0 && s.Start <= found[len(found)-1].End {
		last := found[len(found)-1]
		s = Span{min(s.Start, last.Start), max(s.End, last.End)}
		found = found[:len(found)-1]
	}
	f.passages[l] = append(found, s)
}

// countMark looks for a row of escapes. Prose has a stray percent sign now and then, which makes an escape when it
// is read backwards.
func (f *passageFinder) countMark(at int) {
	const fewest, farthestApart, usualGap = 4, 17, 64
	if f.marks == nil {
		f.marks = make([]int, 0, len(f.text)/usualGap+fewest)
	} else if at-f.marks[len(f.marks)-1] > farthestApart {
		f.row = len(f.marks)
	}
	f.marks = append(f.marks, at)
	if len(f.marks)-f.row >= fewest {
		f.add(inEscapes, Span{f.marks[f.row], at + 1}, leadIn)
	}
}

// readHex reads on to the next letter that hex lacks.
func (f *passageFinder) readHex(start int) {
	end, size, needed := start, 0, hexCode.lengthOf(f.shortest)
	for ; end < len(f.text) && traits[f.text[end]]&notHex == 0; end++ {
		size += int(widthASCII[f.text[end]])
	}
	f.hexEnd = end
	if size >= needed && mostHex(f.text[start:end]) >= needed {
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
