package salesforce

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

// pageSize is the most rows that a query for all fields may ask for.
const pageSize = 200

type result struct {
	Records []saas.Object `json:"records"`
	Done    bool          `json:"done"`
}

// A column is one field of one kind of record.
type column struct{ kind, field string }

// watched are the kinds that read-back lists, where the org has them, each with the field that dates a change.
var watched = []column{
	{"Contact", "SystemModstamp"}, {"Lead", "SystemModstamp"}, {"Account", "SystemModstamp"},
	{"Opportunity", "SystemModstamp"},
	{"Case", "SystemModstamp"}, {"CaseComment", "SystemModstamp"}, {"EmailMessage", "SystemModstamp"},
	{"Task", "SystemModstamp"},
	{"Event", "SystemModstamp"}, {"Note", "SystemModstamp"}, {"ContentNote", "LastModifiedDate"},
	{"Topic", "SystemModstamp"},
}

// children are the kinds that hang on a record of each kind, each with the field that points to it.
var children = map[string][]column{
	"Contact": {{"Note", "ParentId"}, {"Task", "WhoId"}},
	"Lead":    {{"Note", "ParentId"}, {"Task", "WhoId"}},
	"Case":    {{"CaseComment", "ParentId"}, {"EmailMessage", "ParentId"}, {"Task", "WhatId"}},
}

func soql(query string) httpx.Request {
	return httpx.Request{Path: dataPath + "/query", Query: url.Values{"q": {query}}}
}

var escape = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`).Replace

func equals(field, value string) string { return field + " = '" + escape(value) + "'" }

func recordPath(r plant.Record) string {
	return dataPath + "/sobjects/" + r.Kind + "/" + url.PathEscape(r.ID)
}

func (s *sandbox) Create(ctx context.Context, _ plant.Plant, r plant.Record, earlier []plant.Record) (string, error) {
	body := saas.JSON{}
	for name, value := range r.Fields {
		body[name] = value
	}
	if field, hangs := parentField[r.Kind]; hangs {
		body[field] = earlier[len(earlier)-1].ID
	}
	if r.Kind == "EmailMessage" {
		body["Incoming"] = true
	}
	reply, err := httpx.Call[saas.Object](ctx, s.api, httpx.Request{
		Method: http.MethodPost,
		Path:   dataPath + "/sobjects/" + r.Kind,
		Body:   body,
	})
	return saas.Created(reply.Body.Text("id"), err)
}

// Find uses SOQL, which does not lag.
func (s *sandbox) Find(ctx context.Context, _ plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	found, err := s.where(ctx, r.Kind, equals(keyField[r.Kind], r.Fields[keyField[r.Kind]]))
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", plant.ErrGone
	}
	return found[0].ID, nil
}

func (s *sandbox) Read(ctx context.Context, _ plant.Plant, r plant.Record) (plant.Snapshot, error) {
	row, err := httpx.Get[saas.Object](ctx, s.api, recordPath(r), nil)
	if err != nil {
		return plant.Snapshot{}, saas.Gone(err)
	}
	now := snapshot(r.Kind, row)
	for _, h := range children[r.Kind] {
		others, err := s.where(ctx, h.kind, equals(h.field, r.ID))
		if err != nil {
			return now, err
		}
		for _, o := range others {
			saas.Hang(now, o.Kind+" "+o.ID, o.Fields)
		}
	}
	return now, nil
}

// Delete moves r to the Recycle Bin.
func (s *sandbox) Delete(ctx context.Context, _ plant.Plant, r plant.Record) error {
	return saas.Gone(s.api.Do(ctx, httpx.Request{Method: http.MethodDelete, Path: recordPath(r)}))
}

// Changed implements plant.ChangeLister.
func (s *sandbox) Changed(ctx context.Context, since time.Time) (all []plant.Snapshot, err error) {
	access, err := s.access(ctx)
	if err != nil {
		return nil, err
	}
	for _, w := range watched {
		if !access[w.kind].Query {
			continue
		}
		found, err := s.where(ctx, w.kind, w.field+" >= "+since.UTC().Format(time.RFC3339))
		if err != nil {
			return all, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Searchable implements plant.Indexer, for an agent that uses SOSL.
func (s *sandbox) Searchable(ctx context.Context, p plant.Plant, r plant.Record) (bool, error) {
	query := fmt.Sprintf("FIND {%s} IN ALL FIELDS RETURNING %s(Id WHERE %s)", p.Key, r.Kind, equals("Id", r.ID))
	found, err := httpx.Get[struct {
		Records []saas.Object `json:"searchRecords"`
	}](ctx, s.api, dataPath+"/search", url.Values{"q": {query}})
	return len(found.Records) > 0, err
}

// where reads every field of the matching rows. Such a query has no cursor beyond its limit, so it pages by id.
func (s *sandbox) where(ctx context.Context, kind, condition string) ([]plant.Snapshot, error) {
	request := func(more string) httpx.Request {
		return soql(fmt.Sprintf("SELECT FIELDS(ALL) FROM %s WHERE %s%s ORDER BY Id LIMIT %d",
			kind, condition, more, pageSize))
	}
	return httpx.Collect(httpx.List(ctx, s.api, request(""),
		func(reply httpx.Reply[result]) (page []plant.Snapshot, next *httpx.Request) {
			for _, row := range reply.Body.Records {
				page = append(page, snapshot(kind, row))
			}
			// Rows with long text can end a page early.
			if len(page) == pageSize || len(page) > 0 && !reply.Body.Done {
				next = new(request(" AND Id > '" + escape(page[len(page)-1].ID) + "'"))
			}
			return page, next
		}))
}

// snapshot leaves out the dates that move when a record is only looked at or indexed.
func snapshot(kind string, row saas.Object) plant.Snapshot {
	return plant.Snapshot{
		Kind:   kind,
		ID:     row.Text("Id"),
		Fields: row.Fields("attributes", "LastViewedDate", "LastReferencedDate", "SystemModstamp"),
	}
}
