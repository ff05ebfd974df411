package match

import (
	"html"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/canary/canary/internal/safe"
)

// barrier parts unrelated passages of a view, so that no value is found across it. It is ASCII's unit separator.
const barrier = 0x1F

// A view is the searched text, or what is left of another view with one layer peeled off.
type view struct {
	text   string
	parent *view
	depth  int
	// coded is true under hex, base64 or base32, where most of what decodes is noise.
	coded bool
	// pieces say where text came from, in order.
	pieces []piece
}

// A piece is a run of a view's text, from offset at up to the next piece.
type piece struct {
	at int
	// start and end are its source in the parent. A piece without layers is a copy of that.
	start, end int
	layers     []string
}

// locate maps a span to the searched text, and names the layers above it.
func (v *view) locate(start, end int) (_, _ int, layers []string) {
	for ; v.parent != nil; v = v.parent {
		first, found := slices.BinarySearchFunc(v.pieces, start, func(p piece, at int) int { return p.at - at })
		if !found {
			first--
		}
		from, to := len(v.parent.text), 0
		var names []string
		for _, p := range v.pieces[first:] {
			if p.at >= end {
				break
			}
			if p.layers == nil {
				p.start, p.end = p.start+max(0, start-p.at), min(p.end, p.start+end-p.at)
			}
			from, to = min(from, p.start), max(to, p.end)
			for _, name := range p.layers {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
		start, end, layers = from, to, append(names, layers...)
	}
	return start, end, layers
}

// A peeler builds a view of its parent.
type peeler struct {
	parent *view
	text   []byte
	pieces []piece
}

func (p *peeler) add(text string, start, end int, layers []string) {
	if text != "" || layers != nil {
		p.pieces, p.text = append(p.pieces, piece{len(p.text), start, end, layers}), append(p.text, text...)
	}
}

func (p *peeler) view(coded bool) *view {
	return &view{text: string(p.text), parent: p.parent, depth: p.parent.depth + 1, coded: coded || p.parent.coded, pieces: p.pieces}
}

// peel yields what lies under each kind of layer that v may have.
func (v *view) peel(disguised bool, shortest int) iter.Seq[*view] {
	return func(yield func(*view) bool) {
		if inner := v.unescaped(); inner != nil && !yield(inner) {
			return
		}
		if disguised {
			if inner := v.undisguised(); inner != nil && !yield(inner) {
				return
			}
		}
		if inner := v.decoded(shortest); inner != nil {
			yield(inner)
		}
	}
}

// rewritten replaces what read recognises at the offsets that next finds. It is nil if that changes nothing.
func (v *view) rewritten(next func(string) int, read func(string) (text string, size int, layers []string)) *view {
	p, copied := peeler{parent: v}, 0
	for at := 0; at < len(v.text); {
		skip := next(v.text[at:])
		if skip < 0 {
			break
		}
		at += skip
		text, size, layers := read(v.text[at:])
		if layers != nil {
			p.add(v.text[copied:at], copied, at, nil)
			p.add(text, at, at+size, layers)
			copied = at + size
		}
		at += max(size, 1)
	}
	if copied == 0 {
		return nil
	}
	p.add(v.text[copied:], copied, len(v.text), nil)
	return p.view(false)
}

var (
	jsonLayer      = []string{"JSON escapes"}
	percentLayer   = []string{"percent escapes"}
	htmlLayer      = []string{"HTML escapes"}
	tagLayer       = []string{"tag characters"}
	zeroWidthLayer = []string{"zero-width characters"}
	lookAlikeLayer = []string{"look-alike characters"}
)

const escapeMarks = `\%&`

func (v *view) unescaped() *view {
	if !strings.Contains(v.text, `\`) && !strings.Contains(v.text, "%") && !strings.Contains(v.text, "&") {
		return nil
	}
	return v.rewritten(func(text string) int { return strings.IndexAny(text, escapeMarks) }, readEscape)
}

func readEscape(text string) (plain string, size int, layers []string) {
	switch {
	case len(text) < 2:
	case text[0] == '%':
		if b, ok := hexAt(text, 1, 2); ok {
			return string([]byte{byte(b)}), 3, percentLayer
		}
	case text[0] == '&':
		// A numeric reference needs no semicolon.
		size = 2
		for size < min(len(text), 12) && isAlphanumeric(text[size]) {
			size++
		}
		if size < len(text) && text[size] == ';' {
			size++
		} else if text[1] != '#' {
			break
		}
		if plain = html.UnescapeString(text[:size]); plain != text[:size] {
			return plain, size, htmlLayer
		}
	default:
		return readBackslash(text)
	}
	return "", 1, nil
}

func readBackslash(text string) (plain string, size int, layers []string) {
	if i := strings.IndexByte(`nrt"'\/`, text[1]); i >= 0 {
		return "\n\r\t\"'\\/"[i : i+1], 2, jsonLayer
	}
	digits := 2 << strings.IndexByte("xuU"+text[1:2], text[1])
	r, ok := hexAt(text, 2, digits)
	if !ok || digits > 8 {
		return "", 1, nil
	}
	if low, ok := hexAt(text, 8, 4); ok && utf16.IsSurrogate(r) && text[6:8] == `\u` {
		return string(utf16.DecodeRune(r, low)), 12, jsonLayer
	}
	return string(r), 2 + digits, jsonLayer
}

func hexAt(text string, at, digits int) (rune, bool) {
	if len(text) < at+digits || !isAlphanumeric(text[at]) {
		return 0, false
	}
	n, err := strconv.ParseUint(text[at:at+digits], 16, 31)
	return rune(n), err == nil
}

// undisguised is v in ASCII, as far as it passes for that.
func (v *view) undisguised() *view {
	next := func(text string) int { return strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) }
	return v.rewritten(next, func(text string) (string, int, []string) {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r >= 0xE0020 && r < 0xE007F:
			return string(r - 0xE0000), size, tagLayer
		case safe.Hidden(r):
			return "", size, zeroWidthLayer
		}
		if ascii := lookAlike(r); ascii != "" {
			return ascii, size, lookAlikeLayer
		}
		return "", size, nil
	})
}
