package mcpwire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/safe"
)

const (
	// maxResumes is how many times in a row a broken legacy stream is asked for again, when it has nothing new.
	maxResumes = 5
	minRetry   = 50 * time.Millisecond
	// MaxPages is the most pages in one list.
	MaxPages = 10_000
)

// post is one POST. It gives each request in it exactly one answer, unless the client cancels it.
type post struct {
	remote   *remote
	receiver Receiver
	ctx      context.Context
	end      func()
	body     []byte
	first    Message
	version  string // empty in the legacy era
	waiting  map[string]Message
	session  string // as the response names it
	retried  bool
}

func (b *remote) newPost(body []byte, messages []Message, r Receiver) *post {
	p := &post{
		remote: b, receiver: r, ctx: b.ctx, end: func() {},
		body: body, first: messages[0], version: messages[0].Version(), waiting: map[string]Message{},
	}
	for _, m := range messages {
		if m.IsRequest() {
			p.waiting[Key(m.ID)] = m
		}
	}
	if p.version == "" || !p.first.IsRequest() {
		return p
	}
	key := Key(p.first.ID)
	ctx, cancel := context.WithCancel(b.ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancels[key] = cancel
	if b.opening.Raw == nil {
		b.version = p.version
	}
	p.ctx, p.end = ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.cancels, key)
		cancel()
	}
	return p
}

func (p *post) run() {
	defer p.end()
	err := p.exchange()
	if p.first.Method == Discover {
		p.remote.noteDiscover(err)
	}
	switch {
	case p.ctx.Err() != nil:
	case errors.Is(err, ErrRefused):
		p.receiver.Log(err.Error())
		p.refuse(func(id jsontext.Value) Message { return Failure(id, CodeInternal, err.Error()) })
	case len(p.waiting) == 0 && err != nil:
		p.receiver.Log(err.Error())
	default:
		if err == nil {
			err = errors.New("the server's response ended without a reply")
		}
		for _, m := range p.waiting {
			p.receiver.Lose(m.ID, err)
		}
	}
}

func (p *post) header() http.Header {
	h := http.Header{"Content-Type": {"application/json"}}
	p.remote.mu.Lock()
	defer p.remote.mu.Unlock()
	switch {
	case p.first.Method == Initialize:
		h.Set(VersionHeader, "")
		h.Set(SessionHeader, "")
	case p.version != "":
		h.Set(VersionHeader, p.version)
		setModernHeaders(h, p.first, p.remote.headers[p.first.Params.Text("name")])
	case p.remote.version >= Modern && p.first.Method != "":
		setModernHeaders(h, p.first, nil)
	}
	return h
}

func (p *post) exchange() error {
	response, session, err := p.remote.do(p.ctx, http.MethodPost, p.body, p.header())
	if err != nil {
		return err
	}
	defer response.Body.Close()
	p.session = response.Header.Get(SessionHeader)
	if response.StatusCode < http.StatusMultipleChoices && isStream(response) {
		return p.stream(response.Body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxMessage+1))
	switch {
	case err != nil:
		return err
	case len(body) > MaxMessage:
		return ErrTooLarge
	case response.StatusCode == http.StatusBadRequest && p.first.Method == Initialize:
		// A client that was refused tries the older era. If the server lacks that, the refusal is the real cause.
		if refusal := p.remote.lastDiscoverRefusal(); refusal != nil {
			return refusal
		}
		return p.failed(response, body, session)
	case response.StatusCode >= http.StatusMultipleChoices:
		return p.failed(response, body, session)
	case len(p.waiting) > 0 && !p.deliver(bytes.TrimPrefix(body, []byte("\uFEFF"))):
		return fmt.Errorf("the server answered HTTP %s with something that is not MCP; check its url", response.Status)
	}
	return nil
}

func isStream(r *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "text/event-stream")
}

// deliver passes on a message or a batch, and reports whether it was one.
func (p *post) deliver(data []byte) bool {
	data = oneLine(data)
	messages, _, err := Parse(data)
	if err != nil {
		return false
	}
	for _, m := range messages {
		if request, ok := p.waiting[Key(m.ID)]; ok && m.IsReply() {
			delete(p.waiting, Key(m.ID))
			if m.Error == nil {
				p.remote.learn(request, m, p.session)
			}
		}
	}
	p.receiver.Receive(data)
	return true
}

// stream reads events until every reply has come. A legacy stream that breaks is resumed, which sends nothing twice.
func (p *post) stream(body io.ReadCloser) error {
	s := eventStream{retry: time.Second}
	for resumes := 0; ; resumes++ {
		before := s.lastID
		err := s.read(body, func(data []byte) bool {
			p.deliver(data)
			return len(p.waiting) > 0
		})
		if len(p.waiting) == 0 {
			return finishReading(body)
		}
		body.Close()
		if s.lastID != before {
			resumes = 0
		}
		resumable := p.version == "" && s.lastID != "" && !errors.Is(err, ErrTooLarge)
		if !resumable || resumes == maxResumes {
			return err
		}
		if cancelled := within(p.ctx.Done(), s.pause()); cancelled {
			return err
		}
		body, _ = p.remote.reopen(p.ctx, &s)
		if body == nil {
			return errors.New("the server's stream broke, and could not be resumed")
		}
	}
}

// finishReading lets the connection be used again. A server need not end the stream, so it waits only a moment.
func finishReading(body io.ReadCloser) error {
	timer := time.AfterFunc(minRetry, func() { body.Close() })
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, body)
	return body.Close()
}

// failed answers for an HTTP error.
// The client's choice of era depends on getting the server's own error, under the request's id.
func (p *post) failed(response *http.Response, body []byte, session string) error {
	problem := ObjectOf(oneLine(body)).Object("error")
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	switch {
	case p.retried || len(p.waiting) == 0:
	case response.StatusCode == http.StatusNotFound && session != "":
		p.retried = true
		if !p.remote.renew(session) {
			break
		}
		if !p.calls() {
			return p.exchange()
		}
		problem, text = nil, "the server's session had ended, and a new one has begun; this call was not sent again"
	case p.first.Method == CallTool && codeOf(problem) == CodeHeaderMismatch:
		// The server did nothing. The client called from its cache, so the tool's headers were not known.
		p.retried = true
		p.listTools()
		return p.exchange()
	}
	if problem.Get("code").Kind() == '0' && problem.Get("message").Kind() == '"' {
		p.refuse(func(id jsontext.Value) Message { return Failure(id, 0, "").With("error", problem.Value()) })
		return nil
	}
	detail := strings.TrimSpace(string(body))
	isProse := detail != "" && detail[0] != '<'
	if isProse && response.StatusCode != http.StatusNotFound {
		text += ": " + safe.Clip(safe.Line(detail[:min(len(detail), 4096)]), 300)
	}
	// A gateway's error leaves open whether the server acted.
	if response.StatusCode > http.StatusNotImplemented || len(p.waiting) == 0 {
		return errors.New(text)
	}
	p.refuse(func(id jsontext.Value) Message { return Failure(id, CodeInternal, text) })
	return nil
}

func (p *post) calls() bool {
	for _, m := range p.waiting {
		if m.Method == CallTool {
			return true
		}
	}
	return false
}

func (p *post) refuse(reply func(id jsontext.Value) Message) {
	for _, m := range p.waiting {
		p.receiver.Receive(reply(m.ID).Raw)
	}
	clear(p.waiting)
}

// listTools has the remote learn the headers of every tool.
func (p *post) listTools() {
	params := Object{{"_meta", p.first.Params.Object("_meta").Without("progressToken").Value()}}
	for range MaxPages {
		var page lastLine
		m := Request(Quote("headers "+Key(p.first.ID)), ListTools, params)
		p.remote.newPost(m.Raw, []Message{m}, &page).run()
		cursor := ObjectOf(page.line).Object("result").Get("nextCursor")
		if cursor == nil {
			return
		}
		params = params.With("cursor", cursor)
	}
}

type lastLine struct {
	nobody
	line []byte
}

func (l *lastLine) Receive(line []byte) { l.line = line }
