package mcpserve

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
)

const subscriptionID = mcpwire.Meta + "subscriptionId"

// A session is one connection to the server. Two clients may share it and use the same ids, so it numbers their
// requests afresh.
type session struct {
	id     string
	server mcpwire.Server
	ended  chan struct{}

	mu      sync.Mutex
	last    int
	waiting map[string]request // by the key of the new id
	streams []*stream
}

type request struct {
	id     jsontext.Value
	stream *stream
}

// A stream is one open HTTP response.
type stream struct {
	// due is the number of replies that it was opened for.
	due      int
	messages chan mcpwire.Message
	left     chan struct{}
}

func start(ctx context.Context, id string, starter mcpwire.Starter) (*session, error) {
	s := &session{id: id, ended: make(chan struct{}), waiting: map[string]request{}}
	server, err := starter.Start(ctx, s)
	if err != nil {
		return nil, err
	}
	s.server = server
	go func() {
		<-server.Ended()
		close(s.ended)
	}()
	return s, nil
}

func (s *session) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *session) close() { s.server.Close() }

// open sends the messages, and returns the stream that gets their replies.
func (s *session) open(messages []mcpwire.Message) *stream {
	// The replies to all of them must fit, since nobody reads the stream until all are sent.
	out := &stream{messages: make(chan mcpwire.Message, 2*len(messages)+16), left: make(chan struct{})}
	s.mu.Lock()
	renumbered := make([]mcpwire.Message, len(messages))
	for i, m := range messages {
		renumbered[i] = s.renumber(m, out)
	}
	if out.due > 0 || messages == nil {
		s.streams = append(s.streams, out)
	}
	s.mu.Unlock()
	for _, m := range renumbered {
		_ = s.server.Send(oneLine(m.Raw)) // it fails only when the session has ended
	}
	return out
}

func (s *session) renumber(m mcpwire.Message, out *stream) mcpwire.Message {
	if m.IsRequest() {
		s.last++
		id := jsontext.Value(strconv.Itoa(s.last))
		s.waiting[mcpwire.Key(id)] = request{m.ID, out}
		out.due++
		return m.With("id", id)
	}
	if m.Method != mcpwire.Cancelled {
		return m
	}
	cancelled := jsontext.Value("0")
	for key, r := range s.waiting {
		if mcpwire.Key(r.id) == mcpwire.Key(m.Params.Get("requestId")) {
			cancelled = jsontext.Value(key)
		}
	}
	return m.With("params", m.Params.With("requestId", cancelled).Value())
}

// next waits for a stream's next message, for as long as the session and ctx last.
func (s *session) next(ctx context.Context, out *stream) (m mcpwire.Message, more bool) {
	select {
	case m = <-out.messages:
		return m, true
	case <-s.ended:
	case <-ctx.Done():
	}
	return m, false
}

// leave cancels what a response was still waiting for, which is how a client without a session cancels.
func (s *session) leave(out *stream) {
	close(out.left)
	var abandoned []string
	s.mu.Lock()
	s.streams = slices.DeleteFunc(s.streams, func(other *stream) bool { return other == out })
	for key, r := range s.waiting {
		if r.stream == out {
			delete(s.waiting, key)
			abandoned = append(abandoned, key)
		}
	}
	s.mu.Unlock()
	for _, key := range abandoned {
		params := mcpwire.Object{}.With("requestId", jsontext.Value(key))
		_ = s.server.Send(mcpwire.Request(nil, mcpwire.Cancelled, params).Raw)
	}
}

// Receive gives each of the server's messages to the response that it belongs in.
func (s *session) Receive(line []byte) {
	messages, _, _ := mcpwire.Parse(line)
	for _, m := range messages {
		out, m := s.route(m)
		if out == nil {
			continue
		}
		select {
		case out.messages <- m:
		case <-out.left:
		}
	}
}

func (s *session) route(m mcpwire.Message) (*stream, mcpwire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.IsReply() {
		r := s.waiting[mcpwire.Key(m.ID)]
		delete(s.waiting, mcpwire.Key(m.ID))
		return r.stream, m.With("id", r.id)
	}
	if meta := m.Params.Object("_meta"); meta.Get(subscriptionID) != nil {
		r := s.waiting[mcpwire.Key(meta.Get(subscriptionID))]
		return r.stream, m.With("params", m.Params.With("_meta", meta.With(subscriptionID, r.id).Value()).Value())
	}
	// A question belongs with a call that waits, and a notice in the standing stream. Either takes what there is.
	for _, out := range slices.Backward(s.streams) {
		if m.IsRequest() == (out.due > 0) {
			return out, m
		}
	}
	if len(s.streams) > 0 {
		return s.streams[0], m
	}
	return nil, m
}

// A server in this process loses no request, and has no log.
func (*session) Lose(jsontext.Value, error) {}
func (*session) Log(string)                 {}
