package ingest

import (
	"strings"
	"sync"

	"github.com/canary/canary/internal/jsonx"
)

// A condition is one part of a signature.
type condition struct{ path, value string }

func (c condition) holds(s shape) bool {
	value, has := s[c.path]
	if prefix, isPrefix := strings.CutSuffix(c.value, "*"); isPrefix {
		return has && strings.HasPrefix(value, prefix)
	}
	return has && (c.value == "" || value == c.value)
}

type signature struct {
	format     format
	conditions []condition
	// weight counts the fields and values that it names.
	weight int
}

func (g *signature) fits(s shape) bool {
	for _, c := range g.conditions {
		if !c.holds(s) {
			return false
		}
	}
	return true
}

func parseSignatures() (all []signature) {
	for _, f := range formats() {
		for _, written := range f.signatures {
			g := signature{format: f}
			for part := range strings.FieldsSeq(written) {
				path, value, _ := strings.Cut(part, "=")
				g.conditions = append(g.conditions, condition{path, value})
				g.weight += 1 + strings.Count(path, ".") - strings.Count(path, "*") + strings.Count(part, "=")
			}
			all = append(all, g)
		}
	}
	return all
}

var (
	signatures     []signature
	signaturesOnce sync.Once
)

// formatOf returns the format whose signature fits a record best. Its open is nil if none does.
func formatOf(raw []byte) (best format) {
	signaturesOnce.Do(func() { signatures = parseSignatures() })
	s, weight := shapes.Get().(shape), 0
	defer shapes.Put(s)
	s.read(raw)
	for i := range signatures {
		if g := &signatures[i]; g.weight > weight && g.fits(s) {
			best, weight = g.format, g.weight
		}
	}
	return best
}

// A shape holds the paths of a record's outer fields, with the values that are short. A cut record still has one.
type shape map[string]string

const (
	shapeDepth   = 3
	longestValue = 64
	mostPaths    = 2000
)

var shapes = sync.Pool{New: func() any { return shape{} }}

// read makes s the shape of a record.
func (s shape) read(raw []byte) {
	clear(s)
	stack := append(make([]level, 0, 8), level{})
	for t := range jsonx.Tokens(raw) {
		top := &stack[len(stack)-1]
		switch {
		case t.Kind == jsonx.OpenToken && top.isClosed():
			top.skipped++
		case t.Kind == jsonx.CloseToken && top.skipped > 0:
			top.skipped--
		case top.skipped > 0:
		case t.Kind == jsonx.OpenToken:
			inner := top.enter(raw[t.Start] == '[')
			stack = append(stack, inner)
		case t.Kind == jsonx.CloseToken:
			stack = stack[:max(1, len(stack)-1)]
		case !top.isList && len(s) < mostPaths:
			s.note(top, t.Kind, raw[t.Start:t.End])
		}
	}
}

func (s shape) note(in *level, kind jsonx.TokenKind, raw []byte) {
	if kind != jsonx.KeyToken {
		if len(raw) <= longestValue && in.depth < shapeDepth {
			s[in.path] = string(unquoted(raw))
		}
		return
	}
	in.path = in.prefix + string(unquoted(raw))
	s[in.path] = ""
	if in.depth == 2 && string(raw) == `"messages"` {
		s["*.messages"] = ""
	}
}

// A level is an object or a list in a record.
type level struct {
	prefix, path string
	// depth counts the objects down to this one, and skipped the brackets that are open in a value that is passed over.
	depth, skipped  int
	isList, entered bool
}

// isClosed reports a level whose values are too deep, or a list whose first item has been read.
func (l *level) isClosed() bool { return l.depth >= shapeDepth || l.entered }

func (l *level) enter(isList bool) level {
	inner := level{path: l.path, depth: l.depth, isList: isList}
	if !isList || l.isList {
		inner.depth++
	}
	if l.path != "" {
		inner.prefix = l.path + "."
	}
	l.entered = l.isList
	return inner
}
