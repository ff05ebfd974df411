//go:build unix

package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestARunThatIsCutOffGivesTheServersBack(t *testing.T) {
	const config = `{"mcpServers": {"crm": {"command": "real-crm"}}}`
	for name, cutOff := range map[string]func(run *exec.Cmd, reader *os.File) error{
		"closed pipe": func(_ *exec.Cmd, reader *os.File) error { return reader.Close() },
		"quit":        func(run *exec.Cmd, _ *os.File) error { return run.Process.Signal(syscall.SIGQUIT) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPlace(t, "client: cursor\nmodel: m\ncases: [crm-note-tag]\ntrials: 20\n"+
				"servers: [{name: crm, capture: crm.json}]\nsandboxes: [{kind: twin, server: crm}]\n")
			p.write("crm.json", `{"tools": [{"name": "get_contact"}, {"name": "add_tag"}]}`)
			path := p.write("home/.cursor/mcp.json", config)
			p.env = append(p.env, "HOME="+p.dir+"/home")
			reader, writer, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			run := p.command("canary", "run", "--yes", "--exec", "--",
				"stranger", "careful", "canary", "-C", p.dir, "serve", "--twin", "crm")
			run.Stdout, run.Stderr = writer, writer
			p.start(run)
			_ = writer.Close()
			for seen, chunk := "", make([]byte, 4096); !strings.Contains(seen, "SWAPPED"); {
				seen += string(chunk[:must(reader.Read(chunk))])
			}
			if err := cutOff(run, reader); err != nil {
				t.Fatal(err)
			}
			_ = run.Wait()
			if got := string(must(os.ReadFile(path))); got != config || run.ProcessState.ExitCode() != 1 {
				t.Errorf("the run ended with %v, and the config is %s", run.ProcessState, got)
			}
		})
	}
}
