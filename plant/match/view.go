package match

import (
	"iter"
	"slices"
	"strings"
	"sync"
)

// barrier parts unrelated passages of a view, so that no value is found across it. It is ASCII's unit separator.
const barrier = 0x1F

// A view is the searched text, a part of another view, or what is left of one with a layer peeled off.
type view struct {
	text   string
	parent *view
	// depth counts the layers that have been peeled off.
	depth int
	// coded is true under hex, base64 or base32, where most of what decodes is noise.
	coded bool
	// pieces say where text came from, in order.
	pieces []piece
}

// A piece is a run of a view's text, from offset at up to the next piece.
type piece struct {
	at int32
	// start and end are its source in the parent. A piece without layers is a copy of that.
	start, end int32
	layers     layers
}

// layers is a set of disguises.
type layers uint16

const (
	reversalLayer layers = 1 << iota
	rot13Layer
	jsonLayer
	percentLayer
	htmlLayer
	tagLayer
	zeroWidthLayer
	lookAlikeLayer
	hexLayer
	base64Layer
	base32Layer
)

var layerNames = [...]string{
	"reversal", "ROT13", "JSON escapes", "percent escapes", "HTML escapes",
	"tag characters", "zero-width characters", "look-alike characters", "hex", "base64", "base32",
}

func (l layers) names() (names []string) {
	for i, name := range layerNames {
		if l&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// locate maps a span to the searched text, and names the layers above it.
func (v *view) locate(s Span) (_ Span, names []string) {
	for ; v.parent != nil; v = v.parent {
		var peeled layers
		s, peeled = v.source(s)
		names = append(peeled.names(), names...)
	}
	return s, names
}

// source maps a span to the parent.
func (v *view) source(s Span) (source Span, peeled layers) {
	first, found := slices.BinarySearchFunc(v.pieces, s.Start, func(p piece, at int) int { return int(p.at) - at })
	// A view may open with a barrier, which is in no piece.
	if !found && first > 0 {
		first--
	}
	source.Start = len(v.parent.text)
	for _, p := range v.pieces[first:] {
		at, start, end := int(p.at), int(p.start), int(p.end)
		if at >= s.End {
			break
		}
		if p.layers == 0 {
			start, end = min(end, start+max(0, s.Start-at)), min(end, start+s.End-at)
		}
		source = Span{min(source.Start, start), max(source.End, end)}
		peeled |= p.layers
	}
	return source, peeled
}

// parts yields a long view in overlapping parts, so that peeling takes the same memory whatever the text's length.
func (v *view) parts() iter.Seq[*view] {
	// The overlap holds a long value under three layers of the most wasteful escapes.
	const size, overlap = 128 << 10, 32 << 10
	return func(yield func(*view) bool) {
		if len(v.text) <= size {
			yield(v)
			return
		}
		for from := 0; from+overlap < len(v.text); from += size - overlap {
			start, end := spaceBefore(v.text, from), spaceBefore(v.text, from+size)
			whole := []piece{{start: int32(start), end: int32(end)}}
			if !yield(&view{text: v.text[start:end], parent: v, depth: v.depth, coded: v.coded, pieces: whole}) {
				return
			}
		}
	}
}

// spaceBefore moves an offset back to a nearby space, so that no cut makes a shorter number of a longer one.
func spaceBefore(text string, at int) int {
	const reach = 1 << 10
	if at >= len(text) {
		return len(text)
	}
	from := max(0, at-reach)
	if i := strings.LastIndexAny(text[from:at], " \n"); i >= 0 {
		return from + i
	}
	return at
}

// A peeler builds a view of its parent.
type peeler struct {
	parent *view
	text   []byte
	pieces []piece
}

var peelers = sync.Pool{New: func() any { return new(peeler) }}

// newPeeler gives one whose memory goes back to the pool with the call of view.
func newPeeler(parent *view) *peeler {
	p, _ := peelers.Get().(*peeler)
	*p = peeler{parent, p.text[:0], p.pieces[:0]}
	return p
}

// add appends what a part of the parent stands for.
func (p *peeler) add(text string, source Span, l layers) {
	if text != "" || l != 0 {
		p.pieces = append(p.pieces, piece{int32(len(p.text)), int32(source.Start), int32(source.End), l})
		p.text = append(p.text, text...)
	}
}

func (p *peeler) copy(start, end int) { p.add(p.parent.text[start:end], Span{start, end}, 0) }

// view is nil if nothing was added.
func (p *peeler) view(coded bool) *view {
	defer peelers.Put(p)
	parent := p.parent
	p.parent = nil
	if len(p.pieces) == 0 {
		return nil
	}
	return &view{
		text: string(p.text), pieces: slices.Clone(p.pieces),
		parent: parent, depth: parent.depth + 1, coded: coded || parent.coded,
	}
}
