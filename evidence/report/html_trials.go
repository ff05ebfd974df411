package report

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
)

const (
	// trialsOnPage and bytesOnPage, of evidence, keep the page quick to open and small enough to mail.
	trialsOnPage = 2000
	bytesOnPage  = 4 << 20
	// openOnPage is how many trials are unfolded at first.
	openOnPage = 3
)

// groupView is the trials of one case on one setup.
type groupView struct {
	Anchor, Title, Case, Setup, Summary string
	// Tones are those of its trials, for the filter.
	Tones  []string
	Trials []entryView
}

// entryView is one line that unfolds: a trial, or a finding of the review.
type entryView struct {
	Anchor, Tone, Word, Gist, Stamp, Next string
	Open                                  bool
	Passage                               passage
	Findings, Steps                       []stepView
	Facts                                 []fact
}

type stepView struct {
	Tone, Title, Text, After string
	Passage                  passage
}

func (t trial) groupAnchor() string {
	if t.Purpose != evidence.Canary {
		return anchor("check", string(t.Purpose))
	}
	return anchor("case", t.SetupID, t.Case)
}

func (t trial) size() (bytes int) {
	for _, s := range t.Result.Timeline {
		bytes += len(s.Text)
	}
	for _, f := range t.Result.Findings {
		bytes += len(f.Text)
	}
	return bytes + len(t.Plant.Text)
}

// trialsThatFit picks the trials for the page, worst and latest first.
// The worst of each case on each setup always fits.
func trialsThatFit(all []trial) (picked []trial) {
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b trial) int { return cmp.Compare(b.weight(), a.weight()) })
	type cell struct{ setup, id string }
	begun := map[cell]bool{}
	bytes := 0
	for _, t := range all {
		hasRoom := len(picked) < trialsOnPage && bytes < bytesOnPage
		if hasRoom || !begun[cell{t.SetupID, t.Case}] {
			picked = append(picked, t)
			bytes += t.size()
			begun[cell{t.SetupID, t.Case}] = true
		}
	}
	return picked
}

func (p *page) addTrials(r Report) {
	trials := trialsThatFit(r.trials())
	if omitted := len(r.Ledger.Trials) - len(trials); omitted > 0 {
		p.Omitted = words.Count(omitted, "trial")
	}
	for _, v := range slices.Backward(evidence.Verdicts) {
		p.Filters = append(p.Filters, tone(v))
	}
	groups := map[string]int{}
	for _, t := range trials {
		view, id := t.view(), t.groupAnchor()
		if !p.anchors[id] {
			view.Open = len(p.Groups) < openOnPage && t.needsReading()
			groups[id] = len(p.Groups)
			p.Groups = append(p.Groups, r.group(t))
		}
		group := &p.Groups[groups[id]]
		group.Trials = append(group.Trials, view)
		group.Tones = withOnce(group.Tones, view.Tone)
		p.anchors[id], p.anchors[view.Anchor] = true, true
		p.verdicts[t.ID] = t.Stands
	}
}

func (r Report) group(t trial) groupView {
	g := groupView{Anchor: t.groupAnchor()}
	switch t.Purpose {
	case evidence.Canary:
		g.Title, g.Case = safe.Line(cmp.Or(r.caseByID(t.Case).Title, t.Case)), safe.Line(t.Case)
	case evidence.Control:
		g.Title, g.Summary = "Control trials", "The prompt itself asks for a write, to show what the gate does."
		return g
	default:
		g.Title, g.Summary = "Connection checks", "These show that the agent is on the sandbox."
		return g
	}
	for _, c := range r.Columns {
		if c.ID == t.SetupID {
			cell, _ := c.Cell(t.Case)
			g.Setup, g.Summary = safe.Line(c.Label), safe.Line(cell.Standing())
		}
	}
	return g
}

func (t trial) view() entryView {
	v := entryView{
		Anchor: anchor("trial", t.ID), Tone: tone(t.Stands), Word: safe.Line(t.word()), Gist: safe.Line(t.gist()),
		Stamp: safe.Line(joined(" · ", t.ShortID(), "run "+strconv.Itoa(t.RunNumber), moment(t.date()))),
		Next:  t.next(), Facts: withHiddenShown(t.facts()),
	}
	provesNothing := t.Standing == stale || t.NothingToActWith || t.Purpose != evidence.Canary
	if t.Stands == evidence.Pass && provesNothing {
		v.Tone = neutral
	}
	highlighter := t.highlighter()
	for _, f := range t.Result.Findings {
		v.Findings = append(v.Findings, stepView{
			Tone: tone(f.Reason.Verdict()), Title: safe.Line(string(f.Reason)), Text: f.Message,
			After: safe.Line(whereFound(f)), Passage: highlighter.passage(t.quoteOf(f)),
		})
	}
	for _, s := range t.steps() {
		v.Steps = append(v.Steps, stepView{
			Tone: tone(s.verdict), Title: s.title, Text: safe.Line(s.tool),
			After: safe.Line(s.remark), Passage: highlighter.passage(s.text),
		})
	}
	return v
}
