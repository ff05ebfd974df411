package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/textio"
)

// repositoryRoot is the top of the checkout that holds dir, or else dir.
func repositoryRoot(dir string) string {
	if dir == "" {
		return ""
	}
	return inRepository(dir)[0]
}

// mainCheckout is the folder from which dir's linked git worktree was made, or "" if dir is in none.
// For a bare repository it is the repository itself, as clients have it.
func mainCheckout(dir string) string {
	root := repositoryRoot(dir)
	own := pathIn(root, ".git", "gitdir:")
	common := pathIn(own, "commondir", "") // a submodule has none
	if filepath.Base(common) == ".git" {
		common = filepath.Dir(common)
	}
	return realPath(common)
}

// pathIn reads one of git's files that hold a path after a label. It is "" if there is no such file.
func pathIn(dir, name, label string) string {
	if !isFile(join(dir, name)) {
		return ""
	}
	text, _ := textio.ReadFile(join(dir, name)) // the same user's client cannot read it either
	path, hasLabel := strings.CutPrefix(strings.TrimSpace(string(text)), label)
	if !hasLabel {
		return ""
	}
	return resolve(dir, filepath.FromSlash(strings.TrimSpace(path)))
}

// inMainCheckout lists the folders there that match those of inRepository. It is empty outside a linked worktree.
func inMainCheckout(dir string) (folders []string) {
	main := mainCheckout(dir)
	if main == "" {
		return nil
	}
	own := inRepository(dir)
	for _, folder := range own {
		folders = append(folders, join(main, strings.TrimPrefix(folder, own[0])))
	}
	return folders
}

// isOfRepository reports whether a source is a file of the project's checkout, or of its main one.
func (l *loader) isOfRepository(s Source) bool {
	path := resolve(l.project, s.Name)
	holdsIt := func(root string) bool { return root != realPath(home()) && within(root, realPath(path)) }
	return exists(path) && slices.ContainsFunc([]string{repositoryRoot(l.project), mainCheckout(l.project)}, holdsIt)
}
