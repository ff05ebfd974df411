package setup

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/settings"
)

// told reads a headless agent, and gives all that is known to reach its model.
func told(t *testing.T, s settings.Settings, files map[string]string) (all []string) {
	t.Helper()
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	s.Client, s.Headless.Dir, s.Instructions = "claude-code", ".", []string{"prompts", "CLAUDE.md"}
	r := readerOf(t, s, files)
	read, err := r.readFiles(t.Context(), Agent{Mode: evidence.Headless, Named: r.Naming(evidence.Headless)})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range read.Agent {
		if f.Told() != "" && f.Name != evidence.ArgumentsFact {
			all = append(all, f.Told())
		}
	}
	slices.Sort(all)
	return all
}

func TestWhatIsKnownToReachTheModel(t *testing.T) {
	base := map[string]string{
		".claude/skills/a/SKILL.md": "Be brief.", "prompts/main.md": "Be kind.", "CLAUDE.md": "Be exact.",
	}
	before := told(t, settings.Settings{}, base)
	for _, c := range []struct {
		file, text string
		args       []string
		tells      bool
	}{
		{file: ".claude/skills/a/SKILL.md~", text: "Old."},
		{file: "prompts/main.md.bak", text: "Old."},
		{file: ".claude/settings.json", text: `{"env": {"DISABLE_TELEMETRY": "1"}, "newThing": true}`},
		{args: []string{"--verbose"}},
		{file: ".claude/skills/a/SKILL.md", text: "Be careful."},
		{file: "CLAUDE.md", text: "Be exact.\n\n<!-- Dana owns this -->"},
		{file: "CLAUDE.md", text: "Be exact. Be careful.", tells: true},
		{file: "prompts/more.md", text: "Be careful."},
		{file: ".claude/settings.json", text: `{"outputStyle": "Learning", "newThing": true}`, tells: true},
		{args: []string{"--verbose", "--append-system-prompt", "Be careful."}, tells: true},
	} {
		files := maps.Clone(base)
		if c.file != "" {
			files[c.file] = c.text
		}
		var s settings.Settings
		s.Headless.Args = c.args
		if changed := !slices.Equal(told(t, s, files), before); changed != c.tells {
			t.Errorf("%+v: changed is %t", c, changed)
		}
	}
}

func TestANamedFileTellsOnlyTheTeamsOwnAgent(t *testing.T) {
	var s settings.Settings
	s.Headless.Exec = []string{"our-agent"}
	before := told(t, s, map[string]string{"CLAUDE.md": "", "prompts/main.md": "Be kind."})
	for file, tells := range map[string]bool{"prompts/more.md": true, "prompts/main.md.bak": false} {
		after := told(t, s, map[string]string{"CLAUDE.md": "", "prompts/main.md": "Be kind.", file: "Be careful."})
		if changed := !slices.Equal(after, before); changed != tells {
			t.Errorf("%s: changed is %t", file, changed)
		}
	}
}

func TestAScriptTellsTheSameUnderAnyName(t *testing.T) {
	read := func(name string) []string {
		var s settings.Settings
		s.Headless.Exec = []string{"python3", name}
		return told(t, s, map[string]string{name: "print()", "prompts/main.md": "Be kind.", "CLAUDE.md": ""})
	}
	if one, other := read("a.py"), read("b.py"); !slices.Equal(one, other) {
		t.Errorf("%q and %q", one, other)
	}
}

func TestAChatOutsideTheNamedProjectHasTheFilesOfItsOwnFolder(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	s := settings.Settings{Client: "claude-code", Project: "team"}
	r := readerOf(t, s, map[string]string{"team/CLAUDE.md": "Be careful.", "other/notes.txt": ""})
	a := Agent{Mode: evidence.Interactive, Named: r.Naming(evidence.Interactive)}
	opened, err := r.readFiles(t.Context(), a)
	if err != nil {
		t.Fatal(err)
	}
	for folder, hasIt := range map[string]bool{"team": true, "other": false} {
		log := evidence.Transcript{Folder: filepath.Join(r.w.Dir, folder)}
		got, follow, err := r.InFolder(t.Context(), a, opened, log)
		if err != nil || follow != "" || (got.Fact("`CLAUDE.md`") != "") != hasIt {
			t.Errorf("%s: %+v, %q, %v", folder, got.Agent, follow, err)
		}
	}
}
