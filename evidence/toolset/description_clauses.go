package toolset

import (
	"iter"
	"slices"
	"strings"
)

// This file tells what a sentence says will happen ("old rows are deleted") from what only picks out or qualifies
// something ("rows that are deleted", "whether a row is deleted").

var (
	relatives = setOf(`that which who`)
	// subordinators open a clause that the sentence does not claim.
	subordinators = setOf(`that which who whom whose if when whenever whether where how what why unless once after
		before until because while since`)
	restarts    = setOf(`and but so then means`)
	pointingOut = setOf(`note aware remember means warning`)
	pronouns    = setOf(`it they we you they're you're it's`)
	determiners = setOf(`a an the`)
	nobody      = setOf(`no nothing none nobody neither`)
	finiteWords = setOf(`is are will gets get`)
	modals      = setOf(`will shall would may might can could must should has have`)
)

// place is a word of a sentence.
type place struct {
	sentence
	at int
	// start is where the word's clause starts.
	start int
}

func (p place) here() string { return p.word(p.at) }

// near is the word that far after this one.
func (p place) near(distance int) string { return p.word(p.at + distance) }

// before is the last few words of the clause up to here.
func (p place) before() sentence {
	const reach = 10
	return p.sentence[max(p.start, p.at-reach):p.at]
}

func (p place) after() sentence { return p.from(p.at + 1) }

// claims are the words of a sentence's main clauses, but for those of which nobody is the subject.
func (s sentence) claims() iter.Seq[place] {
	return func(yield func(place) bool) {
		start, aside := 0, -1 // aside is where the open subordinate clause began
		for i := range s {
			p := place{s, i, start}
			switch {
			case p.startsClause():
				start, aside = i, -1
			case aside >= 0 && p.followsCondition(aside):
				start, aside = i, -1
			case aside >= 0 && p.resumesAfter(aside):
				aside = -1
			}
			if aside < 0 && (place{s, i, start}).startsAside() {
				aside = i
			}
			if aside < 0 && !nobody[s[start]] && !yield(place{s, i, start}) {
				return
			}
		}
	}
}

func (p place) startsClause() bool {
	hasSubject := objectStarts[p.here()] || pronouns[p.here()]
	last := p.near(-1)
	isPointedOut := last == "that" && pointingOut[p.near(-2)]
	return last == "," || isPointedOut || restarts[last] && hasSubject
}

func (p place) startsAside() bool {
	if p.at == p.start && relatives[p.here()] {
		return false // as in "the invoice, which is then sent"
	}
	if p.here() == "whether" && (p.near(1) == "to" || slices.Contains(p.after(), "should")) {
		return false // it is a choice of what to do
	}
	givesReason := p.at == p.start && p.at > 0 && p.here() == "as"
	followsObject := determiners[p.near(-2)] || readsOut(p.word(p.start))
	return givesReason || subordinators[p.here()] || followsObject && p.isSecondSubject()
}

// isSecondSubject reports the second article in "the agent the ticket is assigned to".
func (p place) isSecondSubject() bool {
	last := p.near(-1)
	links := prepositions[last] || smallWords[last] && last != "this" || strings.HasSuffix(last, "ly")
	followsVerb := passing[last] || modals[p.near(-2)] || isAdverb(p.near(-2)) || p.near(-2) == "to"
	return determiners[p.here()] && !links && !followsVerb && p.at > p.start+1
}

// followsCondition finds the main clause in "if not found a new one is created".
func (p place) followsCondition(aside int) bool {
	isSubject := p.isSecondSubject() || pronouns[p.here()] && p.at > aside+1
	return aside == p.start && conditions[p.word(aside)] && isSubject && !slices.Contains(p.after(), ",")
}

// resumesAfter finds the main verb in "rows that match are deleted".
func (p place) resumesAfter(aside int) bool {
	hasVerb := readsOut(p.word(p.start))
	first := p.word(aside + 1)
	hasOwnSubject := objectStarts[first] || pronouns[first]
	if !relatives[p.word(aside)] || hasVerb || hasOwnSubject || p.at <= aside+1 {
		return false
	}
	return finiteWords[p.here()] && !joiners[p.near(-1)] && !modals[p.near(-1)] && !isAdverb(p.near(-1))
}

// readsOut reports a word such as "lists", after which the rest of a clause is what is read.
func readsOut(word string) bool {
	return slices.ContainsFunc(plainForms(word), func(verb string) bool { return IsReadVerb(verb) || verb == "return" })
}

var plainAdverbs = setOf(`also then now always first just only all both each still already later thereby otherwise
	thus again`)

func isAdverb(word string) bool {
	return plainAdverbs[word] || strings.HasSuffix(word, "ly") && !isVerb(word)
}
