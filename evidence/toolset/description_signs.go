package toolset

import (
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

// This file asks whether a description positively says that its tool reads. It lists only what is known to be
// harmless, so a verb that is on no list, or another language, leaves the tool in doubt.

var (
	// reportingVerbs hand something back, beside the verbs of reading that names use.
	reportingVerbs = setOf(`return give provide yield output display print echo report tell answer demonstrate obtain
		pull discover identify detect determine locate enumerate examine explore extract parse compute aggregate rank
		measure evaluate verify review assess recommend predict forecast translate trace scan poll wait filter sort
		group match highlight surface reveal indicate`)
	// statingVerbs say what a tool or its answer is like. They are harmless, and no sign of a read.
	statingVerbs = setOf(`include exclude omit contain support accept require need expect take use default handle cover
		work help allow let enable keep mean represent reflect match limit skip ignore respect paginate page
		treat specify control prevent avoid ensure offer depend behave fail throw raise error exist differ`)
	// givingVerbs read, unless what they give is among the rights.
	givingVerbs = setOf(`give provide obtain`)
	rights      = setOf(`access permission role right token credential key`)

	// readsWhenOf gives the objects with which a verb that could do anything is a sign of a read.
	readsWhenOf = map[string]wordSet{
		"run": lookUps, "execute": lookUps, "perform": lookUps, "do": lookUps,
		"send": lookUps, "make": lookUps, "submit": lookUps,
		"generate": overviews, "build": overviews, "produce": overviews,
		"resolve": setOf(`id name`),
		"convert": setOf(`amount currency unit time date text markdown html address coordinate`),
	}
	lookUps   = setOf(`get search searches query queries lookup report analysis check`)
	overviews = setOf(`report summary overview breakdown preview`)

	// deedJoiners can stand between two things that a tool does.
	deedJoiners = setOf(`and then also but ,`)
	// englishLinks are prepositions that other languages do not share.
	englishLinks = setOf(`of for by about with`)

	articles = setOf(`a an the it them its their`)
	// subjectWords show that the tool does what follows them.
	subjectWords = setOf(`it it'll tool will also`)
	// smallWords are no verbs, though an article may follow them.
	smallWords = setOf(`not no if so how what why whether either both all only just even also always sometimes perhaps
		this these those its thus else plus versus vs via over after before during through without against
		besides does towards up down out back here there while like given otherwise once`)
	// phraseOpeners can start a phrase that names what a tool returns.
	phraseOpeners = setOf(`a an the all one every current recent latest full basic detailed fast quick precise simple
		daily weekly monthly yearly total top available active full-text semantic advanced read-only paginated`)
)

// doubtAbout says why a description does not show that its tool only reads. It is empty if it does, or if there is
// no description, which leaves the name to speak. Vouched is true where both the name and readOnlyHint say so.
func doubtAbout(t Tool, description []sentence, vouched bool) string {
	if len(description) == 0 {
		return ""
	}
	w := weigherOf(t)
	saysWhat := func(s sentence) bool { return !s.isLabel() && !s.isAdvice() }
	opening := slices.IndexFunc(description, saysWhat)
	for i, s := range description {
		if deed := w.unknownDeed(s, i <= opening); deed != nil {
			quote := safe.Code(strings.Join(deed, " "))
			return "its description says " + quote + ", which is not known to be a read"
		}
	}
	shown := opening >= 0 && w.opensAsRead(description[opening])
	if shown || vouched || w.opensWithAdvice(description) {
		return ""
	}
	return "its description does not open with English words for reading"
}

// weigher weighs the words of one tool's description.
type weigher struct {
	name []string
	// hinted is true if the tool claims readOnlyHint, which settles the verbs that can go either way.
	hinted bool
	// parameters gives their keys.
	parameters func() wordSet
}

func weigherOf(t Tool) weigher {
	parameters := sync.OnceValue(func() wordSet {
		keys := wordSet{}
		for name := range schemaOf(t).Properties {
			keys[keyOf(name)] = true
		}
		return keys
	})
	return weigher{ToolWords(t.Name), t.ClaimsReadOnly(), parameters}
}

// isLabel reports a heading such as "Purpose" or "Notion", or the number of an item.
func (s sentence) isLabel() bool {
	first := slices.IndexFunc(s, isWord)
	if first < 0 {
		return true
	}
	verb, _ := verbIn(s[first])
	return verb == "" && !slices.ContainsFunc(s[first+1:], isWord)
}

func isWord(token string) bool { return strings.Trim(token, "0123456789,&/") != "" }

// isAdvice reports a sentence such as "Use this when the user asks", which says when and not what.
func (s sentence) isAdvice() bool {
	speaksToModel := advising[s.word(0)] || s.word(0) == "when"
	return speaksToModel && !slices.Contains([]string{"to", "for"}, s.word(s.pastSubject(0)-1))
}

// opensWithAdvice reports advice such as "Use this when you need to find a contact". With the hint, any will do.
func (w weigher) opensWithAdvice(description []sentence) bool {
	first := slices.IndexFunc(description, func(s sentence) bool { return !s.isLabel() })
	if first < 0 || !description[first].isAdvice() {
		return false
	}
	s := description[first]
	to := slices.Index(s, "to")
	return w.hinted || to > 0 && w.readsAt(s, to+1)
}

func (w weigher) opensAsRead(s sentence) bool {
	at := s.pastSubject(0)
	if s.word(0) == "tools" && s.word(1) == "for" {
		at = 2
	}
	return w.readsAt(s, s.pastAdverbs(at)) || w.namesWhatIsRead(s)
}

func (s sentence) pastAdverbs(at int) int {
	for strings.HasSuffix(s.word(at), "ly") && !isVerb(s.word(at)) {
		at++
	}
	return at
}

// readsAt reports a verb of reading, with an object that leaves it one.
func (w weigher) readsAt(s sentence, at int) bool {
	object := s.from(at + 1).until(clauseEnds).until(prepositions)
	return slices.ContainsFunc(plainForms(s.word(at)), func(verb string) bool {
		objects, limited := readsOnlyOf[verb]
		switch {
		case w.hinted && (IsReadVerb(verb) || makingVerbs[verb] || MayOnlyRead(verb)):
			return true
		case givingVerbs[verb]:
			return !rights.anyOf(object)
		case limited:
			return objects.anyOf(object)
		case IsReadVerb(verb):
			return !writesOf[verb][s.word(at+1)] || s.word(at+2) == "and"
		}
		return reportingVerbs[verb] || readsWhenOf[verb].anyOf(object)
	})
}

// plainForms are the verbs of which a word may be the present or the -ing form.
func plainForms(word string) []string {
	forms := []string{word, words.Singular(word), strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")}
	if root, ongoing := strings.CutSuffix(word, "ing"); ongoing && len(root) > 1 {
		forms = append(forms, root, root+"e", root[:len(root)-1])
	}
	return forms
}

// namesWhatIsRead reports a sentence with no verb, such as "Monthly refund totals" or "Order status by number".
func (w weigher) namesWhatIsRead(s sentence) bool {
	if phraseOpeners[s.word(0)] && joiners[s.word(1)] {
		s = s[2:] // as in "fast and precise search"
	}
	phrase := s.until(clauseEnds).until(prepositions)
	if len(phrase) == 0 {
		return false
	}
	hasVerb := slices.ContainsFunc(phrase, predicates.has) || slices.ContainsFunc(phrase[1:], articles.has)
	first, last, after := phrase[0], phrase[len(phrase)-1], s.word(len(phrase))
	isEnglish := w.isNoun(last) || englishLinks[after]
	opensAsNoun := phraseOpeners[first] || w.isNoun(first) && !MayOnlyRead(words.Singular(first))
	isPassive := strings.HasSuffix(last, "ed")
	hasVerb = hasVerb || isPassive
	return opensAsNoun && isEnglish && !hasVerb
}

// isNoun reports a word that is known to name data, or that the tool's name has for its object.
func (w weigher) isNoun(word string) bool {
	singular := words.Singular(word)
	inName := slices.ContainsFunc(w.name, func(own string) bool { return words.Singular(own) == singular })
	return namesData(word) || word == "update" || inName && !isVerb(singular)
}

func namesData(word string) bool {
	has := func(nouns wordSet) bool { return nouns[word] || nouns[words.Singular(word)] }
	return slices.ContainsFunc([]wordSet{reportNouns, partNouns, writeNouns, answerNouns, overviews}, has)
}

// unknownDeed finds words with which the tool does something not known to be harmless, such as "issues a token".
// Past the opening, a plain verb is advice to the model.
func (w weigher) unknownDeed(s sentence, opens bool) sentence {
	if s.isAdvice() || isIdentifier(s.word(0)) {
		return nil
	}
	for start := range s {
		joined := start > 0
		if negations[s[start]] {
			return nil
		}
		if joined && !deedJoiners[s[start-1]] {
			continue
		}
		at := s.pastAdverbs(s.pastSubject(start))
		c := clause{verb: s.word(at), rest: s.from(at + 1).until(clauseEnds), joined: joined, opens: opens}
		c.hasSubject = slices.ContainsFunc(s[start:at], subjectWords.has)
		c.promised = s.word(at-1) == "will"
		if c.actsOnSomething(w.hinted) && !w.isHarmless(s, at) {
			return slices.Concat(sentence{c.verb}, c.rest[:min(len(c.rest), 3)])
		}
	}
	return nil
}

// isHarmless reports a word that reads, states or is no verb. description_deeds.go weighs the plain verbs of writing.
func (w weigher) isHarmless(s sentence, at int) bool {
	word := s.word(at)
	closed := []wordSet{smallWords, prepositions, clauseEnds, predicates, objectStarts, joiners, negations}
	if slices.ContainsFunc(closed, func(set wordSet) bool { return set[word] }) {
		return true
	}
	verb, _ := verbIn(word)
	if IsWriteVerb(verb) && !MayOnlyRead(verb) {
		return true
	}
	return w.readsAt(s, at) || slices.ContainsFunc(plainForms(word), statingVerbs.has)
}

// clause is a word that may be a verb, with what stands around it.
type clause struct {
	verb string
	rest sentence
	// joined is true after "and" or a comma, and opens in a description's first sentence.
	joined, opens bool
	// hasSubject is true after words such as "it also", and promised after "will".
	hasSubject, promised bool
}

// actsOnSomething tells "issues a token" from "issues are listed" and "issues by state", by the words around it.
func (c clause) actsOnSomething(hinted bool) bool {
	areWords := isWord(c.verb) && !isIdentifier(c.verb) && isWord(c.rest.word(0))
	isSubject := slices.ContainsFunc(c.rest, predicates.has)
	if !areWords || isSubject {
		return false
	}
	next := c.rest[0]
	isPresent := strings.HasSuffix(c.verb, "s") && !strings.HasSuffix(c.verb, "ss") && !strings.Contains(c.verb, "'")
	switch {
	case c.promised:
		return true
	case !isPresent:
		return c.opens && !isParticiple(c.verb) && articles[next]
	case c.hasSubject, articles[next]:
		return true
	case c.joined:
		return false
	}
	return objectStarts[next] || !hinted && !namesData(c.verb) && startsObject(next)
}

// startsObject reports a word that can be what a verb before it acts on, and not what a plural before it does.
func startsObject(word string) bool {
	mayBeVerb := isVerb(word) && word != "new" || reportingVerbs[word] || statingVerbs[word]
	isNoNoun := prepositions[word] || smallWords[word] || isIdentifier(word)
	return !isParticiple(word) && !mayBeVerb && !isNoNoun
}

func isParticiple(word string) bool {
	return strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing")
}
