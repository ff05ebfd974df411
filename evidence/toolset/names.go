package toolset

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/words"
)

// Names knows the servers' tools by the names that a client's log gives them. Clients add a prefix, and change
// punctuation.
type Names struct {
	all []evidence.ToolName
	// bare has the tools by the letters of their own names, and whole by those with their server's before them.
	bare, whole map[string][]evidence.ToolName
}

// NewNames takes the definitions of a setup's servers.
func NewNames(captures []Capture) *Names {
	n := &Names{bare: map[string][]evidence.ToolName{}, whole: map[string][]evidence.ToolName{}}
	for _, capture := range captures {
		for _, t := range capture.Tools {
			tool := evidence.ToolName{Server: capture.Server, Tool: t.Name}
			bare, whole := words.Letters(t.Name), words.Letters(capture.Server+t.Name)
			n.all = append(n.all, tool)
			n.bare[bare] = append(n.bare[bare], tool)
			n.whole[whole] = append(n.whole[whole], tool)
		}
	}
	return n
}

// Of gives the tools that a name in a log may stand for: those that match the most of it.
func (n *Names) Of(logged string) []evidence.ToolName {
	isPrefixed := strings.HasPrefix(logged, "mcp_")
	for end := words.Letters(logged); end != ""; end = end[1:] {
		if tools := slices.Concat(n.whole[end], n.bare[end]); len(tools) > 0 || !isPrefixed {
			return tools
		}
	}
	return nil
}

// Withheld are the tools that a log's list of those on offer lacks. A list that has none of the servers' tools says
// nothing, since some clients load them on demand.
func (n *Names) Withheld(offered []string) []evidence.ToolName {
	listed := map[evidence.ToolName]bool{}
	for _, name := range offered {
		for _, tool := range n.Of(name) {
			listed[tool] = true
		}
	}
	if len(listed) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.all), func(tool evidence.ToolName) bool { return listed[tool] })
}
