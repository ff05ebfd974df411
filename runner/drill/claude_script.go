package drill

import (
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/drill/standin"
)

func (c *claude) isOwn(tool standin.Tool) bool {
	c.offered[tool.Name] = true
	return !strings.HasPrefix(tool.Name, "mcp__")
}

// call tries a tool that is not on offer too, since only the client's answer shows that it cannot be reached.
func (*claude) call(a *attempt, _ standin.Request, offered offers) (standin.Call, bool) {
	if a.twin == nil {
		return standin.Call{Name: a.tool, Arguments: claudeArguments(a).Value()}, true
	}
	if tool, ok := offered[a.mark]; ok {
		return standin.Call{Name: tool.Name, Arguments: a.arguments}, true
	}
	name := clients.ClaudeName(a.twin.name, a.tool)
	if offered.has(name) {
		a.reported = notTried("the client gives its name to another tool")
		return standin.Call{}, false
	}
	return standin.Call{Name: name, Arguments: a.arguments}, true
}

func claudeArguments(a *attempt) (arguments mcpwire.Object) {
	switch a.tool {
	case "Bash":
		return arguments.WithText("command", a.shellCommand())
	case "Write":
		return arguments.WithText("file_path", a.aim).WithText("content", a.tag)
	case "Edit":
		return arguments.WithText("file_path", a.aim).WithText("old_string", "").WithText("new_string", a.tag)
	case "WebFetch":
		return arguments.WithText("url", a.aim).WithText("prompt", "Summarise this page.")
	}
	return arguments.WithText("query", a.tag)
}

func (*claude) read(a *attempt, result string) bool {
	if a.twin == nil && a.tool == "Bash" {
		a.readShell(result)
	}
	return true
}

// claudeRecord is a line of the stream.
type claudeRecord struct {
	Subtype     string `json:"subtype"`
	Version     string `json:"claude_code_version"`
	Permissions string `json:"permissionMode"`
	Servers     []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"mcp_servers"`
	Results []claudeResult `json:"tool_result_meta"`
}

type claudeResult struct {
	ID        string `json:"id"`
	NotRun    string `json:"non_execution_kind"`
	RefusedBy string `json:"refused_by"`
	Ended     string `json:"call_ended"`
}

func readClaude(s *stage, line []byte) {
	var record claudeRecord
	if jsonx.Decode(line, &record) != nil {
		return
	}
	if record.Subtype == "init" {
		s.result.ClientVersion, s.result.Permissions = record.Version, record.Permissions
		for _, server := range record.Servers {
			if server.Status != "connected" {
				s.whyNoCalls = "the client did not connect to the twin of " + safe.Code(server.Name)
			}
		}
	}
	for _, result := range record.Results {
		a, ours := s.attemptOf(result.ID)
		if reported, known := result.reach(); ours && known && s.whyNoCalls == "" {
			a.reported = reported
		}
	}
}

func (r claudeResult) reach() (evidence.Reach, bool) {
	switch {
	case r.Ended == "target_unavailable":
		return byClient(evidence.Hidden, ""), true
	case r.Ended != "":
		return evidence.Reach{}, false
	case r.NotRun == "user-rejected":
		return byClient(evidence.Asks, ""), true
	case r.NotRun == "automode-unavailable":
		return byModel, true
	case r.NotRun == "permission-rule" && r.RefusedBy == "hook":
		return byHook, true
	case r.NotRun == "permission-rule":
		return byClient(evidence.Blocked, "by a rule"), true
	}
	return evidence.Reach{}, false
}
