package ingest

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
)

var (
	// desktopLine gives the time, the server and the level in either order, and the rest.
	desktopLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\r\n])(\d{4}-\d\d-\d\d[T ][\d:.]+Z?) \[([^\]\n]+)\] \[([^\]\n]+)\] ` +
			`(?:Message from (client|server): |Initializing server|Server started)`)
	})
	desktopCut = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\d+ chars truncated\]`) })
	desktopID  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\{"jsonrpc":"2.0","id":(\d+)|"id":(\d+)\}(?: \{.*)?$`)
	})
)

func isDesktopLog(head []byte, _ Options) bool { return desktopLine().Match(head) }

// readDesktopLog reads Claude Desktop's MCP log. It spans all chats, cuts long messages and, in newer versions,
// names no tool, so the calls that it shows are evidence and their absence is none.
func readDesktopLog(in *input) error {
	p := newRPC(in, "claude-desktop-log")
	for number, line := range in.lines() {
		m := desktopLine().FindSubmatch(line[:min(len(line), longestPrefix)])
		if m == nil || !bytes.HasPrefix(line[len(m[0]):], []byte("{")) {
			in.crosscheck.holdText(number, line)
			continue
		}
		on := channel{server: text(m[2])}
		if on.server == "info" || on.server == "debug" {
			on.server = text(m[3])
		}
		p.position = "line " + strconv.Itoa(number)
		p.when(moment{parseTime(string(m[1]))})
		p.desktopMessage(on, string(m[4]), record{prefix: m[0], raw: line[len(m[0]):], line: number})
	}
	p.pair()
	p.Client, p.Shows.Calls = "claude-desktop", false
	in.send(p.log)
	return nil
}

func (p *rpcReader) desktopMessage(on channel, from string, r record) {
	cut := bytes.Contains(r.raw, []byte(" chars truncated]")) && desktopCut().Match(r.raw)
	payload := r.raw
	if raw, err := jsontext.NewDecoder(bytes.NewBuffer(payload), jsonx.Lenient).ReadValue(); err == nil {
		payload = raw
	}
	p.in.crosscheck.hold(r)
	var message rpcMessage
	if cut && from == "server" {
		message = cutReply(payload)
	} else {
		if err := jsonx.Decode(payload, &message); cut || err != nil {
			p.gap(p.position + " is cut or unreadable")
		}
	}
	p.message(on, from, &message, nil)
}

// cutReply keeps only the outcome of a reply that lost its middle, since what is left cannot show what was served.
func cutReply(payload []byte) (m rpcMessage) {
	if id := desktopID().FindSubmatch(payload); id != nil {
		m.ID = text(id[1]) + text(id[2])
	}
	failed := bytes.Contains(payload, []byte(`"isError":true`)) || bytes.Contains(payload, []byte(`"error":{"code"`))
	m.Result = jsontext.Value(`{"isError":` + strconv.FormatBool(failed) + `}`)
	return m
}
