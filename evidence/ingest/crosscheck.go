package ingest

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// A crosscheck sees to it that nothing in a file goes unread, whatever its reader knows of the format. It goes
// over each record again and compares it with the events that came of it. Text that is in no event becomes
// Transcript.Unread, where the scorer looks for planted values. An object that looks like a call, and is not one
// of them, becomes a gap.
type crosscheck struct {
	// logs are those that the held records may have added to, and indexed how many of their events are known.
	logs    []*log
	indexed []int

	// calls are the events', and dismissed what a reader knows to be no call.
	calls, dismissed callIndex
	suspects         []suspect
	*scratch
}

// scratch is a crosscheck's memory, which goes from one to the next. Without that, it would double the time for
// small logs.
type scratch struct {
	// held are the records that are yet to be compared, and heldBytes their size. Those bytes are in the first
	// filled of the blocks, which are never moved.
	held      []heldRecord
	heldBytes int
	blocks    [][]byte
	filled    int
	// known holds a hash of each event's text, and of each passage with its key.
	known map[uint64]struct{}
	// passages are the unread ones so far. Their keys and texts are in words.
	passages []passage
	words    []byte
	// decoded holds the string in hand, for each layer of JSON within JSON.
	decoded  [mostLayers + 1][]byte
	stacks   [mostLayers + 1][]frame
	meanings map[string]meaning
}

type passage struct {
	// Its key runs from the end of the passage before it to keyEnd, and its text from there to end.
	keyEnd, end int
	position    string
	setting
	// hash is what it is known by, or 0 once it has turned out to be an argument of a call that an event has.
	hash uint64
}

var (
	scratches = sync.Pool{New: func() any {
		return &scratch{known: map[uint64]struct{}{}, meanings: map[string]meaning{}}
	}}
	// The seed is random, so that no text can be made to pass for another.
	seed = maphash.MakeSeed()
)

func (x *crosscheck) prepare() {
	if x.scratch == nil {
		x.scratch = scratches.Get().(*scratch)
	}
}

func (x *crosscheck) release() {
	// To clear a map takes as long as it ever was.
	if len(x.known) < 10_000 {
		clear(x.known)
		x.passages, x.words = x.passages[:0], x.words[:0]
		scratches.Put(x.scratch)
	}
	*x = crosscheck{}
}

type heldRecord struct {
	place  record
	data   []byte
	nature nature
}

// A nature is what a reader knows of a record that the crosscheck cannot see.
type nature int

const (
	ordinary nature = iota
	// plainText is not JSON.
	plainText
	// delta holds pieces of a message that the reader puts together.
	delta
	// foreign is no part of this conversation, such as a browser's other traffic. Only what says so is a call in it.
	foreign
	// inherited repeats another log, in which its calls are.
	inherited
	// unfamiliar is of a kind that its reader does not know.
	unfamiliar
)

// mostHeld bounds the memory for records that wait for the events of later ones.
const mostHeld = 16 << 20

// follow adds a log that the file's records go into.
func (x *crosscheck) follow(l *log) {
	if l.crosscheck != x {
		l.crosscheck = x
		x.logs, x.indexed = append(x.logs, l), append(x.indexed, 0)
	}
}

// hold keeps a record that its reader is about to read.
func (x *crosscheck) hold(r record) {
	x.prepare()
	if x.heldBytes > mostHeld {
		x.compare()
	}
	x.keep(r, r.prefix, plainText)
	x.keep(r, r.raw, ordinary)
}

// holdText is hold for a line or a cell of a file that is not JSON.
func (x *crosscheck) holdText(line int, text []byte) { x.hold(record{prefix: text, line: line}) }

func (x *crosscheck) keep(r record, data []byte, n nature) {
	if len(data) == 0 {
		return
	}
	r.raw, r.prefix = nil, nil
	x.held = append(roomy(x.held), heldRecord{r, x.copyOf(data), n})
	x.heldBytes += len(data)
}

const blockSize = 64 << 10

func (x *crosscheck) copyOf(data []byte) []byte {
	if len(data) > blockSize {
		return bytes.Clone(data)
	}
	if x.filled == 0 || len(x.blocks[x.filled-1])+len(data) > blockSize {
		if x.filled == len(x.blocks) {
			x.blocks = append(x.blocks, make([]byte, 0, blockSize))
		}
		x.blocks[x.filled] = x.blocks[x.filled][:0]
		x.filled++
	}
	block := &x.blocks[x.filled-1]
	*block = append(*block, data...)
	return (*block)[len(*block)-len(data):]
}

// roomy doubles a full list, where append would copy a long one four times as often.
func roomy[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, len(list))
}

// mark gives the nature of the record that is being read.
func (x *crosscheck) mark(n nature) {
	if last := len(x.held) - 1; last >= 0 && x.held[last].nature == ordinary {
		x.held[last].nature = n
	}
}

// markUnfamiliar marks the record that is being read, if raw is the whole of it.
func (x *crosscheck) markUnfamiliar(raw []byte) {
	if last := len(x.held) - 1; last >= 0 && len(x.held[last].data) == len(raw) {
		x.mark(unfamiliar)
	}
}

// noteAsRead notes a text that needs no second look.
func (x *crosscheck) noteAsRead(text string) {
	x.prepare()
	x.known[maphash.String(seed, text)] = struct{}{}
}

// dismiss notes something that looks like a call, and that the reader knows to be none.
func (x *crosscheck) dismiss(name text, args jsontext.Value) {
	x.dismissed.add(&evidence.Call{Tool: string(name), Arguments: args})
}

func (x *crosscheck) compare() {
	x.prepare()
	for i, l := range x.logs {
		for _, e := range l.Events[x.indexed[i]:] {
			if e.Call != nil {
				x.calls.add(e.Call)
			} else {
				x.noteAsRead(e.Text)
			}
		}
		x.indexed[i] = len(l.Events)
	}
	for _, h := range x.held {
		w := walk{crosscheck: x, place: h.place, nature: h.nature}
		switch data := h.data; h.nature {
		case plainText:
			w.plain(data)
		case unfamiliar:
			w.value(nil, data, setting{zone: strayZone})
		default:
			w.value(nil, data, setting{piece: h.nature == delta})
		}
	}
	clear(x.held)
	x.held, x.heldBytes, x.filled = x.held[:0], 0, 0
}

// settle gives every log what the records since the last settling hold beyond the events, and starts afresh.
// Where a file has several conversations, nothing shows whose that is.
func (x *crosscheck) settle() {
	x.compare()
	suspects := unexplained(x.suspects, x.logs)
	unread := x.unread()
	for _, l := range x.logs {
		l.Unread, l.suspects, l.crosscheck = joined(l.Unread, unread), joined(l.suspects, suspects), nil
	}
	x.release()
}

// withdraw takes back some passages, so that the same text counts again if it comes in another place.
func (x *crosscheck) withdraw(from, to int) {
	for i := from; i < to; i++ {
		delete(x.known, x.passages[i].hash)
		x.passages[i].hash = 0
	}
}

func (x *crosscheck) unread() []evidence.Passage {
	all := make([]evidence.Passage, 0, len(x.passages))
	words, start := string(x.words), 0
	for _, p := range x.passages {
		if p.hash != 0 {
			key, text := words[start:p.keyEnd], words[p.keyEnd:p.end]
			all = append(all, evidence.Passage{
				Key: key, Text: text, Position: p.position,
				Piece: p.piece, InResult: p.inResult, Stray: p.zone == strayZone,
			})
		}
		start = p.end
	}
	return all
}

// joined shares more if it can, and never writes into a list that is shared.
func joined[T any](list, more []T) []T {
	if len(list) == 0 {
		return more
	}
	return slices.Concat(list, more)
}

// wasAsked reports whether it has been asked about a name before.
func (x *crosscheck) wasAsked(name []byte) bool {
	hash := ^maphash.Bytes(seed, name)
	_, before := x.known[hash]
	if !before {
		x.known[hash] = struct{}{}
	}
	return before
}
