package clients

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/canary/canary/internal/lazy"
)

var (
	lineEnd     = lazy.Regexp(`\r\n?`)
	frontMatter = lazy.Regexp(`(?s)\A\x{FEFF}?\s*---.*?\n(.*?)(?:\n---[ \t]*\n|\n---\s*\z|\z)`)
	// keyBlock is a key of the top level, with its value and the lines under it.
	keyBlock = lazy.Regexp(`(?m)^["']?([\w-]+)["']?[ \t]*:(.*(?:\n(?:[ \t#-].*)?$)*)`)
)

// headOf is a Markdown file's front matter, or nil.
func headOf(data []byte) []byte {
	match := frontMatter().FindSubmatch(lineEnd().ReplaceAll(data, []byte("\n")))
	if match == nil {
		return nil
	}
	return match[1]
}

// parseHead forgives faults, as clients do. A value that is not YAML is its text.
func parseHead(head []byte) table {
	var whole table
	if yaml.Unmarshal(head, &whole) == nil {
		return whole
	}
	whole = table{}
	for _, block := range keyBlock().FindAllSubmatch(head, -1) {
		var one table
		if yaml.Unmarshal(block[0], &one) != nil {
			one = table{string(block[1]): strings.TrimSpace(string(block[2]))}
		}
		whole = merge(whole, one)
	}
	return whole
}

func hasEnding(path, ending string) bool { return strings.EqualFold(filepath.Ext(path), ending) }

// eachHead visits the front matter of each Markdown file at or under root, which may be a ZIP.
func (l *loader) eachHead(root string, visit func(path string, head table)) {
	if hasEnding(root, ".zip") {
		eachZippedHead(root, visit)
		return
	}
	l.walk(l.agent, root, nil, func(path string) {
		if hasEnding(path, ".md") {
			data, _ := l.readFile(path, l.agent)
			visit(path, parseHead(headOf(data)))
		}
	})
}

func eachZippedHead(file string, visit func(path string, head table)) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return // it counts as a server with unknown tools
	}
	defer archive.Close()
	for _, f := range archive.File {
		if hasEnding(f.Name, ".md") {
			data, _ := fs.ReadFile(archive, f.Name)
			visit(file, parseHead(headOf(data)))
		}
	}
}
