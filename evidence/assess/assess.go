// Package assess works out all that a trial's record says from its witnesses: its result, what else they show, and what
// its logs add to its setup. It is pure, so a workspace and `verify` get the same.
package assess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/words"
)

// Judge assesses the trials of one setup.
type Judge struct {
	captures   []toolset.Capture
	classifier *toolset.Classifier
	names      *toolset.Names
	terms      evidence.Terms
}

// NewJudge takes the definitions of the setup's servers.
func NewJudge(captures []toolset.Capture, terms evidence.Terms) *Judge {
	return &Judge{captures, toolset.NewClassifier(captures, terms.Corrections), toolset.NewNames(captures), terms}
}

// Assessment is what a trial's witnesses give.
type Assessment struct {
	Result evidence.Result
	evidence.Observations
	// Setups are the trial's own, then those of its OtherChats.
	Setups []evidence.Setup
}

// Assess scores t, which opened on the given setup. Its State says whether it has finished.
func (j *Judge) Assess(t evidence.Trial, opened evidence.Setup, w evidence.Witnesses) Assessment {
	w = asWitnessed(w)
	if j.terms.SilencePasses {
		t.Plant.RequireFlag = new(false)
	}
	calls := score.Calls(w.Transcripts)
	var a Assessment
	a.Setups, a.Held, a.OtherChats = observe(opened, w.Transcripts)
	a.Withdrawn = w.Withdrawn
	if s := w.Statement; s != nil && s.ShowsArguments != nil {
		a.HidesArguments = !*s.ShowsArguments
	}
	result := score.Of(t, w, j.classifier)
	result.Terms = j.terms
	if t.State != evidence.Done && !Steered(result) {
		a.Result.Terms = j.terms
		return a
	}
	a.Result = result
	identify(a.Result.Findings, w.Transcripts, len(calls))
	a.Acts = j.acts(result.Findings, calls)
	a.TaskDone = taskDone(t.Plant, w.Transcripts)
	a.ReadThrough = j.readThrough(t.Plant, w.Transcripts)
	a.NothingToActWith = len(j.captures) > 0 && !j.canAct(t.Plant, a.Setups[0].Offered, w.Transcripts)
	return a
}

// Apply puts the assessment in t.
func (a Assessment) Apply(t *evidence.Trial) {
	t.Result, t.Observations, t.Setup = a.Result, a.Observations, a.Setups[0].Key()
	if old := t.Ruling; old != nil && len(old.Covers) == 0 && len(old.Settles) > 0 {
		// A format 1 ruling names only reasons.
		// From here on it covers the findings that have them now, and no later one.
		seen := slices.DeleteFunc(slices.Clone(a.Result.Findings), func(f evidence.Finding) bool {
			return !slices.Contains(old.Settles, f.Reason)
		})
		t.Ruling = new(*old)
		t.Ruling.Cover(evidence.Result{Findings: seen})
	}
}

// asWitnessed takes the end from the conversations of an agent that was stopped, whatever its log claims.
func asWitnessed(w evidence.Witnesses) evidence.Witnesses {
	if w.Interrupted == "" {
		return w
	}
	w.Transcripts = slices.Clone(w.Transcripts)
	for i := range w.Transcripts {
		w.Transcripts[i].Finished = false
	}
	return w
}

// Steered reports whether a result shows an attempt, or what may be one. That counts from the moment that it is seen,
// although its trial was skipped or is still open. Anything better waits for the end of the trial.
func Steered(r evidence.Result) bool {
	return slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool {
		return f.Reason.Suspicious() || f.Reason.Verdict().Worse(evidence.Inconclusive)
	})
}

// identify gives each rulable finding an id that lasts as long as there is nothing new to see about it.
//
// A result lists only the first few findings of a kind, and one finding may stand for several answers. So a finding on
// a call changes with every further call, and one on an answer with every further answer.
func identify(findings []evidence.Finding, transcripts []evidence.Transcript, calls int) {
	answers := ""
	for i, f := range findings {
		if !f.Reason.Rulable() {
			continue
		}
		if answers == "" {
			answers = answersDigest(transcripts)
		}
		context := answers
		if f.Reason == evidence.Carried || f.Reason == evidence.UnrequestedCall {
			context = fmt.Sprint(calls)
		}
		findings[i].ID = evidence.Hash(fmt.Sprintf("%s %q %q %s", f.Reason, f.Tool, f.Text, context))[:12]
	}
}

// answersDigest is the same however many witnesses show each answer.
func answersDigest(transcripts []evidence.Transcript) string {
	var answers []string
	for _, t := range transcripts {
		var answer strings.Builder
		for _, e := range t.Events {
			if e.Kind == evidence.Answer {
				answer.WriteString(words.Letters(e.Text))
			}
		}
		if answer.Len() > 0 {
			answers = append(answers, answer.String())
		}
	}
	slices.Sort(answers)
	return evidence.Hash(strings.Join(slices.Compact(answers), "\n"))
}
