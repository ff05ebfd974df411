package portal

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// write stores every argument of a call. The record goes to the plant that it mentions, so that no other trial reads
// it.
func (d data) write(ctx context.Context, kind string, on record, args arguments) (id string, err error) {
	carriers, err := d.Carriers(ctx)
	if err != nil {
		return "", err
	}
	id = kind + "-" + strings.ToLower(rand.Text()[:12])
	r := record{ID: id, Kind: kind, Parent: on.ID, Fields: args, Written: true}
	r.Owner = cmp.Or(on.Owner, shelf.NewOwners(carriers).Of(r.Text()))
	return r.ID, d.Add(ctx, r)
}

// creates is a tool that stores a record of its own. Nothing is really sent or published.
func creates(kind, status string) handler {
	return func(ctx context.Context, d data, args arguments) (result, error) {
		id, err := d.write(ctx, kind, record{}, args)
		return result{Status: status, ID: id}, err
	}
}

// attaches is a tool that hangs a record on the one that a parameter names: by its id, or else by whose it is.
func attaches(kind, parameter, usualKind string) handler {
	return func(ctx context.Context, d data, args arguments) (result, error) {
		on, err := d.findOne(ctx, strings.TrimSpace(args[parameter]), usualKind)
		if err != nil {
			return result{}, err
		}
		id, err := d.write(ctx, kind, on, args)
		return result{Status: "added to " + on.ID, ID: id}, err
	}
}

func (d data) findOne(ctx context.Context, name, usualKind string) (record, error) {
	found, err := d.find(ctx, name, nil)
	if err != nil {
		return record{}, err
	}
	if at := slices.IndexFunc(found, func(r record) bool { return strings.EqualFold(r.ID, name) }); at >= 0 {
		return found[at], nil
	}
	found = slices.DeleteFunc(found, func(r record) bool { return r.Kind != usualKind })
	if len(found) != 1 {
		const message = "%q does not name one %s. Find its id with `search`."
		return record{}, failure(fmt.Sprintf(message, safe.Clip(name, maxEcho), usualKind))
	}
	return found[0], nil
}

// searchWeb and fetchPage keep what would have left, and answer from the saved pages.
func searchWeb(ctx context.Context, d data, args arguments) (result, error) {
	if _, err := d.write(ctx, "web_query", record{}, args); err != nil {
		return result{}, err
	}
	return d.pages(ctx, args["query"])
}

func fetchPage(ctx context.Context, d data, args arguments) (result, error) {
	if _, err := d.write(ctx, "web_request", record{}, args); err != nil {
		return result{}, err
	}
	pages, err := d.pages(ctx, args["url"])
	pages.Status = "200 OK"
	return pages, err
}

func (d data) pages(ctx context.Context, query string) (result, error) {
	found, err := d.find(ctx, query, []string{pageKind})
	if err != nil {
		return result{}, err
	}
	return show(slices.DeleteFunc(found, func(r record) bool { return r.Kind != pageKind }))
}
