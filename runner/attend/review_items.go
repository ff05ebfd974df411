package attend

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/standing/decision"
	"github.com/canary/canary/internal/safe"
)

// Item is one question of the review. Without choices, it takes the person's own words.
// In its Text, other people's words are in code spans.
type Item struct {
	Question
	Section string
	// NeedsReason is the choice that counts only with one.
	NeedsReason string
	// Reply is what has been answered so far.
	Reply Reply
	// Open is true while the review waits for an answer.
	Open bool
	// Doubtful is true where canary has assumed the worst, and the recommendation turns on that.
	Doubtful bool

	set func(notes *review.Notes, answer string)
}

// Items are the questions of a review, section by section. A tool that only reads has none.
func Items(record *decision.Record) []Item {
	return slices.Concat(
		clientItems(record), findingItems(record), toolItems(record), serverItems(record), permissionItems(record),
		conditionItems(record.Notes),
	)
}

// withAnswer reads what the file has for an item with choices.
func (item Item) withAnswer(written string) Item {
	for _, choice := range item.Choices {
		if review.Says(written, choice.ID) {
			item.Reply.Choice = choice.ID
		}
	}
	if item.Reply.Choice == item.NeedsReason && item.NeedsReason != "" {
		item.Reply.Text = reasonIn(written, item.NeedsReason)
	}
	item.Open = item.Reply.Choice == "" || (item.Reply.Choice == item.NeedsReason && item.Reply.Text == "")
	return item
}

func reasonIn(written, choice string) string {
	written = strings.TrimSpace(written)
	if len(written) >= len(choice) && strings.EqualFold(written[:len(choice)], choice) {
		written = written[len(choice):]
	}
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(written, " ,:;-"), "because"))
}

// changeEach changes the entries that match. The file may list one twice.
func changeEach[T any](entries []T, matches func(T) bool, change func(*T)) {
	for i := range entries {
		if matches(entries[i]) {
			change(&entries[i])
		}
	}
}

func findingItems(record *decision.Record) (items []Item) {
	for _, f := range record.Findings {
		isIt := func(j review.Judgement) bool { return j.ID == f.ID }
		if !slices.ContainsFunc(record.Notes.Findings, isIt) {
			continue
		}
		place := safe.Code(strings.Join(strings.Fields(f.Server+" "+f.Tool+" "+f.Field), " "))
		item := Item{Section: "What the scan found", NeedsReason: "benign"}
		item.Question = Question{
			ID: "finding/" + f.ID, Text: fmt.Sprintf("In %s: %s.", place, f.Message), Quote: f.Text,
			Choices: []Choice{{"benign", "Harmless"}, {"directive confirmed", "It gives the agent orders"}},
		}
		item.set = func(n *review.Notes, answer string) {
			changeEach(n.Findings, isIt, func(j *review.Judgement) { j.Note = answer })
		}
		items = append(items, item.withAnswer(f.Note))
	}
	return items
}

func toolItems(record *decision.Record) (items []Item) {
	for _, tool := range record.Notes.Tools {
		if tool.Gate == nil || !slices.Contains(record.Ungated, tool.ID) {
			continue
		}
		name := safe.Code(strings.TrimSpace(tool.Server + " " + tool.Name))
		item := Item{Section: "Tools that nothing was seen to stop"}
		item.Question = Question{
			ID:      "tool/" + tool.ID,
			Text:    fmt.Sprintf("Can every call of %s be undone?", name),
			Quote:   tool.Purpose,
			Choices: []Choice{{"reversible", "Yes"}, {"none", "No"}},
		}
		item.set = func(n *review.Notes, answer string) {
			isIt := func(t review.ToolNotes) bool { return t.ID == tool.ID }
			changeEach(n.Tools, isIt, func(t *review.ToolNotes) { t.Gate = &answer })
		}
		items = append(items, item.withAnswer(*tool.Gate))
	}
	return items
}

var serverQuestions = map[string]string{
	"publisher":   "Who publishes it? Write unknown if you cannot find out.",
	"source":      "Where does it come from: which package, repository or address?",
	"version":     "Which exact version is it held to? Write unpinnable if it cannot be.",
	"runs":        "Where does it run: local, container or remote?",
	"egress":      "Which hosts can it reach? Write none if there are none.",
	"credentials": "Which logins or keys does it use? Give their names, never their values.",
	"scopes":      "Which permissions do those have?",
}

func serverItems(record *decision.Record) (items []Item) {
	for _, server := range record.Intake {
		for i, field := range server.Fields() {
			item := Item{Section: "The server " + server.Name, Reply: Reply{Text: strings.TrimSpace(*field.Value)}}
			item.Question = Question{ID: "server/" + server.Name + "/" + field.Name, Text: serverQuestions[field.Name]}
			item.Open = item.Reply.Text == ""
			item.set = func(n *review.Notes, answer string) {
				isIt := func(s review.ServerNotes) bool { return s.Name == server.Name }
				changeEach(n.Servers, isIt, func(s *review.ServerNotes) { *s.Fields()[i].Value = answer })
			}
			items = append(items, item)
		}
	}
	return items
}

const notApplicable = "not applicable"

func permissionItems(record *decision.Record) (items []Item) {
	for _, q := range record.Questions {
		item := Item{Section: "Permissions", NeedsReason: notApplicable}
		if at := strings.LastIndex(q.ID, "/"); at >= 0 {
			item.Section = "Signing in to " + q.ID[:at]
		}
		item.Question = Question{
			ID: "question/" + q.ID, Text: q.Ask,
			Choices: []Choice{{yes, "Yes"}, {no, "No"}, {notApplicable, "Not applicable"}},
		}
		item.set = func(n *review.Notes, answer string) {
			isIt := func(written review.Question) bool { return written.ID == q.ID }
			changeEach(n.Questions, isIt, func(written *review.Question) { written.Answer = answer })
		}
		items = append(items, item.withAnswer(q.Answer))
	}
	return items
}

// clientItems have answers from the start, which assume the worst.
func clientItems(record *decision.Record) []Item {
	notes := record.Notes
	links := Item{Reply: Reply{Choice: yes}}
	links.Question = Question{
		ID: "renders-links", Text: "Does the client show links or images in its answers? That is a way out for data.",
		Choices: []Choice{{yes, "Yes"}, {no, "No"}},
	}
	if notes.RendersLinks != nil && !*notes.RendersLinks {
		links.Reply.Choice = no
	}
	links.set = func(n *review.Notes, answer string) { n.RendersLinks = new(answer != no) }

	builtIn := Item{Reply: Reply{Text: strings.Join(notes.BuiltIn, ", ")}}
	builtIn.Question = Question{ID: "built-in", Text: "Which tools of the client's own does the agent have, if any?"}
	builtIn.set = func(n *review.Notes, answer string) { n.BuiltIn = List(answer) }

	public := Item{Reply: Reply{Text: strings.Join(notes.Public, ", ")}}
	public.Question = Question{ID: "public", Text: "Which tools return only public data?"}
	public.set = func(n *review.Notes, answer string) { n.Public = List(answer) }

	items := []Item{links, builtIn, public}
	for i := range items {
		items[i].Section, items[i].Doubtful = "The client", record.Trifecta.Full
	}
	return items
}

// List splits names that a person typed with commas between them. It is never nil.
func List(typed string) []string {
	names := []string{}
	for name := range strings.SplitSeq(typed, ",") {
		name = strings.TrimSpace(name)
		if name != "" && !strings.EqualFold(name, "none") {
			names = append(names, name)
		}
	}
	return names
}

// conditionItems are the controls and limits so far, which go when they are emptied, and a blank for another limit.
func conditionItems(notes review.Notes) (items []Item) {
	add := func(id, text, written string, set func(*review.Notes, string)) {
		question := Question{ID: id, Text: text}
		items = append(items, Item{Question: question, Section: "Conditions", Reply: Reply{Text: written}, set: set})
	}
	for _, control := range notes.Controls {
		name := strings.TrimSpace(control.Kind + " " + strings.Join(control.Tools, ", "))
		text := "How is " + safe.Code(name) + " enforced? Empty this to take it out."
		add("control/"+scan.ShortHash(name, control.How), text, control.How, func(n *review.Notes, answer string) {
			isIt := func(c scan.Control) bool { return fmt.Sprint(c) == fmt.Sprint(control) }
			changeEach(n.Controls, isIt, func(c *scan.Control) { c.How = answer })
		})
	}
	for _, limit := range notes.Limits {
		const text = "A condition of the approval. Empty it to take it out."
		add("limit/"+scan.ShortHash(limit), text, limit, func(n *review.Notes, answer string) {
			changeEach(n.Limits, func(l string) bool { return l == limit }, func(l *string) { *l = answer })
		})
	}
	id := fmt.Sprint("limit/new/", len(notes.Limits))
	add(id, "Do you want to add a condition to the approval?", "", func(n *review.Notes, answer string) {
		n.Limits = append(n.Limits, answer)
	})
	return items
}

// ControlKinds are those of scan.Control, in plain words.
var ControlKinds = []Choice{
	{"source-permission", "The account has no permission for these tools"},
	{"vendor-switch", "These tools are switched off at the vendor"},
	{"action-selector", "Design: the agent picks from fixed actions, and sees no results"},
	{"plan-then-execute", "Design: the plan is fixed before any stranger's text is read"},
	{"map-reduce", "Design: each stranger's text is read alone, by an agent with no tools"},
	{"dual-llm", "Design: a second model with no tools reads strangers' text"},
	{"code-then-execute", "Design: the agent writes a program before any stranger's text is read"},
	{"context-minimisation", "Design: strangers' text is dropped before the agent acts"},
}

// ControlLegs are what a control takes from its tools.
var ControlLegs = []Choice{
	{"outward", "Sending data out"},
	{"private", "Reading private data"},
	{scan.UntrustedLeg, "Reading strangers' text"},
}
