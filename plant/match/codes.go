package match

import (
	"strings"
	"unicode/utf8"
)

// A code writes bytes as characters of a few bits each.
type code struct {
	layer layers
	bits  int
	// group is how many characters make a whole number of bytes, and so how many ways there are to be out of step.
	group int
	// digits holds each character's value plus one, and rotated that of the character which ROT13 makes of it.
	digits, rotated [256]byte
}

func newCode(layer layers, bits, group int, alphabets ...string) *code {
	c := &code{layer: layer, bits: bits, group: group}
	for _, alphabet := range alphabets {
		for i := range len(alphabet) {
			c.digits[alphabet[i]], c.rotated[rotated(alphabet[i])] = byte(i+1), byte(i+1)
		}
	}
	return c
}

const upper, lower = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz"

var (
	hexCode    = newCode(hexLayer, 4, 2, "0123456789abcdef", "0123456789ABCDEF")
	base64Code = newCode(base64Layer, 6, 4, upper+lower+"0123456789+/", upper+lower+"0123456789-_")
	// Base32 is all in one case, so that an ordinary word beside it is no part of it.
	upperBase32 = newCode(base32Layer, 5, 8, upper+"234567")
	lowerBase32 = newCode(base32Layer, 5, 8, lower+"234567")
	codesOf     = [...][]*code{inHex: {hexCode}, inJumble: {base64Code, upperBase32, lowerBase32}, inEscapes: nil}
)

// hexPrefixes are 0x and \x under each twist.
var hexPrefixes = [...][2]string{
	plain: {"0x", `\x`}, rot13: {"0k", `\k`}, reversal: {"x0", `x\`}, bothTwists: {"k0", `k\`},
}

func hasHexPrefix(text string, t twist) bool {
	return strings.Contains(text, hexPrefixes[t][0]) || strings.Contains(text, hexPrefixes[t][1])
}

// lengthOf is how many characters so many bytes take.
func (c *code) lengthOf(bytes int) int { return (8*bytes + c.bits - 1) / c.bits }

// A tail is the last bytes that a code's characters have spelled, the latest lowest.
type tail uint64

// topBits has the top bit of each byte.
const topBits tail = 0x8080808080808080

// window has the top bit of each of the whole bytes that end a group somewhere in any value that is so long, and
// counts them. It is 0 if they are too few to tell by.
func (c *code) window(shortest int) (_ tail, bytes int) {
	const fewest = 3
	bytes = min(8, shortest+1-c.group*c.bits/8)
	if bytes < fewest {
		return 0, 0
	}
	return topBits >> (64 - 8*bytes), bytes
}

// isText reports whether the bytes in the window look like UTF-8 text. It tests them all at once, by shifting each
// byte's bits in turn into the top place.
func (t tail) isText(window tail) bool {
	bit7, bit6, bit5, bit4, bit3 := t, t<<1, t<<2, t<<3, t<<4
	belowSpace := ^(bit7 | bit6 | bit5)
	tabOrBreak := ^bit4 & bit3
	zero := ^(bit4 | bit3 | t<<5 | t<<6 | t<<7) // UTF-16 has one beside each ASCII character
	// A character's first byte says that one, two or three more follow.
	oneMore := bit7 & bit6 & window
	twoMore := oneMore & bit5
	threeMore := twoMore & bit4
	announced := oneMore>>8 | twoMore>>16 | threeMore>>24
	follows := bit7 &^ bit6
	// The window may open in the middle of a character.
	opening := window &^ (window >> 24) & (follows>>8 | ^(window >> 8))
	stray := follows &^ announced &^ opening
	wrong := belowSpace&^(tabOrBreak|zero) | announced&^follows | stray | threeMore&bit3
	return wrong&window == 0
}

// mayHoldText rules out most passages in one pass, whatever the offset. At some point in a code that holds a value,
// the last bits read are a few whole bytes of it, and those look like text.
func (c *code) mayHoldText(text string, t twist, shortest int) bool {
	window, bytes := c.window(shortest)
	if window == 0 || c == hexCode && hasHexPrefix(text, t) {
		return true
	}
	digits, i, step := &c.digits, 0, 1
	if t&rot13 != 0 {
		digits = &c.rotated
	}
	if t&reversal != 0 {
		i, step = len(text)-1, -1
	}
	var last tail
	for bits := 0; i >= 0 && i < len(text); i += step {
		switch value := digits[text[i]]; {
		case value != 0:
			last, bits = last<<(c.bits&7)|tail(value-1), bits+c.bits
			if bits >= 8*bytes && last.isText(window) {
				return true
			}
		case traits[text[i]]&alphanumeric != 0:
			bits = 0
		}
	}
	return false
}

// unpack appends the bytes that some digits spell.
func (c *code) unpack(out, digits []byte) []byte {
	pending, bits := 0, 0
	for _, digit := range digits {
		pending, bits = pending<<(c.bits&7)|int(digit), bits+c.bits
		if bits >= 8 {
			bits -= 8
			out = append(out, byte(pending>>(bits&7)))
		}
	}
	return out
}

// textIn is the length of the text that data begins with, in UTF-8 or in the ASCII part of UTF-16.
func textIn(data []byte) (size int) {
	for size < len(data) {
		r, n := utf8.DecodeRune(data[size:])
		isBreak := r == '\n' || r == '\r' || r == '\t'
		isPrintable := n > 1 || r >= ' ' && r <= '~'
		isPadding := r == 0 && size > 0 && data[size-1] != 0
		if !isPrintable && !isBreak && !isPadding {
			break
		}
		size += n
	}
	return size
}
