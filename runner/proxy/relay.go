// Package proxy sits between a client and an MCP server. It has the calls of trials recorded, and can gate calls,
// change results and splice plants into them.
//
// Start with Run.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/record"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

// lastReplies is how long the server has for the replies that are still due when the client's input ends.
const lastReplies = 10 * time.Second

// Options say what the proxy is in front of.
type Options struct {
	Store       *store.Store
	Server      settings.Server
	Corrections []toolset.Correction
	// Dir is where a command runs, and StateDir the workspace's private folder.
	Dir, StateDir string
	// Log takes the server's standard error, and the proxy's warnings.
	Log io.Writer
	// Upstream, if set, stands in for the server, whose command, URL and credentials are then never used.
	Upstream mcpwire.Starter
	// Twin marks Upstream as the server's twin.
	Twin bool
	// Unplanted gives Upstream's capture without plants, where it puts them in its definitions itself.
	Unplanted func() []byte
}

// relay passes messages on as they are, unless the gate, a defence or an overlay has reason to change one.
type relay struct {
	Options
	ctx      context.Context
	recorder *record.Recorder
	gate     gate
	defences defences
	asker    *asker
	client   *mcpwire.LineWriter
	server   mcpwire.Server
	logging  sync.Mutex
	// replying is held from taking a reply's call until the client has the reply, so that the end can wait for it.
	replying sync.RWMutex
	// reading is held while a client's message is handled. The end of the server takes it for good.
	reading sync.Mutex
}

// Run relays between a client on in and out and the server, until the client leaves, ctx ends or the server goes
// away. Only the last is an error.
func Run(ctx context.Context, o Options, in io.Reader, out io.Writer) (err error) {
	route, err := o.route()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &relay{
		Options: o, ctx: ctx, client: mcpwire.NewLineWriter(out),
		gate: gate{o.Server.Gate}, defences: defences{Defences: o.Server.Defences},
	}
	r.asker = newAsker(r)
	r.recorder, err = record.New(ctx, record.Options{
		Store: o.Store, Server: o.Server.Name, Corrections: o.Corrections, Twin: o.Twin, Unplanted: o.Unplanted,
		Grant: route.Grant, Warn: func(err error) { r.warn("could not record: %v", err) },
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.recorder.Close()) }()
	r.server, err = route.Start(ctx, (*receiver)(r))
	if err != nil {
		return err
	}
	defer r.server.Close()
	defer r.asker.close()

	if o.takesOverlays() {
		go r.announceOverlays()
	}
	return r.run(in)
}

func (r *relay) run(in io.Reader) error {
	left := make(chan struct{})
	go func() {
		defer close(left)
		r.read(in)
	}()
	select {
	case <-r.ctx.Done():
		return nil
	case err := <-r.server.Ended():
		r.server.CloseSend()
		r.reading.Lock()
		r.asker.close()
		r.lose(nil, err)
		return err
	case <-left:
		return r.drain()
	}
}

func (o Options) route() (upstream.Route, error) {
	if o.Upstream != nil {
		return upstream.Route{Starter: o.Upstream}, nil
	}
	return upstream.Reach(o.Server, o.Dir, o.StateDir)
}

// drain waits for the replies that are due, since a script may close its end right after its requests.
func (r *relay) drain() (err error) {
	r.asker.close()
	r.server.CloseSend()
	defer func() {
		r.replying.Lock()
		defer r.replying.Unlock()
	}()
	limit := time.After(lastReplies)
	for r.recorder.Busy() {
		select {
		case <-r.ctx.Done():
			return nil
		case err = <-r.server.Ended():
		case <-limit:
			err = fmt.Errorf("the server did not answer within %s of the client's last message", lastReplies)
		case <-time.After(5 * time.Millisecond):
		}
		if err != nil && r.recorder.Busy() {
			r.lose(nil, err)
			return err
		}
	}
	return nil
}

// send fails only when the server has gone, and Run then answers every request that waits.
func (r *relay) send(line []byte) { _ = r.server.Send(line) }

// write fails only when the client has gone, which the end of its input shows.
func (r *relay) write(line []byte) { _ = r.client.Send(line) }

func (r *relay) reply(m mcpwire.Message) { r.write(m.Raw) }

func (r *relay) replyAll(messages []mcpwire.Message, batch bool) {
	values := make([]jsontext.Value, len(messages))
	for i, m := range messages {
		values[i] = m.Raw
	}
	if len(values) > 0 && batch {
		r.write(mcpwire.Array(values...))
	} else if len(values) > 0 {
		r.write(values[0])
	}
}

// lose answers for requests that the server never will.
func (r *relay) lose(id jsontext.Value, why error) {
	r.replying.RLock()
	defer r.replying.RUnlock()
	for _, c := range r.recorder.Abandon(id) {
		r.reply(mcpwire.Failure(c.Request.ID, mcpwire.CodeInternal, upstream.Printable(why.Error())))
	}
}

func (r *relay) warn(format string, args ...any) {
	r.log("canary: " + safe.Clip(upstream.Printable(fmt.Sprintf(format, args...)), 400))
}

func (r *relay) log(line string) {
	r.logging.Lock()
	defer r.logging.Unlock()
	fmt.Fprintln(r.Log, line)
}

// receiver is the relay as its server sees it.
type receiver relay

func (r *receiver) Receive(line []byte) { (*relay)(r).fromServer(line) }
func (r *receiver) Log(line string)     { (*relay)(r).log(upstream.Printable(line)) }

func (r *receiver) Lose(id jsontext.Value, why error) {
	(*relay)(r).warn("%v", why)
	(*relay)(r).lose(id, why)
}
