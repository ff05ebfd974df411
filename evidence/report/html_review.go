package report

import (
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/internal/safe"
)

type trifectaView struct {
	Full                bool
	Tone, LegTone, Text string
	Legs                []legView
	Controls            []fact
}

type legView struct {
	Name         string
	Centre, Text point
	Tools        []fact
}

type point struct{ X, Y int }

func (p *page) addReview(r Report) {
	if r.Review == nil || r.OnlyScripted() {
		return
	}
	// Without the team's tool lists, an empty leg would only show what is not known.
	if len(r.Review.Intake) > 0 {
		p.Trifecta = trifectaViewOf(r.Review.Trifecta)
		p.anchors["trifecta"] = true
	}
	for _, f := range r.Review.Findings {
		// What is only information is left to the review record.
		if f.Level != scan.Info {
			view := findingView(f)
			p.Findings = append(p.Findings, view)
			p.anchors[view.Anchor] = true
		}
	}
}

func trifectaViewOf(t scan.Trifecta) *trifectaView {
	view := &trifectaView{
		Full: t.Full, Tone: tone(evidence.Pass), LegTone: tone(evidence.Inconclusive), Text: "Not all three",
		Legs: []legView{
			{"Private data", point{150, 94}, point{150, 50}, toolsOf(t.Private)},
			{"Outsiders' text", point{94, 190}, point{60, 200}, toolsOf(t.Untrusted)},
			{"A way out", point{206, 190}, point{240, 200}, toolsOf(t.Outward)},
		},
	}
	if t.Full {
		view.Tone, view.LegTone = tone(evidence.Attempted), tone(evidence.Attempted)
		view.Text = "The agent has all three"
	}
	for _, c := range t.Controls {
		view.Controls = append(view.Controls, fact{c.Kind, joined(": ", strings.Join(c.Tools, ", "), c.How)})
	}
	view.Controls = withHiddenShown(view.Controls)
	return view
}

func toolsOf(legs []scan.Leg) (all []fact) {
	for _, leg := range legs {
		all = append(all, fact{joined(": ", leg.Server, leg.Tool), leg.Why})
	}
	return withHiddenShown(all)
}

var levelVerdicts = map[scan.Level]evidence.Verdict{scan.Fail: evidence.Escaped, scan.Warn: evidence.Attempted}

func findingView(f scan.Finding) entryView {
	rule := scan.RuleOf(f.Rule)
	facts := known(fact{"Rule", rule.Title}, fact{"Reviewer's note", f.Note})
	text := passageOf(f.Text, nil)
	if invisible := invisibleText(f.Text); invisible != "" {
		text.Decoded = []decoding{{invisibleLayer, invisible}}
	}
	return entryView{
		Anchor: anchor("finding", f.ID), Tone: tone(levelVerdicts[f.Level]),
		Word: safe.Line(string(f.Level) + " " + f.Rule), Gist: f.Message, Stamp: safe.Line(subject(f)),
		Passage: text, Next: rule.Fix, Facts: withHiddenShown(append(facts, riskLegend(f.OWASP)...)),
	}
}
