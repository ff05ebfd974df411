package mcpserve

import (
	"net/http"

	"github.com/canary/canary/internal/mcpwire"
)

// errorStatuses are those with which the modern era sends a server's errors.
var errorStatuses = map[int]int{
	mcpwire.CodeNoMethod:  http.StatusNotFound,
	mcpwire.CodeNoVersion: http.StatusBadRequest,
}

// isModern reports whether messages are one request of the era that has no handshake.
func isModern(r *http.Request, messages []mcpwire.Message) bool {
	if len(messages) != 1 || !messages[0].IsRequest() {
		return false
	}
	m := messages[0]
	hasHandshake := m.Method == mcpwire.Initialize || r.Header.Get(mcpwire.SessionHeader) != ""
	return m.Version() != "" || (r.Header.Get(mcpwire.VersionHeader) >= mcpwire.Modern && !hasHandshake)
}

// checkModern gives the error for a modern request whose _meta or headers are not as that era demands.
// A tool call always passes: a laxer server would run it, so to refuse it could hide an escape.
func checkModern(r *http.Request, messages []mcpwire.Message) (failure mcpwire.Message, malformed bool) {
	m := messages[0]
	if !isModern(r, messages) || m.Method == mcpwire.CallTool {
		return failure, false
	}
	capabilities := m.Params.Object("_meta").Object(mcpwire.Meta + "clientCapabilities")
	if m.Version() == "" || capabilities == nil {
		const why = "_meta must give the protocolVersion and the clientCapabilities"
		return mcpwire.Failure(m.ID, mcpwire.CodeInvalidParams, why), true
	}
	if header := mcpwire.MismatchedHeader(r.Header, m); header != "" {
		why := "the header " + header + " is missing, or differs from the body"
		return mcpwire.Failure(m.ID, mcpwire.CodeHeaderMismatch, why), true
	}
	return failure, false
}

func refuse(w http.ResponseWriter, status int, failure mcpwire.Message) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(failure.Raw)
}
