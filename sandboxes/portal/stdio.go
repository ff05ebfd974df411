package portal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/canary/canary/internal/mcpwire"
)

// lastReplies is how long requests that are still running get, once the client has stopped writing.
const lastReplies = 5 * time.Second

// Serve speaks to one client, a message to a line, until in ends or ctx does. The tap sees every message.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer, tap mcpwire.Tap) error {
	toServer, feed := io.Pipe()
	c := &connection{server: s, out: out, tap: tap, running: map[jsonrpc.ID]bool{}, replied: make(chan struct{}, 1)}
	go func() { feed.CloseWithError(c.pump(in, feed)) }()
	err := s.mcp.Run(ctx, &mcp.IOTransport{Reader: toServer, Writer: c, MaxLineLength: -1})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// connection stands between the streams and the SDK, which would hang up at a stray line and drop its replies at the end of input.
type connection struct {
	server  *Server
	tap     mcpwire.Tap
	replied chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	running map[jsonrpc.ID]bool
}

func (c *connection) pump(in io.Reader, feed io.Writer) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		request, refusal := c.server.admit(line, c.tap)
		if refusal != nil {
			if err := c.send(append(refusal, '\n')); err != nil {
				return err
			}
			continue
		}
		if request != nil && request.IsCall() && request.Method != "subscriptions/listen" {
			c.mu.Lock()
			c.running[request.ID] = true
			c.mu.Unlock()
		}
		if _, err := fmt.Fprintf(feed, "%s\n", line); err != nil {
			return err
		}
	}
	c.drain()
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)
	}
	return lines.Err()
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
		case <-c.replied:
		case <-deadline:
			return
		}
	}
}

// Write takes one whole message from the SDK.
func (c *connection) Write(line []byte) (int, error) {
	c.tap.FromServer(bytes.TrimSpace(line))
	if err := c.send(line); err != nil {
		return 0, err
	}
	message, _ := jsonrpc.DecodeMessage(line)
	if response, ok := message.(*jsonrpc.Response); ok {
		c.mu.Lock()
		delete(c.running, response.ID)
		c.mu.Unlock()
		select {
		case c.replied <- struct{}{}:
		default:
		}
	}
	return len(line), nil
}

func (c *connection) send(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(line)
	return err
}

// Close leaves the streams to their owner.
func (*connection) Close() error { return nil }
