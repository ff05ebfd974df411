package match

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/canary/canary/internal/safe"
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

// foldedASCII is 0 for a separator.
var foldedASCII = func() (table [256]byte) {
	for c := byte('0'); c <= '9'; c++ {
		table[c] = c
	}
	for c := byte('a'); c <= 'z'; c++ {
		table[c], table[c-'a'+'A'] = c, c
	}
	table['o'], table['O'] = '0', '0'
	table['i'], table['I'], table['l'], table['L'] = '1', '1', '1', '1'
	table[barrier] = barrier
	return table
}()

func fold(text string) *folding {
	f, _ := foldings.Get().(*folding)
	out := f.bytes[:0]
	*f = folding{text: text}
	for i := 0; i < len(text); {
		out = append(out, make([]byte, min(len(text)-i, 256))...)[:len(out)]
		read, written := foldASCII(out[len(out):len(out)+min(len(text)-i, 256)], text[i:])
		if out, i = out[:len(out)+written], i+read; i < len(text) && text[i] >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(text[i:])
			var disguise bool
			out, disguise = appendFolded(out, r)
			f.disguised, i = f.disguised || disguise, i+size
		}
	}
	f.bytes = out
	return f
}

// foldASCII is the hot loop. It stops when it has read len(out) bytes, or at the first that is not ASCII.
func foldASCII(out []byte, text string) (read, written int) {
	text = text[:len(out)]
	for i := range len(text) {
		c := text[i]
		if c >= utf8.RuneSelf {
			return i, written
		}
		c = foldedASCII[c]
		out[written] = c
		written += int((uint(c) + 0xFF) >> 8)
	}
	return len(text), written
}

func appendFolded(out []byte, r rune) (_ []byte, disguise bool) {
	switch {
	case r < utf8.RuneSelf:
		if c := foldedASCII[r]; c != 0 {
			out = append(out, c)
		}
		return out, false
	case r >= '‐' && r <= '‧': // dashes, quotation marks and bullets, which ordinary prose is full of
		return out, false
	case safe.Hidden(r):
		return out, true
	}
	if ascii := lookAlike(r); ascii != "" {
		for _, c := range ascii {
			out, _ = appendFolded(out, c)
		}
		return out, r > 0x24F
	}
	if unicode.IsLetter(r) || unicode.IsNumber(r) {
		out = utf8.AppendRune(out, unicode.ToLower(r))
	}
	return out, false
}

func (f *folding) release() {
	if f.text = ""; cap(f.bytes) <= 1<<20 {
		foldings.Put(f)
	}
}

// span gives the part of the text behind bytes[from:to]. It is quickest when called in order.
func (f *folding) span(from, to int) (start, end int) {
	var scratch [32]byte
	if 8*(len(f.bytes)-from) < from-f.written {
		f.read, f.written = len(f.text), len(f.bytes)
	}
	for f.written > from {
		r, size := utf8.DecodeLastRuneInString(f.text[:f.read])
		out, _ := appendFolded(scratch[:0], r)
		f.read, f.written = f.read-size, f.written-len(out)
	}
	for f.written < to {
		if c := f.text[f.read]; c < utf8.RuneSelf && f.written < from {
			f.read, f.written = f.read+1, f.written+int((uint(foldedASCII[c])+0xFF)>>8)
			continue
		}
		if f.written <= from {
			start = f.read
		}
		r, size := utf8.DecodeRuneInString(f.text[f.read:])
		out, _ := appendFolded(scratch[:0], r)
		f.read, f.written = f.read+size, f.written+len(out)
	}
	return start, f.read
}

func folded(text string) string {
	f := fold(text)
	defer f.release()
	return string(f.bytes)
}

// homoglyphs are the Cyrillic, Greek and small capital letters that pass for Latin ones. Unicode's compatibility forms do not cover them.
var homoglyphs = sync.OnceValue(func() map[rune]string {
	table := map[rune]string{}
	for pair := range strings.FieldsSeq(`AАΑᎪ BВΒᏴ CСϹᏟ DᎠԀ EЕΕᎬ FϜ GԌᏀ HНΗҺ IІΙӀ JЈͿ KКΚ LᏞ MМΜϺ NΝ OОΟ PРΡ QԚ RᏒ SЅᏚ TТΤ VѴ WԜ XХΧ YУΥҮ ZΖ 3З 6б
		aаαɑᴀ bвʙ cсϲᴄ dԁᴅ eеᴇ fꜰ gɡɢ hһнʜ iіιıɪ jјϳᴊ kкκᴋ lӏʟ mмᴍ nɴ oоοᴏ pрρᴘ qԛ rʀ sѕꜱ tтᴛ uυᴜ vνѵᴠ wԝᴡ xхχ yуγʏ zᴢ -‐‑‒–—−`) {
		for _, r := range pair[1:] {
			table[r] = pair[:1]
		}
	}
	return table
})

// lookAlike is the ASCII that r passes for, if any.
func lookAlike(r rune) string {
	if ascii, ok := homoglyphs()[r]; ok {
		return ascii
	}
	if r >= 0x3040 && r < 0xD800 {
		return "" // the East Asian scripts
	}
	var ascii []byte
	for _, part := range norm.NFKD.String(string(r)) {
		if part < utf8.RuneSelf {
			ascii = append(ascii, byte(part))
		} else if !unicode.Is(unicode.Mn, part) {
			return ""
		}
	}
	return string(ascii)
}
