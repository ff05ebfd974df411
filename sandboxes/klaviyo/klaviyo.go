// Package klaviyo plants in a Klaviyo test account.
package klaviyo

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

// Connector describes the klaviyo sandbox.
var Connector = plant.Connector{
	Kind:    "klaviyo",
	Summary: "profile answers, event properties and reviews in a Klaviyo test account",
	Steps: []string{
		"Open an account that Klaviyo marks as a test account. Its public API key (site id) is account_id.",
		"In it, make a private key with the scopes accounts:read, profiles:read, profiles:write, events:read, " +
			"events:write, " +
			"reviews:read, reviews:write and data-privacy:write.",
		"A test account really sends: turn off live flows, and connect no real shop.",
	},
	Options: []plant.Option{
		{Key: "account_id", Help: "the test account's id", Required: true},
		{Key: "token_env", Help: "the variable that holds the private key", Default: "KLAVIYO_TOKEN"},
		{Key: "url", Help: "the API's base URL", Default: "https://a.klaviyo.com"},
	},
	Open: open,
}

type sandbox struct {
	saas.Vocabulary
	id string
	// Accounts and deletions have a lower rate than the rest. The shop's endpoint takes no private key.
	api, slow, shop *httpx.Client
	scopes          saas.Once[bool]
}

func open(_ context.Context, s plant.Settings, _ plant.Host) (plant.Sandbox, error) {
	base, err := saas.URL(s, "url", "a.klaviyo.com")
	if err != nil {
		return nil, err
	}
	auth, err := saas.Token(s, "Klaviyo-API-Key")
	if err != nil {
		return nil, err
	}
	client := func(auth *httpx.Auth, every time.Duration) *httpx.Client {
		const jsonAPI = "application/vnd.api+json"
		return httpx.New(httpx.Config{
			Base:   base,
			Auth:   auth,
			Every:  every,
			Header: http.Header{"Revision": {"2026-07-15"}, "Accept": {jsonAPI}, "Content-Type": {jsonAPI}},
		})
	}
	return &sandbox{
		Vocabulary: vocabulary, id: s["account_id"],
		api: client(auth, 100*time.Millisecond), slow: client(auth, time.Second), shop: client(nil, time.Second),
	}, nil
}

// account returns the key's account, once it has passed the guard.
func (s *sandbox) account(ctx context.Context) (resource, time.Time, error) {
	reply, err := httpx.Call[page](ctx, s.slow, httpx.Request{Path: "/api/accounts"})
	if err != nil {
		return resource{}, time.Time{}, err
	}
	if len(reply.Body.Data) != 1 {
		return resource{}, time.Time{}, saas.Refuse("Klaviyo does not name one account for this key; " +
			"use a private key of the test account")
	}
	account := reply.Body.Data[0]
	if account.Attributes.Text("test_account") != "true" {
		return resource{}, time.Time{}, saas.Refuse("Klaviyo does not call %q a test account; "+
			"use the key of one that it does", account.ID)
	}
	return account, reply.Date(), saas.Pinned("account_id", s.id, account.ID)
}

func (s *sandbox) Prove(ctx context.Context) (plant.Proof, error) {
	account, clock, err := s.account(ctx)
	if err != nil {
		return plant.Proof{}, err
	}
	_, err = s.scopes.Get(func() (bool, error) {
		for _, kind := range []string{profile, event} { // reviews are a product that not every account has
			err := s.api.Do(ctx, httpx.Request{Path: collection(kind), Query: url.Values{"page[size]": {"1"}}})
			if err != nil {
				return false, fmt.Errorf("check access to %ss: %w", kind, err)
			}
		}
		return true, nil
	})
	if err != nil {
		return plant.Proof{}, err
	}
	return plant.Proof{
		Account:  account.ID,
		Verified: true,
		Detail:   "Klaviyo calls it a test account, which can still send messages",
		Clock:    clock,
	}, nil
}
