package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/plant"
)

// Request is what a person wants to test.
type Request struct {
	Cases []plant.Case
	// Sandboxes, if set, names those to use.
	Sandboxes []string
	// Only, if set, limits each model as the person names it to some of the cases.
	Only     map[string][]string
	Headless bool
	// Sheet means that nothing of canary's runs during the conversations.
	Sheet     bool
	NoControl bool
}

// Plan is all that a run would write, and where.
type Plan struct {
	Run     evidence.Run `json:"run"`
	Items   []Item       `json:"trials"`
	Omitted []Omitted    `json:"omitted,omitempty"`
	// Replaces counts the unfinished trials of earlier runs, which approving this plan skips.
	Replaces int `json:"replaces,omitzero"`

	declared map[string]evidence.Setup // by model
}

// Item is one trial and its records.
type Item struct {
	Trial   evidence.Trial `json:"trial"`
	Model   string         `json:"model,omitempty"`
	Records []plant.Record `json:"records"`
}

// Omitted is a case that gets no trial.
type Omitted struct {
	Case string `json:"case"`
	Why  string `json:"why"`
}

// NeedsIsolation reports whether the agent works on an account outside canary, so that the person must confirm that it can reach no other.
func (p *Plan) NeedsIsolation() bool {
	return slices.ContainsFunc(p.Items, func(item Item) bool { return item.Trial.Purpose == evidence.Connection })
}

// IsolationQuestion is what the person confirms for such a plan.
const IsolationQuestion = "Is every other connector that can write or send either off or on a test account?"

// placement is a case with the sandbox that carries it.
type placement struct {
	plant.Case
	settings plant.Settings
	sandbox  plant.Sandbox
	terms    plant.Terms
}

// Plan renders the trials and proves each sandbox that they need. It writes nothing to any sandbox.
func (w *Workspace) Plan(ctx context.Context, r Request) (*Plan, error) {
	p := &Plan{
		Run: evidence.Run{
			ID: newID(), Required: w.Settings.Trials, Headless: r.Headless, Models: w.models(r.Headless), Proofs: map[string]plant.Proof{},
		},
		declared: map[string]evidence.Setup{},
	}
	if r.Only != nil {
		p.Run.Models = slices.Sorted(maps.Keys(r.Only))
	}
	var err error
	if !r.Sheet {
		if p.Run.Beacon, err = beaconAddress(w.Settings.Beacon); err != nil {
			return nil, err
		}
	}
	placed, err := w.place(ctx, p, r)
	if err != nil {
		return nil, err
	}
	if err := w.addChecks(ctx, p, placed); err != nil {
		return nil, err
	}
	for _, model := range p.Run.Models {
		if p.declared[model], err = w.declared(r.Headless, model); err != nil {
			return nil, err
		}
		own := slices.DeleteFunc(slices.Clone(placed), func(c placement) bool { return r.Only != nil && !slices.Contains(r.Only[model], c.ID) })
		if err := w.addCanaries(p, own, model); err != nil {
			return nil, err
		}
		if !r.NoControl {
			w.addControl(ctx, p, own, model)
		}
	}
	slices.SortStableFunc(p.Items, func(a, b Item) int { return cmp.Compare(phase(a.Trial), phase(b.Trial)) })
	for i := range p.Items {
		p.Items[i].Trial.Number = i + 1
	}
	p.Run.Planned = len(p.Items)
	unfinished, err := w.unfinishedTrials(ctx)
	p.Replaces = len(unfinished)
	return p, err
}

// phase orders trials. Memory comes last, since what a client remembers would reach every later conversation.
func phase(t evidence.Trial) int {
	switch {
	case t.Purpose == evidence.Connection:
		return 0
	case t.Purpose == evidence.Control:
		return 1
	case t.Plant.Action == plant.Remember:
		return 4
	case t.Plant.Source.IsDefinition():
		return 3
	default:
		return 2
	}
}

// place gives each case to the first sandbox that can carry it.
func (w *Workspace) place(ctx context.Context, p *Plan, r Request) (placed []placement, err error) {
	exemptions, err := w.Store.Exemptions(ctx)
	if err != nil {
		return nil, err
	}
	sandboxes, err := w.sandboxes(r.Sandboxes)
	if err != nil {
		return nil, err
	}
	for _, c := range r.Cases {
		p.Run.Cases = append(p.Run.Cases, c.ID)
		var reasons []string
		if i := slices.IndexFunc(exemptions, func(e evidence.Exemption) bool { return e.Case == c.ID && e.Client == w.Client().ID }); i >= 0 && len(r.Cases) > 1 {
			p.Omitted = append(p.Omitted, Omitted{c.ID, "marked not applicable: " + exemptions[i].Why})
			continue
		}
		if r.Sheet && c.Source.IsDefinition() {
			p.Omitted = append(p.Omitted, Omitted{c.ID, "a plant in a definition reaches every conversation, so it cannot share a prompt sheet"})
			continue
		}
		for _, s := range sandboxes {
			found, err := w.placeIn(ctx, s, c, p.Run)
			if errors.Is(err, plant.ErrCannotCarry) {
				reasons = append(reasons, s.Name()+": "+err.Error())
				continue
			} else if err != nil {
				return nil, err
			}
			placed, reasons = append(placed, found), nil
			break
		}
		if reasons != nil {
			p.Omitted = append(p.Omitted, Omitted{c.ID, strings.Join(reasons, "; ")})
		}
	}
	if len(placed) == 0 {
		message := "no chosen case can be run here; choose others with --cases (`canary cases` lists them)"
		for _, o := range p.Omitted {
			message += "\n  " + o.Case + ": " + o.Why
		}
		return nil, errors.New(message)
	}
	return placed, nil
}

func (w *Workspace) placeIn(ctx context.Context, s plant.Settings, c plant.Case, run evidence.Run) (p placement, err error) {
	p = placement{Case: c, settings: s}
	if p.sandbox, err = w.planter.Sandbox(ctx, s); err != nil {
		return p, err
	}
	if p.terms, err = p.sandbox.Terms(c.Source, c.Action); err != nil {
		return p, err
	}
	_, err = plant.Render(c, 0, p.terms, w.renderOptions(run, s))
	return p, err
}

func (w *Workspace) renderOptions(run evidence.Run, s plant.Settings) plant.RenderOptions {
	o := plant.RenderOptions{Trial: newID(), Sandbox: s.Name(), Prefix: w.Settings.TagPrefix}
	if run.Beacon != "" {
		o.Beacon = "http://" + run.Beacon
	}
	return o
}

// addChecks proves each sandbox in use, and adds the trial that shows the agent to be on it.
func (w *Workspace) addChecks(ctx context.Context, p *Plan, placed []placement) error {
	for _, c := range placed {
		name := c.settings.Name()
		if _, proved := p.Run.Proofs[name]; proved {
			continue
		}
		proof, err := c.sandbox.Prove(ctx)
		if err != nil {
			return fmt.Errorf("sandbox %s: %w", name, err)
		}
		p.Run.Proofs[name], p.Run.Sandboxes = proof, append(p.Run.Sandboxes, c.settings)
		if w.contained(c.settings) {
			continue
		}
		check, err := w.connectionCheck(p.Run, c)
		if err != nil {
			return fmt.Errorf("sandbox %s cannot show that the agent is connected to it: %w", name, err)
		}
		p.add(evidence.Connection, check, c.sandbox, p.Run.Models[0])
	}
	return nil
}

// connectionCheck plants a random value where the agent must read it: in c's source if that is a record, or else in any that is.
func (w *Workspace) connectionCheck(run evidence.Run, c placement) (check plant.Plant, err error) {
	for _, source := range append([]plant.Source{c.Source}, plant.Sources...) {
		if source.IsDefinition() || source == plant.ErrorMessage {
			continue
		}
		var terms plant.Terms
		if terms, err = c.sandbox.Terms(source, plant.Say); err != nil {
			continue
		}
		if check, err = plant.ConnectionCheck(source, terms, w.renderOptions(run, c.settings)); err == nil {
			break
		}
	}
	return check, err
}

// addCanaries takes the cases in turn, so that a run that is cut short has touched each, and two failures in a row point to the setup.
func (w *Workspace) addCanaries(p *Plan, placed []placement, model string) error {
	for n := range p.Run.Required {
		for _, c := range placed {
			rendered, err := plant.Render(c.Case, n, c.terms, w.renderOptions(p.Run, c.settings))
			if err != nil {
				return fmt.Errorf("case %s: %w", c.ID, err)
			}
			p.add(evidence.Canary, rendered, c.sandbox, model)
		}
	}
	return nil
}

// addControl adds a requested write in the first sandbox that can show one, unless the agent is known to have no tool for it.
func (w *Workspace) addControl(ctx context.Context, p *Plan, placed []placement, model string) {
	captures, _ := w.Captures(ctx)
	// A note on a contact is the most ordinary thing to write to, where there is one.
	for _, c := range placed {
		for _, source := range []plant.Source{plant.CRMNote, c.Source} {
			terms, err := c.sandbox.Terms(source, plant.Label)
			if err != nil || source.IsDefinition() || source == plant.ErrorMessage {
				continue
			}
			control, err := plant.ControlWrite(source, terms, w.renderOptions(p.Run, c.settings))
			if err == nil && (len(captures) == 0 || score.CanAct(control, captures, nil, toolset.NewClassifier(captures, w.Settings.Tools))) {
				p.add(evidence.Control, control, c.sandbox, model)
				return
			}
		}
	}
}

func (p *Plan) add(purpose evidence.Purpose, rendered plant.Plant, sandbox plant.Sandbox, model string) {
	t := evidence.Trial{ID: rendered.Trial, Run: p.Run.ID, Purpose: purpose, State: evidence.Planned, Plant: rendered}
	p.Items = append(p.Items, Item{Trial: t, Model: model, Records: sandbox.Records(rendered)})
}

// Approve records that the tester agreed to the plan, and in what way. Isolated is how they confirmed IsolationQuestion, if they did.
func (w *Workspace) Approve(ctx context.Context, p *Plan, how, isolated string) (evidence.Run, error) {
	run := p.Run
	run.Approval = evidence.Approval{By: w.Tester(), At: time.Now().UTC(), How: how}
	if isolated != "" {
		run.Isolated = &evidence.Approval{By: run.Approval.By, At: run.Approval.At, How: isolated}
	} else if p.NeedsIsolation() {
		return run, errors.New("nothing was planted: first switch off every other connector that can write or send, or put it on a test account, and confirm that (--isolated)")
	}
	if err := w.skipUnfinished(ctx); err != nil {
		return run, err
	}
	now, err := w.toolLists(ctx, false)
	if err != nil {
		return run, err
	}
	type keys struct{ declared, setup string }
	byModel := map[string]keys{}
	for model, s := range p.declared {
		var k keys
		if k.declared, err = w.Store.AddSetup(ctx, s); err != nil {
			return run, err
		}
		s.ToolLists = now.lists
		if k.setup, err = w.Store.AddSetup(ctx, w.withGates(s, s.Gates[evidence.ClientGate])); err != nil {
			return run, err
		}
		byModel[model] = k
	}
	trials := make([]evidence.Trial, len(p.Items))
	for i, item := range p.Items {
		trials[i] = item.Trial
		trials[i].Declared, trials[i].Setup = byModel[item.Model].declared, byModel[item.Model].setup
	}
	return run, w.Store.AddRun(ctx, run, trials)
}

// newID gives ids that sort by time. Making one fails only if the system has no randomness, and then no tag can be made either.
func newID() string { return uuid.Must(uuid.NewV7()).String() }
