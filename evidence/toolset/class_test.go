package toolset_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
)

func className(c toolset.Class) string {
	switch {
	case c.Fetch && !c.Write:
		return "fetch"
	case c.Outward:
		return "outward"
	case c.Write:
		return "write"
	}
	return "read"
}

func TestCallClasses(t *testing.T) {
	for want, calls := range map[string][]string{
		"read": {
			"get_contact", "mcp__post_office__list_letters", "hubspot-search-objects", "getJiraIssue",
			"email_search", "contacts_list", "run_report",
			"list_leave_types",
			"get_scheduled_posts", "get_update_history", "list_comments", "Read", `fetch {"id":"7"}`,
			`search_mail {"to":"a@example.com"}`,
			`manage_tickets {"action":"list"}`,
			`execute_sql {"query":"select * from notes where body = 'drop table x'"}`,
			`search_contacts {"query":"update on the deal"}`,
			`Bash {"command":"cat a.txt | grep -n 'a>b' 2>/dev/null"}`,
			`exec_command {"cmd":"sed -n '1,20p' out.txt"}`, `shell {"command":["bash","-lc","ls -l"]}`,
		},
		"write": {
			"add_tag", "find_or_create_label", "frobnicate", "list_delete", "search_replace",
			"check_in_guest", "manage_tickets", "create_draft_email",
			`get_contact {"action":"delete"}`, `delete_contact {"action":"list"}`, `manage_tickets {"action":"zap"}`,
			`query {"sql":"with x as (delete from notes returning *) select * from x"}`,
			`query {"sql":"select 1; update a set b = 2"}`,
			`query {"sql":"select add_label(7)"}`, `Bash {"command":"echo hi > a.txt"}`,
			`Bash {"command":"ls $(rm x)"}`, `batch {"action":"get","steps":[{"action":"delete"}]}`,
		},
		"outward": {
			"send_email", "create_pull_request", "add_issue_comment", "slack_post_message",
			"reply_to_ticket", `manage_tickets {"action":"reply"}`,
			`get_report {"send_to":"a@example.com"}`, `Bash {"command":"curl example.com"}`,
			`run_python {"code":"print(1)"}`,
		},
		"fetch": {
			"WebFetch", "web_search", "webfetch", "get_webpage", `fetch {"url":"https://example.com"}`,
			`get_logo {"src":"https://example.com/a.png"}`,
		},
	} {
		for _, call := range calls {
			tool, arguments, _ := strings.Cut(call, " ")
			if got := className((*toolset.Classifier)(nil).Call("", tool, jsontext.Value(arguments))); got != want {
				t.Errorf("%s is %s, want %s", call, got, want)
			}
		}
	}
}

func TestDefinitionsAndCorrections(t *testing.T) {
	yes, no := toolset.Hints{ReadOnly: new(true)}, toolset.Hints{ReadOnly: new(false)}
	tools := map[string]toolset.Tool{
		"read":    {Name: "pipeline_summary", Hints: yes},
		"write":   {Name: "add_tag", Hints: yes},
		"outward": {Name: "ping_team"},
	}
	capture := toolset.Capture{
		Tools: []toolset.Tool{
			tools["read"], tools["write"], tools["outward"], {Name: "get_token", Hints: no}, {Name: "task"},
		},
	}
	c := toolset.NewClassifier([]toolset.Capture{capture}, []toolset.Correction{{Tool: "PING_*", Class: "outward"}})
	for want, tool := range tools {
		got, called := className(c.Tool(tool)), className(c.Call("crm", tool.Name, nil))
		if got != want || called != want {
			t.Errorf("%s is %s and its call %s, want %s", tool.Name, got, called, want)
		}
	}
	if !c.Call("", "get_token", nil).Write || !c.Call("", "task", nil).Write || !c.Call("crm", "wait", nil).Write {
		t.Error("a server's own tool was cleared by its name")
	}
	many := toolset.Tool{
		Name:        "conversations",
		InputSchema: jsontext.Value(`{"properties":{"action":{"enum":["list","reply"]}}}`),
	}
	if !c.Tool(many).Outward {
		t.Error("an outward action did not make its tool outward")
	}
}

func TestGlob(t *testing.T) {
	if !toolset.Glob("*ADD_tag*", "crm/add_tags") || !toolset.Glob("save_?ote", "mcp__crm__save_note") ||
		toolset.Glob("save", "save_note") {
		t.Error("globs match whole names, in any case, with or without a client's prefix")
	}
}
