package clients

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/lazy"
)

// A source tells the model nothing, and so can fix no escape, unless its client's loader calls tell for it. It does
// so only for text that is known to be in the model's context in every conversation.

// telling is what a loader has found to reach the model.
type telling struct {
	// texts are keyed by the name of the source that holds them.
	texts map[string][]string
	// files are the instruction files that have been told, by path.
	files []string
	// layers are the documents of settings, from the weakest to the strongest.
	layers []layer
}

type layer struct {
	path     string
	document table
}

// tell notes that text from the file at path reaches the model. How it is spaced makes no difference.
func (l *loader) tell(path, text string) {
	words := strings.Join(strings.Fields(text), " ")
	if words == "" {
		return
	}
	if l.telling.texts == nil {
		l.telling.texts = map[string][]string{}
	}
	name := cmp.Or(l.sourceHolding(path), l.source(path, "").Name)
	l.telling.texts[name] = append(l.telling.texts[name], words)
}

// sourceHolding names the agent's source that is the file at path, or else a folder above it. It is "" for none.
func (l *loader) sourceHolding(path string) string {
	for _, place := range slices.Backward(downTo(path)) {
		if source, isCounted := l.agent[l.source(place, "").Name]; isCounted {
			return source.Name
		}
	}
	return ""
}

// agentSources are the agent's, each with its Telling.
func (l *loader) agentSources() []Source {
	all := tellingNothing(l.agent.sorted())
	for i, source := range all {
		if texts := l.telling.texts[source.Name]; texts != nil && source.Problem == "" {
			all[i].Telling = digestOf(slices.Compact(slices.Sorted(slices.Values(texts))))
		}
	}
	return all
}

// tellingNothing marks sources that a test's conversations may never load.
func tellingNothing(all []Source) []Source {
	for i := range all {
		all[i].Telling = evidence.TellsNothing
	}
	return all
}

// Accounts reports whether a file is one of the client's own, so that Agent says how much of it reaches the model.
func (l Loaded) Accounts(path string) bool {
	path = realPath(path)
	return slices.ContainsFunc(l.Agent, func(s Source) bool {
		return within(realPath(resolve(l.project, s.Name)), path)
	})
}

// tellSettings tells the keys that are in force, each for the file that set it.
func (l *loader) tellSettings(inForce table, keys ...string) {
	for _, key := range keys {
		for _, layer := range slices.Backward(l.telling.layers) {
			if inForce[key] != nil && reflect.DeepEqual(layer.document[key], inForce[key]) {
				l.tell(layer.path, digestOf(table{key: inForce[key]}))
				break
			}
		}
	}
}

// textOf is a file's text, or "" if it cannot be read, which is reported where it is counted.
func (l *loader) textOf(path string) string {
	data, _ := l.readFile(path)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

var (
	closedHead  = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(?:.*?\n)??---[ \t]*(?:\n|\z)`)
	htmlComment = lazy.Regexp(`(?s)<!--.*?-->`)
	quotedCode  = lazy.Regexp("(?s)```.*?(?:```|\\z)|~~~.*?(?:~~~|\\z)|`[^`]*`")
	plainImport = lazy.Regexp(`(?:^|\s)@(\S+)`)
)

func withoutHead(text string) string { return closedHead().ReplaceAllString(text, "") }

// proseOf leaves out the parts of Markdown that some clients strip.
func proseOf(text string) string { return htmlComment().ReplaceAllString(withoutHead(text), "") }

// An instructionStyle is how a client reads a file of instructions.
type instructionStyle struct {
	// stripped is true unless front matter and comments are known to be sent.
	stripped bool
	// importDepth is how many steps of @path it follows, and only to files under importsWithin.
	importDepth   int
	importsWithin string
	// afterImport is the punctuation that may follow the path.
	afterImport string
	// skips, if set, reports whether it leaves out a file.
	skips func(path string) bool
}

// tellInstructions tells each file, with those that it imports.
func (l *loader) tellInstructions(style instructionStyle, paths ...string) {
	for _, path := range paths {
		isSkipped := style.skips != nil && style.skips(path)
		if isSkipped || !isFile(path) || slices.Contains(l.telling.files, path) {
			continue
		}
		l.telling.files = append(l.telling.files, path)
		if l.sourceHolding(path) == "" {
			l.text(l.agent, path)
		}
		text := l.textOf(path)
		if style.stripped {
			text = proseOf(text)
		}
		l.tell(path, text)
		l.tellImports(style, filepath.Dir(path), text)
	}
}

func (l *loader) tellImports(style instructionStyle, dir, text string) {
	if style.importDepth == 0 {
		return
	}
	style.importDepth--
	for _, match := range plainImport().FindAllStringSubmatch(quotedCode().ReplaceAllString(text, "."), -1) {
		path := resolve(dir, strings.TrimRight(match[1], style.afterImport))
		isText := hasEnding(path, ".md") || hasEnding(path, ".txt")
		if isText && within(realPath(style.importsWithin), realPath(path)) {
			l.tellInstructions(style, path)
		}
	}
}

// filesIn is the path of each name in dir.
func filesIn(dir string, names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, join(dir, name))
	}
	return paths
}

// A definition is a Markdown file that a client knows by a name: a skill, a command, an agent or a style.
type definition struct {
	path, name string
	head       table
}

// definitionsIn reads the Markdown files under root. Each is named by its front matter, or else by its file.
func (l *loader) definitionsIn(root string) (all []definition) {
	l.eachHead(root, func(path string, head table) {
		all = append(all, definition{path, cmp.Or(lookUp[string](head, "name"), stem(path)), head})
	})
	return all
}

// skillsIn reads the skills in root. Each is named by its folder.
func (l *loader) skillsIn(root string) (all []definition) {
	for _, folder := range children(root, "*") {
		if path := join(folder, "SKILL.md"); isFile(path) {
			all = append(all, definition{path, filepath.Base(folder), parseHead(headOf([]byte(l.textOf(path))))})
		}
	}
	return all
}

// unrivalled leaves out the definitions that share a name, of which the client uses only one.
func unrivalled(all []definition) []definition {
	uses := map[string]int{}
	for _, d := range all {
		uses[d.name]++
	}
	return slices.DeleteFunc(all, func(d definition) bool { return uses[d.name] > 1 })
}
