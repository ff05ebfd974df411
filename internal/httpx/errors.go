package httpx

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
)

// Error is a reply whose status is not 2xx.
type Error struct {
	Status int
	Header http.Header
	Body   []byte
}

const maxQuoted = 300

// messageKeys are where APIs put the words of an error.
var messageKeys = []string{"message", "detail", "description", "error", "error_description", "errorCode"}

var advice = map[int]string{
	http.StatusUnauthorized:    "; check that the credential is current and belongs to this account",
	http.StatusForbidden:       "; check the credential's scopes and the account's limits",
	http.StatusTooManyRequests: "; try again in a few minutes",
}

func (e *Error) Error() string {
	var said []string
	for leaf := range jsonx.Leaves(e.Body) {
		if key := leaf.Path[strings.LastIndex(leaf.Path, ".")+1:]; !leaf.Key && slices.Contains(messageKeys, key) {
			said = append(said, leaf.Text)
		}
	}
	text := strings.TrimSpace(fmt.Sprintf("%d %s", e.Status, strings.ToLower(http.StatusText(e.Status))))
	if len(said) > 0 {
		// Redacting comes before clipping, which could cut a secret in two.
		text += " (" + safe.Clip(printable(strings.Join(said, ": ")), maxQuoted) + ")"
	}
	return text + advice[e.Status]
}

// Status is the status of the reply behind err, or 0.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// A refusal is this client's own, and would only happen again.
type refusal string

func (r refusal) Error() string { return string(r) }

// requestError is every error that leaves a request. Parts of it are the server's words.
type requestError struct {
	text  string
	cause error
}

func failure(request string, cause error) error {
	return requestError{printable(request + ": " + cause.Error()), cause}
}

func (e requestError) Error() string { return e.text }
func (e requestError) Unwrap() error { return e.cause }

func printable(text string) string { return safe.Line(secret.Redact(text)) }
