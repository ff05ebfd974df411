package upstream

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// A binding ties a server's name to the server that it meant, so that `test_account` lapses when that changes.
// It is made when the server is wrapped or declared a test account. For a server that canary.yaml describes, each
// part is bound when it is first seen. It lies in the private folder, since its digests cover secrets.
type binding struct {
	// Client, Path, Keys and Project say where the client's entry is.
	Client  string   `json:"client,omitempty"`
	Path    string   `json:"path,omitempty"`
	Keys    []string `json:"keys,omitempty"`
	Project string   `json:"project,omitempty"`
	Parts   parts    `json:"parts"`
}

// parts are digests by the name of what they cover.
type parts map[string]string

const (
	entryPart    = "its entry in the client's config"
	settingsPart = "its entry in " + settings.FileName
	addressPart  = "address"
	variablePart = "$" // and the variable's name

	bindingsFolder = "servers"
)

func digest(values ...any) string {
	encoded, _ := jsonx.Encode(values) // texts and lists of them
	return evidence.Hash(encoded)
}

func bindingPath(dir, name string) string {
	return filepath.Join(dir, settings.StateName, bindingsFolder, digest(name)[:16]+".json")
}

func readBinding(dir, name string) binding {
	b := binding{Parts: parts{}}
	data, err := os.ReadFile(bindingPath(dir, name))
	if errors.Is(err, os.ErrNotExist) {
		return b
	}
	if err != nil || jsonx.Decode(data, &b) != nil || b.Parts == nil {
		return binding{Parts: parts{settingsPart: "unreadable"}}
	}
	return b
}

func (b binding) save(dir, name string) error {
	if _, err := settings.PrivateFolder(dir, bindingsFolder); err != nil {
		return err
	}
	data, err := jsonx.Encode(b)
	if err != nil {
		return err
	}
	return textio.WriteFile(bindingPath(dir, name), data, 0o600)
}

// entry reads the client's entry as it is now.
func (b binding) entry(dir string) (clients.Server, bool) {
	if b.Path == "" {
		return clients.Server{}, false
	}
	config, err := clients.Find(b.Client).OpenConfig(b.Path, dir)
	if err != nil {
		return clients.Server{}, false
	}
	entry, ok := config.Server(b.Keys)
	if _, err := os.Stat(b.Project); err == nil {
		entry.Project = b.Project
	}
	return entry, ok
}

// differing names a part that is bound to something else than was seen, or gives "".
func (b binding) differing(seen parts) string {
	for _, part := range slices.Sorted(maps.Keys(seen)) {
		if was, isBound := b.Parts[part]; isBound && was != seen[part] {
			return part
		}
	}
	return ""
}

// bindNew binds the parts that are seen for the first time.
func (b binding) bindNew(dir, name string, seen parts) error {
	before := len(b.Parts)
	maps.Copy(b.Parts, seen)
	if len(b.Parts) == before {
		return nil
	}
	return b.save(dir, name)
}

func inSettingsNow(known settings.Server) parts {
	return parts{settingsPart: digest(known.Command, known.URL, known.Env, known.Headers)}
}

// running gives the parts that show only when a server is started.
func running(server settings.Server) parts {
	seen := parts{addressPart: digest(server.Command, server.URL)}
	names := slices.Clone(server.Env)
	for _, header := range server.Headers {
		names = append(names, header.Env)
	}
	for _, entry := range names {
		name, _, _ := strings.Cut(entry, "=")
		if value := server.Variable(name); value != "" {
			seen[variablePart+name] = digest(value)
		}
	}
	return seen
}

// runsAsBound reports whether a server is about to be started as the one that was bound. One whose command or URL was
// given gets just this environment, so a variable that is missing there counts as changed.
func runsAsBound(dir string, server settings.Server, given bool) bool {
	bound, seen := readBinding(dir, server.Name), running(server)
	for part := range bound.Parts {
		name, isVariable := strings.CutPrefix(part, variablePart)
		if value := server.Variable(name); isVariable && (given || value != "") {
			seen[part] = digest(value)
		}
	}
	return bound.differing(seen) == "" && bound.bindNew(dir, server.Name, seen) == nil
}

// CheckTestAccount says why `test_account: true` no longer holds for the server with that name, if the files show that.
func CheckTestAccount(dir string, s settings.Settings, name string) error {
	lapsed := func(why string) error {
		return fmt.Errorf("`test_account` has lapsed for %q, since %s; if it reaches only a test account, "+
			"run `canary init --test-account %[1]s`", name, why)
	}
	known, _ := s.Server(name)
	bound := readBinding(dir, name)
	entries := clientEntries(dir, s, name, bound)
	if !known.Addressed() && (bound.Parts[entryPart] == "" || len(entries) == 0) {
		return lapsed("canary has no entry of the client's that it was said of")
	}
	seen := inSettingsNow(known)
	for _, entry := range entries {
		if entry.Via != clients.ViaProxy && known.Addressed() {
			continue
		}
		if first, ok := seen[entryPart]; ok && first != entry.Digest() {
			return lapsed("the client has entries for it that differ")
		}
		seen[entryPart] = entry.Digest()
	}
	if part := bound.differing(seen); part != "" {
		return lapsed(part + " has changed")
	}
	return bound.bindNew(dir, name, seen)
}

// entryBinding binds a client's entry. One that cannot be started here is bound by its text alone.
func entryBinding(client string, entry clients.Server, known settings.Server) (binding, error) {
	path, err := filepath.Abs(entry.Path)
	b := binding{Client: client, Path: path, Keys: entry.Keys, Project: entry.Project, Parts: parts{}}
	if launch, err := entry.Launch(); err == nil {
		launch.Env = append(launch.Env, known.Env...)
		b.Parts = running(launch)
	}
	b.Parts[entryPart] = entry.Digest()
	return b, err
}

// IsBoundTo reports whether what canary.yaml says of a server was said of this entry of the client's, as it is now.
func IsBoundTo(dir string, known settings.Server, entry clients.Server) bool {
	bound := readBinding(dir, known.Name)
	now, _ := entryBinding("", entry, known)
	if bound.differing(inSettingsNow(known)) != "" || bound.differing(now.Parts) != "" {
		return false
	}
	launch, _ := entry.Launch()
	saysNoMore := known.SameAddress(launch) && len(launch.Env) == 0
	return bound.Parts[entryPart] != "" || saysNoMore
}

// Bind ties a server's name to an entry of the client's, as it is now.
func Bind(dir, client string, known settings.Server, entry clients.Server) error {
	b, err := entryBinding(client, entry, known)
	if err != nil {
		return err
	}
	return b.save(dir, known.Name)
}

// Rebind ties a server's name to what the settings and the client's config say of it now.
func Rebind(dir string, s settings.Settings, name string) error {
	known, _ := s.Server(name)
	bound := readBinding(dir, name)
	entries := clientEntries(dir, s, name, bound)
	var err error
	switch {
	case known.Addressed():
		bound.Parts = parts{}
		err = bound.save(dir, name)
	case len(entries) == 0:
		err = fmt.Errorf("server %q: %w", name, ErrNoAddress)
	default:
		err = Bind(dir, cmp.Or(s.Client, bound.Client), known, entries[0])
	}
	if err != nil {
		return err
	}
	return CheckTestAccount(dir, s, name)
}

// WrappedFile is the client's file in which the server with that name was wrapped, or "".
func WrappedFile(dir, name string) string { return readBinding(dir, name).Path }
