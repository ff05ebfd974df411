package portal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// firstModern is the first protocol version without sessions.
	firstModern = "2026-07-28"
)

// A Tap watches one connection, and is closed when that ends.
type Tap interface {
	mcpwire.Tap
	io.Closer
}

// ErrExpired ends the serving of a tunnel's URL.
var ErrExpired = errors.New("the public URL has expired; serve again for a new one, and give that to the client")

// ServeEndpoint speaks streamable HTTP until ctx ends or the endpoint expires, and closes the endpoint.
// A connection, which gets a tap of its own, is a session or, where the protocol has none, one request.
func (s *Server) ServeEndpoint(ctx context.Context, e *Endpoint, newTap func(context.Context) (Tap, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !e.expires.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadlineCause(ctx, e.expires, ErrExpired)
		defer stop()
	}
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, MaxRequestBodyBytes: maxMessage, PropagateRequestCancellation: true,
			DisableLocalhostProtection: true, // the endpoint checks Host, and knows the tunnel's
		})
	}
	router := &router{server: s, legacy: handler(false), modern: handler(true), sessions: map[string]Tap{},
		newTap: func() (Tap, error) { return newTap(context.WithoutCancel(ctx)) }}
	web := &http.Server{Handler: e.guard(router), ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(e.listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	cancel()
	grace, stop := context.WithTimeout(context.WithoutCancel(ctx), lastReplies)
	defer stop()
	if web.Shutdown(grace) != nil {
		_ = web.Close()
	}
	return errors.Join(err, router.close())
}

// router gives each request to its era's handler, under its connection's tap.
type router struct {
	server         *Server
	legacy, modern http.Handler
	newTap         func() (Tap, error)

	mu       sync.Mutex
	sessions map[string]Tap
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session := r.Header.Get(sessionHeader)
	rt.mu.Lock()
	tap, inSession := rt.sessions[session]
	rt.mu.Unlock()
	if !inSession {
		var err error
		if tap, err = rt.newTap(); err != nil {
			http.Error(w, rt.server.forAgent(err).Error(), http.StatusServiceUnavailable)
			return
		}
	}
	reply := &tappedReply{ResponseWriter: w, tap: tap}
	reply.started = func() {
		if id := w.Header().Get(sessionHeader); !inSession && id != "" {
			rt.mu.Lock()
			defer rt.mu.Unlock()
			rt.sessions[id], inSession = tap, true
		}
	}
	rt.exchange(reply, r)
	if r.Method == http.MethodDelete && inSession && reply.status < http.StatusBadRequest {
		rt.mu.Lock()
		delete(rt.sessions, session)
		rt.mu.Unlock()
		inSession = false
	}
	if !inSession {
		if err := tap.Close(); err != nil {
			rt.server.report(err)
		}
	}
}

func (rt *router) exchange(w *tappedReply, r *http.Request) {
	var request *jsonrpc.Request
	if r.Method == http.MethodPost {
		body, err := io.ReadAll(http.MaxBytesReader(w.ResponseWriter, r.Body, maxMessage))
		if err != nil {
			http.Error(w, fmt.Sprintf("the message was cut short, or is over the limit of %d MiB", maxMessage>>20), http.StatusRequestEntityTooLarge)
			return
		}
		var refusal []byte
		if request, refusal = rt.server.admit(body, w.tap); refusal != nil {
			w.Header().Set("Content-Type", "application/json")
			w.ResponseWriter.WriteHeader(http.StatusBadRequest)
			_, _ = w.ResponseWriter.Write(refusal)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	if r.Header.Get("Mcp-Protocol-Version") >= firstModern {
		rt.modern.ServeHTTP(w, r)
	} else {
		rt.legacy.ServeHTTP(w, r)
	}
	// A call that HTTP itself refused did not run, and the record must not leave that open.
	if request != nil && request.IsCall() && w.status >= http.StatusBadRequest && !w.answered {
		w.tap.FromServer(errorReply(request.ID, jsonrpc.CodeInvalidRequest, fmt.Sprintf("HTTP status %d", w.status)))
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
	for _, tap := range rt.sessions {
		err = errors.Join(err, tap.Close())
	}
	clear(rt.sessions)
	return err
}

// tappedReply shows the tap each message of a response before the client gets it. The SDK writes a message or an event whole.
type tappedReply struct {
	http.ResponseWriter
	tap Tap
	// started runs before the client can learn its session's id.
	started  func()
	status   int
	answered bool
}

func (w *tappedReply) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
		w.started()
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *tappedReply) Write(chunk []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if !strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream") {
		w.show(chunk)
		return w.ResponseWriter.Write(chunk)
	}
	for line := range bytes.Lines(chunk) {
		if message, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			w.show(message)
		}
	}
	return w.ResponseWriter.Write(chunk)
}

func (w *tappedReply) show(message []byte) {
	if message = bytes.TrimSpace(message); jsontext.Value(message).IsValid(jsonx.Lenient) {
		w.answered = true
		w.tap.FromServer(message)
	}
}

func (w *tappedReply) Flush() {
	w.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}
