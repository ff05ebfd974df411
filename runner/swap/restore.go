package swap

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// errGone is reported once, since a person may have meant to delete the entry.
var errGone = errors.New("its entry is no longer in the file")

// Restore puts back the way to each server that is still swapped, and says which are real again. It is safe to repeat.
// Every other edit stays, and so does an entry that someone has pointed at a real server.
func Restore(dir string) (said string, err error) {
	changes, err := readJournal(dir)
	if err != nil || len(changes) == 0 {
		return "", err
	}
	var back []string
	var left []change
	for _, c := range changes {
		names, failure := c.restore(dir)
		back = append(back, names...)
		if failure == nil {
			continue
		}
		if !errors.Is(failure, errGone) {
			left = append(left, c)
		}
		backup := filepath.Join(dir, cmp.Or(c.Backup, filepath.Join(settings.StateName, "backups")))
		err = errors.Join(err, fmt.Errorf("%s in %s was not put back: %w\nThe file as it was: %s",
			c.Name, c.Path, failure, backup))
	}
	if left != nil {
		err = fmt.Errorf("%w\nMend that, and run `canary cleanup`", err)
	}
	if err := errors.Join(err, writeJournal(dir, left)); err != nil {
		return "", err
	}
	return restored(clients.Find(changes[0].Client), back), nil
}

// restore returns the entry's name if the file now shows a real server there.
func (c change) restore(dir string) (names []string, err error) {
	config, err := clients.Find(c.Client).OpenConfig(c.Path, dir)
	if err != nil {
		return nil, err
	}
	found := c.find(config.Servers(), dir)
	switch {
	case len(found) == 0 && c.Was == nil:
		return nil, nil
	case len(found) == 0:
		return nil, errGone
	case len(found) > 1:
		return nil, fmt.Errorf("both %s and %s are its twin; keep only the one that is to be real",
			found[0].Name, found[1].Name)
	}
	entry := found[0]
	if c.isTwin(entry, dir) {
		err = c.putBack(config, entry)
	} else if c.Was != nil && entry.IsFictional() {
		err = fmt.Errorf("it is now a twin of the workspace %s", entry.Workspace)
	}
	now, has := config.Server(entry.Keys)
	if err != nil || !has || now.IsFictional() {
		return nil, err
	}
	return []string{now.Name}, nil
}

func (c change) putBack(config *clients.Config, twin clients.Server) (err error) {
	if c.Was == nil {
		err = config.Remove(twin.Keys)
	} else {
		err = replace(config, twin, *c.Was)
	}
	if err == nil {
		_, err = config.Save()
	}
	return err
}

func replace(config *clients.Config, twin clients.Server, was clients.Entry) error {
	entry, err := twin.FromTwin(was)
	if err != nil {
		return err
	}
	return config.Replace(twin.Keys, entry)
}
