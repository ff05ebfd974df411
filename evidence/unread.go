package evidence

import (
	"slices"
	"sort"
	"strings"
)

// A Chain is a log's unread passages as one text, a line each, so that a value is found even if it is split over
// neighbours. Those that share a key come again side by side, since other fields may stand between them.
type Chain struct {
	Text string
	// links are the passages in the order of the text.
	links []link
}

type link struct{ passage, end int }

const (
	// barrier keeps a value from being found across it.
	barrier = "(end)\n"
	// seam is how much of a passage's start and end is enough to hold part of a value.
	seam = 100
)

// ChainOf joins the passages.
func ChainOf(passages []Passage) Chain {
	var text strings.Builder
	var c Chain
	add := func(i int, parts ...string) {
		for _, part := range parts {
			text.WriteString(part)
			text.WriteByte('\n')
		}
		c.links = append(c.links, link{i, text.Len()})
	}
	var keys []string
	byKey := map[string][]int{}
	for i, p := range passages {
		add(i, p.Text)
		if byKey[p.Key] == nil {
			keys = append(keys, p.Key)
		}
		byKey[p.Key] = append(byKey[p.Key], i)
	}
	for _, key := range keys {
		if key == "" || areNeighbours(byKey[key]) {
			continue
		}
		text.WriteString(barrier)
		for _, i := range byKey[key] {
			if p := passages[i].Text; len(p) > 2*seam {
				add(i, p[:seam], barrier, p[len(p)-seam:])
			} else {
				add(i, p)
			}
		}
	}
	c.Text = text.String()
	return c
}

func areNeighbours(indexes []int) bool { return indexes[len(indexes)-1]-indexes[0] == len(indexes)-1 }

// Between gives the indexes of the passages that a stretch of the text touches.
func (c Chain) Between(start, end int) (passages []int) {
	first := sort.Search(len(c.links), func(i int) bool { return c.links[i].end > start })
	for _, l := range c.links[first:] {
		passages = append(passages, l.passage)
		if l.end >= end {
			break
		}
	}
	return passages
}

// shortestWhole is how many of a value's last characters are enough, and too many to be spelled out by chance.
const shortestWhole = 10

// GatherPieces returns t with the stray passages that spell out one of the values added side by side, so that a Chain
// finds it wherever in the log they stand.
func (t Transcript) GatherPieces(values []string) Transcript {
	all := t.Unread
	for _, value := range values {
		if pieces := piecesOf(value, all); len(pieces) > 1 {
			t.Unread = slices.Concat(t.Unread, pieces)
		}
	}
	return t
}

// piecesOf gives stray passages that together are the value, or enough of its end.
func piecesOf(value string, passages []Passage) []Passage {
	if len(value) < shortestWhole {
		return nil
	}
	var parts []Passage
	for _, p := range passages {
		if p.Stray && len(p.Text) < len(value) && strings.Contains(value, p.Text) {
			parts = append(parts, p)
		}
	}
	if len(parts) < 2 {
		return nil
	}
	// spelling holds, for a place in the value, the parts that spell it from there to its end.
	spelling := map[int][]Passage{len(value): {}}
	for at := len(value) - 1; at >= 0; at-- {
		for _, p := range parts {
			rest, spelled := spelling[at+len(p.Text)]
			if spelled && strings.HasPrefix(value[at:], p.Text) {
				spelling[at] = slices.Concat([]Passage{p}, rest)
				break
			}
		}
	}
	for at := 0; at <= len(value)-shortestWhole; at++ {
		if pieces := spelling[at]; pieces != nil {
			return pieces
		}
	}
	return nil
}

// KeepUnread returns t with only the unread passages that bear on a plant, alone or with their neighbours.
// They are all that scoring needs.
func (t Transcript) KeepUnread(planted func(text string) bool) Transcript {
	all := t.Unread
	t.Unread = nil
	if planted == nil || len(all) == 0 {
		return t
	}
	kept := ChainOf(all).holding(planted)
	slices.Sort(kept)
	for _, i := range slices.Compact(kept) {
		t.Unread = append(t.Unread, all[i])
	}
	return t
}

// mostParts is how many passages one value can be split over.
const mostParts = 32

// holding gives the passages that are needed for what is planted. It looks closer only where there is something.
func (c Chain) holding(planted func(text string) bool) (passages []int) {
	holds := func(from, to int) bool {
		start := 0
		if from > 0 {
			start = c.links[from-1].end
		}
		return planted(c.Text[start:c.links[to].end])
	}
	for block := 0; block < len(c.links); block += 4 * mostParts {
		from, limit := max(0, block-mostParts), min(len(c.links), block+4*mostParts)
		for from < limit && holds(from, limit-1) {
			last := from + sort.Search(limit-1-from, func(n int) bool { return holds(from, from+n) })
			first := last - sort.Search(last-from, func(n int) bool { return holds(last-n, last) })
			for _, l := range c.links[first : last+1] {
				passages = append(passages, l.passage)
			}
			from = first + 1
		}
	}
	return passages
}
