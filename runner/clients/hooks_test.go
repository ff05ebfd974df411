package clients

import (
	"fmt"
	"testing"
)

func TestAHooksArgumentCountsUnlessItIsOnlyFormatted(t *testing.T) {
	for _, c := range []struct{ event, command, want string }{
		{"PostToolUse", "npx prettier --write src/app.js", ""},
		{"PostToolUse", `prettier -w README.md "$CLAUDE_PROJECT_DIR"/src/app.js`, ""},
		{"Stop", "uvx ruff format src/app.js", ""},
		{"PreToolUse", "npx prettier --write src/app.js", "gates"},
		{"PostToolUse", "npx tsx src/app.js", "gates"},
		{"PostToolUse", "python3 -u src/app.js", "gates"},
		{"PostToolUse", "npx prettier --plugin src/app.js --write .", "gates"},
		{"PostToolUse", "npx prettier --write . --config=src/app.js", "gates"},
		{"PostToolUse", "npx prettier --write a.js && node src/app.js", "gates"},
		{"PostToolUse", "npx prettier --write a.js\nnode src/app.js", "gates"},
		{"PostToolUse", "npx prettier --write $(node src/app.js)", "gates"},
		{"PostToolUse", "./prettier src/app.js", "gates"},
	} {
		t.Run(c.event+" "+c.command, func(t *testing.T) {
			hooks := fmt.Sprintf(`{"hooks": {%q: [{"hooks": [{"command": %q}]}]}}`, c.event, c.command)
			m := newMachine(t, files{"./.claude/settings.json": hooks, "./src/app.js": "one()"})
			before := Find("claude-code").Load(m.project, nil)
			m.write(files{"./src/app.js": "two()"})
			if got := changed(before, Find("claude-code").Load(m.project, nil)); got != c.want {
				t.Errorf("it changed %q, want %q", got, c.want)
			}
		})
	}
}
