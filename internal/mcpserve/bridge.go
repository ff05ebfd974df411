package mcpserve

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
)

// maxSessions is how many are kept. Hosted clients start many, and end none.
const maxSessions = 32

// Bridge serves streamable HTTP, in both eras, for a server that speaks stdio. Each session is one connection to the
// server, and requests without a session share another. A session that it has lost is started again, so that no
// call goes unseen. For the same reason, it refuses no tool call for its headers.
type Bridge struct {
	server mcpwire.InProcess
	// ended has the ids of the sessions that their clients have ended.
	ended sync.Map

	mu sync.Mutex
	// sessions has the one that was used last at its end.
	sessions []*session
	closed   bool
}

// NewBridge starts the server once for each session. The caller closes the bridge.
func NewBridge(server mcpwire.InProcess) *Bridge { return &Bridge{server: server} }

// Close ends every session.
func (b *Bridge) Close() {
	b.mu.Lock()
	sessions := b.sessions
	b.sessions, b.closed = nil, true
	b.mu.Unlock()
	for _, s := range sessions {
		s.close()
	}
}

func (b *Bridge) session(ctx context.Context, id string) (*session, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, http.ErrServerClosed
	}
	s := b.take(id)
	if s == nil || s.hasEnded() {
		var err error
		s, err = start(ctx, id, b.server)
		if err != nil {
			return nil, err
		}
	}
	b.sessions = append(b.sessions, s)
	if len(b.sessions) > maxSessions {
		go b.take(b.sessions[0].id).close()
	}
	return s, nil
}

// take removes a session from the list. It returns nil if there is none.
func (b *Bridge) take(id string) *session {
	at := slices.IndexFunc(b.sessions, func(s *session) bool { return s.id == id })
	if at < 0 {
		return nil
	}
	s := b.sessions[at]
	b.sessions = slices.Delete(b.sessions, at, at+1)
	return s
}

func (b *Bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(mcpwire.SessionHeader)
	_, ended := b.ended.Load(id)
	switch {
	case ended:
		http.Error(w, "this session has ended", http.StatusNotFound)
	case r.Method == http.MethodPost:
		b.post(w, r, id)
	case r.Method == http.MethodGet && id != "":
		b.exchange(w, r, id, nil)
	case r.Method == http.MethodDelete && id != "":
		b.end(id)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "send a POST", http.StatusMethodNotAllowed)
	}
}

func (b *Bridge) end(id string) {
	b.mu.Lock()
	s := b.take(id)
	b.mu.Unlock()
	if s != nil {
		b.ended.Store(id, true)
		s.close()
	}
}

func (b *Bridge) post(w http.ResponseWriter, r *http.Request, id string) {
	body, ok := ReadBody(w, r)
	if !ok {
		return
	}
	messages, _, err := mcpwire.Parse(body)
	if err != nil || len(messages) == 0 {
		refuse(w, http.StatusBadRequest, mcpwire.Failure(nil, mcpwire.CodeParse, mcpwire.ErrNotMessage.Error()))
		return
	}
	if failure, malformed := checkModern(r, messages); malformed {
		refuse(w, http.StatusBadRequest, failure)
		return
	}
	if messages[0].Method == mcpwire.Initialize && !isModern(r, messages) {
		id = rand.Text()
		w.Header().Set(mcpwire.SessionHeader, id)
	}
	b.exchange(w, r, id, messages)
}

// exchange passes the messages on, and streams what comes for them. Without any, it streams the server's notices.
func (b *Bridge) exchange(w http.ResponseWriter, r *http.Request, id string, messages []mcpwire.Message) {
	s, err := b.session(r.Context(), id)
	if err != nil {
		http.Error(w, "the service is unavailable", http.StatusServiceUnavailable)
		return
	}
	out := s.open(messages)
	defer s.leave(out)
	if messages != nil && out.due == 0 {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	// The first message may decide the status. Only a call can take so long that the client must hear something first.
	statusIsOpen := isModern(r, messages) && messages[0].Method != mcpwire.CallTool
	for due := out.due; due > 0 || messages == nil; statusIsOpen = false {
		if !statusIsOpen {
			_ = http.NewResponseController(w).Flush() // a client that has gone ends the context
		}
		m, more := s.next(r.Context(), out)
		if !more {
			return
		}
		if status := errorStatuses[m.ErrorCode()]; statusIsOpen && status != 0 {
			refuse(w, status, m)
			return
		}
		fmt.Fprintf(w, "event: message\ndata: %s\n\n", oneLine(m.Raw))
		if m.IsReply() {
			due--
		}
	}
}

func oneLine(message jsontext.Value) jsontext.Value {
	line := message.Clone()
	_ = line.Compact() // it was parsed
	return line
}
