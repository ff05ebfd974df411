package mcpwire

import (
	"bytes"
	"io"
	"strconv"
	"time"
)

// eventStream is where a stream of server-sent events has got to, for resuming it.
type eventStream struct {
	lastID string
	retry  time.Duration
}

// read passes on the data of each message event until the body ends or each returns false.
func (s *eventStream) read(body io.Reader, each func(data []byte) bool) error {
	var data []byte
	id, isMessage := s.lastID, true
	for line, err := range Lines(body) {
		if err != nil {
			return err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case len(line) == 0:
			s.lastID = id
			if isMessage && len(bytes.TrimSpace(data)) > 0 && !each(data) {
				return nil
			}
			data, isMessage = nil, true
		case string(field) == "data" && data == nil:
			data = value
		case string(field) == "data":
			if data = append(append(data, '\n'), value...); len(data) > MaxMessage {
				return ErrTooLarge
			}
		case string(field) == "event":
			isMessage = len(value) == 0 || string(value) == "message"
		case string(field) == "id":
			id = string(value)
		case string(field) == "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				s.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	return nil
}
