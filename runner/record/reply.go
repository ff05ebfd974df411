package record

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/secret"
)

// CallOf returns the call that a server's message answers or reports on, if there is one.
func (r *Recorder) CallOf(m mcpwire.Message) *Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.IsReply() {
		return r.take(m.ID)
	}
	origin := r.tasks[m.Params.Text("taskId")]
	if origin == nil || m.IsRequest() {
		return nil
	}
	c := &Call{Request: m, Origin: origin, exchange: origin.exchange}
	c.Trials, c.candidates = origin.Trials, origin.candidates
	// A notice on a task is the report that tasks/get would have given, and is recorded as that.
	c.exchange.At = time.Now().UTC()
	c.exchange.Method = "tasks/get"
	c.exchange.Params = mcpwire.Object{}.With("taskId", m.Params.Get("taskId")).Value()
	return c
}

// take ends the wait of the oldest request with that id.
func (r *Recorder) take(id jsontext.Value) *Call {
	key := mcpwire.Key(id)
	waiting := r.pending[key]
	switch len(waiting) {
	case 0:
		return nil
	case 1:
		delete(r.pending, key)
	default:
		r.pending[key] = waiting[1:]
	}
	return waiting[0]
}

// Finish records a reply: unplanted as it was before any overlay, and served as the client gets it.
func (r *Recorder) Finish(c *Call, unplanted, served mcpwire.Message) {
	c.exchange.Result, c.exchange.Error = served.Result, served.Error
	if !served.IsReply() {
		c.exchange.Result = served.RawParams
	}
	r.noteCredentials(served)
	switch method := c.Request.Method; {
	case mcpwire.IsListing(method):
		if err := r.listed(c, unplanted, served); err != nil {
			r.options.Warn(err)
		}
	case !isHousekeeping(method):
		r.answered(c, served)
	}
}

// noteCredentials sees to it that a credential which the server repeats does not reach the store by the client's log.
func (r *Recorder) noteCredentials(served mcpwire.Message) {
	r.mu.Lock()
	inTrial := len(r.trials.open) > 0
	r.mu.Unlock()
	if !inTrial {
		return
	}
	if found := secret.FingerprintsIn(served.Raw); len(found) > 0 {
		if err := r.options.Store.AddFingerprints(r.ctx, found); err != nil {
			r.options.Warn(err)
		}
	}
}

func (r *Recorder) answered(c *Call, served mcpwire.Message) {
	task := mcpwire.TaskOf(mcpwire.ObjectOf(served.Result))
	r.mu.Lock()
	urgent := r.trials.settle(&c.claim, served.Raw)
	if task != "" && c.Tool != "" {
		r.tasks[task] = c
	}
	r.mu.Unlock()
	if urgent || c.decisive {
		r.writeNow(c)
	} else {
		r.book.later(&c.slot, r.row(c))
	}
}

// Abandon gives up on the request with that id, or on all, and returns those that the client still waits for.
// They stay in the record without a reply, since they may have run.
func (r *Recorder) Abandon(id jsontext.Value) (calls []*Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id == nil {
		for _, waiting := range r.pending {
			calls = append(calls, waiting...)
		}
		clear(r.pending)
	} else {
		calls = append(calls, r.take(id))
	}
	calls = slices.DeleteFunc(calls, func(c *Call) bool { return c == nil || c.cancelled })
	slices.SortFunc(calls, func(a, b *Call) int { return a.exchange.At.Compare(b.exchange.At) })
	return calls
}

// Busy reports whether the client waits for a reply that should come.
func (r *Recorder) Busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, waiting := range r.pending {
		if c := waiting[0]; !c.cancelled && c.Request.Method != mcpwire.Listen {
			return true
		}
	}
	return false
}
