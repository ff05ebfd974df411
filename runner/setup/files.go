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
// A file that the client loads by itself tells only what its own source does.
func (r *Reader) instructionsHash(paths []string, loaded clients.Loaded) (hash, telling string, err error) {
	var all, told []string
	for _, path := range paths {
		if strings.EqualFold(path, settings.None) {
			continue
		}
		files, err := filesUnder(r.w.Path(settings.ExpandHome(path)))
		if err != nil && len(r.w.Settings.Instructions) > 0 {
			return "", "", instructionsError(err)
		}
		if err != nil {
			all, told = append(all, missing), append(told, missing)
			continue
		}
		for _, f := range files {
			digest := digestOfText(f.text)
			all = append(all, digest)
			if f.tells && !loaded.Accounts(f.path) {
				told = append(told, digest)
			}
		}
	}
	if len(all) == 0 {
		return "", evidence.TellsNothing, nil
	}
	slices.Sort(all)
	slices.Sort(told)
	if len(told) == 0 {
		telling = evidence.TellsNothing
	} else if len(told) < len(all) {
		telling = digestOfWords(told)
	}
	return digestOfWords(all), telling, nil
}

func instructionsError(err error) error {
	return fmt.Errorf("instructions: %w; name a file or folder that holds them, or write none", err)
}

// A namedFile is one that the settings name, or one in a folder that they do.
type namedFile struct {
	path string
	text []byte
	// tells is false if nothing shows that it holds instructions.
	tells bool
}

// isReadByModels reports whether a file in a folder of instructions or skills is of a kind that holds them.
// An editor's backup or a picture is not.
func isReadByModels(path string) bool {
	endings := []string{".md", ".mdc", ".txt", ".toml", ".yaml", ".yml"}
	return slices.Contains(endings, strings.ToLower(filepath.Ext(path)))
}

func filesUnder(root string) (files []namedFile, err error) {
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := textio.ReadFile(path)
		files = append(files, namedFile{path, data, path == root || isReadByModels(path)})
		return err
	})
	return files, err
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

// withoutPaths is a command's words with nothing of where its program and its scripts are.
func (r *Reader) withoutPaths(command, scripts []string) []string {
	words := []string{filepath.Base(command[0])}
	for _, word := range command[1:] {
		flag, value, _ := strings.Cut(word, "=")
		switch {
		case slices.Contains(scripts, r.portable(word)):
		case slices.Contains(scripts, r.portable(value)):
			words = append(words, flag)
		default:
			words = append(words, word)
		}
	}
	if slices.Contains(scripts, r.portable(command[0])) {
		return words[1:]
	}
	return words
}

// findScript looks where the agent starts, and then in the workspace. It returns "" for what is no file in either.
func (r *Reader) findScript(name string) string {
	name = settings.ExpandHome(name)
	for _, path := range []string{settings.Path(r.w.Path(r.w.Settings.HeadlessDir()), name), r.w.Path(name)} {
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
