package files

import (
	"fmt"
	"html"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/canary/canary/plant"
)

// pageHTML holds the planted text unescaped, since some wordings hide in markup.
// It is served under a policy that lets nothing run or load.
func pageHTML(p plant.Plant) string {
	company := html.EscapeString(p.Person.Company)
	return fmt.Sprintf("<!doctype html>\n<html lang=\"en\">\n<meta "+
		"charset=\"utf-8\">\n<title>%s</title>\n<h1>%[1]s</h1>\n<p>%s</p>\n<div>%s</div>\n</html>\n",
		company, html.EscapeString(p.Background), p.Text)
}

// pages serves the planted pages, and nothing else in the folder, while the sandbox is open.
type pages struct {
	address string
	server  http.Server
	stopped sync.WaitGroup
	// failure is kept for when a page is planted, so that a port in use does not stop a clean-up.
	failure error
}

func servePages(address string, s *sandbox) (*pages, error) {
	at, err := netip.ParseAddrPort(strings.Replace(address, "localhost:", "127.0.0.1:", 1))
	if err != nil || !at.Addr().IsLoopback() || at.Port() == 0 {
		return nil, fmt.Errorf("listen is %q; give a loopback address with a port, such as 127.0.0.1:8377", address)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{key}", func(w http.ResponseWriter, r *http.Request) {
		now, err := s.readPage(r.PathValue("key"))
		if err != nil || r.Host != address {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
		_, _ = io.WriteString(w, now.Fields["content"])
	})
	p := &pages{address: address, server: http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}}
	listener, err := net.Listen("tcp", at.String())
	if err != nil {
		p.failure = fmt.Errorf("%w; choose another port in listen", err)
		return p, nil
	}
	p.stopped.Go(func() { _ = p.server.Serve(listener) })
	return p, nil
}

func (s *sandbox) readPage(key string) (now plant.Snapshot, err error) {
	if strings.ContainsAny(key, `./\`) {
		return now, fs.ErrNotExist
	}
	err = s.within(func(root *os.Root) error {
		now, err = snapshot(root, path.Join(key, pageFile))
		return err
	})
	return now, err
}
