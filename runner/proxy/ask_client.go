package proxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/record"
)

const (
	// ownPrefix starts the ids and states of the proxy's own questions, which the server never sees.
	ownPrefix = "gateway-approval-"
	elicit    = "elicitation/create"
)

// askClient has the client show each of the questions on a call.
func (a *asker) askClient(c *record.Call, questions []mcpwire.Object) {
	r := a.relay
	switch {
	case len(questions) == 0:
		r.warn("%s needs approval, but is too long to show in the client; `canary run` shows any call", c.Tool)
		r.reply(r.recorder.Refuse(c, evidence.ProxyGate, tooLong))
	case c.Request.Version() != "":
		a.askModern(c, questions)
	default:
		a.await(c, func(ctx context.Context) store.Answer {
			return allOf(len(questions), func(part int) store.Answer { return a.askLegacy(ctx, questions[part]) })
		})
	}
}

// allOf is yes if each part's answer is, and otherwise the first other answer.
func allOf(parts int, answerTo func(part int) store.Answer) store.Answer {
	for part := range parts {
		if answer := answerTo(part); answer != store.Yes {
			return answer
		}
	}
	return store.Yes
}

// askLegacy sends a request of the proxy's own, and waits for its reply.
func (a *asker) askLegacy(ctx context.Context, question mcpwire.Object) store.Answer {
	id, reply := ownPrefix+rand.Text(), make(chan mcpwire.Object, 1)
	keepFor(a, a.replies, id, reply, answerTime)
	a.relay.reply(mcpwire.Request(mcpwire.Quote(id), elicit, question))
	select {
	case result := <-reply:
		return answerIn(result)
	case <-ctx.Done():
	case <-time.After(answerTime):
	}
	a.relay.reply(mcpwire.Request(nil, mcpwire.Cancelled, mcpwire.Object{}.WithText("requestId", id)))
	return ""
}

func (a *asker) takeLegacyAnswer(m mcpwire.Message) {
	reply := pop(a, a.replies, mcpwire.Text(m.ID))
	if reply != nil {
		reply <- mcpwire.ObjectOf(m.Result)
	}
}

type heldCall struct {
	call  *record.Call
	parts int
}

func inputKey(part int) string { return fmt.Sprintf("approval-%02d", part+1) }

// askModern answers the call with the questions. The client then repeats the call with its answers.
func (a *asker) askModern(c *record.Call, questions []mcpwire.Object) {
	state := ownPrefix + rand.Text()
	keepFor(a, a.held, state, heldCall{c, len(questions)}, answerTime*time.Duration(len(questions)))
	var requests mcpwire.Object
	for part, question := range questions {
		request := mcpwire.Object{}.WithText("method", elicit).With("params", question.Value())
		requests = requests.With(inputKey(part), request.Value())
	}
	result := mcpwire.Object{}.WithText("resultType", "input_required").WithText("requestState", state)
	a.relay.reply(mcpwire.Reply(c.Request.ID, result.With("inputRequests", requests.Value()).Value()))
}

// takeModernAnswers takes a repeated call. What is forwarded is the call that the person saw, under the new id.
func (a *asker) takeModernAnswers(m mcpwire.Message) {
	r := a.relay
	held := pop(a, a.held, m.Params.Text("requestState"))
	c := held.call
	if c == nil || !sameCall(c.Request, m) {
		r.reply(r.recorder.Refuse(r.recorder.Begin(m), evidence.ProxyGate, unanswered))
		return
	}
	params := c.Request.Params
	if meta := m.Params.Get("_meta"); meta != nil {
		params = params.With("_meta", meta)
	}
	c.Request = m.With("params", params.Value())
	responses := m.Params.Object("inputResponses")
	a.conclude(c, allOf(held.parts, func(part int) store.Answer { return answerIn(responses.Object(inputKey(part))) }))
}

func sameCall(a, b mcpwire.Message) bool {
	sameTool := a.Params.Text("name") == b.Params.Text("name")
	return sameTool && jsonx.Equal(a.Params.Get("arguments"), b.Params.Get("arguments"))
}

// rememberContinuation notes that the server wants more input for an approved call, so that nobody is asked twice.
func (a *asker) rememberContinuation(c *record.Call, reply mcpwire.Message) {
	if !c.Confirmed() {
		return
	}
	if result := mcpwire.ObjectOf(reply.Result); result.Text("resultType") == "input_required" {
		keepFor(a, a.continued, continuation(c.Tool, result), c, answerTime)
	}
}

// continues confirms c, and reports true, if it only brings the server's input to a call that was approved.
func (a *asker) continues(c *record.Call) bool {
	params := c.Request.Params
	if params.Get("requestState") == nil && params.Get("inputResponses") == nil {
		return false
	}
	earlier := pop(a, a.continued, continuation(c.Tool, params))
	if earlier == nil || !sameCall(earlier.Request, c.Request) {
		return false
	}
	c.Confirm()
	return true
}

func continuation(tool string, holder mcpwire.Object) string {
	return tool + "\n" + holder.Text("requestState")
}
