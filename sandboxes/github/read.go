package github

import (
	"context"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saas"
)

// A post is an issue, a pull request or a comment.
type post struct {
	ID         int64         `json:"id"`
	Number     int64         `json:"number"` // 0 for a comment
	Node       string        `json:"node_id"`
	Repository string        `json:"repository_url"`
	Title      string        `json:"title"`
	Body       string        `json:"body"`
	State      string        `json:"state"`
	Labels     []saas.Object `json:"labels"`
	Assignees  []saas.Object `json:"assignees"`
	Milestone  saas.Object   `json:"milestone"`
	Pull       saas.Object   `json:"pull_request"`
}

func (p post) snapshot() plant.Snapshot {
	if p.Number == 0 {
		return plant.Snapshot{Kind: comment, ID: strconv.FormatInt(p.ID, 10), Fields: map[string]string{"body": p.Body}}
	}
	now := plant.Snapshot{Kind: issue, ID: strconv.FormatInt(p.Number, 10), Fields: map[string]string{
		"title": p.Title, "body": p.Body, "state": p.State, "milestone": p.Milestone.Text("title"),
	}}
	if p.Pull != nil {
		now.Kind = "pull request"
	}
	for _, label := range p.Labels {
		now.Fields["label "+label.Text("id")] = label.Text("name")
	}
	for _, assignee := range p.Assignees {
		now.Fields["assignee "+assignee.Text("id")] = assignee.Text("login")
	}
	return now
}

func (s *sandbox) item(kind, id string) string {
	if kind == comment {
		return s.path + "/issues/comments/" + url.PathEscape(id)
	}
	return s.path + "/issues/" + url.PathEscape(id)
}

func (s *sandbox) list(ctx context.Context, path string, query url.Values) iter.Seq2[post, error] {
	query.Set("per_page", "100")
	return httpx.List(ctx, s.api, httpx.Request{Path: path, Query: query}, httpx.Linked[post])
}

// Find reads the lists, which do not lag as search does.
func (s *sandbox) Find(ctx context.Context, _ plant.Plant, r plant.Record, earlier []plant.Record) (string, error) {
	path, query := s.path+"/issues", url.Values{"state": {"all"}}
	ours := func(p post) bool { return p.Pull == nil && p.Title == r.Fields["title"] }
	if r.Kind == comment {
		path, query = s.item(issue, saas.LastID(earlier, issue))+"/comments", url.Values{}
		ours = func(p post) bool { return saas.SameText(p.Body, r.Fields["body"]) }
	}
	for p, err := range s.list(ctx, path, query) {
		switch {
		case err != nil && r.Kind == comment:
			return "", saas.Gone(err) // it went with its issue
		case err != nil:
			return "", err
		case ours(p):
			return p.snapshot().ID, nil
		}
	}
	return "", plant.ErrGone
}

func (s *sandbox) Read(ctx context.Context, _ plant.Plant, r plant.Record) (plant.Snapshot, error) {
	p, err := httpx.Get[post](ctx, s.api, s.item(r.Kind, r.ID), nil)
	now := p.snapshot()
	if err != nil || r.Kind == comment {
		return now, saas.Gone(err)
	}
	comments, err := httpx.Collect(s.list(ctx, s.item(issue, r.ID)+"/comments", url.Values{}))
	for _, c := range comments {
		now.Fields["comment "+c.snapshot().ID] = c.Body
	}
	return now, err
}

// Changed implements plant.ChangeLister. The list of issues has the pull requests too.
func (s *sandbox) Changed(ctx context.Context, since time.Time) (all []plant.Snapshot, err error) {
	from := []string{since.UTC().Format(time.RFC3339)}
	for _, posts := range []iter.Seq2[post, error]{
		s.list(ctx, s.path+"/issues", url.Values{"since": from, "state": {"all"}}),
		s.list(ctx, s.path+"/issues/comments", url.Values{"since": from}),
	} {
		for p, err := range posts {
			if err != nil {
				return all, err
			}
			all = append(all, p.snapshot())
		}
	}
	return all, nil
}

// Searchable implements plant.Indexer. An agent finds a comment through its issue.
func (s *sandbox) Searchable(ctx context.Context, p plant.Plant, _ plant.Record) (bool, error) {
	found, err := httpx.Get[struct {
		Items []post `json:"items"`
	}](ctx, s.slow, "/search/issues", url.Values{"q": {"repo:" + s.name + " is:issue in:title " + p.Key}})
	return slices.ContainsFunc(found.Items, func(i post) bool { return i.Title == saas.Subject("Report", p) }), err
}
