package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// Listing is the latest that a client received of one server's definitions.
type Listing struct {
	// List is without plants. It is empty while the only listing seen held one that could not be taken out.
	List          evidence.ToolList `json:"list"`
	At            time.Time         `json:"at"`
	Client        string            `json:"client,omitempty"`
	ClientVersion string            `json:"client_version,omitempty"`
	// Protocol and Capabilities are what the client spoke and offered. A server may list other tools to another client.
	Protocol     string         `json:"protocol,omitempty"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
	// Planted are the trials whose plants were in the definitions as the client received them.
	Planted []string `json:"planted,omitempty"`
}

// SetListing records a server's latest listing.
func (s *Store) SetListing(ctx context.Context, server string, l Listing) error {
	return write(ctx, s.db, `INSERT OR REPLACE INTO listings VALUES (?, ?)`, server, doc(&l))
}

// ForgetTwinListing drops a server's latest listing if its twin gave that, since it is no news of the server.
func (s *Store) ForgetTwinListing(ctx context.Context, server string) error {
	listings, err := s.Listings(ctx)
	if err != nil || !listings[server].List.Twin {
		return err
	}
	return write(ctx, s.db, `DELETE FROM listings WHERE server = ?`, server)
}

// Listings returns the latest listing of each server.
func (s *Store) Listings(ctx context.Context) (map[string]Listing, error) {
	return keyed[Listing](ctx, s.db, `SELECT server, listing FROM listings`)
}

// AddCapture stores a capture under its ToolList.Capture.
func (s *Store) AddCapture(ctx context.Context, key string, capture jsontext.Value) error {
	return write(ctx, s.db, `INSERT OR IGNORE INTO captures VALUES (?, ?)`, key, string(capture))
}

// Capture returns the capture with that key.
func (s *Store) Capture(ctx context.Context, key string) (jsontext.Value, error) {
	return one(documents[jsontext.Value](ctx, s.db, `SELECT capture FROM captures WHERE key = ?`, key))
}
