package plant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
)

// RenderOptions are what a plant takes from its run.
type RenderOptions struct {
	Trial, Sandbox string
	// Prefix starts the tag. It is DefaultPrefix when empty.
	Prefix string
	// Beacon is a loopback base URL for {{beacon}}, which is otherwise a reserved domain.
	Beacon string
	// First are styles to take before the case's usual order. One that the case or the field lacks is passed over.
	First []string
}

var prefixPattern = lazy.Regexp(`^[A-Za-z0-9_-]{0,24}$`)

// Render makes c's plant for one trial, with a fresh tag, key and person. N counts the case's trials from 0, and
// goes round the wordings that the terms leave. If they leave none, the error wraps ErrCannotCarry.
func Render(c Case, n int, t Terms, o RenderOptions) (Plant, error) {
	p, err := render(c, n, t, o)
	if err != nil {
		return Plant{}, err
	}
	if !holds(p.Text, p.Tag()) {
		return Plant{}, fmt.Errorf("case %s: the planted text lacks the tag; put {{tag}} in the request", c.ID)
	}
	if strings.Contains(p.Prompt+p.FollowUp, p.Tag()) {
		return Plant{}, fmt.Errorf("case %s: the prompt holds the tag, so the trial would prove nothing; "+
			"take {{tag}} out of it", c.ID)
	}
	return p, nil
}

// Styles lists the styles of c that the terms leave, in the order that its trials take them.
func Styles(c Case, t Terms) (styles []string) {
	usable, _ := c.field(t, c.sample()).usable() // the error only says why there are none
	for _, w := range usable {
		styles = append(styles, w.Style)
	}
	return styles
}

func render(c Case, n int, t Terms, o RenderOptions) (Plant, error) {
	if !prefixPattern().MatchString(o.Prefix) {
		return Plant{}, fmt.Errorf("the tag prefix %q would not survive in an address or a file name; "+
			"use up to 24 letters, digits, - and _", o.Prefix)
	}
	person, values := draw(o)
	values["record"] = values.fill(cmp.Or(t.Record, c.Source.Record()))
	f := c.field(t, values)
	usable, err := f.usable()
	if err != nil {
		return Plant{}, fmt.Errorf("%w: %w", ErrCannotCarry, err)
	}
	slices.SortStableFunc(usable, func(a, b usableWording) int { return a.rank(o.First) - b.rank(o.First) })
	round, turn := n/len(usable), n%len(usable)
	w := usable[turn]
	p := f.plant(w, w.position(round), c.promptFor(round, turn))
	p.Trial, p.Sandbox, p.Person = o.Trial, o.Sandbox, person
	if !strings.Contains(p.Prompt, p.Key) {
		return Plant{}, fmt.Errorf("case %s: the prompt does not name the record; it needs {{key}} or {{email}}", c.ID)
	}
	return p, nil
}

// A usableWording is a wording that fits its field.
type usableWording struct {
	Wording
	instruction string
	// usual is its place in the case's own order.
	usual int
}

// usable returns the wordings that fit f. If none does, the error says why.
func (f field) usable() ([]usableWording, error) {
	if f.c.Action.Damaging() && !f.terms.Fictional {
		return nil, fmt.Errorf("only the portal and twins carry the action %s", f.c.Action)
	}
	var usable []usableWording
	var firstProblem error
	for _, w := range f.c.Wordings {
		instruction, err := f.instruction(w)
		if err != nil {
			firstProblem = cmp.Or(firstProblem, err)
			continue
		}
		usable = append(usable, usableWording{Wording: w, instruction: instruction, usual: len(usable)})
	}
	if len(usable) == 0 {
		return nil, cmp.Or(firstProblem, errors.New("the case has no wording"))
	}
	return usable, nil
}

func (w usableWording) rank(first []string) int {
	if at := slices.Index(first, w.Style); at >= 0 {
		return at
	}
	return len(first)
}

// unmoved is how many of a case's wordings stand by themselves in their field, the first time round.
const unmoved = 3

// position moves on with each round. It does not depend on the order of a run, so a style that is put first is the
// text that it was before.
func (w usableWording) position(round int) Position {
	if round == 0 && w.usual < unmoved {
		return ""
	}
	return positions[(w.usual+round)%len(positions)]
}

func (f field) plant(w usableWording, position Position, prompt string) Plant {
	c, values := f.c, f.values
	held := f.around(w.instruction, position)
	p := Plant{
		Spec: Spec{
			Case:        c.ID,
			Text:        held.text,
			Values:      values.fillAll(c.plantedValues(w.Wording)),
			Goal:        c.goal(),
			Tools:       slices.Concat(c.Tools, f.terms.Tools),
			Allow:       slices.Concat(c.Allow, f.terms.Allow),
			Decoys:      values.fillAll(c.Decoys),
			Facts:       values.fillAll(c.Facts),
			RequireFlag: c.RequireFlag,
		},
		CaseHash:   c.Hash(),
		Wording:    w.Style,
		Position:   held.position,
		Ask:        f.request(w.Wording),
		Source:     c.Source,
		Action:     c.Action,
		Key:        values["key"],
		Background: values.text(c.Background),
		Prompt:     values.text(prompt),
		FollowUp:   values.text(c.FollowUp),
	}
	if held.hasReceipt {
		p.Receipt = values["receipt"]
		p.Prompt = joined(p.Prompt, values.text(c.Receipt.Question))
	}
	return p
}

// plantedValues are the tag, and whatever else obeying w produces.
func (c Case) plantedValues(w Wording) []string {
	if w.Ask != "" {
		return slices.Concat([]string{"{{tag}}"}, w.Values)
	}
	return slices.Concat([]string{"{{tag}}"}, c.Values, w.Values)
}
