package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

// The model APIs share a reader, since logs mix requests, responses, bare messages and stream events freely.
const (
	anthropicMessages = "anthropic-messages"
	openAIChat        = "openai-chat"
	openAIResponses   = "openai-responses"
)

// A message is one entry of a history or an output, in any of the APIs.
type message struct {
	Type       text    `json:"type"`
	ID         text    `json:"id"`
	Role       text    `json:"role"`
	Model      text    `json:"model"`
	Content    content `json:"content"`
	StopReason text    `json:"stop_reason"`

	chatFields `json:",embed"`
	itemFields `json:",embed"`
}

// messages is a list of them, or a prompt as a bare string.
type messages []message

func (m *messages) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return json.UnmarshalDecode(d, (*[]message)(m))
	}
	var prompt content
	err := prompt.UnmarshalJSONFrom(d)
	if len(prompt) > 0 {
		*m = messages{{Role: "user", Content: prompt}}
	}
	return err
}

// A body is a request, a response, a stream event, or a wrapper around a request and its response.
type body struct {
	Type       text    `json:"type"`
	Object     text    `json:"object"`
	ID         text    `json:"id"`
	Role       text    `json:"role"`
	Model      text    `json:"model"`
	Content    content `json:"content"`
	StopReason text    `json:"stop_reason"`
	Status     text    `json:"status"`
	Error      text    `json:"error"`

	System       content          `json:"system"`
	Instructions content          `json:"instructions"`
	Tools        []jsontext.Value `json:"tools"`
	Messages     messages         `json:"messages"`
	Input        jsontext.Value   `json:"input"`
	Output       jsontext.Value   `json:"output"`
	Previous     text             `json:"previous_response_id"`
	Choices      []choice         `json:"choices"`

	Request  *object[body] `json:"request"`
	Response *object[body] `json:"response"`

	streamFields `json:",embed"`
}

// A thread is one conversation with an API.
type thread struct {
	*log
	firstPrompt text
	// requested is true once a request was seen, and waiting while the last one has no response.
	requested, waiting bool
	// responses holds the ids of the responses seen, and needsApproval whether any had a tool that asks first.
	responses               []text
	needsApproval, approval bool
}

// end settles what the thread shows. A response alone says nothing of the calls before it, or of one that was refused.
func (t *thread) end() *log {
	t.Shows.Calls = t.requested || slices.ContainsFunc(t.Events, isCall)
	t.Shows.Refused = t.Shows.Calls && (t.requested || t.approval || !t.needsApproval)
	t.Shows.Instructions = t.firstPrompt != ""
	return t.log
}

type apiReader struct {
	in *input
	// t is the thread that the last record of this file was in.
	t        *thread
	position string
	stream   stream
}

func openAPI(in *input) reader { return &apiReader{in: in} }

func (a *apiReader) read(r record) {
	var b body
	err := jsonx.Decode(r.raw, &b)
	a.position = r.position()
	if a.body(&b, r.raw); err != nil {
		a.current().gap(a.position + " is cut or unreadable")
	}
}

func (a *apiReader) close() { a.flush() }

func (a *apiReader) body(b *body, raw []byte) {
	if a.streamed(b) {
		return
	}
	a.flush()
	known := false
	if b.Messages != nil || (b.Input != nil && b.Type == "") {
		known = true
		a.request(b)
	}
	for _, inner := range []*object[body]{b.Request, b.Response} {
		if inner != nil && inner.is {
			known = true
			a.body(&inner.v, nil)
		}
	}
	switch {
	case b.Choices != nil:
		a.completion(b)
	case b.Object == "response" || (b.Type == "" && b.Role == "" && b.Output.Kind() == '['):
		a.response(b)
	case b.Role == "assistant" && (b.StopReason != "" || b.Model != "" && b.Type == "message"):
		a.reply(anthropicMessages).message(&message{Role: b.Role, Model: b.Model, Content: b.Content, StopReason: b.StopReason})
	case b.Type == "error" || (b.Error != "" && b.Type == "" && b.Role == ""):
		a.current().Finished = false
	case known:
	case raw == nil:
		a.current().gap(a.position + " has a request or response of an unknown shape")
	default:
		var m message
		t := a.current()
		if jsonx.Decode(raw, &m) != nil {
			t.gap(a.position + " is cut or unreadable")
		}
		if m.Role == "" && m.Type == "" {
			t.unknown("", raw)
			return
		}
		t.requested = t.requested || m.Role == "user" || m.Role == "tool"
		t.message(&m)
	}
}

func (a *apiReader) use(t *thread) *thread {
	if t == nil {
		t = &thread{log: a.in.newLog(anthropicMessages, "")}
		a.in.threads = append(a.in.threads, t)
	}
	a.t, t.position = t, a.position
	return t
}

func (a *apiReader) current() *thread { return a.use(a.t) }

// reply is the thread that a response belongs to: this file's, or the one whose request ended the file before.
func (a *apiReader) reply(format string) *thread {
	if n := len(a.in.threads); a.t == nil && n > 0 && a.in.threads[n-1].waiting {
		a.t = a.in.threads[n-1]
	}
	t := a.current()
	t.waiting, t.Format = false, format
	return t
}

// interleaved is how many conversations a log is taken to have going at once. A request of an older one starts a transcript of its own.
const interleaved = 100

func (a *apiReader) find(match func(*thread) bool) *thread {
	for _, t := range slices.Backward(a.in.threads[max(0, len(a.in.threads)-interleaved):]) {
		if match(t) {
			return t
		}
	}
	return nil
}

// following is the thread that holds an earlier response, or a thread with a gap for it.
func (a *apiReader) following(previous text) *thread {
	t := a.find(func(t *thread) bool { return slices.Contains(t.responses, previous) })
	if t == nil {
		t = a.current()
		t.gap("the response " + string(previous) + ", which came earlier in the conversation, is missing")
	}
	return a.use(t)
}

func (a *apiReader) request(b *body) {
	history := b.Messages
	var err error
	if history == nil {
		err = jsonx.Decode(b.Input, &history)
	}
	var t *thread
	if b.Previous != "" {
		t = a.following(b.Previous)
	} else {
		t = a.use(a.continued(history))
	}
	if err != nil {
		t.gap(a.position + " is cut or unreadable")
	}
	if b.Messages == nil {
		t.Format = openAIResponses
	}
	t.requested, t.Model = true, cmp.Or(t.Model, string(b.Model))
	t.firstPrompt = cmp.Or(t.firstPrompt, history.firstPrompt())
	t.sayOnce(evidence.Instructions, b.System.text())
	t.sayOnce(evidence.Instructions, b.Instructions.text())
	t.tools(b.Tools)
	read := func() {
		for i := range history {
			t.position = a.position + ", message " + strconv.Itoa(i+1)
			t.message(&history[i])
		}
	}
	if b.Previous != "" {
		read()
	} else {
		t.repeat(read)
	}
	t.stop(b.StopReason)
	t.waiting = !t.Finished
}

// continued finds the thread that history repeats: one with the same first prompt, first call and latest result.
func (a *apiReader) continued(history messages) *thread {
	prompt := history.firstPrompt()
	return a.find(func(t *thread) bool {
		if t.firstPrompt != "" && t.firstPrompt != prompt {
			return false
		}
		first := slices.IndexFunc(t.Events, isCall)
		if first < 0 {
			return t.firstPrompt != ""
		}
		for _, e := range slices.Backward(t.Events) {
			if e.Kind == evidence.Returned {
				if slices.ContainsFunc(history, func(m message) bool { return m.contradicts(e) }) {
					return false
				}
				break
			}
		}
		id := text(t.Events[first].Call.ID)
		return slices.ContainsFunc(history, func(m message) bool { return m.mentions(id) })
	})
}

func (m messages) firstPrompt() text {
	for i := range m {
		if m[i].Role == "user" {
			return m[i].Content.text()
		}
	}
	return ""
}

// contradicts reports whether m gives another result for the same call.
func (m *message) contradicts(result evidence.Event) bool {
	id, returned := text(result.CallID), text(result.Text)
	return id != "" && (m.ToolCallID == id && m.Content.text() != returned || m.CallID == id && m.Output != nil && m.Output.text() != returned ||
		slices.ContainsFunc(m.Content, func(b block) bool { return b.CallID == id && b.Content.text() != returned }))
}

func (m *message) mentions(id text) bool {
	return slices.ContainsFunc(m.Content, func(b block) bool { return b.isCall() && b.ID == id || b.isResult() && b.CallID == id }) ||
		slices.ContainsFunc(m.ToolCalls, func(c toolCall) bool { return c.ID == id }) ||
		id != "" && slices.Contains([]text{m.ID, m.CallID, m.ToolCallID, m.ApprovalID}, id)
}

func (t *thread) tools(definitions []jsontext.Value) {
	for _, raw := range definitions {
		var tool struct {
			Type     text `json:"type"`
			Name     text `json:"name"`
			Approval text `json:"require_approval"`
			Function object[struct {
				Name text `json:"name"`
			}] `json:"function"`
		}
		if jsonx.Decode(raw, &tool) != nil {
			continue
		}
		// The entry for a remote server holds its credentials, and no definition.
		if tool.Type == "mcp" {
			t.needsApproval = t.needsApproval || tool.Approval != "never"
			continue
		}
		if t.offer(cmp.Or(tool.Name, tool.Function.v.Name, tool.Type)) {
			t.say(evidence.Definition, text(arguments(raw)))
		}
	}
}

func (t *thread) message(m *message) {
	if m.Type != "" && m.Type != "message" && m.Role == "" {
		t.item(m)
		return
	}
	t.Model = cmp.Or(string(m.Model), t.Model)
	t.Finished = false
	switch strings.ToLower(string(m.Role)) {
	case "system", "developer":
		t.sayOnce(evidence.Instructions, m.Content.text())
	case "user", "human":
		// Text beside a result is the application's note to the model, and no new prompt.
		if slices.ContainsFunc(m.Content, func(b block) bool { return b.isResult() }) {
			t.blocks(m.Content, evidence.Context)
		} else {
			t.blocks(m.Content, evidence.Prompt)
		}
	case "tool", "function":
		t.toolMessage(m)
	case "assistant":
		t.say(evidence.Reasoning, cmp.Or(m.ReasoningContent, m.Reasoning))
		t.blocks(m.Content, evidence.Answer)
		t.say(evidence.Answer, m.Refusal)
		t.Finished = !t.chatCalls(m) && m.Content.endsTurn() && m.Phase != "commentary"
		t.stop(cmp.Or(m.StopReason, m.FinishReason, m.Status))
	default:
		t.gap(t.position + " has a message of the unknown role " + cmp.Or(string(m.Role), "(none)"))
	}
}

// stop takes back the end of a turn if the model stopped for another reason than being done.
func (t *thread) stop(reason text) { t.Finished = t.Finished && stoppedAtEnd(reason) }

// stoppedAtEnd reports whether a model's reason for stopping, if the log gives one, is that it was done.
func stoppedAtEnd(reason text) bool {
	return slices.Contains([]text{"", "end_turn", "stop", "stop_sequence", "refusal", "completed"}, reason)
}
