package words

import (
	"cmp"
	"strings"
	"sync"
)

// Stem is the same for the inflections of a lower-case English word: "reply", "replies" and "replied", or "send" and
// "sent". It need not be a word itself. Derived words stay apart, so "directly" is not taken for "directive".
func Stem(word string) string {
	word = Singular(word)
	word = withoutTense(cmp.Or(irregular[word], word))
	n := len(word)
	switch {
	case n > 3 && word[n-1] == 'e' && word[n-2] != 'e' && word != "note":
		return word[:n-1]
	case n > 3 && word[n-1] == word[n-2] && !isVowel(word[n-1]):
		return word[:n-1]
	}
	return word
}

// Singular is a lower-case noun without its regular plural ending, or a verb without its third person's.
func Singular(word string) string {
	switch {
	case len(word) < 4 && word != "ads" && word != "ids", word[len(word)-1] != 's':
		return word
	case hasSuffix(word, "ss", "us", "sis", "news", "this", "alias"):
		return word
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return strings.TrimSuffix(word, "ies") + "y"
	case hasSuffix(word, "sses", "shes", "tches", "rches", "nches", "xes", "statuses", "aliases"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

// IsAmong reports whether a list has a lower-case word, or its singular. Names also make plurals that prose lacks,
// such as "ips" and "skus".
func IsAmong(listHas func(string) bool, word string) bool {
	if listHas(word) {
		return true
	}
	bare, isPlural := strings.CutSuffix(word, "s")
	return isPlural && (listHas(bare) || listHas(Singular(word)))
}

func withoutTense(word string) string {
	if root, ok := strings.CutSuffix(word, "ied"); ok && len(root) > 1 {
		return root + "y"
	}
	root, ok := strings.CutSuffix(word, "ing")
	if !ok && !strings.HasSuffix(word, "eed") {
		root = strings.TrimSuffix(word, "ed")
	}
	if len(root) < 3 || !strings.ContainsAny(root, "aeiouy") {
		return word
	}
	return root
}

// irregular has the base form of the common verbs that the rules get wrong. Singular has taken their last s.
var irregular = map[string]string{
	"sent": "send", "paid": "pay", "made": "make", "wrote": "write", "written": "write", "told": "tell", "said": "say",
	"did": "do", "doe": "do", "done": "do", "doing": "do", "went": "go", "goe": "go", "gone": "go", "going": "go",
	"gave": "give", "given": "give", "took": "take", "taken": "take", "left": "leave", "kept": "keep", "ran": "run",
	"spent": "spend", "found": "find", "saw": "see", "seen": "see", "came": "come", "held": "hold",
	"used": "use", "using": "use", "noted": "note", "noting": "note", "embed": "embedded",
}

// Forms lists the ways in which a word with a given stem can be spelled, with some that nobody would write.
func Forms(stem string) (forms []string) {
	if stem == "" {
		return nil
	}
	forms = make([]string, 0, 16)
	root, last := stem[:len(stem)-1], stem[len(stem)-1:]
	for _, ending := range []string{"", "s", "e", "es", "ed", "ing"} {
		forms = append(forms, stem+ending, stem+last+ending)
	}
	if last == "y" {
		forms = append(forms, root+"ies", root+"ied")
	}
	return append(forms, irregularForms()[stem]...)
}

var irregularForms = sync.OnceValue(func() map[string][]string {
	forms := map[string][]string{}
	for form := range irregular {
		forms[Stem(form)] = append(forms[Stem(form)], form, form+"s")
	}
	return forms
})

func hasSuffix(word string, endings ...string) bool {
	for _, ending := range endings {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

func isVowel(c byte) bool { return strings.IndexByte("aeiou", c) >= 0 }
