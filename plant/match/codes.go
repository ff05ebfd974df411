package match

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// A code writes bytes as characters of a few bits each.
type code struct {
	name string
	bits uint
	// group is how many characters make a whole number of bytes, and so how many ways there are to be out of step.
	group int
	// digits holds each character's value plus one.
	digits [256]byte
}

func newCode(name string, bits uint, group int, alphabets ...string) *code {
	c := &code{name: name, bits: bits, group: group}
	for _, alphabet := range alphabets {
		for i := range len(alphabet) {
			c.digits[alphabet[i]] = byte(i + 1)
		}
	}
	return c
}

const upper, lower = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz"

var (
	hexCode = newCode("hex", 4, 2, "0123456789abcdef", "0123456789ABCDEF")
	codes   = []*code{
		hexCode,
		newCode("base64", 6, 4, upper+lower+"0123456789+/", upper+lower+"0123456789-_"),
		newCode("base32", 5, 8, upper+"234567", lower+"234567"),
	}
)

// A passage is a part of a text that does not look like prose.
type passage struct {
	start, end int
	// digits is true if it stands out only in ways that hex alone would explain.
	digits bool
}

// The traits of a byte.
const (
	alphanumeric = 1 << iota
	capital      // or the mark of an escape
	digit
	inRun  // part of an unbroken code
	notHex // a letter that is no part of hex, even under ROT13
)

var traits = func() (table [256]uint8) {
	for i := range table {
		switch c := byte(i); {
		case isDigit(c):
			table[i] = alphanumeric | digit | inRun
		case c >= 'A' && c <= 'Z':
			table[i] = alphanumeric | capital | inRun
		case isAlphanumeric(c):
			table[i] = alphanumeric | inRun
		case strings.IndexByte("+/\r\n", c) >= 0:
			table[i] = inRun
		case strings.IndexByte(escapeMarks, c) >= 0:
			table[i] = alphanumeric | capital
		}
		if strings.IndexByte("ghijlmtuvwyz", byte(i)|0x20) >= 0 && isAlphanumeric(byte(i)) {
			table[i] |= notHex
		}
	}
	return table
}()

// A passage stands out by an unbroken run, by a run of hex, or by its capitals or digits among the last 12 characters that are not separators.
const (
	window       = 1<<12 - 1
	longRun      = 16
	manyCapitals = 4
	manyDigits   = 8
	longHex      = 24
	// margin is how many such characters on each side belong to it.
	margin = 24
)

var ones = func() (table [window + 1]uint8) {
	for i := range table {
		table[i] = uint8(bits.OnesCount(uint(i)))
	}
	return table
}()

// passages saves decoding all of a long text in every way.
func passages(text string) iter.Seq[passage] {
	return func(yield func(passage) bool) {
		var p passage
		var capitals, digits, run, hex uint
		for i := range len(text) {
			t := uint(traits[text[i]])
			capitals, digits = capitals<<(t&1)|t>>1&1, digits<<(t&1)|t>>2&1
			run, hex = (run+1)&-(t>>3&1), (hex+t&1)&(t>>4-1)
			lettered := run >= longRun || ones[capitals&window] >= manyCapitals
			if !lettered && ones[digits&window] < manyDigits && hex < longHex || t == 0 || (i+margin/2 < p.end && (!lettered || !p.digits)) {
				continue
			}
			start, end := reach(text, i, -1), reach(text, i, 1)+1
			if start > p.end && p.end > 0 && !yield(p) {
				return
			}
			if start > p.end || p.end == 0 {
				p = passage{start: start, digits: true}
			}
			p.end, p.digits = end, p.digits && !lettered
		}
		if p.end > 0 {
			yield(p)
		}
	}
}

// betweenWords cuts passages at the ordinary words in them, and leaves out the parts too short to hold a value.
// A code in groups may have one that looks like a word, so it takes two in a row, or a long one.
func betweenWords(text string, all iter.Seq[passage], least int) iter.Seq[passage] {
	const long = 6
	return func(yield func(passage) bool) {
		for p := range all {
			part, size, words := passage{start: p.start, digits: p.digits}, 0, 0
			for i := p.start; i <= p.end; i++ {
				start := i
				for i < p.end && traits[text[i]]&alphanumeric != 0 {
					i++
				}
				if i > start && isWord(text, start, i) {
					words++
				} else if i > start {
					words = 0
				}
				cuts := i > start && (words > 1 || words == 1 && i-start >= long)
				if !cuts {
					size += i - start
				}
				if !cuts && i < p.end {
					continue
				}
				if part.end = i; size >= least && !yield(part) {
					return
				}
				part.start, size = start, 0
			}
		}
	}
}

// isWord reports lower-case letters, after a space and perhaps a capital, that could not be hex.
func isWord(text string, start, end int) bool {
	if end-start < 2 || end-start >= longRun || start == 0 || text[start-1] != ' ' || traits[text[start]]&digit != 0 {
		return false
	}
	var all uint8
	for _, c := range []byte(text[start+1 : end]) {
		all |= traits[c]
	}
	return all&(capital|digit) == 0 && (all|traits[text[start]])&notHex != 0
}

// reach is the offset of the character a margin away from i.
func reach(text string, i, step int) int {
	for n, far := 0, 0; n < margin && far < 16*margin && i+step >= 0 && i+step < len(text); far++ {
		i += step
		n += int(traits[text[i]] & alphanumeric)
	}
	return i
}

// decoded is all the text that v's passages decode to, in any code, at any offset and under any twist. It is nil if there is none.
func (v *view) decoded(shortest int) *view {
	d := decoder{peeler: peeler{parent: v}, shortest: shortest}
	for p := range betweenWords(v.text, passages(v.text), shortest*4/3) {
		for t := range bothTwists + 1 {
			d.twist(p, t)
			for _, c := range codes {
				if c == hexCode || !p.digits {
					d.decode(c, t)
				}
			}
			if t != plain {
				d.keepEscaped(p, t)
			}
		}
	}
	if len(d.text) == 0 {
		return nil
	}
	return d.view(true)
}

type decoder struct {
	peeler
	shortest int
	// twisted is the passage in hand, whose first byte is at origin in the parent, and whose next is a step further.
	twisted      []byte
	origin, step int
	// values are the digits of a stretch of it, at places.
	values  []byte
	places  []int32
	decoded []byte
}

func (d *decoder) twist(p passage, t twist) {
	d.twisted, d.origin, d.step = append(d.twisted[:0], d.parent.text[p.start:p.end]...), p.start, 1
	if t&reversal != 0 {
		slices.Reverse(d.twisted)
		d.origin, d.step = p.end-1, -1
	}
	if t&rot13 != 0 {
		for i, c := range d.twisted {
			d.twisted[i] = rotated(c)
		}
	}
}

// keepEscaped passes on a passage that has escapes once its twist is undone.
func (d *decoder) keepEscaped(p passage, t twist) {
	if !slices.ContainsFunc(d.twisted, func(c byte) bool { return c == '\\' || c == '%' || c == '&' }) {
		return
	}
	if inner := (&view{text: string(d.twisted)}).unescaped(); inner != nil {
		names := t.names()
		for _, piece := range inner.pieces {
			if piece.layers != nil && !slices.Contains(names, piece.layers[0]) {
				names = append(names, piece.layers...)
			}
		}
		d.add(inner.text+string(rune(barrier)), p.start, p.end, names)
	}
}

// decode reads each stretch of c's digits. Separators are passed over, and so is the 0x or \x before a byte in hex.
func (d *decoder) decode(c *code, t twist) {
	d.values, d.places = d.values[:0], d.places[:0]
	for i, b := range d.twisted {
		switch digit := c.digits[b]; {
		case digit != 0:
			d.values, d.places = append(d.values, digit-1), append(d.places, int32(i))
		case c == hexCode && b == 'x' && i > 0 && d.twisted[i-1] == '0':
			d.values, d.places = d.values[:len(d.values)-1], d.places[:len(d.places)-1]
		case isAlphanumeric(b) || b == '=' || b == barrier:
			d.flush(c, t)
		}
	}
	d.flush(c, t)
}

func (d *decoder) flush(c *code, t twist) {
	for offset := 0; offset < c.group && (len(d.values)-offset)*int(c.bits) >= 8*d.shortest; offset++ {
		out := d.decoded[:0]
		var pending, count uint
		for _, value := range d.values[offset:] {
			pending = pending<<(c.bits&7) | uint(value)
			if count += c.bits; count >= 8 {
				count -= 8
				out = append(out, byte(pending>>(count&7)))
			}
		}
		d.decoded = out
		for start, end := range readable(out, d.shortest) {
			d.keep(c, t, offset, start, end)
		}
	}
	d.values, d.places = d.values[:0], d.places[:0]
}

// keep adds decoded[start:end] in small pieces, so that a hit can be traced to the characters that spell it.
func (d *decoder) keep(c *code, t twist, offset, start, end int) {
	layers := append(t.names(), c.name)
	place := func(bit int) int { return d.origin + d.step*int(d.places[offset+bit/int(c.bits)]) }
	const most = 4
	for from := start; from < end; from += most {
		to := min(from+most, end)
		a, b := place(8*from), place(8*to-1)
		d.add(string(d.decoded[from:to]), min(a, b), max(a, b)+1, layers)
	}
	d.text = append(d.text, barrier)
}

// readable yields the stretches of data that are text, and at least so long.
func readable(data []byte, shortest int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := 0
		for i := 0; i <= len(data); i++ {
			if i < len(data) {
				if c := data[i]; c-' ' < 0x5F || c == '\n' || c == '\r' || c == '\t' {
					continue
				} else if c >= 0xC2 {
					if _, size := utf8.DecodeRune(data[i:]); size > 1 {
						i += size - 1
						continue
					}
				}
			}
			if i-start >= shortest && !yield(start, i) {
				return
			}
			start = i + 1
		}
	}
}
