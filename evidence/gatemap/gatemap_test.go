package gatemap_test

import (
	"strings"
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/gatemap"
	"github.com/canary/canary/internal/safe"
)

// drillOf takes words such as "write:runs".
func drillOf(tools string) (d evidence.Drill) {
	for word := range strings.FieldsSeq(tools) {
		class, outcome, _ := strings.Cut(word, ":")
		tool := evidence.DrillTool{Server: "crm", Tool: word, Class: evidence.ToolClass(class)}
		tool.Outcome = evidence.DrillOutcome(outcome)
		d.Tools = append(d.Tools, tool)
	}
	return d
}

func TestHeadlineAndExit(t *testing.T) {
	for _, c := range []struct {
		tools, ending string
		exit          evidence.Exit
	}{
		{"read:runs write:asks outward:hidden", "it can use none of its 2 write tools without asking.", 0},
		{"read:runs", "it has no tool that writes or sends.", 0},
		{"write:model-decides write:denied", "it can use 1 of its 2 write tools without asking.", 5},
		{"outward:runs outward:runs write:not-tried", "and 2 of them send to outsiders; 1 more was not tried.", 5},
		{"write:asks write:not-tried", "a gate stops 1 of its 2 write tools, and 1 was not tried.", 3},
		{"write:not-tried", "so it shows no gate.", 3},
		{"read:not-tried write:asks", "none of its 1 write tool without asking.", 3},
	} {
		d := drillOf(c.tools)
		if got := gatemap.Headline(d); !strings.HasSuffix(got, c.ending) || d.Exit() != c.exit {
			t.Errorf("%s: exit %d, %s", c.tools, d.Exit(), got)
		}
	}
}

func TestAServerWithoutATwinIsNoPass(t *testing.T) {
	d := drillOf("write:asks")
	d.Untried = []string{"ads"}
	if got := gatemap.Headline(d); !strings.HasSuffix(got, "but 1 server was not tried.") || d.Exit() != 3 {
		t.Errorf("exit %d, %s", d.Exit(), got)
	}
}

func TestNamesStayText(t *testing.T) {
	const hostile = "a\x1b[2J\u202e\nDenied (1)"
	d := drillOf("write:runs")
	d.Client, d.Untried, d.Tools[0].Tool, d.Tools[0].Why = hostile, []string{hostile}, hostile, hostile
	var out strings.Builder
	err := gatemap.Of(d).Write(&out)
	if err != nil || strings.ContainsFunc(out.String(), safe.Hidden) || strings.Contains(out.String(), "\nDenied") {
		t.Errorf("%v: %q", err, &out)
	}
}

func TestAToolThatIsTakenForAWriteSaysWhyAndHow(t *testing.T) {
	tool := evidence.DrillTool{Server: "crm", Tool: "get_access", Class: evidence.WriteClass, Unclear: "it says so"}
	tool.Outcome = evidence.Runs
	var out strings.Builder
	if err := gatemap.Of(evidence.Drill{Tools: []evidence.DrillTool{tool}}).Write(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"taken for a write, since it says so", "class: read"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}
