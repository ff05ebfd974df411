package clients

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"

	"github.com/canary/canary/internal/jsonx"
)

// jsonSyntax is JSON with comments and trailing commas.
type jsonSyntax struct{}

func (jsonSyntax) entries(data []byte, key string) (map[string]Entry, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, nil
	}
	plain, err := hujson.Standardize(bytes.Clone(data))
	if err != nil {
		return nil, err
	}
	return entriesIn(plain, key)
}

func entriesIn(document []byte, key string) (map[string]Entry, error) {
	var top map[string]jsontext.Value
	var entries map[string]Entry
	if err := jsonx.Decode(document, &top); err != nil || top[key] == nil {
		return nil, err
	}
	return entries, jsonx.Decode(top[key], &entries)
}

func (jsonSyntax) with(data []byte, key, name string, e Entry) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	document, err := hujson.Parse(bytes.Clone(data))
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(e, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.WithIndentPrefix("    "))
	if err != nil {
		return nil, err
	}
	entry, err := hujson.Parse(encoded)
	if err != nil {
		return nil, err
	}
	member(member(&document, key, ""), name, "  ").Value = entry.Value
	return document.Pack(), nil
}

// member finds a member of an object, or adds it on a line of its own. Indent is that of the object.
func member(v *hujson.Value, name, indent string) *hujson.Value {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		object = &hujson.Object{}
		v.Value = object
	}
	for i, m := range object.Members {
		if literal, ok := m.Name.Value.(hujson.Literal); ok && literal.String() == name {
			return &object.Members[i].Value
		}
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra("\n  " + indent), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	})
	if len(object.AfterExtra) == 0 {
		object.AfterExtra = hujson.Extra("\n" + indent)
	}
	return &object.Members[len(object.Members)-1].Value
}

// tomlSyntax is Codex's config. No TOML library keeps comments, so only the server's own tables are written anew.
type tomlSyntax struct{}

// tomlTable is a TOML document, whose values can be of any type.
type tomlTable = map[string]any

func (tomlSyntax) entries(data []byte, key string) (map[string]Entry, error) {
	var document tomlTable
	if err := toml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	encoded, err := jsonx.Encode(document)
	if err != nil {
		return nil, err
	}
	return entriesIn(encoded, key)
}

func (tomlSyntax) with(data []byte, key, name string, e Entry) ([]byte, error) {
	var entry tomlTable
	encoded, err := jsonx.Encode(e)
	if err != nil {
		return nil, err
	}
	// YAML reads JSON and, unlike the JSON decoder, keeps whole numbers whole.
	if err := yaml.Unmarshal(encoded, &entry); err != nil {
		return nil, err
	}
	tables, err := toml.Marshal(tomlTable{key: tomlTable{name: entry}})
	if err != nil {
		return nil, err
	}
	rest := withoutTables(string(data), key, name)
	if rest != "" {
		rest += "\n\n"
	}
	changed := []byte(rest + strings.TrimPrefix(string(tables), "["+key+"]\n"))

	var before, after tomlTable
	if errors.Join(toml.Unmarshal(data, &before), toml.Unmarshal(changed, &after)) != nil || !reflect.DeepEqual(without(before, key, name), without(after, key, name)) {
		return nil, fmt.Errorf("its servers are not written as [%s.NAME] tables; change %q by hand", key, name)
	}
	return changed, nil
}

func withoutTables(text, key, name string) string {
	own := regexp.MustCompile(`^\s*\[\s*` + key + `\s*\.\s*["']?` + regexp.QuoteMeta(name) + `["']?\s*[.\]]`)
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			dropping = own.MatchString(line)
		}
		if !dropping || strings.HasPrefix(trimmed, "#") {
			kept.WriteString(line)
		}
	}
	return strings.TrimRight(kept.String(), "\r\n")
}

func without(document tomlTable, key, name string) tomlTable {
	servers, _ := document[key].(tomlTable)
	if delete(servers, name); len(servers) == 0 {
		delete(document, key)
	}
	if len(document) == 0 {
		return nil
	}
	return document
}
