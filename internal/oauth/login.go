package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/secret"
)

// Options say how to log in.
type Options struct {
	// ClientID and ClientSecret are a pre-registered client's. Without them a client is registered.
	ClientID     string
	ClientSecret secret.Secret
	// Scopes are the most that may be asked for. Without them, only those that the server's challenge demands are.
	Scopes []string
	// RedirectURL is on loopback. It is a free port by default.
	RedirectURL string
	// Visit has the person open the authorization page.
	Visit func(page string, scopes []string)
}

// ErrNoLogin means that the server did not ask for one.
var ErrNoLogin = errors.New("the server does not ask for a login")

// Login runs the authorization code flow and saves the tokens. One login for a server runs at a time.
func (a Account) Login(ctx context.Context, o Options) (Grant, error) {
	if u, err := url.Parse(a.URL); err != nil || (u.Scheme != "https" && !httpx.IsLoopback(u.Hostname())) {
		return Grant{}, errors.New("a token would cross the network unencrypted; give the server's https url")
	}
	lock, err := a.lock("login")
	if err != nil {
		return Grant{}, err
	}
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return Grant{}, cmp.Or(err, errors.New("another login to this server is under way; finish or stop that one"))
	}
	request, challenge, err := a.challenge(ctx)
	if err != nil {
		return Grant{}, err
	}
	defer challenge.Body.Close()
	back, err := listen(cmp.Or(o.RedirectURL, "http://127.0.0.1:0/callback"))
	if err != nil {
		return Grant{}, err
	}
	defer back.listener.Close()

	var l login
	config := o.config(back.url.String(), challenge)
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil {
			return nil, err
		}
		query := page.Query()
		l.Audience, l.Scopes = query.Get("resource"), strings.Fields(query.Get("scope"))
		return back.await(ctx, query.Get("state"), func() { o.Visit(args.URL, l.Scopes) })
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		l.TokenURL, l.AuthStyle, l.ClientID, l.ClientSecret = c.Endpoint.TokenURL, c.Endpoint.AuthStyle, c.ClientID, c.ClientSecret
		l.take(token)
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return Grant{}, err
	}
	if err := handler.Authorize(ctx, request, challenge); err != nil {
		if strings.Contains(err.Error(), "no configured client registration") {
			return Grant{}, errors.New("the authorization server does not register clients by itself; register one there, and set oauth.client_id")
		}
		return Grant{}, withoutBody(err)
	}
	return l.Grant, a.change(ctx, func() error { return a.save(l) })
}

func (o Options) config(redirect string, challenge *http.Response) *auth.AuthorizationCodeHandlerConfig {
	challenges, _ := oauthex.ParseWWWAuthenticate(challenge.Header.Values("WWW-Authenticate")) // Authorize reports the error
	demanded := slices.ContainsFunc(challenges, func(c oauthex.Challenge) bool { return c.Scheme == "bearer" && c.Params["scope"] != "" })
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client: &http.Client{Timeout: requestTime},
		// Left to itself, the SDK asks for every scope that the server has.
		ScopeFilter: func(discovered []string) []string {
			if len(o.Scopes) == 0 && demanded {
				return discovered
			}
			return slices.Clone(o.Scopes)
		},
	}
	if o.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "canary", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: o.ClientID}
	if value := o.ClientSecret.Reveal(); value != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: value}
	}
	return config
}

// challenge asks for the tool list without a token, to hear how the server wants one obtained.
func (a Account) challenge(ctx context.Context) (*http.Request, *http.Response, error) {
	body := mcpwire.Request([]byte("1"), mcpwire.ListTools, nil).Raw
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL, strings.NewReader(string(body)))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := (&http.Client{Timeout: requestTime}).Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, fmt.Errorf("reach the server: %w", wrapped.Err) // the url may hold a secret
	} else if err != nil {
		return nil, nil, err
	}
	if response.StatusCode == http.StatusUnauthorized {
		return request, response, nil
	}
	response.Body.Close()
	// Some servers list their tools to anyone, and want a token only for calls.
	metadata := url.URL{Scheme: request.URL.Scheme, Host: request.URL.Host, Path: strings.TrimSuffix("/.well-known/oauth-protected-resource"+request.URL.Path, "/")}
	if found, _ := oauthex.GetProtectedResourceMetadata(ctx, metadata.String(), a.URL, &http.Client{Timeout: requestTime}); found == nil {
		return nil, nil, fmt.Errorf("%w (it answered HTTP %s)", ErrNoLogin, response.Status)
	}
	return request, &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody}, nil
}

// callback is where the browser comes back to.
type callback struct {
	url      *url.URL
	listener net.Listener
}

func listen(redirect string) (callback, error) {
	u, err := url.Parse(redirect)
	if err != nil || u.Scheme != "http" || !httpx.IsLoopback(u.Hostname()) || u.Port() == "" {
		return callback{}, errors.New("the redirect url must be on this machine, with a port, such as http://127.0.0.1:8378/callback")
	}
	listener, err := net.Listen("tcp", u.Host)
	if err != nil {
		return callback{}, fmt.Errorf("wait for the browser: %w", err)
	}
	if u.Port() == "0" {
		u.Host = listener.Addr().String()
	}
	return callback{u, listener}, nil
}

// await returns the code from the first visit that has the right state. Any other visit changes nothing.
func (c callback) await(ctx context.Context, state string, visit func()) (*auth.AuthorizationResult, error) {
	queries := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestTime, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the login that canary is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page and go back to the terminal.")
		select {
		case queries <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(c.listener) }() // it ends at Shutdown
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
	}()
	visit()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case query := <-queries:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the login was refused: %s", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
		}
		secret.New(query.Get("code"))
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}
