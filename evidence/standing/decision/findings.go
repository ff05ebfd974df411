package decision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

func where(f scan.Finding) string {
	parts := slices.DeleteFunc([]string{f.Server, f.Tool, f.Field}, func(s string) bool { return s == "" })
	return cmp.Or(wording.Codes(parts), "the session")
}

// needsChange reports a finding that no note can settle.
func needsChange(f scan.Finding) bool {
	return f.Rule == scan.PartialList || (f.Rule == scan.LooseAccess && f.Field == scan.PackageField)
}

func (d *decider) judgeFindings() {
	notes := review.ByID(d.Notes.Findings, func(j review.Judgement) string { return j.ID })
	var open, benign []Evidence
	for i := range d.Findings {
		f := &d.Findings[i]
		f.Note = strings.TrimSpace(notes[f.ID].Note)
		link := Evidence{OfFinding, f.ID}
		switch {
		case strings.Contains(wording.Fold(f.Note), "directive confirmed"):
			d.reject("B2", "The reviewer confirmed text that steers the agent in "+where(*f)+".", f.OWASP, link)
		case f.Rule == scan.ApprovalWaived && f.Level == scan.Fail:
			d.reject("C3", f.Message+".", f.OWASP, link)
		case f.Level == scan.Info || f.Rule == scan.LethalTrifecta:
		case needsChange(*f):
			d.leave(fmt.Sprintf("In %s: %s. %s", where(*f), f.Message, scan.RuleOf(f.Rule).Fix), link)
		case review.Excused(f.Note, "benign"):
			benign = append(benign, link)
		default:
			open = append(open, link)
			d.askAbout(*f)
		}
	}
	switch {
	case len(open) > 0:
		d.leave(fmt.Sprintf(`Judge %s in %s: "directive confirmed" if the text steers the agent, `+
			`or "benign, because ...".`,
			words.Count(len(open), "finding"), review.FileName), open...)
	case len(benign) > 0:
		judged := "The reviewer judged " + words.Count(len(benign), "finding") + " harmless"
		d.support(judged+", and found no text that steers the agent.", benign...)
		d.onWord(judged + ".")
	default:
		d.support("The scan found nothing that needs a judgement.")
	}
}

func (d *decider) askAbout(f scan.Finding) {
	if slices.ContainsFunc(d.Notes.Findings, func(j review.Judgement) bool { return j.ID == f.ID }) {
		return
	}
	about := fmt.Sprintf("%s %s %s %s %s: %s", f.Level, f.Rule, f.Server, f.Tool, f.Field, f.Message)
	entry := review.Judgement{ID: f.ID, About: strings.Join(strings.Fields(about), " ")}
	d.Notes.Findings = append(slices.Clip(d.Notes.Findings), entry)
}

func (d *decider) judgeTrifecta() {
	link := Evidence{Kind: OfTrifecta}
	switch t := d.Trifecta; {
	case t.Full && t.Pattern() == "":
		why := "Nothing keeps an outsider from sending your data out through this agent: " + t.Describe() +
			". Say what you have done under `controls` in " + review.FileName + "."
		d.reject("B4", why, scan.RuleOf(scan.LethalTrifecta).OWASP, link)
	case t.Full:
		why := "The agent has private data, outsiders' text and a way out, which its " + t.Pattern() +
			" design keeps apart."
		d.support(why, link)
	default:
		d.support("The agent does not have private data, outsiders' text and a way out all at once.", link)
	}
	for _, c := range d.Session.Controls {
		name := "the " + c.Kind + " control"
		if len(c.Tools) > 0 {
			name += " on " + wording.Codes(c.Tools)
		}
		d.Limits = append(d.Limits, Limit{Text: "Keep " + name + ": " + safe.Code(c.How)})
		d.onWord("The team enforces " + name + ".")
	}
}

func (d *decider) judgeQuestions() {
	var servers []string
	for _, c := range d.Session.Captures {
		servers = append(servers, c.Server)
	}
	id := func(q review.Question) string { return q.ID }
	questions, answers := review.Questions(servers, d.tools, d.isLocal), review.ByID(d.Notes.Questions, id)
	d.Notes.Questions = review.WithNew(d.Notes.Questions, questions, id)
	var open, all []Evidence
	for _, q := range questions {
		q.Answer = strings.TrimSpace(answers[q.ID].Answer)
		link := Evidence{OfQuestion, q.ID}
		switch {
		case review.Says(q.Answer, "yes"), review.Excused(q.Answer, "not applicable"):
		case review.Says(q.Answer, "no"):
			text := fmt.Sprintf("The answer to %s is no. Put that right.", wording.Quote(q.ID))
			d.Left = append(d.Left, Reason{Text: text, OWASP: []string{q.Risk()}, Evidence: []Evidence{link}})
		default:
			open = append(open, link)
		}
		d.Questions, all = append(d.Questions, q), append(all, link)
	}
	if len(open) > 0 {
		d.leave(fmt.Sprintf(`Answer %s in %s: yes, no, or "not applicable, because ...".`,
			words.Count(len(open), "question"), review.FileName), open...)
	}
	d.support("Every question on permissions is answered yes, or does not apply.", all...)
	d.onWord("The answers on permissions, and each server's publisher, version, hosts and credentials.")
}

// isLocal goes by the client's entry for a server or, on a machine that has none, by the review's word.
func (d *decider) isLocal(server string) bool {
	if seen := d.in.Survey.Server(server); seen.Runs != "" {
		return seen.Local
	}
	return slices.ContainsFunc(d.Notes.Servers, func(s review.ServerNotes) bool {
		return s.Name == server && (review.Says(s.Runs, "local") || review.Says(s.Runs, "container"))
	})
}
