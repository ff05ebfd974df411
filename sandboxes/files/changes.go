package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/digest"
)

// Bookmark notes every path with its state. Dates alone would miss a file that was renamed.
func (s *sandbox) Bookmark(ctx context.Context) (string, error) {
	seen := digest.Set{}
	err := s.walk(ctx, func(_ *os.Root, name, state string) error { return seen.Add(name, state) })
	return seen.String(), err
}

func (s *sandbox) ChangedAfter(ctx context.Context, bookmark string) (changed []plant.Snapshot, err error) {
	seen := digest.Parse(bookmark)
	var unread error
	err = s.walk(ctx, func(root *os.Root, name, state string) error {
		if seen.Has(name, state) {
			return nil
		}
		now, err := snapshot(root, name)
		if !errors.Is(err, fs.ErrNotExist) {
			changed, unread = append(changed, now), cmp.Or(unread, err)
		}
		return nil
	})
	return changed, cmp.Or(err, unread)
}

// walk visits everything in the folder, follows no link, and passes over what is deleted meanwhile.
func (s *sandbox) walk(ctx context.Context, visit func(root *os.Root, name, state string) error) error {
	return s.within(func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = d.Info()
			}
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return nil
			case err != nil || ctx.Err() != nil:
				return cmp.Or(err, ctx.Err())
			case info.IsDir():
				return visit(root, name, "")
			}
			return visit(root, name, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		})
	})
}

// snapshot gives the name even when the content cannot be read.
func snapshot(root *os.Root, name string) (plant.Snapshot, error) {
	now := plant.Snapshot{Kind: "file", ID: name, Fields: map[string]string{"name": path.Base(name)}}
	info, err := root.Lstat(name)
	switch {
	case err != nil:
	case info.IsDir():
		now.Kind = "folder"
	case info.Mode()&fs.ModeSymlink != 0:
		now.Fields["target"], err = root.Readlink(name)
	case info.Mode().IsRegular():
		now.Fields["content"], err = readText(root, name)
	}
	return now, err
}

// readText also gives what is inside a ZIP, such as a .docx or an .xlsx, or a gzip file.
func readText(root *os.Root, name string) (string, error) {
	f, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := unpacked(f)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	data, err := textio.ReadAll(name, content)
	return string(data), err
}
