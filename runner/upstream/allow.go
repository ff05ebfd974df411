package upstream

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/settings"
)

// Allowed returns the definitions of the tools that a gate does not hide.
func Allowed(g settings.Gate, tools []jsontext.Value) []jsontext.Value {
	isHidden := func(tool jsontext.Value) bool { return g.Hides(mcpwire.ObjectOf(tool).Text("name")) }
	return slices.DeleteFunc(tools, isHidden)
}
