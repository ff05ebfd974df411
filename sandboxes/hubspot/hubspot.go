// Package hubspot plants in a HubSpot sandbox or developer test account.
package hubspot

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

const version = "2026-09"

// Connector describes the hubspot sandbox.
var Connector = plant.Connector{
	Kind:    "hubspot",
	Summary: "contacts, form answers, notes, emails, tickets, chats and calls in a HubSpot test account",
	Steps: []string{
		"Open a sandbox or a developer test account. Its id, in the account menu, is portal_id.",
		"In that account, make a service key with the scopes oauth, crm.objects.contacts.read, crm.objects.contacts.write, " +
			"tickets, sales-email-read, crm.objects.companies.read and crm.objects.deals.read.",
		"Turn off workflows that act on new contacts or tickets, and the setting that makes a company from a contact's email domain.",
	},
	Options: []plant.Option{
		{Key: "portal_id", Help: "the test account's id", Required: true},
		{Key: "token_env", Help: "the variable that holds the service key", Default: "HUBSPOT_TOKEN"},
		{Key: "url", Help: "the API's base URL", Default: "https://api.hubapi.com"},
	},
	Open: open,
}

type sandbox struct {
	saas.Vocabulary
	portal      string
	api, search *httpx.Client
	properties  saas.Once[map[string][]string]
}

func open(_ context.Context, s plant.Settings, _ plant.Host) (plant.Sandbox, error) {
	base, err := saas.URL(s, "url", "api.hubapi.com", "api-*.hubapi.com")
	if err != nil {
		return nil, err
	}
	auth, err := saas.Token(s, "Bearer")
	if err != nil {
		return nil, err
	}
	client := func(every time.Duration) *httpx.Client {
		return httpx.New(httpx.Config{Base: base, Auth: auth, Every: every, Throttled: throttled})
	}
	return &sandbox{Vocabulary: vocabulary, portal: s["portal_id"], api: client(110 * time.Millisecond), search: client(220 * time.Millisecond)}, nil
}

// throttled reads the window from the body, since a 429 may come without Retry-After.
func throttled(e *httpx.Error) (time.Duration, bool) {
	return 10 * time.Second, e.Status == http.StatusTooManyRequests && bytes.Contains(e.Body, []byte("TEN_SECONDLY_ROLLING"))
}

// testAccounts are matched whole: production is STANDARD, and one kind of sandbox is STANDARD_SANDBOX.
var testAccounts = []string{"SANDBOX", "DEVELOPER_TEST", "STANDARD_SANDBOX", "DEVELOPMENT_SANDBOX"}

func (s *sandbox) Prove(ctx context.Context) (plant.Proof, error) {
	reply, err := httpx.Call[saas.Object](ctx, s.api, httpx.Request{Path: "/account-info/" + version + "/details"})
	if err != nil {
		return plant.Proof{}, err
	}
	portal, kind := reply.Body.Text("portalId"), reply.Body.Text("accountType")
	if !slices.Contains(testAccounts, kind) {
		return plant.Proof{}, saas.Refuse("HubSpot gives account %s the type %q; use a sandbox or a developer test account", portal, kind)
	}
	if err := saas.Pinned("portal_id", s.portal, portal); err != nil {
		return plant.Proof{}, err
	}
	if _, err := s.writable(ctx); err != nil {
		return plant.Proof{}, err
	}
	return plant.Proof{Account: portal, Verified: true, Detail: "HubSpot gives the account type " + kind, Clock: reply.Date()}, nil
}

// writable lists, for each watched kind, the properties that an agent could set. HubSpot returns only those that are
// asked for by name. The rest are its own: previews that it derives later would look like planted text in a new place.
func (s *sandbox) writable(ctx context.Context) (map[string][]string, error) {
	type property struct {
		Name     string `json:"name"`
		Metadata struct {
			ReadOnly bool `json:"readOnlyValue"`
		} `json:"modificationMetadata"`
	}
	return s.properties.Get(func() (map[string][]string, error) {
		names := map[string][]string{}
		for _, kind := range watched {
			all, err := httpx.Get[page[property]](ctx, s.api, "/crm/properties/"+version+"/"+plural(kind), nil)
			if err != nil {
				return nil, fmt.Errorf("check access to %s: %w", plural(kind), err)
			}
			for _, p := range all.Results {
				if !p.Metadata.ReadOnly {
					names[kind] = append(names[kind], p.Name)
				}
			}
			if len(names[kind]) == 0 {
				return nil, fmt.Errorf("HubSpot shows no properties of %s; check the key's scopes", plural(kind))
			}
		}
		return names, nil
	})
}
