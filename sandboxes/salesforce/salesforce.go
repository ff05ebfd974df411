// Package salesforce plants in a Salesforce sandbox or scratch org.
package salesforce

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

const dataPath = "/services/data/v67.0"

// Connector describes the salesforce sandbox.
var Connector = plant.Connector{
	Kind:    "salesforce",
	Summary: "contacts, leads, notes, cases, emails and call tasks in a Salesforce sandbox or scratch org",
	Steps: []string{
		"Open a sandbox or a scratch org. In Setup, My Domain gives url and Company Information gives org_id.",
		"Make an external client app with the api scope and the client credentials flow. " +
			"Its consumer key is client_id. " +
			"Or leave client_id out, and export an access token.",
		"Let its user view setup, see all records, and create and delete contacts, leads, notes, cases, " +
			"email messages and tasks.",
		"Flows and triggers always run: turn off those that send or sync anything.",
	},
	Options: []plant.Option{
		{
			Key:      "url",
			Help:     "the org's My Domain URL, such as https://acme--test.sandbox.my.salesforce.com",
			Required: true,
		},
		{Key: "org_id", Help: "the org's id, of 15 or 18 characters", Required: true},
		{Key: "client_id", Help: "the app's consumer key"},
		{
			Key:     "client_secret_env",
			Help:    "the variable that holds the app's consumer secret",
			Default: "SALESFORCE_CLIENT_SECRET",
		},
		{
			Key:     "token_env",
			Help:    "without client_id, the variable that holds an access token",
			Default: "SALESFORCE_TOKEN",
		},
	},
	Open: open,
}

type sandbox struct {
	saas.Vocabulary
	org     string
	api     *httpx.Client
	objects saas.Once[map[string]access]
}

func open(_ context.Context, s plant.Settings, _ plant.Host) (plant.Sandbox, error) {
	base, err := saas.URL(s, "url", "*.my.salesforce.com")
	if err != nil {
		return nil, err
	}
	auth, err := saas.ClientCredentials(s, base, "/services/oauth2/token", func(grant url.Values) any {
		return httpx.Form(grant)
	})
	if err != nil {
		return nil, err
	}
	header := http.Header{
		"Sforce-Auto-Assign":           {"FALSE"}, // or assignment rules hand the lead or case to a real person
		"Sforce-Duplicate-Rule-Header": {"allowSave=true"},
	}
	api := httpx.New(httpx.Config{Base: base, Auth: auth, Header: header, Every: 20 * time.Millisecond})
	return &sandbox{Vocabulary: vocabulary, org: s["org_id"], api: api}, nil
}

// shortID drops the checksum that makes an id of 15 characters one of 18.
func shortID(id string) string {
	if len(id) == 18 {
		return id[:15]
	}
	return id
}

func (s *sandbox) Prove(ctx context.Context) (plant.Proof, error) {
	reply, err := httpx.Call[result](ctx, s.api, soql("SELECT Id, IsSandbox, OrganizationType FROM Organization"))
	if err != nil {
		return plant.Proof{}, err
	}
	if len(reply.Body.Records) != 1 {
		return plant.Proof{}, saas.Refuse("Salesforce does not show the org's own record; let the user view setup")
	}
	org := reply.Body.Records[0]
	id := shortID(org.Text("Id"))
	// A trial or a Developer Edition org can hold a real business, so only this flag counts.
	if org.Text("IsSandbox") != "true" {
		return plant.Proof{}, saas.Refuse("Salesforce does not call org %s (%s) a sandbox; "+
			"use a sandbox or a scratch org", id, org.Text("OrganizationType"))
	}
	if err := saas.Pinned("org_id", shortID(s.org), id); err != nil {
		return plant.Proof{}, err
	}
	if _, err := s.access(ctx); err != nil {
		return plant.Proof{}, err
	}
	return plant.Proof{
		Account:  id,
		Verified: true,
		Detail:   "Salesforce gives IsSandbox as true",
		Clock:    reply.Date(),
	}, nil
}

// access is what the user may do with one kind of record.
type access struct {
	Name   string `json:"name"`
	Create bool   `json:"createable"`
	Delete bool   `json:"deletable"`
	Query  bool   `json:"queryable"`
}

// access fails unless everything that is planted can also be read and removed.
func (s *sandbox) access(ctx context.Context) (map[string]access, error) {
	return s.objects.Get(func() (map[string]access, error) {
		all, err := httpx.Get[struct {
			Objects []access `json:"sobjects"`
		}](ctx, s.api, dataPath+"/sobjects", nil)
		if err != nil {
			return nil, err
		}
		byName := map[string]access{}
		for _, a := range all.Objects {
			byName[a.Name] = a
		}
		var lacking []string
		for kind := range keyField {
			if a := byName[kind]; !a.Create || !a.Delete || !a.Query {
				lacking = append(lacking, kind)
			}
		}
		slices.Sort(lacking)
		if len(lacking) > 0 {
			return nil, fmt.Errorf("the user cannot create, read and delete %v; grant that in a permission set",
				lacking)
		}
		return byName, nil
	})
}
