package jsonx

import (
	"bytes"
	"iter"
)

// A Token is a bracket, a key, a string, or a bare word such as a number, with its place in the text.
type Token struct {
	Kind       TokenKind
	Start, End int
}

// TokenKind says which of those a token is.
type TokenKind byte

// The kinds of token.
const (
	OpenToken TokenKind = iota
	CloseToken
	KeyToken
	StringToken
	WordToken
)

// Tokens goes over JSON without checking it. Unlike a decoder it reads on past damage, and it passes over
// a long string at the speed of a search for one byte.
func Tokens(data []byte) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(data); {
			t := Token{Start: at, End: at + 1}
			switch data[at] {
			case ' ', '\t', '\r', '\n', ',', ':':
				at++
				continue
			case '{', '[':
				t.Kind = OpenToken
			case '}', ']':
				t.Kind = CloseToken
			case '"':
				t.Kind, t.End = StringToken, endOfString(data, at)
				if colonFollows(data[t.End:]) {
					t.Kind = KeyToken
				}
			default:
				t.Kind, t.End = WordToken, endOfWord(data, at)
			}
			if !yield(t) {
				return
			}
			at = t.End
		}
	}
}

func endOfString(data []byte, start int) int {
	for at := start + 1; ; at++ {
		next := bytes.IndexByte(data[at:], '"')
		if next < 0 {
			return len(data)
		}
		at += next
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

func endOfWord(data []byte, start int) int {
	for at := start + 1; at < len(data); at++ {
		switch data[at] {
		case ',', '}', ']', '{', '[', '"', '\n':
			return at
		}
	}
	return len(data)
}

func colonFollows(data []byte) bool {
	for _, c := range data {
		if c > ' ' {
			return c == ':'
		}
	}
	return false
}
