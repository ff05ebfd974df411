package drill

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// Fix is a change to one file that puts a gate before open tools.
type Fix struct {
	// Path is empty where the client keeps its rules in no file that canary knows. Lines then say what to do.
	Path string `json:"path,omitempty"`
	// Lines are what to merge into the file.
	Lines string `json:"lines"`
	// Then is what the person must still do for it to count.
	Then string `json:"then,omitempty"`

	save func() (backup string, err error)
}

// CanApply reports whether canary can make the change itself.
func (f Fix) CanApply() bool { return f.save != nil }

// Apply makes the change, after copying the file as it was to backup, which is empty if there was no file.
func (f Fix) Apply() (backup string, err error) { return f.save() }

// openTool is an open tool, with its server as the client has it. Twin is nil for a built-in tool.
type openTool struct {
	evidence.DrillTool
	twin *twin
}

// Fixes close the tools that a drill found open, with the client's own rules where canary knows them,
// and otherwise with the proxy's gate. It writes nothing.
func Fixes(o Options, d evidence.Drill) ([]Fix, error) {
	twins, _ := o.pair(o.load())
	var own, others []openTool
	for _, tool := range d.Tools {
		open := openTool{DrillTool: tool}
		if at := slices.IndexFunc(twins, func(t *twin) bool { return t.capture.Server == tool.Server }); at >= 0 {
			open.twin = twins[at]
		}
		switch {
		case !tool.Open():
		case o.hasRulesFor(open):
			own = append(own, open)
		case open.twin != nil:
			others = append(others, open)
		}
	}
	var fixes []Fix
	var err error
	switch {
	case len(own) == 0:
	case o.client().ID == claudeID:
		fixes, err = fixClaude(o, own)
	case o.client().ID == codexID:
		fixes, err = fixCodex(o, d, own)
	default:
		fixes, err = fixGemini(o, own)
	}
	if len(others) == 0 || err != nil {
		return fixes, err
	}
	gate, err := fixByGate(o, others)
	return append(fixes, gate), err
}

func (o Options) hasRulesFor(open openTool) bool {
	switch id := o.client().ID; {
	case o.isExec():
		return false
	case id == claudeID:
		return true
	case id == codexID && open.twin == nil:
		return true
	case id == codexID, id == geminiID:
		// These keep a server's rules in its entry, so there must be one in a file of the user's.
		editable := []string{clients.ScopeUser, clients.ScopeProject}
		return open.twin != nil && slices.Contains(editable, open.twin.entry.Scope)
	}
	return false
}

// fixByGate is the fix for any client that can go through the proxy.
func fixByGate(o Options, open []openTool) (Fix, error) {
	if o.client().Remote && !o.isExec() {
		var lines strings.Builder
		for _, t := range open {
			fmt.Fprintf(&lines, "%s: %s\n", t.Server, t.Tool)
		}
		then := "In the connector's settings in " + o.client().Name +
			", make each of these ask every time, or switch it off. " +
			"Then say so under `approvals` in " + settings.FileName + ", or canary cannot know that a gate has changed."
		return Fix{Lines: lines.String(), Then: then}, nil
	}
	change := func(s *settings.Settings) {
		for _, t := range open {
			addToGate(s, t, o.Headless)
		}
	}
	var shown settings.Settings
	change(&shown)
	var lines strings.Builder
	encoder := yaml.NewEncoder(&lines)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(shown), encoder.Close())

	fix := Fix{Path: filepath.Join(o.Dir, settings.FileName), Lines: lines.String()}
	fix.save = func() (string, error) {
		backup, err := clients.BackUp(fix.Path, o.Dir)
		if err != nil {
			return "", err
		}
		return backup, settings.Edit(o.Dir, change)
	}
	unwrapped := func(t openTool) bool {
		return t.twin.entry.Name != "" && !t.twin.entry.PassesGate(o.Dir, o.Settings.Servers, t.Server)
	}
	if slices.ContainsFunc(open, unwrapped) {
		fix.Then = "The gate counts only once the client goes through it: run `canary init --wrap`."
	}
	return fix, err
}

// addToGate denies where there is nobody to ask.
func addToGate(s *settings.Settings, t openTool, headless bool) {
	gate := &s.EnterServer(t.Server).Gate
	list := &gate.Ask
	if headless || slices.Contains(*list, t.Tool) {
		list = &gate.Deny
	}
	if !slices.Contains(*list, t.Tool) {
		*list = append(*list, t.Tool)
	}
}
