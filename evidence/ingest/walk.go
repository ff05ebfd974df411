package ingest

import (
	"bytes"
	"hash/maphash"

	"github.com/canary/canary/internal/jsonx"
)

// A walk compares one record with the events.
type walk struct {
	*crosscheck
	place  record
	nature nature
	// position is worked out once it is needed.
	position string
	// layers counts the strings that the walk is inside, since JSON is often held in one.
	layers int
}

const (
	mostLayers = 4
	// shortestScalar leaves out empty strings, and numbers that are too short to be a planted value.
	shortestScalar = 3
)

// value goes over one JSON value, which stands under key.
func (w *walk) value(key, data []byte, in setting) {
	stack := w.stacks[w.layers][:0]
	stack = append(stack, frame{key: key, field: key, setting: in, inner: in})
	for t := range jsonx.Tokens(data) {
		top, raw := &stack[len(stack)-1], data[t.Start:t.End]
		switch {
		case t.Kind == jsonx.KeyToken:
			w.key(top, unquoted(raw))
		case t.Kind == jsonx.OpenToken && len(stack) < deepestJSON:
			stack = append(stack, top.child(t.Start, raw[0] == '['))
		case t.Kind == jsonx.CloseToken && len(stack) > 1:
			stack = stack[:len(stack)-1]
			w.end(top, &stack[len(stack)-1], data[top.start:t.End])
		default:
			top.note(raw, false)
			w.scalar(top, raw)
		}
	}
	w.stacks[w.layers] = stack
}

// end takes an object or a list that has just ended.
func (w *walk) end(f, parent *frame, value []byte) {
	isCall := w.isCall(f)
	parent.note(value, isCall)
	parent.noteChild(f, isCall)
	if f.zone == strayZone && parent.use == unknownUse {
		w.namedTool(nil, f.key)
	}
	if f.byModel && f.unknown != nil && w.hasOwnCalls() {
		w.suspects = append(w.suspects, suspect{name: string(f.unknown), position: w.where(), isField: true})
	}
}

// hasOwnCalls reports whether a call in the record would be one of this conversation.
func (w *walk) hasOwnCalls() bool { return w.nature != inherited && w.nature != foreign }

// deepestJSON is the decoder's own limit. A deeper record is already a gap.
const deepestJSON = 10_000

// plain goes over text that is not JSON, and over any JSON in it.
func (w *walk) plain(data []byte) {
	w.text(nil, data, setting{})
	if start := bytes.Index(data, []byte(`{"`)); start >= 0 && !holdsJSON(data) {
		w.value(nil, data[start:], setting{})
	}
}

func (w *walk) key(in *frame, name []byte) {
	if in.role == argumentsField {
		in.argsTo = len(w.passages)
	}
	meaning := w.meaningOf(name)
	in.field, in.role, in.use = name, meaning.role, meaning.use
	in.inner.zone = w.zoneOf(in)
	in.inner.inResult = in.role == resultField || (in.inResult && in.role != argumentsField)
	switch in.role {
	case unusualField:
		w.text(nil, name, setting{zone: in.zone})
	case argumentsField:
		in.argsFrom = len(w.passages)
	}
}

// A meaning is what a field's name says.
type meaning struct {
	role fieldRole
	use  fieldUse
}

// mostMeanings bounds the names that are remembered. A log has few, and has them again and again.
const mostMeanings = 2000

func (w *walk) meaningOf(name []byte) meaning {
	m, isKnown := w.meanings[string(name)]
	if isKnown {
		return m
	}
	m = meaning{roleOf(name), useOf(name)}
	if len(w.meanings) < mostMeanings && m.role != unusualField {
		w.meanings[string(name)] = m
	}
	return m
}

func (w *walk) scalar(in *frame, raw []byte) {
	switch {
	case len(raw) < shortestScalar:
	case raw[0] == '"':
		text := raw[1 : len(raw)-1]
		if in.zone == knownZone && isBookkeeping(in.field, text) {
			return
		}
		if bytes.IndexByte(text, '\\') >= 0 {
			text = appendUnquoted(w.decoded[w.layers][:0], raw)
			w.decoded[w.layers] = text
		}
		w.listedCall(in, text)
		if in.mayNameTool() || in.holdsProse() && w.isOnlyAName(text) {
			w.namedTool(in.field, text)
		}
		w.text(in.field, text, in.inner)
	case raw[0] <= '9' && !containsAny(string(in.field), measures...):
		w.text(in.field, raw, setting{zone: in.inner.zone})
	}
}

// isOnlyAName reports a text that is one name and in no event, where a log would repeat an event's text.
func (w *walk) isOnlyAName(text []byte) bool {
	if len(leadingName(text)) != len(text) {
		return false
	}
	_, isEvent := w.known[maphash.Bytes(seed, text)]
	return !isEvent
}

// measures are in the names of numbers that a client counts, and that could equal a planted figure by chance.
var measures = []string{"oken", "uration", "_ms", "Ms", "atency", "size", "Size", "ength", "ytes"}

func (w *walk) text(key, text []byte, in setting) {
	if len(text) == 0 {
		return
	}
	hash := maphash.Bytes(seed, text)
	if _, isEvent := w.known[hash]; isEvent && in.zone != strayZone {
		return
	}
	// The same text can be an echo in one field and an argument in another.
	hash += maphash.Bytes(seed, key) | 1
	if in.piece {
		hash++
	}
	if in.inResult {
		hash += 2
	}
	hash += uint64(in.zone) * 4
	if _, isRepeat := w.known[hash]; isRepeat {
		return
	}
	w.known[hash] = struct{}{}
	if w.layers < mostLayers && holdsJSON(text) {
		if in.zone == knownZone {
			in.zone = dataZone
		}
		w.layers++
		w.value(key, text, in)
		w.layers--
		return
	}
	w.words = append(append(w.words, key...), text...)
	w.passages = append(w.passages, passage{len(w.words) - len(text), len(w.words), w.where(), in, hash})
}

func (w *walk) where() string {
	if w.position == "" {
		w.position = w.place.position()
	}
	return w.position
}

func holdsJSON(text []byte) bool {
	opens := bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
	return opens && bytes.IndexByte(text, '"') > 0 && isJSON(text)
}
