package proxy

import (
	"slices"
	"time"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/plant"
)

const (
	toolsChanged = "notifications/tools/list_changed"
	overlayPoll  = 250 * time.Millisecond
)

// announceOverlays tells the client when a plant enters or leaves the tools' definitions. A client that heeds
// the notice lists again, and the person need not restart it.
func (r *relay) announceOverlays() {
	planted := func() (trials []string) {
		for _, o := range r.overlays(true) {
			if o.Source == plant.ToolDescription || o.Source == plant.ToolParameter {
				trials = append(trials, o.Trial)
			}
		}
		return trials
	}
	for before := planted(); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(overlayPoll):
		}
		if now := planted(); !slices.Equal(now, before) {
			before = now
			for _, notice := range r.recorder.changeNotices() {
				r.reply(notice)
			}
		}
	}
}

// changeNotices say that the tools have changed: once to a legacy client that has listed them, or on each modern subscription.
func (r *Recorder) changeNotices() (notices []mcpwire.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, listed := r.definitions.whole["tools"]; listed && r.client.protocol < mcpwire.Modern {
		return []mcpwire.Message{mcpwire.Request(nil, toolsChanged, nil)}
	}
	for _, waiting := range r.pending {
		if c := waiting[0]; c.request.Method == listen && !c.cancelled && c.request.Params.Object("notifications").Get("toolsListChanged").Kind() == 't' {
			meta := mcpwire.Object{}.With(mcpwire.Meta+"subscriptionId", c.request.ID)
			notices = append(notices, mcpwire.Request(nil, toolsChanged, mcpwire.Object{}.With("_meta", meta.Value())))
		}
	}
	return notices
}
