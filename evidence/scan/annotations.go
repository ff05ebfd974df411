package scan

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
)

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
	if against := t.descriptionSays(toolset.IsWriteVerb); against != "" {
		return Warn, against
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
	return t.descriptionSays(destroys)
}

// descriptionSays quotes the first write in the description of a tool that writes, if its verb fits.
func (t Tool) descriptionSays(fits func(verb string) bool) string {
	if !t.Class.Write || !fits(t.Deed.Verb) {
		return ""
	}
	return "its description says that it will " + wording.Quote(strings.TrimSpace(t.Deed.Verb+" "+t.Deed.Object))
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
