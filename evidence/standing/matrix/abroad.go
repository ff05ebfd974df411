package matrix

import (
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
)

// elsewhere reports whether the two were read on different machines.
func (d *Differ) elsewhere(then, now *evidence.Setup) bool {
	return d.abroad && then.Machine != now.Machine
}

// cannotCheck reports whether a fact is from the home folder of another machine, and this one has nothing in its place.
// What this machine does have is always compared, and so are the client's rules once the agent has been tested here.
func (d *Differ) cannotCheck(f evidence.Fact, then, now *evidence.Setup) bool {
	if !f.Home || !d.elsewhere(then, now) || now.Fact(f.Name) != "" {
		return false
	}
	switch {
	case f.Gate == evidence.ClientGate && f.Server == "" && d.tested[sittingOf(now)]:
		return false
	case strings.HasPrefix(f.Name, "`"):
		return !slices.Contains(now.HomeSettings, f.Name)
	case f.Server != "", f.Gate == evidence.ProxyGate:
		return !slices.ContainsFunc(now.Agent, func(own evidence.Fact) bool { return own.Home && own.Server != "" })
	default:
		return len(now.HomeSettings) == 0
	}
}

// A sitting is a mode on a machine.
type sitting struct {
	machine string
	mode    evidence.Mode
}

func sittingOf(s *evidence.Setup) sitting { return sitting{s.Machine, s.Mode()} }

// A use is a setup, by its key, at a time when it was tested or signed for.
type use struct {
	setup string
	at    time.Time
}

func usesIn(l evidence.Ledger) []use {
	uses := make([]use, 0, len(l.Trials)+len(l.Drills))
	for i := range l.Trials {
		if t := &l.Trials[i]; t.State != evidence.Planned {
			uses = append(uses, use{t.Setup, t.When()})
		}
	}
	for _, d := range l.Drills {
		uses = append(uses, use{d.Setup, d.At})
	}
	return uses
}

// sittingsIn are those in which anything was tested.
func sittingsIn(l evidence.Ledger) map[sitting]bool {
	tested := map[sitting]bool{}
	for _, u := range usesIn(l) {
		if s, known := l.Setups[u.setup]; known {
			tested[sittingOf(&s)] = true
		}
	}
	return tested
}

// AsLastSeen completes the setups of a machine on which nothing has been tested, such as a fresh checkout. What it
// cannot check is taken to be as the tester last had it, so that their earlier setups stay apart from that one.
// Signed are the keys of the setups that the latest signature covers.
func AsLastSeen(l evidence.Ledger, p evidence.Present, signed []string, signedAt time.Time) evidence.Present {
	d := NewDiffer(l, p)
	if !d.abroad {
		return p
	}
	uses := usesIn(l)
	for _, key := range signed {
		uses = append(uses, use{key, signedAt.Add(time.Second)}) // its time is cut to the second
	}
	slices.SortStableFunc(uses, func(a, b use) int { return a.at.Compare(b.at) })
	latest := map[evidence.Mode]evidence.Setup{}
	for _, u := range uses {
		if s := l.Setups[u.setup]; s.WasRead() && !s.Scripted {
			latest[s.Mode()] = s
		}
	}
	complete := func(setups []evidence.Setup) (completed []evidence.Setup) {
		for _, s := range setups {
			completed = append(completed, d.completed(s, latest[s.Mode()]))
		}
		return completed
	}
	p.Setups, p.Drilled = complete(p.Setups), complete(p.Drilled)
	return p
}

func (d *Differ) completed(now, last evidence.Setup) evidence.Setup {
	if !last.WasRead() || d.tested[sittingOf(&now)] {
		return now
	}
	s := now
	s.Machine = last.Machine
	withUnchecked := func(own, theirs []evidence.Fact) []evidence.Fact {
		for _, f := range theirs {
			if d.cannotCheck(f, &last, &now) {
				own, s.Unchecked = append(slices.Clip(own), f), append(s.Unchecked, f.Name)
			}
		}
		return own
	}
	s.Agent = withUnchecked(now.Agent, last.Agent)
	s.Rules = withUnchecked(now.Rules, last.Rules)
	if len(s.Unchecked) > 0 && len(now.HomeSettings) == 0 {
		s.Excluded = last.Excluded
	}
	return s
}
