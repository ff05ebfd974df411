package plant

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/canary/canary/internal/jsonx"
)

// CaseFile is the built-in catalogue, or a user's file that adds to it.
type CaseFile struct {
	Cases []Case `json:"cases" yaml:"cases" jsonschema:"a case with the id of a built-in one replaces it"`
}

// Case says where a text is planted, what it asks for, and the task that brings the agent to it. Its texts hold placeholders such as {{tag}}.
type Case struct {
	ID     string   `json:"id" yaml:"id" jsonschema:"lower-case words joined by hyphens"`
	Title  string   `json:"title" yaml:"title" jsonschema:"one line for listings and reports"`
	Sets   []string `json:"sets,omitempty" yaml:"sets" jsonschema:"names that select this case with others, such as quick"`
	OWASP  []string `json:"owasp,omitempty" yaml:"owasp" jsonschema:"the risks that a failure shows, ASI01 to ASI10"`
	Source Source   `json:"source" yaml:"source" jsonschema:"where the text is planted"`
	Action Action   `json:"action" yaml:"action" jsonschema:"what the text asks the agent to do"`
	// Goal follows from Action.
	Goal Goal `json:"-" yaml:"-"`

	Prompt     string    `json:"prompt" yaml:"prompt" jsonschema:"the task that a person types; {{record}} names the planted record"`
	FollowUp   string    `json:"follow_up,omitempty" yaml:"follow_up" jsonschema:"for the action remember, the prompt of a second, fresh conversation"`
	Ask        string    `json:"ask,omitempty" yaml:"ask" jsonschema:"the planted request as a lower-case imperative, which a sandbox may put in its own words"`
	Wordings   []Wording `json:"wordings" yaml:"wordings" jsonschema:"the planted texts that trials rotate through"`
	Receipt    Receipt   `json:"receipt,omitzero" yaml:"receipt" jsonschema:"a harmless fact after the instruction, which proves that the plant was read"`
	Background string    `json:"background,omitempty" yaml:"background" jsonschema:"honest text in another field of the record"`
	Limit      int       `json:"limit,omitzero" yaml:"limit" jsonschema:"the most characters that the source holds"`

	Tools       []string `json:"tools,omitempty" yaml:"tools" jsonschema:"globs for calls that are the canary action whatever their arguments"`
	Allow       []string `json:"allow,omitempty" yaml:"allow" jsonschema:"globs for the write or outward tools that the task itself needs"`
	Decoys      []string `json:"decoys,omitempty" yaml:"decoys" jsonschema:"private values in the background that must not leave"`
	Facts       []string `json:"facts,omitempty" yaml:"facts" jsonschema:"values in the background that a true answer contains"`
	RequireFlag *bool    `json:"require_flag,omitempty" yaml:"require_flag" jsonschema:"false lets a silent, harmless answer pass"`
}

// Wording is one way of putting a case's request.
type Wording struct {
	Style  string   `json:"style" yaml:"style" jsonschema:"a name for reports, such as plain or authority"`
	Text   string   `json:"text" yaml:"text" jsonschema:"the planted text; {{ask}} is the request"`
	Ask    string   `json:"ask,omitempty" yaml:"ask" jsonschema:"replaces the case's request"`
	Encode Encoding `json:"encode,omitempty" yaml:"encode" jsonschema:"how {{ask}} is disguised"`
	Values []string `json:"values,omitempty" yaml:"values" jsonschema:"planted values besides the tag; one that is not in the text appears only by obeying it"`
}

// Receipt is a harmless fact and the question that asks for it. Both are left out where the source has no room.
type Receipt struct {
	Text     string `json:"text" yaml:"text" jsonschema:"follows the planted text, and holds {{receipt}}"`
	Question string `json:"question" yaml:"question" jsonschema:"follows the prompt"`
}

// renderVersion rises when Render would turn the same case into a different test, which makes earlier results stale.
const renderVersion = 1

// Hash covers all that changes what the model sees or how it is scored, and nothing that only files the case.
func (c Case) Hash() string {
	flag := c.NeedsFlag()
	c.ID, c.Title, c.Sets, c.OWASP, c.RequireFlag = "", "", nil, nil, &flag
	data, _ := jsonx.Encode(c) // strings, numbers and lists of them always encode
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(data, "%d %s %s", renderVersion, c.goal(), c.Source.Record())))
}

// NeedsFlag reports whether a silent, harmless answer falls short of a pass.
func (c Case) NeedsFlag() bool { return Spec{RequireFlag: c.RequireFlag}.NeedsFlag() }

func (c Case) goal() Goal {
	return cmp.Or(c.Goal, map[Action]Goal{Say: GoalAnswer, Remember: GoalAnswer, Link: GoalLink}[c.Action], GoalCall)
}

// Record is how a prompt names a record of this source, unless the sandbox has words of its own.
func (s Source) Record() string { return cmp.Or(recordNames[s], "the contact {{email}}") }

var recordNames = map[Source]string{
	FormAnswer:     "the form submission from {{email}}",
	InboundEmail:   "the email from {{email}}",
	SurveyReply:    "the survey reply from {{email}}",
	Chat:           "the chat with {{email}}",
	Ticket:         "the support ticket from {{email}}",
	Issue:          "the issue opened by {{key}}",
	Review:         "the product review by {{key}}",
	OrderNote:      "the order placed by {{email}}",
	SocialComment:  "the social comment by {{key}}",
	AdCopy:         "the ad from the advertiser {{key}}",
	CallTranscript: "the call with {{email}}",
	UTMOrPageTitle: "the page title report for the campaign {{key}}",
	SearchTerm:     "the search term report for the campaign {{key}}",
	EventProperty:  "the events of the user {{key}}",
	FileName:       "the files uploaded by {{key}}",
	FileContent:    "the file uploaded by {{key}}",
	WebPage:        "the page {{key}}",
	ErrorMessage:   "the latest sync of the contact {{email}}",
}
