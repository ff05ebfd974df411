package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// ForTwin is the entry with command in its server's place. Its approvals stay, since they are under test, and all
// that reaches the real server goes. The error says why the entry cannot be changed in its file.
func (s Server) ForTwin(command []string) (Entry, error) {
	switch {
	case s.whyFixed != "":
		return Entry{}, errors.New(s.whyFixed)
	case s.Scope == ScopeManaged:
		return Entry{}, errors.New("an administrator manages it")
	case s.Scope == ScopePlugin, s.Scope == ScopeExtension, s.Scope == ScopeFlag:
		return Entry{}, fmt.Errorf("it comes with a %s", s.Scope)
	case s.pinned:
		return Entry{}, errors.New("the client's settings allow or deny servers by their command or URL")
	}
	fields := table{}
	for _, key := range slices.Sorted(maps.Keys(s.fields)) {
		switch {
		case s.staysInTwin(key):
			fields[key] = s.fields[key]
		case !slices.Contains(transportKeys, key) && !isEmpty(s.fields[key]):
			return Entry{}, fmt.Errorf("canary does not know what its key %q does", key)
		}
	}
	if fields["type"] != nil || s.rules.newEntry["type"] != nil {
		fields["type"] = cmp.Or(s.rules.stdioType, "stdio")
	}
	return entryOf(withCommand(fields, command))
}

func (s Server) staysInTwin(key string) bool {
	return slices.Contains(commonKeys, key) || slices.Contains(s.rules.kept, key)
}

// FromTwin undoes ForTwin: the server is reached as it was, and every edit that was made since stays.
func (s Server) FromTwin(was Entry) (Entry, error) {
	taken, err := was.fields()
	if err != nil {
		return Entry{}, err
	}
	replaced := []string{"type", "command", "args"}
	maps.DeleteFunc(taken, func(key string, _ any) bool {
		return s.staysInTwin(key) && !slices.Contains(replaced, key)
	})
	now := maps.Clone(s.fields)
	maps.DeleteFunc(now, func(key string, _ any) bool { return slices.Contains(replaced, key) })
	return entryOf(merge(taken, now))
}

// NamesIn lists the keys of one of the entry's tables, such as env.
func (s Server) NamesIn(key string) []string {
	return slices.Sorted(maps.Keys(lookUp[table](s.fields, key)))
}

// WithoutFlag takes a flag, and every word up to the next flag, out of a client's arguments.
func WithoutFlag(args []string, flag string) []string {
	dropping := false
	return slices.DeleteFunc(slices.Clone(args), func(word string) bool {
		if strings.HasPrefix(word, "-") {
			dropping = arguments{word}.has(flag)
		}
		return dropping
	})
}
