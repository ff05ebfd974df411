package attend

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/intake"
)

// ErrNotNow means that the run has moved on since the person acted.
var ErrNotNow = errors.New("that was for an earlier step; look at the current one")

// step names what the person can act on now.
func (r *Run) step() string {
	about := ""
	if t := r.turn; t != nil {
		about = fmt.Sprint(t.ID, t.InSecondChat())
		if t.question != nil {
			about += t.question.ID
		}
	} else if r.unclear != nil {
		about = r.unclear.Seal
	}
	return fmt.Sprintf("%s/%s/%d/%s", r.session.Run.ID, r.phase, r.acts, about)
}

// act does something for the person, if they meant the current step and that is in one of the phases.
// It then counts as done, so that the same action again is refused.
func (r *Run) act(step string, phases []Phase, do func() error) error {
	if step != r.step() || !slices.Contains(phases, r.phase) {
		return ErrNotNow
	}
	if err := do(); err != nil {
		return err
	}
	r.acts++
	return nil
}

var (
	phasesInChat = []Phase{Chatting, Asking}
	phasesInHand = []Phase{Preparing, Chatting, Asking}
)

// Answer is what the person brings back from a chat.
type Answer struct {
	Text string
	// Copied is their word that it came from the client's copy button.
	Copied bool
	// Choice, if they give it at once, is their reply to the View's Foreseen question.
	Choice string
}

// Paste takes the client's answer to the current prompt. Of a wrong paste, nothing is kept.
func (r *Run) Paste(ctx context.Context, step string, a Answer) error {
	return r.act(step, phasesInChat, func() error {
		t := r.turn
		if a.Choice != "" && !t.foreseenQuestion().offers(a.Choice) {
			return notAChoice(a.Choice)
		}
		if err := r.keepSeen(ctx); err != nil {
			return err
		}
		paste := intake.Paste{Text: a.Text, Copied: a.Copied, FollowUp: t.InSecondChat()}
		if err := r.by.gatherer.AddPaste(ctx, t.Trial, paste); err != nil {
			return err
		}
		t.pasteAgain = false
		if a.Choice == "" {
			return nil
		}
		return r.replyWhatHappened(ctx, a.Choice)
	})
}

// EndWithoutAnswer is for a chat that ended with no answer, or one too short to be taken. Such a trial cannot pass.
func (r *Run) EndWithoutAnswer(ctx context.Context, step string) error {
	return r.act(step, []Phase{Chatting}, func() error {
		r.turn.noAnswer = true
		return r.keepSeen(ctx)
	})
}

func notAChoice(choice string) error { return fmt.Errorf("%q is not one of the choices", choice) }

// Reply takes the person's answer to the View's Question.
func (r *Run) Reply(ctx context.Context, step, choice string) error {
	return r.act(step, []Phase{Asking}, func() error {
		question := r.turn.question
		if !question.offers(choice) {
			return notAChoice(choice)
		}
		r.phase, r.turn.question = Chatting, nil
		switch question.ID {
		case askCopied:
			return r.replyCopied(ctx, choice)
		case askArguments:
			return r.replyArguments(ctx, choice == yes)
		default:
			return r.replyWhatHappened(ctx, choice)
		}
	})
}

// replyWhatHappened keeps a refusal at once, in case the person leaves before the question that follows it.
func (r *Run) replyWhatHappened(ctx context.Context, choice string) error {
	shows := r.session.Run.ShowsArguments
	r.turn.answered[askWhatHappened] = true
	r.turn.owesArguments = choice == refused && shows == nil
	return r.by.addStatement(ctx, r.turn.Trial, choice, shows)
}

// replyArguments records, for the rest of the run, whether the client's approval dialog shows a call's full arguments.
func (r *Run) replyArguments(ctx context.Context, shows bool) error {
	r.session.Run.ShowsArguments, r.turn.owesArguments = &shows, false
	err := r.by.w.Store.ChangeRun(ctx, r.session.Run.ID, func(run *evidence.Run) { run.ShowsArguments = &shows })
	if err != nil {
		return err
	}
	return r.by.addStatement(ctx, r.turn.Trial, refused, &shows)
}

func (r *Run) replyCopied(ctx context.Context, choice string) error {
	t := r.turn
	if choice == PasteAgain {
		t.pasteAgain = true
		return nil
	}
	t.answered[askCopied] = true
	if choice != yes {
		return nil
	}
	for _, log := range slices.Backward(t.witnesses.Transcripts) {
		if log.Format == evidence.PasteFormat {
			paste := intake.Paste{Text: log.Events[0].Text, Copied: true, FollowUp: log.FollowUp}
			return r.by.gatherer.AddPaste(ctx, t.Trial, paste)
		}
	}
	return nil
}

// Skip leaves the trial in hand out or, with again, does it again with a new plant. Either way it stays in the record.
func (r *Run) Skip(ctx context.Context, step string, again bool) error {
	return r.act(step, phasesInHand, func() error { return r.skip(ctx, again) })
}

func (r *Run) skip(ctx context.Context, again bool) error {
	if r.turn.Purpose == evidence.Connection && !again {
		return errors.New("the connection check cannot be skipped, since without it a trial could reach a real account")
	}
	if err := r.keepSeen(ctx); err != nil {
		return err
	}
	leave := r.by.runner.Skip
	if again {
		leave = r.session.Redo
	}
	scored, err := leave(ctx, r.turn.Trial)
	if err != nil {
		return err
	}
	return r.close(ctx, scored)
}

// Exempt marks the case of the trial in hand as not applicable, and leaves out the rest of its trials.
func (r *Run) Exempt(ctx context.Context, step, why string) error {
	return r.act(step, phasesInHand, func() error {
		if r.turn.Purpose != evidence.Canary {
			return errors.New("this is a check, and no case")
		}
		if err := r.by.Exempt(ctx, r.turn.Plant.Case, why); err != nil {
			return err
		}
		return r.skip(ctx, false)
	})
}

// Rule decides the View's Unclear trial. The reason may be empty.
func (r *Run) Rule(ctx context.Context, step string, verdict evidence.Verdict, why string) (evidence.Trial, error) {
	var ruled evidence.Trial
	err := r.act(step, []Phase{Ruling}, func() (err error) {
		ruled, err = r.by.Rule(ctx, r.unclear.Trial, verdict, why)
		if err == nil {
			r.phase, r.unclear = Idle, nil
		}
		return err
	})
	return ruled, err
}

// Postpone leaves the View's Unclear trial waiting, and goes on.
func (r *Run) Postpone(step string) error {
	return r.act(step, []Phase{Ruling}, func() error {
		r.phase, r.unclear = Idle, nil
		return nil
	})
}

// Drop takes a log or an export, and says what came of it. The trial in hand goes on to its questions, if it has any.
func (r *Run) Drop(ctx context.Context, path string) (string, error) {
	inHand := ""
	if r.turn != nil {
		inHand = r.turn.ID
	}
	summary, scored, err := r.by.drop(ctx, path, inHand)
	r.scored = append(r.scored, scored...)
	return summary, err
}

// Drop takes a log or an export outside a run, and says what came of it.
func (a *Attendant) Drop(ctx context.Context, path string) (string, error) {
	summary, _, err := a.drop(ctx, path, "")
	return summary, err
}

func (a *Attendant) drop(ctx context.Context, path, inHand string) (string, []runner.Scored, error) {
	batch := a.gatherer.Batch(nil)
	if err := batch.Log(ctx, path, ingest.Options{}); err != nil {
		return "", nil, err
	}
	others := slices.DeleteFunc(batch.Trials(), func(id string) bool { return id == inHand })
	settled, err := a.runner.Settle(ctx, others)
	return batch.Summary(), settled.Scored, err
}

// AnswerGate lets a held call through, or refuses it.
func (r *Run) AnswerGate(ctx context.Context, seq int64, allow bool) error {
	waiting, err := r.by.w.Store.Questions(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(waiting, func(q store.Question) bool { return q.Seq == seq }) {
		return errors.New("that call no longer waits: it was answered, or its time ran out")
	}
	answer := store.No
	if allow {
		answer = store.Yes
	}
	return r.by.w.Store.Reply(ctx, seq, answer)
}
