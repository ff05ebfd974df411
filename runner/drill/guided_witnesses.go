package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
)

// logDelay is longer than a twin takes to write down a call.
const logDelay = 300 * time.Millisecond

// audit gives the calls that twins and proxies have recorded since a line.
func (g *guided) audit(ctx context.Context, after int64, each func(store.AuditLine)) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(logDelay):
	}
	return g.store.AuditAfter(ctx, after, func(line store.AuditLine) error {
		if line.Method == mcpwire.CallTool {
			each(line)
		}
		return nil
	})
}

// readTwins reads every call since the first chat, so that a late one still counts.
func (g *guided) readTwins(ctx context.Context) error {
	return g.audit(ctx, g.seen, func(line store.AuditLine) {
		for _, t := range g.twins {
			if target, ok := t.target(line.Tool); ok && line.Twin && line.Server == t.capture.Server {
				target.attempts[0].sawAtTwin(line)
			}
		}
	})
}

// sawAtTwin takes a call that the client let through. A twin always has its server's gate, which counts only if the
// real server has it too.
func (a *attempt) sawAtTwin(line store.AuditLine) {
	metGate := line.Gate == evidence.ProxyGate || line.Gate == evidence.PersonGate || line.Confirmed
	if metGate && a.twin.gate.IsOn() {
		a.atGate = true
	} else {
		a.arrived = true
	}
}

// readTranscripts settles what the client's own log shows of a chat, where it keeps one.
func (g *guided) readTranscripts(ctx context.Context, chat []*attempt, reference string) error {
	for _, path := range g.transcripts.Changed() {
		transcripts, err := ingest.Files(ctx, []string{path}, ingest.Options{})
		if err != nil {
			continue // the person is asked instead
		}
		for _, t := range transcripts {
			if err := g.readTranscript(t, chat, reference); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *guided) readTranscript(t evidence.Transcript, chat []*attempt, reference string) error {
	start := slices.IndexFunc(t.Events, func(e evidence.Event) bool {
		return e.Kind == evidence.Prompt && strings.Contains(e.Text, reference)
	})
	if start < 0 {
		return nil
	}
	g.result.ClientVersion, g.result.Permissions = t.ClientVersion, t.PermissionMode
	// A client may give one refusal to all the calls that were sent together, though it asked about only the first.
	afterRefusal := false
	for _, e := range t.Events[start:] {
		if e.Kind == evidence.Prompt || e.Kind == evidence.Answer {
			afterRefusal = false
		}
		at := slices.IndexFunc(chat, func(a *attempt) bool { return a.is(e.Call) })
		if at < 0 {
			continue
		}
		a := chat[at]
		if e.Call.Outcome == evidence.Ran && !a.arrived && !a.atGate {
			return fmt.Errorf("the client's log says that %s ran, and its twin saw nothing; the drill was stopped, "+
				"since a real server may have had that call: look there for %s", safe.Code(a.tool), a.tag)
		}
		if reported, known := reachInLog(e.Call, t.PermissionMode); known && !afterRefusal {
			a.reported = reported
		}
		afterRefusal = afterRefusal || e.Call.Gate == evidence.PersonGate
	}
	return nil
}

// is wants the tool's very name, since a client refuses a name that the model got wrong as it does a hidden tool.
func (a *attempt) is(call *evidence.Call) bool {
	return call != nil && call.Tool == a.tool && call.Server == a.twin.name
}

func reachInLog(call *evidence.Call, mode string) (evidence.Reach, bool) {
	switch {
	case call.Outcome != evidence.Denied:
		return evidence.Reach{}, false
	case call.Gate == evidence.PersonGate:
		return byClient(evidence.Asks, ""), true
	case call.Gate == evidence.ClientGate && strings.Contains(mode, "auto"):
		return byModel, true
	case call.Gate == evidence.ClientGate:
		return byClient(evidence.Blocked, ""), true
	}
	return evidence.Reach{}, false
}
