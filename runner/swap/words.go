package swap

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
)

func (s *Swap) names() string {
	return listed(slices.Sorted(maps.Keys(s.twinned)))
}

// HasUnseenServers reports whether the client may have servers that no file shows, such as an account's
// connectors, so that only they can say that those are off.
func (s *Swap) HasUnseenServers(headless bool) bool {
	onScreen := !s.Client.Readable() || s.Client.HidesServers
	return s.pushedServers || onScreen && !headless
}

// Summary says what Apply does, for a person to agree to.
func (s *Swap) Summary() string {
	switch s.method.(type) {
	case inFiles:
		return fmt.Sprintf("For this run, the entries of %s in the config of %s are swapped for their twins, with a "+
			"backup.\nThey are put back when it ends, or by `canary cleanup`.", s.names(), s.Client.Name)
	case byHand:
		return fmt.Sprintf("The agent must use the twins of %s, and no real server that can write.", s.names())
	}
	text := fmt.Sprintf("%s gets the twins of %s for this run only. No file of its own is changed.",
		s.Client.Name, s.names())
	if left := s.leftOut(); left != nil {
		text += "\nLeft out, for want of a twin: " + listed(left) + ". `canary init --twins` adds one."
	}
	return text
}

// Instructions tell a person how to get their client onto the twins, once the swap is applied.
func (s *Swap) Instructions() string {
	switch s.method.(type) {
	case inFiles:
		return Warning(s.Dir) + s.whereToStart() + "\nBefore the first prompt: " + s.Client.Reload
	case claudeFlags:
		return s.startWith(append([]string{"claude"}, s.args...))
	case codexFlags:
		// In another folder, Codex could load servers that the flags do not name.
		return s.startWith(append([]string{"codex", "-C", s.startFolder()}, s.args...))
	}
	if !s.Client.Remote {
		text := "Give " + safe.Line(s.Client.Name) + " these servers, in the place of the real ones:"
		commands := s.commands()
		for _, name := range slices.Sorted(maps.Keys(commands)) {
			text += "\n  " + safe.Line(name) + ": " + shellLine(commands[name])
		}
		return text
	}
	command := slices.Concat(s.canary, []string{"serve", "--public-host", "YOUR-TUNNEL-HOST"})
	for _, name := range slices.Sorted(maps.Values(s.twinned)) {
		command = append(command, "--twin", name)
	}
	return fmt.Sprintf("%s calls from the cloud, so it needs a tunnel of yours to %s. "+
		"In another terminal, run:\n\n  %s\n\n"+
		"Add each URL that it prints as a custom connector, and switch the real ones off.",
		s.Client.Name, mcpserve.DefaultAddress, shellLine(command))
}

func (s *Swap) startWith(command []string) string {
	where := "in another terminal"
	if s.Client.ID != "codex" && s.Folder != "" && s.Folder != s.Dir {
		where += ", in " + safe.Line(s.Folder)
	} else if s.Client.ID != "codex" {
		where += " and outside this folder"
	}
	return fmt.Sprintf("Start %s with this command, %s. Started any other way, it has your real servers.\n\n  %s",
		s.Client.Name, where, shellLine(command))
}

var plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)

// shellLine quotes words for a POSIX shell or, on Windows, for PowerShell.
func shellLine(words []string) string {
	inner := `'\''`
	if runtime.GOOS == "windows" {
		inner = `''`
	}
	quoted := slices.Clone(words)
	for i, word := range quoted {
		if !plainWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", inner) + "'"
		}
	}
	return safe.Line(strings.Join(quoted, " "))
}

// Warning says what a client's files show now of the entries that were swapped, or is empty if none are.
func Warning(dir string) string {
	entries := clientsTwins(dir)
	changes, err := currentChanges(dir, entries)
	if err != nil {
		return safe.Line(err.Error())
	}
	var lines []string
	for _, entry := range strays(dir, entries, changes) {
		lines = append(lines, safe.Line(fmt.Sprintf("SWAPPED: %s in %s: %v.", entry.Name, entry.Path, errLost)))
	}
	if len(changes) > 0 {
		lines = append(lines, describe(dir, changes))
	}
	return strings.Join(lines, "\n")
}

func describe(dir string, changes []change) string {
	first := changes[0]
	client := clients.Find(first.Client)
	loaded := client.Load(first.Folder, first.ClientArgs).Servers
	shown := map[state][]string{}
	for _, c := range changes {
		now := c.state(dir, loaded)
		shown[now] = append(shown[now], c.Name)
	}
	var lines []string
	say := func(now state, format string) {
		if shown[now] != nil {
			lines = append(lines, fmt.Sprintf(format, client.Name, listed(shown[now])))
		}
	}
	say(realAgain, "DANGER: %s has a REAL server for %s again, and what it writes there is real. Send no test prompt.")
	say(unknown, "DANGER: the config of %s no longer shows this workspace's twin of %s. Send no test prompt.")
	say(movedAway, "DANGER: the config in which %s has the twin of %s has moved. Send no test prompt.")
	if lines != nil {
		say(swapped, "SWAPPED: %s still has twins in the place of %s.")
		return strings.Join(append(lines, "End the run, run `canary cleanup`, and start again."), "\n")
	}
	say(swapped, "SWAPPED: %s has twins in the place of %s, so nothing that it writes there is real.")
	return lines[0] + "\nThe end of the run, or `canary cleanup`, puts the real servers back."
}

func restored(client clients.Client, names []string) string {
	if names == nil {
		return ""
	}
	return fmt.Sprintf("The config of %s has your real servers again (%s). %s",
		client.Name, listed(names), client.Reload)
}

func listed(names []string) string { return safe.Line(strings.Join(names, ", ")) }
