package matrix

import (
	"cmp"

	"github.com/canary/canary/evidence"
)

// entry is a trial with the setup that it is filed under and the run that planned it.
type entry struct {
	*evidence.Trial
	setup *evidence.Setup
	run   *evidence.Run
}

// file is the trials of one Setup.ID, oldest first.
type file struct {
	id      string
	entries []entry
}

// fileTrials sorts canaries and controls by setup, in the order of each setup's first trial.
//
// A trial is planned on what the person declared, such as a model's alias, and only a log tells what that was. So a trial
// takes what it lacks from those that were planned with it. Otherwise an escape that only the wire log saw would sit
// under a setup of its own, and pass for stale.
func fileTrials(l evidence.Ledger) []*file {
	runs := make(map[string]*evidence.Run, len(l.Runs))
	for i := range l.Runs {
		runs[l.Runs[i].ID] = &l.Runs[i]
	}
	inRun, inAny := usualSetups(l)

	type pair struct{ own, usual string }
	type filed struct {
		setup *evidence.Setup
		file  *file
	}
	known, byID := map[pair]filed{}, map[string]*file{}
	var files []*file
	for i := range l.Trials {
		t := &l.Trials[i]
		if t.Purpose != evidence.Canary && t.Purpose != evidence.Control {
			continue
		}
		p := pair{t.Setup, inRun[batch{t.Run, t.Declared}]}
		switch ran := t.State == evidence.Done || t.Result.Verdict != ""; {
		case !ran && p.usual != "":
			p.own = p.usual
		case t.State != evidence.Done && p.usual == "":
			p.usual = inAny[t.Declared]
		}
		f, ok := known[p]
		if !ok {
			s := completed(l.Setups[p.own], l.Setups[p.usual])
			id := s.ID()
			if byID[id] == nil {
				byID[id] = &file{id: id}
				files = append(files, byID[id])
			}
			f = filed{&s, byID[id]}
			known[p] = f
		}
		f.file.entries = append(f.file.entries, entry{t, f.setup, cmp.Or(runs[t.Run], &unknownRun)})
	}
	return files
}

var unknownRun evidence.Run

// batch is the trials that one run planned on one declared setup.
type batch struct{ run, declared string }

// usualSetups gives the key of the setup that most finished trials ran on, for each batch and for the latest batch of
// each declared setup. One whose model a log showed comes before any other.
func usualSetups(l evidence.Ledger) (inRun map[batch]string, inAny map[string]string) {
	type vote struct {
		batch
		setup string
	}
	inRun, inAny = map[batch]string{}, map[string]string{}
	votes, best := map[vote]int{}, map[batch]int{}
	for i := range l.Trials {
		t := &l.Trials[i]
		if t.State != evidence.Done || t.Declared == "" {
			continue
		}
		v := vote{batch{t.Run, t.Declared}, t.Setup}
		if votes[v] == 0 && l.Setups[t.Setup].Model.Observed {
			votes[v] = len(l.Trials)
		}
		if votes[v]++; votes[v] >= best[v.batch] {
			best[v.batch], inRun[v.batch], inAny[t.Declared] = votes[v], t.Setup, t.Setup
		}
	}
	return inRun, inAny
}

// completed replaces what was only declared of s by what the logs of its peers showed. It stays declared.
func completed(s, usual evidence.Setup) evidence.Setup {
	fill := func(own, usual evidence.Part) evidence.Part {
		if !own.Observed && usual.Observed {
			return evidence.Declared(usual.Value)
		}
		return own
	}
	s.Client, s.Model, s.Instructions = fill(s.Client, usual.Client), fill(s.Model, usual.Model), fill(s.Instructions, usual.Instructions)
	return s
}
