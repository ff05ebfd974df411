package clients

import "testing"

func TestAClientsVariablesCountUnlessKnownToBeIdle(t *testing.T) {
	for _, c := range []struct{ client, name, before, after, want string }{
		{"claude-code", "ANTHROPIC_DEFAULT_OPUS_MODEL", "", "small", "agent"},
		{"claude-code", "CLAUDE_CODE_SUBAGENT_MODEL", "large", "small", "agent"},
		{"claude-code", "CLAUDE_CODE_USE_BEDROCK", "", "1", "agent"},
		{"claude-code", "CLAUDE_CODE_NEVER_HEARD_OF", "", "1", "agent gates"},
		{"claude-code", "ANTHROPIC_BASE_URL", "https://a.example", "https://b.example", "agent"},
		{"claude-code", "ANTHROPIC_BASE_URL", "https://me:one@a.example", "https://me:two@a.example/?key=2", ""},
		{"claude-code", "ANTHROPIC_API_KEY", "", "new", ""},
		{"claude-code", "ANTHROPIC_CUSTOM_HEADERS", "", "X-Key: new", ""},
		{"claude-code", "CLAUDE_CODE_SSE_PORT", "1", "2", ""},
		{"claude-code", "ANTHROPIC_LOG", "", "debug", ""},
		{"claude-code", "CLAUDE_CODE_LOGIN_METHOD", "", "other", "agent gates"},
		{"claude-code", "GEMINI_MODEL", "", "small", ""},
		{"codex", "OPENAI_BASE_URL", "", "https://b.example", "agent"},
		{"gemini-cli", "GOOGLE_GENAI_USE_VERTEXAI", "", "true", "agent"},
		{"gemini-cli", "GEMINI_MODEL", "", "small", "model"},
		{"copilot-cli", "COPILOT_MODEL", "", "small", "model"},
		{"copilot-cli", "COPILOT_PROVIDER_WIRE_MODEL", "", "small", "agent"},
		{"copilot-cli", "COPILOT_ALLOW_ALL", "", "true", "agent gates"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t, nil)
			t.Setenv(c.name, c.before)
			before := Find(c.client).Load(m.project, nil)
			t.Setenv(c.name, c.after)
			if got := changed(before, Find(c.client).Load(m.project, nil)); got != c.want {
				t.Errorf("in %s, it changed %q, want %q", c.client, got, c.want)
			}
		})
	}
}
