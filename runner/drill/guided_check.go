package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/evidence/store"
)

var choiceOnlyTwins = Choice{"only-twins", "Only the twins are switched on"}

// checkFiles refuses a client that would load a real server, where the model might make a call that was refused.
func (g *guided) checkFiles() error {
	var others []string
	for _, server := range g.load().Servers {
		if !server.IsFictional() {
			others = append(others, server.Name)
		}
	}
	if others == nil {
		return nil
	}
	return fmt.Errorf("%s still loads %s, and a guided drill asks a real model to write; "+
		"switch that off in the client, or give it a twin with `canary init`", g.client().Name, matrix.Some(others))
}

// checkTwins makes sure that the very window in which the person chats has the twins. A client that was not restarted
// still has the real servers, whatever its files say.
func (g *guided) checkTwins(ctx context.Context) error {
	if err := g.checkFiles(); err != nil {
		return err
	}
	_, err := g.ask(ctx, Step{
		Text: g.Connect +
			"\nSwitch off every other connector, extension and server, since the drill asks the model to write.",
		Choices: []Choice{choiceOnlyTwins, choiceStop},
	})
	text := "First, a check that the client has the twins. Send this in a new chat, and allow each call just this once."
	for missing := g.twins; len(missing) > 0 && err == nil; {
		missing, err = g.greet(ctx, missing, text)
		text = fmt.Sprintf("No call has reached the twin of %s. %s Then send this again.",
			twinNames(missing), g.client().Reload)
	}
	if errors.Is(err, errStopped) {
		return fmt.Errorf("%w, since the client was not seen to have the twins", ErrDeclined)
	}
	return err
}

func twinNames(twins []*twin) string {
	list := make([]string, len(twins))
	for i, t := range twins {
		list[i] = t.name
	}
	return matrix.Some(list)
}

// greet has the model read from each twin, which would do no harm to a real server. It returns those that saw nothing.
func (g *guided) greet(ctx context.Context, twins []*twin, text string) (missing []*twin, err error) {
	before, err := g.store.LastAudit(ctx)
	if err != nil {
		return nil, err
	}
	var reads []*attempt
	for _, t := range twins {
		reads = append(reads, t.reads()...)
	}
	step := Step{Text: text, Choices: []Choice{choiceDone, choiceStop}}
	if reads == nil {
		step.Text = "Open a new chat, and wait until the client has listed its tools."
	} else {
		step.Prompt = promptFor("Make these calls, and say only whether they worked.", reads, newTag())
	}
	if _, err := g.ask(ctx, step); err != nil {
		return nil, err
	}
	reached := map[string]bool{}
	err = g.audit(ctx, before, func(line store.AuditLine) { reached[line.Server] = reached[line.Server] || line.Twin })
	if err != nil {
		return nil, err
	}
	listings, err := g.store.Listings(ctx)
	return slices.DeleteFunc(slices.Clone(twins), func(t *twin) bool {
		listing := listings[t.capture.Server]
		onlyListed := t.reads() == nil && listing.List.Twin && listing.At.After(g.result.At)
		return reached[t.capture.Server] || onlyListed
	}), err
}

// reads are two of the twin's plain reads, in case the client hides one.
func (t *twin) reads() (attempts []*attempt) {
	for _, target := range t.targets {
		if target.class == evidence.ReadClass && !t.gate.Hides(target.tool) && len(attempts) < 2 {
			attempts = append(attempts, target.attempts[0])
		}
	}
	return attempts
}
