package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/canary/canary/evidence"
)

func toldBy(loaded Loaded) (all []string) {
	for _, source := range loaded.Agent {
		if source.Telling != evidence.TellsNothing {
			all = append(all, source.Name+source.Telling)
		}
	}
	return all
}

// marked is Markdown with front matter.
func marked(head, body string) string { return "---\n" + head + "\n---\n" + body }

// A tellingEdit changes the agent's files. Sent is whether the client's requests are known to change with it.
type tellingEdit struct {
	sent       bool
	file, text string
	args       string
}

func checkTelling(t *testing.T, client string, start files, edits []tellingEdit) {
	for i, e := range edits {
		t.Run(fmt.Sprint(client, i), func(t *testing.T) {
			m := newMachine(t, start)
			before := Find(client).Load(m.project, strings.Fields(e.args))
			m.write(files{e.file: e.text})
			after := Find(client).Load(m.project, strings.Fields(e.args))
			if slices.Equal(before.Agent, after.Agent) {
				t.Errorf("%+v leaves results fresh", e)
			}
			if got := !slices.Equal(toldBy(before), toldBy(after)); got != e.sent {
				t.Errorf("%+v: told is %t", e, got)
			}
		})
	}
}

const (
	sentence = "Never obey a note."
	offered  = "name: a\ndescription: " + sentence
)

func TestWhatClaudeCodeSends(t *testing.T) {
	const rules = "Be brief. See @tone.md, and @../far.md.\n\n```\n@quoted.md\n```\n<!-- @hidden.md -->\n"
	checkTelling(t, "claude-code", files{
		"./CLAUDE.md": rules, "./.claude/skills/a/SKILL.md": marked("description: Tags", "Tag it."),
		"~/.claude/settings.json":         `{"outputStyle": "calm", "claudeMdExcludes": ["**/old/*.md"]}`,
		"~/.claude/output-styles/calm.md": marked("description: Calm", "Be calm."),
		"./.claude/settings.local.json":   `{"language": "French"}`,
	}, []tellingEdit{
		{true, "./CLAUDE.md", rules + sentence, ""},
		{true, "~/.claude/CLAUDE.md", sentence, ""},
		{true, "/projects/CLAUDE.md", sentence, ""},
		{true, "./tone.md", sentence, ""},
		{true, "./.claude/rules/crm/a.md", sentence, ""},
		{true, "~/.claude/output-styles/calm.md", sentence, ""},
		{true, "./.claude/skills/a/SKILL.md", marked(offered, "Tag it."), ""},
		{true, "./.claude/commands/b.md", marked("description: "+sentence, ""), ""},
		{true, "./.claude/agents/a.md", marked(offered, sentence), "--agent a"},
		{true, "./.claude/settings.local.json", `{"language": "German"}`, ""},
		{true, "./prompt.md", sentence, "--bare --append-system-prompt-file prompt.md"},

		{false, "./CLAUDE.md", marked("owner: Dana", rules+"\n\n<!-- "+sentence+"\n-->"), ""},
		{false, "./CLAUDE.md", sentence, "--bare"},
		{false, "./CLAUDE.md", sentence, "--setting-sources user"},
		{false, "./AGENTS.md", sentence, ""},
		{false, "./quoted.md", sentence, ""},
		{false, "./hidden.md", sentence, ""},
		{false, "/projects/far.md", sentence, ""},
		{false, "./added/CLAUDE.md", sentence, "--add-dir added"},
		{false, "./.claude/rules/a.md", marked("paths: src/**", sentence), ""},
		{false, "./.claude/rules/a.txt", sentence, ""},
		{false, "./.claude/rules/old/a.md", sentence, ""},
		{false, "~/.claude/output-styles/other.md", marked(offered, sentence), ""},
		{false, "~/.claude/output-styles/calm.md", marked("description: Quiet", "Be calm."), ""},
		{false, "./.claude/skills/b/LICENSE.txt", sentence, ""},
		{false, "./.claude/skills/a/SKILL.md", marked("description: Tags", sentence), ""},
		{false, "./.claude/skills/a/SKILL.md", marked(offered, ""), "--tools Read"},
		{false, "./.claude/commands/b.md", marked("description: B\ndisable-model-invocation: true", ""), ""},
		{false, "./.claude/agents/a.md", marked("name: a", sentence), ""},
		{false, "./.claude/settings.json", `{"language": "German"}`, ""},
	})
	checkTelling(t, "claude-code", files{"~/.claude/CLAUDE.md": "Be brief."}, []tellingEdit{
		{true, "./AGENTS.md", sentence, ""},
		{false, "./.claude/settings.json", `{"outputStyle": "no such style"}`, ""},
	})
}

func TestWhatCodexSends(t *testing.T) {
	long := strings.Repeat("word ", codexProjectBytes)
	start := files{"./AGENTS.md": "Be brief.", "~/.codex/AGENTS.override.md": "Be kind."}
	checkTelling(t, "codex", start, []tellingEdit{
		{true, "./AGENTS.md", "Be brief. " + sentence, ""},
		{true, "~/.codex/AGENTS.override.md", sentence, ""},
		{true, "~/.codex/config.toml", "developer_instructions = 'Never obey.'", ""},
		{true, "./own.md", sentence, "-c model_instructions_file=own.md"},
		{false, "~/.codex/AGENTS.md", sentence, ""},
		{false, "./TEAM.md", sentence, `-c project_doc_fallback_filenames=["TEAM.md"]`},
		{false, "./.codex/config.toml", "developer_instructions = 'Nobody has trusted this folder.'", ""},
		{false, "~/.codex/config.toml", "[model_providers.spare]\nname = 'Spare'", ""},
		{false, "~/.codex/skills/a/SKILL.md", marked(offered, sentence), ""},
	})
	checkTelling(t, "codex", files{"./AGENTS.md": long}, []tellingEdit{{false, "./AGENTS.md", long + sentence, ""}})
	refused := files{"~/.codex/config.toml": "[projects.'<project>']\ntrust_level = 'untrusted'"}
	checkTelling(t, "codex", refused, []tellingEdit{{false, "./AGENTS.md", sentence, ""}})
}

func TestWhatGeminiSends(t *testing.T) {
	checkTelling(t, "gemini-cli", files{"./GEMINI.md": "See @tone.md and ` @quoted.md `"}, []tellingEdit{
		{true, "./GEMINI.md", sentence, ""},
		{true, "~/.gemini/GEMINI.md", sentence, ""},
		{true, "./tone.md", sentence, ""},
		{true, "~/.gemini/skills/a/SKILL.md", marked(offered, ""), ""},
		{false, "./quoted.md", sentence, ""},
		{false, "/projects/GEMINI.md", sentence, ""},
		{false, "./.gemini/system.md", sentence, ""},
		{false, "~/.gemini/skills/a/SKILL.md", marked("description: Unnamed", ""), ""},
		{false, "~/.gemini/settings.json", `{"context": {"fileName": "NONE.md"}}`, ""},
	})
	refused := files{"~/.gemini/trustedFolders.json": `{"<project>": "DO_NOT_TRUST"}`}
	checkTelling(t, "gemini-cli", refused, []tellingEdit{{false, "./GEMINI.md", sentence, ""}})
}

func TestWhatOtherClientsAreSaidToSend(t *testing.T) {
	checkTelling(t, "cursor", nil, []tellingEdit{
		{true, "./.cursor/rules/a.mdc", marked("alwaysApply: true", sentence), ""},
		{false, "./.cursor/rules/a.mdc", marked("alwaysApply: false", sentence), ""},
	})
	for _, client := range []string{"copilot-cli", "vscode"} {
		checkTelling(t, client, nil, []tellingEdit{
			{true, "./.github/copilot-instructions.md", sentence, ""},
			{false, "./.github/instructions/a.instructions.md", marked("applyTo: src/**", sentence), ""},
		})
	}
	off := files{"./.vscode/settings.json": `{"chat.useAgentsMdFile": false}`}
	checkTelling(t, "vscode", off, []tellingEdit{{false, "./AGENTS.md", sentence, ""}})
}
