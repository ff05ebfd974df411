package clients

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestWatcherFindsOnlyNewFilesWithAKey(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	folder := filepath.Join(root, "abc", "chats")
	add := func(name, text string) string {
		path := filepath.Join(folder, name)
		_ = os.MkdirAll(folder, 0o700)
		f := must(os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		defer f.Close()
		must(f.WriteString(text))
		return path
	}
	_ = os.Chtimes(add("old.jsonl", "wren42"), time.Time{}, time.Now().Add(-time.Hour))
	add("other.jsonl", "unrelated")
	ours := add("ours.jsonl", "about Wr")

	w := Watch([]string{filepath.Join(root, "*", "chats")}, time.Now())
	w.Look("wren42")
	if got := w.Changed(); got != nil {
		t.Errorf("before the key: %v", got)
	}
	add("ours.jsonl", "en42")
	if got := w.Changed(); !slices.Equal(got, []string{ours}) {
		t.Errorf("with the key split over two writes: %v", got)
	}
	if got := w.Changed(); got != nil {
		t.Errorf("with no change: %v", got)
	}
}
