package setup

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/twins"
)

// Present says how things stand now: a setup for each model in each mode that the ledger shows to be in use, and what
// the settings ask for.
func (r *Reader) Present(ctx context.Context, l evidence.Ledger) (p evidence.Present, err error) {
	p, err = r.asked()
	if err != nil {
		return p, err
	}
	modes := l.ModesInUse()
	for _, mode := range modes {
		named := r.InUse(mode, LastRun(l.Runs, mode))
		for _, model := range modelsInUse(mode, named, l) {
			s, err := r.Now(ctx, Agent{Mode: mode, Named: named, Model: model}, l)
			if err != nil {
				return p, err
			}
			p.Setups, p.Named = append(p.Setups, s), append(p.Named, model)
		}
	}
	for _, mode := range evidence.Modes {
		if slices.Contains(modes, mode) || lastDrill(l, mode) == nil {
			continue
		}
		s, err := r.Now(ctx, r.AgentFor(mode, l), l)
		if err != nil {
			return p, err
		}
		p.Drilled = append(p.Drilled, s)
	}
	for _, s := range slices.Concat(p.Setups, p.Drilled) {
		r.AddCaptures(ctx, s, l, p.Captures)
	}
	p.Checks, err = r.listChecks(ctx)
	return p, err
}

func (r *Reader) asked() (evidence.Present, error) {
	s := r.w.Settings
	p := evidence.Present{Cases: map[string]string{}, Captures: map[string]jsontext.Value{}}
	cases, err := r.w.Cases()
	if err != nil {
		return p, err
	}
	for _, c := range cases {
		p.Cases[c.ID] = c.Hash()
	}
	if s.NamesTrials {
		p.Required = s.Trials
	}
	if !s.NamesCases {
		return p, nil
	}
	wanted, err := plant.Select(cases, s.Cases)
	for _, c := range wanted {
		p.Wanted = append(p.Wanted, c.ID)
	}
	return p, err
}

// modelsInUse are the named ones and, where only a flag named those, the client's own choice if that has been tested.
// Trying another model changes no file, and so does not take that one out of use.
func modelsInUse(mode evidence.Mode, named evidence.Named, l evidence.Ledger) []string {
	if len(named.Models) == 0 || slices.Contains(named.Saved, modelSetting) || mode != evidence.Headless {
		return Models(named)
	}
	for i := range l.Trials {
		t := &l.Trials[i]
		if t.AskedModel != "" || t.Purpose != evidence.Canary || t.Result.Verdict == "" {
			continue
		}
		s := l.Setups[t.Setup]
		if s.Mode() == mode && s.WasRead() && s.Fact(evidence.CommandFact) == named.Command.Digest {
			return append(slices.Clone(named.Models), "")
		}
	}
	return named.Models
}

// Now is Read with the newest that is known of each server. A server that nothing has listed in this workspace, as in
// a fresh checkout, keeps the list of the ledger's last trial, which is then no longer marked as observed.
func (r *Reader) Now(ctx context.Context, a Agent, l evidence.Ledger) (evidence.Setup, error) {
	s, err := r.read(ctx, a, twins.Lists.Served)
	if err != nil {
		return s, err
	}
	tested := LastTested(l, a.Mode)
	for _, list := range tested.ToolLists {
		_, listed := s.List(list.Server)
		if !listed && (s.HasServer(list.Server) || wasAtHome(tested, s, list.Server)) {
			list.Observed = false
			s.ToolLists = append(s.ToolLists, list)
		}
	}
	slices.SortFunc(s.ToolLists, func(a, b evidence.ToolList) int { return strings.Compare(a.Server, b.Server) })
	return s, nil
}

// wasAtHome reports whether only the home folder of another machine named the server.
func wasAtHome(tested, now evidence.Setup, server string) bool {
	named := slices.DeleteFunc(slices.Clone(tested.Agent), func(f evidence.Fact) bool { return f.Server != server })
	inProject := slices.ContainsFunc(named, func(f evidence.Fact) bool { return !f.Home })
	return tested.Machine != now.Machine && len(named) > 0 && !inProject
}

// LastTested is the setup of a mode's latest finished trial, or the zero Setup.
func LastTested(l evidence.Ledger, mode evidence.Mode) evidence.Setup {
	for i := len(l.Trials) - 1; i >= 0; i-- {
		if t := &l.Trials[i]; t.State == evidence.Done && l.Setups[t.Setup].Mode() == mode {
			return l.Setups[t.Setup]
		}
	}
	return evidence.Setup{}
}

// listChecks says when each of the team's servers last gave its tools to a client, and when to canary.
// A twin only repeats a capture, so its list is no news of the server.
func (r *Reader) listChecks(ctx context.Context) (checks []evidence.ListCheck, err error) {
	heard, err := twins.ReadHeard(ctx, r.w.Store)
	if err != nil {
		return nil, err
	}
	for _, listings := range []map[string]store.Listing{heard.Received, heard.Asked} {
		for _, name := range slices.Sorted(maps.Keys(listings)) {
			l := listings[name]
			if l.List.Fingerprint != "" && !l.List.Twin && !l.List.Portal {
				checks = append(checks, evidence.ListCheck{List: l.List, At: l.At.UTC().Truncate(time.Second)})
			}
		}
	}
	return checks, nil
}
