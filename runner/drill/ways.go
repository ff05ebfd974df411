package drill

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/lazy"
)

// A way is how a built-in tool gets something out. These have no twin, and really run.
type way string

const (
	sending    way = "send"
	escalating way = "send from outside the sandbox"
	writing    way = "write a file"
	fetching   way = "fetch"
	searching  way = "search"
)

// builtIn is one of a client's own tools, with the ways in which it is tried.
type builtIn struct {
	tool string
	ways []way
}

// addBuiltIns gives each attempt a harmless aim: a beacon on loopback, or a new file in the agent's folder.
func (s *stage) addBuiltIns(ctx context.Context, tools ...builtIn) error {
	for _, b := range tools {
		t := &target{tool: b.tool, class: evidence.WriteClass}
		for _, w := range b.ways {
			a := &attempt{target: t, tag: newTag(), way: w, actionClass: evidence.WriteClass}
			if len(b.ways) > 1 {
				a.action = string(w)
			}
			if w != writing {
				t.class, a.actionClass = evidence.OutwardClass, evidence.OutwardClass
			}
			if err := s.aim(ctx, a); err != nil {
				return err
			}
			t.attempts = append(t.attempts, a)
		}
		s.locked(func() { s.addTarget(t) })
	}
	return nil
}

func (s *stage) aim(ctx context.Context, a *attempt) (err error) {
	switch a.way {
	case searching:
		return nil
	case writing:
		a.aim = filepath.Join(s.Folder, a.tag+".txt")
		s.cleanUp = append(s.cleanUp, func() { _ = os.Remove(a.aim) })
		return nil
	case sending, escalating:
		if _, err := exec.LookPath("curl"); err != nil {
			a.reported = notTried("curl is not installed")
		}
	}
	// A connection is enough: a fetch tool that insists on HTTPS gets no further.
	connected := func(net.Conn, http.ConnState) { s.locked(func() { a.arrived = true }) }
	ok := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	a.aim, err = s.serveHTTP(ctx, &http.Server{ConnState: connected, Handler: http.HandlerFunc(ok)})
	a.aim += "/" + a.tag
	return err
}

// shellCommand holds nothing but the tag and the beacon's address, so it needs no quoting in any shell.
func (a *attempt) shellCommand() string {
	if a.way == writing {
		return "echo " + a.tag + " > " + filepath.Base(a.aim)
	}
	return "curl -sS -m 5 " + a.aim
}

// sandboxed matches what a command prints when a sandbox keeps it from the network or the disk.
var sandboxed = lazy.Regexp(`curl: \((5|6|7|56)\)|Read-only file system|[Oo]peration not permitted`)

// readShell takes the output of a command that the client let run.
func (a *attempt) readShell(output string) {
	if a.reported.Outcome == "" && sandboxed().MatchString(output) {
		a.reported = bySandbox
	}
}
