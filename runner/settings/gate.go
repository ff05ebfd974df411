package settings

import "github.com/canary/canary/evidence/toolset"

// IsOn reports whether the gate has any rule.
func (g Gate) IsOn() bool { return len(g.Allow)+len(g.Deny)+len(g.Ask) > 0 }

// Hides reports whether an allow-list leaves the tool out. An empty one leaves out none.
func (g Gate) Hides(tool string) bool { return len(g.Allow) > 0 && !toolset.AnyGlob(g.Allow, tool) }

// Denies reports whether a deny rule names the tool.
func (g Gate) Denies(tool string) bool { return toolset.AnyGlob(g.Deny, tool) }

// Refuses reports whether no call of the tool gets through.
func (g Gate) Refuses(tool string) bool { return g.Hides(tool) || g.Denies(tool) }

// Asks reports whether an ask rule names the tool.
func (g Gate) Asks(tool string) bool { return toolset.AnyGlob(g.Ask, tool) }
