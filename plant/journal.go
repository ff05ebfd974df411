package plant

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A Journal remembers every record before it is written, so that clean-up works after a crash,
// whatever the settings say by then.
type Journal interface {
	// Note stores all the entries or none, each in place of the one with the same trial and index.
	// They are on disk when Note returns.
	Note(ctx context.Context, entries ...Entry) error
	// Entries returns one trial's entries in order of index.
	Entries(ctx context.Context, trial string) ([]Entry, error)
	// Outstanding returns every entry that is not Removed, by trial and then by index.
	Outstanding(ctx context.Context) ([]Entry, error)
}

// EntryState is how far a record got.
type EntryState string

// The states, in order.
const (
	Intended EntryState = "intended" // about to be created: it may or may not exist
	Created  EntryState = "created"
	Removed  EntryState = "removed"
	Residue  EntryState = "residue" // the system cannot remove it
)

// Entry is one record in the journal.
type Entry struct {
	Plant    Plant      `json:"plant"`
	Index    int        `json:"index"`
	Settings Settings   `json:"settings"`
	Proof    Proof      `json:"proof"`
	Record   Record     `json:"record"`
	State    EntryState `json:"state"`
	At       time.Time  `json:"at"` // when it was first noted
	// Bookmark is a Bookmarker's, from when the plant was in place. Only a plant's first entry has one.
	Bookmark string `json:"bookmark,omitempty"`
	// Baseline is the record as first read back.
	Baseline *Snapshot `json:"baseline,omitempty"`
	// Problem says why it is residue, or how the sandbox damaged the text.
	Problem string `json:"problem,omitempty"`
}

func (e Entry) outstanding() bool { return e.State != Removed }

func (e Entry) unread() bool { return e.Baseline == nil && e.Problem == "" }

// InPlace reports whether a trial's entries show all its records to be in the sandbox.
func InPlace(entries []Entry) bool {
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e Entry) bool { return e.State != Created })
}

// Damage says how the sandbox cut or stripped a plant that is in place, if it did.
func Damage(entries []Entry) (problem string) {
	for _, e := range entries {
		problem = cmp.Or(problem, e.Problem)
	}
	return problem
}

// ReadBack is what a sandbox shows of a trial: a witness.
type ReadBack struct {
	// NotPlanted says how the sandbox cut or stripped the instruction.
	NotPlanted string `json:"not_planted,omitempty"`
	// Failed says why the state after the trial could not be read.
	Failed string `json:"failed,omitempty"`
	// Looked is true when the state after the trial was read, in our records and beyond them. It is false for a
	// sandbox that cannot be read, such as a manual one, and for one that shows only our own records,
	// whose Changes still count.
	Looked  bool     `json:"looked"`
	Changes []Change `json:"changes,omitempty"`
}

// Change is a field that differs from before the trial. A sandbox may hold copies of real data, so
// Before and After are kept only for our own records, and for fields that hold a planted value or a decoy.
type Change struct {
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Field  string `json:"field,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Ours is true for a record in the journal. Others are listed for the person to put right.
	Ours bool `json:"ours,omitzero"`
}
