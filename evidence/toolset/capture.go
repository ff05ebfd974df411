package toolset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
)

const captureHint = "save a tools/list result as JSON, with `canary capture` or the MCP Inspector"

// members is a JSON object. A repeated key keeps its last value, as it does in clients.
type members map[string]jsontext.Value

func membersOf(value jsontext.Value) members {
	var m members
	if value.Kind() == '{' {
		_ = jsonx.Decode(value, &m) // the whole capture is known to be JSON
	}
	return m
}

// get returns nil for a member that is absent or null.
func (m members) get(key string) jsontext.Value {
	if m[key].Kind() == 'n' {
		return nil
	}
	return m[key]
}

func (m members) text(key string) string {
	var s string
	if m[key].Kind() == '"' {
		_ = jsonx.Decode(m[key], &s)
	}
	return s
}

func (m members) flag(key string) *bool {
	if kind := m[key].Kind(); kind == 't' || kind == 'f' {
		return new(kind == 't')
	}
	return nil
}

// Parse reads a tools/list result, bare or under "result". The name is the capture's file or server: it appears in
// errors, and stands in for a missing "server". An empty or partial list parses, and Fingerprint refuses it.
func Parse(name string, data []byte) (Capture, error) {
	c, err := parsePart(name, data)
	if err == nil && c.Tools == nil {
		err = errNoTools(name)
	}
	return c, err
}

// ReadFile is Parse on a file.
func ReadFile(path string) (Capture, error) {
	data, err := textio.ReadFile(path)
	if err != nil {
		return Capture{}, err
	}
	return Parse(path, data)
}

// ReadFiles reads the captures of one session. The Inspector saves one method to a file, so a file without tools,
// such as crm.initialize.json, adds its instructions, prompts and templates to the list of the same server.
func ReadFiles(paths []string) ([]Capture, error) {
	var lists []Capture
	parts := make([]Capture, len(paths))
	for i, path := range paths {
		data, err := textio.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if parts[i], err = parsePart(path, data); err != nil {
			return nil, err
		}
		if parts[i].Tools != nil {
			lists = append(lists, parts[i])
		}
	}
	for i, part := range parts {
		if part.Tools != nil {
			continue
		}
		at := slices.IndexFunc(lists, func(c Capture) bool { return c.Server == part.Server })
		if at < 0 {
			return nil, errNoTools(paths[i])
		}
		c := &lists[at]
		c.Instructions = strings.Join(slices.DeleteFunc([]string{c.Instructions, part.Instructions}, func(s string) bool { return s == "" }), "\n")
		c.Prompts = append(c.Prompts, part.Prompts...)
		c.ResourceTemplates = append(c.ResourceTemplates, part.ResourceTemplates...)
	}
	return lists, nil
}

func errNoTools(name string) error {
	return fmt.Errorf("%s has no \"tools\" list; %s", name, captureHint)
}

// parsePart leaves Tools nil where there is no list.
func parsePart(name string, data []byte) (Capture, error) {
	data = bytes.TrimSpace(data)
	if len(data) == 0 {
		return Capture{}, fmt.Errorf("%s is empty; %s", name, captureHint)
	}
	if err := checkJSON(data); err != nil {
		return Capture{}, fmt.Errorf("%s: %w; %s", name, err, captureHint)
	}
	top := membersOf(data)
	if top.get("error") != nil && top.get("result") == nil && top.get("tools") == nil {
		return Capture{}, fmt.Errorf("%s holds the server's error in place of its tools; connect again and %s", name, captureHint)
	}
	fields := top
	if result := membersOf(top["result"]); result != nil {
		// People add these beside "result" as often as inside it.
		for _, key := range []string{"server", "instructions", "prompts", "resourceTemplates"} {
			if result.get(key) == nil {
				result[key] = top[key]
			}
		}
		fields = result
	}
	c, err := fields.capture()
	if err != nil {
		return Capture{}, fmt.Errorf("%s: %w; %s", name, err, captureHint)
	}
	c.Server, c.Raw = cmp.Or(c.Server, serverName(name)), data
	return c, nil
}

func (m members) capture() (Capture, error) {
	c := Capture{
		Server:       cmp.Or(m.text("server"), membersOf(m["server"]).text("name")),
		Instructions: m.text("instructions"),
		Partial:      m.get("nextCursor") != nil,
	}
	if v := m.get("instructions"); v != nil && v.Kind() != '"' {
		return c, errors.New(`"instructions" is not text`)
	}
	tools, toolsErr := m.objects("tools")
	var promptsErr, templatesErr error
	c.Prompts, promptsErr = m.objects("prompts")
	c.ResourceTemplates, templatesErr = m.objects("resourceTemplates")
	if tools != nil {
		c.Tools = make([]Tool, len(tools))
	}
	for i, raw := range tools {
		c.Tools[i] = parseTool(raw)
	}
	return c, cmp.Or(toolsErr, promptsErr, templatesErr)
}

func (m members) objects(key string) ([]jsontext.Value, error) {
	value := m.get(key)
	if value == nil {
		return nil, nil
	}
	var list []jsontext.Value
	if jsonx.Decode(value, &list) != nil || slices.ContainsFunc(list, func(v jsontext.Value) bool { return v.Kind() != '{' }) {
		return nil, fmt.Errorf("%q is not a list of definitions", key)
	}
	return list, nil
}

func parseTool(raw jsontext.Value) Tool {
	m := membersOf(raw)
	hints := membersOf(m["annotations"])
	return Tool{
		Name:         m.text("name"),
		Description:  m.text("description"),
		InputSchema:  m.get("inputSchema"),
		OutputSchema: m.get("outputSchema"),
		Hints: Hints{
			ReadOnly:    hints.flag("readOnlyHint"),
			Destructive: hints.flag("destructiveHint"),
			Idempotent:  hints.flag("idempotentHint"),
			OpenWorld:   hints.flag("openWorldHint"),
		},
		Raw: raw,
	}
}

// serverName is a JSON file's name without its folder, extension and Inspector method. Any other name is kept whole.
func serverName(name string) string {
	if !strings.EqualFold(filepath.Ext(name), ".json") {
		return name
	}
	name = filepath.Base(name[:len(name)-len(".json")])
	switch method := filepath.Ext(name); method {
	case ".tools-list", ".initialize", ".prompts-list", ".resources-templates-list":
		return strings.TrimSuffix(name, method)
	}
	return name
}

// Claim is one annotation with the specification's default filled in.
type Claim struct {
	Name  string
	Value bool
	// Declared is false where the default stands in.
	Declared bool
}

// Claims are the four hints as a client reads them.
func (h Hints) Claims() [4]Claim {
	claim := func(name string, hint *bool, absent bool) Claim {
		if hint == nil {
			return Claim{name, absent, false}
		}
		return Claim{name, *hint, true}
	}
	return [4]Claim{
		claim("readOnlyHint", h.ReadOnly, false),
		claim("destructiveHint", h.Destructive, true),
		claim("idempotentHint", h.Idempotent, false),
		claim("openWorldHint", h.OpenWorld, true),
	}
}
