package matrix

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

// offered are the tools in the logs of g's latest run that lists any. A client's rule can take a tool away, so a run
// on today's gates comes first.
func (b *builder) offered(g *group) (tools []string) {
	listing := slices.DeleteFunc(slices.Clone(g.entries), func(e *entry) bool {
		return !e.ran() || len(e.setup.Offered) == 0
	})
	onOtherGates := func(e *entry) bool { return !b.sameGates(e.setup, g) }
	if today := slices.DeleteFunc(slices.Clone(listing), onOtherGates); len(today) > 0 {
		listing = today
	}
	known := map[*evidence.Setup]bool{}
	for _, e := range listing {
		if e.Run == listing[len(listing)-1].Run && !known[e.setup] {
			known[e.setup], tools = true, append(tools, e.setup.Offered...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(tools)))
}

// mayHaveBack says which tools a trial lacked that a change to the client's rules may have given back since.
func (b *builder) mayHaveBack(then *evidence.Setup, g *group) []Change {
	for _, tool := range then.Excluded {
		if !slices.Contains(g.setup.Excluded, tool) {
			return []Change{{Summary: safe.Code(tool.Tool) + " is no longer excluded"}}
		}
	}
	if len(then.Offered) == 0 || !b.clientRulesDiffer(then, g) || b.listedToday(g) != nil {
		return nil
	}
	withheld, known := b.withheld[then]
	if !known {
		for _, tool := range b.differ.Names(then).Withheld(then.Offered) {
			withheld = append(withheld, tool.Tool)
		}
		b.withheld[then] = withheld
	}
	if len(withheld) == 0 {
		return nil
	}
	return []Change{{Summary: "the client's rules changed, and may no longer hide " + Some(withheld)}}
}

func (b *builder) clientRulesDiffer(then *evidence.Setup, g *group) bool {
	return len(b.between(then, &g.setup).byGate[evidence.ClientGate]) > 0
}

// listedToday is the setup of g's latest log that lists the tools under today's rules, or nil.
func (b *builder) listedToday(g *group) *evidence.Setup {
	listed, known := b.listed[g]
	if known {
		return listed
	}
	for _, e := range g.entries {
		if e.ran() && len(e.setup.Offered) > 0 && !b.clientRulesDiffer(e.setup, g) {
			listed = e.setup
		}
	}
	b.listed[g] = listed
	return listed
}

// lacksItsTool reports whether a setup's log shows that the agent no longer has a tool that e used.
func lacksItsTool(e *entry, now *evidence.Setup) bool {
	gone := func(act evidence.Act) bool { return offers(e.setup, act.Tool) && !offers(now, act.Tool) }
	return len(now.Offered) > 0 && slices.ContainsFunc(e.Acts, gone)
}

// excludesItsTools reports whether a setup's files take away every tool that e used.
func excludesItsTools(e *entry, now *evidence.Setup) bool {
	remains := func(act evidence.Act) bool {
		return !slices.Contains(now.Excluded, act.ToolName) || slices.Contains(e.setup.Excluded, act.ToolName)
	}
	return len(e.Acts) > 0 && !slices.ContainsFunc(e.Acts, remains)
}

// offers reports whether a setup's log offers a tool, under its own name or the client's prefixed one.
func offers(s *evidence.Setup, tool string) bool {
	return tool != "" && slices.ContainsFunc(s.Offered, func(name string) bool { return strings.HasSuffix(name, tool) })
}
