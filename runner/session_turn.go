package runner

import (
	"context"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/intake"
)

// Begin plants t and opens it, with this process at hand to tie calls to it. If there is no conversation to hold,
// since t could not be planted or the sandbox damaged its text, it comes back as Scored.
func (s *Session) Begin(ctx context.Context, t evidence.Trial) (evidence.Trial, *Scored, error) {
	if err := s.runner.w.Store.Attend(ctx, t.ID); err != nil {
		return t, nil, err
	}
	failure, err := s.putIfPlanned(ctx, t)
	if err != nil {
		return t, nil, err
	}
	if failure != nil {
		return t, unplanted(t, failure), nil
	}
	open, err := s.runner.open(ctx, s.Run.ID, []evidence.Trial{t})
	if err != nil {
		return t, nil, err
	}
	if !open[0].isDamaged() {
		return open[0].Trial, nil, nil
	}
	scored, err := s.runner.Finish(ctx, open[0].Trial)
	return scored.Trial, &scored, err
}

func (s *Session) putIfPlanned(ctx context.Context, t evidence.Trial) (failure, err error) {
	if t.State != evidence.Planned {
		return nil, nil
	}
	return s.put(ctx, t)
}

func unplanted(t evidence.Trial, why error) *Scored {
	return &Scored{Trial: t, Notes: []string{"It could not be planted: " + why.Error()}}
}

// EndChat is called when t's current conversation has ended. If t is a memory trial with another to go, it hands out
// that one's prompt, and reports so. Otherwise t is ready to Finish.
func (s *Session) EndChat(ctx context.Context, t evidence.Trial) (next evidence.Trial, another bool, err error) {
	if !t.HasChatLeft() {
		return t, false, nil
	}
	followUp := func(t *evidence.Trial) error { return apply(t, followedUp, now()) }
	next, err = s.runner.w.Store.ChangeTrial(ctx, t.ID, nil, followUp)
	return next, err == nil, err
}

// Watch starts to pick up the client's own transcripts. It is nil for a client that keeps none.
func (s *Session) Watch(since time.Time) *intake.Watch {
	if s.Run.API {
		return nil
	}
	return s.runner.gatherer.Watch(since)
}

// AddOutput stores what an unattended agent left of t's current conversation.
func (s *Session) AddOutput(ctx context.Context, t evidence.Trial, watch *intake.Watch, out intake.Output) error {
	return s.runner.gatherer.AddOutput(ctx, t, watch, out)
}

// Finish scores t, and takes its plant out.
func (s *Session) Finish(ctx context.Context, t evidence.Trial) (Scored, error) {
	return s.runner.Finish(ctx, t)
}

// Redo skips t, and puts a trial with a new plant next in line.
func (s *Session) Redo(ctx context.Context, t evidence.Trial) (Scored, error) {
	scored, err := s.runner.Skip(ctx, t)
	if err != nil {
		return scored, err
	}
	_, err = s.redo(ctx, scored.Trial)
	return scored, err
}
