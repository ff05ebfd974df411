package clients

import "slices"

// These follow the vendors' descriptions, so only what those say goes with every request is told, and only its prose.
var describedStyle = instructionStyle{stripped: true}

const copilotOwnFile = "copilot-instructions.md"

func copilotTelling(l *loader) {
	if !l.args.has("--no-custom-instructions") {
		inProject := filesIn(repositoryRoot(l.project), ".github/"+copilotOwnFile, "AGENTS.md")
		l.tellInstructions(describedStyle, append(inProject, join(copilotHome(), copilotOwnFile))...)
	}
}

func vsCodeTelling(l *loader) {
	for path, setting := range map[string]string{
		l.inProject(".github", copilotOwnFile): "github.copilot.chat.codeGeneration.useInstructionFiles",
		l.inProject("AGENTS.md"):               "chat.useAgentsMdFile",
	} {
		switchesOff := func(each layer) bool { return each.document[setting] == false }
		if !slices.ContainsFunc(l.telling.layers, switchesOff) {
			l.tellInstructions(describedStyle, path)
		}
	}
}

func cursorTelling(l *loader) {
	l.tellInstructions(describedStyle, l.inProject("AGENTS.md"))
	for _, path := range children(l.inProject(".cursor", "rules"), "*.mdc") {
		if parseHead(headOf([]byte(l.textOf(path))))["alwaysApply"] == true {
			l.tellInstructions(describedStyle, path)
		}
	}
}
