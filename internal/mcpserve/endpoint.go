// Package mcpserve puts an MCP server on streamable HTTP: on loopback behind a token, or behind a tunnel under a
// secret URL.
//
// Start with Listen or ListenForTunnel, then Endpoint.Serve. Bridge gives a handler for a server that speaks stdio.
package mcpserve

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/secret"
)

// DefaultAddress is fixed, so that a client's config keeps working.
const DefaultAddress = "127.0.0.1:8378"

// lastReplies is how long requests that are still running get at the end.
const lastReplies = 5 * time.Second

// ErrExpired ends the serving of a tunnel's URL.
var ErrExpired = errors.New("the public URL has expired; serve again for a new one, and give that to the client")

// Endpoint is where a server is on HTTP, and who may reach it.
type Endpoint struct {
	listener net.Listener
	path     string
	token    secret.Secret

	publicHost string
	expires    time.Time
}

// Listen opens a loopback endpoint whose clients send token as a bearer. Address is a port, with or without a host.
func Listen(ctx context.Context, address string, token secret.Secret) (*Endpoint, error) {
	if token.Reveal() == "" {
		return nil, errors.New("a server on HTTP needs a token")
	}
	listener, err := listenOnLoopback(ctx, address)
	if err != nil {
		return nil, err
	}
	return &Endpoint{listener: listener, path: "/mcp", token: token}, nil
}

// ListenUnderSecret opens a loopback endpoint for a client that cannot be given a header. The URL is the secret.
func ListenUnderSecret(ctx context.Context, address string) (*Endpoint, error) {
	listener, err := listenOnLoopback(ctx, address)
	if err != nil {
		return nil, err
	}
	return &Endpoint{listener: listener, path: "/" + rand.Text() + "/mcp"}, nil
}

// ListenForTunnel opens a loopback endpoint for a tunnel from publicHost, a name or a URL. Hosted clients cannot send
// a fixed header, so the URL is the secret: it is new each time, and ends after lifetime.
func ListenForTunnel(ctx context.Context, address, publicHost string, lifetime time.Duration) (*Endpoint, error) {
	name := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(publicHost)), "https://")
	public, err := url.Parse("https://" + strings.TrimSuffix(name, "/"))
	if err != nil || public.Hostname() == "" || public.String() != "https://"+public.Host {
		return nil, fmt.Errorf("%q is not a public host; give the tunnel's HTTPS name alone, "+
			"such as portal.example.com", publicHost)
	}
	if lifetime <= 0 {
		return nil, errors.New("the URL would expire at once; give a lifetime such as 2h")
	}
	e, err := ListenUnderSecret(ctx, address)
	if err != nil {
		return nil, err
	}
	// Without its monotonic reading, the deadline also counts the time that a laptop sleeps.
	e.publicHost, e.expires = strings.TrimSuffix(public.Host, ":443"), time.Now().Add(lifetime).Round(0)
	return e, nil
}

func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" {
		given := strings.TrimPrefix(address, ":")
		return nil, fmt.Errorf("%q is not an address; give one such as %s", given, DefaultAddress)
	}
	host = cmp.Or(host, "127.0.0.1")
	if !httpx.IsLoopback(host) {
		return nil, fmt.Errorf("%s is not a loopback address; use one such as %s, "+
			"with a tunnel and --public-host for a hosted client", host, DefaultAddress)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port, or 0 for a free one", err)
	}
	return listener, nil
}

// Address is the loopback address, to which a tunnel forwards.
func (e *Endpoint) Address() string { return e.listener.Addr().String() }

// URL is what a client connects to.
func (e *Endpoint) URL() string {
	if e.publicHost != "" {
		return "https://" + e.publicHost + e.path
	}
	return "http://" + e.Address() + e.path
}

// URLOf is what a client connects to for one of the servers of ServeEach.
func (e *Endpoint) URLOf(name string) string { return e.URL() + "/" + url.PathEscape(name) }

// Expires is when a tunnel's URL ends, and zero for any other.
func (e *Endpoint) Expires() time.Time { return e.expires }

// Serve answers at URL until ctx ends or the endpoint expires, and returns why. It closes the endpoint.
func (e *Endpoint) Serve(ctx context.Context, handler http.Handler) error {
	return e.ServeEach(ctx, map[string]http.Handler{"": handler})
}

// ServeEach is Serve for several servers, each at URLOf its name.
func (e *Endpoint) ServeEach(ctx context.Context, handlers map[string]http.Handler) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !e.expires.IsZero() {
		var stop context.CancelFunc
		ctx, stop = context.WithDeadlineCause(ctx, e.expires, ErrExpired)
		defer stop()
	}
	web := &http.Server{
		Handler: e.guard(handlers), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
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
	return err
}

// guard keeps out web pages, which can reach loopback and can rebind a name to it, and anyone without the secret.
func (e *Endpoint) guard(handlers map[string]http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		split := min(len(r.URL.Path), len(e.path))
		handler := handlers[strings.Trim(r.URL.Path[split:], "/")]
		switch {
		case !e.isOwnHost(r.Host):
			http.Error(w, "unknown Host", http.StatusForbidden)
		case isFromAnotherOrigin(r):
			http.Error(w, "requests from another Origin are refused", http.StatusForbidden)
		case !same(r.URL.Path[:split], e.path) || handler == nil:
			http.NotFound(w, r)
		case !e.expires.IsZero() && time.Now().After(e.expires):
			http.Error(w, "this URL has expired", http.StatusGone)
		case !e.isAuthorized(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the token in the header Authorization: Bearer", http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, r)
		}
	})
}

func (e *Endpoint) isOwnHost(host string) bool {
	isPublic := e.publicHost != "" && strings.EqualFold(strings.TrimSuffix(host, ":443"), e.publicHost)
	return isPublic || httpx.IsLoopback((&url.URL{Host: host}).Hostname())
}

func isFromAnotherOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host)
}

func (e *Endpoint) isAuthorized(r *http.Request) bool {
	if e.token.Reveal() == "" {
		return true // the path is the secret
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && same(strings.TrimSpace(token), e.token.Reveal())
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// ReadBody reads a request whole. If it cannot, it answers the request, and ok is false.
func ReadBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcpwire.MaxMessage))
	if err != nil {
		http.Error(w, "the request was cut short, or "+mcpwire.ErrTooLarge.Error(), http.StatusRequestEntityTooLarge)
	}
	return body, err == nil
}
