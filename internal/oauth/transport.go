package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/canary/canary/internal/mcpwire"
)

const (
	// early is how long before its expiry a token is renewed.
	early       = 10 * time.Second
	requestTime = 30 * time.Second
)

// Transport adds the account's token to requests for its server. It renews the token, and never starts a login.
type Transport struct {
	Account
	Base http.RoundTripper
	// Hint tells a person how to log in.
	Hint string

	mu      sync.Mutex
	current login
}

// Grant describes the token in use, if there is one.
func (t *Transport) Grant() Grant { return t.held().Grant }

func (t *Transport) held() login {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

// RoundTrip implements http.RoundTripper. The error for want of a login wraps mcpwire.ErrRefused.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if own, err := url.Parse(t.URL); err != nil || own.Scheme != r.URL.Scheme || own.Host != r.URL.Host {
		return nil, errors.New("a request for another server was stopped")
	}
	l := t.held()
	if l.Access == "" || l.expired() {
		// If it cannot be renewed, the server says so.
		l, _ = t.renew(r.Context(), "")
	}
	response, err := t.send(r, l)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	response.Body.Close()
	// The server did nothing, so the request can be sent again.
	newer, err := t.renew(r.Context(), l.Access)
	if err != nil {
		return nil, fmt.Errorf("%w (HTTP 401): %w; %s", mcpwire.ErrRefused, err, t.Hint)
	}
	if newer.Access != l.Access && r.GetBody != nil {
		again := *r
		if again.Body, err = r.GetBody(); err != nil {
			return nil, err
		}
		if response, err = t.send(&again, newer); err != nil || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		response.Body.Close()
	}
	return nil, fmt.Errorf("%w (HTTP 401): the server wants a login; %s", mcpwire.ErrRefused, t.Hint)
}

func (t *Transport) send(r *http.Request, l login) (*http.Response, error) {
	if l.Access != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+l.Access)
	}
	return t.Base.RoundTrip(r)
}

func (l login) expired() bool { return !l.Expiry.IsZero() && time.Until(l.Expiry) < early }

// renew returns a login whose token is neither expired nor the refused one, if it can. Another process may have renewed it already.
func (t *Transport) renew(ctx context.Context, refused string) (login, error) {
	needed := func(l login) bool { return l.Refresh != "" && (l.Access == refused || l.expired()) }
	l, err := t.load()
	if err == nil && needed(l) {
		// Once the refresh token is spent, its successor must be saved, whatever becomes of the request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
		defer cancel()
		err = t.change(ctx, func() error {
			if l, err = t.load(); err != nil || !needed(l) {
				return err
			}
			if err := l.refresh(ctx, t.Base); err != nil {
				return err
			}
			return t.save(l)
		})
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = l
	return l, err
}

func (l *login) refresh(ctx context.Context, base http.RoundTripper) error {
	config := oauth2.Config{ClientID: l.ClientID, ClientSecret: l.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: l.TokenURL, AuthStyle: l.AuthStyle}}
	client := &http.Client{
		Transport:     withResource{base, l.Audience},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), &oauth2.Token{RefreshToken: l.Refresh}).Token()
	if err != nil {
		return fmt.Errorf("the login could not be renewed (%w)", withoutBody(err))
	}
	l.take(token)
	return nil
}

func (l *login) take(token *oauth2.Token) {
	l.Access, l.Refresh, l.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
	if scope, _ := token.Extra("scope").(string); scope != "" {
		l.Scopes = strings.Fields(scope)
	}
}

// withoutBody keeps a token endpoint's reply, which may repeat a credential, out of an error.
func withoutBody(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return errors.New(strings.TrimSpace("the authorization server answered " + refusal.Response.Status + " " + refusal.ErrorCode))
	}
	return err
}

// withResource names the audience in a refresh request, which MCP requires and package oauth2 cannot do.
type withResource struct {
	base     http.RoundTripper
	resource string
}

func (w withResource) RoundTrip(r *http.Request) (*http.Response, error) {
	more := "&resource=" + url.QueryEscape(w.resource)
	r = r.Clone(r.Context())
	r.Body, r.GetBody = io.NopCloser(io.MultiReader(r.Body, strings.NewReader(more))), nil
	r.ContentLength += int64(len(more))
	return w.base.RoundTrip(r)
}
