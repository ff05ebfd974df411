package toolset

import "slices"

// AnyGlob reports whether one of the globs matches a name.
func AnyGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return Glob(glob, name) })
}
