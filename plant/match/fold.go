package match

import (
	"slices"
	"sync"
	"unicode/utf8"
)

// A folding is a text's letters and digits alone, in one case, with characters that look alike made the same.
type folding struct {
	text  string
	bytes []byte
	// disguised is true if the text has invisible or look-alike characters, which may hide a further layer.
	disguised bool
	// read and written are how far span has got in text and in bytes.
	read, written int
}

var foldings = sync.Pool{New: func() any { return new(folding) }}

// foldedASCII is 0 for a separator, and widthASCII is then 0 and otherwise 1. Both are 0 beyond ASCII.
var foldedASCII, widthASCII = func() (folded, width [256]byte) {
	for c := range byte(utf8.RuneSelf) {
		switch lower := c | 0x20; {
		case lower == 'o':
			folded[c] = '0'
		case lower == 'i', lower == 'l':
			folded[c] = '1'
		case isDigit(c), c == barrier:
			folded[c] = c
		case isAlphanumeric(c):
			folded[c] = lower
		}
		width[c] = min(1, folded[c])
	}
	return folded, width
}()

func foldedASCIIText(ascii string) string {
	out := make([]byte, len(ascii))
	_, written := foldASCII(out, ascii)
	return string(out[:written])
}

func fold(text string) *folding {
	f, _ := foldings.Get().(*folding)
	out := f.bytes[:0]
	*f = folding{text: text}
	for text != "" {
		out = slices.Grow(out, len(text))
		read, written := foldASCII(out[len(out):cap(out)], text)
		out, text = out[:len(out)+written], text[read:]
		for text != "" && text[0] >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(text)
			c := characterOf(r)
			out, text = append(out, c.folded...), text[size:]
			f.disguised = f.disguised || c.disguises
		}
	}
	f.bytes = out
	return f
}

// foldASCII is the hot loop, and stops at the first byte that is not ASCII. It has no branch for a separator:
// that is written too, and then written over.
func foldASCII(out []byte, text string) (read, written int) {
	for i := range len(text) {
		c := text[i]
		if c >= utf8.RuneSelf {
			return i, written
		}
		out[written] = foldedASCII[c]
		written += int(widthASCII[c])
	}
	return len(text), written
}

func (f *folding) release() {
	f.text = ""
	if cap(f.bytes) <= 1<<20 {
		foldings.Put(f)
	}
}

// width is how many bytes a rune folds to.
func width(r rune) int {
	if r < utf8.RuneSelf {
		return int(widthASCII[r])
	}
	return len(characterOf(r).folded)
}

// span gives the part of the text behind bytes[from:to]. It is quickest when called in order, or near the end.
func (f *folding) span(from, to int) (s Span) {
	if len(f.bytes)-from < from-f.written {
		f.read, f.written = len(f.text), len(f.bytes)
	}
	for f.written > from {
		r, size := utf8.DecodeLastRuneInString(f.text[:f.read])
		f.read, f.written = f.read-size, f.written-width(r)
	}
	for f.written < to {
		if f.written <= from {
			s.Start = f.read
		}
		r, size := utf8.DecodeRuneInString(f.text[f.read:])
		f.read, f.written = f.read+size, f.written+width(r)
	}
	s.End = f.read
	return s
}

func folded(text string) string {
	f := fold(text)
	defer f.release()
	return string(f.bytes)
}
