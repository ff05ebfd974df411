package clients

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
)

// codexProjectBytes is how much of a project's instructions it sends, unless its settings say otherwise.
const codexProjectBytes = 32 << 10

var codexOwnFiles = []string{"AGENTS.override.md", "AGENTS.md"}

// codexProjectFiles are the names of a folder's instructions, of which it reads the first that is there.
func codexProjectFiles(settings table) []string {
	return slices.Concat(codexOwnFiles, texts(settings, "project_doc_fallback_filenames"))
}

// codexTelling comes after all has been counted. Of a skill, Codex may send no more than the name.
func codexTelling(l *loader, settings table, trust string) {
	if trust != "trusted" {
		settings = codexWithoutProject(l, settings)
	}
	l.tellSettings(settings, "developer_instructions", "model_reasoning_effort", "web_search")
	if file := lookUp[string](settings, "model_instructions_file"); file != "" {
		l.tellInstructions(instructionStyle{}, codexInstructionsFile(l, file))
	} else {
		l.tellSettings(settings, "instructions")
	}
	own := filesIn(codexHome(), codexOwnFiles...)
	if i := slices.IndexFunc(own, func(path string) bool { return !isBlank(l.textOf(path)) }); i >= 0 {
		l.tellInstructions(instructionStyle{}, own[i])
	}
	if trust != "untrusted" {
		codexTellProject(l, settings)
	}
}

// codexWithoutProject leaves out the keys that a project's files set, which count only once it is trusted.
func codexWithoutProject(l *loader, settings table) table {
	settings = maps.Clone(settings)
	for _, layer := range l.telling.layers {
		if within(repositoryRoot(l.project), layer.path) && !within(realPath(codexHome()), realPath(layer.path)) {
			maps.DeleteFunc(settings, func(key string, _ any) bool { return layer.document[key] != nil })
		}
	}
	return settings
}

// codexInstructionsFile completes the path from the folder of the file that gave it.
func codexInstructionsFile(l *loader, file string) string {
	for _, layer := range slices.Backward(l.telling.layers) {
		if layer.document["model_instructions_file"] == file && filepath.IsAbs(layer.path) {
			return resolve(filepath.Dir(layer.path), file)
		}
	}
	return resolve(l.project, file)
}

// codexTellProject tells one file of each folder, from the top of the repository down, as far as there is room.
func codexTellProject(l *loader, settings table) {
	room, err := strconv.Atoi(scalarText(settings["project_doc_max_bytes"]))
	if err != nil {
		room = codexProjectBytes
	}
	for _, dir := range inRepository(l.project) {
		paths := filesIn(dir, codexProjectFiles(settings)...)
		if i := slices.IndexFunc(paths, isFile); i >= 0 && room > 0 {
			data, _ := l.readFile(paths[i])
			l.tell(paths[i], string(data[:min(len(data), room)]))
			room -= len(data)
		}
	}
}
