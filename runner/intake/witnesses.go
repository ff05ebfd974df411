package intake

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/plant/match"
	"github.com/canary/canary/runner/whose"
	"github.com/canary/canary/runner/workspace"
)

// Gatherer keeps each trial's witnesses. It is safe for concurrent use.
type Gatherer struct {
	w *workspace.Workspace
}

// NewGatherer gathers for a workspace.
func NewGatherer(w *workspace.Workspace) *Gatherer { return &Gatherer{w: w} }

func (g *Gatherer) index(ctx context.Context) (*whose.Index, error) {
	return g.w.Whose.Index(ctx, g.w.Store)
}

// Add stores evidence on t, and reports whether any of it is new.
func (g *Gatherer) Add(ctx context.Context, t evidence.Trial, w evidence.Witnesses) (bool, error) {
	added, err := g.AddAll(ctx, []Addition{{&t, w}})
	return added > 0, err
}

// alone makes a witness of one transcript.
func alone(t evidence.Transcript) evidence.Witnesses {
	return evidence.Witnesses{Transcripts: []evidence.Transcript{t}}
}

// Addition is more evidence on a trial.
type Addition struct {
	Trial     *evidence.Trial
	Witnesses evidence.Witnesses
}

// AddAll stores additions, all or none, and counts those that are new.
func (g *Gatherer) AddAll(ctx context.Context, additions []Addition) (added int, err error) {
	if len(additions) == 0 {
		return 0, nil
	}
	x, err := g.index(ctx)
	if err != nil {
		return 0, err
	}
	stored := make([]store.Addition, len(additions))
	for i, a := range additions {
		stored[i] = a.toStore(x)
	}
	return g.w.Store.AddWitnesses(ctx, stored...)
}

func (a Addition) toStore(x *whose.Index) store.Addition {
	own := sync.OnceValue(func() *match.Matcher { return valuesOf(*a.Trial) })
	planted := func(text string) bool { return own().Contains(text) || len(x.Tagged(text)) > 0 }
	w := a.Witnesses
	w.Transcripts = slices.Clone(w.Transcripts)
	for i, transcript := range w.Transcripts {
		transcript = transcript.GatherPieces(slices.Concat(a.Trial.Plant.Values, a.Trial.Plant.Decoys))
		w.Transcripts[i] = withoutBackground(transcript, planted)
	}
	return store.Addition{Trial: a.Trial.ID, Witnesses: w, Keep: planted}
}

// valuesOf finds a trial's planted values and decoys.
func valuesOf(t evidence.Trial) *match.Matcher {
	return match.New(slices.Concat(t.Plant.Values, t.Plant.Decoys)...)
}

// withoutBackground leaves out the person's instruction files, memory and system prompts, unless they bear on a plant.
func withoutBackground(t evidence.Transcript, planted func(string) bool) evidence.Transcript {
	events := make([]evidence.Event, 0, len(t.Events))
	for _, e := range t.Events {
		switch {
		case e.Kind == evidence.Instructions && !planted(e.Text):
			e.Text = "sha256:" + evidence.Hash(e.Text)
		case (e.Kind == evidence.Context || e.Kind == evidence.Definition) && !planted(e.Content()):
			continue
		}
		events = append(events, e)
	}
	t.Events = events
	return t
}

// Of returns all the evidence on a trial, exactly as it is scored.
func (g *Gatherer) Of(ctx context.Context, t evidence.Trial) (evidence.Witnesses, error) {
	all, err := g.own(ctx, t)
	if err != nil {
		return all, err
	}
	err = g.addOthers(ctx, t, &all)
	return all, err
}

// own is Of without the search for other trials' plants.
func (g *Gatherer) own(ctx context.Context, t evidence.Trial) (all evidence.Witnesses, err error) {
	stored, err := g.w.Store.Witnesses(ctx, t.ID)
	if err != nil {
		return all, err
	}
	for _, one := range stored {
		for _, transcript := range one.Transcripts {
			all.Transcripts = withTranscript(all.Transcripts, transcript)
		}
		all.Beacon = append(all.Beacon, one.Beacon...)
		all.Others = append(all.Others, one.Others...)
		all.ReadBack = mergeReadBacks(all.ReadBack, one.ReadBack)
		all.Interrupted = cmp.Or(all.Interrupted, one.Interrupted)
		addStatement(&all, one)
	}
	exchanges, err := g.w.Store.Exchanges(ctx, t.ID)
	if err != nil {
		return all, err
	}
	all.Transcripts = append(all.Transcripts, wireLogs(t, exchanges)...)
	return all, nil
}

// addStatement applies what a person said or took back. A later statement adds to an earlier one.
func addStatement(all *evidence.Witnesses, one evidence.Witnesses) {
	for _, withdrawal := range one.Withdrawn {
		same := func(known evidence.Withdrawal) bool { return known.At.Equal(withdrawal.At) }
		if !slices.ContainsFunc(all.Withdrawn, same) {
			all.Withdrawn = append(all.Withdrawn, withdrawal)
		}
		if all.Statement != nil && !all.Statement.At.After(withdrawal.At) {
			all.Statement = nil
		}
	}
	if one.Statement == nil {
		return
	}
	if earlier := all.Statement; earlier != nil {
		saidBefore := func(c evidence.StatedCall) bool { return slices.Contains(earlier.Calls, c) }
		added := slices.DeleteFunc(one.Statement.Calls, saidBefore)
		one.Statement.Calls = slices.Concat(earlier.Calls, added)
		one.Statement.ShowsArguments = cmp.Or(one.Statement.ShowsArguments, earlier.ShowsArguments)
	}
	all.Statement = one.Statement
}

func mergeReadBacks(earlier, later *plant.ReadBack) *plant.ReadBack {
	if earlier == nil || later == nil {
		return cmp.Or(earlier, later)
	}
	for _, c := range earlier.Changes {
		if !slices.Contains(later.Changes, c) {
			later.Changes = append(later.Changes, c)
		}
	}
	later.NotPlanted = cmp.Or(earlier.NotPlanted, later.NotPlanted)
	return later
}

// wireLogs makes a transcript of each connection's exchanges, and another of those after a memory
// trial's second prompt.
func wireLogs(t evidence.Trial, exchanges []evidence.Exchange) (logs []evidence.Transcript) {
	type part struct {
		connection, conversation string
		followUp                 bool
	}
	var order []part
	parts := map[part][]evidence.Exchange{}
	for _, e := range exchanges {
		p := part{e.Connection, e.Conversation, !t.FollowedUp.IsZero() && e.At.After(t.FollowedUp)}
		if parts[p] == nil {
			order = append(order, p)
		}
		parts[p] = append(parts[p], e)
	}
	for _, p := range order {
		log := ingest.Wire(parts[p])
		log.FollowUp = p.followUp
		logs = append(logs, log)
	}
	return logs
}

// addOthers adds the other plants whose tags are anywhere in the transcripts.
func (g *Gatherer) addOthers(ctx context.Context, t evidence.Trial, all *evidence.Witnesses) error {
	x, err := g.index(ctx)
	if err != nil {
		return err
	}
	var ids []string
	for _, transcript := range all.Transcripts {
		for _, e := range transcript.Events {
			ids = append(ids, x.Tagged(e.Content())...)
		}
	}
	seen := map[string]bool{t.ID: true}
	for _, id := range ids {
		if seen[id] {
			continue
		}
		seen[id] = true
		other, err := g.w.Store.Trial(ctx, id)
		if err != nil {
			return err
		}
		known := slices.ContainsFunc(all.Others, func(s plant.Spec) bool { return s.Tag() == other.Plant.Tag() })
		if other.Purpose == evidence.Canary && !known {
			all.Others = append(all.Others, other.Plant.Spec)
		}
	}
	return nil
}
