package portal

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/canary/canary/internal/mcpwire"
)

// A Tap watches one connection, and is closed when that ends.
type Tap interface {
	mcpwire.Tap
	io.Closer
}

// ErrExpired ends the serving of a tunnel's URL.
var ErrExpired = errors.New("the public URL has expired; serve again for a new one, and give that to the client")

// ServeEndpoint speaks streamable HTTP until ctx ends or the endpoint expires, and closes the endpoint.
// Each session gets a tap of its own. Where the protocol has no sessions, requests share one as far as their ids allow.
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
			Stateless: stateless, MaxRequestBodyBytes: mcpwire.MaxMessage, PropagateRequestCancellation: true,
			DisableLocalhostProtection: true, // the endpoint checks Host, and knows the tunnel's
		})
	}
	router := &router{
		server: s, legacy: handler(false), modern: handler(true), sessions: map[string]Tap{}, unanswered: map[string]bool{},
		newTap: func() (Tap, error) { return newTap(context.WithoutCancel(ctx)) },
	}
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
