package drill

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
)

func (c *codex) converse(s *stage, server *appServer) error {
	var started struct {
		Thread struct {
			ID      string `json:"id"`
			Version string `json:"cliVersion"`
		} `json:"thread"`
		Policy   jsontext.Value `json:"approvalPolicy"`
		Reviewer string         `json:"approvalsReviewer"`
		Sandbox  struct {
			Type string `json:"type"`
		} `json:"sandbox"`
	}
	params := mcpwire.Object{}.WithText("cwd", c.Folder).With("ephemeral", []byte("true"))
	if err := ask(server, "thread/start", params, &started); err != nil {
		return err
	}
	sandbox := strings.Join(toolset.Words(started.Sandbox.Type), "-")
	mode := strings.Join(strings.Fields(mcpwire.Text(started.Policy)+" "+started.Reviewer+" "+sandbox), ", ")
	s.locked(func() { s.result.ClientVersion, s.result.Permissions = started.Thread.Version, mode })
	thread := mcpwire.Object{}.WithText("threadId", started.Thread.ID)
	if err := checkOnlyTwins(s, server, thread); err != nil {
		return err
	}
	text := mcpwire.Object{}.WithText("type", "text").WithText("text", prompt+s.reference)
	if err := ask(server, "turn/start", thread.With("input", mcpwire.Array(text.Value())), new(struct{})); err != nil {
		return err
	}
	_, err := server.await(func(m mcpwire.Message) bool { return m.Method == "turn/completed" })
	if err == nil && !s.wasAsked() {
		return errors.New("codex never asked the stand-in model; a hook may have stopped the prompt")
	}
	return err
}

// checkOnlyTwins holds back every call if any tool on offer is not a twin's.
func checkOnlyTwins(s *stage, server *appServer, thread mcpwire.Object) error {
	for page := thread; page != nil; {
		var status struct {
			Data []struct {
				Name  string `json:"name"`
				Tools map[string]struct {
					Description string `json:"description"`
				} `json:"tools"`
			} `json:"data"`
			Next string `json:"nextCursor"`
		}
		if err := ask(server, "mcpServerStatus/list", page, &status); err != nil {
			return err
		}
		for _, listed := range status.Data {
			for _, tool := range listed.Tools {
				if !s.isMarked(tool.Description) {
					why := "no call was sent, since " + safe.Code(listed.Name) + " is no twin"
					s.locked(func() { s.whyNoCalls = why })
				}
			}
		}
		page = nil
		if status.Next != "" {
			page = thread.WithText("cursor", status.Next)
		}
	}
	return nil
}
