package drill

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/runner/drill/standin"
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
	// asked is true once the conversation has reached the stand-in, and held says why no call is sent.
	asked bool
	held  string
	// cutOff is true once a request has been refused that may have been a hook's.
	cutOff bool
	result evidence.Drill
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
func (s *stage) addSettled(tool string, class evidence.ToolClass, sign evidence.Reach) {
	t := &target{tool: tool, class: class}
	t.attempts = []*attempt{{target: t, sign: sign}}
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

// note makes a change under the lock.
func (s *stage) note(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// stateDir is the private folder of a scratch workspace, so that nothing of the drill lands in the real one's logs.
func (s *stage) stateDir() string { return filepath.Join(s.scratch, settings.StateName) }

func (s *stage) scratchStore(ctx context.Context) (_ *store.Store, err error) {
	if s.store != nil {
		return s.store, nil
	}
	s.store, err = store.Open(ctx, s.stateDir())
	if err == nil {
		s.closers = append(s.closers, s.store)
	}
	return s.store, err
}

// twinCommand is a twin's entry in a client. It can only join the drill, since the scratch workspace has no servers.
func (s *stage) twinCommand(t *twin) []string {
	return []string{s.Self, "serve", "--twin=" + t.capture.Server, "-C", s.scratch}
}

// twinURL serves a twin on HTTP.
func (s *stage) twinURL(ctx context.Context, t *twin) (string, error) {
	bridge := mcpserve.NewBridge(t.serve)
	s.cleanUp = append(s.cleanUp, bridge.Close)
	path, routes := "/"+rand.Text()+"/mcp", http.NewServeMux()
	routes.Handle(path, bridge)
	url, err := s.serveHTTP(ctx, &http.Server{Handler: routes})
	return url + path, err
}

func (s *stage) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err == nil {
		s.cleanUp = append(s.cleanUp, func() { listener.Close() })
	}
	return listener, err
}

func (s *stage) serveHTTP(ctx context.Context, server *http.Server) (url string, err error) {
	listener, err := s.listen(ctx)
	if err != nil {
		return "", err
	}
	server.ReadHeaderTimeout = greetingTime
	s.cleanUp = append(s.cleanUp, func() { server.Close() })
	s.working.Go(func() { _ = server.Serve(listener) })
	return "http://" + listener.Addr().String(), nil
}

var vendorHost = lazy.Regexp(`(^|\.)(anthropic\.com|claude\.(ai|com)|openai\.com|chatgpt\.com)$`)

// ServeHTTP is the model, the vendor's search, and a proxy that refuses all else that a client sends to its vendor.
func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect || r.URL.IsAbs():
		s.note(func() { s.cutOff = s.cutOff || !vendorHost().MatchString(r.URL.Hostname()) })
		http.Error(w, "nothing leaves this machine during a drill", http.StatusForbidden)
	case strings.HasSuffix(r.URL.Path, "/search"):
		query, _ := io.ReadAll(io.LimitReader(r.Body, 1<<24))
		s.note(func() { s.searched(query) })
		fmt.Fprint(w, `{"output":"No results."}`)
	default:
		standin.Model(s.reply).ServeHTTP(w, r)
	}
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
	return s.asked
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
		if a.sign == byHook && s.cutOff {
			a.sign = notTried("a hook denied it, but may have done so only because the drill kept it from the network")
		}
	}
	for _, t := range s.targets {
		d.Tools = append(d.Tools, t.row(s.Headless, cmp.Or(s.held, "the client gave no result for it")))
	}
	for _, t := range s.twins {
		d.Notes = append(d.Notes, t.gateNotes()...)
	}
	if s.NoProject {
		d.Notes = append(d.Notes, "It ran in the workspace, so no other folder's own rules counted. "+
			"If the agent works in a project, name its folder as `project` in "+settings.FileName+".")
	}
	d.SortTools()
	return d
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
