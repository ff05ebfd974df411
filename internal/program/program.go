// Package program finds the files that a command is made of, by reading them: it runs nothing. What a program finds
// only as it runs, such as an installed library, stays unknown.
package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
)

// shellWord matches one word of a shell's command line.
const shellWord = `(?:"[^"]*"|'[^']*'|\\ |[^\s"';&|<>()])+`

var (
	wordPattern = lazy.Regexp(shellWord)
	// outputPattern finds the files that a command writes, which change whenever it runs.
	outputPattern = lazy.Regexp(`(?:>|\btee\s+(?:-a\s)?|\btouch\s)\s*` + shellWord)
	unquote       = strings.NewReplacer(`"`, "", `'`, "", `\ `, " ")
)

// Words splits a shell's command line, and leaves out the files that it writes.
func Words(line string) []string {
	words := wordPattern().FindAllString(outputPattern().ReplaceAllString(line, " "), -1)
	for i, word := range words {
		words[i] = unquote.Replace(word)
	}
	return words
}

// withInner adds the words within each, since one may be a command of its own, and a flag may end in a path.
func withInner(words []string) (all []string) {
	for _, word := range words {
		all = append(all, word)
		if inner := Words(strings.ReplaceAll(word, "=", " ")); len(inner) > 1 {
			all = append(all, inner...)
		}
	}
	return all
}

var (
	// interpreter matches the programs that only run the team's code.
	interpreter = lazy.Regexp(`(?i)^(?:(?:ba|da|z|k)?sh|pwsh|powershell|env|py|python|pypy|uvx?|pipx|poetry|` +
		`node|np[mx]|pnpm|yarn|bunx?|deno|tsx|ruby|perl|php|java|go|docker|jq)[\d.]*(?:\.exe|\.cmd)?$`)
	plainName = lazy.Regexp(`^\w[\w.-]*$`)
)

// sourceEndings mark code. A file of another kind may as well be a command's output.
var sourceEndings = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".php", ".pl", ".ps1"}

// mostFiles bounds the search in a large program.
const mostFiles = 500

// Files lists the code of a command that is started in dir, which may be "": its scripts, its programs on the PATH,
// its Python modules, and what those import or start in turn. Interpreters and the system's own tools are left out,
// and so is each program whose name skip accepts.
func Files(command []string, dir string, skip func(name string) bool) []string {
	s := &search{dir: dir, skip: skip}
	s.command(withInner(command), dir, true)
	return s.found
}

// Missing lists the interpreters that a command names, and that are not on the PATH.
func Missing(command []string) (names []string) {
	for _, word := range command {
		if !interpreter().MatchString(filepath.Base(word)) || !filepath.IsAbs(word) && !plainName().MatchString(word) {
			continue
		}
		if _, err := exec.LookPath(word); err != nil {
			names = append(names, word)
		}
	}
	return names
}

// IsSystem reports whether a file is one of the system's own tools.
func IsSystem(path string) bool {
	return slices.Contains([]string{"/bin", "/usr/bin", "/sbin", "/usr/sbin"}, filepath.Dir(path))
}

type search struct {
	// dir is where the command starts.
	dir   string
	skip  func(name string) bool
	found []string
}

// command looks at each word, since any may be what a wrapper before it starts. Within a script, whose folder is
// near, a compiled program is taken for a common tool.
func (s *search) command(words []string, near string, withCompiled bool) {
	for i, word := range words {
		if i > 0 && words[i-1] == "-m" {
			s.module(word, s.dir)
			continue
		}
		if name := filepath.Base(word); interpreter().MatchString(name) || s.skip(name) {
			continue
		}
		for _, path := range s.places(word, near) {
			if isSource(path) || isScript(path) || withCompiled && isProgram(path) {
				s.add(path)
			}
		}
	}
}

// places are the paths that a word may stand for.
func (s *search) places(word, near string) (paths []string) {
	if rest, atHome := strings.CutPrefix(word, "~/"); atHome {
		word = "$HOME/" + rest
	}
	// What follows an unknown start, such as $(dirname "$0"), is looked for in both folders.
	word = os.ExpandEnv(word)
	if filepath.IsAbs(word) && isFile(word) {
		return []string{word}
	}
	if plainName().MatchString(word) {
		if path, err := exec.LookPath(word); err == nil {
			paths = append(paths, path)
		}
	}
	for _, dir := range []string{s.dir, near} {
		if path := filepath.Join(dir, word); dir != "" && isFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// add notes a file, and follows what it loads.
func (s *search) add(path string) {
	isNew := isFile(path) && !IsSystem(path) && !slices.Contains(s.found, path)
	if isNew && len(s.found) < mostFiles {
		s.found = append(s.found, path)
		s.follow(path)
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isSource(path string) bool {
	return slices.Contains(sourceEndings, strings.ToLower(filepath.Ext(path)))
}

func isScript(path string) bool { return interpreterLine(path) != "" }

// isProgram is false for data, even on a disk where every file may be run.
func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	start := head(path)
	return err == nil && slices.ContainsFunc([]string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"},
		func(mark string) bool { return strings.HasPrefix(start, mark) })
}
