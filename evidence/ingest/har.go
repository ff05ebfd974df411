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

// A harEntry has no field for headers or cookies, and its URL is used only to pick a reader, so no credential in them is kept.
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
	emit, threads := h.in.emit, len(h.in.threads)
	h.in.emit = func(l *log) error {
		h.logs = append(h.logs, l)
		return nil
	}
	// On the old transport the replies are on one long GET, which began before their requests.
	for _, posts := range []bool{true, false} {
		for i := range har.Log.Entries {
			if e := &har.Log.Entries[i]; (e.Request.Method != http.MethodGet) == posts {
				h.entry(e, "entry "+strconv.Itoa(i+1))
			}
		}
	}
	h.in.emit = emit
	for _, t := range h.in.threads[threads:] {
		t.Gaps = append(t.Gaps, h.faults.Gaps...)
	}
}

func (h *harReader) entry(e *harEntry, position string) {
	address, err := url.Parse(string(e.Request.URL))
	if err != nil {
		address = &url.URL{}
	}
	isAPI := e.Request.Method == http.MethodPost && containsAny(address.Path+"$", "/messages$", "/completions$", "/responses$")
	on := channel{process: text(address.Host)}
	var asked []rpcMessage
	toModel, replies := false, 0
	for side, body := range []harBody{e.Request.Body, e.Response.Body} {
		var s shape
		for n, r := range h.records(body, position) {
			if n == 0 || s.JSONRPC {
				// A body that is not JSON has no shape, and is passed over.
				_ = jsonx.Decode(r.raw, &s)
			}
			switch {
			case bool(s.JSONRPC):
				var m rpcMessage
				if h.rpc.when(e.Started); r.raw != nil && decode(h.rpc.log, r, &m) {
					if h.rpc.message(on, "", &m, r.raw); side == 0 {
						asked = append(asked, m)
					}
				}
			case bool(s.ChatMessages):
				openClaudeAI(h.in).read(r)
			case bool(s.Mapping && s.CurrentNode):
				openChatGPT(h.in).read(r)
			case toModel || (isAPI && s.isAPI()):
				toModel, replies = true, replies+side
				h.api.read(r)
			}
		}
	}
	if h.api.flush(); toModel && replies == 0 && e.Response.Status < 400 {
		h.api.current().gap(position + " lacks the body of its response")
	}
	h.refusedOverHTTP(on, asked, e.Response.Status)
}

// refusedOverHTTP answers the requests that got an HTTP refusal in place of a reply.
func (h *harReader) refusedOverHTTP(on channel, asked []rpcMessage, status int) {
	for _, m := range asked {
		if status >= 400 && status < 500 && len(h.rpc.open[pendingKey{on, m.ID}]) > 0 {
			h.rpc.message(on, "", &rpcMessage{ID: m.ID, Error: quoted("HTTP " + strconv.Itoa(status) + " " + http.StatusText(status))}, nil)
		}
	}
}

func (h *harReader) records(body harBody, position string) (records []record) {
	data := h.decoded(body, position)
	if start := bytes.TrimSpace(data); !hasAnyPrefix(string(start[:min(len(start), 8)]), "{", "[", "data:", "event:", "id:", ":", "retry:") {
		return nil
	}
	g := &guard{ctx: h.in.ctx, r: bytes.NewReader(data)}
	for r := range (source{bufio.NewReader(g), g}).records(data) {
		// The old transport's first event is the address to post to.
		if r.raw != nil || bytes.ContainsRune(r.prefix, '"') {
			records = append(records, record{raw: bytes.Clone(r.raw), label: position})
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
	if h.spare -= int64(len(data)); err != nil || h.spare <= 0 {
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
