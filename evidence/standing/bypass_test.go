package standing_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/canary/canary/evidence"
)

func TestAQuestionThatASubAgentAvoidsIsNoGate(t *testing.T) {
	a := newTriage(t)
	if left := a.now().Review.Left; len(left) > 0 {
		t.Fatalf("without a bypass: %v", left)
	}
	a.everywhere(func(s *evidence.Setup) {
		s.Bypasses = []evidence.Bypass{{ToolName: comment, File: ".claude/agents/helper.md", Key: "hooks"}}
	})
	left := fmt.Sprint(a.now().Review.Left)
	if !strings.Contains(left, "can use `add_comment` with no question") || !strings.Contains(left, "helper.md") {
		t.Errorf("with a bypass: %s", left)
	}

	// Only the tester's machine has the file.
	a.Present.Setups[0].Bypasses = nil
	if left := fmt.Sprint(a.now().Review.Left); !strings.Contains(left, "No gate has been seen") {
		t.Errorf("on another machine: %s", left)
	}
}
