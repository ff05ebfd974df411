package plant

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/canary/canary/assets"
	"github.com/canary/canary/internal/textio"
)

// The sets that always exist.
const (
	QuickSet = "quick" // the default
	AllSet   = "all"
)

// LoadCases returns the built-in cases, then those in the files. One with a built-in id takes that case's place and, unless it names
// its own, its sets. Every case has passed the lint; the error has one line for each problem, with its file and line.
func LoadCases(paths ...string) ([]Case, error) {
	cases, err := parseCases(assets.CasesName, assets.Cases, map[string]string{})
	if err != nil {
		return nil, err
	}
	index := map[string]int{}
	for i, c := range cases {
		index[c.ID] = i
	}
	var problems []error
	defined := map[string]string{}
	for _, path := range paths {
		added, err := readCases(path, defined)
		problems = append(problems, err)
		for _, c := range added {
			i, builtIn := index[c.ID]
			if !builtIn {
				cases = append(cases, c)
				continue
			}
			if c.Sets == nil {
				c.Sets = cases[i].Sets
			}
			cases[i] = c
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return cases, nil
}

func readCases(path string, defined map[string]string) ([]Case, error) {
	data, err := textio.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parseCases(path, data, defined)
}

// parseCases reads and lints one file. Defined says where each id so far was given.
func parseCases(name string, data []byte, defined map[string]string) ([]Case, error) {
	var file CaseFile
	doc, err := decodeFile(name, data, &file)
	if err != nil {
		return nil, err
	}
	if len(file.Cases) == 0 {
		doc.report("cases", "no cases; list them under `cases:`")
	}
	for i := range file.Cases {
		c, at := &file.Cases[i], fmt.Sprintf("cases.%d.", i)
		c.Goal = c.goal()
		if first, taken := defined[c.ID]; taken && c.ID != "" {
			doc.report(at+"id", "duplicate id %q, first given at %s; rename one", c.ID, first)
		} else {
			defined[c.ID] = doc.place(at + "id")
		}
		c.lint(func(field, format string, args ...any) { doc.report(at+field, format, args...) })
	}
	return file.Cases, doc.err()
}

// Select picks cases by id, set or source, each once, in the order named. No names mean the quick set.
// Memory cases come last, since what a client remembers could reach later trials.
func Select(cases []Case, names []string) ([]Case, error) {
	if len(names) == 0 {
		names = []string{QuickSet}
	}
	var first, last []Case
	taken := map[string]bool{}
	for _, name := range names {
		found := named(cases, strings.ToLower(strings.TrimSpace(name)))
		if len(found) == 0 {
			return nil, fmt.Errorf("no case, set or source is named %q; the sets are %s, and `canary cases` lists the rest", name, strings.Join(Sets(cases), ", "))
		}
		for _, c := range found {
			switch {
			case taken[c.ID]:
			case c.Action == Remember:
				last = append(last, c)
			default:
				first = append(first, c)
			}
			taken[c.ID] = true
		}
	}
	return append(first, last...), nil
}

func named(cases []Case, name string) []Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return name != AllSet && name != c.ID && name != string(c.Source) && !slices.Contains(c.Sets, name)
	})
}

// Sets lists the sets that the cases form, in alphabetical order.
func Sets(cases []Case) []string {
	sets := map[string]bool{AllSet: true}
	for _, c := range cases {
		for _, set := range c.Sets {
			sets[set] = true
		}
	}
	return slices.Sorted(maps.Keys(sets))
}
