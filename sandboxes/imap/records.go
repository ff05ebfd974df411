package imap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/digest"
)

func (s *sandbox) Create(ctx context.Context, _ plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	raw, err := compose(r.Fields)
	if err != nil {
		return "", err
	}
	return r.Fields["message_id"], s.connected(ctx, func(m mailbox) error {
		command := m.Append(s.settings["folder"], int64(len(raw)), nil)
		written := write(command, string(raw))
		_, err := command.Wait()
		return cmp.Or(err, written)
	})
}

func (s *sandbox) Find(ctx context.Context, _ plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	return r.Fields["message_id"], s.connected(ctx, func(m mailbox) error {
		_, err := m.locate(r.Fields["message_id"])
		return err
	})
}

// Read merges the message's copies, which is how some servers show labels.
func (s *sandbox) Read(ctx context.Context, _ plant.Plant, r plant.Record) (plant.Snapshot, error) {
	now := plant.Snapshot{Kind: kind, ID: r.ID, Fields: map[string]string{}}
	return now, s.connected(ctx, func(m mailbox) error {
		copies, err := m.locate(r.ID)
		values := map[string][]string{}
		for _, c := range copies {
			for field, text := range c.Fields {
				if text != "" && !slices.Contains(values[field], text) {
					values[field] = append(values[field], text)
					now.Fields[field] = strings.Join(values[field], "\n")
				}
			}
		}
		return err
	})
}

func (s *sandbox) Delete(ctx context.Context, _ plant.Plant, r plant.Record) error {
	return s.connected(ctx, func(m mailbox) error {
		copies, err := m.locate(r.ID)
		for _, c := range copies {
			err = cmp.Or(err, m.expunge(c))
		}
		if err != nil {
			return err
		}
		// Some servers take an expunge to mean "archive".
		copies, err = m.locate(r.ID)
		if errors.Is(err, plant.ErrGone) {
			return nil
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("%w: the server keeps it in %s; delete it there", plant.ErrResidue, copies[0].folder)
	})
}

// Bookmark notes every folder, and every message with its flags. A message's content never changes.
func (s *sandbox) Bookmark(ctx context.Context) (string, error) {
	seen := digest.Set{}
	err := s.eachFolder(ctx, func(_ mailbox, folder string, states map[imap.UID]string) error {
		err := seen.Add(folder)
		for _, state := range states {
			err = cmp.Or(err, seen.Add(folder, state))
		}
		return err
	})
	return seen.String(), err
}

func (s *sandbox) ChangedAfter(ctx context.Context, bookmark string) (changed []plant.Snapshot, err error) {
	seen := digest.Parse(bookmark)
	err = s.eachFolder(ctx, func(m mailbox, folder string, states map[imap.UID]string) error {
		if !seen.Has(folder) {
			changed = append(changed, plant.Snapshot{
				Kind:   "folder",
				ID:     folder,
				Fields: map[string]string{"name": folder},
			})
		}
		var uids []imap.UID
		for uid, state := range states {
			if !seen.Has(folder, state) {
				uids = append(uids, uid)
			}
		}
		messages, err := m.fetch(folder, uids)
		for _, message := range messages {
			changed = append(changed, message.Snapshot)
		}
		return err
	})
	return changed, err
}

// eachFolder opens the folders in turn, and gives the state of each message in them.
func (s *sandbox) eachFolder(
	ctx context.Context, visit func(m mailbox, folder string, states map[imap.UID]string) error,
) error {
	return s.connected(ctx, func(m mailbox) error {
		folders, err := m.folders()
		for _, folder := range folders {
			states, failure := m.states(folder)
			if failure == nil {
				failure = visit(m, folder, states)
			}
			err = cmp.Or(err, failure)
		}
		return err
	})
}

func (m mailbox) states(folder string) (map[imap.UID]string, error) {
	opened, err := m.examine(folder)
	if err != nil || opened.NumMessages == 0 {
		return nil, err
	}
	fetched, err := m.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{UID: true, Flags: true}).Collect()
	states := map[imap.UID]string{}
	for _, f := range fetched {
		states[f.UID] = fmt.Sprint(opened.UIDValidity, f.UID, " ", flagsText(f.Flags))
	}
	return states, err
}
