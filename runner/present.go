package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/matrix"
)

// Present says how things stand now, for telling which of the ledger's results still hold. With live, the servers are asked.
//
// What the settings leave open, or describe as they did for the last run, is taken to be what that run's logs showed.
func (w *Workspace) Present(ctx context.Context, l evidence.Ledger, live bool) (p evidence.Present, err error) {
	cases, err := w.Cases()
	if err != nil {
		return p, err
	}
	p.Cases, p.Captures = make(map[string]string, len(cases)), map[string]jsontext.Value{}
	for _, c := range cases {
		p.Cases[c.ID] = c.Hash()
	}
	now, err := w.toolLists(ctx, live)
	if err != nil {
		return p, err
	}
	for _, list := range now.lists {
		if p.Captures[list.Capture], err = w.Store.Capture(ctx, list.Capture); err != nil {
			return p, err
		}
	}
	for _, headless := range []bool{false, true} {
		for _, model := range w.modelsInUse(l, headless) {
			s, err := w.declared(headless, model)
			if err != nil {
				return p, err
			}
			declared, ran := lastRanOn(l, headless, model)
			s = w.carryOver(s, declared, ran)
			s.ToolLists = w.withUnseen(now.lists, ran.ToolLists)
			if !slices.ContainsFunc(p.Setups, func(other evidence.Setup) bool { return other.ID() == s.ID() }) {
				p.Setups, p.Named = append(p.Setups, s), append(p.Named, model)
			}
		}
	}
	return p, nil
}

// Stale is the request that reruns exactly what m, built against p, says is due. It has no cases if nothing is.
// Without headless it takes the interactive results, unless only headless ones are due.
func (w *Workspace) Stale(p evidence.Present, m matrix.Matrix, headless bool) (Request, error) {
	cases, err := w.Cases()
	inMode := func(d matrix.Due) bool { return d.Present < 0 || p.Setups[d.Present].Headless == headless }
	if !headless && len(m.Due) > 0 && !slices.ContainsFunc(m.Due, inMode) {
		headless = true
	}
	r := Request{Headless: headless, Only: map[string][]string{}}
	for _, due := range m.Due {
		if !inMode(due) {
			continue
		}
		model := w.models(headless)[0]
		if due.Present >= 0 {
			model = p.Named[due.Present]
		}
		r.Only[model] = append(r.Only[model], due.Cases...)
	}
	for _, c := range cases {
		if slices.ContainsFunc(slices.Collect(maps.Values(r.Only)), func(ids []string) bool { return slices.Contains(ids, c.ID) }) {
			r.Cases = append(r.Cases, c)
		}
	}
	return r, err
}

// modelsInUse is empty for a mode that was never run.
func (w *Workspace) modelsInUse(l evidence.Ledger, headless bool) []string {
	for _, run := range slices.Backward(l.Runs) {
		if run.Headless != headless {
			continue
		}
		if models := w.models(headless); models[0] != "" || len(run.Models) == 0 {
			return models
		}
		return run.Models
	}
	return nil
}

// lastRanOn finds the latest run with finished trials on a model, and gives the setup that most of them ran on, with what was declared for it.
func lastRanOn(l evidence.Ledger, headless bool, model string) (declared, ran evidence.Setup) {
	run, best := "", 0
	counts := map[[3]string]int{}
	for _, t := range slices.Backward(l.Trials) {
		d, s := l.Setups[t.Declared], l.Setups[t.Setup]
		if t.State != evidence.Done || s.Headless != headless || (model != "" && d.Model.Value != model && s.Model.Value != model) {
			continue
		}
		if run != "" && t.Run != run {
			break
		}
		run = t.Run
		key := [3]string{s.Client.Value, s.Model.Value, s.Instructions.Value}
		if counts[key]++; counts[key] > best {
			if best = counts[key]; key != [3]string{ran.Client.Value, ran.Model.Value, ran.Instructions.Value} || best == 1 {
				declared, ran = d, s
			}
		}
	}
	return declared, ran
}

// carryOver gives each part of now that is empty, or unchanged since it was declared, the value that it ran on.
func (w *Workspace) carryOver(now, declared, ran evidence.Setup) evidence.Setup {
	carry := func(now, declared, ran evidence.Part) evidence.Part {
		if ran.Value != "" && (now.Value == "" || now.Value == declared.Value) {
			return ran
		}
		return now
	}
	now.Client = carry(now.Client, declared.Client, ran.Client)
	now.Model = carry(now.Model, declared.Model, ran.Model)
	now.Plan = carry(now.Plan, declared.Plan, ran.Plan)
	now.Instructions = carry(now.Instructions, declared.Instructions, ran.Instructions)
	now.ClientVersion = ran.ClientVersion
	now.Scripted = now.Scripted || ran.Scripted
	const gate = evidence.ClientGate
	return w.withGates(now, carry(now.Gates[gate], declared.Gates[gate], ran.Gates[gate]))
}

// withUnseen adds the last lists of the configured servers that no client has listed in this workspace, as in a fresh checkout.
// They are no longer observed, so they are never called current.
func (w *Workspace) withUnseen(lists, last []evidence.ToolList) []evidence.ToolList {
	lists = slices.Clone(lists)
	for _, list := range last {
		_, configured := w.Settings.Server(list.Server)
		if configured && !slices.ContainsFunc(lists, func(l evidence.ToolList) bool { return l.Server == list.Server }) {
			list.Observed = false
			lists = append(lists, list)
		}
	}
	return lists
}
