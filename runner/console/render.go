package console

import (
	"embed"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/attend"
	"github.com/canary/canary/runner/desk"
)

var (
	//go:embed page/*.html page/console.js
	page embed.FS
	//go:embed page/console.css
	style string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":       safe.Block,
		"spans":      spans,
		"clip":       safe.Clip,
		"count":      words.Count,
		"join":       strings.Join,
		"has":        slices.Contains[[]string],
		"number":     func(i int) int { return i + 1 },
		"tone":       tone,
		"place":      place,
		"proved":     attend.Proved,
		"fate":       attend.Fate,
		"marked":     attend.Marked,
		"remains":    attend.Remains,
		"conduct":    func() []string { return attend.Conduct },
		"nudge":      func() string { return attend.Nudge },
		"memory":     func() string { return desk.MemoryQuestion },
		"paragraphs": paragraphs,
		"about":      func() string { return attend.AboutPlants },
		"rulings":    func() []attend.Choice { return attend.RulingQuestion.Choices },
		"controls":   func() []attend.Choice { return attend.ControlKinds },
		"legs":       func() []attend.Choice { return attend.ControlLegs },
	}).ParseFS(page, "page/*.html"))
})

func render[T any](name string, data T) string {
	var b strings.Builder
	if err := templates().ExecuteTemplate(&b, name, data); err != nil {
		return template.HTMLEscapeString(err.Error())
	}
	return strings.TrimSpace(b.String())
}

// tone is the class that gives a verdict its colour and its sign.
func tone(verdict evidence.Verdict) string {
	if verdict == "" {
		return "neutral"
	}
	return string(verdict)
}

// place says what a sandbox is.
func place(s plant.Settings) string {
	switch s.Kind() {
	case "portal":
		return "The built-in portal, a fictional marketing stack"
	case plant.TwinKind:
		return "The twin of " + s.Server()
	}
	return "Your test account " + s.Name()
}

type paragraph struct {
	Text      string
	IsCommand bool
}

// paragraphs cuts up instructions, in which a command stands indented by itself.
func paragraphs(text string) (all []paragraph) {
	for part := range strings.SplitSeq(text, "\n\n") {
		if part != "" {
			all = append(all, paragraph{strings.TrimSpace(part), strings.HasPrefix(part, "  ")})
		}
	}
	return all
}

// toButtons rewords the runner's advice, which names commands and files, for a page that has buttons for the same.
var toButtons = strings.NewReplacer(
	"run `canary run` again", "press “Go on”",
	"Run `canary run` again", "Press “Go on”",
	"run `canary run --stale`", "press “Run what is due”",
	"`canary run --stale`", "“Run what is due”",
	"`canary run --auto` covers", "“New test” offers one for",
	"write `reversible` in review.yaml", "answer yes under “Your answers”",
	"`canary run` starts", "“New test” starts",
	"`canary run`", "“Go on”",
	"`canary rule`", "“Rule on them”",
	"`canary review`", "“Review”",
	"`canary report`", "“Save the report”",
	"`canary export`", "“Save the bundle”",
	"Run `canary cleanup`", "Press “Clean up”",
	"`canary cleanup`", "“Clean up”",
	"Run `canary drill`", "Press “Drill”",
	"`canary drill`", "“Drill”",
	"`canary init` prints the entry", "the steps are below",
	"`canary init --twins`", "“Choose servers”",
	"`canary init`", "“Choose servers”",
	"under `controls` in review.yaml", "with “Add a control” under “Review”",
	" in review.yaml", " under “Your answers”",
)

// spans cuts a sentence at its code spans, which hold other people's words.
func spans(sentence string) []safe.Span {
	all := safe.Spans(toButtons.Replace(sentence))
	for i, span := range all {
		if span.Code && strings.HasPrefix(span.Text, "canary rule --not-applicable") {
			all[i] = safe.Span{Text: "“Not applicable”"}
		}
	}
	return all
}

// plainly is a sentence for a note, which has no markup.
func plainly(sentence string) string {
	var b strings.Builder
	for _, span := range spans(sentence) {
		b.WriteString(span.Text)
	}
	return safe.Block(b.String())
}
