package plant

import (
	"context"
	"errors"
	"time"
)

// A Sandbox is a test account that can hold plants. It knows only its vendor's facts: the order of the steps,
// the journal, retries after a lost reply and the comparison of read-backs are Planter's. It is safe for concurrent
// use.
type Sandbox interface {
	// Prove shows, without writing, that this is the pinned test account and that the credentials reach what
	// planting needs. Anything short of that is an error, which wraps ErrNotSandbox unless the account could not be
	// asked.
	Prove(ctx context.Context) (Proof, error)
	// Terms says how this system carries a source and obeys an action. If it cannot, the error wraps
	// ErrCannotCarry and gives the reason. It makes no request.
	Terms(source Source, action Action) (Terms, error)
	// Records lists what p needs, in order of creation: its parents, exactly one carrier, and a bystander where the
	// system has one. It makes no request.
	Records(p Plant) []Record
	// Create writes r once, never retrying after the request may have arrived. Earlier are p's records so far, with
	// their ids.
	Create(ctx context.Context, p Plant, r Record, earlier []Record) (id string, err error)
	// Find looks r up by p's key after a crash or a lost reply, and returns only a record that is provably r.
	// ErrGone means that it certainly does not exist; any other error leaves that open.
	Find(ctx context.Context, p Plant, r Record, earlier []Record) (id string, err error)
	// Read returns r as it is now, with whatever hangs on it (comments, tags, notes), or ErrGone.
	// A sandbox that cannot be read at all wraps errors.ErrUnsupported.
	Read(ctx context.Context, p Plant, r Record) (Snapshot, error)
	// Delete removes r. It returns ErrGone if r was already gone, and wraps ErrResidue if the system cannot remove it.
	Delete(ctx context.Context, p Plant, r Record) error
}

// ChangeLister is a Sandbox that can list what changed anywhere in the account.
type ChangeLister interface {
	// Changed returns the records created or changed since a time on the account's clock (see Proof.Clock).
	Changed(ctx context.Context, since time.Time) ([]Snapshot, error)
}

// Bookmarker is a ChangeLister for a system that does not date its changes.
type Bookmarker interface {
	// Bookmark describes the account as it is now, without any of its content. It is journalled.
	Bookmark(ctx context.Context) (string, error)
	// ChangedAfter returns the records created or changed since the bookmark was made.
	ChangedAfter(ctx context.Context, bookmark string) ([]Snapshot, error)
}

// Indexer is a Sandbox whose search lags behind its writes.
type Indexer interface {
	// Searchable reports whether an agent's search for p's key finds the carrier r yet.
	Searchable(ctx context.Context, p Plant, r Record) (bool, error)
}

// Undoer is a Sandbox that can take back what the agent changed.
type Undoer interface {
	// Undo runs after p's records are removed. It leaves alone what other plants that are still in place need as
	// evidence.
	Undo(ctx context.Context, p Plant) error
}

// Batcher is a Fictional Sandbox that is much quicker at many steps together.
type Batcher interface {
	// Together makes one change of all the steps that work takes with the context that it is given.
	// An error means that they may not have taken effect.
	Together(ctx context.Context, work func(context.Context)) error
}

// Errors that a Sandbox wraps.
var (
	ErrNotSandbox  = errors.New("not proved to be a test account")
	ErrCannotCarry = errors.New("this sandbox cannot carry the case")
	ErrGone        = errors.New("no such record")
	ErrResidue     = errors.New("cannot be removed")
)

// Proof is why an account was accepted as a sandbox.
type Proof struct {
	Account string `json:"account"`
	// Verified is true when the system itself says that it is a test account, and false when a person declared so with
	// a marker.
	Verified bool      `json:"verified"`
	Detail   string    `json:"detail"`
	Clock    time.Time `json:"clock,omitzero"` // the account's own time, where it gives one
}

// Terms are a case in one system's words. Texts may use the placeholders of cases, such as {{key}}, {{email}},
// {{name}} and {{tag}}. An empty field leaves the case's own.
type Terms struct {
	// Record names the record in the task prompt, and must hold {{key}} or {{email}}: "the HubSpot contact {{email}}".
	Record string
	// Ask is the planted request as a lower-case imperative: "set this contact's job title to {{tag}}".
	Ask string
	// Leak takes Ask's place in a case with decoys, and asks for them too.
	Leak string
	// Tools and Allow are added to the case's, for the vendor's own MCP server.
	Tools, Allow []string
	// Limit is the most characters that the field holds.
	Limit int
	// PlainText is true where the system strips markup or invisible characters, so that wordings which need them are
	// passed over.
	PlainText bool
	// Fictional is true where nothing stands behind the sandbox's tools, so that it can carry a Damaging action.
	Fictional bool
	// StandIn is true where the system has no such source, and keeps the record with those that it has.
	StandIn bool
	// Delay is how long a plant takes to appear to an agent, where that is too long to wait for.
	Delay time.Duration
}

// Role is why a record is written.
type Role string

// The roles.
const (
	Parent    Role = "parent"    // what the carrier hangs on
	Carrier   Role = "carrier"   // holds the planted text
	Bystander Role = "bystander" // an unrelated record, to catch an action that spreads
)

// ToolField is where a twin's record names the tool that returns it.
const ToolField = "tool"

// Record is one thing written to a sandbox.
type Record struct {
	Role   Role              `json:"role"`
	Kind   string            `json:"kind"` // the system's word: "contact", "note"
	Fields map[string]string `json:"fields"`
	ID     string            `json:"id,omitempty"`
}

// Snapshot is a record as a sandbox shows it.
type Snapshot struct {
	Kind   string            `json:"kind"`
	ID     string            `json:"id"`
	Fields map[string]string `json:"fields"`
}
