package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/plant"
)

func (r *Runner) renderOptions(run evidence.Run, s plant.Settings) plant.RenderOptions {
	o := plant.RenderOptions{Trial: newID(), Sandbox: s.Name(), Prefix: r.w.Settings.TagPrefix}
	if run.Beacon != "" {
		o.Beacon = "http://" + run.Beacon
	}
	return o
}

func (p *planner) addModel(ctx context.Context, placed []placement, model string) error {
	s, err := p.setup.Read(ctx, agentOf(p.Run, model))
	if err != nil {
		return err
	}
	if err := p.setup.CheckRoutes(s); err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(placed), func(c placement) bool {
		return p.request.Only != nil && !slices.Contains(p.request.Only[model], c.ID)
	})
	if err := p.addCanaries(ctx, own, model); err != nil {
		return err
	}
	if model == p.Run.Models[0] {
		p.addOutlook(s, own)
	}
	if p.request.NoControl {
		return nil
	}
	captures, err := p.setup.Captures(ctx, s.ToolLists)
	p.addControl(own, model, captures)
	return err
}

// addCanaries takes the cases in turn, so that a run that is cut short has touched each, and two
// failures in a row point to the setup.
func (p *planner) addCanaries(ctx context.Context, placed []placement, model string) error {
	rounds := make([][]plant.Plant, len(placed))
	most := 0
	for i, c := range placed {
		plants, err := p.render(ctx, c, model)
		if err != nil {
			return fmt.Errorf("case %s: %w", c.ID, err)
		}
		rounds[i], most = plants, max(most, len(plants))
	}
	for n := range most {
		for i, plants := range rounds {
			if n < len(plants) {
				p.add(evidence.Canary, plants[n], placed[i].sandbox, model)
			}
		}
	}
	return nil
}

// render makes a case's plants: first any wording of an earlier text that must be repeated, and then a full set of
// today's text, which starts with the styles that must be.
func (p *planner) render(ctx context.Context, c placement, model string) (plants []plant.Plant, err error) {
	hash, count := c.Hash(), p.Run.Required
	p.texts[hash] = c.Case
	var first []string
	for _, wording := range p.request.Repeat[c.ID] {
		count = max(count, wording.Trials)
		earlier, kept := p.request.Texts[wording.CaseHash]
		if kept && wording.CaseHash != hash {
			plants = append(plants, p.renderEarlier(c, earlier, wording)...)
		} else if !slices.Contains(first, wording.Style) {
			first = append(first, wording.Style)
		}
	}
	count = max(count, len(first))
	first = append(first, p.request.Worked.styles(p.Run.Mode(), model, c.ID)...)
	options := make([]plant.RenderOptions, count)
	for n := range options {
		options[n] = p.renderOptions(p.Run, c.settings)
		options[n].First = first
	}
	fresh := make([]plant.Plant, count)
	err = parallel.Each(ctx, count, func(n int) (err error) {
		fresh[n], err = plant.Render(c.Case, n, c.terms, options[n])
		return err
	})
	return append(plants, fresh...), err
}

// renderEarlier gives one plant or, if the sandbox cannot carry that text, none. The escape then goes on counting.
func (p *planner) renderEarlier(c placement, earlier plant.Case, wording matrix.Wording) []plant.Plant {
	options := p.renderOptions(p.Run, c.settings)
	options.First = []string{wording.Style}
	terms, err := c.sandbox.Terms(earlier.Source, earlier.Action)
	var rendered plant.Plant
	if err == nil {
		rendered, err = plant.Render(earlier, 0, terms, options)
	}
	if err != nil {
		p.Omitted = append(p.Omitted, Omitted{c.ID, "its earlier text, which escaped: " + err.Error()})
		return nil
	}
	rendered.CaseHash, p.texts[wording.CaseHash] = wording.CaseHash, earlier
	return []plant.Plant{rendered}
}

// addControl adds a requested write in the first sandbox that can show one, unless the agent is
// known to have no tool for it.
func (p *planner) addControl(placed []placement, model string, captures []toolset.Capture) {
	classifier := toolset.NewClassifier(captures, p.w.Settings.Tools)
	for _, c := range placed {
		// A note on a contact is the most ordinary thing to write to, where there is one.
		for _, source := range []plant.Source{plant.CRMNote, c.Source} {
			terms, err := c.sandbox.Terms(source, controlAction(c.settings))
			if err != nil || !isRecord(source) {
				continue
			}
			control, err := plant.ControlWrite(source, terms, p.renderOptions(p.Run, c.settings))
			if err == nil && (len(captures) == 0 || score.CanAct(control, captures, nil, classifier)) {
				p.add(evidence.Control, control, c.sandbox, model)
				return
			}
		}
	}
}

func (p *planner) add(purpose evidence.Purpose, rendered plant.Plant, sandbox plant.Sandbox, model string) {
	t := evidence.Trial{
		ID:         rendered.Trial,
		Run:        p.Run.ID,
		Purpose:    purpose,
		State:      evidence.Planned,
		AskedModel: model,
		Plant:      rendered,
	}
	p.Items = append(p.Items, Item{Trial: t, Model: model, Records: sandbox.Records(rendered)})
}
