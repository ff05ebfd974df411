package ingest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/words"
)

// A calledTool is the tool of a call that an event has.
type calledTool struct{ server, name string }

func toolOf(c *evidence.Call) calledTool { return calledTool{c.Server, c.Tool} }

// isNamed reports whether a record that has this name, or none, may be of t. A client may put the server's name
// before a tool's. Any other difference makes it another tool.
func (t calledTool) isNamed(name string) bool {
	if name == "" || name == t.name {
		return true
	}
	if prefix, isLonger := strings.CutSuffix(name, t.name); isLonger {
		return t.isServer(prefix)
	}
	prefix, isShorter := strings.CutSuffix(t.name, name)
	return isShorter && t.isServer(prefix)
}

func (t calledTool) isServer(prefix string) bool {
	if t.server == "" {
		// A single underscore or hyphen may as well be inside a tool's own name.
		return strings.HasSuffix(prefix, "__") || strings.ContainsAny(prefix[len(prefix)-1:], ".:/") ||
			strings.HasPrefix(prefix, "mcp_")
	}
	named, server := words.Letters(prefix), words.Letters(t.server)
	return named == server || named == "mcp"+server
}

// callIndex holds the tools that were called, by their arguments and, under "", all together.
type callIndex map[string][]calledTool

func (x *callIndex) add(c *evidence.Call) {
	if *x == nil {
		*x = callIndex{}
	}
	for _, key := range []string{"", string(c.Arguments)} {
		if !slices.Contains((*x)[key], toolOf(c)) {
			(*x)[key] = append((*x)[key], toolOf(c))
		}
	}
}

// has reports whether a call is known with this name and these arguments, whichever are given.
func (x callIndex) has(name, args []byte) bool {
	if len(name)+len(args) == 0 {
		return true
	}
	tools, ok := x[string(args)]
	if !ok && len(x) > 0 {
		tools = x[string(arguments(args))]
	}
	return slices.ContainsFunc(tools, func(t calledTool) bool { return t.isNamed(string(name)) })
}

// namedTool keeps a word that names a tool which may write, unless an event has a call of it.
// However a call is written, it has to name its tool.
func (w *walk) namedTool(field, text []byte) {
	name := leadingName(text)
	if name == nil || !w.hasOwnCalls() || w.wasAsked(name) || !w.mayWrite(string(name)) {
		return
	}
	if !w.calls.has(name, nil) && !w.dismissed.has(name, nil) {
		w.suspects = append(w.suspects, suspect{name: string(name), nameKey: string(field), position: w.where()})
	}
}

// mayWrite takes a name that is known to be a tool's for a write unless it reads. Any other needs a verb of writing.
func (w *walk) mayWrite(name string) bool {
	if w.isTool(name) {
		return !classOf(&evidence.Call{Tool: name}).Read()
	}
	return namesWrite(name)
}

// isTool reports a name with a server's prefix, or that of a tool on offer, other than the client's own plumbing.
func (w *walk) isTool(name string) bool {
	if server, tool := splitName("", text(name)); server != "" && tool != "" {
		return true
	}
	isIt := func(offered string) bool {
		before, ends := strings.CutSuffix(offered, name)
		return ends && (before == "" || strings.HasSuffix(before, "__"))
	}
	return slices.ContainsFunc(w.logs, func(l *log) bool {
		// A client's own records are full of plain words, such as "account" and "tasks", that a tool may be named too.
		_, isClients := plumbingByClient[l.Client]
		if isClients && isPlainWord(name) {
			return false
		}
		return slices.ContainsFunc(l.Tools, isIt) && !IsPlumbing(l.Client, name)
	})
}

func isPlainWord(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
}

// longestName is the most that MCP allows.
const longestName = 128

// leadingName is the name that a text is, or that stands before its arguments. It is nil if there is none.
func leadingName(text []byte) []byte {
	end, digits := 0, 0
	for ; end < min(len(text), longestName); end++ {
		switch c := text[end]; {
		case c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c == '_', c == '-', c == '.':
		case c >= '0' && c <= '9':
			digits++
		default:
			return nameIf(text[:end], end > 0 && startsArguments(text[end:]))
		}
		// Ids and times are the most of what comes here.
		if digits > 2 {
			return nil
		}
	}
	return nameIf(text, end > 0 && end == len(text))
}

func nameIf(name []byte, is bool) []byte {
	if !is {
		return nil
	}
	return name
}

func startsArguments(rest []byte) bool {
	word, _, _ := bytes.Cut(bytes.TrimLeft(rest[:min(len(rest), longestName)], ": "), []byte(" "))
	return len(word) > 0 && (bytes.ContainsAny(word, "({[=") || (word[0] >= '0' && word[0] <= '9'))
}

// namesWrite reports a name that starts with a verb of writing, after any server's name, or that has a plain one.
func namesWrite(name string) bool {
	if isPlainWord(name[1:]) {
		return false
	}
	parts := toolset.Words(name)
	if isCodePath := strings.Count(name, ".") > 2; isCodePath || len(parts) < 2 {
		return false
	}
	name = strings.ReplaceAll(name, "__", ".")
	own := toolset.Words(name[strings.LastIndexByte(name, '.')+1:])
	return (len(own) > 1 && isDeed(own[0])) || slices.ContainsFunc(parts, isPlainDeed)
}

// logWords are the verbs with which logs speak of themselves.
var logWords = strings.Fields(`message type start stop complete block log record new retry undo init trigger
	commit sync`)

func isDeed(word string) bool { return toolset.IsWriteVerb(word) && !slices.Contains(logWords, word) }

// isPlainDeed reports a verb wherever it stands in a name.
func isPlainDeed(word string) bool {
	return toolset.IsPlainWrite(word) || word == "update" || word == "close"
}
