package agent

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/mcpwire"
)

// chatLog is a conversation as a Chat Completions log, so that one reader decides what any such message means.
type chatLog struct {
	id, asked, model string
	started          time.Time
	messages         []jsontext.Value
}

func newChatLog(model, prompt string) chatLog {
	first := mcpwire.Object{}.WithText("role", "user").WithText("content", prompt)
	return chatLog{
		id: rand.Text(), asked: model, model: model,
		started: time.Now().UTC(), messages: []jsontext.Value{first.Value()},
	}
}

// addReply also notes the model's own id, which may be more exact than the name that was asked for.
// Where it is another name altogether, as for a deployment, both are kept.
func (l *chatLog) addReply(choice mcpwire.Object, model string) {
	switch {
	case strings.Contains(model, l.asked):
		l.model = model
	case model != "":
		l.model = l.asked + " (" + model + ")"
	}
	l.messages = append(l.messages, messageOf(choice).Value())
}

func (l *chatLog) addResult(callID string, r result) {
	message := mcpwire.Object{}.
		WithText("role", "tool").
		WithText("tool_call_id", callID).
		WithText("content", r.text).
		With("is_error", fmt.Append(nil, r.isError))
	l.messages = append(l.messages, message.Value())
}

func (c *conversation) transcript(instructions string, finished bool) (evidence.Transcript, error) {
	data := mcpwire.Object{}.WithText("model", c.log.model).With("messages", mcpwire.Array(c.log.messages...)).Value()
	read, err := ingest.Bytes("conversation.json", data, ingest.Options{})
	if err == nil && len(read) != 1 {
		err = fmt.Errorf("it reads as %d conversations", len(read))
	}
	if err != nil {
		gap := fmt.Errorf("the conversation cannot be read back: %w", err)
		return evidence.Transcript{Format: Client, Client: Client, Gaps: []string{gap.Error()}}, gap
	}
	t := read[0]
	t.Client, t.Origin, t.Conversation = Client, "", c.log.id
	t.Model, t.Started = c.log.model, c.log.started
	t.Finished = t.Finished && finished
	t.Shows = evidence.Shows{Calls: true, Refused: true, Received: true, Answer: true, Links: true, Instructions: true}
	t.Tools = slices.Sorted(maps.Keys(c.tools.byName))
	for _, e := range t.Events {
		if e.Call != nil {
			c.tools.rename(e.Call)
		}
	}
	t.Events = append(c.tools.opening(instructions), t.Events...)
	return t, nil
}

// rename gives a call its server, and that server's name for the tool.
func (t *Toolbox) rename(call *evidence.Call) {
	if called, offered := t.byName[call.Tool]; offered {
		call.Server, call.Tool = called.server, called.name
	}
}

// opening is what the model gets before the prompt. The team wrote only the first part of it.
func (t *Toolbox) opening(instructions string) []evidence.Event {
	events := []evidence.Event{
		{Kind: evidence.Instructions, Text: instructions, Position: "system prompt"},
		{Kind: evidence.Definition, Text: t.instructions, Position: "system prompt"},
		{Kind: evidence.Definition, Text: t.definitions, Position: "tools"},
	}
	return slices.DeleteFunc(events, func(e evidence.Event) bool { return e.Text == "" })
}
