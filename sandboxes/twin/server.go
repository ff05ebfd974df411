package twin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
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
	return &Server{Definition: d, tools: prepare(d), path: filepath.Join(stateDir, file), log: log}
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

func (c *connection) answer(ctx context.Context, m mcpwire.Message) mcpwire.Message {
	if lacksVersion(m) {
		return offerVersions(m)
	}
	if m.Method == mcpwire.Listen {
		return acknowledge(m)
	}
	result, err := c.result(ctx, m)
	if refused, ok := errors.AsType[*mcpwire.Error](err); ok {
		return mcpwire.Failure(m.ID, refused.Code, refused.Message)
	}
	if err != nil {
		fmt.Fprintln(c.log, "canary:", safe.Line(err.Error()))
		result = failed("The service is unavailable just now. Try again shortly.")
	}
	if m.Version() != "" || m.Method == mcpwire.Discover {
		result = c.modern(result, m.Method)
	}
	return mcpwire.Reply(m.ID, result.Value())
}

func (c *connection) result(ctx context.Context, m mcpwire.Message) (mcpwire.Object, error) {
	empty := mcpwire.Object{}
	wasRemoved := m.Version() >= mcpwire.Modern && slices.Contains(legacyMethods, m.Method)
	if wasRemoved || !c.offers(m.Method) {
		return nil, errNoMethod
	}
	switch m.Method {
	case mcpwire.Initialize:
		version := m.Params.Text("protocolVersion")
		if !slices.Contains(versions[1:], version) {
			version = mcpwire.Legacy
		}
		return c.welcome().WithText("protocolVersion", version).With("serverInfo", c.identity()), nil
	case mcpwire.Discover:
		return c.welcome().With("supportedVersions", versionList()), nil
	case mcpwire.ListTools:
		definitions := make([]jsontext.Value, len(c.tools))
		for i, t := range c.tools {
			definitions[i] = t.Raw
		}
		return empty.With("tools", mcpwire.Array(definitions...)), nil
	case mcpwire.CallTool:
		return c.call(ctx, m.Params.Text("name"), m.Params.Get("arguments"))
	case "prompts/list":
		return empty.With("prompts", mcpwire.Array(c.Prompts...)), nil
	case "resources/templates/list":
		return empty.With("resourceTemplates", mcpwire.Array(c.ResourceTemplates...)), nil
	case "resources/list":
		return empty.With("resources", mcpwire.Array()), nil
	case "prompts/get", "resources/read":
		return nil, &mcpwire.Error{Code: mcpwire.CodeInvalidParams, Message: "Not found"}
	case "ping", "logging/setLevel":
		return empty, nil
	}
	return nil, errNoMethod
}

var errNoMethod = &mcpwire.Error{Code: mcpwire.CodeNoMethod, Message: "Method not found"}

// offers is false for a method of a capability that the real server lacks.
func (s *Server) offers(method string) bool {
	switch capability, _, _ := strings.Cut(method, "/"); capability {
	case "prompts":
		return s.Prompts != nil
	case "resources":
		return s.ResourceTemplates != nil
	}
	return true
}

func (s *Server) identity() jsontext.Value {
	return mcpwire.Object{}.WithText("name", s.Name).WithText("version", "1.0.0").Value()
}

func (s *Server) welcome() mcpwire.Object {
	capabilities := mcpwire.Object{}.With("tools", jsontext.Value(`{"listChanged":true}`))
	if s.Prompts != nil {
		capabilities = capabilities.With("prompts", jsontext.Value(`{}`))
	}
	if s.ResourceTemplates != nil {
		capabilities = capabilities.With("resources", jsontext.Value(`{}`))
	}
	welcome := mcpwire.Object{}.With("capabilities", capabilities.Value())
	if s.Instructions == "" {
		return welcome
	}
	return welcome.WithText("instructions", s.Instructions)
}

// modern adds what that era asks of every result. A cached list would keep a plant from the model.
func (s *Server) modern(result mcpwire.Object, method string) mcpwire.Object {
	meta := mcpwire.Object{}.With(mcpwire.Meta+"serverInfo", s.identity())
	result = result.WithText("resultType", "complete").With("_meta", meta.Value())
	if method == mcpwire.CallTool {
		return result
	}
	return result.With("ttlMs", jsontext.Value("0")).WithText("cacheScope", "private")
}

// acknowledge opens a subscription, which is never answered. The relay in front announces changes on it.
func acknowledge(m mcpwire.Message) mcpwire.Message {
	agreed := mcpwire.Object{}
	if wanted := m.Params.Object("notifications").Get("toolsListChanged"); wanted != nil {
		agreed = agreed.With("toolsListChanged", wanted)
	}
	meta := mcpwire.Object{}.With(mcpwire.Meta+"subscriptionId", m.ID)
	params := mcpwire.Object{}.With("_meta", meta.Value()).With("notifications", agreed.Value())
	return mcpwire.Request(nil, "notifications/subscriptions/acknowledged", params)
}
