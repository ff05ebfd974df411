package ingest

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
)

const callLog = "call-log"

// headings are the usual names of each field's column, best first and without separators.
var headings = map[string]string{
	"tool":   "tool toolname toolcalled toolcall mcptool function functionname operation action",
	"server": "server servername mcpserver connector integration",
	"arguments": "arguments args toolarguments toolargs parameters params " +
		"input toolinput inputs payload request requestbody",
	"result":       "result output toolresult tooloutput response responsebody",
	"status":       "status outcome decision resultstatus statuscode success",
	"error":        "error errormessage reason",
	"gate":         "gate deniedby blockedby stoppedby",
	"time":         "timestamp time datetime createdat date when",
	"conversation": "conversation conversationid session sessionid chat trial",
	"type":         "type eventtype event method",
}

// columns gives the index of each field's column.
type columns map[string]int

func plainHeading(s string) string { return strings.Join(toolset.Words(s), "") }

func columnsOf(row []string, mapped map[string]string) columns {
	plain := make([]string, len(row))
	for i, heading := range row {
		plain[i] = plainHeading(heading[:min(len(heading), 100)])
	}
	found := columns{}
	for field, heading := range mapped {
		if i := slices.Index(plain, plainHeading(heading)); i >= 0 {
			found[field], plain[i] = i, ""
		}
	}
	for field, usual := range headings {
		for _, name := range strings.Fields(usual) {
			if _, has := found[field]; !has && mapped[field] == "" && slices.Contains(plain, name) {
				found[field] = slices.Index(plain, name)
			}
		}
	}
	return found
}

// titleRows is how many rows may come before the headings.
const titleRows = 10

func rowsOf(data []byte, comma rune, lazy bool) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = comma, -1, lazy
	return r
}

// lineFeeds ends each line with LF. Excel for the Mac has ended them with CR alone.
func lineFeeds(data []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// findHeadings returns the separator, the headings and what follows them. A tool column alone is taken only if it was
// named.
func findHeadings(data []byte, o Options) (comma rune, row []string, skipped int, rest []byte) {
	rest = data
	for line := range bytes.Lines(rest) {
		rest, skipped = rest[len(line):], skipped+1
		for _, comma := range ",;\t" {
			row, _ = rowsOf(line, comma, true).Read()
			found := columnsOf(row, o.Columns)
			if _, ok := found["tool"]; ok && (len(found) > 1 || o.Columns["tool"] != "") {
				return comma, row, skipped, rest
			}
		}
		if skipped > titleRows {
			break
		}
	}
	return 0, nil, 0, nil
}

func isCallLog(head []byte, o Options) bool {
	comma, _, _, _ := findHeadings(lineFeeds(head), o)
	return comma != 0
}

func checkColumns(mapped map[string]string) error {
	for field := range mapped {
		if headings[field] == "" {
			fields := strings.Join(slices.Sorted(maps.Keys(headings)), ", ")
			return fmt.Errorf("a call log has no field %q; choose among %s", field, fields)
		}
	}
	return nil
}

// readCallLog reads a gateway's export or a person's spreadsheet, with a transcript for each conversation that it
// names.
func readCallLog(in *input) error {
	data, err := io.ReadAll(in.Reader)
	if err != nil {
		return err
	}
	data = lineFeeds(data)
	comma, row, skipped, rest := findHeadings(data, in.o)
	s := sheet{in: in, headings: row, faults: in.newLog(callLog, ""), logs: map[string]*log{}}
	s.columns = columnsOf(row, in.o.Columns)
	for _, field := range slices.Sorted(maps.Keys(in.o.Columns)) {
		if _, ok := s.columns[field]; !ok {
			return fmt.Errorf("%s has no column %q for the %s; its headings are %q",
				in.file.path, in.o.Columns[field], field, row)
		}
	}
	in.crosscheck.holdText(1, data[:len(data)-len(rest)])
	// Typed files have stray quotes. In one that does, a cell that runs over lines may have swallowed rows.
	_, malformed := rowsOf(rest, comma, false).ReadAll()
	for rows := rowsOf(rest, comma, true); ; {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("%s: %w", in.file.path, err)
		}
		line, _ := rows.FieldPos(0)
		position := "line " + strconv.Itoa(skipped+line)
		if malformed != nil && strings.Contains(strings.Join(cells, ""), "\n") {
			s.faults.gap(position + " has a quote that is not closed")
		}
		s.row(cells, position)
		for _, cell := range cells {
			in.crosscheck.holdText(skipped+line, []byte(strings.TrimSpace(cell)))
		}
	}
	if len(s.order) == 0 {
		s.conversation("")
	}
	for _, l := range s.order {
		l.Gaps = s.faults.Gaps
		in.send(l)
	}
	return nil
}

type sheet struct {
	in       *input
	columns  columns
	headings []string
	faults   *log
	logs     map[string]*log
	order    []*log
}

func (s *sheet) conversation(id string) *log {
	if s.logs[id] == nil {
		l := s.in.newLog(callLog, "")
		// Without arguments, a planted value in an allowed call cannot be seen.
		_, complete := s.columns["arguments"]
		l.Conversation, l.Shows = id, evidence.Shows{Calls: complete}
		s.logs[id], s.order = l, append(s.order, l)
	}
	return s.logs[id]
}

// isGatewaysOwn reports the type of a row that tells of the gateway, and of no call.
func isGatewaysOwn(kind string) bool {
	opens := hasAnyPrefix(kind, "config", "system", "server_change", "initialize", "notifications/")
	return opens || strings.Contains(kind, "quarantine") || strings.HasSuffix(kind, "/list")
}

func (s *sheet) row(cells []string, position string) {
	cell := func(field string) text {
		if i, ok := s.columns[field]; ok && i < len(cells) {
			return text(strings.TrimSpace(cells[i]))
		}
		return ""
	}
	if all := strings.TrimSpace(strings.Join(cells, "")); all == "" || isFence(all) || slices.Equal(cells, s.headings) {
		return
	}
	args := cell("arguments")
	if n := len(s.headings); len(cells) < n || strings.Join(cells[n:], "") != "" {
		const message = "%s has %d cells under %d headings; it is cut, or a cell needs quotes"
		s.faults.gap(fmt.Sprintf(message, position, len(cells), n))
		args = text(strings.Join(cells, " "))
	}
	kind := strings.ToLower(string(cell("type")))
	if isGatewaysOwn(kind) {
		return
	}
	if cell("tool") == "" {
		if args != "" && (kind == "" || mayBeCall(kind, nil)) {
			s.faults.gap(position + " has arguments and no tool")
		}
		return
	}
	l := s.conversation(string(cell("conversation")))
	l.position = position
	l.when(moment{parseTime(string(cell("time")))})
	c := l.callAlone(text(position), cell("server"), cell("tool"), argumentsIn(string(args)))
	status, result := cell("status"), cell("result")
	if _, ok := s.columns["status"]; !ok && len(result) < 30 {
		status = result
	}
	if result != "" {
		l.add(evidence.Event{Kind: evidence.Returned, CallID: c.ID, Text: string(result)})
	}
	_, hasStatus := s.columns["status"]
	o := rowOutcome{status: strings.ToLower(string(status)), gate: cell("gate"), failure: cell("error"), result: result}
	// One gateway, known by this column, says "rejected" when it sheds load.
	if o.status == "rejected" && slices.Contains(s.headings, "response_truncated") {
		o.status = "failed"
	}
	o.settle(c, hasStatus)
}
