package toolset

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/internal/words"
)

// This file finds the places in a description where a verb of writing has the tool as its subject.
// description_deeds.go weighs each.

var (
	joiners   = setOf(`and then also but or , & / while by plus`)
	negations = setOf(`not never without nor neither cannot can't doesn't don't won't`)
	// advising words open a sentence that speaks to the model, or of something else than what the tool does.
	advising = setOf(`use call see try prefer ask you to always useful`)
	// governing words make the verbs after them someone else's, as in "who can view and edit".
	governing = setOf(`can may could to who that which for before`)

	irregular = map[string]string{"sent": "send", "wrote": "write", "written": "write", "paid": "pay", "made": "make"}
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// form is a verb's inflection.
type form int

const (
	plain   form = iota // send
	present             // sends
	ongoing             // sending
	past                // sent
)

// verbIn gives the plain form of a word, if that is a known verb.
func verbIn(word string) (string, form) {
	word = strings.Replace(strings.TrimPrefix(strings.TrimPrefix(word, "auto-"), "re-"), "soft-", "", 1)
	word = strings.TrimPrefix(word, "hard-")
	if verb, ok := irregular[word]; ok {
		return verb, past
	}
	if isVerb(word) {
		return word, plain
	}
	candidates, inflection := uninflected(word)
	if i := slices.IndexFunc(candidates, isVerb); i >= 0 {
		return candidates[i], inflection
	}
	return "", plain
}

// uninflected lists the verbs of which a word could be a regular form, and says which form.
func uninflected(word string) ([]string, form) {
	if strings.HasSuffix(word, "s") {
		return []string{words.Singular(word), strings.TrimSuffix(word, "es")}, present
	}
	root, inflection := strings.TrimSuffix(word, "ed"), past
	if strings.HasSuffix(word, "ing") {
		root, inflection = strings.TrimSuffix(word, "ing"), ongoing
	}
	if root == word || len(root) < 2 {
		return nil, plain
	}
	short := root[:len(root)-1]
	return []string{root + "e", root, short, short + "y"}, inflection
}

// sentence is the lower-case words and commas of one sentence.
type sentence []string

// word is empty past either end.
func (s sentence) word(i int) string { return name{words: s}.word(i) }

// from is the few words that start at i, which keeps the work on a long sentence linear.
func (s sentence) from(i int) sentence {
	const reach = 14
	return s[min(i, len(s)):min(i+reach, len(s))]
}

// until ends before the first of these words.
func (s sentence) until(ends wordSet) sentence {
	if i := slices.IndexFunc(s, ends.has); i >= 0 {
		return s[:i]
	}
	return s
}

// pastSubject is the place of the verb of a clause that starts at i, after words such as "this tool will also".
func (s sentence) pastSubject(i int) int {
	at := i + s.from(i).subjectLength()
	if at > i && (s.word(at) == "to" || s.word(at) == "for") {
		at++
	}
	return at
}

// The parts of what a tool says of itself before its verb, in their order.
var (
	reminders   = setOf(`note aware`)
	usingWords  = setOf(`calling running using use call`)
	ownArticles = setOf(`this the a an`)
	ownNouns    = setOf(`tool function endpoint action operation method call`)
	ownPronouns = setOf(`this it it'll`)
	beforeVerb  = setOf(`that which will can may is be used also then now always first only just
		quietly simply directly`)
	mannerAdverb = lazyPattern(`^\w+(?:al|nt|e|ib|ab)ly$`)
	enabling     = setOf(`allows lets enables helps`)
	enabled      = setOf(`user users agent agents`)
)

// subjectLength counts the words with which the tool speaks of itself at the start of s.
func (s sentence) subjectLength() (at int) {
	if reminders[s.word(at)] && s.word(at+1) == "that" {
		at += 2
	}
	if usingWords[s.word(at)] {
		at++
	}
	if ownArticles[s.word(at)] && ownNouns[s.word(at+1)] {
		at += 2
	} else if ownNouns[s.word(at)] || ownPronouns[s.word(at)] {
		at++
	}
	for beforeVerb[s.word(at)] || strings.HasSuffix(s.word(at), "ly") && mannerAdverb().MatchString(s.word(at)) {
		at++
	}
	switch {
	case !enabling[s.word(at)]:
		return at
	case s.word(at+1) == "you", enabled[s.word(at+1)]:
		return at + 2
	case s.word(at+1) == "the" && enabled[s.word(at+2)]:
		return at + 3
	}
	return at + 1
}

// describedDeeds are the writes that a description has its own tool do.
func describedDeeds(t Tool, description []sentence) (deeds []deed) {
	opens := true
	for _, s := range description {
		for _, d := range s.candidates(opens) {
			d.opens = opens
			if d.isDone(t) {
				deeds = append(deeds, d)
			}
		}
		first, _ := verbIn(s.word(0))
		opens = opens && len(s) < 3 && first == "" // a label, such as "Purpose:", is not yet the first sentence
	}
	return deeds
}

// candidates are the sentence's leading verb and those joined to it, where they write and are not denied.
func (s sentence) candidates(opens bool) (deeds []deed) {
	lead := s.pastSubject(0)
	head := s.word(lead)
	if advising[head] || isIdentifier(head) {
		return nil
	}
	deeds = append(deeds, s.deedAt(0))
	joinsPlain := s.joinsPlainVerbs(opens)
	denied := false
	for i, word := range s {
		denied = negations[word] || denied && !slices.Contains([]string{"and", "but", "then"}, word)
		if word == "will" && s.word(i+1) == "be" && !denied {
			deeds = append(deeds, s.passiveAt(i))
		}
		endsCondition := word == "," && conditions[s[0]]
		if !joiners[word] || denied && !endsCondition || s.joinsOthersVerb(i) {
			continue
		}
		d := s.deedAt(i + 1)
		d.joiner, d.before = word, s.word(i-1)
		if d.form != plain || d.hasSubject || joinsPlain {
			deeds = append(deeds, d)
		}
	}
	return slices.DeleteFunc(deeds, func(d deed) bool { return !IsWriteVerb(d.verb) })
}

var conditions = setOf(`if when once after unless`)

// joinsPlainVerbs reports a sentence like "find it and delete it", and none like "gets the name and email".
func (s sentence) joinsPlainVerbs(opens bool) bool {
	lead := s.pastSubject(0)
	head := s.word(lead)
	leadsWithAVerb := opens || lead > 0 || isVerb(head) || conditions[head]
	return words.Singular(head) == head && leadsWithAVerb
}

func (s sentence) joinsOthersVerb(i int) bool {
	verb, _ := verbIn(s.word(i - 1))
	isOwn := s.pastSubject(0) == i-1
	if s[i] == "/" {
		// As in "get a lead / update a lead" and "get lead / update lead", but not "open/close rates".
		hasObject := objectStarts[s.word(i+2)] || slices.Contains(s[max(0, i-3):i], s.word(i+2))
		return !isOwn && !hasObject
	}
	return !isOwn && verb != "" && governing[s.word(i-2)]
}

func (s sentence) deedAt(start int) deed {
	at := s.pastSubject(start)
	d := deed{rest: s.from(at + 1)}
	d.verb, d.form = verbIn(s.word(at))
	// In "the call log" and "this order", the word is a noun.
	afterNoun := d.form == plain && slices.Contains([]string{"this", "call", "action", "operation"}, s.word(at-1))
	d.hasSubject = at > start && !afterNoun
	return d
}

// passiveAt reads "a receipt will be sent", whose "will" is at i.
func (s sentence) passiveAt(i int) deed {
	verb, inflection := verbIn(s.word(s.pastSubject(i)))
	subject := s[max(0, i-4):i]
	if inflection != past || slices.ContainsFunc(subject, governing.has) {
		return deed{}
	}
	return deed{verb: verb, form: present, hasSubject: true, rest: subject}
}

// isIdentifier reports the name of a tool or a parameter.
func isIdentifier(word string) bool {
	return strings.ContainsAny(word, "_`") || strings.Count(word, "-") > 1
}
