package portal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/internal/mcpwire"
)

// router gives each request to its era's handler, under its connection's tap.
type router struct {
	server         *Server
	legacy, modern http.Handler
	newTap         func() (Tap, error)

	mu       sync.Mutex
	sessions map[string]Tap
	// sessionless sees the modern era's requests, so that one record holds both the instructions and the tools that a
	// client got. Two clients may use the same id, so it gets none that is among its unanswered ones.
	sessionless Tap
	unanswered  map[string]bool
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, ok := mcpserve.ReadBody(w, r)
	if !ok {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := &tappedReply{ResponseWriter: w, started: func() {}, replied: func() {}}
	handler, attach := rt.legacy, rt.attachSession
	if r.Header.Get(mcpwire.VersionHeader) >= mcpwire.Modern {
		handler, attach = rt.modern, rt.attachSessionless
	}
	kept, err := attach(reply, r, firstMessage(body))
	if err != nil {
		http.Error(w, rt.server.forAgent(err).Error(), http.StatusServiceUnavailable)
		return
	}
	rt.exchange(handler, reply, r, body)
	if !kept() {
		if err := reply.tap.Close(); err != nil {
			rt.server.report(err)
		}
	}
}

// attachSession gives w its session's tap, or a new one. Afterwards, kept reports whether the tap lives on.
func (rt *router) attachSession(w *tappedReply, r *http.Request, _ mcpwire.Message) (kept func() bool, err error) {
	id := r.Header.Get(mcpwire.SessionHeader)
	rt.mu.Lock()
	defer rt.mu.Unlock()
	w.tap = rt.sessions[id]
	if w.tap != nil {
		return func() bool {
			ended := r.Method == http.MethodDelete && w.status < http.StatusBadRequest
			if ended {
				rt.locked(func() { delete(rt.sessions, id) })
			}
			return !ended
		}, nil
	}
	var begun string
	w.started = func() {
		begun = w.Header().Get(mcpwire.SessionHeader)
		if begun != "" {
			rt.locked(func() { rt.sessions[begun] = w.tap })
		}
	}
	w.tap, err = rt.newTap()
	return func() bool { return begun != "" }, err
}

func (rt *router) attachSessionless(w *tappedReply, _ *http.Request, m mcpwire.Message) (kept func() bool, err error) {
	id := mcpwire.Key(m.ID)
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if !awaitsReply(m) || rt.unanswered[id] {
		w.tap, err = rt.newTap()
		return func() bool { return false }, err
	}
	if rt.sessionless == nil {
		tap, err := rt.newTap()
		if err != nil {
			return nil, err
		}
		rt.sessionless = tap
	}
	w.tap, rt.unanswered[id] = rt.sessionless, true
	w.replied = func() { rt.locked(func() { delete(rt.unanswered, id) }) }
	return func() bool { return true }, nil
}

func (rt *router) locked(change func()) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	change()
}

func (rt *router) exchange(handler http.Handler, w *tappedReply, r *http.Request, body []byte) {
	var m mcpwire.Message
	if r.Method == http.MethodPost {
		var refusal []byte
		m, refusal = rt.server.admit(body, w.tap)
		if refusal != nil {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			_, _ = w.ResponseWriter.Write(refusal)
			return
		}
	}
	handler.ServeHTTP(w, r)
	// A call that HTTP itself refused did not run, and the record must not leave that open.
	if m.IsRequest() && w.status >= http.StatusBadRequest && !w.answered {
		w.show(mcpwire.Failure(m.ID, mcpwire.CodeInvalidRequest, fmt.Sprintf("HTTP status %d", w.status)).Raw)
	}
}

func (rt *router) close() (err error) {
	for session := range rt.server.mcp.Sessions() {
		if session.ID() != "" {
			_ = session.Close()
		}
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.sessionless != nil {
		err = rt.sessionless.Close()
	}
	for _, tap := range rt.sessions {
		err = errors.Join(err, tap.Close())
	}
	return err
}
