package setup

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
)

// The settings that a flag can give in place of canary.yaml, as Named.Saved lists them.
const (
	clientSetting       = "client"
	modelSetting        = "model"
	instructionsSetting = "instructions"
	commandSetting      = "exec"
)

// Naming is what the settings and this command's flags name for a mode.
func (r *Reader) Naming(mode evidence.Mode) evidence.Named {
	s := r.w.Settings
	n := evidence.Named{Client: s.Client}
	if mode == evidence.API {
		n.Client, n.API = "", s.API.Address
	}
	for _, path := range s.Instructions {
		n.Instructions = append(n.Instructions, r.portable(path))
	}
	if mode != evidence.Interactive && len(s.Headless.Models) > 0 {
		n.Models = s.Headless.Models
	} else if s.Model != "" {
		n.Models = []string{s.Model}
	}
	if command := s.Headless.Exec; mode == evidence.Headless && len(command) > 0 {
		n.Command = evidence.Command{
			Program: filepath.Base(command[0]),
			Digest:  digestOfWords(command),
			Scripts: r.partsOf(command),
		}
		n.Command.Telling = digestOfWords(r.withoutPaths(command, n.Command.Scripts))
		if _, isClient := clientRunBy(n.Command.Program); isClient {
			n.Command.Telling = tellingOfArguments(command[1:])
		}
	}
	if file := s.File; file != nil {
		saved := map[string]bool{
			clientSetting:       file.Client != "",
			modelSetting:        file.Model != "" || (mode != evidence.Interactive && len(file.Headless.Models) > 0),
			instructionsSetting: len(file.Instructions) > 0,
			commandSetting:      len(file.Headless.Exec) > 0 && slices.Equal(file.Headless.Exec, s.Headless.Exec),
		}
		for _, name := range []string{clientSetting, modelSetting, instructionsSetting, commandSetting} {
			if saved[name] {
				n.Saved = append(n.Saved, name)
			}
		}
	}
	return n
}

// InUse is what the settings name now, with what they leave open and a flag named for the mode's last run.
// A setting that has been taken out of canary.yaml is gone. Without that file, as in a fresh checkout, none has been.
func (r *Reader) InUse(mode evidence.Mode, last evidence.Run) evidence.Named {
	n, was := r.Naming(mode), last.Named
	stands := func(setting string) bool { return r.w.Settings.File == nil || !slices.Contains(was.Saved, setting) }
	if n.Client == "" && stands(clientSetting) {
		n.Client = was.Client
	}
	if len(n.Models) == 0 && stands(modelSetting) {
		n.Models = was.Models
	}
	if n.Command.Digest == "" && stands(commandSetting) {
		n.Command = was.Command
	}
	n.API = cmp.Or(n.API, was.API)
	return r.Following(n, last)
}

// Following gives a new run what holds for the agent whatever a run's flags are: the instruction files that a flag
// named before, and the folder in which the client was seen to work.
func (r *Reader) Following(n evidence.Named, last evidence.Run) evidence.Named {
	takenOut := r.w.Settings.File != nil && slices.Contains(last.Named.Saved, instructionsSetting)
	if len(n.Instructions) == 0 && !takenOut {
		n.Instructions = last.Named.Instructions
	}
	if !last.Imported {
		n.Folder = last.Named.Folder
	}
	return n
}

// Models are those that a run with these names tests. One empty name leaves the choice to the client.
func Models(n evidence.Named) []string {
	if len(n.Models) == 0 {
		return []string{""}
	}
	return n.Models
}

// LastRun is the latest run in a mode, or the zero Run.
func LastRun(runs []evidence.Run, mode evidence.Mode) evidence.Run {
	for _, run := range slices.Backward(runs) {
		if run.Mode() == mode {
			return run
		}
	}
	return evidence.Run{}
}

// tellingOfArguments is the Telling of a known client's arguments.
func tellingOfArguments(arguments []string) string {
	if telling := clients.TellingArguments(arguments); len(telling) > 0 {
		return digestOfWords(telling)
	}
	return evidence.TellsNothing
}
