package wording

import (
	"strings"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

// Listed is how many names a message gives before it counts the rest.
const Listed = 8

// Codes lists other people's words in code spans.
func Codes(texts []string) string { return words.First(Listed, texts, Quote) }

// Quote puts the start of other people's words in a code span.
func Quote(text string) string { return safe.Code(safe.Clip(text, 100)) }

// Joined lists our own words, with commas between.
func Joined[T ~string](words []T) string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return strings.Join(plain, ", ")
}
