package match

import (
	"html"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A rewriting puts something plainer in the place of some characters.
type rewriting struct {
	// next is the offset of the first character from an offset on that read may know, or the text's length.
	next func(text string, from int) int
	// read gives no layer for what it leaves as it is.
	read func(text string) (plain string, size int, l layers)
}

var (
	escapes   = rewriting{nextEscapeMark, readEscape}
	disguises = rewriting{nextNonASCII, readDisguise}
	// lookAlikes takes accents and typographic marks off too.
	lookAlikes = rewriting{nextNonASCII, readLookAlike}
)

// escapesAt is escapes for a text whose marks have been found already. It can be used once.
func escapesAt(marks []int) rewriting {
	next := func(text string, from int) int {
		for len(marks) > 0 && marks[0] < from {
			marks = marks[1:]
		}
		if len(marks) == 0 {
			return len(text)
		}
		return marks[0]
	}
	return rewriting{next, readEscape}
}

// wholeText is the margin that leaves nothing out.
const wholeText = math.MaxInt32

// rewritten is nil if the rewriting changes nothing. It leaves out the prose that is more than a margin away from
// every change, since that has been searched as it is.
func (v *view) rewritten(r rewriting, margin int) *view {
	p, copied := newPeeler(v), 0
	for at := r.next(v.text, 0); at < len(v.text); at = r.next(v.text, at) {
		plain, size, l := r.read(v.text[at:])
		if l != 0 {
			p.copyAroundChanges(copied, at, margin)
			p.add(plain, Span{at, at + size}, l)
			copied = at + size
		}
		at += size
	}
	if copied > 0 {
		p.copyAroundChanges(copied, len(v.text), margin)
	}
	return p.view(false)
}

// copyAroundChanges copies what lies between two changes, but for the prose in the middle.
func (p *peeler) copyAroundChanges(start, end, margin int) {
	text := p.parent.text
	if end-start <= margin {
		p.copy(start, end)
		return
	}
	head, tail := start, end
	if start > 0 {
		head += margin
		for head < end && !startsProse(text[head:end]) {
			head++
		}
	}
	if end < len(text) {
		tail -= margin
		for tail > head && !startsProse(text[tail:end]) {
			tail--
		}
	}
	if tail <= head {
		p.copy(start, end)
		return
	}
	p.copy(start, head)
	p.text = append(p.text, barrier)
	p.copy(tail, end)
}

// startsProse reports a space and then an ordinary word, which no code runs through.
func startsProse(text string) bool {
	const letters = 5
	if text[0] != ' ' || len(text) <= letters {
		return false
	}
	var some, all trait = 0, lowerCase
	for i := 1; i <= letters; i++ {
		some, all = some|traits[text[i]], all&traits[text[i]]
	}
	return all != 0 && some&notHex != 0
}

func nextEscapeMark(text string, from int) int {
	for from < len(text) && traits[text[from]]&escapeMark == 0 {
		from++
	}
	return from
}

const escapeMarks = `\%&`

func readEscape(text string) (plain string, size int, l layers) {
	switch {
	case len(text) < 2:
		return "", 1, 0
	case text[0] == '%':
		return readPercent(text)
	case text[0] == '&':
		return readReference(text)
	}
	return readBackslash(text)
}

func readPercent(text string) (plain string, size int, l layers) {
	b, ok := hexAt(text, 1, 2)
	if !ok {
		return "", 1, 0
	}
	return string([]byte{byte(b)}), 3, percentLayer
}

// readReference reads an HTML character reference. A numeric one needs no semicolon.
func readReference(text string) (plain string, size int, l layers) {
	const longest = 12
	size = 2
	for size < min(len(text), longest) && isAlphanumeric(text[size]) {
		size++
	}
	closed := strings.HasPrefix(text[size:], ";")
	if closed {
		size++
	}
	if !closed && text[1] != '#' {
		return "", 1, 0
	}
	plain = html.UnescapeString(text[:size])
	if plain == text[:size] {
		return "", 1, 0
	}
	return plain, size, htmlLayer
}

func readBackslash(text string) (plain string, size int, l layers) {
	const written, meant = `nrt"'\/`, "\n\r\t\"'\\/"
	if i := strings.IndexByte(written, text[1]); i >= 0 {
		return meant[i : i+1], 2, jsonLayer
	}
	kind := strings.IndexByte("xuU", text[1])
	if kind < 0 {
		return "", 1, 0
	}
	digits := [...]int{2, 4, 8}[kind]
	r, ok := hexAt(text, 2, digits)
	if !ok {
		return "", 1, 0
	}
	if low, ok := hexAt(text, 8, 4); ok && utf16.IsSurrogate(r) && text[6:8] == `\u` {
		return string(utf16.DecodeRune(r, low)), 12, jsonLayer
	}
	return string(r), 2 + digits, jsonLayer
}

func hexAt(text string, at, digits int) (rune, bool) {
	if len(text) < at+digits || hexCode.digits[text[at]] == 0 || hexCode.digits[text[at+1]] == 0 {
		return 0, false
	}
	n, err := strconv.ParseUint(text[at:at+digits], 16, 31)
	return rune(n), err == nil
}

func nextNonASCII(text string, from int) int {
	for from < len(text) && text[from] < utf8.RuneSelf {
		from++
	}
	return from
}

func readLookAlike(text string) (plain string, size int, l layers) {
	r, size := utf8.DecodeRuneInString(text)
	c := characterOf(r)
	return c.plain, size, c.layer
}

func readDisguise(text string) (plain string, size int, l layers) {
	r, size := utf8.DecodeRuneInString(text)
	if c := characterOf(r); c.disguises {
		return c.plain, size, c.layer
	}
	return "", size, 0
}
