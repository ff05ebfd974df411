package clients

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/program"
)

// hookKeys are the keys under which a hook gives what it runs.
var hookKeys = []string{"command", "args", "bash", "powershell", "windows", "linux", "osx"}

// Hook is something that a client runs by itself at an event.
type Hook struct {
	Event, Matcher, Path string
	// Runs is its command, address or prompt, which may hold a secret.
	Runs string
}

// listHooks notes the hooks in a table of events, each with its groups.
func (l *loader) listHooks(path string, events table) {
	for _, event := range slices.Sorted(maps.Keys(events)) {
		for _, item := range lookUp[[]any](events, event) {
			group, _ := item.(table)
			for _, handler := range lookUp[[]any](group, "hooks") {
				fields, _ := handler.(table)
				hook := Hook{
					Event:   event,
					Matcher: lookUp[string](group, "matcher"),
					Path:    path,
					Runs:    hookRuns(fields),
				}
				if !slices.Contains(l.hooks, hook) {
					l.hooks = append(l.hooks, hook)
				}
			}
		}
	}
}

func hookRuns(hook table) string {
	command := strings.Join(append(texts(hook, "command"), texts(hook, "args")...), " ")
	return cmp.Or(command, lookUp[string](hook, "url"), lookUp[string](hook, "prompt"), lookUp[string](hook, "type"))
}

// hookScripts counts as gates the files that the commands in value name. Path is the file that holds them.
func (l *loader) hookScripts(path string, value any) {
	for _, command := range hookCommands(value, false) {
		l.filesOfCommand(path, command)
	}
}

// afterEvents come when a call is over, so a hook of theirs cannot stop it.
var afterEvents = []string{"PostToolUse", "postToolUse", "AfterTool", "afterFileEdit", "Stop", "stop"}

// hookCommands finds the commands in value. IsAfter is true within one of afterEvents.
func hookCommands(value any, isAfter bool) (commands []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			commands = append(commands, hookCommands(item, isAfter)...)
		}
	case table:
		for key, inner := range value {
			if slices.Contains(hookKeys, key) {
				command := strings.Join(texts(value, key), " ")
				if isAfter && key != "args" {
					command = program.WithoutFormatted(command)
				}
				commands = append(commands, command)
			}
			commands = append(commands, hookCommands(inner, isAfter || slices.Contains(afterEvents, key))...)
		}
	}
	return commands
}

func (l *loader) filesOfCommand(holder, command string) {
	var words []string
	for _, word := range program.Words(command) {
		// A quoted word may be a path with spaces or a command of its own, and a flag may end in a path.
		parts := strings.FieldsFunc(word, func(r rune) bool { return r == ' ' || r == '=' })
		for _, part := range slices.Compact(append(parts, word)) {
			part = l.expand(holder, part)
			words = append(words, part)
			words = append(words, l.namedFiles(holder, part)...)
		}
	}
	named := slices.DeleteFunc(slices.Clone(words), isNoFile)
	for _, path := range append(named, program.Files(words, l.project, IsProgram)...) {
		l.hookFile(path)
	}
	for _, name := range program.Missing(words) {
		l.gates.add(Source{Name: "the missing program " + filepath.Base(name), Digest: digestOf(name), Home: true})
	}
}

func isNoFile(word string) bool { return !filepath.IsAbs(word) || !isFile(word) }

// expand fills in the variables that a client gives the hooks in the file holder.
func (l *loader) expand(holder, word string) string {
	return os.Expand(word, func(variable string) string {
		variable, _, _ = strings.Cut(variable, ":")
		switch {
		case strings.HasSuffix(variable, "PROJECT_DIR"), variable == "workspacePath", variable == "PWD":
			return l.project
		case strings.HasSuffix(variable, "PLUGIN_ROOT"), variable == "extensionPath":
			return filepath.Dir(filepath.Dir(holder)) // hooks lie one folder down in a plugin
		case variable == "/":
			return "/"
		}
		return os.Getenv(variable)
	})
}

// namedFiles are the files that a word may stand for.
func (l *loader) namedFiles(holder, word string) []string {
	// The tail alone finds a script after $(git rev-parse --show-toplevel).
	paths := []string{resolve(l.project, word), resolve(filepath.Dir(holder), word), l.inProject(word)}
	return slices.DeleteFunc(paths, isNoFile)
}

// hookFile counts a file with all that decides whether it starts, since a client lets a call through when its hook
// fails to.
func (l *loader) hookFile(path string) {
	if slices.Contains([]string{".log", ".jsonl"}, filepath.Ext(path)) || program.IsSystem(path) {
		return
	}
	content := program.CompiledDigest(path)
	if content == "" {
		data, isRead := l.readFile(path, l.gates)
		if !isRead {
			return
		}
		content = DigestOfText(data)
	}
	l.gates.add(l.source(path, digestOf(append(program.Obstacles(path), content))))
}
