package toolset

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file cuts a description into sentences and words. An expression that is tried at every character would take
// most of a scan's time.

var (
	// sentenceBreak takes a new line for one only before a capital or a bullet, since text is often wrapped.
	sentenceBreak = lazyPattern(`^(?:[.!?;:]+(?:[\s*"')]+|$)|\s[-–]+\s|[—|()\[\]]|\n\s*(?:\n|[-*•#]+)|</?\w+>)`)
	lineStart     = lazyPattern(`\n\s*(\p{Lu})`)
	aside         = lazyPattern(`\(\w+\)`)
)

// sentencesOf leaves out those that have no word.
func sentencesOf(description string) (all []sentence) {
	text := aside().ReplaceAllString(strings.ReplaceAll(description, "’", "'"), "")
	text = lineStart().ReplaceAllString(text, ". $1")
	for text != "" {
		start, end := nextBreak(text)
		if s := tokensOf(strings.ToLower(text[:start])); len(s) > 0 {
			all = append(all, s)
		}
		text = text[end:]
	}
	return all
}

// nextBreak finds the first sentenceBreak, or else the end.
func nextBreak(text string) (start, end int) {
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		isPlainSpace := r == ' ' && !strings.HasPrefix(text[at:], " -") && !strings.HasPrefix(text[at:], " –")
		if isPlainSpace || inWord(r) {
			at += size
			continue
		}
		if found := sentenceBreak().FindString(text[at:]); found != "" {
			return at, at + len(found)
		}
		at += max(size, failingRun(text[at:]))
	}
	return len(text), len(text)
}

// failingRun is how much of text to pass over where no break starts it. Each try at the next character would read a
// long run of stops again.
func failingRun(text string) int { return len(text) - len(strings.TrimLeft(text, ".!?;:")) }

// tokensOf gives the words, the code spans, and the signs that join words.
func tokensOf(text string) (tokens []string) {
	for text != "" {
		length := tokenLength(text)
		if length > 0 {
			tokens = append(tokens, text[:length])
		} else {
			_, length = utf8.DecodeRuneInString(text)
		}
		text = text[length:]
	}
	return tokens
}

func tokenLength(text string) int {
	switch text[0] {
	case ',', '&', '/':
		return 1
	case '`':
		if closing := strings.IndexByte(text[1:], '`'); closing >= 0 {
			return closing + 2
		}
	}
	end := 0
	for at, r := range text {
		joins := at > 0 && at == end && strings.ContainsRune("-_'", r)
		if inWord(r) {
			end = at + utf8.RuneLen(r)
		} else if !joins {
			break
		}
	}
	return end
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
