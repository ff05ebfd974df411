package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/swap"
)

// Session is a run in progress. Its caller holds the workspace's lock. Several trials may be worked on at once,
// but only one goroutine takes the next.
type Session struct {
	runner *Runner
	Run    evidence.Run

	// Connect tells a person how to get their client onto the twins, if the run has any.
	Connect string

	// twins is nil for a run without any. With keepsTwins, the client has them until a clean-up.
	twins      *swap.Swap
	keepsTwins bool
	beacon     *http.Server
	// replacements holds the trials that this session has offered in place of others.
	// Each gets one try, so that a run always ends.
	replacements map[string]bool

	mu sync.Mutex
	// unplantable holds, by case, why its plant could not go in. The other cases go on.
	unplantable map[string]error
}

// Start begins or resumes a run.
func (r *Runner) Start(ctx context.Context, run evidence.Run) (*Session, error) {
	return r.start(ctx, run, true)
}

// StartAhead is Start for conversations that take place after this process has ended.
func (r *Runner) StartAhead(ctx context.Context, run evidence.Run) (*Session, error) {
	return r.start(ctx, run, false)
}

func (r *Runner) start(ctx context.Context, run evidence.Run, stays bool) (s *Session, err error) {
	s = &Session{runner: r, Run: run, replacements: map[string]bool{}, unplantable: map[string]error{}}
	if err := r.removeLeftovers(ctx, run); err != nil {
		return nil, err
	}
	if run.Beacon != "" {
		s.beacon, err = r.gatherer.Listen(run.Beacon)
		if err != nil {
			return nil, err
		}
	}
	if err := s.swapIn(ctx, stays); err != nil {
		return nil, errors.Join(err, s.End())
	}
	return s, nil
}

// removeLeftovers takes out the plants of closed trials, since a crash may have come between a verdict and that.
func (r *Runner) removeLeftovers(ctx context.Context, run evidence.Run) error {
	entries, err := r.w.Store.Outstanding(ctx)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Index > 0 || e.State == plant.Residue {
			continue
		}
		t, err := r.w.Store.Trial(ctx, e.Plant.Trial)
		if err != nil || t.Run != run.ID || t.Pending() {
			continue
		}
		if _, err := r.w.Planter.Remove(ctx, t.ID); err != nil {
			return err
		}
	}
	return nil
}

// ErrNotPlanted is in the error for a case that held back no other.
var ErrNotPlanted = errors.New("could not be planted")

// End stops the beacon, and gives the client its own servers back. It returns why any case could not be planted.
func (s *Session) End() (err error) {
	if s.beacon != nil {
		_ = s.beacon.Close()
	}
	err = s.swapOut()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(s.unplantable)) {
		err = errors.Join(err, fmt.Errorf("%s %w: %w", id, ErrNotPlanted, s.unplantable[id]))
	}
	return err
}

// Retry lets the trials that this session has given up on be offered once more.
func (s *Session) Retry() {
	clear(s.replacements)
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.unplantable)
}
