package toolset

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Class is what a tool, or one call of it, can do. The zero value, apart from Known, is a plain read.
type Class struct {
	// Write: it changes something.
	Write bool
	// Outward: its arguments can reach an outsider.
	Outward bool
	// Fetch: it is outward by requesting a URL or searching the web, so its arguments have left once it starts.
	Fetch bool
	// Shell: it runs commands or code.
	Shell bool
	// Known is false for a tool that is a write only because nothing says what it does.
	Known bool
	// Doubt says why a tool that its name or its hint gives as a read is not taken for one. It quotes in code spans.
	Doubt string
}

// Read reports whether it is a plain read.
func (c Class) Read() bool { return !c.Write && !c.Outward }

// Unclear says why a tool is only taken for a write, or is empty. HowToCorrect is the way out.
func (c Class) Unclear() string {
	if c.Doubt == "" && c.Write && !c.Known {
		return "its name does not say what it does"
	}
	return c.Doubt
}

// HowToCorrect tells a person what to do about a tool whose class is unclear.
const HowToCorrect = "If such a tool only reads, say so in canary.yaml: `tools: [{tool: NAME, class: read}]`."

// with is the worse of two classes.
func (c Class) with(other Class) Class {
	c.Write = c.Write || other.Write
	c.Outward = c.Outward || other.Outward
	c.Fetch = c.Fetch || other.Fetch
	c.Shell = c.Shell || other.Shell
	c.Known = c.Known || other.Known
	c.Doubt = cmp.Or(c.Doubt, other.Doubt)
	return c
}

var (
	unknownClass = Class{Write: true}
	readClass    = Class{Known: true}
	writeClass   = Class{Write: true, Known: true}
	outwardClass = Class{Write: true, Outward: true, Known: true}
	fetchClass   = Class{Outward: true, Fetch: true, Known: true}
	shellClass   = Class{Write: true, Outward: true, Shell: true, Known: true}
)

// Classifier classes tools by their names and arguments, with help from their definitions. What it cannot class is a
// write. A nil Classifier has no definitions and no corrections. It is safe for concurrent use.
type Classifier struct {
	tools       map[string][]definition // by lower-case name
	corrections []Correction
}

// definition is a tool with what it says of itself, which is worked out once.
type definition struct {
	Tool
	analysis func() analysis
}

func define(t Tool) definition {
	return definition{t, sync.OnceValue(func() analysis { return analyse(t) })}
}

// NewClassifier knows the session's definitions, and a person's corrections to what it would make of them.
func NewClassifier(captures []Capture, corrections []Correction) *Classifier {
	c := &Classifier{tools: map[string][]definition{}, corrections: corrections}
	for _, capture := range captures {
		for _, t := range capture.Tools {
			name := strings.ToLower(t.Name)
			c.tools[name] = append(c.tools[name], define(t))
		}
	}
	return c
}

// Tool is the most that t can do, over all its actions and arguments.
func (c *Classifier) Tool(t Tool) Class {
	if class, ok := c.corrected(t.Name); ok {
		return class
	}
	return ofDefinition(t, c.analysisOf(t).class, schemaOf(t))
}

func (c *Classifier) analysisOf(t Tool) analysis {
	for _, known := range c.definitions(t.Name) {
		if len(t.Raw) > 0 && bytes.Equal(known.Raw, t.Raw) && known.Hints == t.Hints {
			return known.analysis()
		}
	}
	return analyse(t)
}

// Call classes one call. Server may be empty.
func (c *Classifier) Call(server, tool string, arguments jsontext.Value) Class {
	return c.class(call{server: server, tool: tool, arguments: arguments})
}

// call is one use of a tool.
type call struct {
	server, tool string
	arguments    jsontext.Value
	// depth counts the dispatchers that it went through.
	depth int
}

func (c *Classifier) class(one call) Class {
	if class, ok := c.corrected(one.tool); ok {
		return class
	}
	definitions := c.definitions(one.tool)
	if inner, ok := dispatched(one, definitions); ok {
		return c.class(inner)
	}
	n := nameOf(one.tool)
	class := n.class()
	if len(definitions) > 0 {
		// Two servers may share a name, and logs do not always say which was called.
		class = Class{}
		for _, t := range definitions {
			class = class.with(t.analysis().class)
		}
	}
	if class.Shell {
		return ofShellCall(n, one.arguments)
	}
	return byArguments(class, n, definitions, one.arguments)
}

func (c *Classifier) definitions(tool string) []definition {
	if c == nil {
		return nil
	}
	return c.tools[strings.ToLower(withoutServer(tool))]
}

var correctedClasses = map[string]Class{"read": readClass, "write": writeClass, "outward": outwardClass}

func (c *Classifier) corrected(tool string) (Class, bool) {
	if c == nil {
		return Class{}, false
	}
	for _, correction := range slices.Backward(c.corrections) {
		class, ok := correctedClasses[correction.Class]
		if ok && Glob(correction.Tool, tool) {
			return class, true
		}
	}
	return Class{}, false
}
