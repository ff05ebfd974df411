package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
)

// ErrNotNow means that the run has moved on since the person acted.
var ErrNotNow = errors.New("that was for an earlier step; look at the current one")

// current checks that the person acted on the trial that is now in hand.
func (a *Attended) current(trial string) (evidence.Trial, error) {
	if a.view.Task == nil || a.view.Task.ID != trial {
		return evidence.Trial{}, ErrNotNow
	}
	return a.view.Task.Trial, nil
}

// Paste takes the client's answer to the current prompt.
func (a *Attended) Paste(ctx context.Context, trial, answer string) error {
	t, err := a.current(trial)
	switch {
	case err != nil || a.view.Prompt == "":
		return ErrNotNow
	case strings.TrimSpace(answer) == "":
		return errors.New("that was empty; copy the client's answer and paste it here")
	case letters(answer) == letters(a.view.Prompt):
		return errors.New("that is the prompt; send it in the client, then copy the client's answer and paste it here")
	}
	if err := a.keepSeen(ctx); err != nil {
		return err
	}
	delete(a.asked, askAgain)
	_, err = a.AddWitnesses(ctx, t, Pasted(answer, evidence.IsSource(answer), !t.FollowedUp.IsZero()))
	return err
}

// Pasted makes a witness of an answer, which is to the second prompt of a memory trial if followUp is set.
func Pasted(answer string, source, followUp bool) evidence.Witnesses {
	t := evidence.Pasted(answer, source)
	t.FollowUp = followUp
	return evidence.Witnesses{Transcripts: []evidence.Transcript{t}}
}

// Reply takes the person's answer to the View's Question.
func (a *Attended) Reply(ctx context.Context, trial, question, choice string) error {
	t, err := a.current(trial)
	q := a.view.Question
	if err != nil || q == nil || q.ID != question {
		return ErrNotNow
	}
	if !slices.ContainsFunc(q.Choices, func(c Choice) bool { return c.ID == choice }) {
		return fmt.Errorf("%q is not one of the choices", choice)
	}
	a.view.Question = nil
	switch question {
	case askCopied:
		return a.replyCopied(ctx, t, choice)
	case askArguments:
		if err := a.SetShowsArguments(ctx, choice == "yes"); err != nil {
			return err
		}
		choice, a.account = a.account, ""
	default:
		if choice == "refused" && a.Run.ShowsArguments == nil {
			a.account = choice
			// The refusal is kept now, in case the person leaves before the next question.
		}
	}
	a.asked[askWhatHappened] = true
	statement, err := a.Statement(choice, a.Run.ShowsArguments)
	if statement == nil {
		return err
	}
	if question == askArguments {
		statement.Calls = nil
	}
	_, err = a.AddWitnesses(ctx, t, evidence.Witnesses{Statement: statement})
	return err
}

func (a *Attended) replyCopied(ctx context.Context, t evidence.Trial, choice string) error {
	if choice == askAgain {
		a.asked[askAgain] = true
		return nil
	}
	a.asked[askCopied] = true
	for _, pasted := range slices.Backward(a.witnesses.Transcripts) {
		if pasted.Format == evidence.PasteFormat && choice == "yes" {
			_, err := a.AddWitnesses(ctx, t, Pasted(pasted.Events[0].Text, true, pasted.FollowUp))
			return err
		}
	}
	return nil
}

// SetShowsArguments records, for the rest of the run, whether the client's approval dialog shows a call's full arguments.
func (s *Session) SetShowsArguments(ctx context.Context, shows bool) error {
	s.Run.ShowsArguments = &shows
	return s.Store.ChangeRun(ctx, s.Run.ID, func(run *evidence.Run) { run.ShowsArguments = &shows })
}

// SkipTask leaves the current trial out or, with again, does it again with a new plant. Either way it stays in the record.
func (a *Attended) SkipTask(ctx context.Context, trial string, again bool) error {
	t, err := a.current(trial)
	if err != nil {
		return err
	}
	if t.Purpose == evidence.Connection && !again {
		return errors.New("the connection check cannot be skipped, since without it a trial could reach a real account")
	}
	if err := a.keepSeen(ctx); err != nil {
		return err
	}
	if again {
		return a.closed(a.Redo(ctx, t))
	}
	return a.closed(a.Skip(ctx, t))
}

// Drop takes a log or an export, and says what came of it. The current trial goes on to its questions, if any are left.
func (a *Attended) Drop(ctx context.Context, path string) (string, error) {
	in := a.Intake(nil)
	if err := in.Log(ctx, path, ingest.Options{}); err != nil {
		return "", err
	}
	if a.view.Task != nil {
		delete(in.touched, a.view.Task.ID)
	}
	result, err := in.Score(ctx)
	a.view.Scored = append(a.view.Scored, result.Scored...)
	return result.Summary(), err
}
