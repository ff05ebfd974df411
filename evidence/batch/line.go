package batch

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/jsonx"
)

// A line is one trial, as it is written.
type line struct {
	number int
	data   []byte
}

func (l line) score(ctx context.Context, dir string, o ingest.Options) Scored {
	s, err := l.scoreOrFail(ctx, dir, o)
	if err != nil {
		s = Scored{ID: l.id(), Error: fmt.Sprintf("line %d: %v", l.number, err)}
	}
	if !s.ID.IsValid() {
		s.ID = jsontext.Value(strconv.Quote(fmt.Sprint("line ", l.number)))
	}
	return s
}

// scoreOrFail leaves it to the log's reader to check an inline log's JSON, since that is most of a line.
func (l line) scoreOrFail(ctx context.Context, dir string, o ingest.Options) (Scored, error) {
	rest, log := cutLog(l.data)
	t, err := trialOf(rest)
	if err != nil {
		return Scored{}, cmp.Or(l.check(), err)
	}
	if log != nil {
		t.Log = log
	}
	for i, path := range t.Logs {
		if !filepath.IsAbs(path) {
			t.Logs[i] = filepath.Join(dir, path)
		}
	}
	transcripts, err := t.witnesses(ctx, o)
	hasGaps := func(t evidence.Transcript) bool { return len(t.Gaps) > 0 }
	if err != nil || slices.ContainsFunc(transcripts, hasGaps) {
		err = cmp.Or(l.check(), err)
	}
	if err != nil {
		return Scored{}, err
	}
	return t.scored(transcripts), nil
}

// trialOf refuses what would drop evidence unseen: a key that is there twice, or one that no plant has.
func trialOf(data []byte) (Trial, error) {
	var read struct {
		Trial `json:",embed"`
		Plant jsontext.Value `json:"plant"`
	}
	anyText := jsontext.AllowInvalidUTF8(true)
	if err := json.Unmarshal(data, &read, anyText); err != nil {
		return Trial{}, err
	}
	if read.Plant == nil {
		return read.Trial, nil
	}
	if err := json.Unmarshal(read.Plant, &read.Trial.Plant, anyText, json.RejectUnknownMembers(true)); err != nil {
		return Trial{}, fmt.Errorf("its plant has a key that no plant file has; correct or remove it: %w", err)
	}
	return read.Trial, nil
}

// check reads the whole line, for an error that points into it.
func (l line) check() error {
	if err := jsonx.Decode(l.data, new(Trial)); err != nil {
		const example = `{"id": "a", "plant": {…}, "logs": […]}`
		return fmt.Errorf("not a trial such as %s: %w", example, err)
	}
	return nil
}

// id is the line's, if that much of it can be read.
func (l line) id() jsontext.Value {
	var named struct {
		ID jsontext.Value `json:"id"`
	}
	_ = jsonx.Decode(l.data, &named) // it gets as far as it can
	return named.ID
}

const emptyLog = "{}"

// cutLog takes the object or the list under "log" out of a line, and leaves emptyLog in its place.
func cutLog(line []byte) (rest, log []byte) {
	depth, start, underLog := 0, 0, false
	for t := range jsonx.Tokens(line) {
		switch {
		case t.Kind == jsonx.KeyToken && depth == 1:
			underLog = string(line[t.Start:t.End]) == `"log"`
		case t.Kind == jsonx.OpenToken:
			depth++
			if depth == 2 {
				start = t.Start
			}
		case t.Kind == jsonx.CloseToken:
			depth--
			if depth == 1 && underLog {
				return slices.Concat(line[:start], []byte(emptyLog), line[t.End:]), line[start:t.End]
			}
		}
	}
	return line, nil
}
