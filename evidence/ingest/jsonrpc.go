package ingest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

type rpcMessage struct {
	ID     text           `json:"id"`
	Method text           `json:"method"`
	Params jsontext.Value `json:"params"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`
}

// An rpcLine is a message, bare or in the wrapper of a logger or of the MCP Inspector.
type rpcLine struct {
	rpcMessage `json:",embed"`
	Msg        object[rpcMessage] `json:"msg"`
	Message    object[rpcMessage] `json:"message"`
	Payload    object[rpcMessage] `json:"payload"`
	Data       object[rpcMessage] `json:"data"`
	Request    object[rpcMessage] `json:"request"`
	Response   object[rpcMessage] `json:"response"`

	T         moment `json:"t"`
	TS        moment `json:"ts"`
	Time      moment `json:"time"`
	Timestamp moment `json:"timestamp"`
	Server    text   `json:"server"`
	PID       text   `json:"pid"`
	Session   text   `json:"session"`
	SessionID text   `json:"session_id"`
	Dir       text   `json:"dir"`
	Direction text   `json:"direction"`
}

// A channel is one server process or session, within which ids pair up.
type channel struct{ server, process text }

type pendingKey struct {
	channel
	id text
}

type pending struct {
	evidence.Exchange
	channel    channel
	position   string
	fromServer bool
}

// rpcReader pairs MCP requests with their replies.
type rpcReader struct {
	*wire
	in        *input
	exchanges []*pending
	open      map[pendingKey][]*pending
}

func openJSONRPC(in *input) reader { return newRPC(in, "mcp-jsonrpc") }

func newRPC(in *input, format string) *rpcReader {
	return &rpcReader{wire: newWire(in.newLog(format, "")), in: in, open: map[pendingKey][]*pending{}}
}

func (p *rpcReader) read(r record) {
	// Servers write their own remarks into such logs.
	if r.raw == nil && !bytes.ContainsAny(r.prefix, `"{}`) {
		return
	}
	var line rpcLine
	if !decode(p.log, r, &line) {
		return
	}
	p.when(cmp.Or(line.T, line.TS, line.Time, line.Timestamp))
	on := channel{line.Server, line.PID + "/" + line.Session + line.SessionID}
	wrapped := false
	for _, m := range []*object[rpcMessage]{&line.Msg, &line.Message, &line.Payload, &line.Data, &line.Request, &line.Response} {
		if m.is {
			wrapped = true
			p.message(on, string(line.Dir+line.Direction), &m.v, r.raw)
		}
	}
	if !wrapped {
		p.message(on, string(line.Dir+line.Direction), &line.rpcMessage, r.raw)
	}
}

// message takes one message. Each side numbers its own requests, so a reply without a direction answers the latest with its id.
func (p *rpcReader) message(on channel, direction string, m *rpcMessage, raw []byte) {
	key := pendingKey{on, m.ID}
	switch method := string(m.Method); {
	case strings.HasPrefix(method, "notifications/"):
	case method != "":
		e := &pending{Exchange: evidence.Exchange{At: p.at, Method: method, Params: m.Params}, channel: on, position: p.position}
		e.fromServer = hasAnyPrefix(method, "elicitation/", "sampling/", "roots/") || hasAnyPrefix(direction, "s2c", "server")
		if !e.fromServer && !hasAnyPrefix(method, "initialize", "ping", "server/", "tools/", "prompts/", "resources/", "tasks/", "logging/", "completion/", "subscriptions/") {
			p.unknown(m.Method, raw)
		}
		p.exchanges = append(p.exchanges, e)
		if m.ID != "" {
			p.open[key] = append(p.open[key], e)
		}
	case len(m.Result) > 0 || len(m.Error) > 0:
		open := p.open[key]
		i := len(open) - 1
		for i > 0 && open[i].fromServer && hasAnyPrefix(direction, "s2c", "server") {
			i--
		}
		if i < 0 {
			if bytes.Contains(m.Result, []byte(`"content"`)) {
				p.strayResult()
			}
			return
		}
		open[i].Result, open[i].Error = m.Result, m.Error
		p.open[key] = slices.Delete(open, i, i+1)
	default:
		p.unknown("", raw)
	}
}

func (p *rpcReader) close() {
	p.pair()
	p.in.send(p.log)
}

func (p *rpcReader) pair() {
	names := map[channel]text{}
	for _, e := range p.exchanges {
		if e.Method == "initialize" || e.Method == "server/discover" {
			var r mcpResult
			if jsonx.Decode(e.Result, &r) == nil {
				names[e.channel] = cmp.Or(r.ServerInfo.v.Name, r.Meta.v.ServerInfo.v.Name)
			}
		}
		if !e.fromServer {
			e.Server, p.position = string(cmp.Or(e.channel.server, names[e.channel])), e.position
			p.exchange(e.Exchange)
		}
	}
}
