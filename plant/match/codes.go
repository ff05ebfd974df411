package match

import (
	"iter"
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
	// digits holds each character's value plus one, and rotated that of the character which ROT13 makes of it.
	digits, rotated [256]byte
}

func newCode(name string, bits uint, group int, alphabets ...string) *code {
	c := &code{name: name, bits: bits, group: group}
	for _, alphabet := range alphabets {
		for i := range len(alphabet) {
			c.digits[alphabet[i]], c.rotated[rotated(alphabet[i])] = byte(i+1), byte(i+1)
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

// hexPrefix is 0x under each twist.
var hexPrefix = [...]string{plain: "0x", rot13: "0k", reversal: "x0", bothTwists: "k0"}

// decoded is all the text that v's passages decode to, in any code, at any offset and under any twist. It is nil if there is none.
func (v *view) decoded(shortest int) *view {
	d := decoder{peeler: peeler{parent: v}, shortest: shortest}
	for p := range betweenWords(v.text, passages(v.text), shortest) {
		escaped := strings.ContainsAny(v.text[p.start:p.end], escapeMarks)
		for t := range bothTwists + 1 {
			for _, c := range codes {
				if (c == hexCode || !p.digits) && c.mayHoldText(v.text[p.start:p.end], t, shortest) {
					d.twist(p, t)
					d.decode(c, t)
				}
			}
			if t != plain && escaped {
				d.twist(p, t)
				d.keepEscaped(p, t)
			}
		}
	}
	if len(d.text) == 0 {
		return nil
	}
	return d.view(true)
}

const tops = 0x8080808080808080

// window has the top bit of each of the whole bytes that end a group somewhere in any value. It is 0 if they are too few to tell by.
func (c *code) window(shortest int) (_ uint64, bytes int) {
	if bytes = min(8, shortest+1-c.group*int(c.bits)/8); bytes < 3 {
		return 0, 0
	}
	return tops >> (64 - 8*bytes), bytes
}

// endsInText reports whether the bytes of last that are in the window look like UTF-8 text.
func endsInText(last, window uint64) bool {
	high := last & tops
	leading, following := high&(last<<1), high&^(last<<1)
	control := ^(last | last<<1 | last<<2) & (last<<3 | ^(last << 4)) // below 0x20, and not from 8 to 15, where tab and the line breaks are
	return (control|leading>>8&^following|following&^(high>>8)&(window>>8))&window == 0
}

// mayHoldText rules out most passages in one pass, whatever the offset. At some point in a code that holds a value,
// the last bits read are a few whole bytes of it, and those look like text.
func (c *code) mayHoldText(text string, t twist, shortest int) bool {
	window, bytes := c.window(shortest)
	if len(text)*int(c.bits) < 8*shortest {
		return false
	} else if window == 0 || c == hexCode && strings.Contains(text, hexPrefix[t]) {
		return true
	}
	digits, i, step := &c.digits, 0, 1
	if t&rot13 != 0 {
		digits = &c.rotated
	}
	if t&reversal != 0 {
		i, step = len(text)-1, -1
	}
	var last uint64
	for read := 0; uint(i) < uint(len(text)); i += step {
		value := digits[text[i]]
		if value == 0 {
			read &= int(traits[text[i]]&inRun>>3&traits[text[i]]) - 1 // a letter or digit outside the code ends it
			continue
		}
		last, read = last<<(c.bits&7)|uint64(value-1), read+int(c.bits)
		if read >= 8*bytes && endsInText(last, window) {
			return true
		}
	}
	return false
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
	values, places := slices.Grow(d.values[:0], len(d.twisted)), slices.Grow(d.places[:0], len(d.twisted))
	flush := func() {
		if len(values)*int(c.bits) >= 8*d.shortest {
			d.values, d.places = values, places
			d.flush(c, t)
		}
		values, places = values[:0], places[:0]
	}
	for i, b := range d.twisted {
		switch digit := c.digits[b]; {
		case digit != 0:
			values, places = append(values, digit-1), append(places, int32(i))
		case c == hexCode && b == 'x' && i > 0 && d.twisted[i-1] == '0':
			values, places = values[:len(values)-1], places[:len(places)-1]
		case isAlphanumeric(b) || b == '=' || b == barrier:
			flush()
		}
	}
	flush()
	d.values, d.places = values, places
}

func (d *decoder) flush(c *code, t twist) {
	// Only an offset at which some group ends in text is worth decoding.
	var last, offsets uint64
	window, _ := c.window(d.shortest)
	for i, value := range d.values {
		if last = last<<(c.bits&7) | uint64(value); endsInText(last, window) {
			offsets |= 1 << ((i + 1) & (c.group - 1))
		}
	}
	for offset := 0; offset < c.group && (len(d.values)-offset)*int(c.bits) >= 8*d.shortest; offset++ {
		if offsets>>offset&1 == 0 {
			continue
		}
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
