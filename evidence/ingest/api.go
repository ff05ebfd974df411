package ingest

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

// The model APIs and the frameworks on top of them share a reader, since logs mix requests, responses,
// bare messages and stream events freely.
const (
	anthropicMessages = "anthropic-messages"
	openAIChat        = "openai-chat"
	openAIResponses   = "openai-responses"
)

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

	// Bedrock's and the AI SDK's.
	ModelID      text           `json:"modelId"`
	ToolConfig   jsontext.Value `json:"toolConfig"`
	ConverseStop text           `json:"stopReason"`
	Steps        jsontext.Value `json:"steps"`
	StepEnd      present        `json:"finishReason"`

	geminiFields `json:",embed"`
	streamFields `json:",embed"`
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
	a.position = r.position()
	var b body
	err := jsonx.Decode(r.raw, &b)
	// LangGraph's node of this name is no list of definitions.
	if err != nil && a.graphUpdate(r.raw) {
		return
	}
	a.body(&b, r.raw)
	if err != nil {
		a.unreadable()
	}
}

func (a *apiReader) close() { a.flush() }

func (a *apiReader) unreadable() { a.current().gap(a.position + " is cut or unreadable") }

func (a *apiReader) body(b *body, raw []byte) {
	if a.streamed(b) {
		if b.Delta != "" || b.Choices != nil {
			a.in.crosscheck.mark(delta)
		}
		return
	}
	a.flush()
	// The request and the response in a step of the AI SDK only repeat it.
	if a.steps(b) {
		return
	}
	if isStep := b.Role == "" && b.Content != nil && bool(b.StepEnd); isStep && raw != nil {
		a.bareMessage(raw)
		return
	}
	known := b.isRequest()
	if known {
		a.request(b)
	}
	for _, inner := range []*object[body]{b.Request, b.Response} {
		if inner != nil && inner.is {
			known = true
			a.body(&inner.v, nil)
		}
	}
	switch {
	case a.answered(b), known:
	case raw == nil:
		a.current().gap(a.position + " has a request or response of an unknown shape")
	default:
		a.bareMessage(raw)
	}
}

func (b *body) isRequest() bool {
	return b.Messages != nil || b.Contents != nil || (b.Input != nil && b.Type == "")
}

// answered takes b if it is a whole response, or an error in place of one.
func (a *apiReader) answered(b *body) bool {
	untyped := b.Type == "" && b.Role == ""
	isAnthropic := b.Role == "assistant" && (b.StopReason != "" || (b.Model != "" && b.Type == "message"))
	switch {
	case b.Choices != nil:
		a.completion(b)
	case b.Object == "response", untyped && b.Output.Kind() == '[':
		a.response(b)
	case b.ConverseStop != "" && b.Output.Kind() == '{':
		a.converseResponse(b)
	case isAnthropic:
		m := message{Role: b.Role, Model: b.Model, Content: b.Content, StopReason: b.StopReason}
		a.reply(anthropicMessages).message(&m)
	case b.Type == "error", untyped && b.Error != "":
		a.current().Finished = false
	default:
		return false
	}
	return true
}

func (a *apiReader) converseResponse(b *body) {
	output, whole := messagesIn(textAt(mcpwire.ObjectOf(b.Output), "message"), "assistant")
	t := a.reply(bedrockConverse)
	t.all(output)
	t.stop(b.ConverseStop)
	if !whole {
		a.unreadable()
	}
}

// steps takes the list of steps in a result of the AI SDK, and reports whether b has one.
func (a *apiReader) steps(b *body) bool {
	var steps messages
	if b.Steps.Kind() != '[' || b.Messages != nil || jsonx.Decode(b.Steps, &steps) != nil {
		return false
	}
	if len(steps) == 0 || steps[0].dialect != aiSDK {
		return false
	}
	a.reply(aiSDK).all(steps)
	return true
}

func (a *apiReader) bareMessage(raw []byte) {
	var m message
	if jsonx.Decode(raw, &m) != nil {
		a.unreadable()
	}
	m.translate()
	if m.Role == "" && m.Type == "" {
		if !a.graphUpdate(raw) {
			a.current().unknown("", raw)
		}
		return
	}
	t := a.current()
	t.requested = t.requested || m.Role == "user" || m.Role == "tool"
	t.message(&m)
}

// graphUpdate takes the messages that stand under a name: the state of a graph, or what one of its nodes added.
func (a *apiReader) graphUpdate(raw []byte) (found bool) {
	for _, member := range mcpwire.ObjectOf(raw) {
		var added messages
		list := mcpwire.ObjectOf(member.Value).Get("messages")
		if list == nil || jsonx.Decode(list, &added) != nil {
			continue
		}
		found = true
		if added.firstPrompt() != "" {
			a.request(&body{Messages: added})
		} else {
			a.current().all(added)
		}
	}
	return found
}

func (t *thread) all(list messages) {
	for i := range list {
		t.message(list[i])
	}
}

func (a *apiReader) use(t *thread) *thread {
	if t == nil {
		t = &thread{log: a.in.newLog(anthropicMessages, "")}
		a.in.threads = append(a.in.threads, t)
	}
	a.in.crosscheck.follow(t.log)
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

// interleaved is how many conversations a log is taken to have going at once.
// A request of an older one starts a transcript of its own.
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
	history, format, err := b.history()
	prompt := history.firstPrompt()
	var t *thread
	if b.Previous != "" {
		t = a.following(b.Previous)
	} else {
		t = a.use(a.find(func(t *thread) bool { return t.isRepeatedBy(history, prompt) }))
	}
	if err != nil {
		a.unreadable()
	}
	t.requested, t.Format = true, cmp.Or(format, t.Format)
	t.Model, t.firstPrompt = cmp.Or(t.Model, string(b.Model), string(b.ModelID)), cmp.Or(t.firstPrompt, prompt)
	t.settings(b)
	t.Events = slices.Grow(t.Events, max(0, len(history)*3/2+2-len(t.Events)))
	read := func() {
		for i := range history {
			t.position = a.position + ", message " + strconv.Itoa(i+1)
			t.message(history[i])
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

// history is a request's messages, and its format if the field that holds them tells.
func (b *body) history() (history messages, format string, err error) {
	switch {
	case b.Messages != nil && b.ModelID != "":
		return b.Messages, bedrockConverse, nil
	case b.Messages != nil:
		return b.Messages, "", nil
	case b.Contents != nil:
		for i := range b.Contents {
			b.Contents[i].Role = cmp.Or(b.Contents[i].Role, "user")
		}
		return b.Contents, geminiAPI, nil
	}
	err = jsonx.Decode(b.Input, &history)
	return history, openAIResponses, err
}

// settings adds the instructions and the tools of a request.
func (t *thread) settings(b *body) {
	t.sayOnce(evidence.Instructions, b.System.text())
	t.sayOnce(evidence.Instructions, b.Instructions.text())
	t.listTools("request")
	t.tools(b.Tools)
	t.tools(mcpwire.Elements(mcpwire.ObjectOf(b.ToolConfig).Get("tools")))
	t.geminiSettings(&b.geminiFields)
}
