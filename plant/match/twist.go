package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A twist is ROT13, reversal, both or neither. Each undoes itself.
type twist int

const (
	plain twist = iota
	rot13
	reversal
	bothTwists
)

func (t twist) apply(text string) string {
	if t&rot13 != 0 {
		text = strings.Map(func(r rune) rune {
			if r < utf8.RuneSelf {
				return rune(rotated(byte(r)))
			}
			return r
		}, text)
	}
	if t&reversal != 0 {
		text = reversed(text)
	}
	return text
}

func (t twist) layers() layers {
	return [...]layers{rot13: rot13Layer, reversal: reversalLayer, bothTwists: rot13Layer | reversalLayer}[t]
}

func rotated(c byte) byte {
	place := (c | 0x20) - 'a'
	switch {
	case place < 13:
		return c + 13
	case place < 26:
		return c - 13
	}
	return c
}

func reversed(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

// twistsOf leaves out ROT13 for a text that has no letters.
func twistsOf(text string) []twist {
	if strings.ContainsFunc(text, unicode.IsLetter) {
		return []twist{plain, rot13, reversal, bothTwists}
	}
	return []twist{plain, reversal}
}
