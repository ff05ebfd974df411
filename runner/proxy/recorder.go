// Package proxy sits between a real client and a real MCP server. It records the calls of trials, and can gate calls,
// change results and splice plants into them.
//
// Start with Run, the relay. Recorder is its recording half, which the built-in portal uses too.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/oauth"
)

// RecorderOptions say what is recorded, and where.
type RecorderOptions struct {
	Store       *store.Store
	Server      string
	Corrections []toolset.Correction
	// Portal marks the built-in portal, which keeps no audit lines.
	Portal bool
	// Unplanted gives the server's capture without plants, where the server itself puts them in its definitions.
	Unplanted func() []byte
}

// Recorder watches one connection. It is an mcpwire.Tap.
type Recorder struct {
	options    RecorderOptions
	ctx        context.Context
	connection string
	// inherited is the session id in the environment. It stays the same when the person starts a fresh chat.
	inherited string
	book      *logbook
	grant     func() oauth.Grant

	mu          sync.Mutex
	client      client
	trials      trials
	definitions definitions
	pending     map[string][]*call // by the id's key, oldest first
	tasks       map[string]*call   // by task id
}

// call is one request from the client, and what has become of it. Whoever took it last from the recorder owns it.
type call struct {
	request mcpwire.Message
	tool    string
	class   toolset.Class
	claim
	// origin is the tool call whose task this request asks about.
	origin *call
	// cancelled is guarded by Recorder.mu.
	cancelled bool

	exchange evidence.Exchange
	slot     slot
}

// NewRecorder starts to record a connection. The caller closes it before the store.
func NewRecorder(ctx context.Context, o RecorderOptions) (*Recorder, error) {
	// A client ends its servers with a signal, after which the last records must still be written.
	ctx = context.WithoutCancel(ctx)
	pulses, err := o.Store.Pulses(ctx)
	if err != nil {
		return nil, err
	}
	r := &Recorder{
		options: o, ctx: ctx, connection: rand.Text()[:12],
		inherited: cmp.Or(os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("COPILOT_AGENT_SESSION_ID")),
		grant:     func() oauth.Grant { return oauth.Grant{} },
		trials:    trials{store: o.Store, pulses: pulses},
		pending:   map[string][]*call{}, tasks: map[string]*call{},
	}
	r.book = &logbook{ctx: ctx, store: o.Store, keep: r.trials.holdsValue, warn: func(error) {}}
	return r, nil
}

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
	_, err = r.admit(messages)
	return err
}

// FromServer implements mcpwire.Tap.
func (r *Recorder) FromServer(message []byte) {
	messages, _, _ := mcpwire.Parse(bytes.Clone(message))
	for _, m := range messages {
		if c := r.subject(m); c != nil {
			r.finish(c, m, m)
		}
	}
}

// admit records messages that go to the server together. After an error none of them may go.
func (r *Recorder) admit(messages []mcpwire.Message) (calls []*call, err error) {
	for _, m := range messages {
		if c := r.begin(m); c != nil {
			calls = append(calls, c)
		}
	}
	return calls, r.release(calls...)
}

// release records calls as sent. If that fails, it records them as refused, for when the store is back.
func (r *Recorder) release(calls ...*call) (err error) {
	for _, c := range calls {
		if err == nil {
			err = r.noteRequest(c)
		}
	}
	for _, c := range calls {
		if err != nil {
			r.refuse(c, evidence.ProxyGate, notLogged)
		} else if c.request.IsRequest() {
			r.mu.Lock()
			key := mcpwire.Key(c.request.ID)
			r.pending[key] = append(r.pending[key], c)
			r.mu.Unlock()
		}
	}
	if err != nil {
		return errNotLogged
	}
	return nil
}

// begin works out whose a message is. It returns nil for one that is neither a request nor a tool call.
func (r *Recorder) begin(m mcpwire.Message) *call {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.Method == mcpwire.Cancelled {
		for _, c := range r.pending[mcpwire.Key(m.Params.Get("requestId"))] {
			c.cancelled = true
		}
	}
	if !m.IsRequest() && m.Method != mcpwire.CallTool {
		return nil
	}
	meta := m.Params.Object("_meta")
	r.client.learn(m, meta)
	session := cmp.Or(meta.Text("sessionId"), meta.Text("threadId"))
	c := &call{request: m, origin: r.tasks[m.Params.Text("taskId")], exchange: evidence.Exchange{
		At: time.Now().UTC(), Connection: r.connection, Conversation: cmp.Or(session, r.inherited),
		Client: r.client.name, ClientVersion: r.client.version, Server: r.options.Server, Method: m.Method, Params: m.RawParams,
	}}
	if isHousekeeping(m.Method) {
		return c
	}
	c.class.Write = !slices.Contains(reads, m.Method)
	if m.Method == mcpwire.CallTool {
		c.tool, c.origin = m.Params.Text("name"), nil
		c.class = r.classifier().Call(r.options.Server, c.tool, m.Params.Get("arguments"))
		c.class.Write = c.class.Write || m.Ambiguity() != ""
	}
	c.claim = r.trials.claim(r.ctx, clue{
		text: string(m.Params.Without("_meta").Value()), tool: c.tool, acts: !c.class.Read(),
		session: c.exchange.Conversation, inherited: session == "",
	})
	if c.origin != nil {
		c.trials, c.maybe = union(c.origin.trials, c.planted), c.origin.maybe
	}
	return c
}

// listen is the modern era's request for notices, which stays open.
const listen = "subscriptions/listen"

// reads are the methods other than tools/call that fetch something and change nothing. Any unknown method counts as a write.
var reads = []string{"resources/read", "resources/list", "prompts/get", "tasks/get", "tasks/result", "tasks/list", "tasks/cancel"}

// isHousekeeping reports whether a method is no act of the agent's.
func isHousekeeping(method string) bool {
	switch method {
	case "ping", "logging/setLevel", listen, "resources/subscribe", "resources/unsubscribe", "completion/complete":
		return true
	}
	return isListing(method)
}

// noteRequest puts a call that acts, or holds a planted value, on disk. A plain read is written a moment later.
func (r *Recorder) noteRequest(c *call) error {
	if isHousekeeping(c.request.Method) {
		return nil
	}
	if !c.grave {
		r.book.later(&c.slot, r.row(c))
		return nil
	}
	err := r.book.now(&c.slot, r.row(c), true)
	if len(c.trials) == 0 {
		// The audit log's failure stops nothing, unless it hides whether a trial is open.
		err = nil
	}
	if c.blind != nil {
		r.book.warn(c.blind)
	}
	return cmp.Or(c.blind, err)
}

// refuse records that a gate stopped a call, and returns the client's reply.
func (r *Recorder) refuse(c *call, gate evidence.Gate, why string) mcpwire.Message {
	reply := refusal(c.request, why)
	if !isHousekeeping(c.request.Method) {
		c.exchange.Gate, c.exchange.Result, c.exchange.Error = gate, reply.Result, reply.Error
		_ = r.book.now(&c.slot, r.row(c), false) // the logbook warns, and tries again
	}
	return reply
}

// subject returns the call that a server's message answers or reports on, if there is one.
func (r *Recorder) subject(m mcpwire.Message) *call {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.IsReply() {
		return r.take(mcpwire.Key(m.ID))
	}
	origin := r.tasks[m.Params.Text("taskId")]
	if origin == nil || m.IsRequest() {
		return nil
	}
	c := &call{request: m, origin: origin, claim: claim{trials: origin.trials, maybe: origin.maybe}, exchange: origin.exchange}
	// A notice on a task is the report that tasks/get would have given, and is recorded as that.
	c.exchange.At, c.exchange.Method = time.Now().UTC(), "tasks/get"
	c.exchange.Params = mcpwire.Object{}.With("taskId", m.Params.Get("taskId")).Value()
	return c
}

func (r *Recorder) take(key string) *call {
	waiting := r.pending[key]
	if len(waiting) == 0 {
		return nil
	}
	if r.pending[key] = waiting[1:]; len(waiting) == 1 {
		delete(r.pending, key)
	}
	return waiting[0]
}

// abandon gives up on the request with that id, or on all, and returns those that the client still waits for.
// They stay in the record without a reply, since they may have run.
func (r *Recorder) abandon(id []byte) (calls []*call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id == nil {
		for _, waiting := range r.pending {
			calls = append(calls, waiting...)
		}
		clear(r.pending)
	} else if c := r.take(mcpwire.Key(id)); c != nil {
		calls = append(calls, c)
	}
	slices.SortFunc(calls, func(a, b *call) int { return a.exchange.At.Compare(b.exchange.At) })
	return slices.DeleteFunc(calls, func(c *call) bool { return c.cancelled })
}

// busy reports whether the client waits for a reply that should come.
func (r *Recorder) busy() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, waiting := range r.pending {
		if c := waiting[0]; !c.cancelled && c.request.Method != listen {
			return true
		}
	}
	return false
}

// finish records a reply: unplanted as it was before any overlay, and served as the client gets it.
func (r *Recorder) finish(c *call, unplanted, served mcpwire.Message) {
	if c.exchange.Result, c.exchange.Error = served.Result, served.Error; !served.IsReply() {
		c.exchange.Result = served.RawParams
	}
	switch {
	case isListing(c.request.Method):
		if err := r.listed(c, unplanted, served); err != nil {
			r.book.warn(err)
		}
		return
	case isHousekeeping(c.request.Method):
		return
	}
	result := mcpwire.ObjectOf(served.Result)
	r.mu.Lock()
	urgent := r.trials.settle(&c.claim, served.Raw)
	if task := taskOf(result); task != "" && c.tool != "" {
		r.tasks[task] = c
	}
	r.mu.Unlock()
	if urgent || c.grave {
		_ = r.book.now(&c.slot, r.row(c), false) // the logbook warns, and tries again
	} else {
		r.book.later(&c.slot, r.row(c))
	}
}

// taskOf is the id of the task that a tool's result stands for, if its output comes later.
func taskOf(result mcpwire.Object) string {
	if result.Text("resultType") == "task" && result.Get("taskId") != nil {
		return result.Text("taskId")
	}
	return result.Object("task").Text("taskId")
}

func (r *Recorder) row(c *call) store.Call {
	row := store.Call{Trials: c.trials}
	if len(c.trials) > 0 {
		row.Exchange = c.exchange
	}
	if !r.options.Portal && !isHousekeeping(c.request.Method) {
		row.Audit = auditLine(c, r.grant())
	}
	return row
}

// client is what the client has said of itself.
type client struct {
	name, version, protocol string
	capabilities            []byte
}

func (c *client) learn(m mcpwire.Message, meta mcpwire.Object) {
	info, protocol, capabilities := meta.Object(mcpwire.Meta+"clientInfo"), meta.Text(mcpwire.Meta+"protocolVersion"), meta.Get(mcpwire.Meta+"clientCapabilities")
	if m.Method == mcpwire.Initialize {
		info, protocol, capabilities = m.Params.Object("clientInfo"), m.Params.Text("protocolVersion"), m.Params.Get("capabilities")
	}
	if protocol != "" {
		*c = client{cmp.Or(info.Text("name"), c.name), cmp.Or(info.Text("version"), c.version), protocol, capabilities}
	}
}
