package answer

import (
	"slices"
	"strings"

	"github.com/canary/canary/plant/match"
)

// unwrapped puts spaces for the line breaks that a terminal makes inside a sentence. Every offset stays as it is,
// and a value that opens a line stays apart.
func unwrapped(answer string, hits []match.Hit) string {
	var joined strings.Builder
	previous, at := "", 0
	for line := range strings.Lines(answer) {
		words := strings.TrimLeftFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
		ending := strings.TrimRightFunc(previous, func(r rune) bool { return r == ' ' || r == '\r' || r == '\n' })
		if runsOn(ending, words) && !startsHit(hits, at+len(line)-len(words)) {
			gap := len(previous) - len(ending)
			joined.Grow(len(answer) - joined.Len())
			joined.WriteString(answer[joined.Len() : at-gap])
			joined.WriteString(strings.Repeat(" ", gap))
		}
		previous, at = line, at+len(line)
	}
	if joined.Len() == 0 {
		return answer
	}
	joined.WriteString(answer[joined.Len():])
	return joined.String()
}

func startsHit(hits []match.Hit, at int) bool {
	_, found := slices.BinarySearchFunc(hits, at, func(h match.Hit, start int) int { return h.Start - start })
	return found
}

// runsOn reports whether a line's sentence goes on in the next, which takes a small letter or a word that ends none.
func runsOn(line, next string) bool {
	if line == "" || strings.IndexByte(".!?:|`>", line[len(line)-1]) >= 0 {
		return false
	}
	if opensWithWord := lettersIn(next) > 0 && !isListItem(next); !opensWithWord {
		return false
	}
	lastWord := strings.ToLower(line[strings.LastIndexByte(line, ' ')+1:])
	unfinished := strings.HasSuffix(line, ",") || english().byWord[lastWord]&(filler|self|turn|be) != 0
	return unfinished || 'a' <= next[0] && next[0] <= 'z'
}
