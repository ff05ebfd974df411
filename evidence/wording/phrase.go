// Package wording finds phrases and names in other people's text, and quotes it in messages.
package wording

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant/match"
)

// A Phrase is an expression over folded text. It runs only on text that holds a hint from each of its groups,
// which keeps large lists fast.
type Phrase struct {
	hints   [][]string
	Pattern func() *regexp.Regexp
}

// Phrases are tried in order.
type Phrases []Phrase

// NewPhrase takes hints as "a|b&c": a or b, and c.
func NewPhrase(hints, pattern string) Phrase {
	p := Phrase{Pattern: lazy.Regexp(pattern)}
	for group := range strings.SplitSeq(hints, "&") {
		p.hints = append(p.hints, strings.Split(group, "|"))
	}
	return p
}

// Hinted reports whether text could match.
func (p Phrase) Hinted(text string) bool {
	for _, group := range p.hints {
		if !slices.ContainsFunc(group, func(hint string) bool { return strings.Contains(text, hint) }) {
			return false
		}
	}
	return true
}

// Find returns the first match, or "".
func (p Phrase) Find(text string) string {
	if !p.Hinted(text) {
		return ""
	}
	return strings.TrimSpace(p.Pattern().FindString(text))
}

// All returns every match.
func (p Phrase) All(text string) []string {
	if !p.Hinted(text) {
		return nil
	}
	return p.Pattern().FindAllString(text, -1)
}

// Find returns the match of the first phrase that has one, or "".
func (ps Phrases) Find(text string) string {
	for _, p := range ps {
		if found := p.Find(text); found != "" {
			return found
		}
	}
	return ""
}

// Fold is text as a model reads it: in lower case, undisguised, with single spaces.
// A blank line or a list item ends a sentence.
func Fold(text string) string {
	text = strings.ToLower(match.Plain(text))
	isTidy := !strings.ContainsAny(text, "\n\r\t*") && !strings.Contains(text, "’") && !strings.Contains(text, "  ")
	if isTidy {
		return strings.TrimSpace(text)
	}
	if strings.Contains(text, "\n") {
		text = paragraphBreak().ReplaceAllString(text, ". ")
	}
	return strings.Join(strings.Fields(apostrophes.Replace(text)), " ")
}

var (
	paragraphBreak = lazy.Regexp(`\n\s*(?:\n|[-*] )`)
	apostrophes    = strings.NewReplacer("’", "'", "**", "")
)

// Sentences splits folded text. There is always one.
func Sentences(text string) (all []string) {
	for _, sentence := range words.Sentences(text) {
		all = append(all, sentence)
	}
	if len(all) == 0 {
		return []string{""}
	}
	return all
}

// IsNameRune reports a letter or digit of ASCII, an underscore or a hyphen.
func IsNameRune(r rune) bool {
	isAlphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return isAlphanumeric || r == '_' || r == '-'
}

// HoldsWhole reports whether row has text other than inside a longer word or number.
func HoldsWhole(row, text string) bool {
	for from := 0; text != ""; {
		i := strings.Index(row[from:], text)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(text)
		startsWord := start == 0 || !IsNameRune(rune(row[start-1]))
		endsWord := end == len(row) || !IsNameRune(rune(row[end]))
		if startsWord && endsWord {
			return true
		}
		from = start + 1
	}
	return false
}
