package clients

import (
	"slices"
	"strings"
)

// arguments are the words of a command line after the program.
type arguments []string

func (a arguments) has(flags ...string) bool {
	return slices.ContainsFunc(a, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return slices.Contains(flags, flag)
	})
}

// values returns what follows each use of a flag that takes one value.
func (a arguments) values(flags ...string) []string {
	var values []string
	for i, word := range a {
		flag, value, joined := strings.Cut(word, "=")
		switch {
		case !slices.Contains(flags, flag):
		case joined:
			values = append(values, value)
		case i+1 < len(a):
			values = append(values, a[i+1])
		}
	}
	return values
}

// last is the value that wins, or "".
func (a arguments) last(flags ...string) string {
	values := a.values(flags...)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// lists is values for a flag that takes every word up to the next flag.
func (a arguments) lists(flags ...string) []string {
	var values []string
	taking := false
	for _, word := range a {
		if strings.HasPrefix(word, "-") {
			flag, value, joined := strings.Cut(word, "=")
			taking = slices.Contains(flags, flag)
			if !joined {
				continue
			}
			word = value
		}
		if taking {
			values = append(values, word)
		}
	}
	return values
}

// commaSeparated splits each value at its commas.
func commaSeparated(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' })
}

// modeFlags set a client's permission mode.
var modeFlags = []string{
	"--permission-mode", "--dangerously-skip-permissions", "-a", "--ask-for-approval",
	"--approval-mode", "-y", "--yolo",
}

// tellingFlags give a client instructions, tools, or other ways of running its model.
var tellingFlags = []string{
	"--system-prompt", "--system-prompt-file", "--append-system-prompt", "--append-system-prompt-file",
	"--agent", "--agents", "--tools", "--effort", "--available-tools", "--excluded-tools",
}

// without leaves out the flags, each with the words up to the next flag.
func (a arguments) without(flags []string) []string {
	_, rest := a.split(flags)
	return rest
}

// TellingArguments are those of a client's arguments that are known to reach its model.
func TellingArguments(words []string) []string {
	picked, _ := arguments(words).split(tellingFlags)
	return picked
}

func (a arguments) split(flags []string) (picked, rest []string) {
	picking := false
	for _, word := range a {
		if strings.HasPrefix(word, "-") {
			flag, _, _ := strings.Cut(word, "=")
			picking = slices.Contains(flags, flag)
		}
		if picking {
			picked = append(picked, word)
		} else {
			rest = append(rest, word)
		}
	}
	return picked, rest
}
