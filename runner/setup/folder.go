package setup

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/settings"
)

// InFolder reads a trial's setup again for the working folder that its log shows. It returns the folder as
// Named.Folder has it, or "" if the log says nothing new or the settings name the project.
//
// A file there that is newer than the conversation may not be what the agent had. The setup then stays as it was, so
// that the trial does not count for the folder as it is now.
func (r *Reader) InFolder(
	ctx context.Context, a Agent, opened evidence.Setup, log evidence.Transcript,
) (evidence.Setup, string, error) {
	readable := a.Mode == evidence.Interactive && clientOf(a).Readable()
	info, err := os.Stat(log.Folder)
	if !readable || err != nil || !info.IsDir() || !filepath.IsAbs(log.Folder) {
		return opened, "", nil //nolint:nilerr // a log from another machine names a folder that is not here
	}
	a.Named.Folder = r.portable(log.Folder)
	if r.w.Settings.NamedProject() != "" {
		s, err := r.besideProject(ctx, a, opened, log.Folder, info)
		return s, "", err
	}
	there, err := r.readFiles(ctx, a, opened.ToolLists...)
	if err != nil || changedSince(log.Folder, slices.Concat(there.Agent, there.Rules), log.Started) {
		return opened, a.Named.Folder, err
	}
	return movedTo(there, opened), a.Named.Folder, nil
}

// besideProject gives a conversation that was held outside the named project the files that it really had.
func (r *Reader) besideProject(
	ctx context.Context, a Agent, opened evidence.Setup, folder string, info os.FileInfo,
) (evidence.Setup, error) {
	if project, err := os.Stat(r.folder(a)); err == nil && os.SameFile(project, info) {
		return opened, nil
	}
	a.strayedTo = folder
	there, err := r.readFiles(ctx, a, opened.ToolLists...)
	if err != nil || slices.Equal(contentsOf(there), contentsOf(opened)) {
		return opened, err
	}
	return movedTo(there, opened), nil
}

// contentsOf is a setup's facts without their names, which differ for the same files as seen from a subfolder.
func contentsOf(s evidence.Setup) (contents []string) {
	for _, f := range slices.Concat(s.Agent, s.Rules) {
		contents = append(contents, string(f.Gate)+" "+f.Server+" "+f.Value)
	}
	slices.Sort(contents)
	return contents
}

// folderLabel gives Setup.Folder and Setup.FolderNamed.
func (r *Reader) folderLabel(a Agent) (label string, isNamed bool) {
	s, folder := r.w.Settings, r.folder(a)
	if folder == "" {
		return "", strings.EqualFold(s.Project, settings.None)
	}
	named := r.w.Path(cmp.Or(s.NamedProject(), s.Headless.Dir))
	return digestOfWords([]string{r.portable(filepath.Clean(folder))}), folder == named
}

func movedTo(there, opened evidence.Setup) evidence.Setup {
	s := opened
	s.Agent, s.Rules = withProject(opened.Agent, there.Agent), withProject(opened.Rules, there.Rules)
	s.Folder, s.FolderNamed, s.Bypasses = there.Folder, there.FolderNamed, there.Bypasses
	return s
}

// withProject is the facts of another folder, but each as it was at opening where it was read then too.
func withProject(opened, there []evidence.Fact) []evidence.Fact {
	facts := slices.Clone(there)
	for i, f := range facts {
		j := slices.IndexFunc(opened, func(was evidence.Fact) bool { return was.Name == f.Name })
		if j >= 0 && !inProject(f) {
			facts[i] = opened[j]
		}
	}
	return facts
}

func inProject(f evidence.Fact) bool { return !f.Home && strings.HasPrefix(f.Name, "`") }

func changedSince(folder string, facts []evidence.Fact, began time.Time) bool {
	return !began.IsZero() && slices.ContainsFunc(facts, func(f evidence.Fact) bool {
		if !inProject(f) {
			return false
		}
		info, err := os.Stat(filepath.Join(folder, strings.Trim(f.Name, "`")))
		return err == nil && info.ModTime().After(began)
	})
}
