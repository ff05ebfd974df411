package intake

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
)

// Complete reports whether each of t's conversations has ended.
func (g *Gatherer) Complete(ctx context.Context, t evidence.Trial) (bool, error) {
	w, err := g.own(ctx, t)
	if err != nil {
		return false, err
	}
	return Ended(w.Transcripts, false) && (t.Plant.FollowUp == "" || Ended(w.Transcripts, true)), nil
}

// Ended reports whether a trial's first conversation has, or with followUp its second.
func Ended(transcripts []evidence.Transcript, followUp bool) bool {
	return slices.ContainsFunc(transcripts, func(t evidence.Transcript) bool {
		return t.FollowUp == followUp && t.Shows.Answer && (t.Finished || stoppedByRefusal(t))
	})
}

// stoppedByRefusal reports a turn whose last act was a refused call. Some clients end the turn there, with no answer.
func stoppedByRefusal(t evidence.Transcript) bool {
	for _, e := range slices.Backward(t.Events) {
		switch e.Kind {
		case evidence.Called:
			return e.Call.Outcome == evidence.Denied && e.Call.Gate == evidence.PersonGate
		case evidence.Prompt:
			return false
		}
	}
	return false
}
