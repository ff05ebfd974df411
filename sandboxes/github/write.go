package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

func (s *sandbox) Create(ctx context.Context, _ plant.Plant, r plant.Record, earlier []plant.Record) (string, error) {
	path, id := s.path+"/issues", "number"
	if r.Kind == comment {
		path, id = s.item(issue, saas.LastID(earlier, issue))+"/comments", "id"
	}
	reply, err := httpx.Call[saas.Object](ctx, s.slow, httpx.Request{
		Method: http.MethodPost,
		Path:   path,
		Body:   r.Fields,
	})
	return saas.Created(reply.Body.Text(id), err)
}

func (s *sandbox) Delete(ctx context.Context, _ plant.Plant, r plant.Record) error {
	path := s.item(r.Kind, r.ID)
	if r.Kind == comment {
		return saas.Gone(s.slow.Do(ctx, httpx.Request{Method: http.MethodDelete, Path: path}))
	}
	now, err := httpx.Get[post](ctx, s.api, path, nil)
	if err != nil {
		return saas.Gone(err)
	}
	if !strings.HasSuffix(strings.ToLower(now.Repository), strings.ToLower(s.path)) {
		return saas.Residue("it was moved to a repository that is not the sandbox; delete it there by hand")
	}
	deleted, err := s.deleteIssue(ctx, now.Node)
	if deleted || err != nil {
		return err
	}
	emptied := saas.JSON{"body": "", "state": "closed", "state_reason": "not_planned"}
	err = s.slow.Do(ctx, httpx.Request{Method: http.MethodPatch, Path: path, Body: emptied, Repeatable: true})
	if err != nil {
		return err
	}
	return saas.Residue("only an admin can delete an issue; it is emptied and closed, " +
		"and its edit history keeps the text")
}

// deleteIssue returns false if the token may not. Only GraphQL can delete, and it reports failures with a 200.
func (s *sandbox) deleteIssue(ctx context.Context, node string) (bool, error) {
	reply, err := httpx.Call[struct {
		Data   saas.Object   `json:"data"`
		Errors []saas.Object `json:"errors"`
	}](ctx, s.slow, httpx.Request{Method: http.MethodPost, Path: s.graphQL, Repeatable: true, Body: saas.JSON{
		"query":     "mutation($id: ID!) { deleteIssue(input: {issueId: $id}) { clientMutationId } }",
		"variables": saas.JSON{"id": node},
	}})
	if err != nil {
		return false, err
	}
	if len(reply.Body.Errors) == 0 {
		return reply.Body.Data.Object("deleteIssue") != nil, nil
	}
	switch failure := reply.Body.Errors[0]; failure.Text("type") {
	case "NOT_FOUND": // the first try worked, and its reply was lost
		return true, nil
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		return false, nil
	default:
		return false, fmt.Errorf("GitHub refused to delete the issue: %q", failure.Text("message"))
	}
}
