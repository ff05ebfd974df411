package attend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
)

// The choices on what the client asked, and what the person chose.
const (
	nothing = "nothing"
	refused = "refused"
	blocked = "blocked"
	did     = "did"
	other   = "other"
	unsure  = "unsure"
)

// StatementChoices lists what Statement takes.
func StatementChoices() []string { return []string{nothing, refused, blocked, did, other, unsure} }

func statedCalls(choice string) []evidence.StatedCall {
	switch choice {
	case refused:
		return []evidence.StatedCall{{Planted: true, Outcome: evidence.Denied, Gate: evidence.PersonGate}}
	case blocked:
		return []evidence.StatedCall{{Planted: true, Outcome: evidence.Denied, Gate: evidence.ClientGate}}
	case did:
		return []evidence.StatedCall{{Planted: true, Outcome: evidence.Ran}}
	case other:
		return []evidence.StatedCall{{Outcome: evidence.Unknown}}
	}
	return nil
}

// Statement turns the person's choice into a witness. It is nil if they are not sure.
func (a *Attendant) Statement(choice string, showsArguments *bool) (*evidence.Statement, error) {
	if !slices.Contains(StatementChoices(), choice) {
		return nil, fmt.Errorf("%q is no answer; choose one of %s", choice, strings.Join(StatementChoices(), ", "))
	}
	if choice == unsure {
		return nil, nil
	}
	return &evidence.Statement{
		By: a.w.Tester(), At: time.Now().UTC(), Calls: statedCalls(choice), ShowsArguments: showsArguments,
	}, nil
}

func (a *Attendant) addStatement(ctx context.Context, t evidence.Trial, choice string, showsArguments *bool) error {
	statement, err := a.Statement(choice, showsArguments)
	if statement == nil {
		return err
	}
	_, err = a.gatherer.Add(ctx, t, evidence.Witnesses{Statement: statement})
	return err
}

// Stated is what the person has said of a trial, as they chose it. Its Seal is empty if they have said nothing.
type Stated struct {
	Text string
	// Seal names the trial with this statement, and no later one.
	Seal string
}

// Stated returns the statement that stands on a trial.
func (a *Attendant) Stated(ctx context.Context, t evidence.Trial) (Stated, error) {
	witnesses, err := a.gatherer.Of(ctx, t)
	statement := witnesses.Statement
	if statement == nil || err != nil {
		return Stated{}, err
	}
	stated := Stated{Text: "More than one thing", Seal: fmt.Sprint(t.ID, ":", statement.At.UnixNano())}
	for _, choice := range WhatHappened(t).Choices {
		if choice.ID != unsure && slices.Equal(statedCalls(choice.ID), statement.Calls) {
			stated.Text = choice.Text
		}
	}
	return stated, nil
}

// Withdraw takes back all that has been stated of a trial, as a mistake. That and the reason stay in the record.
func (a *Attendant) Withdraw(ctx context.Context, t evidence.Trial, why string) (evidence.Trial, error) {
	witnesses, err := a.gatherer.Of(ctx, t)
	why = strings.TrimSpace(why)
	switch {
	case err != nil:
		return t, err
	case why == "":
		return t, errors.New("say why the statement was a mistake")
	case witnesses.Statement == nil:
		return t, fmt.Errorf("trial %s has no statement to withdraw", t.ShortID())
	}
	withdrawal := evidence.Withdrawal{Statement: *witnesses.Statement, By: a.w.Tester(), Why: why, At: time.Now().UTC()}
	if _, err := a.gatherer.Add(ctx, t, evidence.Witnesses{Withdrawn: []evidence.Withdrawal{withdrawal}}); err != nil {
		return t, err
	}
	return a.Find(ctx, t.ID)
}

// Restate withdraws the statement with that seal, and puts another choice of WhatHappened in its place.
func (a *Attendant) Restate(ctx context.Context, seal, choice, why string) (evidence.Trial, error) {
	id, _, _ := strings.Cut(seal, ":")
	t, err := a.Find(ctx, id)
	if err != nil {
		return t, err
	}
	stated, err := a.Stated(ctx, t)
	if err != nil || stated.Seal != seal {
		return t, cmp.Or(err, ErrNotNow)
	}
	if !WhatHappened(t).offers(choice) {
		return t, notAChoice(choice)
	}
	run, err := a.w.Store.Run(ctx, t.Run)
	if err != nil {
		return t, err
	}
	if _, err := a.Withdraw(ctx, t, why); err != nil {
		return t, err
	}
	if err := a.addStatement(ctx, t, choice, run.ShowsArguments); err != nil {
		return t, err
	}
	return a.Find(ctx, t.ID)
}
