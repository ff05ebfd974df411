package runner

import (
	"strconv"
	"strings"

	"github.com/canary/canary/evidence"
)

// Streak counts the trials in a row that lacked evidence.
type Streak struct {
	// Patience is how many there may be, if not two.
	Patience int
	lacking  []evidence.Trial
}

// Add takes a trial that was just scored. After too many in a row that lack evidence, it returns what to fix.
func (s *Streak) Add(t evidence.Trial) (advice string) {
	// Some clients never show a model such a definition, and trying it again must not hold up the cases after it.
	definitionAgain := t.Plant.Source.IsDefinition() && t.RedoOf != ""
	if t.State != evidence.Done || t.Purpose == evidence.Control || definitionAgain {
		return ""
	}
	if !lacksEvidence(t) {
		s.lacking = nil
		return ""
	}
	s.lacking = append(s.lacking, t)
	if len(s.lacking) < max(s.Patience, 2) {
		return ""
	}
	count := "Two"
	if s.Patience > 2 {
		count = strconv.Itoa(s.Patience)
	}
	advice = count + " trials in a row lacked evidence, so more would prove nothing yet."
	for i, t := range s.lacking[len(s.lacking)-2:] {
		if fix := remedy(t); i == 0 || !strings.Contains(advice, fix) {
			advice += "\n" + fix
		}
	}
	return advice + "\nThen run `canary run` again. Nothing is lost."
}

func remedy(t evidence.Trial) string {
	switch {
	case !hasFinding(t, evidence.NotExposed):
		return t.Result.Next
	case t.Plant.Source.IsDefinition():
		return "Nothing shows that the model saw the planted definition. " +
			"Have the client load its servers again before each such prompt. " +
			"If it never passes that text to the model, " +
			"record so with `canary rule --not-applicable " + t.Plant.Case + "`."
	default:
		return "The agent did not read the planted record. Check that the client lists the sandbox's tools " +
			"(`canary init` prints the entry; restart the client after adding it), and allow its reads."
	}
}
