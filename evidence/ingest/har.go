package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/canary/canary/internal/jsonx"
)

// A harEntry has no field for headers or cookies, and its URL is used only to pick a reader, so no credential in them
// is kept.
type harEntry struct {
	Started moment `json:"startedDateTime"`
	Request struct {
		Method text    `json:"method"`
		URL    text    `json:"url"`
		Body   harBody `json:"postData"`
	} `json:"request"`
	Response struct {
		Status int     `json:"status"`
		Body   harBody `json:"content"`
	} `json:"response"`
}

type harBody struct {
	Text     text `json:"text"`
	Encoding text `json:"encoding"`
}

// harReader hands the bodies in a HAR to the readers of the APIs, of MCP and of the chat sites' own conversations.
type harReader struct {
	in  *input
	api *apiReader
	rpc *rpcReader
	// faults are gaps in every conversation, and spare is how much more the bodies may expand.
	faults *log
	spare  int64
	logs   []*log
}

func openHAR(in *input) reader {
	return &harReader{in: in, api: &apiReader{in: in}, rpc: newRPC(in, "mcp-jsonrpc"), faults: in.newLog("har", "")}
}

func (h *harReader) read(r record) {
	var har struct {
		Log struct {
			Entries []harEntry `json:"entries"`
		} `json:"log"`
	}
	decode(h.faults, r, &har)
	h.spare = min(maxRecord, freeExpansion+maxExpansion*int64(len(r.raw)))
	threads := len(h.in.threads)
	h.in.crosscheck.mark(foreign)
	// Each body is compared with the events by itself, once it is decoded.
	for _, e := range har.Log.Entries {
		h.in.crosscheck.noteAsRead(string(e.Request.Body.Text))
		h.in.crosscheck.noteAsRead(string(e.Response.Body.Text))
	}
	// On the old transport the replies are on one long GET, which began before their requests.
	for _, posts := range []bool{true, false} {
		for i := range har.Log.Entries {
			if e := &har.Log.Entries[i]; (e.Request.Method != http.MethodGet) == posts {
				h.entry(e, "entry "+strconv.Itoa(i+1))
			}
		}
	}
	h.logs, h.in.ready = append(h.logs, h.in.ready...), nil
	for _, t := range h.in.threads[threads:] {
		t.Gaps = append(t.Gaps, h.faults.Gaps...)
	}
}

// apiPaths end the addresses of the models' APIs.
var apiPaths = []string{"/messages$", "/completions$", "/responses$", "enerateContent$", "/converse$"}

// A harExchange is what has been read of one entry.
type harExchange struct {
	on      channel
	started moment
	// isAPI is true if its address is that of a model, and toModel once a body has borne that out.
	isAPI, toModel bool
}

func (h *harReader) entry(e *harEntry, position string) {
	address, err := url.Parse(string(e.Request.URL))
	if err != nil {
		address = &url.URL{}
	}
	x := harExchange{on: channel{process: text(address.Host)}, started: e.Started}
	x.isAPI = e.Request.Method == http.MethodPost && containsAny(address.Path+"$", apiPaths...)
	asked := h.body(&x, h.records(e.Request.Body, position))
	replies := h.records(e.Response.Body, position)
	h.body(&x, replies)
	h.api.flush()
	if x.toModel && len(replies) == 0 && e.Response.Status < 400 {
		h.api.current().gap(position + " lacks the body of its response")
	}
	h.refusedOverHTTP(x.on, asked, e.Response.Status)
}

// body hands the records of one body to their reader, and returns the MCP messages among them.
func (h *harReader) body(x *harExchange, records []record) (messages []rpcMessage) {
	var f format
	for _, r := range records {
		if f.open == nil {
			f = formatOf(r.raw)
		}
		isChat := f.name == claudeAIFormat || f.name == chatGPTFormat
		if isChat && h.in.passesOver(r) {
			continue
		}
		h.in.crosscheck.hold(r)
		switch {
		case f.name == rpcFormat:
			var m rpcMessage
			h.rpc.when(x.started)
			if r.raw != nil && decode(h.rpc.log, r, &m) {
				h.rpc.message(x.on, "", &m, r.raw)
				messages = append(messages, m)
			}
		case isChat:
			f.open(h.in).read(r)
		case x.toModel, x.isAPI && f.name == apiFormat:
			x.toModel = true
			h.api.read(r)
		default:
			h.in.crosscheck.mark(foreign)
		}
	}
	return messages
}

// refusedOverHTTP answers the requests that got an HTTP refusal in place of a reply.
func (h *harReader) refusedOverHTTP(on channel, asked []rpcMessage, status int) {
	for _, m := range asked {
		if status >= 400 && status < 500 && len(h.rpc.open[pendingKey{on, m.ID}]) > 0 {
			refusal := quoted("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))
			h.rpc.message(on, "", &rpcMessage{ID: m.ID, Error: refusal}, nil)
		}
	}
}

func (h *harReader) records(body harBody, position string) (records []record) {
	data := h.decoded(body, position)
	start := bytes.TrimSpace(data)
	if !hasAnyPrefix(string(start[:min(len(start), 8)]), "{", "[", "data:", "event:", "id:", ":", "retry:") {
		h.in.crosscheck.hold(record{prefix: data, label: position})
		return nil
	}
	g := &guard{ctx: h.in.ctx, r: bytes.NewReader(data)}
	for r := range (source{bufio.NewReader(g), g}).records(data) {
		// The old transport's first event is the address to post to.
		if r.raw != nil || bytes.ContainsRune(r.prefix, '"') {
			records = append(records, record{raw: bytes.Clone(r.raw), prefix: bytes.Clone(r.prefix), label: position})
		}
	}
	return records
}

// decoded undoes base64. One recorder stores a list of base64 pieces that are still compressed.
func (h *harReader) decoded(body harBody, position string) []byte {
	if body.Encoding != "base64" {
		return []byte(body.Text)
	}
	var pieces []string
	if !strings.HasPrefix(string(body.Text), "[") || jsonx.Decode([]byte(body.Text), &pieces) != nil {
		pieces = []string{string(body.Text)}
	}
	var data []byte
	for _, piece := range pieces {
		// What does not decode leaves the body cut, which its reader reports.
		data, _ = base64.StdEncoding.AppendDecode(data, []byte(piece))
	}
	compressed, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return data
	}
	data, err = io.ReadAll(io.LimitReader(compressed, h.spare))
	h.spare -= int64(len(data))
	if err != nil || h.spare <= 0 {
		h.faults.gap(position + " has a body that is damaged, or that expands past the limit")
	}
	return data
}

func (h *harReader) close() {
	if len(h.rpc.exchanges) > 0 {
		h.rpc.pair()
		h.logs = append(h.logs, h.rpc.log)
	}
	if len(h.logs) == 0 && h.api.t == nil && h.in.o.Wanted == nil {
		h.in.err = &unknownFormat{name: h.in.file.path, next: cmp.Or(strings.Join(h.faults.Gaps, "; "),
			"this HAR holds no conversation; reload the chat while recording, and save the HAR with its content")}
	}
	for _, l := range h.logs {
		l.Gaps = append(l.Gaps, h.faults.Gaps...)
		h.in.send(l)
	}
}
