// Package review is the reviewer's part: the review file with its questions and answers, and the signature.
// Package standing/decision weighs them. Start with Notes.
package review

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/yamlx"
)

// FileName is the review file, beside the settings.
const FileName = "review.yaml"

// Notes are the review file: all that only a person can know.
type Notes struct {
	// Mode is how the team runs the agent: "interactive" or "headless".
	Mode string `yaml:"mode" json:"mode"`
	// BuiltIn is nil until it has been written, and empty once a person has emptied it.
	BuiltIn      []string       `yaml:"built_in_tools,flow" json:"built_in_tools,omitzero"`
	RendersLinks *bool          `yaml:"renders_links" json:"renders_links"`
	Public       []string       `yaml:"public_tools,flow" json:"public_tools"`
	Controls     []scan.Control `yaml:"controls" json:"controls"`
	Limits       []string       `yaml:"limits" json:"limits"`
	Servers      []ServerNotes  `yaml:"servers" json:"servers"`
	Questions    []Question     `yaml:"questions" json:"questions"`
	Findings     []Judgement    `yaml:"findings" json:"findings"`
	Tools        []ToolNotes    `yaml:"tools" json:"tools"`
	Signatures   []Signature    `yaml:"signatures,omitempty" json:"signatures"`
}

// Judgement is a person's note on the finding with that ID.
type Judgement struct {
	ID    string `yaml:"id" json:"id"`
	About string `yaml:"about" json:"about"`
	Note  string `yaml:"note" json:"note"`
}

// guidance goes above each part of a new file.
var guidance = map[string]string{
	"mode": "Your part of the review. `canary review` adds entries, and never changes or removes what is here.\n\n" +
		"How the team runs the agent: interactive or headless. Only results of that kind support an approval.",
	"built_in_tools": "The client's own tools that the agent has. Delete those that are removed from it.",
	"renders_links":  "Whether the client renders links or images in answers, which is a way out.",
	"public_tools":   "The tools that return only public data. A * stands for any letters.",
	"controls": "What keeps the agent from having private data, outsiders' text and a way out all at once:\n" +
		"  - {kind: source-permission, leg: outward, tools: [\"send_*\"], how: the token has no send scope}\n" +
		"Kinds that take one of the three from some tools: " + wording.Joined(scan.Removals) + ".\n" +
		"Their leg says which: private (data), untrusted (outsiders' text) or outward (a way out).\n" +
		"Kinds of design that keep the three apart: " + wording.Joined(scan.Patterns) + ".\n" +
		scan.ClientBlock + " is recorded, and is not enough, since the client's user can lift it.",
	"limits": "Further conditions of an approval, in your words.",
	"servers": "Fill each blank from the server's code and settings. Write unknown for a publisher that you cannot\n" +
		"establish, unpinnable for such a version, and none where there is none.",
	"questions": "Answer yes, no, or: not applicable, because ...",
	"findings": "Read the whole field (`canary scan --full`), then write: directive confirmed, or: benign, " +
		"because ...\n" +
		"A note lapses when the text that it judged changes.",
	"tools": "No gate has been seen to stop these. " +
		"If every call of one can be undone, write as its gate: reversible\n" +
		"If a tool writes or returns something else, correct it under tools in canary.yaml, which the scan follows.",
	"signatures": "Written by `canary review --sign`.",
}

func notesFile(path string) yamlx.File[Notes] {
	return yamlx.File[Notes]{Path: path, Parse: parseNotes, Guidance: guidance}
}

// ReadNotes reads the review file. A missing one is empty.
func ReadNotes(path string) (Notes, error) { return notesFile(path).Read() }

func parseNotes(path string, data []byte) (Notes, error) {
	var n Notes
	document, err := yamlx.Decode(path, data, &n)
	if err != nil {
		return n, fmt.Errorf("%w\nCheck the spelling and the indentation", err)
	}
	// A list that a person emptied must not be taken for one that was never written.
	if n.BuiltIn == nil && document.Has("built_in_tools") {
		n.BuiltIn = []string{}
	}
	if err := n.check(); err != nil {
		return n, fmt.Errorf("%s: %w", path, err)
	}
	n.redact()
	return n, nil
}

func (n Notes) check() error {
	if !slices.Contains([]string{"", "interactive", "headless"}, n.Mode) {
		return fmt.Errorf("mode %q is neither interactive nor headless", n.Mode)
	}
	return scan.CheckControls(n.Controls)
}

// Extend makes the file at path hold n, which is what ReadNotes gave with entries added at the ends of its lists.
// All that the file has stays as it is, with its comments.
func Extend(path string, n Notes) error {
	return notesFile(path).Edit(func(written *Notes) { *written = n })
}

// Change writes a person's own answers into the file at path. What change leaves alone keeps its comments.
func Change(path string, change func(*Notes)) error {
	return yamlx.File[Notes]{Path: path, Parse: parseNotes}.Edit(change)
}
