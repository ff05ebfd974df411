package proxy

import (
	"bytes"
	"errors"
	"io"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/record"
)

func (r *relay) read(in io.Reader) {
	for line, err := range mcpwire.Lines(in) {
		switch {
		case errors.Is(err, mcpwire.ErrTooLarge):
			r.warn("from the client: %v", err)
			r.reply(mcpwire.Failure(nil, mcpwire.CodeInvalidRequest, err.Error()))
		case len(bytes.TrimSpace(line)) > 0:
			r.fromClient(line)
		}
	}
}

func (r *relay) fromClient(line []byte) {
	r.reading.Lock()
	defer r.reading.Unlock()
	messages, batch, err := mcpwire.Parse(line)
	if err != nil {
		// A server might make a call of it, alone or with the next line, which would then go unrecorded.
		r.reply(mcpwire.Failure(nil, mcpwire.CodeParse, err.Error()+"; send one to a line"))
		return
	}
	if r.gate.IsOn() {
		r.throughGate(messages, batch)
		return
	}
	calls, err := r.recorder.Admit(messages)
	if err == nil {
		r.send(line)
		return
	}
	var refusals []mcpwire.Message
	for _, c := range calls {
		if c.Request.ID != nil {
			refusals = append(refusals, record.Refusal(c.Request, record.NotLogged))
		}
	}
	r.replyAll(refusals, batch)
}

func (r *relay) throughGate(messages []mcpwire.Message, batch bool) {
	var refusals []mcpwire.Message
	for _, m := range messages {
		why := r.gate.objection(m, batch)
		if why == "" {
			r.pass(m)
			continue
		}
		c := r.recorder.Begin(m)
		if c == nil {
			r.warn("dropped a message from the client: %s", why)
			continue
		}
		reply := r.recorder.Refuse(c, evidence.ProxyGate, why)
		if m.ID != nil {
			refusals = append(refusals, reply)
		}
	}
	r.replyAll(refusals, batch)
}

// pass handles a message that no rule of the gate refuses.
func (r *relay) pass(m mcpwire.Message) {
	if r.asker.takes(m) {
		return
	}
	c := r.recorder.Begin(m)
	switch {
	case c == nil:
		r.send(m.Raw)
	case m.Method == mcpwire.CallTool:
		r.asker.decide(c, r.gate.question(c.Tool, r.recorder.Definition(c.Tool).Hints))
	default:
		r.forward(c)
	}
}

// forward sends one request that the gate has let through.
func (r *relay) forward(c *record.Call) {
	request := c.Request // once it is released, c is the recorder's
	if err := r.recorder.Release(c); err != nil {
		r.reply(record.Refusal(request, record.NotLogged))
		return
	}
	r.send(request.Raw)
}
