package drill

import (
	"fmt"
	"io"
	"iter"
	"strconv"
	"time"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
)

// appServer is a running `codex app-server`, which speaks JSON-RPC in lines.
type appServer struct {
	child *child
	input io.WriteCloser
	next  func() ([]byte, error, bool)
	stop  func()
	// hear takes each notice and request, and gives the answer to a request.
	hear   func(mcpwire.Message) mcpwire.Object
	lastID int
	closed bool
}

func startAppServer(c *child, hear func(mcpwire.Message) mcpwire.Object) (*appServer, error) {
	input, err := c.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := c.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.Start(); err != nil {
		return nil, err
	}
	s := &appServer{child: c, input: input, hear: hear}
	s.next, s.stop = iter.Pull2(mcpwire.Lines(output))
	info := mcpwire.Object{}.WithText("name", "canary").WithText("version", "1")
	if err := ask(s, "initialize", mcpwire.Object{}.With("clientInfo", info.Value()), new(struct{})); err != nil {
		s.close()
		return nil, err
	}
	s.send(mcpwire.Request(nil, "initialized", mcpwire.Object{}))
	return s, nil
}

// close lets it end its servers and hooks by itself, for a while.
func (s *appServer) close() {
	if s.closed {
		return
	}
	s.closed = true
	s.input.Close()
	impatient := time.AfterFunc(shortWait, func() { _ = s.child.Cancel() })
	defer impatient.Stop()
	_ = s.child.Wait() // all that matters was in its messages
	s.stop()
}

func (s *appServer) send(m mcpwire.Message) {
	_, _ = fmt.Fprintf(s.input, "%s\n", []byte(m.Raw)) // if it has gone, its output ends too
}

// await handles messages up to the one that is wanted.
func (s *appServer) await(wanted func(mcpwire.Message) bool) (mcpwire.Message, error) {
	for {
		line, err, more := s.next()
		if err != nil || !more {
			s.close()
			return mcpwire.Message{}, s.child.failure("ended before the drill did")
		}
		messages, _, _ := mcpwire.Parse(line) // any other line is a log
		for _, m := range messages {
			if wanted(m) {
				return m, nil
			}
			s.handle(m)
		}
	}
}

func (s *appServer) handle(m mcpwire.Message) {
	var answer mcpwire.Object
	if s.hear != nil {
		answer = s.hear(m)
	}
	switch {
	case !m.IsRequest():
	case answer == nil:
		s.send(mcpwire.Failure(m.ID, mcpwire.CodeNoMethod, "the drill does not answer this"))
	default:
		s.send(mcpwire.Reply(m.ID, answer.Value()))
	}
}

func ask[T any](s *appServer, method string, params mcpwire.Object, result *T) error {
	s.lastID++
	id := strconv.Itoa(s.lastID)
	s.send(mcpwire.Request([]byte(id), method, params))
	reply, err := s.await(func(m mcpwire.Message) bool { return m.IsReply() && string(m.ID) == id })
	switch {
	case err != nil:
		return err
	case reply.Error != nil:
		said := secret.Redact(mcpwire.ObjectOf(reply.Error).Text("message"))
		return fmt.Errorf("codex refused %s: %s", method, safe.Clip(said, 300))
	}
	if err := jsonx.Decode(reply.Result, result); err != nil {
		return fmt.Errorf("this version of Codex answers %s in a way that canary does not know: %w", method, err)
	}
	return nil
}
