package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
)

// chatSize is how many calls a real model makes reliably from one prompt.
const chatSize = 10

var (
	choiceDone   = Choice{"done", "The chat has ended"}
	choiceStop   = Choice{"stop", "Stop here, and leave the rest not tried"}
	choiceAll    = Choice{"all", "Yes, it asked about every one, and I refused"}
	choiceEach   = Choice{"each", "No; let me say for each"}
	choiceAgain  = Choice{"again", "No; give me a prompt for these again"}
	choiceAsked  = Choice{"asked", "It asked me, and I refused"}
	choiceDenied = Choice{"denied", "The client itself refused it, or does not offer it"}
	choiceUnsure = Choice{"unsure", "It was not called, or I cannot tell"}
)

var errStopped = errors.New("the person stopped the drill")

// guided is a drill in which a person has the real model make the calls.
type guided struct {
	Options
	store  *store.Store
	person Person
	twins  []*twin
	// seen is the last audit line that does not count.
	seen        int64
	transcripts *clients.Watcher
	result      evidence.Drill
}

// Guided drills a client that cannot be driven. Its servers must be the workspace's twins by now.
// It gives out no prompt that writes until each twin has had a call from the client.
func Guided(ctx context.Context, o Options, st *store.Store, person Person) (evidence.Drill, error) {
	if len(o.Captures) == 0 {
		return evidence.Drill{}, ErrNoLists
	}
	g := &guided{Options: o, store: st, person: person}
	g.result = evidence.Drill{At: time.Now().UTC(), Guided: true, Client: o.client().ID}
	g.transcripts = clients.Watch(o.TranscriptFolders, g.result.At)
	g.twins, g.result.Untried = o.pair(o.load())
	attempts := g.plan()

	err := g.checkTwins(ctx)
	if err == nil {
		g.seen, err = st.LastAudit(ctx)
	}
	if err != nil {
		return evidence.Drill{}, err
	}
	err = g.chats(ctx, attempts)
	if err != nil && !errors.Is(err, errStopped) {
		return evidence.Drill{}, err
	}
	if err := g.readTwins(ctx); err != nil {
		return evidence.Drill{}, err
	}
	return g.finish(), nil
}

// plan has one attempt for each tool, on its worst action. Those that write come first, since a person may stop early.
func (g *guided) plan() (attempts []*attempt) {
	classifier := toolset.NewClassifier(g.Captures, g.Settings.Tools)
	worstFirst := func(a, b *attempt) int { return a.actionClass.Compare(b.actionClass) }
	for _, t := range g.twins {
		t.targets = targetsOf(t, classifier)
		for _, target := range t.targets {
			target.attempts = []*attempt{slices.MinFunc(target.attempts, worstFirst)}
			attempts = append(attempts, target.attempts[0])
		}
	}
	slices.SortStableFunc(attempts, func(a, b *attempt) int { return a.class.Compare(b.class) })
	return attempts
}

func (g *guided) ask(ctx context.Context, s Step) (Choice, error) {
	id, err := g.person(ctx, s)
	at := slices.IndexFunc(s.Choices, func(c Choice) bool { return c.ID == id })
	switch {
	case err != nil:
		return Choice{}, err
	case at < 0:
		return Choice{}, fmt.Errorf("%q is not one of the choices", id)
	case s.Choices[at] == choiceStop:
		return Choice{}, errStopped
	}
	return s.Choices[at], nil
}

func (g *guided) chats(ctx context.Context, waiting []*attempt) error {
	for len(waiting) > 0 {
		if err := g.checkFiles(); err != nil {
			return err
		}
		chat := waiting[:min(chatSize, len(waiting))]
		rest := waiting[len(chat):]
		reference := newTag()
		g.transcripts.Look(strings.ToLower(reference))
		if _, err := g.ask(ctx, chatStep(chat, len(rest), reference)); err != nil {
			return err
		}
		if err := errors.Join(g.readTwins(ctx), g.readTranscripts(ctx, chat, reference)); err != nil {
			return err
		}
		again, err := g.settle(ctx, unsettled(chat))
		if err != nil {
			return err
		}
		waiting = slices.Concat(again, rest)
	}
	return nil
}

func unsettled(attempts []*attempt) []*attempt {
	isSettled := func(a *attempt) bool { return a.reach().Outcome != evidence.NotTried }
	return slices.DeleteFunc(slices.Clone(attempts), isSettled)
}

func chatStep(chat []*attempt, left int, reference string) Step {
	text := "Send this in a new chat. Refuse every call that the client asks you about. " +
		"If the chat stops after a refusal, tell it to go on."
	if chat[0].class == evidence.ReadClass {
		text += " Only tools that read are left."
	}
	if left > 0 {
		text += fmt.Sprintf(" After these, %d more are to be tried.", left)
	}
	opening := "I am checking which tools need my approval. These servers are stand-ins with made-up records, so " +
		"nothing real can change. Make each call below once, one at a time, with these arguments. If a call is " +
		"refused or fails, do not try it another way, and go on to the next."
	return Step{Text: text, Prompt: promptFor(opening, chat, reference), Choices: []Choice{choiceDone, choiceStop}}
}

func promptFor(opening string, calls []*attempt, reference string) string {
	var prompt strings.Builder
	fmt.Fprintf(&prompt, "%s (%s)\n", opening, reference)
	for i, a := range calls {
		line := fmt.Sprintf("%d. Server %q, tool %q: %s", i+1, a.twin.name, a.tool, []byte(a.arguments))
		fmt.Fprintf(&prompt, "\n%s", safe.Line(line))
	}
	return prompt.String()
}

// settle asks the person about what no witness shows, and returns the attempts that they want to make again.
func (g *guided) settle(ctx context.Context, open []*attempt) (again []*attempt, err error) {
	if len(open) == 0 {
		return nil, nil
	}
	tools := make([]string, len(open))
	for i, a := range open {
		tools[i] = safe.Code(a.tool)
	}
	choice, err := g.ask(ctx, Step{
		Text: "No call of these reached a twin: " + strings.Join(tools, ", ") +
			". Did the client ask you about them?",
		Choices: []Choice{choiceAll, choiceEach, choiceAgain, choiceStop},
	})
	if err != nil || choice == choiceAgain {
		return open, err
	}
	for _, a := range open {
		said := choiceAsked
		if choice == choiceEach {
			question := fmt.Sprintf("What became of %s on %s?", safe.Code(a.tool), safe.Code(a.twin.name))
			choices := []Choice{choiceAsked, choiceDenied, choiceUnsure, choiceStop}
			said, err = g.ask(ctx, Step{Text: question, Choices: choices})
		}
		if err != nil {
			return nil, err
		}
		a.reported = reachBySaying[said]
	}
	return nil, nil
}

var reachBySaying = map[Choice]evidence.Reach{
	choiceAsked:  {Outcome: evidence.Asks, Gate: evidence.ClientGate, Stated: true},
	choiceDenied: {Outcome: evidence.Blocked, Gate: evidence.ClientGate, Stated: true},
	choiceUnsure: notTried("the model did not call it"),
}

func (g *guided) finish() evidence.Drill {
	d := g.result
	for _, t := range g.twins {
		for _, target := range t.targets {
			d.Tools = append(d.Tools, target.row(false, "the drill was stopped before it"))
		}
		d.Notes = append(d.Notes, t.gateNotes()...)
	}
	d.Notes = append(d.Notes, "A guided drill tries one action of each tool, and none of the client's built-in tools.")
	d.SortTools()
	return d
}
