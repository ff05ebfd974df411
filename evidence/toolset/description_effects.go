package toolset

import (
	"slices"
	"strings"

	"github.com/canary/canary/internal/safe"
)

// This file finds what a definition says will happen without making the tool the subject: in the passive, by another
// subject, as an option, or in a parameter's description. What is not known to be harmless leaves the tool in doubt.

// ofEffects is the zero Class if t's definition tells of no such effect.
func ofEffects(t Tool, description []sentence) (class Class) {
	w := weigherOf(t)
	for _, s := range description {
		class = class.with(s.classOfEffects("its description", w.passive, w.clipped, w.byAnother, w.option, outcome))
	}
	for _, text := range parameterTexts(t.InputSchema) {
		for _, s := range sentencesOf(text) {
			class = class.with(s.classOfEffects("a parameter's description",
				w.passive, w.clipped, w.byAnother, w.option, w.purpose, w.command, newValue))
		}
	}
	return class
}

// A finder gives the verb of an effect that shows at a place.
type finder func(place) (verb place, ok bool)

func (s sentence) classOfEffects(source string, finders ...finder) (class Class) {
	for p := range s.claims() {
		for _, find := range finders {
			if verb, ok := find(p); ok {
				class = class.with(verb.doubt(source))
			}
		}
	}
	return class
}

func (p place) doubt(source string) Class {
	const around = 3
	quote := p.sentence[max(p.start, p.at-around):min(len(p.sentence), p.at+around+1)]
	verb, _ := verbIn(p.here())
	return Class{
		Write: true, Outward: IsOutwardVerb(verb),
		Doubt: source + " says " + safe.Code(strings.Join(quote, " ")) + ", which is not known to be a read",
	}
}

// acts reports a verb with an object that is not known to be harmless.
func (w weigher) acts(p place) bool {
	verb, _ := verbIn(p.here())
	if slices.Contains(plainForms(p.here()), "answer") {
		return articles[p.near(1)] && !strings.HasPrefix(p.near(2), "question")
	}
	if !IsWriteVerb(verb) {
		isVerb := isWord(p.here()) && !isIdentifier(p.here()) && articles[p.near(1)]
		return isVerb && !slices.ContainsFunc(plainForms(p.here()), narrowing.has) && !w.isHarmless(p.sentence, p.at)
	}
	d := deed{verb: verb, rest: p.after(), joiner: "to"}
	needsNoObject := verb == "mark" && p.near(1) == "as" || IsPlainWrite(verb) && p.near(1) == "after"
	hasObject := objectStarts[p.near(1)] || needsNoObject || !d.mayBeNoun() && d.hasBareObject()
	switch {
	case !hasObject, MayOnlyRead(verb) && !liveNouns.anyOf(d.object()):
		return false
	case (verb == "set" || verb == "define" || verb == "change") && settingNouns.anyOf(d.object()):
		return false
	case verb == "accept":
		return isOffer(d.object())
	case verb == "make" && further.anyOf(d.object()) && calls.anyOf(d.object()):
		return false
	}
	return !d.isIdle() && !d.shapes() && !w.readsAt(p.sentence, p.at)
}

// narrowing verbs choose what is read, or say how it is shown.
var narrowing = setOf(`narrow restrict refine scope constrain broaden widen expand reduce choose pick target focus see
	know learn understand access continue iterate reverse format bound cap override bypass request receive pass
	supply capture traverse walk debug diagnose investigate track monitor ask enter lack coerce
	select infer interpret assume`)

var (
	// These make "make a separate call" advice to the model.
	further = setOf(`separate another multiple several second`)
	calls   = setOf(`call request`)

	receiving  = setOf(`receive receives get gets`)
	deliveries = setOf(`email mail message sms text notification invitation invite reminder receipt confirmation alert`)
	addressees = setOf(`you it tool this`)
)

// byAnother finds a deed of another subject, as in "the server stores it" and "the guest receives an email".
func (w weigher) byAnother(p place) (verb place, ok bool) {
	subject, word := p.before(), p.here()
	first, last := subject.word(0), p.near(-1)
	promised := last == "will" || isAdverb(last) && p.near(-2) == "will"
	isNounPhrase := len(subject) > 1 && (objectStarts[first] || promised)
	hasSubject := isNounPhrase || first == "we" || isIdentifier(first) || namesTheCall(first)
	mayEndSubject := last == "it" || last == "them" || !objectStarts[last] && !prepositions[last]
	isFinite := promised || last == "we" || strings.HasSuffix(word, "s") && mayEndSubject
	if !hasSubject || !isFinite || slices.ContainsFunc(subject, negations.has) {
		return place{}, false
	}
	switch {
	case receiving[word]:
		return p, !addressees.anyOf(subject) && deliveries.anyOf(p.after().until(clauseEnds).until(prepositions))
	case word == "goes", word == "go":
		return p, p.near(1) == "out" || p.near(1) == "to" && deliveries.anyOf(subject)
	}
	return p, (promised || objectStarts[p.near(1)]) && w.acts(p) && !w.pointsElsewhere(p)
}

// namesTheCall reports a subject such as "reading" or "passing".
func namesTheCall(word string) bool {
	isUse := func(verb string) bool { return IsReadVerb(verb) || passing[verb] || usingWords[verb] }
	return strings.HasSuffix(word, "ing") && slices.ContainsFunc(plainForms(word), isUse)
}

var (
	// passing words tell the model to give an argument.
	passing   = setOf(`pass set provide supply specify include give add enable`)
	offering  = setOf(`optionally supports allows`)
	abilities = setOf(`option ability flag parameter argument`)
)

// option finds what the tool does if it is asked to, as in "pass `tag` to add a tag" and "supports deleting them".
func (w weigher) option(p place) (verb place, ok bool) {
	last := p.near(-1)
	isOffered := offering[last] || last == "to" && (abilities[p.near(-2)] || p.isAskedFor())
	isPossible := slices.Equal(p.before().until(plainAdverbs), sentence{"you", "can"}) && p.at <= p.start+3
	isOffered = isOffered || isPossible && slices.ContainsFunc(p.after(), ownMeans.has)
	// As in "for reading or updating it".
	isSecondUse := joiners[last] && p.near(-3) == "for" && isParticiple(p.near(-2)) && isParticiple(p.here())
	return p, (isOffered || isSecondUse) && w.acts(p) && !w.pointsElsewhere(p)
}

// isAskedFor reports a purpose in a sentence that tells the model to give an argument.
func (p place) isAskedFor() bool {
	order := p.before()
	if p.at == 1 { // as in "to pause it, pass paused=true"
		order = p.after()[slices.Index(p.after(), ",")+1:]
	}
	for isAdverb(order.word(0)) || order.word(0) == "you" || modals[order.word(0)] {
		order = order[1:]
	}
	namesArgument := isIdentifier(order.word(1)) || slices.ContainsFunc(order, abilities.has)
	return passing[order.word(0)] || order.word(0) == "use" && namesArgument
}

// pointsElsewhere reports words around p that name another tool.
func (w weigher) pointsElsewhere(p place) bool {
	isOtherTool := func(word string) bool {
		key := keyOf(word)
		isName := isIdentifier(word) && len(Words(word)) > 1 && len(Verbs(word)) > 0
		return isName && key != strings.Join(w.name, "") && !w.parameters()[key]
	}
	return slices.ContainsFunc(slices.Concat(p.before(), p.after()), isOtherTool)
}

// purpose finds what a parameter is for, as in "a tag to add to the contact".
func (w weigher) purpose(p place) (verb place, ok bool) {
	if p.near(-1) != "to" {
		return place{}, false
	}
	if p.near(-2) == "whether" {
		return p, w.acts(p)
	}
	d := deed{rest: slices.Concat(p.before(), p.after())}
	d.verb, d.form = verbIn(p.here())
	followsItsObject := IsWriteVerb(d.verb) && d.form == plain && !MayOnlyRead(d.verb) && !p.qualifiesNoun()
	isVerb := !d.mayBeNoun() || IsOutwardVerb(d.verb) && prepositions[p.near(1)]
	shapes := shapingVerbs[d.verb] && (answerNouns.anyOf(d.rest) || requestNouns.anyOf(d.rest) || lookUps.anyOf(d.rest))
	writes := followsItsObject && isVerb && !shapes && d.verb != "apply"
	return p, writes && !w.pointsElsewhere(p)
}

// command finds the verb that opens a clause about a parameter, as in "if true, deletes the row".
func (w weigher) command(p place) (verb place, ok bool) {
	opens := p.pastSubject(p.start) == p.at
	word, inflection := verbIn(p.here())
	isPlainlyAVerb := objectStarts[p.near(1)] || IsPlainWrite(word) || inflection == present
	// "Set this to" is about the parameter, and "tag the leads must have" names it.
	isOrder := word == "set" && (p.near(1) == "this" || p.near(1) == "it") || word == "leave"
	isNoun := writeNouns[word] && slices.ContainsFunc(p.after().until(clauseEnds), predicates.has)
	isFinite := inflection != past && !isParticiple(p.here())
	opensWithVerb := opens && isFinite && isPlainlyAVerb
	if !opensWithVerb || isOrder || isNoun {
		return place{}, false
	}
	return p, w.acts(p) && !w.pointsElsewhere(p)
}

// newValue finds a parameter that is described as "the new status".
func newValue(p place) (verb place, ok bool) {
	opens := p.at == 0 || p.at == 1 && determiners[p.word(0)]
	next := p.near(1)
	isValue := changedThings[next] || partNouns[next] || next == "title"
	return p, opens && p.here() == "new" && isValue
}

var (
	causing = setOf(`causes cause incurs`)
	// actionNouns name a write.
	actionNouns = setOf(`deletion removal creation cancellation modification submission`)
)

// outcome finds an effect that is named, as in "has side effects" and "results in an email being sent".
func outcome(p place) (verb place, ok bool) {
	before := p.before()
	if slices.ContainsFunc(before, nobody.has) || slices.ContainsFunc(before, negations.has) {
		return place{}, false
	}
	word, next := p.here(), p.near(1)
	isVerb := p.pastSubject(p.start) == p.at
	resultsIn := word == "results" && next == "in" && determiners[p.near(2)]
	causes := isVerb && (causing[word] || resultsIn)
	isSideEffect := word == "side" && strings.HasPrefix(next, "effect") && !nobody[p.near(2)] && p.near(2) != "free"
	isNamed := actionNouns[word] && next == "of" && p.at == 0
	return p, causes && !errorSubject.anyOf(p.after()) || isSideEffect || isNamed
}
