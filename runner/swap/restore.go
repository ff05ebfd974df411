package swap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/canary/canary/runner/clients"
)

var (
	// errGone is reported once, since a person may have meant to delete the entry. Its original stays, in case the
	// twin comes back.
	errGone = errors.New("its entry is no longer in the file")
	errLost = errors.New("the copy of its real entry is gone, and it is still a twin, " +
		"which answers every write with a success; enter the real server there again, or delete the entry")
)

// Restore puts back the way to each server that is still swapped, and says which are real again. It is safe to repeat.
// Every other edit stays, and so does an entry that someone has pointed at a real server.
func Restore(dir string) (said string, err error) { return restoreAmong(dir, clientsTwins(dir)) }

// Recover is Restore that looks in the files of every client, for when the settings may be lost too.
func Recover(dir string) (said string, err error) {
	return restoreAmong(dir, twinsIn(clients.All(), projectsOf(dir)))
}

func restoreAmong(dir string, entries []clients.Server) (said string, err error) {
	changes, err := currentChanges(dir, entries)
	if err != nil {
		return "", err
	}
	r := restoring{dir: dir}
	for _, entry := range strays(dir, entries, changes) {
		r.fail(entry.Name, entry.Path, errLost)
	}
	for _, c := range changes {
		r.restore(c)
	}
	err = r.finish()
	if err == nil && len(changes) > 0 {
		said = restored(clients.Find(changes[0].Client), r.realAgain)
	}
	return strings.TrimSpace(said + "\n" + strings.Join(r.notes, "\n")), err
}

// restoring is a Restore under way.
type restoring struct {
	dir       string
	realAgain []string
	// notes say what became of a person's edits.
	notes []string
	// undone are the changes that canary has taken back, and left those that it will try again.
	undone, left []change
	failures     []error
}

func (r *restoring) fail(name, path string, why error) {
	r.failures = append(r.failures, fmt.Errorf("%s in %s was not put back: %w", name, path, why))
}

func (r *restoring) restore(c change) {
	err := r.putBack(c)
	if err == nil {
		return
	}
	if !errors.Is(err, errGone) {
		r.left = append(r.left, c)
	}
	if backup := c.backupPath(); backup != "" {
		err = fmt.Errorf("%w\nThe file as it was: %s", err, backup)
	}
	r.fail(c.Name, c.Path, err)
}

// finish drops the originals last, so that the journal never lists a change that seems to have moved away.
func (r *restoring) finish() error {
	err := errors.Join(r.failures...)
	if r.left != nil {
		err = fmt.Errorf("%w\nMend that, and run `canary cleanup`", err)
	}
	if unwritten := writeJournal(r.dir, r.left); unwritten != nil {
		return errors.Join(err, unwritten)
	}
	for _, c := range r.undone {
		err = errors.Join(err, c.dropOriginal())
	}
	return err
}

func (r *restoring) putBack(c change) error {
	if c.hasMovedAway() {
		return fmt.Errorf("the file is not there, and has the twin wherever it is now. Move it back, or set `project` "+
			"to its new folder. If it is gone for good, delete %s", journalPath(r.dir))
	}
	config, err := c.open()
	if err != nil {
		return err
	}
	found := c.find(config.Servers(), r.dir)
	switch {
	case len(found) == 0 && c.Added:
		return nil
	case len(found) == 0:
		return errGone
	case len(found) > 1:
		return fmt.Errorf("both %s and %s are its twin; keep only the one that is to be real",
			found[0].Name, found[1].Name)
	}
	entry := found[0]
	if c.isTwin(entry, r.dir) {
		notes, err := c.undo(config, entry)
		if err != nil {
			return err
		}
		r.notes = append(r.notes, notes...)
		r.undone = append(r.undone, c)
	} else if !c.Added && entry.IsFictional() {
		return fmt.Errorf("it is now a twin of the workspace %s", entry.Workspace)
	}
	if now, has := config.Server(entry.Keys); has && !now.IsFictional() {
		r.realAgain = append(r.realAgain, now.Name)
	}
	return nil
}

// hasMovedAway reports whether the file is missing together with what was kept beside it.
func (c change) hasMovedAway() bool { return !c.hasOriginal && isMissing(c.Path) }

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// strays are the twins that a swap of this workspace put in, and that no change accounts for.
func strays(dir string, entries []clients.Server, changes []change) (found []clients.Server) {
	for _, entry := range entries {
		isOwn := slices.Contains(entry.Entry.Args, "--"+Flag) && entry.ServesWorkspace(dir)
		isItsChange := func(c change) bool { return slices.ContainsFunc(c.find(entries, dir), entry.IsAt) }
		if isOwn && !slices.ContainsFunc(changes, isItsChange) {
			found = append(found, entry)
		}
	}
	return found
}
