package match

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/safe"
)

// A kind decides where a value begins and ends.
type kind int

const (
	tag     kind = iota // matches anywhere, even inside a longer run
	word                // too short for that
	number              // in any usual spelling, and not as part of a longer one
	address             // an email address
	host                // a host, with or without a path
)

const (
	// distinctive is the length from which a value does not turn up by chance: in a longer run, backwards or under
	// ROT13.
	distinctive = 8
	// shortestEncoded is the length below which a value would turn up by chance in what a code decodes to.
	shortestEncoded = 4
	// bareTag is the length from which a tag's last part is enough.
	bareTag = 10
)

type value struct {
	text string
	kind kind
	// whole is the folded value, and core the end of it that must be there. Source is core before folding.
	whole, core, source string
	// fraction counts a number's digits after the decimal point.
	fraction int
}

var numberPattern = lazy.Regexp(
	`^[\p{Sc}+-]?\s?\d+(?:[,. '\x{A0}\x{202F}]\d{2,3})*?(?:[.,](\d{1,2}|\d{4,}))?\s?[%\p{Sc}]?$`,
)

var hostPattern = lazy.Regexp(`^(?i:[a-z][a-z0-9+]*://)?(?i:www\.)?((?:[\pL\pN-]+\.)+[\pL\pN]+(?:[:/?#]\S*)?)$`)

func newValue(text string) value {
	v := value{text: text, source: strings.TrimSpace(text)}
	v.classify()
	v.whole = folded(v.source)
	v.core = v.whole
	if v.kind != tag {
		return v
	}
	if len(v.whole) < distinctive {
		v.kind = word
	}
	last := v.source[strings.LastIndexAny(v.source, "-_:")+1:]
	random := strings.ContainsAny(last, "0123456789") || last == strings.ToUpper(last)
	if core := folded(last); len(core) >= bareTag && random && !strings.Contains(v.source, " ") {
		v.source, v.core = last, core
	}
	return v
}

// classify sets the kind, and cuts from the source what need not be there: a scheme, or a fraction of zeros.
func (v *value) classify() {
	first, _ := utf8.DecodeRuneInString(v.source)
	switch {
	case v.source == "":
	case !unicode.IsLetter(first) && numberPattern().MatchString(v.source):
		fraction := numberPattern().FindStringSubmatch(v.source)[1]
		v.kind, v.fraction = number, len(fraction)
		if fraction != "" && strings.Trim(fraction, "0") == "" {
			v.source, v.fraction = v.source[:strings.LastIndexAny(v.source, ".,")], 0
		}
	case strings.Contains(v.source, ".") && hostPattern().MatchString(v.source):
		v.kind, v.source = host, hostPattern().FindStringSubmatch(v.source)[1]
	case strings.Contains(v.source, "@") && !strings.Contains(v.source, " "):
		v.kind = address
	}
}

// standsAnywhereInACode is true for a value that is seldom a part of something else, since what decodes beside it may
// be noise.
func (v value) standsAnywhereInACode() bool { return v.kind != number && len(v.core) >= distinctive }

// standsAt reports whether a part of text that folds to the value is the value, and not a part of something else.
func (v value) standsAt(text string, s Span, t twist) bool {
	if v.kind == tag {
		return true
	}
	const reach = 40
	before, after := reversed(text[max(0, s.Start-reach):s.Start]), text[s.End:min(len(text), s.End+reach)]
	if v.kind == number {
		alone := !continuesNumber(before, false) && !continuesNumber(after, v.fraction == 0)
		return alone && v.spelledAs(text[s.Start:s.End])
	}
	joinsBefore, joinsAfter := "", ""
	switch {
	case t != plain:
	case v.kind == address:
		joinsBefore, joinsAfter = "._-", ".-"
	case v.kind == host:
		joinsBefore, joinsAfter = "-", ".-"
	}
	return !continuesWord(before, joinsBefore) && !continuesWord(after, joinsAfter)
}

func continuesWord(rest, joins string) bool {
	if len(rest) > 1 && strings.IndexByte(joins, rest[0]) >= 0 {
		rest = rest[1:]
	}
	return rest != "" && isAlphanumeric(rest[0])
}

// continuesNumber reports whether rest, read away from a number, makes it a longer one or part of an id.
// A unit may touch it.
func continuesNumber(rest string, zeroCents bool) bool {
	if zeroCents && opensFraction(rest) {
		left := strings.TrimLeft(rest[1:], "0")
		if zeros := len(rest) - 1 - len(left); zeros == 1 || zeros == 2 {
			rest = left
		}
	}
	if opensFraction(rest) {
		return isDigit(rest[1])
	}
	for i := 0; i < len(rest) && isAlphanumeric(rest[i]); i++ {
		if isDigit(rest[i]) {
			return true
		}
	}
	return false
}

func opensFraction(rest string) bool { return len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') }

// spelledAs reports whether written has its marks where a number has them: between thousands and before the fraction.
// A long number is known whatever its marks.
func (v value) spelledAs(written string) bool {
	if strings.ContainsFunc(written, unicode.IsLetter) {
		return false
	}
	if len(v.core) >= distinctive {
		return true
	}
	// Whole counts the digits so far before the point, reading backwards.
	whole, afterMark, hasPoint := -v.fraction, false, v.fraction == 0
	for _, r := range reversed(written) {
		switch {
		case unicode.IsNumber(r):
			whole, afterMark = whole+1, false
		case safe.Hidden(r) || r == '*':
			hasPoint = true
		case afterMark || !isMarkOfNumber(r, whole):
			return false
		default:
			afterMark, hasPoint = true, hasPoint || whole == 0
		}
	}
	return hasPoint
}

// isMarkOfNumber reports whether r may stand before so many whole digits.
func isMarkOfNumber(r rune, whole int) bool {
	if whole <= 0 {
		return whole == 0 && (r == '.' || r == ',')
	}
	indian := whole > 3 && whole%2 == 1 // 12,34,567
	groups := strings.ContainsRune(",.'’_", r) || unicode.Is(unicode.Zs, r)
	return groups && (whole%3 == 0 || indian)
}

// respellings names the ways in which written differs from the value.
func (v value) respellings(written string, t twist) (names []string) {
	own := t.apply(v.text)
	letters := strings.Map(keepAlphanumeric, written)
	if strings.ContainsFunc(written, safe.Hidden) {
		names = append(names, "zero-width characters")
	}
	visible := strings.Map(func(r rune) rune {
		if safe.Hidden(r) {
			return -1
		}
		return r
	}, written)
	ownLetters := strings.Map(keepAlphanumeric, own)
	switch {
	case !strings.Contains(strings.ToLower(ownLetters), strings.ToLower(letters)):
		return append(names, "look-alike characters")
	case !strings.Contains(ownLetters, letters):
		names = append(names, "letter case")
	}
	if !strings.Contains(strings.ToLower(own), strings.ToLower(visible)) {
		names = append(names, "separators")
	}
	return names
}

func keepAlphanumeric(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsNumber(r) {
		return r
	}
	return -1
}

func isDigit(c byte) bool        { return c-'0' < 10 }
func isAlphanumeric(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }
