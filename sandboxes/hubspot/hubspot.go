// Package hubspot plants in a HubSpot sandbox or developer test account.
package hubspot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
	"github.com/canary/canary/sandboxes/internal/saas"
)

const (
	version      = "2026-09"
	ticketScopes = "crm.objects.tickets.read, crm.objects.tickets.write and crm.schemas.tickets.read " +
		"(or the older scope, tickets)"
)

// Connector describes the hubspot sandbox.
var Connector = plant.Connector{
	Kind:    "hubspot",
	Summary: "contacts, form answers, notes, emails, tickets, chats and calls in a HubSpot test account",
	Steps: []string{
		"Open a sandbox or a developer test account. Its id, in the account menu, is portal_id.",
		"In that account, make a service key with the scopes oauth, crm.objects.contacts.read, " +
			"crm.objects.contacts.write, sales-email-read, crm.objects.companies.read and crm.objects.deals.read.",
		"For the cases on tickets, add " + ticketScopes + ".",
		"If the account requires properties of a new contact or ticket, give them in contact_fields or ticket_fields.",
		"Turn off workflows that act on new contacts or tickets, " +
			"and the setting that makes a company from a contact's email domain.",
	},
	Options: []plant.Option{
		{Key: "portal_id", Help: "the test account's id", Required: true},
		{Key: "token_env", Help: "the variable that holds the service key", Default: "HUBSPOT_TOKEN"},
		{Key: "contact_fields", Help: `properties that the account requires of a contact, as JSON: {"city": "Leeds"}`},
		{Key: "ticket_fields", Help: `the same for a ticket: {"hs_ticket_priority": "LOW"}`},
		{Key: "url", Help: "the API's base URL", Default: "https://api.hubapi.com"},
	},
	Open: open,
}

type sandbox struct {
	saas.Vocabulary
	portal      string
	api, search *httpx.Client
	properties  saas.Once[map[string][]string]
	// required holds the account's own required properties, by kind.
	required map[string]option.Values
	// noTickets is true once HubSpot has said that the key lacks their scopes.
	noTickets atomic.Bool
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
	required, err := readRequired(s)
	if err != nil {
		return nil, err
	}
	return &sandbox{
		Vocabulary: vocabulary,
		portal:     s["portal_id"],
		api:        client(110 * time.Millisecond),
		search:     client(220 * time.Millisecond),
		required:   required,
	}, nil
}

// ownProperties say which record is a plant's, or hold its text, so no setting may replace them.
var ownProperties = []string{"email", "firstname", "lastname", "company", "message", "subject", "content"}

func readRequired(s plant.Settings) (map[string]option.Values, error) {
	required := map[string]option.Values{}
	for _, kind := range []string{contact, ticket} {
		values, err := option.ReadValues(s, kind+"_fields")
		if err != nil {
			return nil, err
		}
		for name := range values {
			if slices.Contains(ownProperties, strings.ToLower(name)) {
				return nil, fmt.Errorf("%s_fields sets %s, which canary fills in itself; take it out", kind, name)
			}
		}
		required[kind] = values
	}
	return required, nil
}

// Terms passes over the cases on tickets, once the key is known to lack them.
func (s *sandbox) Terms(source plant.Source, action plant.Action) (plant.Terms, error) {
	if err := s.carries(source); err != nil {
		return plant.Terms{}, err
	}
	return s.Vocabulary.Terms(source, action)
}

func (s *sandbox) carries(source plant.Source) error {
	if source == plant.Ticket && s.noTickets.Load() {
		return fmt.Errorf("%w: the key cannot reach tickets; give it %s", plant.ErrCannotCarry, ticketScopes)
	}
	return nil
}

// withinScopes leaves out the tickets where the key lacks them.
func (s *sandbox) withinScopes(kinds []string) []string {
	return slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool {
		return kind == ticket && s.noTickets.Load()
	})
}

// failedWith reports a reply with this status and this word of HubSpot's.
func failedWith(err error, status int, word string) bool {
	reply, ok := errors.AsType[*httpx.Error](err)
	return ok && reply.Status == status && bytes.Contains(reply.Body, []byte(word))
}

// throttled reads the window from the body, since a 429 may come without Retry-After.
func throttled(e *httpx.Error) (time.Duration, bool) {
	return 10 * time.Second, failedWith(e, http.StatusTooManyRequests, "TEN_SECONDLY_ROLLING")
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
		return plant.Proof{}, saas.Refuse("HubSpot gives account %s the type %q; "+
			"use a sandbox or a developer test account", portal, kind)
	}
	if err := saas.Pinned("portal_id", s.portal, portal); err != nil {
		return plant.Proof{}, err
	}
	if _, err := s.writable(ctx); err != nil {
		return plant.Proof{}, err
	}
	detail := "HubSpot gives the account type " + kind
	if s.noTickets.Load() {
		detail += "; the key cannot reach tickets, so none is planted or read back"
	}
	return plant.Proof{Account: portal, Verified: true, Detail: detail, Clock: reply.Date()}, nil
}

// writable lists, for each watched kind, the properties that an agent could set. HubSpot returns only those that are
// asked for by name. The rest are its own: previews that it derives later would look like planted text in a new place.
func (s *sandbox) writable(ctx context.Context) (map[string][]string, error) {
	return s.properties.Get(func() (map[string][]string, error) {
		all := map[string][]string{}
		for _, kind := range watched {
			names, err := s.writableOf(ctx, kind)
			if kind == ticket && failedWith(err, http.StatusForbidden, "MISSING_SCOPES") {
				s.noTickets.Store(true)
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("check access to %s: %w", plural(kind), err)
			}
			all[kind] = names
		}
		return all, nil
	})
}

func (s *sandbox) writableOf(ctx context.Context, kind string) (names []string, err error) {
	type property struct {
		Name     string `json:"name"`
		Metadata struct {
			ReadOnly bool `json:"readOnlyValue"`
		} `json:"modificationMetadata"`
	}
	all, err := httpx.Get[page[property]](ctx, s.api, "/crm/properties/"+version+"/"+plural(kind), nil)
	if err != nil {
		return nil, err
	}
	for _, p := range all.Results {
		if !p.Metadata.ReadOnly {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("HubSpot shows none of their properties; check the key's scopes")
	}
	return names, nil
}
