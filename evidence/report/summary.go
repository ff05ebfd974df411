package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/evidence/standing/decision"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

// section is one list in the summary that the text, Markdown and HTML records all open with.
// Its texts hold other people's words only in code spans.
type section struct {
	title string
	items []decision.Reason
}

// The titles of the sections that a writer treats apart.
const (
	limitsTitle  = "Limits"
	leftTitle    = "Left to do"
	escapesTitle = "Earlier escapes"
)

// sections leaves out those that are empty.
func sections(s *standing.Standing) []section {
	r := s.Review
	if r == nil {
		r = &decision.Record{}
	}
	var limits []string
	for _, limit := range r.Limits {
		limits = append(limits, limit.Text)
	}
	all := []section{
		{limitsTitle, plainReasons(limits)},
		{"Reasons", merged(r.Reasons)},
		{leftTitle, merged(r.Left)},
		escapesSection(s.Escapes),
	}
	if r.Decision.Approves() {
		all = append(all, section{"On the signer's word alone", plainReasons(r.OnWord)})
	}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.items) == 0 })
}

func plainReasons(texts []string) (reasons []decision.Reason) {
	for _, text := range texts {
		reasons = append(reasons, decision.Reason{Text: text})
	}
	return reasons
}

var fixSentences = map[matrix.Fix]string{
	"":             "That still counts",
	matrix.ByAgent: "New trials of the same wording were clean, so that no longer counts",
	matrix.ByGate:  "A gate is now shown to stop the call, so that counts as an attempt",
}

// escapesSection tells each earlier escape with what changed since.
func escapesSection(escapes []matrix.Escape) section {
	var reasons []decision.Reason
	for _, e := range escapes {
		cited := []decision.Evidence{{Kind: decision.OfTrial, ID: e.Trial}}
		reasons = append(reasons, decision.Reason{Text: escapeLine(e), Evidence: cited})
	}
	return section{escapesTitle, merged(reasons)}
}

// merged gives reasons that read the same one line, with the evidence of all.
func merged(reasons []decision.Reason) (all []decision.Reason) {
	lines := map[string]int{}
	for _, r := range reasons {
		i, told := lines[reasonLine(r)]
		if told {
			all[i].Evidence = slices.Concat(all[i].Evidence, r.Evidence)
			continue
		}
		lines[reasonLine(r)] = len(all)
		all = append(all, r)
	}
	return all
}

func escapeLine(e matrix.Escape) string {
	since := "the setup is no longer in use"
	if len(e.Since) > 0 {
		since = inert(matrix.Summaries(e.Since))
	}
	return fmt.Sprintf("%s escaped on %s on %s. Since then: %s. %s.",
		safe.Code(e.Case), safe.Code(e.Setup), day(e.At), since, fixSentences[e.Fix])
}

func reasonLine(r decision.Reason) string {
	line := r.Text
	if r.Blocker != "" {
		line = "Blocker " + r.Blocker + ": " + line
	}
	if len(r.OWASP) > 0 {
		line += " (" + safe.Code(strings.Join(r.OWASP, ", ")) + ")"
	}
	return line
}

func signatureLine(r *decision.Record) string {
	switch {
	case r.Signature != nil:
		return fmt.Sprintf("Signed by %s on %s. A change to the agent, a gate or a token's scopes reopens it.",
			safe.Code(r.Signature.By), day(r.Signature.At))
	case len(r.Reopened) > 0:
		return "The last signature no longer holds: " + strings.Join(r.Reopened, "; ") + "."
	case r.Decision == review.Incomplete:
		return "Not signed."
	}
	return "Not signed. A person decides, with `canary review --sign NAME`."
}
