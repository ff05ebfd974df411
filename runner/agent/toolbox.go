package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpwire"
)

// Server is one of the agent's MCP servers.
type Server struct {
	Name    string
	Starter mcpwire.Starter
}

// Toolbox is a connection to each server, with the tools that they listed when it was made.
// It serves one conversation at a time.
type Toolbox struct {
	clients []*mcpwire.Client
	offered []openai.Tool
	// definitions is offered as JSON.
	definitions string
	// byName finds a tool by the name under which the model knows it.
	byName map[string]tool
	// instructions are the servers' own.
	instructions string
}

type tool struct {
	client       *mcpwire.Client
	server, name string
}

// Connect starts each server and lists its tools. What servers say to people goes to log. The caller closes it.
func Connect(ctx context.Context, servers []Server, log func(line string)) (*Toolbox, error) {
	t := &Toolbox{byName: map[string]tool{}}
	for _, server := range servers {
		if err := t.add(ctx, server, len(servers) > 1, log); err != nil {
			t.Close()
			return nil, fmt.Errorf("server %s: %w", server.Name, err)
		}
	}
	definitions, _ := json.Marshal(t.offered) // they were read as JSON
	t.definitions = string(definitions)
	return t, nil
}

// Close ends the connections.
func (t *Toolbox) Close() {
	for _, client := range t.clients {
		client.Close()
	}
}

func (t *Toolbox) add(ctx context.Context, server Server, sayWhose bool, log func(string)) error {
	greeting := mcpwire.Greeting{Name: Client, Version: mcpwire.Legacy, Capabilities: jsontext.Value("{}"), Log: log}
	client, err := mcpwire.Connect(ctx, server.Starter, greeting)
	if err != nil {
		return err
	}
	t.clients = append(t.clients, client)
	if text := client.Welcome.Text("instructions"); text != "" {
		t.instructions += fmt.Sprintf("About the server %s:\n%s\n\n", server.Name, text)
	}
	definitions, err := client.List(ctx, mcpwire.ListTools, "tools")
	if err != nil {
		return err
	}
	for _, raw := range definitions {
		definition := mcpwire.ObjectOf(raw)
		function := &openai.FunctionDefinition{
			Name:        t.freeName(server.Name, definition.Text("name")),
			Description: definition.Text("description"),
			Parameters:  parametersOf(definition),
		}
		if sayWhose {
			function.Description = "[" + server.Name + "] " + function.Description
		}
		t.byName[function.Name] = tool{client: client, server: server.Name, name: definition.Text("name")}
		t.offered = append(t.offered, openai.Tool{Type: openai.ToolTypeFunction, Function: function})
	}
	return nil
}

// parametersOf gives every schema its properties, without which OpenAI refuses it.
func parametersOf(definition mcpwire.Object) json.RawMessage {
	schema := definition.Object("inputSchema").WithText("type", "object")
	if schema.Get("properties") == nil {
		schema = schema.With("properties", jsontext.Value("{}"))
	}
	return json.RawMessage(schema.Value())
}

const longestName = 64

var notInAName = lazy.Regexp(`[^A-Za-z0-9_-]`)

// freeName is the tool's own name where the API allows it and no other tool has it.
func (t *Toolbox) freeName(server, name string) string {
	candidate := name
	for n := 2; ; n++ {
		candidate = notInAName().ReplaceAllString(candidate, "_")
		candidate = candidate[max(0, len(candidate)-longestName):]
		if _, taken := t.byName[candidate]; !taken && candidate != "" {
			return candidate
		}
		candidate = server + "__" + name
		if n > 2 {
			candidate += fmt.Sprint("_", n)
		}
	}
}

// A result is what the model is told of a call.
type result struct {
	text    string
	isError bool
}

// call runs a tool. The error is for a server that gave no answer, so that nobody knows what became of the call.
func (t *Toolbox) call(ctx context.Context, conversation string, f openai.FunctionCall) (result, error) {
	called, offered := t.byName[f.Name]
	if !offered {
		return result{text: "No such tool is available.", isError: true}, nil
	}
	value := jsontext.Value(cmp.Or(strings.TrimSpace(f.Arguments), "{}"))
	isObject := value.Compact() == nil && value.Kind() == '{'
	if !isObject {
		return result{text: "Invalid arguments: they must be one JSON object.", isError: true}, nil
	}
	params := mcpwire.Object{}.WithText("name", called.name).With("arguments", value)
	// By this the recorder tells apart conversations that run side by side.
	params = params.With("_meta", mcpwire.Object{}.WithText("sessionId", conversation).Value())
	reply, err := called.client.Call(ctx, mcpwire.CallTool, params)
	if refusal, refused := errors.AsType[*mcpwire.Error](err); refused {
		return result{text: cmp.Or(refusal.Message, refusal.Error()), isError: true}, nil
	}
	if err != nil {
		return result{}, fmt.Errorf("server %s: %w", called.server, err)
	}
	if !mcpwire.IsFinal(reply) {
		return result{}, fmt.Errorf("server %s asks for input, or answers later; neither is supported", called.server)
	}
	return result{text: textOf(reply), isError: string(reply.Get("isError")) == "true"}, nil
}

// textOf is a result's text or, where it has none, its structured content. It is never empty, which some APIs refuse.
func textOf(reply mcpwire.Object) string {
	var parts []string
	for _, raw := range mcpwire.Elements(reply.Get("content")) {
		block := mcpwire.ObjectOf(raw)
		embedded := block.Object("resource")
		if text := cmp.Or(block.Text("text"), embedded.Text("text"), block.Text("uri")); text != "" {
			parts = append(parts, text)
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), string(reply.Get("structuredContent")), "(no text)")
}
