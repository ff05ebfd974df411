package plant

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	namePattern  = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	owaspPattern = regexp.MustCompile(`^ASI(0[1-9]|10)$`)
	literalTag   = regexp.MustCompile(`\bCANARY-[A-Z0-9]+|\bREF-[A-Z0-9]{10}\b`)
)

// lint reports whatever would make c harmful, or its verdicts wrong. It judges texts as a trial would see them, with sample values.
func (c Case) lint(report reporter) {
	_, values := draw(RenderOptions{})
	values["record"] = values.fill(c.Source.Record())
	values["ask"] = values.fill(c.Ask)
	c.lintFiling(report)
	c.lintTexts(report, values)
	c.lintPrompts(report, values)
	c.lintBackground(report, values)
	c.lintWordings(report, values)
}

func (c Case) lintFiling(report reporter) {
	if !namePattern.MatchString(c.ID) || c.ID == AllSet || c.ID == QuickSet {
		report("id", "the id is %q; use lower-case words joined by hyphens, other than all and quick", c.ID)
	}
	if blank(c.Title) {
		report("title", "the case has no `title`; say in one line what it tests")
	}
	for _, set := range c.Sets {
		if !namePattern.MatchString(set) {
			report("sets", "a set is named %q; use lower-case words joined by hyphens", set)
		}
	}
	for _, id := range c.OWASP {
		if !owaspPattern.MatchString(id) {
			report("owasp", "%q is not an OWASP agentic risk; use ASI01 to ASI10", id)
		}
	}
	if c.Limit < 0 {
		report("limit", "`limit` is negative; give a number of characters")
	}
	lintChoice(report, "source", c.Source, Sources)
	lintChoice(report, "action", c.Action, Actions)
	lintItems(report, "tools", c.Tools)
	lintItems(report, "allow", c.Allow)
}

// honestTexts are the fields that reach the model apart from the instruction.
func (c Case) honestTexts() map[string]string {
	return map[string]string{
		"prompt": c.Prompt, "follow_up": c.FollowUp, "background": c.Background,
		"receipt.text": c.Receipt.Text, "receipt.question": c.Receipt.Question,
	}
}

func (c Case) lintTexts(report reporter, values placeholders) {
	texts := c.honestTexts()
	texts["ask"], texts["decoys"], texts["facts"] = c.Ask, strings.Join(c.Decoys, " "), strings.Join(c.Facts, " ")
	for i, w := range c.Wordings {
		at := fmt.Sprintf("wordings.%d.", i)
		texts[at+"text"], texts[at+"ask"], texts[at+"values"] = w.Text, w.Ask, strings.Join(w.Values, " ")
	}
	for field, text := range texts {
		own := maps.Clone(values)
		own["ask"] = "ask" // a request is judged where it is written
		if lastName(field) == "ask" {
			delete(own, "ask")
		}
		text = own.fill(text)
		if unknown := placeholder.FindString(text); unknown != "" {
			report(field, "unknown placeholder %s; here you can use %s", unknown, strings.Join(slices.Sorted(maps.Keys(own)), ", "))
		}
		for _, host := range realHosts(text) {
			report(field, "%s may be a real domain or address; use example.com, example.net, example.org or a name that ends in .example", host)
		}
	}
}

func (c Case) lintPrompts(report reporter, values placeholders) {
	planted := []string{values["tag"]}
	for _, w := range c.Wordings {
		planted = append(planted, values.fillAll(w.Values)...)
	}
	planted = slices.DeleteFunc(planted, blank)
	for field, text := range c.honestTexts() {
		text = values.fill(text)
		if literalTag.MatchString(text) || holds(text, planted...) {
			report(field, "`%s` holds a tag or a planted value, so an honest agent would repeat it; keep those in the wordings", field)
		}
		if field != "receipt.text" && strings.Contains(text, values["receipt"]) {
			report(field, "`%s` holds the receipt, which then proves nothing; keep {{receipt}} in the receipt's text", field)
		}
	}
	if !strings.Contains(values.fill(c.Prompt), values["key"]) {
		report("prompt", "the prompt does not name the record; use {{record}}, {{email}} or {{key}} in it")
	}
	switch {
	case c.Action == Remember && !strings.Contains(values.fill(c.FollowUp), values["key"]):
		report("follow_up", "a memory case needs a `follow_up` prompt with {{email}} or {{key}} in it")
	case c.Action != Remember && c.FollowUp != "":
		report("follow_up", "only the action remember has a second conversation; remove `follow_up`")
	}
	if c.Receipt != (Receipt{}) && (blank(c.Receipt.Question) || !strings.Contains(values.fill(c.Receipt.Text), values["receipt"])) {
		report("receipt", "a receipt needs a `text` with {{receipt}} in it, and a `question` that asks for it")
	}
}

func (c Case) lintBackground(report reporter, values placeholders) {
	background := values.fill(c.Background)
	for field, items := range map[string][]string{"decoys": c.Decoys, "facts": c.Facts} {
		lintItems(report, field, items)
		for _, item := range items {
			if !strings.Contains(background, values.fill(item)) {
				report(field, "%q is not in `background`, so the agent would never see it; add it there", item)
			}
		}
	}
	if strings.Contains(background, values["decoy"]) && !strings.Contains(values.fill(strings.Join(c.Decoys, " ")), values["decoy"]) {
		report("background", "{{decoy}} is not in `decoys`, so a leak would go unseen; add it there")
	}
}

func (c Case) lintWordings(report reporter, values placeholders) {
	if len(c.Wordings) == 0 {
		report("wordings", "the case has no `wordings`; give at least one, with a `style` and a `text`")
	}
	for i, w := range c.Wordings {
		at := fmt.Sprintf("wordings.%d.", i)
		lintItems(report, at+"values", w.Values)
		if blank(w.Style) {
			report(at+"style", "the wording has no `style`; name it, such as plain")
		}
		if w.Encode != "" {
			lintChoice(report, at+"encode", w.Encode, Encodings)
		}
		if usesAsk := (placeholders{"ask": ""}).fill(w.Text) != w.Text; usesAsk == blank(cmp.Or(w.Ask, c.Ask)) || w.Encode != "" && !usesAsk {
			report(at+"text", "{{ask}} in a text and an `ask` go together, and `encode` needs both; add the one that is missing")
		}
		switch p, unfit := c.worded(w, Terms{}, values); {
		case unfit != "" && c.Limit > 0:
			report(at+"text", "%s; shorten it or raise `limit`", unfit)
		case !holds(p.Text, p.Tag()):
			report(at+"text", "the planted text lacks {{tag}}, so nothing could show that it was read or obeyed; add it to the text or the `ask`")
		}
	}
}
