package mcpwire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// The legacy era keeps a session, with a stream of its own.

// reopen asks for a legacy stream, from its last event if it has had any. The body is nil if the server refuses.
func (b *remote) reopen(ctx context.Context, s *eventStream) (body io.ReadCloser, err error) {
	header := http.Header{"Accept": {"text/event-stream"}, lastEventHeader: {s.lastID}}
	response, _, err := b.do(ctx, http.MethodGet, nil, header)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !isStream(response) {
		return nil, response.Body.Close()
	}
	return response.Body, nil
}

// listen opens the legacy stream on which the server speaks unasked.
func (b *remote) listen() {
	opened := make(chan struct{})
	b.mu.Lock()
	session := b.session
	b.mu.Unlock()
	go b.keepListening(session, sync.OnceFunc(func() { close(opened) }))
	within(opened, orderWait)
}

// keepListening opens a broken stream again, until the server refuses it or the session ends.
func (b *remote) keepListening(session string, tried func()) {
	s := eventStream{retry: time.Second}
	for failures := 0; ; failures++ {
		body, err := b.reopen(b.ctx, &s)
		tried()
		switch {
		case body != nil:
			_ = s.read(body, func(data []byte) bool {
				failures = 0
				b.receiver.Receive(oneLine(data))
				return true
			})
			body.Close()
		case err == nil || errors.Is(err, ErrRefused):
			return
		}
		closed := within(b.ctx.Done(), s.pause()<<min(failures, maxDoublings))
		if closed || !b.inSession(session) {
			return
		}
	}
}

func (b *remote) inSession(session string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.session == session
}

// renew starts a legacy session in place of one that the server has forgotten, and reports whether there is one.
func (b *remote) renew(expired string) bool {
	b.renewing.Lock()
	defer b.renewing.Unlock()
	if b.inSession(expired) {
		b.mu.Lock()
		opening := b.opening
		b.mu.Unlock()
		b.sendOwn(opening)
		if b.inSession(expired) {
			return false
		}
		b.listen()
		b.sendOwn(Request(nil, Initialized, nil))
	}
	return true
}

// sendOwn sends a message of the remote's own, whose reply the client must not get.
func (b *remote) sendOwn(m Message) {
	p := b.newPost(m.Raw, []Message{m}, nobody{})
	p.retried = true
	p.run()
}
