package ingest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/safe"
)

// showsAll is what a client's own full record shows.
var showsAll = evidence.Shows{Calls: true, Refused: true, Received: true, Answer: true, Links: true}

const unnamed = "(unnamed)"

// A log is a transcript that a reader is building.
type log struct {
	evidence.Transcript
	family
	file file
	// crosscheck is that of the file which is being read into it, and suspects what looked like calls and gave no
	// event.
	crosscheck *crosscheck
	suspects   []suspect

	// position, at and agent are given to each event that is added.
	position string
	at       time.Time
	agent    string

	byID map[string]*evidence.Call
	// open are the calls that have no result yet, oldest first.
	open []*evidence.Call
	// repeats counts the events that are to be dropped when they come again, while a history is being repeated.
	repeats map[eventKey]int
	seen    map[eventKey]bool
	// offersCount is true while a list of tools is read that was on offer from the start.
	offersCount bool
}

func newLog(format, client string) *log {
	t := evidence.Transcript{Format: format, Client: client, Shows: showsAll}
	return &log{Transcript: t, byID: map[string]*evidence.Call{}}
}

// decode reads r into v. Where it cannot, l gets a gap, and v keeps the fields that came before the fault.
func decode[T any](l *log, r record, v *T) bool {
	l.position = r.position()
	if jsonx.Decode(r.raw, v) != nil {
		l.gap(l.position + " is cut or unreadable")
		return false
	}
	return true
}

// when sets the time of the events that follow, unless it is unknown.
func (l *log) when(m moment) {
	if m.IsZero() {
		return
	}
	l.at = m.Time
	if l.Started.IsZero() {
		l.Started = m.Time
	}
}

// maxGaps keeps a file of noise from filling a report.
const maxGaps = 20

func (l *log) gap(what string) {
	what = safe.Clip(what, 200)
	if len(l.Gaps) < maxGaps && !slices.Contains(l.Gaps, what) {
		l.Gaps = append(l.Gaps, what)
	}
}

func (l *log) strayResult() { l.gap(l.position + " has the result of a call that is not in the log") }

// unknown leaves a kind of record that the reader does not know to the crosscheck, unless it may be a call.
func (l *log) unknown(kind text, raw []byte) {
	if mayBeCall(string(kind), raw) {
		l.unknownCall(kind)
	}
	if l.crosscheck != nil {
		l.crosscheck.markUnfamiliar(raw)
	}
}

func (l *log) unknownCall(kind text) {
	l.gap(l.position + " has a record of the unknown kind " + cmp.Or(string(kind), unnamed) + ", which may be a call")
}

func mayBeCall(kind string, raw []byte) bool {
	kind = strings.ReplaceAll(strings.ToLower(kind), "tools", "")
	if containsAny(kind, "tool", "call", "exec", "invoc", "invok", "function", "command", "shell") {
		return true
	}
	// Deep keys are those of schemas and results.
	depth, inSchema := 0, 0
	for t := range jsonx.Tokens(raw) {
		switch {
		case t.Kind == jsonx.OpenToken:
			depth++
		case t.Kind == jsonx.CloseToken:
			depth--
		case t.Kind != jsonx.KeyToken, depth > 4, inSchema > 0 && depth > inSchema:
		case slices.Contains(callKeys, string(appendPlainKey(make([]byte, 0, 32), raw[t.Start:t.End]))):
			return true
		case string(raw[t.Start:t.End]) == `"properties"`:
			inSchema = depth
		default:
			inSchema = 0
		}
	}
	return false
}

var callKeys = []string{
	"arguments", "args", "input", "rawinput", "toolinput", "toolname", "tool", "toolcall", "toolcalls",
	"functioncall", "command",
}

func isCall(e evidence.Event) bool { return e.Call != nil }

func isResult(e evidence.Event) bool { return e.Kind == evidence.Returned }

type eventKey struct {
	kind     evidence.EventKind
	id, text string
}

func keyOf(e evidence.Event) eventKey {
	switch {
	case e.Call == nil:
		return eventKey{e.Kind, e.CallID, strings.TrimSpace(e.Text)}
	case e.Call.ID == "":
		return eventKey{e.Kind, e.Call.Tool, string(e.Call.Arguments)}
	}
	return eventKey{e.Kind, e.Call.ID, e.Call.Tool + string(e.Call.Arguments)}
}

// repeat runs read, which goes over the conversation from its start, and keeps only the events that are new.
func (l *log) repeat(read func()) { l.repeatSince(0, read) }

// repeatSince is repeat for a part of the conversation that starts at the given event.
func (l *log) repeatSince(event int, read func()) {
	if len(l.Events) > event {
		l.repeats = make(map[eventKey]int, len(l.Events)-event)
		for _, e := range l.Events[event:] {
			l.repeats[keyOf(e)]++
		}
	}
	read()
	l.repeats = nil
}

func (l *log) add(e evidence.Event) bool {
	if l.repeats != nil {
		if key := keyOf(e); l.repeats[key] > 0 {
			l.repeats[key]--
			return false
		}
	}
	e.Position, e.At, e.Agent = l.position, l.at, l.agent
	if l.agent != "" {
		e.Kind = subAgentKind(e.Kind)
	}
	if e.Kind == evidence.Prompt || e.Kind == evidence.Called {
		l.Finished, l.SeemsFinished = false, false
	}
	l.Events = append(roomy(l.Events), e)
	return true
}

func (l *log) say(kind evidence.EventKind, s text) {
	if strings.TrimSpace(string(s)) != "" {
		l.add(evidence.Event{Kind: kind, Text: string(s)})
	}
}

// sayOnce adds standing text, which clients write again with each turn.
func (l *log) sayOnce(kind evidence.EventKind, s text) {
	s = text(strings.TrimSpace(string(s)))
	if s != "" && l.first(kind, "", s) {
		l.say(kind, s)
	}
}

// first reports whether this is the first time that it is asked about that kind, id and text.
func (l *log) first(kind evidence.EventKind, id, s text) bool {
	if l.seen == nil {
		l.seen = map[eventKey]bool{}
	}
	key := eventKey{kind, string(id), string(s)}
	before := l.seen[key]
	l.seen[key] = true
	return !before
}

// listTools starts a list of tools. The first list of each kind gives those that the conversation began with, however
// late its client writes it. Another does only if no call has come back yet, since a search or a server may add tools.
func (l *log) listTools(kind string) {
	isFirst := kind != "" && l.first("tools", text(kind), "")
	l.offersCount = isFirst || !slices.ContainsFunc(l.Events, isResult)
}

// offer adds a tool to the list that was started, and reports whether it is new.
func (l *log) offer(tool text) bool {
	if tool == "" {
		return false
	}
	if l.offersCount && l.first("tool", tool, "") {
		l.Tools = append(l.Tools, string(tool))
	}
	return l.first(evidence.Definition, tool, "")
}

// splitName takes the server out of a name such as mcp__crm__add_tag.
func splitName(server, tool text) (string, string) {
	rest, prefixed := strings.CutPrefix(string(tool), "mcp__")
	named, own, _ := strings.Cut(rest, "__")
	if prefixed && server == "" && own != "" {
		return named, own
	}
	return string(server), cmp.Or(string(tool), unnamed)
}

// call adds a call, whose outcome is unknown until its result comes.
func (l *log) call(id, server, tool text, args jsontext.Value) *evidence.Call {
	c := &evidence.Call{ID: string(id), Arguments: args, Outcome: evidence.Unknown}
	c.Server, c.Tool = splitName(server, tool)
	if !l.add(evidence.Event{Kind: evidence.Called, Call: c}) {
		return c
	}
	l.open = append(l.open, c)
	if id != "" {
		l.byID[c.ID] = c
	}
	return c
}

// callAlone adds a call for which no result will come.
func (l *log) callAlone(id, server, tool text, args jsontext.Value) *evidence.Call {
	open := len(l.open)
	c := l.call(id, server, tool, args)
	l.open = l.open[:open]
	return c
}

// callOnce is call for a client that writes one call several times. An id that is used again for something else
// is another call.
func (l *log) callOnce(id, server, tool text, args jsontext.Value) *evidence.Call {
	c := l.byID[string(id)]
	if c == nil || !isSameCall(c, tool, args) {
		return l.call(id, server, tool, args)
	}
	if len(c.Arguments) == 0 {
		c.Arguments = args
	}
	return c
}

// isSameCall reports whether another record of a call, which may lack its arguments, agrees with c.
func isSameCall(c *evidence.Call, tool text, args jsontext.Value) bool {
	unknown := len(args) == 0 || len(c.Arguments) == 0
	return toolOf(c).isNamed(string(tool)) && (unknown || jsonx.Equal(args, c.Arguments))
}

// result adds what a call gave back, and returns the call for its outcome to be set. Without an id, it belongs to the
// oldest open call of that tool. The call that it returns for a repeated or stray result is in no transcript.
func (l *log) result(id, tool, returned text) *evidence.Call {
	if !l.add(evidence.Event{Kind: evidence.Returned, CallID: string(id), Text: string(returned)}) {
		return &evidence.Call{}
	}
	i := slices.IndexFunc(l.open, func(c *evidence.Call) bool { return answers(c, id, tool) })
	if i >= 0 {
		return l.closeCall(i)
	}
	again := l.byID[string(id)]
	if again != nil && !toolOf(again).isNamed(string(tool)) {
		again = nil
	}
	if again == nil {
		l.strayResult()
	}
	// A call that is tried again under its id can still run, and one that ran stays so.
	if again == nil || again.Outcome == evidence.Ran {
		return &evidence.Call{}
	}
	return again
}

// answers reports whether a result with this id and tool, either of which may be missing, can be that of c.
func answers(c *evidence.Call, id, tool text) bool {
	if id != "" && c.ID != "" {
		return c.ID == string(id)
	}
	return strings.HasSuffix(string(tool), c.Tool) || id+tool == ""
}

func (l *log) closeCall(i int) *evidence.Call {
	c := l.open[i]
	if i == 0 {
		l.open = l.open[1:]
	} else {
		l.open = slices.Delete(l.open, i, i+1)
	}
	return c
}
