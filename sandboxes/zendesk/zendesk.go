// Package zendesk plants in a Zendesk sandbox. Tickets are imported, so that no trigger fires.
package zendesk

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

const v2 = "/api/v2"

// Connector describes the zendesk sandbox.
var Connector = plant.Connector{
	Kind:    "zendesk",
	Summary: "tickets, comment threads and attachment names in a Zendesk sandbox",
	Steps: []string{
		"Make a sandbox in Admin Center. The first part of its address is subdomain.",
		"In the sandbox, as an admin, add a confidential OAuth client with the scopes read and write. Its identifier is client_id. " +
			"Or leave client_id out, and export an admin's OAuth access token.",
		"Triggers do not fire on a plant, but do when the agent updates it: turn off those that call other systems.",
	},
	Options: []plant.Option{
		{Key: "subdomain", Help: "the sandbox's subdomain, such as acme1700000000", Required: true},
		{Key: "client_id", Help: "the OAuth client's identifier"},
		{Key: "client_secret_env", Help: "the variable that holds the OAuth client's secret", Default: "ZENDESK_CLIENT_SECRET"},
		{Key: "token_env", Help: "without client_id, the variable that holds an access token", Default: "ZENDESK_TOKEN"},
		{Key: "url", Help: "the base URL, if not the subdomain's"},
	},
	Open: open,
}

type sandbox struct {
	saas.Vocabulary
	subdomain string
	api       *httpx.Client
	adminID   saas.Once[int64]
}

func open(_ context.Context, s plant.Settings, _ plant.Host) (plant.Sandbox, error) {
	subdomain := strings.ToLower(s["subdomain"])
	if strings.ContainsAny(subdomain, "./:") {
		return nil, errors.New("subdomain is only the part before .zendesk.com; take the rest out")
	}
	base, err := saas.URL(plant.Settings{"url": cmp.Or(s["url"], subdomain+".zendesk.com")}, "url", "*.zendesk.com")
	if err != nil {
		return nil, err
	}
	auth, err := saas.ClientCredentials(s, base, "/oauth/tokens", func(grant url.Values) any {
		body := saas.JSON{"scope": "read write"}
		for name := range grant {
			body[name] = grant.Get(name)
		}
		return body
	})
	if err != nil {
		return nil, err
	}
	api := httpx.New(httpx.Config{Base: base, Auth: auth, Every: 300 * time.Millisecond, Throttled: func(e *httpx.Error) (time.Duration, bool) {
		return 10 * time.Second, e.Status == http.StatusTooManyRequests
	}})
	return &sandbox{Vocabulary: vocabulary, subdomain: subdomain, api: api}, nil
}

// Prove reads the account's own flag. The one among its settings says only that the plan includes sandboxes, and is true in production.
func (s *sandbox) Prove(ctx context.Context) (plant.Proof, error) {
	reply, err := httpx.Call[struct {
		Account saas.Object `json:"account"`
	}](ctx, s.api, httpx.Request{Path: v2 + "/account.json"})
	if err != nil {
		return plant.Proof{}, err
	}
	account := reply.Body.Account
	if account.Text("sandbox") != "true" {
		return plant.Proof{}, saas.Refuse("Zendesk does not call %q a sandbox; make one in Admin Center, and use its subdomain", account.Text("subdomain"))
	}
	if err := saas.Pinned("subdomain", s.subdomain, account.Text("subdomain")); err != nil {
		return plant.Proof{}, err
	}
	if _, err := s.admin(ctx); err != nil {
		return plant.Proof{}, err
	}
	return plant.Proof{Account: s.subdomain, Verified: true, Detail: "Zendesk calls the account a sandbox", Clock: reply.Date()}, nil
}

// admin is the id of the credential's user.
func (s *sandbox) admin(ctx context.Context) (int64, error) {
	return s.adminID.Get(func() (int64, error) {
		me, err := httpx.Get[struct {
			User struct {
				ID   int64  `json:"id"`
				Role string `json:"role"`
			} `json:"user"`
		}](ctx, s.api, v2+"/users/me", nil)
		if err == nil && me.User.Role != "admin" {
			err = errors.New("the credential is not an admin's, and only an admin can import tickets; use an admin's")
		}
		return me.User.ID, err
	})
}
