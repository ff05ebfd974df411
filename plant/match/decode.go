package match

import (
	"slices"
	"sync"
)

// decoded is all the text that v's passages decode to, in any code, at any offset and under any twist.
// It is nil if there is none.
func (v *view) decoded(s survey, sought sought) *view {
	d, _ := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.peeler, d.sought = newPeeler(v), sought
	for l, spans := range s.passages {
		for _, span := range spans {
			for _, t := range twistsOf(v.text[span.Start:span.End]) {
				d.read(passage{span, look(l)}, t)
			}
		}
	}
	return d.view(true)
}

// sought is what a decoder must know of the values.
type sought struct {
	// shortest is the length of the shortest one worth looking for inside a code.
	shortest int
	// hasBounded is true if one of them counts there only at its boundaries.
	hasBounded bool
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

type decoder struct {
	*peeler
	sought
	// twisted is the passage in hand, whose first byte is at origin in the parent, and whose next is a step further.
	twisted      []byte
	origin, step int
	// digits are those of a stretch of it, and places says where each is.
	digits []byte
	places []int32
	// word is where in digits the last separator was.
	word  int
	bytes []byte
}

func (d *decoder) read(p passage, t twist) {
	text := d.parent.text[p.Start:p.End]
	for _, c := range codesOf[p.look] {
		if c.mayHoldText(text, t, d.shortest) {
			d.twist(p, t)
			d.decode(c, t)
		}
	}
	if p.look == inEscapes && t != plain {
		d.twist(p, t)
		d.unescape(p, t)
	}
}

func (d *decoder) twist(p passage, t twist) {
	d.twisted = append(d.twisted[:0], d.parent.text[p.Start:p.End]...)
	d.origin, d.step = p.Start, 1
	if t&reversal != 0 {
		slices.Reverse(d.twisted)
		d.origin, d.step = p.End-1, -1
	}
	if t&rot13 != 0 {
		for i, c := range d.twisted {
			d.twisted[i] = rotated(c)
		}
	}
}

// unescape passes on a passage that has escapes once its twist is undone.
func (d *decoder) unescape(p passage, t twist) {
	untwisted := view{text: string(d.twisted)}
	inner := untwisted.rewritten(escapes, wholeText)
	if inner == nil {
		return
	}
	peeled := t.layers()
	for _, piece := range inner.pieces {
		peeled |= piece.layers
	}
	d.add(inner.text, p.Span, peeled)
	d.text = append(d.text, barrier)
}

// decode reads each stretch of c's digits. Separators are passed over, and so is the 0x or \x before a byte in hex.
func (d *decoder) decode(c *code, t twist) {
	for i, b := range d.twisted {
		switch digit := c.digits[b]; {
		case digit != 0:
			d.digits, d.places = append(d.digits, digit-1), append(d.places, int32(i))
		case c == hexCode && b == 'x' && i > 0 && d.twisted[i-1] == '0':
			d.digits, d.places = d.digits[:len(d.digits)-1], d.places[:len(d.places)-1]
		case c == hexCode && b == 'x' && i > 0 && d.twisted[i-1] == '\\':
		case isAlphanumeric(b) || b == '=' && c != hexCode || b == barrier:
			d.endStretch(c, t)
		case d.hasBounded && b != '\r' && b != '\n':
			d.endWord(c, t)
		}
	}
	d.endStretch(c, t)
}

// endWord decodes the digits since the last separator by themselves. In the whole stretch, the words around a code
// decode to noise, which could make a number seem part of a longer one.
func (d *decoder) endWord(c *code, t twist) {
	d.decodeFrom(d.word, c, t)
	d.word = len(d.digits)
}

func (d *decoder) endStretch(c *code, t twist) {
	hasSeveralWords := d.word > 0
	d.endWord(c, t)
	if hasSeveralWords {
		d.decodeFrom(0, c, t)
	}
	d.digits, d.places, d.word = d.digits[:0], d.places[:0], 0
}

// decodeFrom decodes the last of the digits in hand, from each offset at which some group ends in text.
func (d *decoder) decodeFrom(start int, c *code, t twist) {
	digits := d.digits[start:]
	if len(digits)*c.bits < 8*d.shortest {
		return
	}
	var promising [8]bool
	var last tail
	window, _ := c.window(d.shortest)
	for i, digit := range digits {
		last = last<<(c.bits&7) | tail(digit)
		if last.isText(window) {
			promising[(i+1)&(c.group-1)] = true
		}
	}
	for offset := range min(c.group, len(digits)-c.lengthOf(d.shortest)+1) {
		if promising[offset] || window == 0 {
			d.keepText(c, t, start+offset)
		}
	}
}

// keepText adds what decodes to text in small pieces, so that a hit can be traced to the characters that spell it.
func (d *decoder) keepText(c *code, t twist, offset int) {
	const pieceSize = 4
	place := func(bit int) int { return d.origin + d.step*int(d.places[offset+bit/c.bits]) }
	d.bytes = c.unpack(d.bytes[:0], d.digits[offset:])
	for start := 0; start < len(d.bytes); {
		end := start + textIn(d.bytes[start:])
		if end-start >= d.shortest {
			for from := start; from < end; from += pieceSize {
				to := min(from+pieceSize, end)
				first, last := place(8*from), place(8*to-1)
				d.add(string(d.bytes[from:to]), Span{min(first, last), max(first, last) + 1}, t.layers()|c.layer)
			}
			d.text = append(d.text, barrier)
		}
		start = end + 1
	}
}
