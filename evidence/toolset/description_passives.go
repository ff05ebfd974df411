package toolset

import (
	"slices"
	"strings"
)

// This file weighs what a description says is done, with no word of who does it.

var (
	auxiliaries = setOf(`is are be been being they're you're it's`)
	// becoming words may also be the verb before an object, as in "gets deleted contacts".
	becoming = setOf(`get gets become becomes`)

	irregularParticiples = setOf(`sent resent written overwritten rewritten paid made set reset put held taken sold
		bought spent lost shut cut run built withdrawn thrown given told frozen hidden split`)
	// presenting participles say how an answer looks, or how a request is understood.
	presenting = setOf(`expressed formatted encoded decoded escaped quoted rounded nested weighted scored capped bounded
		scoped based separated delimited prefixed suffixed combined interpreted considered assumed implied inferred
		derived deprecated preferred intended designed permitted restricted cached indexed normalized normalised
		truncated trimmed shortened abbreviated masked flattened summed averaged bucketed sampled deduplicated named
		known exposed presented rendered embedded enclosed wrapped structured organized organised arranged
		documented denominated localized owned related involved unchanged unaffected unmodified untouched unlimited
		unsupported unspecified undefined unsorted unordered preserved retained honored honoured enforced needed
		guaranteed encouraged discouraged advised optimized optimised suited tokenized stemmed requested clamped coerced
		keyed delayed`)
	// errorVerbs are harmless only where an error or a request is their subject.
	errorVerbs   = setOf(`raise throw thrown reject`)
	errorSubject = setOf(`error exception request value query scope parameter argument input id call`)

	// people do things for themselves, and not because the tool is called.
	people = setOf(`them user admin administrator owner author someone`)

	// settingNouns are parts of a request, and listedNouns can be ordered only by sorting them.
	settingNouns = setOf(`method format size sort depth range timezone`)
	listedNouns  = setOf(`record row entry list`)

	habits = setOf(`hourly daily nightly weekly monthly periodically regularly`)
	spans  = setOf(`second minute hour day night week month year`)
	// upkeep is what a service does with its own data, whether or not the tool is called.
	upkeep = setOf(`refresh update sync store`)

	// reworking verbs are mostly done to an answer.
	reworking = setOf(`convert resolve define`)

	// callTimes follow a participle that tells of this call, as in "deleted after use" and "created if missing".
	callTimes = setOf(`if after once on upon when`)
	callWords = setOf(`missing absent needed necessary none use read reading viewed viewing retrieval retrieved fetched
		fetching returned`)
)

func isPastParticiple(word string) bool {
	word = word[strings.LastIndex(word, "-")+1:]
	isRegular := strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed") && len(word) > len("red")
	return isRegular && !isIdentifier(word) || irregularParticiples[word]
}

// passive finds a participle after the auxiliary at p that is not known to be harmless.
func (w weigher) passive(p place) (found place, ok bool) {
	if !p.isAuxiliary() {
		return place{}, false
	}
	subject := p.before().until(modals)
	for i, word := range p.after() {
		verb := place{p.sentence, p.at + 1 + i, p.start}
		switch {
		case isAdverb(word), i > 0 && joiners[word]:
		case !isPastParticiple(word), verb.qualifiesNoun() && (i > 0 && joiners[verb.near(-1)] || becoming[p.here()]):
			return place{}, false
		case !w.isHarmlessPassive(subject, verb):
			return verb, true
		}
	}
	return place{}, false
}

// isAuxiliary is false where the passive is denied, or is only required or possible elsewhere.
func (p place) isAuxiliary() bool {
	if !auxiliaries[p.here()] && (!becoming[p.here()] || p.at == p.start) {
		return false
	}
	last := p.near(-1)
	if isAdverb(last) {
		last = p.near(-2)
	}
	switch last {
	case "must", "was", "were", "had":
		return false
	case "to":
		return !requiring[p.near(-2)] && !negations[p.near(-2)]
	case "can", "could":
		return slices.ContainsFunc(p.after(), ownMeans.has)
	}
	return !negations[last]
}

var requiring = setOf(`need needs has have ought required expected`)

// ownMeans show that what can be done is done with this tool.
var ownMeans = setOf(`this here too passing setting providing supplying giving`)

func (p place) qualifiesNoun() bool {
	next := p.near(1)
	isLink := prepositions[next] || clauseEnds[next] || smallWords[next] || objectStarts[next]
	return next != "" && !isLink && !isAdverb(next) && next != "afterwards"
}

func (w weigher) isHarmlessPassive(subject sentence, p place) bool {
	word := p.here()[strings.LastIndex(p.here(), "-")+1:]
	roots, _ := uninflected(word)
	roots = append(roots, word)
	rest := p.after().until(clauseEnds)
	switch {
	case presenting[word], rest.word(0) == "by" && people.anyOf(rest):
		return true
	case slices.ContainsFunc(roots, errorVerbs.has):
		return errorSubject.anyOf(subject)
	case word == "given", word == "provided":
		return !rights.anyOf(slices.Concat(subject, rest)) || rest.word(0) == "in"
	case word == "called":
		return p.qualifiesNoun() || rest.word(0) == "with" || lookUps.anyOf(subject) || ownNouns.anyOf(subject)
	case word == "associated":
		return rest.word(0) == "with" && subject.word(0) == "each"
	case word == "split":
		return slices.Contains(rest, "pages")
	case word == "stripped", word == "hidden", word == "flagged":
		return answerNouns.anyOf(rest) || slices.Contains(rest, "default")
	case word == "checked":
		return !writesOf["check"][rest.word(0)]
	}
	if verb, _ := verbIn(p.here()); IsWriteVerb(verb) {
		return isHarmlessChange(verb, subject, rest)
	}
	w.hinted = false // "a ticket is opened" is no read, whatever the hint
	return slices.ContainsFunc(roots, func(verb string) bool {
		return statingVerbs[verb] || w.readsAt(slices.Concat(sentence{verb}, subject), 0)
	})
}

// isHarmlessChange reports a verb of writing that shapes the request or the answer, or tells of a service's upkeep.
func isHarmlessChange(verb string, subject, rest sentence) bool {
	d := deed{verb: verb, form: present, rest: slices.Concat(subject, rest)}
	namesSetting := requestNouns.anyOf(subject) || settingNouns.anyOf(subject)
	namesParameter := namesSetting || slices.ContainsFunc(subject, isIdentifier)
	switch {
	case upkeep[verb] && isRegular(verb, rest), reworking[verb] && !liveNouns.anyOf(subject):
		return true
	case slices.Contains(rest, "from") && !answerNouns.anyOf(rest) && EffectOf(verb) != Changes:
		return false
	case verb == "set" && (namesParameter || slices.Contains(rest, "default")):
		return true
	case verb == "order" && listedNouns.anyOf(subject):
		return true
	case verb == "accept":
		return !isOffer(subject)
	case verb == "leave":
		return rest.word(0) == "out"
	case verb == "label", verb == "mark", verb == "tag":
		return rest.word(0) == "with" && slices.Contains([]string{"its", "their"}, rest.word(1))
	}
	return d.shapes()
}

// isOffer reports a thing that is changed by being accepted.
func isOffer(words sentence) bool { return liveNouns.anyOf(words) || offers.anyOf(words) }

var offers = setOf(`invite invitation offer quote request terms meeting suggestion change`)

// isRegular reports words such as "every hour" and "for 90 days".
func isRegular(verb string, words sentence) bool {
	repeats := slices.Contains(words, "every") || verb == "store" && slices.Contains(words, "for")
	return slices.ContainsFunc(words, habits.has) || repeats && spans.anyOf(words)
}

// clipped finds a passive with no auxiliary, as in "created if missing" and "deleted after use".
func (w weigher) clipped(p place) (found place, ok bool) {
	ofThisCall := callTimes[p.near(1)] && (callWords[p.near(2)] || p.near(1) == "if" && p.near(2) == "not")
	if !isPastParticiple(p.here()) || !ofThisCall && p.near(1) != "afterwards" {
		return place{}, false
	}
	before := p.before()
	isWeighed := slices.ContainsFunc(before, auxiliaries.has) || slices.ContainsFunc(before, negations.has)
	return p, !isWeighed && !w.isHarmlessPassive(before, p)
}
