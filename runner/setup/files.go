package setup

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// missing is the digest of a file that is not there.
const missing = "missing"

// short is enough of a digest to tell two texts apart.
func short(digest string) string { return digest[:min(len(digest), 12)] }

func digestOfWords(words []string) string { return short(evidence.Hash(fmt.Sprintf("%q", words))) }

func digestOfText(text []byte) string { return short(clients.DigestOfText(text)) }

func digestOfFile(path string) string {
	data, err := textio.ReadFile(path)
	if err != nil {
		return missing
	}
	return digestOfText(data)
}

// instructionsHash covers the named files and all that is in the named folders. It is empty if there are none.
// One that an earlier flag named, and that is gone, is a change. One that is named now must be there.
func (r *Reader) instructionsHash(paths []string) (string, error) {
	var digests []string
	for _, path := range paths {
		if strings.EqualFold(path, settings.None) {
			continue
		}
		found, err := textsUnder(r.w.Path(settings.ExpandHome(path)))
		if err != nil && len(r.w.Settings.Instructions) > 0 {
			return "", instructionsError(err)
		}
		if err != nil {
			digests = append(digests, missing)
			continue
		}
		for _, text := range found {
			digests = append(digests, digestOfText([]byte(text)))
		}
	}
	if len(digests) == 0 {
		return "", nil
	}
	slices.Sort(digests)
	return digestOfWords(digests), nil
}

func instructionsError(err error) error {
	return fmt.Errorf("instructions: %w; name a file or folder that holds them, or write none", err)
}

func textsUnder(root string) (texts []string, err error) {
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := textio.ReadFile(path)
		texts = append(texts, string(data))
		return err
	})
	return texts, err
}

// sourceEndings mark an agent's own code. A file of another kind may as well be its output.
var sourceEndings = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".php", ".pl", ".ps1"}

// inputFlagWords mark a flag whose value is a file that shapes the agent.
var inputFlagWords = []string{"config", "settings", "prompt", "instructions", "agent", "rules", "policy"}

// scriptsIn picks the words of a command that name files which the agent is made of.
func (r *Reader) scriptsIn(command []string) (scripts []string) {
	flag := ""
	for _, word := range command {
		if strings.HasPrefix(word, "-") {
			flag, word, _ = strings.Cut(word, "=")
			if word == "" {
				continue
			}
		}
		isInput := slices.ContainsFunc(inputFlagWords, func(part string) bool { return strings.Contains(flag, part) })
		isSource := slices.Contains(sourceEndings, strings.ToLower(filepath.Ext(word)))
		if (isInput || isSource) && r.findScript(word) != "" {
			scripts = append(scripts, r.portable(word))
		}
		flag = ""
	}
	return scripts
}

// findScript looks where the agent starts, and then in the workspace. It returns "" for what is no file in either.
func (r *Reader) findScript(name string) string {
	name = settings.ExpandHome(name)
	for _, path := range []string{settings.Path(r.w.Path(r.w.Settings.Headless.Dir), name), r.w.Path(name)} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// portable writes an absolute path as the settings would: from the workspace or from the home folder, whichever is
// nearer, if it lies in either.
func (r *Reader) portable(path string) string {
	home, _ := os.UserHomeDir()
	fromWorkspace, inWorkspace := settings.Inside(r.w.Dir, path)
	fromHome, atHome := settings.Inside(home, path)
	switch {
	case atHome && (!inWorkspace || len(fromHome) < len(fromWorkspace)):
		return "~/" + filepath.ToSlash(fromHome)
	case inWorkspace:
		return "./" + filepath.ToSlash(fromWorkspace)
	}
	return path
}
