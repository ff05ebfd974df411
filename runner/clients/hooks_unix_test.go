//go:build unix

package clients

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhatKeepsAHookFromRunningChangesTheGates(t *testing.T) {
	const script = "#!/bin/sh\n. \"$(dirname \"$0\")/rules.sh\"\nexit 2\n"
	write := func(name, text string) func(machine) error {
		return func(m machine) error { return os.WriteFile(m.path(name), []byte(text), 0o600) }
	}
	remove := func(name string) func(machine) error {
		return func(m machine) error { return os.Remove(m.path(name)) }
	}
	for name, c := range map[string]struct {
		command string
		change  func(machine) error
	}{
		"it may not be run":       {"./guard", func(m machine) error { return os.Chmod(m.path("./guard"), 0o600) }},
		"Windows line endings":    {"./guard", write("./guard", "#!/bin/sh\r\n"+script[len("#!/bin/sh\n"):])},
		"a byte-order mark":       {"./guard", write("./guard", "\uFEFF"+script)},
		"a file that it loads":    {"./guard", write("./rules.sh", "exit 0")},
		"it is on the PATH":       {"policy --strict", write("/bin/policy", "#!/bin/sh\nexit 0")},
		"it left the PATH":        {"policy --strict", remove("/bin/policy")},
		"it is a module":          {"python3 -m checks", write("./checks.py", "allow()")},
		"its interpreter is gone": {"python3 checks.py", remove("/bin/python3")},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, files{
				"./.claude/settings.json": `{"hooks": {"PreToolUse": [{"hooks": [{"command": "` + c.command + `"}]}]}}`,
				"./guard":                 script, "./rules.sh": "true", "./checks.py": "deny()",
				"/bin/policy": "#!/bin/sh\nexit 2", "/bin/python3": "",
			})
			t.Setenv("PATH", filepath.Join(m.root, "bin"))
			for _, program := range []string{"./guard", "/bin/policy", "/bin/python3"} {
				must(0, os.Chmod(m.path(program), 0o700))
			}
			before := Find("claude-code").Load(m.project, nil)
			must(0, c.change(m))
			if got := changed(before, Find("claude-code").Load(m.project, nil)); got != "gates" {
				t.Errorf("it changed %q", got)
			}
		})
	}
}
