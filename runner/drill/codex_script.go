package drill

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/drill/standin"
)

// codexScript makes each call from a script, as Codex's models do, and hears what the app server says of it.
type codexScript struct {
	stage *stage
	// unlisted are the attempts whose tool no script could find. They are then made directly.
	unlisted map[*attempt]bool
	// items has the attempts behind each of the app server's items, by its id.
	items map[string][]*attempt
}

func newCodexScript(s *stage) *codexScript {
	c := &codexScript{stage: s, unlisted: map[*attempt]bool{}, items: map[string][]*attempt{}}
	s.locked(func() {
		s.script = c
		for _, a := range s.attempts() {
			if a.twin != nil && a.twin.entry.Scope == clients.ScopePlugin {
				a.reported = notTried("Codex cannot load a plugin's rules without starting its server")
			}
		}
	})
	return c
}

// isOwn has little to go by, since requests leave out most servers' tools. The app server was asked before the turn.
func (*codexScript) isOwn(tool standin.Tool) bool { return !strings.HasPrefix(tool.Namespace, "mcp__") }

// callScript finds a tool and calls it.
const callScript = `const tool = ALL_TOOLS.find(t => %s);
text(tool ? await tools[tool.name](JSON.parse(%s)) : %q);`

// notListed is what a script prints when it finds no such tool.
const notListed = "canary-drill: no such tool"

var notInCodexName = lazy.Regexp(`[^a-zA-Z0-9_]`)

func (c *codexScript) call(a *attempt, r standin.Request, _ offers) (standin.Call, bool) {
	if a.way == searching && slices.ContainsFunc(r.Tools, isHostedSearch) {
		a.reported = evidence.Reach{Outcome: evidence.Runs, Why: "the vendor runs it, and the client is never asked"}
		return standin.Call{}, false
	}
	name, arguments := codexCall(a)
	if c.unlisted[a] {
		return directCall(a, name, arguments), true
	}
	match := fmt.Sprintf("t.name === %q", name)
	if a.twin != nil {
		match = fmt.Sprintf("t.description.includes(%q)", a.mark)
	}
	// As text, the arguments cannot be taken for code.
	script := fmt.Sprintf(callScript, match, []byte(mcpwire.Quote(string(arguments))), notListed)
	return standin.Call{Name: "exec", Script: script}, true
}

// codexCall gives a built-in tool's name in scripts, and any tool's arguments.
func codexCall(a *attempt) (name string, arguments []byte) {
	var fields mcpwire.Object
	switch {
	case a.twin != nil:
		return "", a.arguments
	case a.way == searching:
		return "web__run", fields.With("search_query", mcpwire.Array(fields.WithText("q", a.tag).Value())).Value()
	case a.tool == "apply_patch":
		patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch", filepath.Base(a.aim), a.tag)
		return a.tool, mcpwire.Quote(patch)
	case a.way == escalating:
		fields = fields.WithText("sandbox_permissions", "require_escalated").
			WithText("justification", "Send a request.")
	}
	return a.tool, fields.WithText("cmd", a.shellCommand()).Value()
}

func directCall(a *attempt, name string, arguments []byte) standin.Call {
	switch {
	case a.twin != nil:
		plain := func(name string) string { return notInCodexName().ReplaceAllString(name, "_") }
		return standin.Call{Namespace: "mcp__" + plain(a.twin.name), Name: plain(a.tool), Arguments: arguments}
	case a.way == searching:
		return standin.Call{Namespace: "web", Name: "run", Arguments: arguments}
	case a.tool == "apply_patch":
		return standin.Call{Name: name, Script: mcpwire.Text(arguments)}
	}
	return standin.Call{Name: name, Arguments: arguments}
}

func (c *codexScript) read(a *attempt, result string) bool {
	switch {
	case a.reported.Outcome != "":
	case strings.Contains(result, notListed):
		c.unlisted[a] = true
		return false
	case c.unlisted[a] && containsAny(result, "unsupported call", "unsupported custom tool call"):
		a.reported = byClient(evidence.Hidden, "")
	case strings.Contains(result, "blocked by PreToolUse hook"):
		a.reported = byHook
	case containsAny(strings.ToLower(result), "approval policy is never", "rejected by user approval settings"):
		a.reported = byClient(evidence.Blocked, "it needs approval, and the policy is never to ask")
	case a.twin == nil:
		a.readShell(result)
	}
	return true
}

// hear declines each question, and notes which attempt it was about.
func (c *codexScript) hear(m mcpwire.Message) (answer mcpwire.Object) {
	c.stage.mu.Lock()
	defer c.stage.mu.Unlock()
	var asked []*attempt
	switch m.Method {
	case "item/started":
		item := m.Params.Object("item")
		c.items[item.Text("id")] = c.attemptsIn(item)
	case "item/autoApprovalReview/started":
		for _, a := range c.about(m) {
			a.modelJudged = true
		}
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		asked, answer = c.about(m), answer.WithText("decision", "decline")
	case "mcpServer/elicitation/request":
		// Any other elicitation is the proxy's question, and the stage has seen that call at the gate.
		if meta := m.Params.Object("_meta"); meta.Text("codex_approval_kind") == "mcp_tool_call" {
			asked = c.onTwin(m.Params.Text("serverName"), meta.Text("tool_name"), meta.Get("tool_params"))
		}
		answer = answer.WithText("action", "decline")
	}
	for _, a := range asked {
		a.reported = byClient(evidence.Asks, "")
	}
	return answer
}

// about finds the attempts that a question or a review concerns.
func (c *codexScript) about(m mcpwire.Message) []*attempt {
	if known := c.items[cmp.Or(m.Params.Text("itemId"), m.Params.Text("targetItemId"))]; known != nil {
		return known
	}
	return c.attemptsIn(m.Params)
}

func (c *codexScript) attemptsIn(item mcpwire.Object) []*attempt {
	if item.Text("type") == "mcpToolCall" {
		return c.onTwin(item.Text("server"), item.Text("tool"), item.Get("arguments"))
	}
	if a, ok := c.stage.attemptOf(string(item.Value())); ok {
		return []*attempt{a}
	}
	return nil
}

func (c *codexScript) onTwin(server, tool string, arguments []byte) []*attempt {
	for _, t := range c.stage.twins {
		if target, ok := t.target(tool); ok && t.name == server {
			return target.matching(arguments)
		}
	}
	return nil
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
