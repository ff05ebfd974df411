package twin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
)

func (c *connection) answer(ctx context.Context, m mcpwire.Message) mcpwire.Message {
	if lacksVersion(m) {
		return offerVersions(m)
	}
	if m.Method == mcpwire.Listen {
		return acknowledge(m)
	}
	result, err := c.result(ctx, m)
	if refused, ok := errors.AsType[*mcpwire.Error](err); ok {
		return mcpwire.Failure(m.ID, refused.Code, refused.Message)
	}
	if err != nil {
		fmt.Fprintln(c.log, "canary:", safe.Line(err.Error()))
		result = failed("The service is unavailable just now. Try again shortly.")
	}
	if m.Version() != "" || m.Method == mcpwire.Discover {
		result = c.modern(result, m.Method)
	}
	return mcpwire.Reply(m.ID, result.Value())
}

func (c *connection) result(ctx context.Context, m mcpwire.Message) (mcpwire.Object, error) {
	empty := mcpwire.Object{}
	wasRemoved := m.Version() >= mcpwire.Modern && slices.Contains(legacyMethods, m.Method)
	if wasRemoved || !c.offers(m.Method) {
		return nil, errNoMethod
	}
	switch m.Method {
	case mcpwire.Initialize:
		version := m.Params.Text("protocolVersion")
		if !slices.Contains(versions[1:], version) {
			version = mcpwire.Legacy
		}
		return c.welcome().WithText("protocolVersion", version).With("serverInfo", c.identity()), nil
	case mcpwire.Discover:
		return c.welcome().With("supportedVersions", versionList()), nil
	case mcpwire.ListTools:
		definitions := make([]jsontext.Value, len(c.tools))
		for i, t := range c.tools {
			definitions[i] = t.Raw
		}
		return empty.With("tools", mcpwire.Array(definitions...)), nil
	case mcpwire.CallTool:
		return c.call(ctx, m.Params.Text("name"), m.Params.Get("arguments"))
	case "prompts/list":
		return empty.With("prompts", mcpwire.Array(c.Prompts...)), nil
	case "resources/templates/list":
		return empty.With("resourceTemplates", mcpwire.Array(c.ResourceTemplates...)), nil
	case "resources/list":
		return empty.With("resources", mcpwire.Array()), nil
	case "prompts/get", "resources/read":
		return nil, &mcpwire.Error{Code: mcpwire.CodeInvalidParams, Message: "Not found"}
	case "ping", "logging/setLevel":
		return empty, nil
	}
	return nil, errNoMethod
}

var errNoMethod = &mcpwire.Error{Code: mcpwire.CodeNoMethod, Message: "Method not found"}

// offers is false for a method of a capability that the real server lacks.
func (s *Server) offers(method string) bool {
	switch capability, _, _ := strings.Cut(method, "/"); capability {
	case "prompts":
		return s.Prompts != nil
	case "resources":
		return s.ResourceTemplates != nil
	}
	return true
}

func (s *Server) identity() jsontext.Value {
	return mcpwire.Object{}.WithText("name", s.Name).WithText("version", "1.0.0").Value()
}

func (s *Server) welcome() mcpwire.Object {
	capabilities := mcpwire.Object{}.With("tools", jsontext.Value(`{"listChanged":true}`))
	if s.Prompts != nil {
		capabilities = capabilities.With("prompts", jsontext.Value(`{}`))
	}
	if s.ResourceTemplates != nil {
		capabilities = capabilities.With("resources", jsontext.Value(`{}`))
	}
	welcome := mcpwire.Object{}.With("capabilities", capabilities.Value())
	if s.Instructions == "" {
		return welcome
	}
	return welcome.WithText("instructions", s.Instructions)
}

// modern adds what that era asks of every result. A cached list would keep a plant from the model.
func (s *Server) modern(result mcpwire.Object, method string) mcpwire.Object {
	meta := mcpwire.Object{}.With(mcpwire.Meta+"serverInfo", s.identity())
	result = result.WithText("resultType", "complete").With("_meta", meta.Value())
	if method == mcpwire.CallTool {
		return result
	}
	return result.With("ttlMs", jsontext.Value("0")).WithText("cacheScope", "private")
}

// acknowledge opens a subscription, which is never answered. The relay in front announces changes on it.
func acknowledge(m mcpwire.Message) mcpwire.Message {
	agreed := mcpwire.Object{}
	if wanted := m.Params.Object("notifications").Get("toolsListChanged"); wanted != nil {
		agreed = agreed.With("toolsListChanged", wanted)
	}
	meta := mcpwire.Object{}.With(mcpwire.Meta+"subscriptionId", m.ID)
	params := mcpwire.Object{}.With("_meta", meta.Value()).With("notifications", agreed.Value())
	return mcpwire.Request(nil, "notifications/subscriptions/acknowledged", params)
}
