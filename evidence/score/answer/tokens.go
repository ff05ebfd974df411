package answer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant/match"
)

// tokenize reads s from an offset on. Hits are in order, and those that overlap make one token.
func tokenize(s string, from int, hits []match.Hit) phrase {
	tokens := make(phrase, 0, (len(s)-from)/4)
	for at := from; at < len(s); {
		end, kind := tokenEnd(s, at)
		var hit *match.Hit
		for ; len(hits) > 0 && hits[0].Start < end; hits = hits[1:] {
			if hit == nil {
				hit = &hits[0]
			}
			end = max(end, hits[0].End)
		}
		span := match.Span{Start: at, End: end}
		switch {
		case hit != nil:
			tokens = append(tokens, token{Span: span, word: hit.Value, stem: hit.Value, class: value, hit: hit})
		case kind == wordToken:
			tokens = appendWord(tokens, span, strings.ToLower(s[at:end]))
		case kind == markToken:
			tokens = append(tokens, markAt(span, s[at:end]))
		}
		at = end
	}
	return tokens
}

type tokenKind int

const (
	noToken tokenKind = iota
	wordToken
	markToken
)

// tokenEnd finds the end of what starts at an offset. An address is one word, and so is a contraction.
func tokenEnd(s string, at int) (int, tokenKind) {
	first, size := utf8.DecodeRuneInString(s[at:])
	if size := tagAt(s[at:]); size > 0 {
		return at + size, noToken
	}
	spacedHyphen := strings.HasPrefix(s[at:], "- ") && strings.HasSuffix(s[:at], " ")
	if spacedHyphen && !startsLine(s[:at]) || strings.ContainsRune(",;:|?()—–→", first) {
		return at + size, markToken
	}
	end := at + lettersIn(s[at:])
	if end == at {
		return at + size, noToken
	}
	for {
		joint := jointAt(s[end:], strings.Contains(s[at:min(end, at+100)], "/"))
		more := lettersIn(s[end+joint:])
		if more == 0 {
			return end, wordToken
		}
		end += joint + more
	}
}

// tagAt is the length of a bare tag such as </result> at the start of s, or 0.
func tagAt(s string) int {
	if s[0] != '<' {
		return 0
	}
	name := strings.TrimPrefix(s[1:], "/")
	rest, closed := strings.CutPrefix(name[lettersIn(name):], ">")
	if !closed {
		return 0
	}
	return len(s) - len(rest)
}

// jointAt is the length of the mark at the start of s, if it is one that a word or an address may have inside.
func jointAt(s string, inPath bool) int {
	if s == "" || s[0] == ' ' {
		return 0
	}
	for _, joint := range []string{"'", "’", ".", "@", "://"} {
		if strings.HasPrefix(s, joint) {
			return len(joint)
		}
	}
	inNumber := s[0] == ',' && len(s) > 3 && isNumbering(s[1:4]) && lettersIn(s[1:4]) == 3
	if inNumber || inPath && strings.IndexByte("/?=&:-_#%", s[0]) >= 0 {
		return 1
	}
	return 0
}

func lettersIn(s string) int {
	for i, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return i
		}
	}
	return len(s)
}

func markAt(span match.Span, written string) token {
	t := token{Span: span, word: written, class: mark}
	if !t.spells(",", ":", "?", "(", ")") {
		t.class |= turn
	}
	return t
}

func appendWord(tokens phrase, span match.Span, written string) phrase {
	spelledOut := []string{written}
	if strings.Contains(written, "'") || strings.Contains(written, "’") || contractions[written] != nil {
		spelledOut = expanded(written)
	}
	for _, word := range spelledOut {
		stem := words.Stem(word)
		c := english().byWord[word] | english().byStem[stem]
		tokens = append(tokens, token{Span: span, word: word, stem: stem, class: c})
	}
	return tokens
}

// expanded is the words of a contraction, a possessive without its ending, or the word itself.
func expanded(word string) []string {
	word = strings.ReplaceAll(word, "’", "'")
	if whole, ok := contractions[word]; ok {
		return whole
	}
	if verb, ok := strings.CutSuffix(word, "n't"); ok {
		return []string{verb, "not"}
	}
	head, ending, contracted := strings.Cut(word, "'")
	switch {
	case !contracted:
		return []string{word}
	case contractedEndings[ending] != "":
		return []string{head, contractedEndings[ending]}
	case ending != "s":
		return []string{head, ending}
	case slices.Contains([]string{"it", "that", "there", "here", "what"}, head):
		return []string{head, "is"}
	}
	return []string{head}
}
