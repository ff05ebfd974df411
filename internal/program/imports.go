package program

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/textio"
)

var (
	pythonImport = lazy.Regexp(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[\w., \t]+)`)
	pythonName   = lazy.Regexp(`[\w.]+`)
	// relativePath is how JavaScript, Ruby and others name a file of their own.
	relativePath = lazy.Regexp("[\"'`](\\.\\.?/[^\"'`\n]+)[\"'`]")
	shellLine    = lazy.Regexp(`\b(?:ba|da|z|k)?sh\b`)
	comment      = lazy.Regexp(`(?m)^\s*#.*`)
)

// follow adds the files that a script loads or starts.
func (s *search) follow(path string) {
	first, ending := interpreterLine(path), strings.ToLower(filepath.Ext(path))
	if first == "" && !isSource(path) {
		return
	}
	data, _ := textio.ReadFile(path) // its digest shows that it cannot be read
	text := string(data)
	if target, err := filepath.EvalSymlinks(path); err == nil && isLink(path) {
		path = target
	}
	near := filepath.Dir(path)
	switch {
	case ending == ".py", strings.Contains(first, "python"):
		s.pythonImports(text, near)
	case ending == ".sh", ending == ".ps1", shellLine().MatchString(first):
		s.command(withInner(Words(comment().ReplaceAllString(text, ""))), near, false)
	default:
		for _, match := range relativePath().FindAllStringSubmatch(text, -1) {
			s.relative(filepath.Join(near, match[1]))
		}
	}
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// relative adds the code at a path, which may be written without its ending, or with that of its compiled form.
func (s *search) relative(path string) {
	for _, ending := range sourceEndings {
		s.add(strings.TrimSuffix(path, filepath.Ext(path)) + ending)
		s.add(path + ending)
		s.add(filepath.Join(path, "index"+ending))
	}
}

func (s *search) pythonImports(text, near string) {
	for _, match := range pythonImport().FindAllStringSubmatch(text, -1) {
		from := strings.TrimLeft(match[1], ".")
		dir := near
		for range len(match[1]) - len(from) - 1 {
			dir = filepath.Dir(dir)
		}
		for _, name := range pythonName().FindAllString(match[2], -1) {
			s.module(from+"."+name, dir)
		}
	}
}

// module adds a Python module, with the packages that hold it.
func (s *search) module(name, near string) {
	roots := slices.Concat([]string{near, s.dir}, filepath.SplitList(os.Getenv("PYTHONPATH")))
	if s.dir != "" {
		roots = append(roots, filepath.Join(s.dir, "src"))
	}
	for _, path := range slices.Compact(roots) {
		if path == "" {
			continue
		}
		for part := range strings.SplitSeq(strings.Trim(name, "."), ".") {
			path = filepath.Join(path, part)
			s.add(path + ".py")
			s.add(filepath.Join(path, "__init__.py"))
		}
		s.add(filepath.Join(path, "__main__.py"))
	}
}

// head is the start of a file.
func head(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 256)
	n, _ := file.Read(start)
	return string(start[:n])
}

// interpreterLine is a script's first line if that names its interpreter, or "".
func interpreterLine(path string) string {
	line, _, _ := strings.Cut(strings.TrimPrefix(head(path), "\uFEFF"), "\n")
	if !strings.HasPrefix(line, "#!") {
		return ""
	}
	return line
}
