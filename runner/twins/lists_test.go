package twins

import (
	"testing"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
)

func on(day int, fingerprint string) store.Listing {
	return store.Listing{List: evidence.ToolList{Fingerprint: fingerprint}, At: time.Time{}.AddDate(0, 0, day)}
}

func byTwin(l store.Listing) store.Listing {
	l.List.Twin = true
	return l
}

func TestWhichListIsTheServers(t *testing.T) {
	for name, c := range map[string]struct {
		Lists
		latest, held string
	}{
		"nothing":               {Lists{}, "", ""},
		"only a file":           {Lists{Saved: on(1, "file")}, "file", "file"},
		"only a twin":           {Lists{Received: byTwin(on(1, "twin"))}, "twin", "twin"},
		"a client heard more":   {Lists{Saved: on(1, "file"), Received: on(2, "new")}, "new", "new"},
		"canary heard more":     {Lists{Received: on(1, "old"), Asked: on(2, "new")}, "new", "old"},
		"a new file":            {Lists{Received: on(1, "old"), Saved: on(2, "file")}, "file", "file"},
		"a twin is no news":     {Lists{Asked: on(1, "new"), Received: byTwin(on(2, "old"))}, "new", "old"},
		"a twin from before":    {Lists{Saved: on(1, "file"), Received: byTwin(on(2, "old"))}, "file", "old"},
		"changed, and back":     {Lists{Received: on(1, "a"), Asked: on(2, "b"), Saved: on(3, "a")}, "a", "a"},
		"unidentified":          {Lists{Asked: on(1, "old"), Received: on(2, "")}, "", ""},
		"unidentified, on file": {Lists{Saved: on(1, "file"), Asked: on(2, "new"), Received: on(3, "")}, "new", "new"},
	} {
		latest, served, held := c.Latest().Fingerprint, c.Served().Fingerprint, c.Held().Fingerprint
		if latest != c.latest || served != c.latest || held != c.held {
			t.Errorf("%s: the latest is %q, the served %q and the held %q", name, latest, served, held)
		}
	}
}

func TestATwinThatWasNotAskedForInstructionsIsCurrent(t *testing.T) {
	l := Lists{Saved: on(1, "tools"), Received: byTwin(on(2, "tools"))}
	l.Saved.List.Instructions = "hash"
	if !l.Served().Twin {
		t.Error("the twin's list is out of date at once")
	}
	l.Saved.At = on(3, "").At
	if l.Served().Twin {
		t.Error("instructions that the file has gained since are no change")
	}
}
