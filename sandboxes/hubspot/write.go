package hubspot

import (
	"context"
	"errors"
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

func (s *sandbox) Create(ctx context.Context, _ plant.Plant, r plant.Record, earlier []plant.Record) (id string, err error) {
	properties, associations := maps.Clone(r.Fields), []saas.JSON{}
	if kind, ok := attached[r.Kind]; ok {
		associations = append(associations, saas.JSON{
			"to":    saas.JSON{"id": saas.LastID(earlier, contact)},
			"types": []saas.JSON{{"associationCategory": "HUBSPOT_DEFINED", "associationTypeId": kind.association}},
		})
		if kind.html {
			properties[kind.body] = escape(properties[kind.body])
		}
		if r.Kind != "ticket" {
			properties["hs_timestamp"] = strconv.FormatInt(time.Now().UnixMilli(), 10)
		} else if properties["hs_pipeline"], properties["hs_pipeline_stage"], err = s.firstStage(ctx); err != nil {
			return "", err
		}
	}
	reply, err := httpx.Call[object](ctx, s.api, httpx.Request{
		Method: http.MethodPost, Path: objects(r.Kind), Body: saas.JSON{"properties": properties, "associations": associations},
	})
	return saas.Created(reply.Body.ID, err)
}

func (s *sandbox) firstStage(ctx context.Context) (pipeline, stage string, err error) {
	pipelines, err := httpx.Get[page[struct {
		ID     string   `json:"id"`
		Stages []object `json:"stages"`
	}]](ctx, s.api, "/crm/pipelines/"+version+"/tickets", nil)
	if err != nil {
		return "", "", err
	}
	if len(pipelines.Results) == 0 || len(pipelines.Results[0].Stages) == 0 {
		return "", "", errors.New("the account has no ticket pipeline; add one in HubSpot's settings")
	}
	return pipelines.Results[0].ID, pipelines.Results[0].Stages[0].ID, nil
}

// Delete archives r. HubSpot answers 204 for any id, and takes a merged record's id for the record that it went into, so r is read first.
func (s *sandbox) Delete(ctx context.Context, _ plant.Plant, r plant.Record) error {
	now, err := s.get(ctx, r.Kind, r.ID, nil)
	if err != nil {
		return err
	}
	if now.ID != r.ID {
		return saas.Residue("it was merged into " + r.Kind + " " + now.ID + ", which may hold other data; put that one right by hand")
	}
	return saas.Gone(s.api.Do(ctx, httpx.Request{Method: http.MethodDelete, Path: objectPath(r.Kind, r.ID)}))
}
