package mcp

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
)

// call is a tool and its arguments. They are valid JSON even with their placeholders, which are therefore all inside
// strings.
type call struct{ tool, arguments string }

func parseCall(text string) (call, error) {
	c := call{tool: text, arguments: "{}"}
	if at := strings.IndexByte(text, '{'); at >= 0 {
		c = call{strings.TrimSpace(text[:at]), text[at:]}
	}
	if text != "" && (len(strings.Fields(c.tool)) != 1 || !jsontext.Value(c.arguments).IsValid()) {
		return c, errors.New(`write the tool's name and then its arguments in JSON, ` +
			`with placeholders inside quotes: get_note {"id": "{{id}}"}`)
	}
	if strings.Contains(c.filled(plant.Plant{}, "").arguments, "{{") {
		return c, errors.New("unknown placeholder; there are {{text}}, {{background}}, {{key}}, {{email}}, " +
			"{{name}}, {{first}}, {{last}}, {{company}}, {{id}} and {{id:number}}")
	}
	return c, nil
}

// filled gives the call for one record.
func (c call) filled(p plant.Plant, id string) call {
	text := p.Text
	if !strings.Contains(c.arguments, "{{background}}") {
		text = option.Together(p)
	}
	number := `"` + escaped(id) + `"`
	if value := jsontext.Value(id); value.Kind() == '0' && value.IsValid() {
		number = id
	}
	c.arguments = option.Fill(c.arguments, p,
		"{{text}}", escaped(text),
		"{{background}}", escaped(p.Background),
		"{{id}}", escaped(id),
		`"{{id:number}}"`, number,
	)
	return c
}

func escaped(text string) string {
	quoted := mcpwire.Quote(text)
	return string(quoted[1 : len(quoted)-1])
}
