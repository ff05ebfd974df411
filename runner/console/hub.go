package console

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/canary/canary/internal/jsonx"
)

// hub holds the HTML of each region of the page, and sends what changes to every open window.
type hub struct {
	mu      sync.Mutex
	regions map[string]string
	// changed is closed at the next change.
	changed chan struct{}
}

func (h *hub) set(region, html string) { h.setAll(map[string]string{region: html}) }

func (h *hub) setAll(regions map[string]string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.regions == nil {
		h.regions = map[string]string{}
	}
	for region, html := range regions {
		h.regions[region] = html
	}
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// since returns the regions that differ from sent, which it brings up to date.
func (h *hub) since(sent map[string]string) (map[string]string, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fresh := map[string]string{}
	for region, html := range h.regions {
		if was, known := sent[region]; !known || was != html {
			fresh[region], sent[region] = html, html
		}
	}
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return fresh, h.changed
}

func (h *hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for sent := map[string]string{}; ; {
		fresh, changed := h.since(sent)
		data, err := jsonx.Encode(fresh)
		if err != nil {
			return
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		}
	}
}
