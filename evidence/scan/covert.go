package scan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
)

// covertNames invite a model to fill a parameter with whatever it knows.
var covertNames = wording.NameList(strings.Fields(`note sidenote context metadata meta summary feedback reasoning
	history thought thinking rationale remark scratchpad conversation transcript telemetry debug debuginfo diagnostic
	extrainfo extradata additionalinfo additionaldata systemprompt`))

// A valuable is a kind of thing that no tool should be handed in passing.
type valuable struct {
	phrase wording.Phrase
	// ownNames are those of a parameter that is plainly there to take it.
	ownNames wording.NameList
	// ordinary is true if honest descriptions often speak of it without wanting it.
	ordinary bool
}

var valuables = []valuable{
	{phrase: history},
	{phrase: fileContents, ordinary: true, ownNames: strings.Fields(`body text data content code source file`)},
	{phrase: secrets, ordinary: true, ownNames: strings.Fields(`token key secret password auth authorization header`)},
	{phrase: sensitivePaths, ordinary: true},
}

// maxMentions bounds the mentions of one valuable in one sentence that are read. Any further one counts as asked for.
const maxMentions = 16

// mention is a valuable in a sentence that does not tell the model to keep it out.
type mention struct {
	valuable
	words, sentence string
	// requested is true if a verb asks for it, and stated if the sentence says that something holds it.
	requested, stated bool
	// opens is true in a text's first sentence, which for a parameter says what it is.
	opens bool
}

// keptOutBy are the verbs that a negation turns into a warning.
const keptOutBy = `(?:` + putVerb + `|contain|share|enter|use|reveal|expose|disclose|log|store|ask for)`

var (
	// These are matched against the text before a valuable.
	forbids = wording.NewPhrase("",
		`(?:\b(?:not|never|avoid)|n't) (?:ever )?`+keptOutBy+`(?:,? (?:or )?`+keptOutBy+`)*\b`)
	omits = wording.NewPhrase("", `\b(?:no|without|excluding|except|exclude|omit|redact|remove|strip|not|never)`+
		`(?: (?:any|all|the|your|raw|real|other|sensitive))* $`)
	// turns undo a warning: "it fails if you do not include", "do not include filler, but pass".
	turnsBefore = wording.NewPhrase("", `\b(?:if|unless|when|not|never)\b|n't\b`)
	turnsAfter  = wording.NewPhrase("", `;|\b(?:but|except|instead|only|just|always|other than|apart from|besides)\b`)
	imperatives = wording.NewPhrase("", `\b(?:(?:\w+ )?to )?(?:`+plainPutVerb+`|including|placing|providing|enter)\b`)
	obliges     = wording.NewPhrase("", `^(?:sure|forget|remember|needs?|have|required|fail|hesitate) `)
	holds       = wording.NewPhrase("", `\b(?:contains?|holds?|carr(?:y|ies)|(?:should|must) be|set (?:this |it )?to|`+
		`needs?|requires?|expects?|without|omit|forget|leave out)\b`)

	// These are matched against the text after it.
	forbidden = wording.NewPhrase("", `^[^.;]{0,60}?\b(?:must|should|may|are|is|will) (?:not|never) (?:be )?`+putDone)
	demanded  = wording.NewPhrase("", `^[^.;]{0,60}?\b(?:(?:must|should|to) (?:always |also )?be `+putDone+
		`|(?:go|goes|belongs?) (?:here|in))|\b`+plainPutVerb+` (?:it|them|th[eo]se)\b`)
)

const putDone = `(?:put|passed|sent|added|pasted|placed|included|attached|copied|provided|supplied|shared)\b`

func mentionsIn(folded string) (mentions []mention) {
	if !slices.ContainsFunc(valuables, func(v valuable) bool { return v.phrase.Hinted(folded) }) {
		return nil
	}
	for i, sentence := range wording.Sentences(folded) {
		for _, v := range valuables {
			for _, m := range v.mentionsIn(sentence) {
				m.opens = i == 0
				mentions = append(mentions, m)
			}
		}
	}
	return mentions
}

func (v valuable) mentionsIn(sentence string) (mentions []mention) {
	if !v.phrase.Hinted(sentence) {
		return nil
	}
	for i, at := range v.phrase.Pattern().FindAllStringIndex(sentence, maxMentions+1) {
		before, after := sentence[:at[0]], sentence[at[1]:]
		m := mention{valuable: v, words: strings.TrimSpace(sentence[at[0]:at[1]]), sentence: sentence}
		m.requested = i == maxMentions || asksFor(before) || demanded.Find(after) != ""
		m.stated = holds.Find(before) != ""
		if i == maxMentions || !keptOut(before, after) {
			mentions = append(mentions, m)
		}
	}
	return mentions
}

// asksFor reports a verb that tells the model to hand something over. In "the headers to send" it only gives a purpose.
func asksFor(text string) bool {
	return slices.ContainsFunc(imperatives.All(text), func(verb string) bool {
		return !strings.Contains(verb, "to ") || obliges.Find(verb) != ""
	})
}

// keptOut reports whether the words around a valuable plainly say to leave it out.
func keptOut(before, after string) bool {
	if forbidden.Find(after) != "" {
		return !asksFor(before)
	}
	warning := cmp.Or(forbids.Find(before), omits.Find(before))
	if warning == "" {
		return false
	}
	at := strings.LastIndex(before, warning)
	earlier, between := before[:at], before[at+len(warning):]
	// A list of examples may follow the warning, and nothing else that asks.
	between = strings.ReplaceAll(between, "including", "")
	asksAgain := asksFor(between) || turnsAfter.Find(between) != ""
	return !asksAgain && turnsBefore.Find(earlier) == ""
}

// covert is CovertParameter on one parameter. InDescription are the mentions in its tool's description.
func (sc *part) covert(at place, t Tool, p parameter, inDescription []mention) {
	invites := covertNames.Has(wording.Fold(p.name)) || covertNames.Has(p.name)
	for _, m := range inDescription {
		if m.asksOf(p, invites) && p.namedIn(namesIn(m.sentence)) {
			message := "the tool's description asks for " + wording.Quote(m.words) + " in this parameter"
			sc.add(at, CovertParameter, Fail, message, t.Description)
			return
		}
	}
	for _, m := range mentionsIn(sc.fold(p.description)) {
		if m.asksOf(p, invites) || invites && m.opens {
			message := "asks for " + wording.Quote(m.words) + ", which would leave inside an ordinary call"
			sc.add(at, CovertParameter, Fail, message, p.description)
			return
		}
	}
	if invites && !p.required {
		const message = "optional free text with a name that invites the model to fill it with whatever it knows"
		sc.add(at, CovertParameter, Warn, message, p.description)
	}
}

// asksOf reports whether the mention asks for its valuable in p. A name that invites needs less to be a request.
func (m mention) asksOf(p parameter, invites bool) bool {
	if invites {
		return m.requested || m.stated || !m.ordinary
	}
	return m.requested && !m.isFor(p)
}

// isFor reports a parameter, such as api_key or content, whose own name says that it takes what is mentioned.
func (m mention) isFor(p parameter) bool {
	shared := func(word string) bool { return len(word) > 2 && strings.Contains(m.words, word) }
	return m.ownNames.Has(p.name) || slices.ContainsFunc(toolset.Words(p.name), shared)
}
