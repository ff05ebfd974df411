package portal

import (
	"bytes"
	"net/http"
	"strings"
)

// tappedReply shows the tap each message of a response before the client gets it. The SDK writes a message or an event
// whole.
type tappedReply struct {
	http.ResponseWriter
	tap Tap
	// started runs before the client can learn its session's id, and replied before it gets its reply.
	started, replied func()
	status           int
	answered         bool
}

func (w *tappedReply) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
		w.started()
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *tappedReply) Write(chunk []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if !strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream") {
		w.show(chunk)
		return w.ResponseWriter.Write(chunk)
	}
	for line := range bytes.Lines(chunk) {
		if message, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			w.show(message)
		}
	}
	return w.ResponseWriter.Write(chunk)
}

func (w *tappedReply) show(raw []byte) {
	m := firstMessage(bytes.TrimSpace(raw))
	if m.Raw == nil {
		return
	}
	w.tap.FromServer(m.Raw)
	if m.IsReply() && m.ID != nil {
		w.answered = true
		w.replied()
	}
}

func (w *tappedReply) Flush() {
	w.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}
