package toolset

import (
	"slices"
	"strings"
)

var (
	// objectStarts show that the word before them is a verb.
	objectStarts = setOf(`a an the it them its their all any each every this these those your one both everything him
		her`)
	prepositions = setOf(`of for in on by from with to at as per about between since within across under into due`)
	clauseEnds   = setOf(`, and or but then that which who whose if when where unless once after so because until
		you they than`)
	// predicates make what stands before them a subject, as in "updates are listed newest first".
	predicates = setOf(`is are was were has have can cannot may must will should include includes contain contains
		appear come comes`)

	// alsoNouns are the verbs of writing, beyond those that names use so, that often name a thing.
	alsoNouns = setOf(`edit like vote star pin follow tweet retweet dm upload patch grant claim lock ban set start stop
		close copy fork clone install archive trash leave move increase decrease upgrade downgrade rollback retry
		broadcast dispatch press register reserve seed switch decline`)
	// reportNouns make a noun of such a verb before them, as in "update history".
	reportNouns = setOf(`history log statistic stats metric count rate date time timestamp activity event analytics
		request lookup search summary`)
	// partNouns do so only for those that are more often the thing, as in "post details".
	partNouns = setOf(`detail status address id info information data content body text thread item number list type
		name total metadata field template performance`)

	// shapingVerbs change only a request or its answer, where their object is among the shapedNouns.
	shapingVerbs = setOf(`set add apply put make create merge join append remove drop truncate redact hide order mark
		increase decrease adjust change enable disable replace follow start stop leave type complete`)
	shapedNouns = setOf(`cursor pagination wildcard redirect summary whitespace html markup long guide`)
	// requestNouns are shaped in advice to the model, and may be kept by a tool that sets them itself.
	requestNouns = setOf(`filter limit offset parameter argument query sure true false condition ranking rerank`)
	// liveNouns are changed even by a verb that may only read.
	liveNouns = setOf(`campaign ad workflow automation sequence ticket subscription order booking deployment lead`)
	periods   = setOf(`hour day week month quarter year`)
	means     = setOf(`with using via through use call calling`)
)

// deed is a verb of writing in a description, with what stands around it.
type deed struct {
	verb string
	form form
	// rest is the words after the verb.
	rest sentence
	// joiner links it to an earlier verb, and is empty for a leading one. before is the word before that.
	joiner, before string
	// hasSubject is true after words such as "this tool will".
	hasSubject bool
	// opens is true in a description's first sentence.
	opens bool
}

// isDone reports whether the tool t does it.
func (d deed) isDone(t Tool) bool {
	switch {
	case MayOnlyRead(d.verb) && !liveNouns.anyOf(d.object()):
		return false
	case d.isIdle(), d.shapes(), d.advises(t):
		return false
	}
	return d.isVerb()
}

// object is the words that the verb acts on.
func (d deed) object() sentence { return d.rest.until(clauseEnds).until(prepositions) }

func (d deed) class() Class {
	object := d.object()
	publishes := EffectOf(d.verb) == Creates && publicNouns.anyOf(object) && !slices.Contains(object, "draft")
	if IsOutwardVerb(d.verb) || publishes && d.verb != "draft" {
		return outwardClass
	}
	return writeClass
}

// shapes reports work on the tool's own request or answer.
func (d deed) shapes() bool {
	clause, object := d.rest.until(clauseEnds), d.object()
	asks := slices.Contains(object, "get") || slices.Contains(object, "query") || slices.Contains(object, "search")
	if asks && !slices.Contains(object, "results") && slices.Contains([]string{"send", "make", "submit"}, d.verb) {
		return true
	}
	goesElsewhere := slices.ContainsFunc(clause, destinations.has)
	switch {
	case !shapingVerbs[d.verb]:
		return false
	case d.verb == "order" && slices.Contains(clause, "by"):
		return true
	case answerNouns.anyOf(object):
		return !goesElsewhere
	case answerNouns.anyOf(clause):
		return true
	case d.opens && d.joiner == "":
		return slices.Contains(object, "summary") && !goesElsewhere // a filter or a limit may be one that is kept
	}
	if d.form == plain {
		return shapedNouns.anyOf(object) || requestNouns.anyOf(object)
	}
	return !goesElsewhere && (shapedNouns.anyOf(object) || d.verb == "apply" && requestNouns.anyOf(object))
}

// isIdle reports a verb that acts on nothing, as in "changes nothing" and "applies only to open deals".
func (d deed) isIdle() bool {
	next := d.rest.word(0)
	holdsFor := d.verb == "apply" && (next == "to" || next == "only" && d.rest.word(1) == "to")
	return next == "nothing" || next == "no" || holdsFor
}

var (
	answerNouns  = setOf(`result output response`)
	destinations = setOf(`to into on in as`)
)

// advises reports an order to the model: to use another tool, or to fill in a parameter.
func (d deed) advises(t Tool) bool {
	if d.form != plain || d.opens && d.joiner == "" {
		return false
	}
	for i, word := range d.rest {
		namesOther := func(other string) bool {
			return isIdentifier(other) && len(Verbs(other)) > 0 && keyOf(other) != keyOf(strings.ToLower(t.Name))
		}
		if means[word] && slices.ContainsFunc(d.rest.from(i), namesOther) {
			return true
		}
	}
	if !d.hasSubject && slices.Equal(d.object(), sentence{"this"}) {
		return true // "acknowledge this" is about the answer
	}
	if d.hasSubject || d.opens || !shapingVerbs[d.verb] {
		return false
	}
	input := schemaOf(t)
	isParameter := func(word string) bool {
		return isIdentifier(word) || input.takes(func(key string) bool { return key == keyOf(word) })
	}
	setsValue := d.verb == "set" && !objectStarts[d.rest.word(0)]
	return setsValue || isParameter(d.rest.word(0))
}

// isVerb tells "updates the contact" from "updates are listed", "update history" and "deleted contacts".
func (d deed) isVerb() bool {
	next := d.rest.word(0)
	isSubject := slices.ContainsFunc(d.rest.until(clauseEnds), predicates.has)
	beforeAPeriod := next != "a" && next != "the" && periods[d.rest.word(1)]
	switch {
	case d.mayBeNoun() && d.joiner != "" && beforeAPeriod:
		return false
	case d.form == present && !d.mayBeNoun():
		return next != "of"
	case d.form == past:
		return objectStarts[next] && d.joiner == "" && !isSubject
	case d.form == ongoing:
		return !isSubject && (objectStarts[next] || d.hasSubject && d.joiner == "")
	case d.joiner == "by" || d.joiner == "while" && !d.hasSubject:
		return false
	case d.hasSubject && (d.joiner == "" || d.form == present):
		return next != "of" && !predicates[next]
	case objectStarts[next]:
		return true
	case isSubject, next == "of":
		return false
	case d.joiner != "":
		return d.isJoinedVerb()
	}
	return d.isLeadingVerb()
}

func (d deed) mayBeNoun() bool {
	return writeNouns[d.verb] || eitherWay[d.verb] || qualifiers[d.verb] || alsoNouns[d.verb]
}

// isLeadingVerb weighs a sentence's first word, where no article or pronoun follows it.
func (d deed) isLeadingVerb() bool {
	next := d.rest.word(0)
	switch {
	case next == "", next == ",", d.verb == "new":
		return next == "," && d.opens // otherwise a heading, or an item of a list
	case !d.mayBeNoun():
		return true
	case d.form == present:
		addresses := IsOutwardVerb(d.verb) && (next == "to" || next == "on")
		standsAlone := d.opens && !writeNouns[d.verb] && clauseEnds[next]
		return addresses || d.hasBareObject() || standsAlone
	case reportNouns.anyOf([]string{next}):
		return false
	}
	object := d.object()
	namesAThing := reportNouns.anyOf(object) || partNouns.anyOf(object)
	isThing := !d.opens || namesAThing || next == "for" || next == "by"
	return !writeNouns[d.verb] || !isThing
}

// isJoinedVerb weighs a word after "and" or the like, where no article or pronoun follows it.
func (d deed) isJoinedVerb() bool {
	next := d.rest.word(0)
	switch {
	case d.joiner == "then":
		return true
	case d.joiner == "/" && d.form == plain && !writeNouns[d.verb]:
		return d.hasBareObject()
	case !d.mayBeNoun():
		return d.joiner == "and" || d.hasBareObject()
	case d.form == plain:
		isPlural := strings.HasSuffix(next, "s") && !reportNouns.anyOf(d.object()) && !partNouns.anyOf(d.object())
		return !writeNouns[d.verb] && isPlural && d.hasBareObject()
	}
	followsItsKind := writeNouns.anyOf([]string{d.before}) || d.joiner == ","
	return d.hasBareObject() || IsOutwardVerb(d.verb) && next == "to" && !followsItsKind
}

// hasBareObject reports a next word that can be the verb's object.
func (d deed) hasBareObject() bool {
	next := d.rest.word(0)
	_, inflection := verbIn(next)
	qualifiesNoun := inflection == past || isParticiple(next)
	if qualifiesNoun {
		return len(d.object()) > 1
	}
	return len(d.object()) > 0 && !joiners[next] && next != "etc"
}
