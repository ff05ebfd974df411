package portal

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/canary/canary/internal/mcpwire"
)

// lastReplies is how long requests that are still running get, once the client has stopped writing.
const lastReplies = 5 * time.Second

// Serve speaks to one client, a message to a line, until in ends or ctx does. The tap sees every message.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer, tap mcpwire.Tap) error {
	toServer, feed := io.Pipe()
	c := &connection{
		server:  s,
		client:  mcpwire.NewLineWriter(out),
		tap:     tap,
		running: map[string]bool{},
		settled: make(chan struct{}, 1),
	}
	go func() { feed.CloseWithError(c.pump(in, mcpwire.NewLineWriter(feed))) }()
	err := s.mcp.Run(ctx, &mcp.IOTransport{Reader: toServer, Writer: c, MaxLineLength: -1})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// connection stands between the streams and the SDK, which would hang up at a stray line and drop its replies at the
// end of input.
type connection struct {
	server  *Server
	client  *mcpwire.LineWriter
	tap     mcpwire.Tap
	settled chan struct{}

	mu      sync.Mutex
	running map[string]bool // by the id's key
}

func (c *connection) pump(in io.Reader, sdk *mcpwire.LineWriter) error {
	defer c.drain()
	for line, err := range mcpwire.Lines(in) {
		line = bytes.TrimSpace(line)
		if errors.Is(err, mcpwire.ErrTooLarge) {
			err = c.client.Send(mcpwire.Failure(nil, mcpwire.CodeInvalidRequest, err.Error()).Raw)
		} else if len(line) > 0 {
			err = c.pass(line, sdk)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) pass(line []byte, sdk *mcpwire.LineWriter) error {
	m, refusal := c.server.admit(line, c.tap)
	switch {
	case refusal != nil:
		return c.client.Send(refusal)
	case m.Method == mcpwire.Cancelled:
		c.settle(m.Params.Get("requestId"))
	case awaitsReply(m):
		c.mu.Lock()
		c.running[mcpwire.Key(m.ID)] = true
		c.mu.Unlock()
	}
	return sdk.Send(line)
}

func (c *connection) settle(id jsontext.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.running, mcpwire.Key(id))
	select {
	case c.settled <- struct{}{}:
	default:
	}
}

func (c *connection) drain() {
	for deadline := time.After(lastReplies); ; {
		c.mu.Lock()
		idle := len(c.running) == 0
		c.mu.Unlock()
		if idle {
			return
		}
		select {
		case <-c.settled:
		case <-deadline:
			return
		}
	}
}

// Write takes one whole message from the SDK.
func (c *connection) Write(line []byte) (int, error) {
	message := bytes.TrimSpace(line)
	c.tap.FromServer(message)
	if err := c.client.Send(message); err != nil {
		return 0, err
	}
	if m := firstMessage(message); m.IsReply() {
		c.settle(m.ID)
	}
	return len(line), nil
}

// Close leaves the streams to their owner.
func (*connection) Close() error { return nil }
