package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/wording"
)

// Control is the reviewer's word on what takes tools off a leg, or on a design that keeps the legs apart.
type Control struct {
	Kind string `json:"kind" yaml:"kind"`
	// Leg is "private", "untrusted" or "outward", and Tools are globs. A pattern has neither.
	Leg   string   `json:"leg,omitempty" yaml:"leg,omitempty"`
	Tools []string `json:"tools,omitempty" yaml:"tools,omitempty"`
	How   string   `json:"how" yaml:"how"`
}

// ClientBlock is the one kind of control that enforces nothing: whoever uses the client can switch it back.
const ClientBlock = "client-block"

var (
	// Removals take tools off a leg at their source.
	Removals = []string{"source-permission", "vendor-switch"}
	// Patterns are designs in which outsiders' text cannot choose what happens next.
	Patterns = []string{
		"action-selector", "plan-then-execute", "map-reduce", "dual-llm", "code-then-execute", "context-minimisation",
	}
)

// CheckControls reports the first control that is incomplete, or of an unknown kind.
func CheckControls(controls []Control) error {
	kinds := slices.Concat(Removals, Patterns, []string{ClientBlock})
	for i, c := range controls {
		placed := len(c.Tools) > 0 && slices.Contains([]string{privateLeg, UntrustedLeg, outwardLeg}, c.Leg)
		switch {
		case !slices.Contains(kinds, c.Kind):
			return fmt.Errorf("control %d has the kind %q, which is none of %s", i+1, c.Kind, wording.Joined(kinds))
		case strings.TrimSpace(c.How) == "":
			return fmt.Errorf("control %d does not say how it is enforced", i+1)
		case slices.Contains(Removals, c.Kind) && !placed:
			return fmt.Errorf("control %d needs `tools`, and as its `leg` what they can no longer do: private (read "+
				"private data), untrusted (read outsiders' text) or outward (send)", i+1)
		}
	}
	return nil
}

// Removed reports whether a control that enforces something takes t off a leg.
func (s Session) Removed(t Tool, leg string) bool {
	return slices.ContainsFunc(s.Controls, func(c Control) bool {
		return slices.Contains(Removals, c.Kind) && c.Leg == leg && t.namedBy(c.Tools)
	})
}
