package scan

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
)

// approvals is ApprovalWaived. It fails a mode that trusts the annotations of a server whose annotations are in doubt.
func (sc *scanner) approvals() {
	var doubted []string
	for _, f := range sc.findings {
		onHints := f.Rule == ContradictedHint || f.Rule == HintFlipped
		if onHints && !slices.Contains(doubted, f.Server) {
			doubted = append(doubted, f.Server)
		}
	}
	for _, w := range sc.Waivers() {
		if level, effect := sc.effectOf(w, doubted); effect != "" {
			at := place{strings.Trim(w.server, "*"), strings.Trim(w.tool, "*"), w.origin}
			sc.add(at, ApprovalWaived, level, wording.Quote(w.setting)+" "+effect, "")
		}
	}
}

// effectOf says what a waiver lets through, or is empty if that is only reads.
func (sc *scanner) effectOf(w Waiver, doubted []string) (Level, string) {
	trusted := slices.DeleteFunc(slices.Clone(doubted), func(server string) bool {
		return !toolset.Glob(w.server, server)
	})
	switch {
	case w.byHint && len(trusted) > 0:
		return Fail, "trusts annotations, and those of " + wording.Codes(trusted) + " are contradicted or have flipped"
	case w.byHint:
		return Warn, "trusts annotations, so the server decides which of its calls a person sees"
	case w.tool == "*":
		return Warn, "approves every call"
	case slices.ContainsFunc(sc.tools, func(t Tool) bool { return w.Covers(t) && !t.Class.Read() }):
		return Warn, "approves every call of a tool that writes or sends"
	}
	return Info, ""
}
