package words

import (
	"fmt"
	"strings"
)

// Count is a number of things, such as "1 trial" or "2 trials".
func Count(n int, noun string) string { return Plural(n, noun, noun+"s") }

// Plural is Count for words that do not only add an s, such as "1 server was" and "2 servers were".
func Plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// First lists the first few items as show writes them, and counts the rest.
func First(most int, items []string, show func(string) string) string {
	shown := make([]string, min(most, len(items)))
	for i := range shown {
		shown[i] = show(items[i])
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-most)
	}
	return strings.Join(shown, ", ")
}
