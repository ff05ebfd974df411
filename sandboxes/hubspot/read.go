package hubspot

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

const (
	batchSize  = 100
	searchPage = 200
)

type object struct {
	ID           string                  `json:"id"`
	Properties   saas.Object             `json:"properties"`
	Associations map[string]page[object] `json:"associations"`
}

type page[T any] struct {
	Results []T `json:"results"`
	Paging  struct {
		Next struct {
			After string `json:"after"`
		} `json:"next"`
	} `json:"paging"`
}

// children are the kinds that hang on a record of each kind.
var children = map[string][]string{
	contact: {"note", "email", ticket, "communication", "call", "task", "meeting"},
	ticket:  {"note", "email", "task"},
}

func collectionPath(kind string) string { return "/crm/objects/" + version + "/" + plural(kind) }
func objectPath(kind, id string) string { return collectionPath(kind) + "/" + url.PathEscape(id) }

func (s *sandbox) get(ctx context.Context, kind, id string, query url.Values) (object, error) {
	o, err := httpx.Get[object](ctx, s.api, objectPath(kind, id), query)
	return o, saas.Gone(err)
}

// Find goes by address and by association, which do not lag as search does.
func (s *sandbox) Find(ctx context.Context, _ plant.Plant, r plant.Record, earlier []plant.Record) (string, error) {
	if r.Kind == contact {
		found, err := s.get(ctx, contact, r.Fields["email"], url.Values{
			"idProperty": {"email"},
			"properties": {"email"},
		})
		if err == nil && !strings.EqualFold(found.Properties.Text("email"), r.Fields["email"]) {
			return "", fmt.Errorf("contact %s has %s as a second address; check it by hand",
				found.ID, r.Fields["email"])
		}
		return found.ID, err
	}
	candidates, err := s.associatedWith(ctx, contact, saas.LastID(earlier, contact), []string{r.Kind})
	if err != nil {
		return "", err
	}
	body := attached[r.Kind].body
	for _, c := range candidates {
		taken := slices.ContainsFunc(earlier, func(e plant.Record) bool { return e.Kind == c.Kind && e.ID == c.ID })
		if !taken && saas.SameText(c.Fields[body], r.Fields[body]) {
			return c.ID, nil
		}
	}
	return "", plant.ErrGone
}

func (s *sandbox) Read(ctx context.Context, _ plant.Plant, r plant.Record) (plant.Snapshot, error) {
	found, err := s.batch(ctx, r.Kind, []object{{ID: r.ID}})
	if err != nil {
		return plant.Snapshot{}, err
	}
	if len(found) == 0 {
		return plant.Snapshot{}, plant.ErrGone
	}
	if len(children[r.Kind]) == 0 {
		return found[0], nil
	}
	others, err := s.associatedWith(ctx, r.Kind, r.ID, children[r.Kind])
	for _, o := range others {
		saas.Hang(found[0], o.Kind+" "+o.ID, o.Fields)
	}
	return found[0], err
}

// associatedWith reads the records of the given kinds that are associated with one record.
func (s *sandbox) associatedWith(
	ctx context.Context, kind, id string, kinds []string,
) (all []plant.Snapshot, err error) {
	if _, err := s.writable(ctx); err != nil {
		return nil, err
	}
	kinds = s.withinScopes(kinds)
	var names []string
	for _, k := range kinds {
		names = append(names, plural(k))
	}
	parent, err := s.get(ctx, kind, id, url.Values{"associations": {strings.Join(names, ",")}})
	if err != nil {
		return nil, err
	}
	for _, k := range kinds {
		links := parent.Associations[plural(k)]
		if links.Paging.Next.After != "" {
			return nil, fmt.Errorf("%s %s has more %s than the limit of one page; check it by hand",
				kind, id, plural(k))
		}
		found, err := s.batch(ctx, k, links.Results)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// batch reads the records with these ids, leaving out those that are gone.
func (s *sandbox) batch(ctx context.Context, kind string, wanted []object) (all []plant.Snapshot, err error) {
	properties, err := s.writable(ctx)
	if err != nil {
		return nil, err
	}
	if kind == ticket && s.noTickets.Load() {
		return nil, errors.New("the key can no longer reach tickets; give it " + ticketScopes)
	}
	for chunk := range slices.Chunk(wanted, batchSize) {
		var inputs []saas.JSON
		for _, o := range chunk {
			inputs = append(inputs, saas.JSON{"id": o.ID})
		}
		reply, err := httpx.Call[page[object]](ctx, s.api, httpx.Request{
			Method: http.MethodPost, Path: collectionPath(kind) + "/batch/read", Repeatable: true,
			Body: saas.JSON{"inputs": inputs, "properties": properties[kind], "propertiesWithHistory": []string{}},
		})
		if err != nil {
			return nil, err
		}
		for _, o := range reply.Body.Results {
			fields := o.Properties.Fields("hs_object_id", "createdate", "hs_createdate", "lastmodifieddate",
				"hs_lastmodifieddate")
			if k := attached[kind]; k.html {
				fields[k.body] = html.UnescapeString(fields[k.body])
			}
			all = append(all, plant.Snapshot{Kind: kind, ID: o.ID, Fields: fields})
		}
	}
	return all, nil
}

// Changed implements plant.ChangeLister. A search's body is too small to name every property, so it gives only the ids.
func (s *sandbox) Changed(ctx context.Context, since time.Time) (all []plant.Snapshot, err error) {
	if _, err := s.writable(ctx); err != nil {
		return nil, err
	}
	for _, kind := range s.withinScopes(watched) {
		modified := "hs_lastmodifieddate"
		if kind == contact {
			modified = "lastmodifieddate"
		}
		hits, err := s.where(ctx, kind, modified, "GTE", strconv.FormatInt(since.UnixMilli(), 10))
		if err != nil {
			return all, err
		}
		found, err := s.batch(ctx, kind, hits)
		if err != nil {
			return all, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Searchable implements plant.Indexer. An agent searches for the contact, and then for what hangs on it.
func (s *sandbox) Searchable(ctx context.Context, p plant.Plant, r plant.Record) (bool, error) {
	hits, err := s.where(ctx, contact, "email", "EQ", p.Person.Email)
	if len(hits) > 0 && r.Kind != contact {
		hits, err = s.where(ctx, r.Kind, "hs_object_id", "EQ", r.ID)
	}
	return len(hits) > 0, err
}

func (s *sandbox) where(ctx context.Context, kind, property, operator, value string) ([]object, error) {
	request := func(after string) *httpx.Request {
		filter := saas.JSON{"propertyName": property, "operator": operator, "value": value}
		return &httpx.Request{
			Method:     http.MethodPost,
			Path:       collectionPath(kind) + "/search",
			Repeatable: true,
			Body: saas.JSON{
				"filterGroups": []saas.JSON{{"filters": []saas.JSON{filter}}},
				"properties":   []string{"hs_object_id"},
				"limit":        searchPage,
				"after":        after,
			},
		}
	}
	return httpx.Collect(httpx.List(ctx, s.search, *request("0"),
		func(reply httpx.Reply[page[object]]) ([]object, *httpx.Request) {
			if after := reply.Body.Paging.Next.After; after != "" {
				return reply.Body.Results, request(after)
			}
			return reply.Body.Results, nil
		}))
}
