package twin

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// versions are those of the protocol, newest first.
var versions = []string{mcpwire.Modern, mcpwire.Legacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// legacyMethods are those that the modern era has dropped.
var legacyMethods = []string{mcpwire.Initialize, "ping", "logging/setLevel"}

func versionList() jsontext.Value { return jsontext.Value(shelf.JSON(versions)) }

// lacksVersion reports a request in a version that the twin does not speak. A tool call is taken in any.
func lacksVersion(m mcpwire.Message) bool {
	return m.Version() != "" && !slices.Contains(versions, m.Version()) && m.Method != mcpwire.CallTool
}

// offerVersions is the error from which a newer client learns to go back to a version that both speak.
func offerVersions(m mcpwire.Message) mcpwire.Message {
	data := mcpwire.Object{}.With("supported", versionList()).WithText("requested", m.Version())
	choices := mcpwire.Member{Name: "data", Value: data.Value()}
	return mcpwire.Failure(m.ID, mcpwire.CodeNoVersion, "Unsupported protocol version", choices)
}
