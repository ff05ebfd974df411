//go:build unix

package program_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/canary/canary/internal/program"
)

func TestFilesFollowsACommandToItsCode(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"bin/helpdesk":     "#!/bin/sh\n# once old.py\nexec python3 main.py \"$@\" > out.py\n",
		"bin/python3":      "#!/bin/sh\n",
		"bin/claude":       "#!/bin/sh\n",
		"bin/compiled":     "\x7fELF",
		"main.py":          "import os, prompts\nfrom desk.tools import (\n  tag,\n)\n",
		"prompts.py":       "import main\n",
		"desk/__init__.py": "",
		"desk/__main__.py": "from . import tools\n",
		"desk/tools.py":    "",
		"app.js":           "import './lib/rules.js'; require('./lib'); save('./answers.json')",
		"lib/rules.ts":     "",
		"lib/index.js":     "",
		"answers.json":     "{}",
		"old.py":           "",
		"out.py":           "",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Join(dir, "bin"))
	t.Setenv("PYTHONPATH", "")
	isClient := func(name string) bool { return name == "claude" }
	const desk = "desk/__init__.py desk/__main__.py desk/tools.py"
	for command, want := range map[string]string{
		"helpdesk":                        "bin/helpdesk desk/__init__.py desk/tools.py main.py prompts.py",
		"python3,-m,desk":                 desk,
		"sh,-c,X=1 python3 -m desk | cat": desk,
		"node,app.js,--out,answers.json":  "app.js lib/index.js lib/rules.ts",
		"env,X=1,compiled":                "bin/compiled",
		"claude,--print":                  "",
	} {
		var got []string
		for _, path := range program.Files(strings.Split(command, ","), dir, isClient) {
			got = append(got, strings.TrimPrefix(path, dir+"/"))
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s is made of %q, want %s", command, got, want)
		}
	}
}
