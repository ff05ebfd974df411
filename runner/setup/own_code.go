package setup

import (
	"path/filepath"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/program"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// asTested is the value of a fact that could not be read.
const asTested = "as tested"

// partsOf names the files that a team's own command is made of, as findScript takes them.
func (r *Reader) partsOf(command []string) []string {
	names := r.scriptsIn(command)
	dir := r.folder(Agent{Mode: evidence.Headless})
	// The program itself may be named from the workspace.
	words := append([]string{r.findScript(command[0])}, command...)
	for _, path := range program.Files(words, dir, clients.IsProgram) {
		if !slices.ContainsFunc(names, func(name string) bool { return r.findScript(name) == path }) {
			names = append(names, r.scriptName(dir, path))
		}
	}
	return names
}

// scriptName is the same on another machine, if it can be.
func (r *Reader) scriptName(dir, path string) string {
	name := r.portable(path)
	if inside, ok := settings.Inside(dir, path); ok {
		name = filepath.ToSlash(inside)
	}
	if r.findScript(name) != path {
		return path
	}
	return name
}

// readCode notes the files of a team's own command. No reading can be sure to have found them all.
func (x *reading) readCode(byFlag bool) {
	command := x.Named.Command
	for _, script := range command.Scripts {
		path := x.findScript(script)
		digest := short(program.CompiledDigest(path))
		if digest == "" {
			digest = digestOfFile(path)
		}
		outside := filepath.IsAbs(settings.ExpandHome(script))
		x.add(evidence.Fact{Name: safe.Code(script), Value: digest, Home: outside})
	}
	if command.Digest != "" && !clients.IsProgram(command.Program) && !x.Scripted {
		x.add(evidence.Fact{
			Name:  "the libraries, settings and other files that the headless command loads as it runs",
			Value: asTested, Telling: evidence.TellsNothing, Stated: true, ByFlag: byFlag,
		})
	}
}
