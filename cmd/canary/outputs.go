package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/bundle"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/settings"
)

// An outputKind is something that a command writes to a path that the person names.
type outputKind struct {
	// name is what the file has to be, if it is there already, and is tells whether it is.
	name string
	is   func(path string) bool
}

var (
	reportOutput   = outputKind{"an earlier report of canary's", isReport}
	bundleOutput   = outputKind{"an earlier evidence bundle", bundle.Is}
	captureOutput  = outputKind{"an earlier capture", isCapture}
	documentOutput = outputKind{"a Markdown document", isDocument}
)

// checkPath lets a command replace only a file that is empty or of its own kind, so that a slip in a name costs no
// settings, signature, key or log.
func (kind outputKind) checkPath(path string) error {
	if path == "" || path == "-" {
		return nil
	}
	if isWorkspacesOwn(path) {
		return usageError{fmt.Errorf("%s is a name that canary keeps for the workspace; choose another", path)}
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	holdsNothing := !info.Mode().IsRegular() || info.Size() == 0 // only an ordinary file is ever replaced
	if holdsNothing || kind.is(path) {
		return nil
	}
	return fmt.Errorf("%s is not %s, so it was left as it is; choose another name", path, kind.name)
}

func isWorkspacesOwn(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	folder, _ := filepath.Abs(filepath.Dir(path))
	return name == settings.FileName || name == review.FileName || filepath.Base(folder) == settings.StateName
}

// startOf is empty for a file that cannot be read.
func startOf(path string) []byte {
	const enough = 4 << 20
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(textio.NewReader(f), enough))
	return text
}

// captureOpening keeps out the logs and settings that have a list of tools among other things.
var captureOpening = lazy.Regexp(`\A\s*\{\s*"(?:server|tools|result|jsonrpc)"`)

func isCapture(path string) bool {
	_, err := toolset.ReadFile(path)
	return err == nil && captureOpening().Match(startOf(path))
}

func isDocument(path string) bool {
	extensions := []string{".md", ".markdown", ".mdx", ".txt"}
	hasSection := strings.Contains(string(startOf(path)), report.BeginMark)
	return hasSection || slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func isReport(path string) bool { return report.IsOne(startOf(path)) }
