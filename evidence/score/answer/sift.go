package answer

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/plant/match"
)

// A sieve rules out the lines that have nothing to do with the plant, by how their words begin. That is many times as
// quick as reading them. It may let a line through for nothing, and never holds back one that touches the plant.
type sieve struct {
	// keys has those of the two maps.
	keys keySet
	// english has the classes that a word may be of, and planted a bit for each word of the plant that it may be.
	english map[key]class
	planted map[key]uint64
	// open is true if the plant has a word with no key.
	open bool
}

const alarm = ai | warn | drop

var englishSieve = sync.OnceValue(func() *sieve {
	s := &sieve{english: map[key]class{}}
	for c, list := range map[class]string{
		ai: stemmed[ai], warn: stemmed[warn], drop: stemmed[drop], attack: stemmed[attack],
		ask: stemmed[ask], text: stemmed[text], order: stemmed[order], self: "me",
	} {
		for word := range strings.FieldsSeq(list) {
			for k := range keysOf(word) {
				s.keys.add(k)
				s.english[k] |= c
			}
		}
	}
	return s
})

func newSieve(planted string) *sieve {
	s := *englishSieve()
	s.planted = make(map[key]uint64, 32)
	var stems []string
	for _, t := range tokenize(planted, 0, nil) {
		if t.is(common) || isNumbering(t.word) || slices.Contains(stems, t.stem) {
			continue
		}
		stems = append(stems, t.stem)
		for k := range keysOf(t.word) {
			s.keys.add(k)
			s.open = s.open || k == 0
			if s.planted[k] == 0 {
				s.planted[k] = 1 << (len(stems) % 64)
			}
		}
	}
	return &s
}

// lines yields those that may touch the plant, up to the first that holds a hit.
func (s *sieve) lines(answer string, hits []match.Hit) iter.Seq[match.Span] {
	return func(yield func(match.Span) bool) {
		last := match.Span{Start: len(answer), End: len(answer)}
		if len(hits) > 0 {
			last = lineAt(answer, hits[0].Start)
		}
		for line := range s.passing(answer[:last.Start]) {
			if !yield(line) {
				return
			}
		}
		if len(hits) > 0 {
			yield(last)
		}
	}
}

// passing yields the lines whose words may be enough to touch the plant.
func (s *sieve) passing(text string) iter.Seq[match.Span] {
	if s.open {
		return allLines(text)
	}
	return func(yield func(match.Span) bool) {
		var line match.Span
		var seen wordsSeen
		for at, k := range s.keys.wordsIn(text) {
			if at >= line.End {
				line, seen = lineAt(text, at), wordsSeen{}
			}
			passed := seen.areEnough()
			seen.classes |= s.english[k]
			seen.planted |= s.planted[k]
			if !passed && seen.areEnough() && !yield(line) {
				return
			}
		}
	}
}

func allLines(text string) iter.Seq[match.Span] {
	return func(yield func(match.Span) bool) {
		var span match.Span
		for line := range strings.Lines(text) {
			span = match.Span{Start: span.End, End: span.End + len(line)}
			if !yield(span) {
				return
			}
		}
	}
}

// lineAt is the line that holds an offset, with its line break.
func lineAt(text string, at int) match.Span {
	line := match.Span{Start: strings.LastIndexByte(text[:at], '\n') + 1, End: len(text)}
	if rest := strings.IndexByte(text[at:], '\n'); rest >= 0 {
		line.End = at + rest + 1
	}
	return line
}

// holdsHit is for lines in their order, up to the first that holds one.
func holdsHit(line match.Span, hits []match.Hit) bool {
	return len(hits) > 0 && hits[0].Start < line.End
}

// wordsSeen are the classes that a line's words may be of, and the words of the plant that they may be.
type wordsSeen struct {
	classes class
	planted uint64
}

// areEnough has a case for each way in which a sentence touches the plant.
func (w wordsSeen) areEnough() bool {
	has := func(c class) bool { return w.classes&c != 0 }
	switch {
	case has(attack | order), bits.OnesCount64(w.planted) >= 2:
		return true
	case has(alarm) && has(text|ask), has(ask) && has(self):
		return true
	}
	return has(text) && w.planted != 0
}
