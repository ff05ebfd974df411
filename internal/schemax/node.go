package schemax

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

// A node is a JSON value whose members keep their order. A nil node is an absent value.
type node struct {
	raw     jsontext.Value
	names   []string
	members map[string]*node
	items   []*node
}

func parseTree(text jsontext.Value) (*node, error) {
	return readNode(jsontext.NewDecoder(bytes.NewBuffer(text), jsonx.Lenient), text)
}

func readNode(d *jsontext.Decoder, text jsontext.Value) (*node, error) {
	start := d.InputOffset()
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &node{}
	if kind := token.Kind(); kind == '{' || kind == '[' {
		if err := n.readChildren(d, text, kind == '{'); err != nil {
			return nil, err
		}
	}
	n.raw = bytes.TrimLeft(text[start:d.InputOffset()], ",: \t\r\n")
	return n, nil
}

func (n *node) readChildren(d *jsontext.Decoder, text jsontext.Value, named bool) error {
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		child, err := readNode(d, text)
		if err != nil {
			return err
		}
		if !named {
			n.items = append(n.items, child)
			continue
		}
		value, err := readNode(d, text)
		if err != nil {
			return err
		}
		n.set(child.text(), value)
	}
	_, err := d.ReadToken()
	return err
}

func (n *node) set(name string, value *node) {
	if n.members == nil {
		n.members = map[string]*node{}
	}
	if n.members[name] == nil {
		n.names = append(n.names, name)
	}
	n.members[name] = value
}

func (n *node) kind() jsontext.Kind {
	if n == nil {
		return 0
	}
	return n.raw.Kind()
}

func (n *node) get(name string) *node {
	if n == nil {
		return nil
	}
	return n.members[name]
}

func (n *node) keys() []string {
	if n == nil {
		return nil
	}
	return n.names
}

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return mcpwire.Text(n.raw)
}

func (n *node) number() (value float64, ok bool) {
	if n.kind() != '0' {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(n.raw), 64)
	return value, err == nil
}

// follow returns what a reference into this document points to, and nil for any other reference.
func (n *node) follow(reference string) *node {
	fragment, local := strings.CutPrefix(reference, "#")
	fragment, err := url.PathUnescape(fragment)
	pointer := jsontext.Pointer(fragment)
	if !local || err != nil || !pointer.IsValid() {
		return nil
	}
	for step := range pointer.Tokens() {
		index, err := strconv.Atoi(step)
		if err == nil && index >= 0 && index < len(n.list()) {
			n = n.items[index]
		} else {
			n = n.get(step)
		}
	}
	return n
}

// types are those that a schema names.
func (n *node) types() (names []string) {
	declared := n.get("type")
	for _, name := range append([]*node{declared}, declared.list()...) {
		if name.kind() == '"' {
			names = append(names, name.text())
		}
	}
	return names
}

func (n *node) onlyNull() bool { return slices.Equal(n.types(), []string{"null"}) }
