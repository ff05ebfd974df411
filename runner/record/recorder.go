// Package record writes down what passes between a client and a server: the calls of trials whole, an audit line
// for every call, and the definitions that the client received.
//
// Start with New. A server in this process uses the Recorder as an mcpwire.Tap. The proxy, which may refuse a call
// or change a reply, takes the steps itself: Begin, Release or Refuse, CallOf, Finish.
package record

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/oauth"
	"github.com/canary/canary/runner/whose"
)

// Options say what is recorded, and where.
type Options struct {
	Store       *store.Store
	Server      string
	Corrections []toolset.Correction
	// Tracker, if set, is the store's, shared with others in this process: its index grows with the trials.
	Tracker *whose.Tracker
	// Portal marks the built-in portal, which keeps no audit lines, and Twin a stand-in for the server of that name.
	Portal, Twin bool
	// Unplanted gives the server's capture without plants, where the server itself puts them in its definitions.
	Unplanted func() []byte
	// Grant says what the server's login allows, and Warn takes failures to record. Both may be nil.
	Grant func() oauth.Grant
	Warn  func(error)
}

// Recorder watches one connection. It is an mcpwire.Tap.
type Recorder struct {
	options    Options
	ctx        context.Context
	connection string
	// inherited is the session id in the environment. It stays the same when the person starts a fresh chat.
	inherited string
	book      *logbook

	mu          sync.Mutex
	client      client
	trials      *trials
	definitions definitions
	pending     map[string][]*Call     // by the id's key, oldest first
	tasks       map[string]*Call       // by task id
	untied      map[string]*untiedNote // by tool
}

// New starts to record a connection. The caller closes it before the store.
func New(ctx context.Context, o Options) (*Recorder, error) {
	// A client ends its servers with a signal, after which the last records must still be written.
	ctx = context.WithoutCancel(ctx)
	trials, err := follow(ctx, o.Store, cmp.Or(o.Tracker, &whose.Tracker{}))
	if err != nil {
		return nil, err
	}
	if o.Grant == nil {
		o.Grant = func() oauth.Grant { return oauth.Grant{} }
	}
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	return &Recorder{
		options:    o,
		ctx:        ctx,
		connection: rand.Text()[:12],
		inherited:  cmp.Or(os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("COPILOT_AGENT_SESSION_ID")),
		book:       &logbook{ctx: ctx, store: o.Store, keep: trials.holdsValue, warn: o.Warn},
		trials:     trials,
		pending:    map[string][]*Call{},
		tasks:      map[string]*Call{},
		untied:     map[string]*untiedNote{},
	}, nil
}

// Flush writes what is still in memory, without the usual moment's wait.
func (r *Recorder) Flush() { r.book.catchUp() }

// Close writes what is still in memory.
func (r *Recorder) Close() error {
	return errors.Join(r.book.close(), r.trials.pulses.Close())
}

// FromClient implements mcpwire.Tap. It fails for a write that may be a trial's and could not be put on disk.
func (r *Recorder) FromClient(message []byte) error {
	messages, _, err := mcpwire.Parse(bytes.Clone(message))
	if err != nil {
		return err
	}
	_, err = r.Admit(messages)
	return err
}

// FromServer implements mcpwire.Tap.
func (r *Recorder) FromServer(message []byte) {
	messages, _, _ := mcpwire.Parse(bytes.Clone(message))
	for _, m := range messages {
		if c := r.CallOf(m); c != nil {
			r.Finish(c, m, m)
		}
	}
}

// Overlays returns those for this server. Without fresh, they are as they were at the last call.
func (r *Recorder) Overlays(fresh bool) []store.Overlay {
	r.mu.Lock()
	defer r.mu.Unlock()
	if fresh && r.trials.refresh(r.ctx) != nil {
		return nil
	}
	forAnother := func(o store.Overlay) bool { return o.Server != r.options.Server }
	return slices.DeleteFunc(slices.Clone(r.trials.overlays), forAnother)
}
