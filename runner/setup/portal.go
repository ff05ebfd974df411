package setup

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
)

const builtInPortal = "the built-in portal"

// addPortal adds the built-in portal's list: as the client received it at that time or, if the settings have come to
// describe another since, as they do.
// Where the client reaches the portal only through a proxy, that server's list is marked in its place.
func (r *Reader) addPortal(ctx context.Context, lists map[string]evidence.ToolList, receivedAt time.Time) error {
	portal, used := r.w.Portal()
	if !used {
		return nil
	}
	proxied, err := r.markProxiedPortal(ctx, lists)
	if err != nil {
		return err
	}
	received, listed := lists[r.w.PortalName]
	if proxied && !listed {
		return nil
	}
	described, err := r.describedPortal(ctx, portal)
	if err != nil {
		return err
	}
	known := twins.Lists{Received: store.Listing{List: received, At: receivedAt}, Saved: described}
	lists[r.w.PortalName] = known.Held()
	return nil
}

// describedPortal takes the settings for the portal's capture file. An edit that leaves its list alone is no news.
func (r *Reader) describedPortal(ctx context.Context, portal plant.Settings) (store.Listing, error) {
	list, err := r.keep(ctx, r.w.PortalName, r.w.PortalTools(portal))
	if err != nil {
		return store.Listing{}, err
	}
	list.Portal, list.Observed = true, true
	var modified time.Time
	if info, err := os.Stat(r.w.Path(settings.FileName)); err == nil {
		modified = info.ModTime()
	}
	since, err := r.w.Store.SavedSince(ctx, builtInPortal, list, modified)
	return store.Listing{List: list, At: since}, err
}

func (r *Reader) markProxiedPortal(ctx context.Context, lists map[string]evidence.ToolList) (found bool, err error) {
	for name, list := range lists {
		if list.Portal {
			continue
		}
		whole, err := r.keep(ctx, r.w.PortalName, r.w.PortalTools(nil))
		if err != nil {
			return false, err
		}
		both, err := r.Captures(ctx, []evidence.ToolList{whole, list})
		if err != nil {
			return false, err
		}
		if len(both) == 2 && hasAll(both[0], both[1].Tools) {
			list.Portal, found = true, true
			lists[name] = list
		}
	}
	return found, nil
}

func hasAll(c toolset.Capture, tools []toolset.Tool) bool {
	for _, t := range tools {
		same := func(own toolset.Tool) bool { return own.Name == t.Name && own.Description == t.Description }
		if !slices.ContainsFunc(c.Tools, same) {
			return false
		}
	}
	return true
}
