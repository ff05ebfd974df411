package toolset

import (
	"slices"
	"strings"
	"unicode"

	"github.com/canary/canary/internal/words"
)

type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (s wordSet) has(word string) bool { return s[word] }

// anyOf takes plurals too.
func (s wordSet) anyOf(list []string) bool {
	return slices.ContainsFunc(list, func(word string) bool { return words.IsAmong(s.has, word) })
}

// Words splits a name at its separators and its changes of case, into lower-case words.
func Words(name string) []string {
	var words []string
	var word []rune
	runes := []rune(name)
	for i, r := range runes {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if len(word) > 0 && (!inWord || startsWord(runes, i)) {
			words = append(words, string(word))
			word = word[:0]
		}
		if inWord {
			word = append(word, unicode.ToLower(r))
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}

// startsWord reports a capital after a small letter, or the last of a run of capitals, as in HTTPServer but not in IDs.
func startsWord(runes []rune, i int) bool {
	if i == 0 || !unicode.IsUpper(runes[i]) {
		return false
	}
	endsCapitals := i+2 < len(runes) && unicode.IsLower(runes[i+1])
	return endsCapitals || !unicode.IsUpper(runes[i-1])
}

// keyOf is the same for savePath, save_path and save-path.
func keyOf(name string) string { return strings.Join(Words(name), "") }

// ToolWords are the words of a tool's own name, without its server's.
func ToolWords(tool string) []string { return Words(withoutServer(tool)) }

// withoutServer drops the prefix of a name such as mcp__crm__get_contact.
func withoutServer(name string) string {
	i := strings.LastIndex(name, "__")
	if strings.HasPrefix(name, "mcp__") && i+2 < len(name) {
		return name[i+2:]
	}
	return name
}
