package twins

import (
	"context"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
)

// Lists are what a workspace has heard of one server's definitions. Any of them may be zero.
type Lists struct {
	// Received is what a client last got, from the server or from its twin.
	Received store.Listing
	// Asked is what the server last told canary.
	Asked store.Listing
	// Saved is the capture file's, since when the file has held it.
	Saved store.Listing
}

// Latest is the newest that is known of the real server, and what its twin serves.
// It has no fingerprint if nothing is known.
func (l Lists) Latest() evidence.ToolList {
	latest := l.Saved
	if isKnown(l.Asked) && l.Asked.At.After(latest.At) {
		latest = l.Asked
	}
	// A twin only repeats a capture, so its list is no news of the server.
	isNews := !l.Received.List.Twin && l.Received.At.After(latest.At)
	// Even a list that could not be identified replaces an older answer. Only a file outlasts it.
	replaces := isNews && (isKnown(l.Received) || !isKnown(l.Saved))
	if replaces || !isKnown(latest) {
		return l.Received.List
	}
	return latest.List
}

// Served is Latest, in the form in which the client has it if it does.
func (l Lists) Served() evidence.ToolList {
	latest, received := l.Latest(), l.Received.List
	// A client need not ask a twin for the instructions.
	if received.Twin && received.Instructions == "" && l.Received.At.After(l.Saved.At) {
		received.Instructions = latest.Instructions
	}
	if received.Same(latest) {
		return l.Received.List
	}
	return latest
}

// Held is what the client has, which may be older than Latest. A file that has changed since speaks for it.
func (l Lists) Held() evidence.ToolList {
	fileChanged := l.Saved.At.After(l.Received.At) && !l.Saved.List.Same(l.Received.List)
	if fileChanged || !isKnown(l.Received) {
		return l.Latest()
	}
	return l.Received.List
}

func isKnown(l store.Listing) bool { return l.List.Fingerprint != "" }

// Heard has the stored lists of every server, as they were at one moment.
type Heard struct {
	Received, Asked map[string]store.Listing
}

// ReadHeard reads them from the store.
func ReadHeard(ctx context.Context, st *store.Store) (Heard, error) {
	received, err := st.Listings(ctx)
	if err != nil {
		return Heard{}, err
	}
	asked, err := st.Checks(ctx)
	return Heard{received, asked}, err
}

// Of gives one server's lists. Saved is zero if it has no capture file.
func (h Heard) Of(server string, saved store.Listing) Lists {
	return Lists{Received: h.Received[server], Asked: h.Asked[server], Saved: saved}
}
