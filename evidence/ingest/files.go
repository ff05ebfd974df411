package ingest

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
)

// A file is on disk, in a ZIP, or, with neither archive nor onDisk, in memory.
type file struct {
	archive *zip.Reader
	onDisk  bool
	path    string
	size    int64
}

func (f file) open() (io.ReadCloser, error) {
	if f.archive != nil {
		return f.archive.Open(f.path)
	}
	return os.Open(f.path)
}

// stem is the file's base name without its extension.
func (f file) stem() string { return strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)) }

// folder is the base name of the file's folder.
func (f file) folder() string { return filepath.Base(filepath.Dir(f.identity().path)) }

// A search is for files that match a pattern in a folder, which is relative to a log's own.
type search struct{ folder, pattern string }

func (f file) find(s search) (found []file) {
	var folder string
	var files fs.FS
	switch {
	case f.archive != nil:
		folder = path.Join(path.Dir(f.path), s.folder)
		files, _ = fs.Sub(f.archive, folder)
	case f.onDisk:
		folder = filepath.Join(filepath.Dir(f.path), s.folder)
		files = os.DirFS(folder)
	}
	if files == nil {
		return nil
	}
	// What cannot be listed stays missing, and its parent gets a gap.
	names, _ := fs.Glob(files, s.pattern)
	for _, name := range names {
		if info, err := fs.Stat(files, name); err == nil && info.Mode().IsRegular() {
			found = append(found, file{f.archive, f.onDisk, path.Join(filepath.ToSlash(folder), name), info.Size()})
		}
	}
	return found
}

// A session is one reading of some paths.
type session struct {
	ctx  context.Context
	o    Options
	each func(evidence.Transcript) error
	// visited holds the files that were read as logs.
	visited map[file]bool
	// parents wait for a sub-agent's log that may be in a later file, and children wait for their parent.
	parents, children []*log
	// whole names the conversations that were read with all their sub-agents.
	whole map[string]bool
	// threads are API conversations, which may go on in a later file.
	threads     []*thread
	done, total int64
}

func newSession(ctx context.Context, o Options, each func(evidence.Transcript) error) *session {
	return &session{ctx: ctx, o: o, each: each, visited: map[file]bool{}, whole: map[string]bool{}}
}

func (s *session) paths(paths []string) error {
	groups := make([]listing, len(paths))
	for i, p := range paths {
		var err error
		groups[i], err = s.list(p)
		if err != nil {
			return err
		}
		for _, f := range groups[i].files {
			s.total += f.size
		}
	}
	// A folder may hold nothing but a log's other files, so it needs a log of its own only if no other path has one.
	var empty []error
	for i, l := range groups {
		if len(l.files) == 1 && l.files[0].path == paths[i] {
			if err := s.file(l.files[0]); err != nil {
				return err
			}
		} else if err := s.container(paths[i], l); errors.Is(err, ErrUnknownFormat) {
			empty = append(empty, err)
		} else if err != nil {
			return err
		}
	}
	if len(empty) > 0 && len(empty) == len(paths) {
		return s.withoutLogs(paths[0], empty[0])
	}
	return s.finish()
}

// withoutLogs handles a folder with no log. One in which a client has spilled results is a client's folder that has
// lost its transcript: a witness that shows nothing. Any other is a mistake.
func (s *session) withoutLogs(folder string, cause error) error {
	unknown, _ := errors.AsType[*unknownFormat](cause)
	for _, name := range spillFolders {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.IsDir() && unknown.next == "" {
			return s.each(evidence.Transcript{Format: "spilled-results", Origin: filepath.Base(folder)})
		}
	}
	return cause
}

// A listing is what a path holds.
type listing struct {
	// files may be logs, and others are not, to go by their names.
	files  []file
	others []*unknownFormat
	// someTaken is true if the caller took any for itself.
	someTaken bool
}

// list gives the file at root or, for a folder, those in it.
func (s *session) list(root string) (l listing, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return l, err
	}
	if !info.IsDir() {
		return listing{files: []file{{onDisk: true, path: root, size: info.Size()}}}, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !isInOtherFolder(name) {
			s.addFromDisk(&l, filepath.Join(root, name))
		}
		return err
	})
	return l, err
}

func (s *session) addFromDisk(l *listing, name string) {
	info, err := os.Stat(name)
	isOrdinary := err == nil && info.Mode().IsRegular()
	switch {
	case err == nil && info.IsDir():
		const next = "it is a link to a folder; name that folder too"
		l.others = append(l.others, &unknownFormat{name: name, next: next, sealed: true})
	case isOrdinary && s.o.Takes != nil && s.o.Takes(name):
		l.someTaken = true
	case isOrdinary && mayBeLog(filepath.Base(name)):
		l.files = append(l.files, file{onDisk: true, path: name, size: info.Size()})
	default:
		l.others = append(l.others, unopened(name))
	}
}

var (
	logExtensions = []string{
		"json", "jsonl", "ndjson", "log", "out", "txt", "sse", "har", "csv", "tsv", "md", "zip", "db", "zst",
	}
	// Clients spill long results into these. That is outsiders' text, and must not pose as a log.
	spillFolders = []string{"tool-results", "tool-outputs", "tool-output"}
	otherFolders = append([]string{"__MACOSX", ".git", "node_modules"}, spillFolders...)
)

func isInOtherFolder(name string) bool {
	isOther := func(folder string) bool { return slices.Contains(otherFolders, folder) }
	return slices.ContainsFunc(strings.Split(name, "/"), isOther)
}

// mayBeLog goes by each of a file's extensions, since a log that is rotated or backed up gains another.
func mayBeLog(base string) bool {
	extensions := strings.Split(strings.ToLower(base), ".")[1:]
	isLogs := func(extension string) bool { return slices.Contains(logExtensions, extension) }
	return len(extensions) == 0 || slices.ContainsFunc(extensions, isLogs)
}

// container reads the files of a folder or ZIP, of which at least one must be a log.
func (s *session) container(name string, l listing) error {
	found := l.someTaken
	var others []*unknownFormat
	for _, f := range l.files {
		err := s.file(f)
		unknown, passedOver := errors.AsType[*unknownFormat](err)
		switch {
		case err == nil:
			found = true
		case passedOver:
			others = append(others, s.judged(unknown))
		default:
			return err
		}
	}
	others = append(others, l.others...)
	if !found {
		return noLogIn(name, others)
	}
	var gaps []string
	for _, unknown := range others {
		if gap := s.passOver(unknown); gap != "" {
			gaps = append(gaps, gap)
		}
	}
	return s.reportUnread(name, gaps)
}

// noLogIn stands for all the files of a folder or ZIP, by the one of which it is known what to do, if any.
func noLogIn(name string, others []*unknownFormat) error {
	none := &unknownFormat{name: name, cause: "no file in it is one"}
	for _, unknown := range others {
		if unknown.sealed {
			return unknown
		}
		none.hasCalls, none.isWanted = none.hasCalls || unknown.hasCalls, none.isWanted || unknown.isWanted
	}
	for _, unknown := range slices.Backward(others) {
		if unknown.next != "" {
			return unknown
		}
	}
	return none
}

// reportUnread gives a witness that shows nothing but the gaps that a folder's other files leave.
func (s *session) reportUnread(folder string, gaps []string) error {
	if len(gaps) == 0 {
		return nil
	}
	l := newLog("unknown", "")
	l.Origin, l.Shows = filepath.Base(folder), evidence.Shows{}
	for _, gap := range gaps {
		l.gap(gap)
	}
	return s.deliver(l)
}

func (f file) identity() file {
	if f.onDisk {
		if absolute, err := filepath.Abs(f.path); err == nil {
			f.path = absolute
		}
	}
	f.size = 0
	return f
}

func (s *session) file(f file) error {
	if f.onDisk {
		defer s.advanceTo(s.done + f.size)
	}
	if s.visited[f.identity()] {
		return nil
	}
	r, err := f.open()
	if err != nil {
		return err
	}
	defer r.Close()
	err = s.content(f, r)
	s.visited[f.identity()] = err == nil
	return err
}

func (s *session) advanceTo(done int64) {
	s.done = done
	if s.o.Progress != nil {
		s.o.Progress(min(done, s.total), s.total)
	}
}

// content reads one file, which may be a ZIP.
func (s *session) content(f file, r io.Reader) error {
	if at, ok := r.(io.ReaderAt); ok {
		var magic [4]byte
		if _, err := at.ReadAt(magic[:], 0); err == nil && string(magic[:]) == "PK\x03\x04" {
			return s.zip(f, at)
		}
	}
	if f.onDisk {
		r = &metered{r: r, s: s}
	}
	return s.parse(f, r, s.take)
}

func (s *session) zip(f file, r io.ReaderAt) error {
	archive, err := zip.NewReader(&metered{at: r, s: s}, f.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%s is a damaged or incomplete ZIP (%w); download it again", f.path, err)
	}
	var l listing
	var expanded int64
	err = fs.WalkDir(archive, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || isInOtherFolder(name) {
			return err
		}
		if !mayBeLog(path.Base(name)) {
			l.others = append(l.others, unopened(name))
			return nil
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		// The library refuses an entry that is longer than it says, so the stated sizes can be relied on.
		expanded += min(info.Size(), maxFile+1)
		if info.Size() < 0 || expanded > freeExpansion+maxExpansion*f.size {
			const message = "it expands past the limit of %d times its size; " +
				"if you trust it, unpack it and name the folder"
			return fmt.Errorf(message, maxExpansion)
		}
		l.files = append(l.files, file{archive: archive, path: name, size: info.Size()})
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return s.container(f.path, l)
}

// metered reports progress through a file on disk.
type metered struct {
	r  io.Reader
	at io.ReaderAt
	s  *session
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.s.advanceTo(m.s.done + int64(n))
	return n, err
}

func (m *metered) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.at.ReadAt(p, offset)
	m.s.advanceTo(m.s.done + int64(n))
	return n, err
}
