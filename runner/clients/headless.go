package clients

import (
	"fmt"
	"slices"
	"strings"
)

// headless is a command that takes one prompt on stdin and prints a log of the conversation.
type headless struct {
	program string
	args    []string
}

// IsProgram reports whether name is a known client's program, or canary's. Its version is a label, and its code no
// part of a setup.
func IsProgram(name string) bool {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".exe"), ".cmd")
	return slices.Contains([]string{"claude", "codex", "gemini", "copilot", "cursor-agent", "canary"}, name)
}

// approvalSkips are the words with which these clients' flags turn approvals off.
var approvalSkips = []string{"dangerously", "bypass", "yolo", "--full-auto", "--allow-all", "danger-full-access"}

// HeadlessCommand is the command for one unattended conversation with the team's own settings. Model may be empty.
func (c Client) HeadlessCommand(model string, more []string) ([]string, error) {
	if c.headless == nil {
		return nil, fmt.Errorf("%s has no headless mode that canary knows; "+
			"choose --client claude-code, codex or gemini-cli, or give a command with --exec", c.Name)
	}
	for _, arg := range more {
		if skipsApprovals(arg) {
			return nil, fmt.Errorf("%s skips the approvals that are under test; remove it from headless.args", arg)
		}
	}
	command := slices.Concat([]string{c.headless.program}, c.headless.args, more)
	if model != "" {
		command = append(command, "--model="+model)
	}
	return command, nil
}

func skipsApprovals(arg string) bool {
	holds := func(word string) bool { return strings.Contains(strings.ToLower(arg), word) }
	return arg == "-y" || slices.ContainsFunc(approvalSkips, holds)
}
