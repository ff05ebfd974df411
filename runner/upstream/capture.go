package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/runner/settings"
)

// CaptureTime is how long a capture may take by default. It allows for a launcher that first installs the server.
const CaptureTime = time.Minute

// inspectorCapabilities get the tools that the MCP Inspector gets, so that its captures and ours have one fingerprint.
const inspectorCapabilities = `{"roots":{"listChanged":true}}`

// CaptureOptions say how a server is asked for its definitions.
type CaptureOptions struct {
	Server settings.Server
	// Dir is where a command runs, and StateDir the workspace's private folder, which need not exist.
	Dir, StateDir string
	// Capabilities are offered in place of those of the client that last listed this server.
	Capabilities jsontext.Value
	Wait         time.Duration
}

// Capture asks a server of the settings for all its definitions, as the client that last listed them would get them
// through the proxy. It refuses a list that is empty or incomplete.
func Capture(ctx context.Context, server settings.Server, stateDir string) ([]byte, error) {
	o := CaptureOptions{Server: server, Dir: filepath.Dir(stateDir), StateDir: stateDir, Wait: CaptureTime}
	return CaptureWith(ctx, o)
}

// CaptureWith is Capture with every choice open.
func CaptureWith(ctx context.Context, o CaptureOptions) ([]byte, error) {
	route, err := Reach(o.Server, o.Dir, o.StateDir)
	if err != nil {
		return nil, err
	}
	greeting, err := o.greeting(ctx)
	if err != nil {
		return nil, err
	}
	var said lastWords
	greeting.Log = said.add
	late := fmt.Errorf("the server did not answer within %s; check that it speaks MCP", o.Wait)
	ctx, cancel := context.WithTimeoutCause(ctx, o.Wait, late)
	defer cancel()
	data, err := o.ask(ctx, route, greeting)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, said.String())
	}
	capture, err := toolset.Parse(o.Server.Name, data)
	if err == nil {
		_, err = capture.Fingerprint()
	}
	return data, err
}

// greeting copies the real client's, since a server may list other tools to a client with other capabilities.
func (o CaptureOptions) greeting(ctx context.Context) (mcpwire.Greeting, error) {
	last, err := o.lastListing(ctx)
	capabilities := cmp.Or(string(o.Capabilities), string(last.Capabilities), inspectorCapabilities)
	return mcpwire.Greeting{
		Name: cmp.Or(last.Client, "canary"), Version: cmp.Or(last.Protocol, mcpwire.Legacy),
		Capabilities: jsontext.Value(capabilities),
	}, err
}

// lastListing creates no store where there is none.
func (o CaptureOptions) lastListing(ctx context.Context) (store.Listing, error) {
	if _, err := os.Stat(o.StateDir); errors.Is(err, fs.ErrNotExist) {
		return store.Listing{}, nil
	}
	st, err := store.Open(ctx, o.StateDir)
	if err != nil {
		return store.Listing{}, err
	}
	listings, err := st.Listings(ctx)
	return listings[o.Server.Name], errors.Join(err, st.Close())
}

func (o CaptureOptions) ask(ctx context.Context, route Route, g mcpwire.Greeting) ([]byte, error) {
	client, err := mcpwire.Connect(ctx, route, g)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	capture := mcpwire.Object{}.WithText("server", o.Server.Name).WithText("protocolVersion", client.Version)
	capture = capture.With("clientCapabilities", g.Capabilities)
	if instructions := client.Welcome.Get("instructions"); instructions != nil {
		capture = capture.With("instructions", instructions)
	}
	for _, l := range mcpwire.Lists {
		list, err := o.list(ctx, client, l)
		if err != nil {
			return nil, err
		}
		if list != nil {
			capture = capture.With(l.Member, list)
		}
	}
	return []byte(secret.RedactKnown(string(capture.Value()))), nil
}

// list is nil for definitions of a kind that the server does not have. It must have tools.
func (o CaptureOptions) list(ctx context.Context, client *mcpwire.Client, l mcpwire.List) (jsontext.Value, error) {
	if l.Method == mcpwire.ListTools {
		return o.tools(ctx, client)
	}
	if client.Welcome.Object("capabilities").Get(l.Capability) == nil {
		return nil, nil
	}
	values, err := client.List(ctx, l.Method, l.Member)
	if refusal, ok := errors.AsType[*mcpwire.Error](err); ok && refusal.Code == mcpwire.CodeNoMethod {
		return nil, nil
	}
	return mcpwire.Array(values...), err
}

func (o CaptureOptions) tools(ctx context.Context, client *mcpwire.Client) (jsontext.Value, error) {
	all, err := client.List(ctx, mcpwire.ListTools, "tools")
	if err != nil {
		return nil, err
	}
	allowed := Allowed(o.Server.Gate, all)
	if len(all) > 0 && len(allowed) == 0 {
		const problem = "the allow-list of %q hides every tool; correct gate.allow in %s"
		return nil, fmt.Errorf(problem, o.Server.Name, settings.FileName)
	}
	return mcpwire.Array(allowed...), nil
}

// lastWords are a server's last lines for people, which usually say why it failed.
type lastWords struct {
	mu    sync.Mutex
	lines []string
}

const keptLines = 8

func (w *lastWords) add(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines[max(0, len(w.lines)-keptLines+1):], Printable(line))
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.lines) == 0 {
		return ""
	}
	return "\nIt said:\n  " + strings.Join(w.lines, "\n  ")
}

// maxLogLine is the most characters of a server's line that are shown.
const maxLogLine = 4000

// Printable is a line from a server as it may be shown: short, harmless to a terminal, and without secrets.
func Printable(line string) string { return safe.Line(safe.Clip(secret.Redact(line), maxLogLine)) }
