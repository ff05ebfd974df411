package program

import "github.com/canary/canary/internal/lazy"

const (
	packageRunner = `(?:npx(?: -y| --yes| --no-install)?|bunx|pnpm(?: exec)?|yarn|uvx|uv run|poetry run) `
	// formatter has only options that take no value, since a value may be a plugin or settings that are code.
	formatter = `(?:prettier|biome format|black|isort|ruff format|gofmt|goimports|shfmt|rustfmt|clang-format)` +
		`(?: (?:--write|--quiet|--ignore-unknown|-[wqi]))*`
	plainPath = `"?(?:\$\{?\w*PROJECT_DIR\}?"?/)?[\w./][\w./-]*"?`
)

var formatting = lazy.Regexp(`^((?:` + packageRunner + `)?` + formatter + `)(?: ` + plainPath + `)+$`)

// WithoutFormatted leaves out the files of a command line that is known to do nothing but format them.
// Any other may run its arguments, and stays whole.
func WithoutFormatted(line string) string { return formatting().ReplaceAllString(line, "$1") }
