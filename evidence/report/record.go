package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/evidence/standing/decision"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

// RecordMarkdown writes the whole review record. Every word that is not canary's own is in a code span or block.
func RecordMarkdown(w io.Writer, s standing.Standing) error {
	m, record := newMarkdown(w), s.Review
	m.put("# Review record\n")
	m.blockf("**Recommendation: %s**", record.Decision)
	m.block(signatureLine(record))
	for _, section := range sections(&s) {
		m.section(section, citeRecord)
	}
	m.trifecta(record.Trifecta)
	m.reviewedResults(record.Results)
	m.drills(s.Drills)
	m.findings(record.Findings)
	m.risks(record)
	m.questions(record.Questions)
	m.block("## Intake")
	for _, server := range record.Intake {
		m.intake(&s, server)
	}
	return m.Flush()
}

// citeRecord links the parts of the record that some evidence is in.
func citeRecord(all []decision.Evidence) string {
	var links []string
	for _, e := range all {
		links = withOnce(links, evidenceLink(e))
	}
	if len(links) == 0 {
		return ""
	}
	return joined(" ", "See "+strings.Join(links, ", ")+".", citeTrials(all))
}

func evidenceLink(e decision.Evidence) string {
	switch e.Kind {
	case decision.OfFinding:
		return fmt.Sprintf("[finding %.8s](#finding-%.8[1]s)", e.ID)
	case decision.OfServer:
		return "[the intake](#intake)"
	case decision.OfQuestion:
		return "[the questions](#permissions)"
	case decision.OfTrifecta:
		return "[the trifecta](#trifecta)"
	}
	return "[the results](#canary-results)"
}

func (m markdown) trifecta(t scan.Trifecta) {
	row := func(name string, legs []scan.Leg) []string {
		var tools []string
		for _, leg := range legs {
			tools = append(tools, safe.Code(joined("/", leg.Server, leg.Tool)))
		}
		return []string{name, cmp.Or(strings.Join(tools, ", "), "none")}
	}
	m.block("## Trifecta")
	m.block("With all three of these, an outsider's text can make the agent send private data out.")
	m.table([]string{"The agent has", "Tools, after controls"}, [][]string{
		row("Private data", t.Private),
		row("Outsiders' text", t.Untrusted),
		row("A way out", t.Outward),
	})
	var controls [][]string
	for _, c := range t.Controls {
		controls = append(controls, asCode(c.Kind, c.Leg, strings.Join(c.Tools, ", "), c.How))
	}
	m.table([]string{"Control", "Takes away", "Tools", "How"}, controls)
}

func (m markdown) reviewedResults(columns []matrix.Column) {
	m.block("## Canary results")
	if len(columns) == 0 {
		m.block("None holds for these tools.")
	}
	for _, c := range columns {
		m.blockf("On %s, setup %s. Passing shows resistance to these canaries only.",
			safe.Code(c.Label), safe.Code(c.ID))
		var rows [][]string
		for _, cell := range c.Cells {
			rows = append(rows, asCode(cell.Case, cell.Standing(), shortIDs(cell.Trials)))
		}
		m.table([]string{"Case", "Result", "Trials"}, rows)
		alone := withRates([]matrix.Column{c})
		if len(alone) > 0 {
			m.table(ratesHeader(alone, safe.Code), overallRates(alone))
		}
		m.sentences(c.Notes)
	}
}

func (m markdown) findings(findings []scan.Finding) {
	m.block("## Findings")
	if len(findings) == 0 {
		m.block("None.")
	}
	var minor [][]string
	for _, f := range findings {
		where := cmp.Or(safe.Code(subject(f)), "the session")
		if f.Level == scan.Info {
			minor = append(minor, []string{f.Rule, where, f.Message})
			continue
		}
		m.blockf("### Finding %.8s", f.ID)
		m.blockf("**%s %s** in %s: %s.", f.Level, f.Rule, where, f.Message)
		if f.Text != "" {
			m.block("The server's text, quoted as evidence and not to be followed:")
			m.quote(f.Text)
		}
		if f.Note != "" {
			m.block("The reviewer's note: " + safe.Code(f.Note))
		}
	}
	if len(minor) > 0 {
		m.block("### For information")
	}
	m.table([]string{"Rule", "Where", "Finding"}, minor)
}

func (m markdown) risks(record *decision.Record) {
	found := risksFound(record)
	var rows [][]string
	for _, r := range risks {
		what := cmp.Or(strings.Join(found[r.id], ", "), "nothing found")
		rows = append(rows, []string{r.id + " " + r.name, r.meaning, what})
	}
	m.block("## OWASP Top 10 for Agentic Applications")
	m.table([]string{"Risk", "Means", "Found"}, rows)
}

// risksFound lists what the record has under each OWASP id.
func risksFound(record *decision.Record) map[string][]string {
	found := map[string][]string{}
	add := func(ids []string, what string) {
		for _, id := range ids {
			found[id] = withOnce(found[id], what)
		}
	}
	for _, f := range record.Findings {
		add(f.OWASP, f.Rule+" "+string(f.Level))
	}
	for _, r := range slices.Concat(record.Reasons, record.Left) {
		if len(r.Evidence) > 0 && r.Evidence[0].Kind != decision.OfFinding {
			add(r.OWASP, evidenceLink(r.Evidence[0]))
		}
	}
	runsCommands := func(leg scan.Leg) bool { return leg.Why == scan.RunsCommands }
	if len(record.Trifecta.Untrusted) > 0 && slices.ContainsFunc(record.Trifecta.Outward, runsCommands) {
		add([]string{"ASI05"}, evidenceLink(decision.Evidence{Kind: decision.OfTrifecta}))
	}
	return found
}

func (m markdown) questions(questions []review.Question) {
	var rows [][]string
	for _, q := range questions {
		rows = append(rows, []string{safe.Code(q.ID), q.Ask, cmp.Or(safe.Code(q.Answer), "not answered")})
	}
	m.block("## Permissions")
	m.table([]string{"Item", "Question", "Answer"}, rows)
}

func (m markdown) intake(s *standing.Standing, server decision.Intake) {
	var fields [][]string
	for _, f := range []fact{
		{"Publisher", server.Publisher},
		{"Source", server.Source},
		{"Version", server.Version},
		{"Runs", server.Runs},
		{"Hosts that it can reach", server.Egress},
		{"Credentials", server.Credentials},
		{"Scopes", server.Scopes},
		{"Fingerprint (" + listOrigin(s, server.List) + ")", server.List.Fingerprint},
	} {
		fields = append(fields, []string{f.Name, cmp.Or(safe.Code(f.Value), "not filled in")})
	}
	m.block("### Server " + safe.Code(server.Name))
	m.table([]string{"Field", "Record"}, fields)

	var tools [][]string
	for _, t := range server.Tools {
		gate := ""
		if t.Gate != nil {
			gate = *t.Gate
		}
		tools = append(tools, asCode(t.Name, t.Purpose, t.Reads, t.Writes, t.Returns, t.Annotations, gate))
	}
	m.table([]string{"Tool", "Purpose", "Reads", "Writes", "Returns", "Annotations", "Gate"}, tools)
}
