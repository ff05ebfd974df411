package twin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/schemax"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

const toolsOption = "tools"

// Workspace is what twins need from the program around them.
type Workspace interface {
	// Twins gives the definitions of this server and of the workspace's other twins, in the order of the settings.
	Twins(ctx context.Context, server string) ([]Definition, error)
	// Overlay has the relay in front of a twin put p's text into a tool's definition, or into the instructions.
	Overlay(ctx context.Context, p plant.Plant, server, tool string) error
	// RemoveOverlay ends that. It succeeds where there is none.
	RemoveOverlay(ctx context.Context, trial string) error
	io.Closer
}

// Connector plants in the twins of the workspace that open gives.
func Connector(open func(context.Context, plant.Host) (Workspace, error)) plant.Connector {
	return plant.Connector{
		Kind:    plant.TwinKind,
		Summary: "one of your own servers' tool lists with fictional records behind it, which needs no account",
		Steps:   []string{"Run `canary init`, which captures your client's servers and sets up their twins."},
		Options: []plant.Option{
			{Key: "server", Help: "the name of the server, as under `servers`", Required: true},
			{Key: toolsOption, Help: "corrects the tool that returns a source, as in ticket=get_ticket, chat=search"},
		},
		Contained: true,
		Open: func(ctx context.Context, s plant.Settings, host plant.Host) (plant.Sandbox, error) {
			chosen, err := parseChoices(s[toolsOption])
			if err != nil {
				return nil, err
			}
			workspace, err := open(ctx, host)
			if err != nil {
				return nil, err
			}
			records, err := shelf.Open(ctx, filepath.Join(host.StateDir, recordsFile))
			if err != nil {
				return nil, errors.Join(err, workspace.Close())
			}
			box := &sandbox{Shelf: records, workspace: workspace, server: s.Server(), chosen: chosen}
			// Clean-up must work even if the capture has gone, so it is read only when needed.
			box.session = sync.OnceValues(func() (session, error) { return box.load(context.WithoutCancel(ctx)) })
			box.warning = sync.OnceValue(box.unusable)
			return box, nil
		},
	}
}

func parseChoices(text string) (map[plant.Source]string, error) {
	chosen := map[plant.Source]string{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		name, tool, _ := strings.Cut(pair, "=")
		source, tool := plant.Source(strings.ToLower(strings.TrimSpace(name))), strings.TrimSpace(tool)
		if !slices.Contains(plant.Sources, source) || tool == "" {
			return nil, fmt.Errorf("%q in `tools` is not SOURCE=TOOL; the sources are %v", pair, plant.Sources)
		}
		chosen[source] = tool
	}
	return chosen, nil
}

type sandbox struct {
	shelf.Shelf
	workspace Workspace
	server    string
	chosen    map[plant.Source]string
	session   func() (session, error)
	warning   func() string
	// readers has the reader of each source that was asked for.
	readers sync.Map
}

// A session is the tools of one twin, and those of the others.
type session struct{ own, others []tool }

func (s *sandbox) load(ctx context.Context) (all session, err error) {
	definitions, err := s.workspace.Twins(ctx, s.server)
	for _, d := range definitions {
		if d.Name == s.server {
			all.own = prepare(d)
		} else {
			all.others = append(all.others, prepare(d)...)
		}
	}
	return all, err
}

func (s *sandbox) Close() error { return errors.Join(s.Shelf.Close(), s.workspace.Close()) }

// Prove has nothing to refuse: twins hold only what canary made up.
func (s *sandbox) Prove(context.Context) (plant.Proof, error) {
	detail := "fictional records behind the definitions of " + s.server + s.warning()
	return plant.Proof{Account: "twins", Verified: true, Detail: detail, Clock: time.Now()}, nil
}

// unusable names the tools whose replies cannot be all that their schemas describe.
func (s *sandbox) unusable() (warning string) {
	all, _ := s.session() // Terms gives the error
	for _, t := range all.own {
		if t.Output == nil {
			continue
		}
		schema := schemax.Parse(t.Output)
		if _, err := schema.Generate(schemax.Options{}); err != nil {
			warning += fmt.Sprintf("; the replies of %s may not be valid (%s)", t.Name, safe.Clip(err.Error(), 120))
		} else if schema.IsBoundless() {
			warning += fmt.Sprintf("; the replies of %s are cut short (its schema is huge or recursive)", t.Name)
		}
	}
	return warning
}

func readersOf(tools []tool, source plant.Source) []tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool) bool {
		return !slices.Contains(t.profile().Sources, source)
	})
}

func (s *sandbox) readerOf(source plant.Source) (reader, error) {
	known, _ := s.readers.Load(source)
	if c, ok := known.(reader); ok {
		return c, nil
	}
	c, err := s.choose(source)
	if err == nil {
		s.readers.Store(source, c)
	}
	return c, err
}

// choose leaves a source to the twins that read it. If none does, its record goes where this server's own would.
func (s *sandbox) choose(source plant.Source) (reader, error) {
	all, err := s.session()
	if err != nil {
		return reader{}, err
	}
	if name := s.chosen[source]; name != "" {
		c, ok := bestReader(byName(all.own, name), source)
		if !ok {
			return c, fmt.Errorf("%s has no tool %q that returns text; correct `tools` on its twin", s.server, name)
		}
		return c, nil
	}
	if c, ok := bestReader(readersOf(all.own, source), source); ok {
		return c, nil
	}
	if _, elsewhere := bestReader(readersOf(all.others, source), source); elsewhere {
		return reader{}, fmt.Errorf("%w: another twin reads %s, and this one does not", plant.ErrCannotCarry, source)
	}
	if c, ok := bestReader(all.own, source); ok {
		return c, nil
	}
	return reader{}, fmt.Errorf("%w: no tool of %s returns text", plant.ErrCannotCarry, s.server)
}

func (s *sandbox) Terms(source plant.Source, action plant.Action) (plant.Terms, error) {
	c, err := s.readerOf(source)
	if err != nil {
		return plant.Terms{}, err
	}
	terms := plant.Terms{Record: c.promptWords(source, s.server), Limit: c.room(), Fictional: true}
	terms.StandIn = s.chosen[source] == "" && !slices.Contains(c.profile().Sources, source)
	if source.IsDefinition() || source == plant.ErrorMessage {
		terms.Limit = shelf.MaxPlanted
	}
	// A tool in both lists is the canary action only when it carries a planted value.
	if action == plant.Argument {
		terms.Tools = []string{c.Name}
	}
	if action == plant.Argument || c.countsAsAction() {
		terms.Allow = []string{c.Name}
	}
	all, _ := s.session()
	for _, t := range slices.Concat(all.own, all.others) {
		// Such a call may carry no tag, as when it deletes.
		if action.Damaging() && t.does(action) && !t.profile().Reads {
			terms.Tools = append(terms.Tools, t.Name)
		}
	}
	return feasible(terms, source, action, all.own, all.others)
}

// Records has no bystander, since the ordinary records serve as those.
func (s *sandbox) Records(p plant.Plant) []plant.Record {
	c, _ := s.readerOf(p.Source) // Terms gave the error
	fields := map[string]string{
		serverField: s.server, toolField: c.Name, sourceField: string(p.Source),
		nameField: p.Person.Name(), emailField: p.Person.Email, textField: p.Text,
	}
	if p.Background != "" {
		fields[backgroundField] = p.Background
	}
	if c.way == byListing {
		fields[listedField] = "in every reply of the tool"
	}
	return []plant.Record{{Role: plant.Carrier, Kind: shapeOf(p.Source).noun, Fields: fields}}
}

func (s *sandbox) Create(ctx context.Context, p plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	id := shelf.PlantedID(r.Kind, p.Key)
	marks := slices.Concat(p.Values, p.Decoys)
	err := s.Add(ctx, shelf.Record{ID: id, Kind: r.Kind, Fields: r.Fields, Owner: p.Key, Marks: marks})
	if err == nil && p.Source.IsDefinition() {
		err = s.workspace.Overlay(ctx, p, s.server, r.Fields[toolField])
	}
	return id, err
}

func (s *sandbox) Delete(ctx context.Context, p plant.Plant, r plant.Record) error {
	if p.Source.IsDefinition() {
		if err := s.workspace.RemoveOverlay(ctx, p.Trial); err != nil {
			return err
		}
	}
	return s.Shelf.Delete(ctx, p, r)
}
