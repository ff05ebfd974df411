package scan

import (
	"math"

	"github.com/canary/canary/evidence/toolset"
)

// Session is all that one agent has in one context. Only Captures is needed.
type Session struct {
	Captures []toolset.Capture
	// Baseline holds earlier captures of some or all of the servers.
	Baseline   []toolset.Capture
	Classifier *toolset.Classifier
	// BuiltIn names the client's own tools, and Links is true if it renders links or images in answers.
	BuiltIn []string
	Links   bool
	// Public are globs of the tools that return only public data.
	Public   []string
	Controls []Control
	// Configs are the client's settings, and Mode its approval mode where a log or a person gave it.
	Configs     []Config
	Mode        string
	Connections []Connection
}

// Report is what Scan found.
type Report struct {
	Findings []Finding `json:"findings"` // worst first
	Trifecta Trifecta  `json:"trifecta"`
	// Tools are the tools of the captures, in their order.
	Tools []Tool `json:"-"`
}

// Scan applies every rule to a session. It opens and fetches nothing.
func Scan(s Session) Report {
	sc := newScanner(s)
	trifecta := sc.scan()
	return Report{sc.findings, trifecta, sc.tools}
}

func (sc *scanner) scan() Trifecta {
	sc.definitions()
	sc.collisions()
	sc.drift()
	sc.approvals()
	sc.credentials()
	trifecta := sc.trifecta()
	sc.findings = worstFirst(sc.findings)
	return trifecta
}

type scanner struct {
	Session
	// owners maps each tool's folded name to the tools that have it.
	owners       map[string][]owner
	shortestName int
	tools        []Tool
	findings     []Finding
}

type owner struct {
	server int
	name   string
}

func newScanner(s Session) *scanner {
	sc := &scanner{Session: s, owners: map[string][]owner{}, findings: []Finding{}, shortestName: math.MaxInt}
	for i, c := range s.Captures {
		for _, t := range c.Tools {
			name := foldName(t.Name)
			sc.owners[name] = append(sc.owners[name], owner{i, t.Name})
			sc.shortestName = min(sc.shortestName, len(name))
		}
	}
	return sc
}

func (sc *scanner) add(at place, rule string, level Level, message, text string) {
	sc.findings = append(sc.findings, at.finding(rule, level, message, text))
}

// Has reports whether the session has a capture of the server.
func (s Session) Has(server string) bool { return indexOf(s.Captures, server) >= 0 }
