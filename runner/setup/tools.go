package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/twins"
)

// sameSession is how far apart two servers can be listed and still be taken for one session's,
// where no file names them.
const sameSession = 10 * time.Minute

// toolLists identifies the definitions of a setup's servers, in order of name.
// Choose is twins.Lists.Held or twins.Lists.Served.
func (r *Reader) toolLists(
	ctx context.Context, s evidence.Setup, heard twins.Heard, choose func(twins.Lists) evidence.ToolList,
) ([]evidence.ToolList, error) {
	lists := map[string]evidence.ToolList{}
	for _, name := range serversOf(s, heard.Received) {
		saved, err := r.savedList(ctx, name)
		if err != nil {
			return nil, err
		}
		if list := choose(heard.Of(name, saved)); list.Fingerprint != "" {
			lists[name] = list
		}
	}
	if err := r.addPortal(ctx, lists, heard.Received[r.w.PortalName].At); err != nil {
		return nil, err
	}
	var sorted []evidence.ToolList
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		sorted = append(sorted, lists[name])
	}
	return sorted, nil
}

// serversOf names the servers in a setup's files, and those that a client listed together with the latest.
// Where the client's own files show its servers, it has no others.
func serversOf(s evidence.Setup, listings map[string]store.Listing) (names []string) {
	for _, fact := range s.Agent {
		if fact.Server != "" && !slices.Contains(names, fact.Server) {
			names = append(names, fact.Server)
		}
	}
	if s.API || slices.ContainsFunc(s.Rules, func(f evidence.Fact) bool { return f.Value == evidence.Proxied }) {
		return names
	}
	var newest time.Time
	for _, l := range listings {
		if l.At.After(newest) {
			newest = l.At
		}
	}
	for name, l := range listings {
		if newest.Sub(l.At) < sameSession && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// savedList is a server's capture file, since when that has held this list. It is zero for no file.
func (r *Reader) savedList(ctx context.Context, name string) (store.Listing, error) {
	server, _ := r.w.Settings.Server(name)
	if server.Capture == "" {
		return store.Listing{}, nil
	}
	path := r.w.Path(server.Capture)
	data, err := textio.ReadFile(path)
	info, statErr := os.Stat(path)
	if err := cmp.Or(err, statErr); err != nil {
		return store.Listing{}, fmt.Errorf("the capture of %s: %w", name, err)
	}
	list, err := r.keep(ctx, name, data)
	if err != nil {
		return store.Listing{}, err
	}
	list.At = info.ModTime().UTC().Truncate(time.Second)
	since, err := r.w.Store.SavedSince(ctx, name, list, info.ModTime())
	return store.Listing{List: list, At: since}, err
}

// Received gives a trial's setup the lists that its client received while it was open. A client lists its servers
// when it starts, which for a headless one is after the trial has opened. Ended is when its conversation did, if known.
func (r *Reader) Received(ctx context.Context, opened evidence.Setup, since, ended time.Time) (evidence.Setup, error) {
	heard, err := twins.ReadHeard(ctx, r.w.Store)
	if err != nil {
		return opened, err
	}
	now, err := r.toolLists(ctx, opened, heard, twins.Lists.Held)
	if err != nil {
		return opened, err
	}
	s := opened
	s.ToolLists = nil
	for _, list := range now {
		listing := heard.Received[list.Server]
		during := listing.At.After(since) && (ended.IsZero() || listing.At.Before(ended.Add(time.Second)))
		before, had := opened.List(list.Server)
		switch {
		case during && listing.List.Fingerprint != "":
			listing.List.Portal = list.Portal
			list = listing.List
		case had:
			list = before
		}
		s.ToolLists = append(s.ToolLists, list)
	}
	return s, nil
}
