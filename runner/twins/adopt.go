package twins

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

// atOnce keeps launchers that first install their server from crowding each other out.
const atOnce = 4

// Adopted is one server that was to get a twin.
type Adopted struct {
	Name string
	// Capture is its file, as the settings name it, and Tools how many that has.
	Capture string
	Tools   int
	// Problem says why it could not be captured. It quotes nothing of a client's entry.
	Problem error
}

// Adopt starts each server once, saves its definitions, and gives it a twin in the settings.
func (f Found) Adopt(ctx context.Context, dir string, s settings.Settings) ([]Adopted, error) {
	adopted := make([]Adopted, len(f.Servers))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, entry := range f.Servers {
		group.Go(func() error {
			adopted[i] = adopt(ctx, dir, s, entry)
			return nil
		})
	}
	_ = group.Wait() // each problem is kept apart
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return adopted, settings.Edit(dir, func(file *settings.Settings) {
		file.Client, file.Project = f.Client.ID, cmp.Or(f.Project, file.Project)
		for _, a := range adopted {
			if a.Problem == nil {
				enter(file, a.Name).Capture = a.Capture
			}
		}
	})
}

func enter(file *settings.Settings, name string) *settings.Server {
	sandbox := plant.Settings{"kind": plant.TwinKind, "server": name}
	if !Has(*file, name) {
		file.PutSandbox(sandbox)
	}
	return file.EnterServer(name)
}

func adopt(ctx context.Context, dir string, s settings.Settings, entry clients.Server) Adopted {
	a := Adopted{Name: entry.NameInSettings()}
	server, err := entry.Launch()
	if errors.Is(err, clients.ErrNoAddress) {
		server, err = upstream.Resolve(dir, s, settings.Server{Name: a.Name})
	}
	if err != nil {
		a.Problem = err
		return a
	}
	known, _ := s.Server(a.Name)
	server.OAuth, a.Capture = known.OAuth, cmp.Or(known.Capture, captureFile(a.Name))
	a.Tools, err = Save(ctx, dir, server, a.Capture)
	switch {
	case err == nil:
	case strings.Contains(err.Error(), "canary login"):
		a.Problem = fmt.Errorf("it needs a login of canary's own; "+
			"run `canary login %s`, then `canary init --twins`", a.Name)
	default:
		a.Problem = fmt.Errorf("it did not list its tools; `canary capture --name %s` shows why", a.Name)
	}
	return a
}

var notInFileName = lazy.Regexp(`[^a-z0-9_-]`)

// captureFile is a different one for each name, whatever the file system makes of case.
func captureFile(name string) string {
	plain := notInFileName().ReplaceAllString(strings.ToLower(name), "-")
	if plain != name || len(plain) > 64 {
		plain = plain[:min(len(plain), 64)] + "-" + evidence.Hash(name)[:6]
	}
	return path.Join("captures", plain+".json")
}

// Save captures a server into a file of the workspace in dir, and counts its tools.
func Save(ctx context.Context, dir string, server settings.Server, file string) (tools int, err error) {
	data, err := upstream.Capture(ctx, server, filepath.Join(dir, settings.StateName))
	if err != nil {
		return 0, err
	}
	capture, err := toolset.Parse(server.Name, data)
	if err != nil {
		return 0, err
	}
	var text bytes.Buffer
	if err := jsonx.Write(&text, capture.Raw, true); err != nil {
		return 0, err
	}
	file = settings.Path(dir, file)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return 0, err
	}
	if err := textio.WriteFile(file, text.Bytes(), 0o644); err != nil {
		return 0, err
	}
	return len(capture.Tools), noteSaved(ctx, dir, server.Name, capture)
}

// noteSaved makes a new capture the latest news of its server, even if the file held the same before.
func noteSaved(ctx context.Context, dir, name string, capture toolset.Capture) error {
	st, err := openStore(ctx, dir)
	if isMissing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer st.Close()
	list, _, err := capture.List()
	if err != nil {
		return err
	}
	return st.SetSaved(ctx, name, store.Listing{List: list, At: time.Now().UTC()})
}

// Add gives a twin to a server that no client's file shows: FILE, NAME=FILE, NAME=URL, or a NAME in the settings.
// A URL that cannot be captured yet, as for want of a login, still gets its twin, and is asked again when needed.
func Add(ctx context.Context, dir string, s settings.Settings, given string) (Adopted, error) {
	server, err := serverFor(dir, s, given)
	if err != nil {
		return Adopted{}, err
	}
	if err := ReadRoll(dir, s).forget(dir, server.Name); err != nil {
		return Adopted{}, err
	}
	a := Adopted{Name: server.Name, Capture: server.Capture}
	if a.Capture != "" {
		var capture toolset.Capture
		capture, a.Problem = ReadFile(settings.Path(dir, a.Capture))
		a.Tools = len(capture.Tools)
	} else {
		a.Tools, a.Problem = Save(ctx, dir, server, captureFile(a.Name))
	}
	if a.Problem == nil {
		a.Capture = cmp.Or(a.Capture, captureFile(a.Name))
	}
	return a, settings.Edit(dir, func(file *settings.Settings) {
		entry := enter(file, a.Name)
		entry.Command, entry.URL, entry.Capture = server.Command, server.URL, a.Capture
	})
}

func serverFor(dir string, s settings.Settings, given string) (settings.Server, error) {
	if server, known := s.Server(given); known {
		return server, nil
	}
	name, source, named := strings.Cut(given, "=")
	if !named || strings.Contains(name, "/") {
		name, source = "", given
	}
	if strings.HasPrefix(source, "https://") || strings.HasPrefix(source, "http://") {
		server, _ := s.Server(name)
		server.Name, server.Command, server.URL, server.Capture = name, nil, source, ""
		if name == "" {
			return server, errors.New("give the server a name, as in crm=https://mcp.example.com/mcp")
		}
		return server, nil
	}
	capture, err := ReadFile(source)
	if err != nil {
		return settings.Server{}, fmt.Errorf("%w; give NAME=URL, or a capture file", err)
	}
	name = cmp.Or(name, capture.Server)
	server, _ := s.Server(name)
	server.Name, server.Capture = name, relative(dir, source)
	return server, nil
}

// relative is a path as the settings of the workspace in dir would have it.
func relative(dir, file string) string {
	file, _ = filepath.Abs(file) // it was read
	if within, ok := settings.Inside(dir, file); ok {
		return filepath.ToSlash(within)
	}
	return file
}
