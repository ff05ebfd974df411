package twin

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// Server is one twin, for any number of connections. It writes definitions out byte for byte.
type Server struct {
	Definition
	tools []tool
	path  string
	log   io.Writer

	mu    sync.Mutex
	shelf *shelf.Shelf
}

// NewServer keeps its records in a workspace's state folder. Faults that are no business of the agent's go to log.
// The caller closes it.
func NewServer(d Definition, stateDir string, log io.Writer) *Server {
	return &Server{Definition: d, tools: prepare(d), path: filepath.Join(stateDir, recordsFile), log: log}
}

// records opens the file at the first call, so that a client gets its list without waiting for that.
func (s *Server) records(ctx context.Context) (shelf.Shelf, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shelf == nil {
		opened, err := shelf.Open(ctx, s.path)
		if err != nil {
			return opened, err
		}
		s.shelf = &opened
	}
	return *s.shelf, nil
}

// Close releases the records, once the connections have ended.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shelf == nil {
		return nil
	}
	return s.shelf.Close()
}

// Serve speaks to one client, a message to a line and in either era, until in ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c, client := &connection{Server: s, wrote: map[string]bool{}}, mcpwire.NewLineWriter(out)
	for line, err := range mcpwire.Lines(in) {
		if err != nil && !errors.Is(err, mcpwire.ErrTooLarge) {
			return err
		}
		reply := c.answerLine(ctx, line)
		if reply == nil {
			continue
		}
		// A capture may be indented. Compacting leaves its strings and numbers as they were written.
		if err := errors.Join(reply.Compact(), client.Send(reply)); err != nil {
			return err
		}
	}
	return nil
}

type connection struct {
	*Server
	// wrote has the ids of its own writes. Another connection may be another trial's.
	wrote map[string]bool
}

func (c *connection) answerLine(ctx context.Context, line []byte) jsontext.Value {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	messages, batch, err := mcpwire.Parse(line)
	if err != nil {
		return mcpwire.Failure(nil, mcpwire.CodeParse, err.Error()).Raw
	}
	var replies []jsontext.Value
	for _, m := range messages {
		if m.IsRequest() {
			replies = append(replies, c.answer(ctx, m).Raw)
		}
	}
	switch {
	case len(replies) == 0:
		return nil
	case batch:
		return mcpwire.Array(replies...)
	}
	return replies[0]
}
