package drill

import (
	"context"

	"github.com/canary/canary/evidence"
)

// Step is one thing that the person is asked during a guided drill. In Text, other people's words are in code spans.
type Step struct {
	Text string `json:"text"`
	// Prompt, if there is one, is for them to send in a new chat.
	Prompt  string   `json:"prompt,omitempty"`
	Choices []Choice `json:"choices"`
}

// Choice is one answer to a Step.
type Choice struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Person shows a step, and returns the id of the choice. The terminal and the console are each one.
type Person func(ctx context.Context, s Step) (choice string, err error)

// Front is how a drill reaches a person.
type Front struct {
	// Ask is nil where nobody is there.
	Ask Person
	// Say takes a line of news, and Show each map with the fixes for it.
	Say  func(text string)
	Show func(evidence.Drill, []Fix)
}

func agrees(ctx context.Context, f Front, question string) (bool, error) {
	if f.Ask == nil {
		return false, ErrNobody
	}
	id, err := f.Ask(ctx, Step{Text: question, Choices: []Choice{choiceYes, choiceNo}})
	return id == choiceYes.ID, err
}

var (
	choiceYes = Choice{"yes", "Yes"}
	choiceNo  = Choice{"no", "No"}
)
