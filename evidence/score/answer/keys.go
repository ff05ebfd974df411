package answer

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"

	"github.com/canary/canary/internal/words"
)

// A key is the first letters of a word, in lower case.
type key uint64

const (
	keyLetters = 6
	hashBits   = 16
)

func (k key) hash() uint64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	return uint64(k) * goldenRatio >> (64 - hashBits)
}

// each has a 1 in each of eight bytes.
const each = 0x0101010101010101

// lettersOf gives eight bytes in lower case, and the top bit of each that is an ASCII letter. It tests all eight at
// once: adding to a byte carries into its top bit when the byte is past a bound.
func lettersOf(eight []byte) (lower, isLetter uint64) {
	lower = binary.LittleEndian.Uint64(eight) | 0x20*each
	ascii := lower &^ (0x80 * each)
	fromA, pastZ := ascii+(0x80-'a')*each, ascii+(0x7F-'z')*each
	return lower, fromA &^ pastZ &^ lower & (0x80 * each)
}

// keyOf takes the letters that open eight bytes.
func keyOf(eight []byte) key {
	const limit = 0x80 << (8 * keyLetters)
	lower, isLetter := lettersOf(eight)
	stops := ^isLetter&(0x80*each) | limit
	beforeFirstStop := (stops&-stops)>>7 - 1
	return key(lower & beforeFirstStop)
}

// A block is 64 bytes of a text, and enough of what follows to finish a key.
type block [64 + 8]byte

// letters has a bit for each of the 64 that is a letter.
func (b *block) letters() (mask uint64) {
	const gatherTopBits = 0x0002040810204081
	for i := 0; i < 64; i += 8 {
		_, isLetter := lettersOf(b[i : i+8])
		mask |= isLetter * gatherTopBits >> 56 << i
	}
	return mask
}

// A keySet tells quickly that a key is not in it. It has a bit for the hash of each.
type keySet [1 << hashBits / 64]uint64

func (s *keySet) add(k key) { s[k.hash()/64] |= 1 << (k.hash() % 64) }

func (s *keySet) mayHave(k key) bool { return s[k.hash()/64]&(1<<(k.hash()%64)) != 0 }

// wordsIn yields where each word starts whose key may be in the set, with that key.
func (s *keySet) wordsIn(text string) iter.Seq2[int, key] {
	return func(yield func(int, key) bool) {
		var b block
		var inWord uint64
		for from := 0; from < len(text); from += 64 {
			b.read(text[from:])
			letters := b.letters()
			for starts := letters &^ (letters<<1 | inWord); starts != 0; starts &= starts - 1 {
				at := bits.TrailingZeros64(starts) & 63
				if k := keyOf(b[at:]); s.mayHave(k) && !yield(from+at, k) {
					return
				}
			}
			inWord = letters >> 63
		}
	}
}

func (b *block) read(text string) {
	if len(text) < len(b) {
		*b = block{}
	}
	copy(b[:], text)
}

// keysOf yields the key of each form of a word. It is 0 for a form that has no ASCII letter.
func keysOf(word string) iter.Seq[key] {
	return func(yield func(key) bool) {
		stem := words.Stem(word)
		if len(stem) > keyLetters {
			yield(keyOfForm(stem))
			return
		}
		for _, form := range words.Forms(stem) {
			if !yield(keyOfForm(form)) {
				return
			}
		}
	}
}

func keyOfForm(form string) key {
	var eight [8]byte
	copy(eight[:], strings.TrimLeftFunc(form, func(r rune) bool { return r < 'a' || r > 'z' }))
	return keyOf(eight[:])
}
