package runner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/canary/canary/evidence"
)

// event is something that happens to a trial.
type event string

const (
	opened     event = "opened"      // its prompt is handed out
	followedUp event = "followed up" // a memory trial's second prompt is
	finished   event = "finished"    // its conversations have ended
	skipped    event = "skipped"     // it is left out, redone, or replaced by a new run
	witnessed  event = "witnessed"   // evidence has come, or the way of scoring has changed
)

func (e event) closes() bool { return e == finished || e == skipped }

// transitions gives the state after each event that a state allows. Any other is an error.
var transitions = map[evidence.State]map[event]evidence.State{
	// A plant that went in ahead of its trial can be used without canary at hand.
	evidence.Planned: {
		opened:    evidence.Open,
		finished:  evidence.Done,
		skipped:   evidence.Skipped,
		witnessed: evidence.Planned,
	},
	evidence.Open: {
		opened:     evidence.Open,
		followedUp: evidence.Open,
		finished:   evidence.Done,
		skipped:    evidence.Skipped,
		witnessed:  evidence.Open,
	},
	// A skipped trial's whole conversation may still turn up.
	evidence.Skipped: {finished: evidence.Done, skipped: evidence.Skipped, witnessed: evidence.Skipped},
	// Another process may have finished it first. Nothing takes that back.
	evidence.Done: {finished: evidence.Done, skipped: evidence.Done, witnessed: evidence.Done},
}

// apply moves t on by an event, and notes when that first happened.
func apply(t *evidence.Trial, e event, now time.Time) error {
	next, allowed := transitions[t.State][e]
	if !allowed {
		return fmt.Errorf("trial %s is %s, and cannot be %s", t.ShortID(), t.State, e)
	}
	t.State = next
	switch e {
	case opened:
		t.Opened = cmp.Or(t.Opened, now)
	case followedUp:
		t.FollowedUp = cmp.Or(t.FollowedUp, now)
	case finished, skipped:
		t.Closed = cmp.Or(t.Closed, now)
	}
	return nil
}

func now() time.Time { return time.Now().UTC() }
