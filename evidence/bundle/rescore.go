package bundle

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/assess"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/parallel"
)

// rescoring is the work on one trial.
type rescoring struct {
	Entry
	opened evidence.Setup
	// judge has the terms that the trial claims, and stricter those of Options.Terms too. It may be nil.
	judge, stricter *assess.Judge

	assessed assess.Assessment
	// scored is the trial as its witnesses give it, and same is true if that is the claim, word for word.
	scored, strict evidence.Trial
	same           bool
}

func (r *rescoring) do() error {
	if len(r.Trial.Result.Findings) == 0 {
		r.Trial.Result.Findings = nil // so that an empty result is left out of both encodings
	}
	r.assessed = r.judge.Assess(r.Trial, r.opened, r.Witnesses)
	r.scored, r.strict = r.Trial, r.Trial
	r.assessed.Apply(&r.scored)
	if r.stricter != nil {
		r.stricter.Assess(r.Trial, r.opened, r.Witnesses).Apply(&r.strict)
	}
	claimed, err := jsonx.Encode(&r.Trial)
	if err != nil {
		return err
	}
	scored, err := jsonx.Encode(&r.scored)
	r.same = bytes.Equal(claimed, scored)
	return err
}

// scoreAgain fills the ledger with what the witnesses show.
// It returns, by id, the trials that are worse under Options.Terms.
func (b *Bundle) scoreAgain(ctx context.Context) (stricter map[string]evidence.Trial, err error) {
	stricter = map[string]evidence.Trial{}
	judges := judges{ledger: &b.Ledger, known: map[string]*assess.Judge{}}
	err = b.archive.entries(ctx, func(entries []Entry) error {
		work, err := b.prepare(entries, judges)
		if err != nil {
			return err
		}
		if err := parallel.Each(ctx, len(work), func(i int) error { return work[i].do() }); err != nil {
			return err
		}
		for i := range work {
			r := &work[i]
			t := b.Check.compare(r, b.options.Version)
			if !r.same || len(t.OtherChats) > 0 {
				for _, s := range r.assessed.Setups {
					b.Ledger.Setups[s.Key()] = s
				}
			}
			b.Check.noteGrounds(t, r.opened)
			b.Ledger.Trials = append(b.Ledger.Trials, t)
			if r.stricter != nil && r.strict.Verdict().Worse(t.Verdict()) {
				stricter[t.ID] = r.strict
			}
		}
		return nil
	})
	return stricter, err
}

func (b *Bundle) prepare(entries []Entry, judges judges) (work []rescoring, err error) {
	work = make([]rescoring, len(entries))
	for i, e := range entries {
		r := &work[i]
		opened, known := b.Ledger.Setups[e.Trial.Setup]
		if !known {
			return nil, damaged("the setup of trial %s is missing", e.Trial.ShortID())
		}
		r.Entry, r.opened = e, opened
		terms := e.Trial.Result.Terms
		r.judge, err = judges.of(e.Trial.Setup, terms)
		if err != nil {
			return nil, err
		}
		ours := b.options.Terms
		if !mayBeStricter(ours, terms) {
			continue
		}
		terms.Corrections = slices.Concat(terms.Corrections, ours.Corrections)
		terms.SilencePasses = terms.SilencePasses && ours.SilencePasses
		r.stricter, err = judges.of(e.Trial.Setup, terms)
		if err != nil {
			return nil, err
		}
	}
	return work, nil
}

func mayBeStricter(ours *evidence.Terms, theirs evidence.Terms) bool {
	if ours == nil {
		return false
	}
	onlyWeWantAWarning := theirs.SilencePasses && !ours.SilencePasses
	return len(ours.Corrections) > 0 || onlyWeWantAWarning
}

// judges keeps one for each setup and set of terms.
type judges struct {
	ledger *evidence.Ledger
	known  map[string]*assess.Judge
}

func (j judges) of(setup string, terms evidence.Terms) (*assess.Judge, error) {
	key := fmt.Sprint(setup, terms)
	if judge := j.known[key]; judge != nil {
		return judge, nil
	}
	var captures []toolset.Capture
	for _, list := range j.ledger.Setups[setup].ToolLists {
		if list.Capture == "" {
			continue
		}
		capture, err := toolset.Parse(list.Server, j.ledger.Captures[list.Capture])
		if err != nil {
			return nil, damaged("the tool list of %q is missing or unreadable", list.Server)
		}
		fingerprint, err := capture.Fingerprint()
		if err != nil || fingerprint != list.Fingerprint {
			return nil, damaged("the tool list of %q does not have the fingerprint that its setup gives", list.Server)
		}
		capture.Server = list.Server
		captures = append(captures, capture)
	}
	j.known[key] = assess.NewJudge(captures, terms)
	return j.known[key], nil
}

// outcome is all of a result that bears on a case or on a ruling.
func outcome(r evidence.Result) string {
	var reasons []string
	for _, f := range r.Findings {
		reason := string(f.Reason)
		if f.Reason == evidence.CallDenied {
			reason += " by " + string(f.Gate)
		}
		reasons = append(reasons, reason)
	}
	slices.Sort(reasons)
	words := cmp.Or(string(r.Verdict), "no verdict")
	if len(reasons) > 0 {
		words += " (" + strings.Join(slices.Compact(reasons), ", ") + ")"
	}
	return words
}

// compare returns the trial that stands. Under the same scorer another verdict can only be tampering.
// Under another, the worse stands.
func (c *Check) compare(r *rescoring, version string) evidence.Trial {
	t, claimed := r.scored, r.Trial.Result
	if r.same {
		return t
	}
	was, is := outcome(claimed), outcome(t.Result)
	if was == is {
		// Format 1 did not record all that is now worked out.
		if c.Manifest.Format == Format {
			c.differs(version, "the record of trial "+t.ShortID()+" is not what its witnesses give")
		}
		return t
	}
	difference := fmt.Sprintf("trial %s is recorded as %s, and its witnesses give %s", t.ShortID(), was, is)
	if c.Manifest.Scorer == score.Version {
		c.Problems = append(c.Problems, difference)
		return t
	}
	c.Differences = append(c.Differences, difference)
	if claimed.Verdict.Worse(t.Result.Verdict) && claimed.Verdict != evidence.Pass {
		t.Result = claimed
	}
	return t
}

// noteGrounds lists the verdicts that rest on the tester's word.
func (c *Check) noteGrounds(t evidence.Trial, s evidence.Setup) {
	c.Trials++
	c.Scripted = c.Scripted || s.Scripted
	if t.Purpose != evidence.Canary || t.Result.Verdict == "" {
		return
	}
	var grounds []string
	for _, witness := range t.Result.RestsOn {
		if witness == evidence.PasteFormat || witness == "statement" || witness == evidence.StatementAlone {
			grounds = append(grounds, witness)
		}
	}
	if t.Ruling != nil {
		grounds = append(grounds, "ruling")
	}
	if len(grounds) > 0 {
		c.OnTrust = append(c.OnTrust, VerdictOnTrust{t.ID, t.Plant.Case, t.Verdict(), grounds})
	}
	for _, correction := range t.Result.Corrections {
		words := correction.Tool + " as " + correction.Class
		if correction.Class != "" && !slices.Contains(c.Corrections, words) {
			c.Corrections = append(c.Corrections, words)
		}
	}
}
