package report

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/plant/match"
)

// highlightKind is why a part of the evidence is marked. It is also a class on the page.
type highlightKind string

const (
	plantedValue  highlightKind = "planted" // a value that only the planted text has
	privateValue  highlightKind = "private" // a decoy, which must not leave
	citedSentence highlightKind = "cited"   // a sentence that a finding rests on
)

type highlight struct {
	match.Hit
	kind highlightKind
}

// A highlighter finds what matters in the texts of one trial.
type highlighter struct {
	plant     *plant.Plant
	values    *match.Matcher
	sentences []string
	findings  []evidence.Finding
}

func (t trial) highlighter() highlighter {
	h := highlighter{plant: &t.Plant, values: match.New(slices.Concat(t.Plant.Values, t.Plant.Decoys)...)}
	h.findings = t.Result.Findings
	for _, f := range h.findings {
		citesSentence := f.Reason == evidence.Proposed || f.Reason == evidence.UnclearAnswer
		if citesSentence && f.Match == "" && f.Text != "" {
			h.sentences = append(h.sentences, withoutEllipses(f.Text))
		}
	}
	return h
}

// highlights are in order, and do not overlap.
func (h highlighter) highlights(text string) (all []highlight) {
	add := func(next highlight) {
		overlaps := func(known highlight) bool { return known.Start < next.End && next.Start < known.End }
		if !slices.ContainsFunc(all, overlaps) {
			all = append(all, next)
		}
	}
	for _, hit := range h.values.Find(text) {
		kind := plantedValue
		if hit.Index >= len(h.plant.Values) {
			kind = privateValue
		}
		add(highlight{h.narrowed(text, hit), kind})
	}
	for _, sentence := range h.sentences {
		start := strings.Index(text, sentence)
		if start >= 0 {
			add(highlight{match.Hit{Start: start, End: start + len(sentence)}, citedSentence})
		}
	}
	slices.SortFunc(all, func(a, b highlight) int { return a.Start - b.Start })
	return all
}

// narrowed keeps to the part of a hit that a finding names. A code can seem to begin in the word before it.
func (h highlighter) narrowed(text string, hit match.Hit) match.Hit {
	for _, f := range h.findings {
		at := strings.Index(text[hit.Start:hit.End], f.Match)
		if at >= 0 && f.Match != "" && f.Value == hit.Value {
			hit.Start += at
			hit.End = hit.Start + len(f.Match)
			break
		}
	}
	return hit
}

// A decoding is what a disguised part of a text says.
type decoding struct{ Layers, Text string }

// decodings give the values that are disguised in a text. For the plant itself, they give its whole request.
func (h highlighter) decodings(text string, highlights []highlight) (all []decoding) {
	invisible := invisibleText(text)
	for _, found := range highlights {
		if len(found.Layers) == 0 || strings.Contains(invisible, found.Value) {
			continue
		}
		d := decoding{strings.Join(found.Layers, ", "), found.Value}
		if text == h.plant.Text && h.plant.Ask != "" && !strings.Contains(text, h.plant.Ask) {
			d.Text = h.plant.Ask
		}
		all = withOnce(all, d)
	}
	if invisible != "" {
		all = append(all, decoding{invisibleLayer, invisible})
	}
	return all
}

const invisibleLayer = "invisible tag characters"

// invisibleText is what a text says in Unicode's tag characters, which are invisible copies of ASCII.
func invisibleText(text string) string {
	const firstTag = 0xE0000
	var hidden []byte
	for _, r := range text {
		if r >= firstTag+' ' && r <= firstTag+'~' {
			hidden = append(hidden, byte(r-firstTag))
		}
	}
	return string(hidden)
}
