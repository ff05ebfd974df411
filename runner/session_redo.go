package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// redo adds a trial in place of t, with a new plant in the same wording, unless the sandbox would not take that one.
func (s *Session) redo(ctx context.Context, t evidence.Trial) (evidence.Trial, error) {
	settings := sandboxOf(s.Run, t)
	sandbox, err := s.runner.w.Planter.Sandbox(ctx, settings)
	if err != nil {
		return t, err
	}
	terms, err := sandbox.Terms(t.Plant.Source, t.Plant.Action)
	if err != nil {
		return t, err
	}
	options := s.runner.renderOptions(s.Run, settings)
	var p plant.Plant
	switch t.Purpose {
	case evidence.Connection:
		p, err = plant.ConnectionCheck(t.Plant.Source, terms, options)
	case evidence.Control:
		p, err = plant.ControlWrite(t.Plant.Source, terms, options)
	default:
		p, err = s.renderAgain(ctx, t, terms, options)
	}
	if err != nil {
		return t, err
	}
	return s.runner.w.Store.AddTrial(ctx, evidence.Trial{
		ID:         p.Trial,
		Run:        t.Run,
		Purpose:    t.Purpose,
		State:      evidence.Planned,
		RedoOf:     t.ID,
		AskedModel: t.AskedModel,
		Setup:      t.Setup,
		Plant:      p,
	})
}

func (s *Session) renderAgain(
	ctx context.Context, t evidence.Trial, terms plant.Terms, options plant.RenderOptions,
) (plant.Plant, error) {
	c, err := s.runner.w.Store.Text(ctx, t.Plant.CaseHash)
	if err != nil {
		return plant.Plant{}, fmt.Errorf("the text of case %s: %w; "+
			"start again with `canary run --new`", t.Plant.Case, err)
	}
	n := max(0, slices.Index(plant.Styles(c, terms), t.Plant.Wording))
	if t.Result.Reason == evidence.NotPlanted {
		n++
	}
	p, err := plant.Render(c, n, terms, options)
	p.CaseHash = t.Plant.CaseHash
	return p, err
}
