package hubspot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

// escape keeps text as a stranger typed it in a property that holds HTML.
var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

func (s *sandbox) Create(ctx context.Context, p plant.Plant, r plant.Record, earlier []plant.Record) (string, error) {
	if err := s.carries(p.Source); err != nil {
		return "", err
	}
	properties, err := s.propertiesOf(ctx, r)
	if err != nil {
		return "", err
	}
	associations := []saas.JSON{}
	if kind, ok := attached[r.Kind]; ok {
		associations = append(associations, saas.JSON{
			"to":    saas.JSON{"id": saas.LastID(earlier, contact)},
			"types": []saas.JSON{{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": kind.association}},
		})
	}
	reply, err := httpx.Call[object](ctx, s.api, httpx.Request{
		Method: http.MethodPost,
		Path:   collectionPath(r.Kind),
		Body:   saas.JSON{"properties": properties, "associations": associations},
	})
	if _, settable := s.required[r.Kind]; settable && httpx.Status(err) == http.StatusBadRequest {
		err = fmt.Errorf("%w; if the account requires a property, give it in %s_fields", err, r.Kind)
	}
	return saas.Created(reply.Body.ID, err)
}

// propertiesOf adds to r's fields what HubSpot requires of its kind.
func (s *sandbox) propertiesOf(ctx context.Context, r plant.Record) (map[string]string, error) {
	properties := maps.Clone(r.Fields)
	if kind := attached[r.Kind]; kind.html {
		properties[kind.body] = escape(properties[kind.body])
	}
	switch {
	case r.Kind == contact:
	case r.Kind != ticket:
		properties["hs_timestamp"] = strconv.FormatInt(time.Now().UnixMilli(), 10)
	case properties["hs_pipeline_stage"] == "":
		pipeline, stage, err := s.firstStage(ctx, properties["hs_pipeline"])
		if err != nil {
			return nil, err
		}
		properties["hs_pipeline"] = pipeline
		properties["hs_pipeline_stage"] = stage
	}
	return properties, nil
}

// firstStage is that of the wanted pipeline, or of the first if none is wanted.
func (s *sandbox) firstStage(ctx context.Context, wanted string) (pipeline, stage string, err error) {
	pipelines, err := httpx.Get[page[struct {
		ID     string   `json:"id"`
		Stages []object `json:"stages"`
	}]](ctx, s.api, "/crm/pipelines/"+version+"/tickets", nil)
	if err != nil {
		return "", "", err
	}
	for _, p := range pipelines.Results {
		if len(p.Stages) > 0 && (wanted == "" || p.ID == wanted) {
			return p.ID, p.Stages[0].ID, nil
		}
	}
	return "", "", errors.New("the account has no such ticket pipeline; add one in HubSpot, or correct ticket_fields")
}

// Delete archives r. HubSpot answers 204 for any id, and takes a merged record's id for the record that it went into,
// so r is read first.
func (s *sandbox) Delete(ctx context.Context, _ plant.Plant, r plant.Record) error {
	now, err := s.get(ctx, r.Kind, r.ID, nil)
	if err != nil {
		return err
	}
	if now.ID != r.ID {
		return saas.Residue("it was merged into " + r.Kind + " " + now.ID +
			", which may hold other data; put that one right by hand")
	}
	return saas.Gone(s.api.Do(ctx, httpx.Request{Method: http.MethodDelete, Path: objectPath(r.Kind, r.ID)}))
}
