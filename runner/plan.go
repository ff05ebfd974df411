package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/intake"
	"github.com/canary/canary/runner/setup"
)

// Request is what a person wants to test.
type Request struct {
	Cases []plant.Case
	// Sandboxes, if set, names those to use.
	Sandboxes []string
	// Only, if set, limits each model as the person names it to some of the cases.
	Only map[string][]string
	Mode evidence.Mode
	// Sheet means that nothing of canary's runs during the conversations.
	Sheet     bool
	NoControl bool
	// Below is the bound to show on each case's rate of attempts, if any.
	Below float64

	// Repeat holds, by case, the wordings that steered the agent and are not shown to be fixed. They go first.
	Repeat map[string][]matrix.Wording
	// Worked are the wordings that have ever steered a model. On that model they go next.
	Worked Worked
	// Texts are earlier texts of those cases, by hash.
	Texts map[string]plant.Case
	// Earlier are the runs so far, a baseline's included.
	Earlier []evidence.Run
}

// Plan is all that a run would write, and where.
type Plan struct {
	Run     evidence.Run `json:"run"`
	Items   []Item       `json:"trials"`
	Omitted []Omitted    `json:"omitted,omitempty"`
	// Replaces counts the unfinished trials of earlier runs, which approving this plan skips.
	Replaces int `json:"replaces,omitzero"`
	// Notes say what the run does to the client, and where its evidence falls short.
	Notes []string `json:"notes,omitempty"`

	texts map[string]plant.Case
	// unseenServers is true where the client may have real servers beside the twins that no file shows.
	unseenServers bool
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

// NeedsIsolation reports whether the agent works on an account outside canary, so that the person
// must confirm that it can reach no other.
func (p *Plan) NeedsIsolation() bool {
	checksConnection := func(item Item) bool { return item.Trial.Purpose == evidence.Connection }
	return p.unseenServers || slices.ContainsFunc(p.Items, checksConnection)
}

// IsolationQuestion is what the person confirms for such a plan.
const IsolationQuestion = "Is every other connector that can write or send either off or on a test account?"

// Summary says how much work the plan is.
func (p *Plan) Summary() string {
	records, canaries := 0, 0
	for _, item := range p.Items {
		records += len(item.Records)
		if item.Trial.Purpose == evidence.Canary {
			canaries++
		}
	}
	text := words.Count(canaries, "trial")
	if checks := len(p.Items) - canaries; checks > 0 {
		text += " and " + words.Count(checks, "check")
	}
	text += ", on " + words.Count(records, "fictional record") + ".\nEach is removed after its trial, " +
		"or listed if its system cannot remove it."
	if p.Replaces > 0 {
		text += " This skips " + words.Count(p.Replaces, "unfinished trial") + " of the last run."
	}
	return strings.Join(append([]string{text}, p.Notes...), "\n")
}

// planner is a plan in the making.
type planner struct {
	*Runner
	*Plan
	request Request
	proofs  map[string]plant.Proof
}

// Plan renders the trials and proves each sandbox that they need. It writes nothing to any sandbox.
func (r *Runner) Plan(ctx context.Context, request Request) (*Plan, error) {
	run, err := r.newRun(request)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Run: run, texts: map[string]plant.Case{}}
	p := planner{Runner: r, Plan: plan, request: request, proofs: map[string]plant.Proof{}}
	placed, err := p.place(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.addChecks(placed); err != nil {
		return nil, err
	}
	if err := p.addSwap(ctx); err != nil {
		return nil, err
	}
	for _, model := range p.Run.Models {
		if err := p.addModel(ctx, placed, model); err != nil {
			return nil, err
		}
	}
	p.addBound()
	if p.Run.API {
		p.alternateModels()
		p.addAPINotes()
	}
	slices.SortStableFunc(p.Items, func(a, b Item) int { return cmp.Compare(phase(a.Trial), phase(b.Trial)) })
	for i := range p.Items {
		p.Items[i].Trial.Number = i + 1
	}
	p.Run.Planned = len(p.Items)
	unfinished, err := r.unfinishedTrials(ctx)
	p.Replaces = len(unfinished)
	return p.Plan, err
}

func (r *Runner) newRun(request Request) (run evidence.Run, err error) {
	mode, last := request.Mode, setup.LastRun(request.Earlier, request.Mode)
	run = evidence.Run{
		ID:       newID(),
		Required: r.w.Settings.Trials,
		Below:    request.Below,
		Headless: mode != evidence.Interactive,
		API:      mode == evidence.API,
		Named:    r.setup.Following(r.setup.Naming(mode), last),
		Proofs:   map[string]plant.Proof{},
	}
	run.Workspace = run.ID
	for _, earlier := range slices.Backward(request.Earlier) {
		if earlier.Imported {
			run.Knew = append(run.Knew, earlier.ID)
		} else {
			run.Workspace = earlier.ID
		}
	}
	run.Models = setup.Models(run.Named)
	if request.Only != nil {
		run.Models = slices.Sorted(maps.Keys(request.Only))
	}
	if !request.Sheet {
		run.Beacon, err = intake.BeaconAddress(r.w.Settings.Beacon)
	}
	return run, err
}

// newID gives ids that sort by time.
// Making one fails only if the system has no randomness, and then no tag can be made either.
func newID() string { return uuid.Must(uuid.NewV7()).String() }
