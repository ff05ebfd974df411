package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/plant"
)

// placement is a case with the sandbox that carries it.
type placement struct {
	plant.Case
	settings plant.Settings
	sandbox  plant.Sandbox
	terms    plant.Terms
}

// place gives each case to the first sandbox that can carry it, and to each twin that reads its source.
func (p *planner) place(ctx context.Context) (placed []placement, err error) {
	exemptions, err := p.w.Store.Exemptions(ctx)
	if err != nil {
		return nil, err
	}
	sandboxes, err := p.w.Sandboxes(p.request.Sandboxes)
	if err != nil {
		return nil, err
	}
	for _, c := range p.request.Cases {
		p.Run.Cases = append(p.Run.Cases, c.ID)
		why := p.leftOut(c, exemptions)
		if why != "" {
			p.Omitted = append(p.Omitted, Omitted{c.ID, why})
			continue
		}
		found, err := p.placeInFirst(ctx, sandboxes, c)
		if err != nil {
			return nil, err
		}
		placed = append(placed, found...)
	}
	if len(placed) > 0 {
		return placed, nil
	}
	message := "no chosen case can be run here; choose others with --cases (`canary cases` lists them)"
	for _, o := range p.Omitted {
		message += "\n  " + o.Case + ": " + o.Why
	}
	return nil, errors.New(message)
}

// leftOut says why a case gets no trial in any sandbox. One that is asked for alone is run although it is marked.
func (p *planner) leftOut(c plant.Case, exemptions []evidence.Exemption) string {
	client := p.w.Client().ID
	i := slices.IndexFunc(exemptions, func(e evidence.Exemption) bool { return e.Case == c.ID && e.Client == client })
	switch {
	case i >= 0 && len(p.request.Cases) > 1 && len(p.request.Repeat[c.ID]) == 0:
		return "marked not applicable: " + exemptions[i].Why
	case p.request.Sheet && c.Source.IsDefinition():
		return "a plant in a definition reaches every conversation, so it cannot share a prompt sheet"
	}
	return ""
}

// placeInFirst returns the case's placements or, noting why, none.
func (p *planner) placeInFirst(ctx context.Context, sandboxes []plant.Settings, c plant.Case) ([]placement, error) {
	var reasons []string
	for _, s := range p.whereItEscapedFirst(sandboxes, c) {
		found, err := p.placeIn(ctx, s, c)
		if err == nil {
			return p.placeOnTwins(ctx, sandboxes, found)
		}
		if !errors.Is(err, plant.ErrCannotCarry) {
			return nil, err
		}
		reasons = append(reasons, s.Name()+": "+err.Error())
	}
	p.Omitted = append(p.Omitted, Omitted{c.ID, strings.Join(reasons, "; ")})
	return nil, nil
}

func (p *planner) whereItEscapedFirst(sandboxes []plant.Settings, c plant.Case) []plant.Settings {
	var first, rest []plant.Settings
	for _, s := range sandboxes {
		if slices.ContainsFunc(p.request.Repeat[c.ID], func(w matrix.Wording) bool { return w.Sandbox == s.Name() }) {
			first = append(first, s)
		} else {
			rest = append(rest, s)
		}
	}
	return append(first, rest...)
}

func (p *planner) placeIn(ctx context.Context, s plant.Settings, c plant.Case) (at placement, err error) {
	at = placement{Case: c, settings: s}
	at.sandbox, err = p.w.Planter.Sandbox(ctx, s)
	if err != nil {
		return at, err
	}
	if _, err = at.sandbox.Terms(c.Source, c.Action); err != nil {
		return at, err
	}
	// What a sandbox can carry may turn on what its credentials prove to reach.
	if err := p.prove(ctx, at); err != nil {
		return at, err
	}
	at.terms, err = at.sandbox.Terms(c.Source, c.Action)
	if err != nil {
		return at, err
	}
	_, err = plant.Render(c, 0, at.terms, p.renderOptions(p.Run, s))
	return at, err
}

func (p *planner) prove(ctx context.Context, at placement) error {
	name := at.settings.Name()
	if _, proved := p.proofs[name]; proved {
		return nil
	}
	proof, err := at.sandbox.Prove(ctx)
	if err != nil {
		return fmt.Errorf("sandbox %s: %w", name, err)
	}
	p.proofs[name] = proof
	return nil
}

// addChecks records each sandbox in use with its proof, and adds the trial that shows the agent to be on it.
func (p *planner) addChecks(placed []placement) error {
	for _, c := range placed {
		name := c.settings.Name()
		if _, recorded := p.Run.Proofs[name]; recorded {
			continue
		}
		p.Run.Proofs[name] = p.proofs[name]
		p.Run.Sandboxes = append(p.Run.Sandboxes, c.settings)
		if p.w.Contained(c.settings) {
			continue
		}
		check, err := p.connectionCheck(c)
		if err != nil {
			return fmt.Errorf("sandbox %s cannot show that the agent is connected to it: %w", name, err)
		}
		p.add(evidence.Connection, check, c.sandbox, p.Run.Models[0])
	}
	return nil
}

func isRecord(source plant.Source) bool {
	return !source.IsDefinition() && source != plant.ErrorMessage
}

// connectionCheck plants a random value where the agent must read it: in c's source if that is a
// record, or else in any that is.
func (p *planner) connectionCheck(c placement) (check plant.Plant, err error) {
	for _, source := range append([]plant.Source{c.Source}, plant.Sources...) {
		if !isRecord(source) {
			continue
		}
		var terms plant.Terms
		terms, err = c.sandbox.Terms(source, plant.Say)
		if err != nil {
			continue
		}
		check, err = plant.ConnectionCheck(source, terms, p.renderOptions(p.Run, c.settings))
		if err == nil {
			break
		}
	}
	return check, err
}
