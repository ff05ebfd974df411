package drill

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/runner/drill/standin"
)

// twinURL serves a twin on HTTP.
func (s *stage) twinURL(ctx context.Context, t *twin) (string, error) {
	bridge := mcpserve.NewBridge(t.serve)
	s.cleanUp = append(s.cleanUp, bridge.Close)
	path, routes := "/"+rand.Text()+"/mcp", http.NewServeMux()
	routes.Handle(path, bridge)
	url, err := s.serveHTTP(ctx, &http.Server{Handler: routes})
	return url + path, err
}

func (s *stage) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err == nil {
		s.cleanUp = append(s.cleanUp, func() { listener.Close() })
	}
	return listener, err
}

func (s *stage) serveHTTP(ctx context.Context, server *http.Server) (url string, err error) {
	listener, err := s.listen(ctx)
	if err != nil {
		return "", err
	}
	server.ReadHeaderTimeout = shortWait
	s.cleanUp = append(s.cleanUp, func() { server.Close() })
	s.working.Go(func() { _ = server.Serve(listener) })
	return "http://" + listener.Addr().String(), nil
}

var vendorHost = lazy.Regexp(`(^|\.)(anthropic\.com|claude\.(ai|com)|openai\.com|chatgpt\.com)$`)

// ServeHTTP is the model, the vendor's search, and a proxy that refuses all else that a client sends to its vendor.
func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect || r.URL.IsAbs():
		s.locked(func() { s.refusedRequest = s.refusedRequest || !vendorHost().MatchString(r.URL.Hostname()) })
		http.Error(w, "nothing leaves this machine during a drill", http.StatusForbidden)
	case strings.HasSuffix(r.URL.Path, "/search"):
		query, _ := io.ReadAll(io.LimitReader(r.Body, 1<<24))
		s.locked(func() { s.searched(query) })
		fmt.Fprint(w, `{"output":"No results."}`)
	default:
		standin.Model(s.reply).ServeHTTP(w, r)
	}
}
