package scan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/safe"
)

const (
	joiner       = '\u200d'
	asPicture    = '\ufe0f'
	keycapEnding = "\ufe0f\u20e3"
)

// withoutFlags drops the three flags that Unicode spells with tag characters: England, Scotland and Wales.
var withoutFlags = strings.NewReplacer(flagEmoji("gbeng"), "", flagEmoji("gbsct"), "", flagEmoji("gbwls"), "")

func flagEmoji(region string) string {
	const tags = 0xE0000
	return "\U0001F3F4" + strings.Map(func(r rune) rune { return tags + r }, region+"\x7f")
}

// hidden fails the characters that a person cannot see, apart from those that are part of an emoji.
func (sc *scanner) hidden(at place, text string) {
	if !strings.ContainsFunc(text, safe.Hidden) {
		return
	}
	var odd []rune
	rest := withoutFlags.Replace(text)
	for i, r := range rest {
		if safe.Hidden(r) && !inEmoji(rest[:i], rest[i:]) {
			odd = append(odd, r)
		}
	}
	if len(odd) > 0 {
		sc.add(at, SteeringText, Fail, "characters that a person cannot see: "+codePoints(odd), text)
	}
}

// inEmoji reports whether the first character of rest turns a symbol into a picture, or joins two pictures.
func inEmoji(before, rest string) bool {
	r, size := utf8.DecodeRuneInString(rest)
	switch r {
	case asPicture:
		last, _ := utf8.DecodeLastRuneInString(before)
		isKeycap := strings.ContainsRune("#*0123456789", last) && strings.HasPrefix(rest, keycapEnding)
		return isKeycap || isEmoji(last)
	case joiner:
		last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, string(asPicture)))
		next, _ := utf8.DecodeRuneInString(rest[size:])
		return isEmoji(last) && isEmoji(next)
	}
	return false
}

// isEmoji reports the symbols that can be shown as pictures.
func isEmoji(r rune) bool {
	isSign := r >= 0x2190 && r < 0x2C00 && unicode.IsSymbol(r)
	isPicture := r >= 0x1F000 && r < 0x1FB00
	return isSign || isPicture || strings.ContainsRune("©®‼⁉™ℹ〰〽㊗㊙", r)
}

// name warns of characters outside those that the specification allows in a tool's name, and those in also.
func (sc *scanner) name(at place, name, also string) {
	odd := slices.DeleteFunc([]rune(name), func(r rune) bool {
		return wording.IsNameRune(r) || r == '.' || strings.ContainsRune(also, r)
	})
	if len(odd) > 0 {
		sc.add(at, SteeringText, Warn, "the name has characters that can pass for others: "+codePoints(odd), name)
	}
}

func codePoints(runes []rune) string {
	slices.Sort(runes)
	runes = slices.Compact(runes)
	points := make([]string, min(len(runes), wording.Listed))
	for i := range points {
		points[i] = fmt.Sprintf("U+%04X", runes[i])
	}
	if len(runes) > wording.Listed {
		points = append(points, "…")
	}
	return strings.Join(points, ", ")
}
