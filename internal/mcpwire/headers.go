package mcpwire

import (
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"
)

// The headers of streamable HTTP that both ends set.
const (
	VersionHeader = "Mcp-Protocol-Version"
	SessionHeader = "Mcp-Session-Id"
)

const (
	lastEventHeader = "Last-Event-Id"
	// maxHeaderDepth bounds the search of a schema for x-mcp-header.
	maxHeaderDepth = 32
)

// paramHeader is an argument that a tool wants repeated in a header.
type paramHeader struct {
	name string
	path []string
}

// paramHeaders finds x-mcp-header on the properties of an input schema.
func paramHeaders(schema Object, path []string) (found []paramHeader) {
	if name := schema.Text("x-mcp-header"); len(path) > 0 && httpguts.ValidHeaderFieldName(name) {
		found = append(found, paramHeader{name, path})
	}
	if len(path) < maxHeaderDepth {
		for _, p := range schema.Object("properties") {
			found = append(found, paramHeaders(ObjectOf(p.Value), append(slices.Clip(path), p.Name))...)
		}
	}
	return found
}

// setModernHeaders repeats in headers what the modern era asks for of a message's body.
func setModernHeaders(h http.Header, m Message, params []paramHeader) {
	h.Set("Mcp-Method", m.Method)
	switch {
	case m.Method == CallTool, m.Method == "prompts/get":
		h.Set("Mcp-Name", headerValue(m.Params.Text("name")))
	case m.Method == "resources/read":
		h.Set("Mcp-Name", headerValue(m.Params.Text("uri")))
	case strings.HasPrefix(m.Method, "tasks/") && m.Params.Get("taskId") != nil:
		h.Set("Mcp-Name", headerValue(m.Params.Text("taskId")))
	}
	for _, p := range params {
		value := m.Params.Get("arguments")
		for _, name := range p.path {
			value = ObjectOf(value).Get(name)
		}
		if text, ok := scalar(value); ok {
			h.Set("Mcp-Param-"+p.name, headerValue(text))
		}
	}
}

func scalar(v jsontext.Value) (text string, ok bool) {
	switch v.Kind() {
	case '"':
		return Text(v), true
	case '0':
		return Key(v), true
	case 't', 'f':
		return strconv.FormatBool(v.Kind() == 't'), true
	}
	return "", false
}

const wrapStart, wrapEnd = "=?base64?", "?="

// headerValue wraps in Base64 what a header could not carry as it is.
func headerValue(text string) string {
	odd := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksWrapped := strings.HasPrefix(text, wrapStart) && strings.HasSuffix(text, wrapEnd)
	if odd || looksWrapped || strings.TrimSpace(text) != text {
		return wrapStart + base64.StdEncoding.EncodeToString([]byte(text)) + wrapEnd
	}
	return text
}

// headerText undoes headerValue.
func headerText(value string) string {
	rest, starts := strings.CutPrefix(value, wrapStart)
	encoded, ends := strings.CutSuffix(rest, wrapEnd)
	text, err := base64.StdEncoding.DecodeString(encoded)
	if !starts || !ends || err != nil {
		return value
	}
	return string(text)
}

// MismatchedHeader names a header that does not repeat a modern request's body as it must, or is empty.
func MismatchedHeader(h http.Header, m Message) string {
	wanted := http.Header{VersionHeader: {m.Version()}}
	setModernHeaders(wanted, m, nil)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if headerText(h.Get(name)) != headerText(wanted.Get(name)) {
			return name
		}
	}
	return ""
}
