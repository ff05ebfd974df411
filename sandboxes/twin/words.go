package twin

import (
	"slices"
	"strings"

	"github.com/canary/canary/internal/words"
)

// A vocabulary is a set of words in the singular, with spaces between them.
type vocabulary string

func (v vocabulary) has(word string) bool { return v.rank(word) >= 0 }

func (v vocabulary) hasAny(list []string) bool { return slices.ContainsFunc(list, v.has) }

// rank is a word's place in v, or -1.
func (v vocabulary) rank(word string) int {
	list := strings.Fields(string(v))
	return max(slices.Index(list, word), slices.Index(list, words.Singular(word)))
}

const (
	// Words of a tool's name: those that end its subject, and those that say nothing about it.
	connectives vocabulary = "by for from with in to of"
	fillers     vocabulary = "api a an the all my detail info data object record content batch multiple text markdown"
	listing     vocabulary = "list search query find history browse filter all report sql tree batch multiple children"
)

// subject is the last word of t's name that says what it deals in, as it is written there.
func (t tool) subject() string {
	subject := ""
	for _, word := range t.split(t.Name) {
		if connectives.has(word) && subject != "" {
			break
		}
		if slices.Contains(t.profile().Nouns, word) && !fillers.has(word) && !connectives.has(word) {
			subject = word
		}
	}
	return subject
}

// noun is the subject in the singular.
func (t tool) noun() string { return words.Singular(t.subject()) }

// lists reports whether t returns several records.
func (t tool) lists() bool { return t.subject() != t.noun() || listing.hasAny(t.split(t.Name)) }

// lastWord is that of a field's name.
func (t tool) lastWord(name string) string {
	parts := t.split(name)
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}
