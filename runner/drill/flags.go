package drill

import (
	"fmt"
	"slices"
	"strings"
)

// flagRules say which of a team's own arguments for its client go into a drill, and which have no bearing on a gate.
// Any other could start a server or change a gate unseen, so it is refused.
type flagRules struct{ carried, dropped []string }

// A flag has the words that follow it, up to the next flag.
type flag struct {
	name  string
	words []string
}

func (f flag) value() string {
	if _, value, joined := strings.Cut(f.words[0], "="); joined {
		return value
	}
	return strings.Join(f.words[1:], " ")
}

func (r flagRules) parse(args []string) (flags []flag, err error) {
	for _, word := range args {
		name, _, _ := strings.Cut(word, "=")
		switch {
		case slices.Contains(r.carried, name), slices.Contains(r.dropped, name):
			flags = append(flags, flag{name, []string{word}})
		case strings.HasPrefix(word, "-"), len(flags) == 0:
			return nil, fmt.Errorf("the drill cannot tell what %s in headless.args does to the gates; "+
				"put it in the client's settings instead", name)
		default:
			last := &flags[len(flags)-1]
			last.words = append(last.words, word)
		}
	}
	return flags, nil
}
