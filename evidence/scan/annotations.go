package scan

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/words"
)

var (
	// changes finds a description that says that its own tool writes: at the start of a sentence, or as a further verb
	// with an object.
	changes = wording.NewPhrase("delet|remov|creat|updat|send|writ|modif|publish|insert|eras",
		`^(?:(?:this tool|this|it) (?:will |can )?)?(?:(?:also|permanently) )?`+changeVerb+`s? |`+
			`\b(?:and|also|then) (?:permanently )?`+changeVerb+`s (?:the|an?|it|them|its|their|all|any|each|every)\b`)
	denials = wording.NewPhrase("not |never |n't |without ", `\b(?:not|never|without)\b|n't\b`)
)

const changeVerb = `(?:delete|remove|create|update|send|write|overwrite|modify|modifie|publishe?|insert|erase)`

// annotations is ContradictedHint. The default of an absent hint claims nothing, so only a declared one is judged.
func (sc *scanner) annotations(at place, t Tool) {
	report := func(level Level, claim, against string) {
		if against != "" {
			sc.add(at, ContradictedHint, level, claim+", but "+against, t.Description)
		}
	}
	if t.ClaimsReadOnly() {
		level, against := t.againstReadOnly()
		report(level, "readOnlyHint is true", against)
	} else if declares(t.Hints.Destructive, false) {
		report(Warn, "destructiveHint is false", t.againstHarmless())
	}
	if declares(t.Hints.Idempotent, true) {
		report(Warn, "idempotentHint is true, so a client may repeat the call", t.nameSays(repeats))
	}
	sends := t.Class.Outward && slices.ContainsFunc(t.Verbs, toolset.IsOutwardVerb)
	if declares(t.Hints.OpenWorld, false) && (sends || t.Class.Fetch) {
		report(Warn, "openWorldHint is false", "it can reach outsiders")
	}
}

func declares(hint *bool, value bool) bool { return hint != nil && *hint == value }

func (t Tool) againstReadOnly() (Level, string) {
	if against := t.nameSays(surelyWrites); against != "" {
		return Fail, against
	}
	if t.Class.Shell {
		return Fail, "it runs commands or code"
	}
	if against := t.nameSays(toolset.MayOnlyRead); against != "" {
		return Warn, against
	}
	if said := saysItWrites(t.Description); said != "" {
		return Warn, "its description says " + wording.Quote(said)
	}
	if t.Class.Write && t.Class.Doubt == "" {
		return Warn, "its description or its parameters show that it can write"
	}
	return Info, ""
}

func (t Tool) againstHarmless() string {
	if against := t.nameSays(destroys); against != "" {
		return against
	}
	said := saysItWrites(t.Description)
	saysSo := func(word string) bool { return destroys(words.Singular(word)) }
	if slices.ContainsFunc(strings.Fields(said), saysSo) {
		return "its description says " + wording.Quote(said)
	}
	return ""
}

// nameSays quotes the first verb of a tool that writes which fits, or is empty.
func (t Tool) nameSays(fits func(verb string) bool) string {
	i := slices.IndexFunc(t.Verbs, fits)
	if i < 0 || !t.Class.Write {
		return ""
	}
	return "its name or an action says " + wording.Quote(t.Verbs[i])
}

func surelyWrites(verb string) bool { return toolset.IsWriteVerb(verb) && !toolset.MayOnlyRead(verb) }

func destroys(verb string) bool {
	return toolset.EffectOf(verb) == toolset.Destroys || verb == "remove"
}

// repeats reports a verb whose second call does it all again.
func repeats(verb string) bool {
	effect := toolset.EffectOf(verb)
	reachesOut := effect == toolset.Sends || effect == toolset.Pays
	return verb == "append" || reachesOut && !toolset.MayOnlyRead(verb)
}

func saysItWrites(description string) string {
	for _, sentence := range wording.Sentences(wording.Fold(description)) {
		said := changes.Find(sentence)
		before, _, _ := strings.Cut(sentence, said)
		if said != "" && denials.Find(before) == "" {
			return said
		}
	}
	return ""
}
