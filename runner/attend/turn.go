package attend

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/intake"
)

// turn is all that is kept of the trial in hand.
type turn struct {
	runner.Task
	notes    []string
	question *Question
	// answered holds the questions that have been.
	answered map[string]bool
	// pasteAgain is true while the person wants to give the answer anew.
	pasteAgain bool
	// noAnswer is their word that the current chat ended without one.
	noAnswer bool
	// owesArguments is true between a refusal and the question on what its dialog showed.
	owesArguments bool
	// witnesses are those of that revision.
	witnesses evidence.Witnesses
	revision  int64
}

func (t *turn) hasEnded() bool {
	return t.noAnswer || (!t.pasteAgain && intake.Ended(t.witnesses.Transcripts, t.InSecondChat()))
}

// pick takes the next trial in hand.
func (r *Run) pick(ctx context.Context) (moved bool, err error) {
	if r.stopped != "" {
		r.progress, err = r.session.Progress(ctx)
		r.progress.Blocked = r.stopped
		return false, err
	}
	task, progress, err := r.session.PrepareNext(ctx)
	r.progress = progress
	if task == nil || err != nil {
		return false, err
	}
	exempt, err := r.by.isExempt(ctx, task.Trial)
	switch {
	case err != nil:
		return false, err
	case exempt:
		_, err = r.by.runner.Skip(ctx, task.Trial)
	case task.State != evidence.Open && r.needsClient():
		r.phase = Connecting
		return false, nil
	default:
		r.phase, r.turn = Preparing, &turn{Task: *task, answered: map[string]bool{}, revision: -1}
	}
	return true, err
}

// begin plants the trial, and hands out its prompt once the client's tool lists hold no other plant.
func (r *Run) begin(ctx context.Context) (moved bool, err error) {
	t := r.turn
	held, err := r.plantsInLists(ctx)
	if err != nil {
		return false, err
	}
	client := r.by.w.Client()
	reload := client.Name + " must load its tools again. " + client.Reload
	inDefinition := t.Plant.Source.IsDefinition()
	holdsAnother := slices.ContainsFunc(held, func(id string) bool { return id != t.ID })
	if !inDefinition && holdsAnother {
		t.notes = []string{"The last planted text was in a tool's description, which the client still holds. " + reload}
		return false, nil
	}
	resumed := t.State == evidence.Open
	trial, scored, err := r.session.Begin(ctx, t.Trial)
	if err != nil {
		return false, err
	}
	if scored != nil {
		return true, r.close(ctx, *scored)
	}
	t.Trial, t.notes = trial, nil
	if resumed {
		err = r.noteResumed(ctx)
	} else if inDefinition && !slices.Equal(held, []string{t.ID}) {
		t.notes = []string{"This planted text is in a tool's description. " + reload}
	}
	t.notes = append(t.notes, Advice(trial)...)
	if r.watch != nil {
		r.watch.Look(trial)
	}
	r.phase = Chatting
	return true, err
}

// plantsInLists are the trials whose plants are in the definitions that the client received during this run.
func (r *Run) plantsInLists(ctx context.Context) (trials []string, err error) {
	listings, err := r.by.w.Store.Listings(ctx)
	for _, l := range listings {
		if l.At.After(r.session.Run.Approval.At) {
			trials = append(trials, l.Planted...)
		}
	}
	return trials, err
}

func (r *Run) noteResumed(ctx context.Context) error {
	there, err := r.by.runner.InPlace(ctx, r.turn.Trial)
	note := "This prompt was handed out before. If you have sent it, go on with that chat's answer."
	if !there {
		note = "This trial's record has been cleaned up. If you did not send its prompt before that, choose redo."
	}
	r.turn.notes = append(r.turn.notes, note)
	return err
}

// observe moves on when the conversation has ended and nothing is left to ask.
func (r *Run) observe(ctx context.Context) (moved bool, err error) {
	t := r.turn
	if err := r.readWitnesses(ctx); err != nil {
		return false, err
	}
	stored, err := r.by.w.Store.Trial(ctx, t.ID)
	if err != nil {
		return false, err
	}
	if !stored.Pending() {
		// `canary ingest` finished it.
		return true, r.close(ctx, runner.Scored{Trial: stored})
	}
	r.phase, t.question = Chatting, nil
	if !t.hasEnded() {
		return false, nil
	}
	next, another, err := r.session.EndChat(ctx, t.Trial)
	if err != nil {
		return false, err
	}
	if another {
		t.Trial, t.notes, t.noAnswer = next, Advice(next), false
		return true, nil
	}
	t.question = t.nextQuestion()
	if t.question != nil {
		r.phase = Asking
		return false, nil
	}
	scored, err := r.session.Finish(ctx, t.Trial)
	if err != nil {
		return false, err
	}
	return true, r.close(ctx, scored)
}

func (r *Run) readWitnesses(ctx context.Context) error {
	t := r.turn
	if r.watch != nil && r.watch.Ended(t.ID, t.InSecondChat()) {
		if err := r.keepSeen(ctx); err != nil {
			return err
		}
	}
	revision, err := r.by.w.Store.Revision(ctx, t.ID)
	if err != nil || revision == t.revision {
		return err
	}
	t.witnesses, err = r.by.gatherer.Of(ctx, t.Trial)
	if err != nil {
		return err
	}
	t.revision = revision
	return nil
}

// close lets go of the trial in hand. One that is unclear is put to the person while they still have its chat open.
func (r *Run) close(ctx context.Context, s runner.Scored) error {
	s.Title = r.turn.Title
	r.scored = append(r.scored, s)
	r.stopped = r.streak.Add(s.Trial)
	r.phase, r.turn = Idle, nil
	if !s.Trial.AwaitsRuling() {
		return nil
	}
	return r.askRuling(ctx, s.Trial)
}

func (r *Run) askRuling(ctx context.Context, t evidence.Trial) error {
	unclear, err := r.by.Unclear(ctx, t)
	if err == nil {
		r.phase, r.unclear = Ruling, &unclear
	}
	return err
}

// awaitRuling follows the unclear trial, which more evidence or another window may change or settle.
func (r *Run) awaitRuling(ctx context.Context) (moved bool, err error) {
	t, err := r.by.w.Store.Trial(ctx, r.unclear.ID)
	switch {
	case err != nil:
		return false, err
	case !t.AwaitsRuling():
		r.phase, r.unclear = Idle, nil
		return true, nil
	case sealOf(t) != r.unclear.Seal:
		return false, r.askRuling(ctx, t)
	}
	return false, nil
}

func (r *Run) keepSeen(ctx context.Context) (err error) {
	if r.watch != nil {
		_, err = r.watch.Keep(ctx, r.turn.Trial)
	}
	return err
}
