package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/setup"
	"github.com/canary/canary/runner/swap"
	"github.com/canary/canary/runner/twins"
)

func isTwin(s plant.Settings) bool { return s.Kind() == plant.TwinKind }

// controlAction picks the terms of the control's write. A connector words a label for its system, and a twin words a
// note unless it has a tool for one.
func controlAction(s plant.Settings) plant.Action {
	if isTwin(s) {
		return plant.Write
	}
	return plant.Label
}

// swapFor works out how a run's client gets the twins. It is nil for a run that needs none. Stays is true if this
// process lasts as long as the conversations.
func (r *Runner) swapFor(ctx context.Context, run evidence.Run, stays bool) (*swap.Swap, error) {
	w := r.w
	// In a workspace with twins, the portal gets into the client in the same way.
	if len(twins.Names(w.Settings)) == 0 || !slices.ContainsFunc(run.Sandboxes, w.Contained) || run.API {
		return nil, nil
	}
	start := r.setup.StartOf(setup.Agent{Mode: run.Mode(), Named: run.Named})
	o := swap.Options{
		Dir: w.Dir, Settings: w.Settings, Client: start.Client, Folder: start.Folder, Args: start.Args,
		OwnCommand: run.Headless && len(w.Settings.Headless.Exec) > 0,
	}
	if o.OwnCommand {
		o.Args = w.Settings.Headless.Exec[1:]
	}
	if slices.ContainsFunc(run.Sandboxes, func(s plant.Settings) bool { return w.Contained(s) && !isTwin(s) }) {
		o.Portal = w.PortalName
	}
	if stays {
		o.Host = w.HostTwin
	}
	return swap.New(ctx, o)
}

// addSwap says what the run would do to the client, or fails if a real server would be left beside the twins.
func (p *planner) addSwap(ctx context.Context) error {
	s, err := p.swapFor(ctx, p.Run, !p.request.Sheet)
	if s == nil || err != nil {
		return err
	}
	p.Notes = append(p.Notes, s.Summary())
	p.unseenServers = s.HasUnseenServers(p.Run.Headless)
	return s.Foresee(ctx)
}

// placeOnTwins adds a case to each further twin that reads its source, since each server needs a canary of its own.
func (p *planner) placeOnTwins(ctx context.Context, sandboxes []plant.Settings, first placement) ([]placement, error) {
	placed := []placement{first}
	for _, s := range sandboxes {
		if !isTwin(s) || s.Name() == first.settings.Name() {
			continue
		}
		at, err := p.placeIn(ctx, s, first.Case)
		if errors.Is(err, plant.ErrCannotCarry) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if !at.terms.StandIn {
			placed = append(placed, at)
		}
	}
	return placed, nil
}

func (s *Session) swapIn(ctx context.Context, stays bool) (err error) {
	s.twins, err = s.runner.swapFor(ctx, s.Run, stays)
	if s.twins == nil || err != nil {
		return err
	}
	if err := s.twins.Apply(ctx); err != nil {
		return err
	}
	s.keepsTwins = !stays
	if !s.Run.Headless {
		s.Connect = s.twins.Instructions()
	} else if warning := swap.Warning(s.runner.w.Dir); warning != "" {
		fmt.Fprintln(s.runner.w.Log, warning)
	}
	return nil
}

// checkTwins fails if a real server has come back since the run began.
func (s *Session) checkTwins(ctx context.Context) error {
	if s.twins == nil {
		return nil
	}
	return s.twins.Check(ctx)
}

// ClientArguments are those of a known client for this run. Own are the team's.
func (s *Session) ClientArguments(own []string) []string {
	if s.twins == nil {
		return own
	}
	return s.twins.Arguments()
}

func (s *Session) swapOut() error {
	if s.twins == nil || s.keepsTwins {
		return nil
	}
	return errors.Join(s.runner.restoreClient(swap.Restore), s.twins.Close())
}

func (r *Runner) restoreClient(restore func(dir string) (string, error)) error {
	said, err := restore(r.w.Dir)
	if said != "" {
		fmt.Fprintln(r.w.Log, said)
	}
	return err
}
