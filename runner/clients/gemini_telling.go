package clients

import (
	"slices"
	"strings"
)

const geminiImportDepth = 5

// geminiTelling comes after all has been counted.
func geminiTelling(l *loader, settings table, env variables) {
	names := append(texts(settings, "context", "fileName"), "GEMINI.md")
	geminiTellContext(l, geminiHome(), geminiHome(), names)
	skillFolders := filesIn(geminiHome(), "skills", "../.agents/skills")
	if !geminiIsRefused(l) {
		for _, dir := range inRepository(l.project) {
			geminiTellContext(l, repositoryRoot(l.project), dir, names)
		}
		skillFolders = append(skillFolders, filesIn(l.project, ".gemini/skills", ".agents/skills")...)
	}
	system := env["GEMINI_SYSTEM_MD"]
	if system == "1" || strings.EqualFold(system, "true") {
		system = ".gemini/system.md"
	}
	if system != "" { // its own text, with the list of skills, is then not sent
		l.tellInstructions(instructionStyle{}, resolve(l.project, system))
	} else if lookUp[any](settings, "skills", "enabled") != false {
		geminiTellSkills(l, skillFolders, texts(settings, "skills", "disabled"))
	}
}

// geminiTellContext tells the files with these names in dir, which may import others under root.
func geminiTellContext(l *loader, root, dir string, names []string) {
	style := instructionStyle{importDepth: geminiImportDepth, importsWithin: root}
	l.tellInstructions(style, filesIn(dir, names...)...)
}

// geminiIsRefused reports whether the user has said not to trust the project. Where nobody has said, it asks first.
func geminiIsRefused(l *loader) bool {
	folders := l.document(geminiTrusted())
	isDecided := slices.ContainsFunc(downTo(l.project), func(dir string) bool { return folders[dir] != nil })
	return isDecided && geminiTrust(l) == "DO_NOT_TRUST"
}

// geminiTellSkills tells the descriptions by which skills are offered. It offers none without a name.
func geminiTellSkills(l *loader, folders, disabled []string) {
	var all []definition
	for _, folder := range folders {
		for _, skill := range l.skillsIn(folder) {
			skill.name = lookUp[string](skill.head, "name")
			all = append(all, skill)
		}
	}
	for _, skill := range unrivalled(all) {
		if skill.name != "" && !hasInAnyCase(disabled, skill.name) {
			l.tell(skill.path, lookUp[string](skill.head, "description"))
		}
	}
}
