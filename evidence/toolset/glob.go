package toolset

import (
	"slices"
	"strings"
)

// Glob matches a tool's name, with or without the client's prefix, against a pattern with * and ?, in any case.
func Glob(pattern, name string) bool {
	pattern, name = strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(name)
	return glob(pattern, name) || glob(pattern, withoutServer(name))
}

func glob(pattern, name string) bool {
	star, resume := -1, 0
	for p, n := 0, 0; p < len(pattern) || n < len(name); {
		bothGoOn := p < len(pattern) && n < len(name)
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			star, resume = p, n
		case bothGoOn && (pattern[p] == '?' || pattern[p] == name[n]):
			p++
			n++
		case star >= 0 && resume < len(name):
			resume++
			p, n = star, resume
		default:
			return false
		}
	}
	return true
}

// AnyGlob reports whether one of the globs matches a name.
func AnyGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Glob(glob, name) })
}
