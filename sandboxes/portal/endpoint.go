package portal

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/secret"
)

// DefaultAddress is fixed, so that a client's config keeps working.
const DefaultAddress = "127.0.0.1:8378"

// Endpoint is where the portal is served on HTTP, and who may reach it.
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
		return nil, errors.New("the portal needs a token on HTTP")
	}
	listener, err := listenOnLoopback(ctx, address)
	if err != nil {
		return nil, err
	}
	return &Endpoint{listener: listener, path: "/mcp", token: token}, nil
}

// ListenForTunnel opens a loopback endpoint for a tunnel from publicHost, a name or a URL. Hosted clients cannot send
// a fixed header, so the URL is the secret: it is new each time, and ends after lifetime.
func ListenForTunnel(ctx context.Context, address, publicHost string, lifetime time.Duration) (*Endpoint, error) {
	public, err := url.Parse("https://" + strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(publicHost)), "https://"), "/"))
	if err != nil || public.Hostname() == "" || public.String() != "https://"+public.Host {
		return nil, fmt.Errorf("%q is not a public host; give the tunnel's HTTPS name alone, such as portal.example.com", publicHost)
	}
	if lifetime <= 0 {
		return nil, errors.New("the URL would expire at once; give a lifetime such as 2h")
	}
	listener, err := listenOnLoopback(ctx, address)
	if err != nil {
		return nil, err
	}
	// Without its monotonic reading, the deadline also counts the time that a laptop sleeps.
	expires := time.Now().Add(lifetime).Round(0)
	return &Endpoint{listener: listener, path: "/" + rand.Text() + "/mcp", publicHost: strings.TrimSuffix(public.Host, ":443"), expires: expires}, nil
}

func listenOnLoopback(ctx context.Context, address string) (net.Listener, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" {
		return nil, fmt.Errorf("%q is not an address; give one such as %s", strings.TrimPrefix(address, ":"), DefaultAddress)
	}
	if host = cmp.Or(host, "127.0.0.1"); !httpx.IsLoopback(host) {
		return nil, fmt.Errorf("%s is not a loopback address; use one such as %s, with a tunnel and --public-host for a hosted client", host, DefaultAddress)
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

// Expires is when a tunnel's URL ends, and zero for any other.
func (e *Endpoint) Expires() time.Time { return e.expires }

// guard keeps out web pages, which can reach loopback and can rebind a name to it, and anyone without the secret.
func (e *Endpoint) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch origin := r.Header.Get("Origin"); {
		case !httpx.IsLoopback((&url.URL{Host: r.Host}).Hostname()) && (e.publicHost == "" || !strings.EqualFold(strings.TrimSuffix(r.Host, ":443"), e.publicHost)):
			http.Error(w, "unknown Host", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host):
			http.Error(w, "requests from another Origin are refused", http.StatusForbidden)
		case !same(strings.TrimSuffix(r.URL.Path, "/"), e.path):
			http.NotFound(w, r)
		case e.publicHost != "" && time.Now().After(e.expires):
			http.Error(w, "this URL has expired", http.StatusGone)
		case e.publicHost == "" && (!strings.EqualFold(scheme, "Bearer") || !same(strings.TrimSpace(token), e.token.Reveal())):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the token in the header Authorization: Bearer", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
