package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// Planter takes plants through their life in sandboxes. Every step can be repeated after a failure or a crash.
// It is safe for concurrent use.
type Planter struct {
	Journal Journal
	// Open is called once for each distinct Settings.
	Open func(context.Context, Settings) (Sandbox, error)
	// Pause is the wait before a sandbox that may be lagging is asked again. Zero means a second.
	Pause time.Duration
	// Waiting, if set, is told in a sentence why planting is taking long.
	Waiting func(why string)

	mu        sync.Mutex
	sandboxes map[string]Sandbox
	trials    sync.Map // a *sync.Mutex for each trial
}

// Sandbox returns the open sandbox for s. It has not been proved.
func (pl *Planter) Sandbox(ctx context.Context, s Settings) (Sandbox, error) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	identity := s.identity()
	if sandbox, open := pl.sandboxes[identity]; open {
		return sandbox, nil
	}
	sandbox, err := pl.Open(ctx, s)
	if err != nil {
		return nil, err
	}
	if pl.sandboxes == nil {
		pl.sandboxes = map[string]Sandbox{}
	}
	pl.sandboxes[identity] = sandbox
	return sandbox, nil
}

// Close closes the sandboxes. It removes nothing.
func (pl *Planter) Close() (err error) {
	pl.mu.Lock()
	defer pl.mu.Unlock()
	for _, sandbox := range pl.sandboxes {
		if closer, ok := sandbox.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	pl.sandboxes = nil
	return err
}

// identity is equal for equal settings: fmt prints a map in order of its keys.
func (s Settings) identity() string { return fmt.Sprintf("%q", map[string]string(s)) }

// lock keeps two steps on one trial from interleaving.
func (pl *Planter) lock(trial string) (unlock func()) {
	stored, _ := pl.trials.LoadOrStore(trial, new(sync.Mutex))
	mu := stored.(*sync.Mutex)
	mu.Lock()
	return mu.Unlock
}

// provedSandbox is a sandbox whose account has just been proved.
type provedSandbox struct {
	Sandbox
	proof Proof
}

func (pl *Planter) prove(ctx context.Context, s Settings) (provedSandbox, error) {
	sandbox, err := pl.Sandbox(ctx, s)
	if err != nil {
		return provedSandbox{}, err
	}
	proof, err := sandbox.Prove(ctx)
	if err != nil {
		return provedSandbox{}, fmt.Errorf("sandbox %s: %w", s.Name(), err)
	}
	return provedSandbox{sandbox, proof}, nil
}

// checkAccount fails if the credentials have moved to another account since e was noted,
// where its id would name someone else's record.
func (s provedSandbox) checkAccount(e Entry) error {
	if s.proof.Account == e.Proof.Account {
		return nil
	}
	return fmt.Errorf("sandbox %s: %w: the records were planted in %s, and the credentials now reach %s; "+
		"restore the earlier ones", e.Settings.Name(), ErrNotSandbox, e.Proof.Account, s.proof.Account)
}

// pause waits for n times Pause.
func (pl *Planter) pause(ctx context.Context, n int) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Duration(n) * cmp.Or(pl.Pause, time.Second)):
		return nil
	}
}

func recordsOf(entries []Entry) []Record {
	records := make([]Record, len(entries))
	for i, e := range entries {
		records[i] = e.Record
	}
	return records
}

// A proving is the outcome of prove, kept so that each sandbox is asked once.
type proving struct {
	provedSandbox
	err error
}
