package clients

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
)

// DigestOfText is the same whatever the line endings, and however many end the text. Any other space may matter,
// as in a script or before a skill's front matter.
func DigestOfText(data []byte) string {
	return digest(bytes.TrimRight(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), "\n"))
}

// text counts a file by its text, which it returns.
func (l *loader) text(list sources, path string) []byte {
	data, ok := l.readFile(path, list)
	if ok && len(bytes.TrimSpace(data)) > 0 {
		list.add(l.source(path, DigestOfText(data)))
	}
	return data
}

// instructions counts the files with these names in dir.
func (l *loader) instructions(dir string, names ...string) {
	for _, name := range names {
		l.text(l.agent, join(dir, name))
	}
}

var importPattern = lazy.Regexp(`(?:^|[\s(*_])@((?:\\ |[^\s)*])+)`)

// importing is instructions for a client that follows @path to other files.
func (l *loader) importing(dir string, names ...string) {
	for _, name := range names {
		l.followImports(join(dir, name))
	}
}

func (l *loader) followImports(path string) {
	const mostLinks = 40 // a link to a parent folder gives one file endless names
	_, seen := l.agent[l.source(path, "").Name]
	if seen || strings.Count(path, string(filepath.Separator)) > mostLinks {
		return
	}
	for _, match := range importPattern().FindAllSubmatch(l.text(l.agent, path), -1) {
		target, _, _ := strings.Cut(strings.ReplaceAll(string(match[1]), `\ `, " "), "#")
		imported := resolve(filepath.Dir(path), strings.TrimRight(target, ".,;:!?"))
		if isFile(imported) {
			l.followImports(imported)
		}
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// litter is what tools leave in a folder of skills. Codex unpacks its own skills into .system when it starts.
var litter = []string{".git", ".DS_Store", "Thumbs.db", "node_modules", "__pycache__", ".venv", ".system"}

// editorsCopy matches the names of swap files and backups, and captures that of the original.
var editorsCopy = lazy.Regexp(`^(?:\.(.+)\.sw[m-p]|#(.+)#|(.+)(?:~|\.bak))$`)

// isEditorsCopy is true only beside the original. It is not for a folder, which a client loads under any name.
func isEditorsCopy(path string) bool {
	match := editorsCopy().FindStringSubmatch(filepath.Base(path))
	return match != nil && isFile(filepath.Join(filepath.Dir(path), cmp.Or(match[1:]...)))
}

// folders counts each skill, agent or rule in the folders with these names in dir, with all the files that it holds.
func (l *loader) folders(dir string, names ...string) {
	for _, name := range names {
		for _, path := range children(join(dir, name), "*") {
			l.tree(l.agent, path)
		}
	}
}

// tree counts a file, or a folder as one source.
func (l *loader) tree(list sources, root string) {
	digests := map[string]string{}
	l.walk(list, root, nil, func(path string) {
		if data, ok := l.readFile(path, list); ok {
			digests[filepath.ToSlash(strings.TrimPrefix(path, root))] = DigestOfText(data)
		}
	})
	if len(digests) > 0 {
		list.add(l.source(root, digestOf(digests)))
	}
}

// walk visits the files under path. It follows links, as clients do, but not back to one of the folders above.
func (l *loader) walk(list sources, path string, above []string, visit func(path string)) {
	if slices.Contains(litter, filepath.Base(path)) {
		return
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if !isEditorsCopy(path) {
			visit(path)
		}
		return
	}
	folder := realPath(path)
	if slices.Contains(above, folder) {
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		l.problem(path, nil, err, list)
	}
	for _, e := range entries {
		l.walk(list, filepath.Join(path, e.Name()), append(above, folder), visit)
	}
}
