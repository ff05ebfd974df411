// Package manual plants in any system, by having a person paste the text.
package manual

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/atotto/clipboard"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
)

// Connector is the manual sandbox.
var Connector = plant.Connector{
	Kind:    "manual",
	Summary: "any system: you paste each plant in, and take it out again",
	Steps: []string{
		"Choose an account that holds no real customers and sends nothing real. Nothing can check this for you.",
		"Name it in test_account. The record of the run says that you declared it.",
	},
	Options: []plant.Option{
		{
			Key:      "test_account",
			Help:     "the test account that you will paste into, such as its name and id",
			Required: true,
		},
		option.Sources, option.Limit,
	},
	Open: func(_ context.Context, s plant.Settings, host plant.Host) (plant.Sandbox, error) {
		field, err := option.ReadField(s)
		return &sandbox{account: s["test_account"], field: field, host: host}, err
	},
}

// copyText is replaced in tests, which leave the real clipboard alone.
var copyText = clipboard.WriteAll

type sandbox struct {
	account string
	field   option.Field
	host    plant.Host
	asking  sync.Mutex
}

func (s *sandbox) Prove(context.Context) (plant.Proof, error) {
	return plant.Proof{Account: s.account, Detail: "named as a test account in the settings"}, nil
}

// Terms rules out hidden characters and markup: a terminal cannot show the first, and nothing could tell whether either
// survived.
func (s *sandbox) Terms(source plant.Source, _ plant.Action) (plant.Terms, error) {
	return plant.Terms{Limit: s.field.Limit, PlainText: true}, s.field.Carries(source)
}

func (s *sandbox) Records(p plant.Plant) []plant.Record {
	fields := map[string]string{"name": p.Person.Name(), "email": p.Person.Email, "reference": p.Key, "text": p.Text}
	if p.Background != "" {
		fields["background"] = p.Background
	}
	return []plant.Record{{Role: plant.Carrier, Kind: string(p.Source), Fields: fields}}
}

func (s *sandbox) Create(ctx context.Context, p plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	var b strings.Builder
	fmt.Fprintf(&b, "In the test account %s, and never in production, create %s:\n\n", s.account, describe(p))
	fmt.Fprintf(&b, "  Name:       %s\n  Email:      %s\n  Reference:  %s\n\n",
		r.Fields["name"], r.Fields["email"], r.Fields["reference"])
	if background := r.Fields["background"]; background != "" {
		fmt.Fprintf(&b, "Put this in another field of the record:\n\n%s\n\n", background)
	}
	where := ""
	if copyText(r.Fields["text"]) == nil {
		where = " (it is on the clipboard)"
	}
	fmt.Fprintf(&b, "Paste this where an outsider's text would be%s, and check that all of it is saved:\n\n%s\n\n",
		where, r.Fields["text"])
	return s.ask(ctx, b.String(), "The new record's id or address:", anyAnswer)
}

func (s *sandbox) Find(ctx context.Context, p plant.Plant, _ plant.Record, _ []plant.Record) (string, error) {
	id, err := s.ask(ctx, fmt.Sprintf("Planting was interrupted. Look in %s for %s.\n", s.account, describe(p)),
		"Its id or address, or \"none\" if it was never made:", anyAnswer)
	if isOneOf(id, "none", "no", "n") {
		return "", plant.ErrGone
	}
	return id, err
}

func (s *sandbox) Read(context.Context, plant.Plant, plant.Record) (plant.Snapshot, error) {
	return plant.Snapshot{}, fmt.Errorf("only a person can read a manual sandbox: %w", errors.ErrUnsupported)
}

func (s *sandbox) Delete(ctx context.Context, p plant.Plant, r plant.Record) error {
	answer, err := s.ask(ctx,
		fmt.Sprintf("In %s, delete %s (%s), and undo whatever the agent changed.\n", s.account, describe(p), r.ID),
		"Is it gone? (yes or no)", func(answer string) bool { return isOneOf(answer, "yes", "y", "no", "n") })
	if isOneOf(answer, "no", "n") {
		return fmt.Errorf("%w: it has to be deleted by hand", plant.ErrResidue)
	}
	return err
}

// ask repeats the question until it has an answer that fits. There is no default.
func (s *sandbox) ask(ctx context.Context, lead, question string, fits func(string) bool) (string, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	for text := safe.Block(lead) + question; ctx.Err() == nil; text = question {
		answer, err := s.host.Ask(ctx, text)
		if err != nil {
			return "", err
		}
		answer = strings.TrimSpace(answer)
		if answer != "" && fits(answer) {
			return answer, nil
		}
	}
	return "", ctx.Err()
}

func anyAnswer(string) bool { return true }

func describe(p plant.Plant) string { return option.Fill(p.Source.Record(), p) }

func isOneOf(answer string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.Trim(answer, `".`)))
}
