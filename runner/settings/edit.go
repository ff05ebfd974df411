package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/canary/canary/internal/textio"
)

const heading = "Settings for canary. Secrets never go here: name the environment variable that holds each."

// Edit changes the settings file in dir, or starts one. Settings that change leaves alone keep their place and their comments.
func Edit(dir string, change func(*Settings)) error {
	path := filepath.Join(dir, FileName)
	data, err := textio.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s, err := parse(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var document, before, after yaml.Node
	if err := errors.Join(yaml.Unmarshal(data, &document), before.Encode(s)); err != nil {
		return err
	}
	change(&s)
	if err := after.Encode(s); err != nil {
		return err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		document = yaml.Node{Kind: yaml.DocumentNode, HeadComment: heading, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	apply(document.Content[0], &before, &after)

	var out bytes.Buffer
	e := yaml.NewEncoder(&out)
	e.SetIndent(2)
	if err := e.Encode(&document); err != nil {
		return err
	}
	return textio.WriteFile(path, out.Bytes(), 0o644)
}

// apply makes in written, a node as the person wrote it, the change that leads from before to after.
func apply(written, before, after *yaml.Node) {
	switch {
	case same(before, after):
	case written.Kind == yaml.MappingNode && before != nil:
		for i := 0; i < len(before.Content); i += 2 {
			key := before.Content[i].Value
			if at := index(written, key); at >= 0 && index(after, key) < 0 {
				written.Content = slices.Delete(written.Content, at, at+2)
			}
		}
		for i := 0; i < len(after.Content); i += 2 {
			key, value := after.Content[i], after.Content[i+1]
			var old *yaml.Node
			if at := index(before, key.Value); at >= 0 {
				old = before.Content[at+1]
			}
			if at := index(written, key.Value); at >= 0 {
				apply(written.Content[at+1], old, value)
			} else if !same(old, value) {
				written.Content = append(written.Content, key, value)
			}
		}
	case written.Kind == yaml.SequenceNode && before != nil && len(after.Content) >= len(before.Content) && len(written.Content) == len(before.Content):
		for i, old := range before.Content {
			apply(written.Content[i], old, after.Content[i])
		}
		written.Content = append(written.Content, after.Content[len(before.Content):]...)
	default:
		after.LineComment = written.LineComment
		*written = *after
	}
}

func index(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func same(a, b *yaml.Node) bool {
	return a != nil && a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}
