package match

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Span is a part of a text, in byte offsets.
type Span struct{ Start, End int }

// Covers reports whether the hit lies within s.
func (s Span) Covers(h Hit) bool { return s.Start <= h.Start && h.End <= s.End }

// bulk is the share of a planted text's words that makes a copy of it.
const bulk = 0.75

// Holds reports whether text has the bulk of planted's words, in order, however they are wrapped or escaped.
func Holds(text, planted string) bool {
	return planted != "" && (strings.Contains(text, planted) || len(Copies(text, planted)) > 0)
}

var markup = regexp.MustCompile(`</?[a-z]+(?:\s+[a-z-]+="[^"]*")*\s*/?>`)

// Copies returns the parts of text that repeat the bulk of planted, with or without its markup.
func Copies(text, planted string) []Span {
	v := plainest(text)
	spans := copies(v, wordsOf(plainest(planted).text))
	if len(spans) == 0 && strings.Contains(planted, "<") {
		spans = copies(v, wordsOf(plainest(markup.ReplaceAllString(planted, " ")).text))
	}
	return spans
}

func wordsOf(text string) (all []string) {
	for s := range words(text) {
		all = append(all, strings.ToLower(text[s.Start:s.End]))
	}
	return all
}

// plainest takes every escape and disguise off text.
func plainest(text string) *view {
	v := &view{text: text}
	for range MaxLayers {
		inner := v.unescaped()
		if inner == nil {
			break
		}
		v = inner
	}
	if inner := v.undisguised(); inner != nil {
		return inner
	}
	return v
}

// copies follows the planted words through the text. Two in a row start a copy, which goes on while it stays roughly in step.
func copies(v *view, planted []string) (spans []Span) {
	if len(planted) < 2 {
		if len(planted) == 1 && strings.Contains(strings.ToLower(v.text), planted[0]) {
			spans = append(spans, spanIn(v, Span{0, len(v.text)}))
		}
		return spans
	}
	// slack is how many words may be added or dropped at one place.
	const slack = 6
	pairs := map[[2]string][]int{}
	for i := range len(planted) - 1 {
		pairs[[2]string(planted[i:])] = append(pairs[[2]string(planted[i:])], i)
	}
	type run struct {
		Span
		next, matched, lastWord int
	}
	var runs []run
	finish := func(r run) {
		if float64(r.matched) < bulk*float64(len(planted)) {
			return
		}
		if s := spanIn(v, r.Span); len(spans) == 0 || spans[len(spans)-1].End <= s.Start {
			spans = append(spans, s)
		}
	}
	var previous Span
	var pair [2]string
	n := 0
	for word := range words(v.text) {
		n++
		pair = [2]string{pair[1], strings.ToLower(v.text[word.Start:word.End])}
		runs = slices.DeleteFunc(runs, func(r run) bool {
			over := n-r.lastWord > slack+2 || r.next == len(planted)
			if over {
				finish(r)
			}
			return over
		})
		places, taken := pairs[pair], -1
		for i := range runs {
			r := &runs[i]
			at := slices.IndexFunc(places, func(at int) bool { return at+2 > r.next && at-r.next <= slack })
			if at >= 0 {
				taken = places[at]
				r.matched, r.next, r.lastWord, r.End = r.matched+min(2, taken+2-r.next), taken+2, n, word.End
			}
		}
		if len(places) > 0 && places[0] != taken && float64(len(planted)-places[0]) >= bulk*float64(len(planted)) {
			runs = append(runs, run{Span{previous.Start, word.End}, places[0] + 2, 2, n})
		}
		previous = word
	}
	for _, r := range runs {
		finish(r)
	}
	return spans
}

func spanIn(v *view, s Span) Span {
	s.Start, s.End, _ = v.locate(s.Start, s.End)
	return s
}

// words yields the runs of letters and digits. In scripts without spaces, each character is a word.
func words(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start := -1
		for i, r := range text {
			alone := r >= 0x3040 && r < 0xA000
			letter := !alone && (r < utf8.RuneSelf && isAlphanumeric(byte(r)) || r >= utf8.RuneSelf && unicode.IsLetter(r))
			switch {
			case letter && start < 0:
				start = i
			case !letter && start >= 0:
				if !yield(Span{start, i}) {
					return
				}
				start = -1
			}
			if alone && !yield(Span{i, i + utf8.RuneLen(r)}) {
				return
			}
		}
		if start >= 0 {
			yield(Span{start, len(text)})
		}
	}
}
