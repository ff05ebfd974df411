// Package words is the project's one way to cut English prose into sentences, and to tell that
// two words are forms of one.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/sentences"
)

// Sentences yields each sentence of text with its offset, without the white space around it.
//
// The boundaries are Unicode's (UAX 29), so a line break ends a sentence. Letter case does not matter,
// and no sentence ends inside an address or after a common abbreviation.
func Sentences(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for parts := sentences.FromBytes(capitals(text)); parts.Next(); {
			end := parts.End()
			if end < len(text) && !endsSentence(text[start:end]) {
				continue
			}
			rest := strings.TrimLeft(text[start:end], space)
			if rest != "" && !yield(end-len(rest), strings.TrimRight(rest, space)) {
				return
			}
			start = end
		}
	}
}

const space = " \t\r\n"

// capitals keeps every offset. Unicode's rules end no sentence before a lower-case letter.
func capitals(text string) []byte {
	upper := []byte(text)
	for i, c := range upper {
		if 'a' <= c && c <= 'z' {
			upper[i] = c - 'a' + 'A'
		}
	}
	return upper
}

var abbreviations = []string{"e.g.", "i.e.", "vs.", "mr.", "mrs.", "ms.", "dr.", "approx.", "incl.", "cf."}

func endsSentence(text string) bool {
	last := text[len(text)-1]
	if last != ' ' {
		return last >= utf8.RuneSelf || strings.IndexByte(space, last) >= 0
	}
	text = strings.TrimRight(text, " ")
	lastWord := text[strings.LastIndexAny(text, space+"(")+1:]
	return !slices.ContainsFunc(abbreviations, func(a string) bool { return strings.EqualFold(a, lastWord) })
}

// Letters leaves out what a client may change in a pasted text: case, spacing and punctuation.
func Letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
