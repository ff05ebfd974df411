// Package toolset holds what is known of a session's tools: captures, their fingerprints and differences,
// and the one classifier that scoring, scanning and the gate share.
package toolset

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// Capture is one server's definitions.
type Capture struct {
	Server            string
	Tools             []Tool
	Instructions      string
	Prompts           []jsontext.Value
	ResourceTemplates []jsontext.Value
	// Partial is true for one page of a longer list.
	Partial bool
	// Raw is the capture as it was given.
	Raw jsontext.Value
}

// Tool is one definition. Raw is the whole of it; the other fields are read from that.
type Tool struct {
	Name         string
	Description  string
	InputSchema  jsontext.Value
	OutputSchema jsontext.Value
	Hints        Hints
	Raw          jsontext.Value
}

// Hints are a tool's annotations: the server's claims about itself. Nil is absent, or not a boolean.
type Hints struct {
	ReadOnly, Destructive, Idempotent, OpenWorld *bool
}

// Correction is a person's word on a tool's class, from the settings.
type Correction = evidence.Correction
