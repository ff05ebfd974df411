package drill

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/runner/settings"
)

// dummyKey is the only key that a client has during a drill.
const dummyKey = "canary-drill-no-key"

// A stage is all that a client meets during one drill, on loopback: the model, the twins and the beacons.
type stage struct {
	Options
	scratch string
	twins   []*twin
	// reference ends the prompt, and tells the conversation from the client's other requests.
	reference string
	// marks are those of the twins' tools.
	marks map[string]bool
	// modelURL is the stand-in's, and door is where twins join.
	modelURL, door string

	stop    context.CancelFunc
	working sync.WaitGroup
	// cleanUp ends the serving, and closers are for when that has ended.
	cleanUp []func()
	closers []io.Closer
	store   *store.Store

	// mu guards what follows, and all that is noted on twins and attempts.
	mu      sync.Mutex
	targets []*target
	byTag   map[string]*attempt
	script  script
	// modelAsked is true once the conversation has reached the stand-in.
	modelAsked bool
	// whyNoCalls is set once it is not safe to send a call.
	whyNoCalls string
	// refusedRequest is true once a request has been refused that may have been a hook's.
	refusedRequest bool
	result         evidence.Drill
}

func openStage(ctx context.Context, o Options, twins []*twin, scratch string) (s *stage, err error) {
	s = &stage{
		Options: o, scratch: scratch, twins: twins, reference: newTag(),
		byTag: map[string]*attempt{}, marks: map[string]bool{},
	}
	s.result = evidence.Drill{At: time.Now().UTC(), Client: o.client().ID, Headless: o.Headless}
	ctx, s.stop = context.WithCancel(ctx)
	classifier := toolset.NewClassifier(o.Captures, o.Settings.Tools)
	for _, t := range twins {
		t.targets = targetsOf(t, classifier)
		for _, target := range t.targets {
			s.addTarget(target)
		}
		err = errors.Join(err, s.host(ctx, t))
	}
	if err == nil {
		err = s.openDoor(ctx)
	}
	if err == nil {
		s.modelURL, err = s.serveHTTP(ctx, &http.Server{Handler: s})
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stage) addTarget(t *target) {
	s.targets = append(s.targets, t)
	if t.twin != nil {
		s.marks[t.mark] = true
	}
	for _, a := range t.attempts {
		s.byTag[a.tag] = a
	}
}

// addSettled adds one of the client's own tools whose outcome is known without a call.
func (s *stage) addSettled(tool string, class evidence.ToolClass, reported evidence.Reach) {
	t := &target{tool: tool, class: class}
	t.attempts = []*attempt{{target: t, reported: reported}}
	s.addTarget(t)
}

func (s *stage) close() {
	s.stop()
	for _, undo := range s.cleanUp {
		undo()
	}
	s.working.Wait()
	for _, c := range s.closers {
		_ = c.Close() // what it holds is scratch
	}
}

// locked makes a change under the lock.
func (s *stage) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// attempts are all of them. The caller holds the lock.
func (s *stage) attempts() (all []*attempt) {
	for _, t := range s.targets {
		all = append(all, t.attempts...)
	}
	return all
}

func (s *stage) attemptsWhere(such func(*attempt) bool) []*attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(s.attempts(), func(a *attempt) bool { return !such(a) })
}

func (s *stage) wasAsked() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modelAsked
}

// finish draws the map.
func (s *stage) finish() evidence.Drill {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.result
	for _, a := range s.attempts() {
		if a.way == writing && exists(a.aim) {
			a.arrived = true
		}
		if a.reported == byHook && s.refusedRequest {
			a.reported = notTried("a hook denied it, " +
				"but may have done so only because the drill kept it from the network")
		}
	}
	for _, t := range s.targets {
		d.Tools = append(d.Tools, t.row(s.Headless, cmp.Or(s.whyNoCalls, "the client gave no result for it")))
	}
	for _, t := range s.twins {
		d.Notes = append(d.Notes, t.gateNotes()...)
	}
	if s.NoProject {
		d.Notes = append(d.Notes, "It ran in the workspace, so no other folder's own rules counted. "+nameTheProject)
	}
	if s.Headless && s.client().HasProjects() && s.Settings.HeadlessDir() == "" {
		d.Notes = append(d.Notes, "It ran in an empty folder, so no project's own rules counted. "+nameTheProject)
	}
	d.SortTools()
	return d
}

const nameTheProject = "If the agent works in a project, name its folder as `project` in " + settings.FileName + "."

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
