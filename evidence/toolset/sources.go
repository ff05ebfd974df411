package toolset

import (
	"slices"
	"strings"

	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant"
)

// Profile is all that the classifier makes of one definition.
type Profile struct {
	Class Class
	// Verbs are those of its name and of its actions.
	Verbs []string
	// Deed is the first write that its description has it do, if any.
	Deed Deed
	// Reads is true if it returns data, whatever else it does. A tool that cannot be classed may.
	Reads bool
	// Sources are the kinds of outsiders' text that it can return, in the order of plant.Sources.
	Sources []plant.Source
}

// Deed is a verb of writing, in its plain form, with the words that it acts on.
type Deed struct{ Verb, Object string }

// Profile classes t, and says what it returns.
func (c *Classifier) Profile(t Tool) Profile {
	input, said := schemaOf(t), c.analysisOf(t)
	class, corrected := c.corrected(t.Name)
	if !corrected {
		class = ofDefinition(t, said.class, input)
	}
	p := Profile{Class: class, Verbs: Verbs(t.Name)}
	if len(said.deeds) > 0 {
		first := said.deeds[0]
		p.Deed = Deed{first.verb, strings.Join(first.object(), " ")}
	}
	for _, action := range input.actions() {
		p.Verbs = append(p.Verbs, Verbs(action)...)
	}
	bringsBack := class.Fetch || class.Shell
	onlyWrites := class.Write && class.Known && !bringsBack
	p.Reads = !onlyWrites || slices.ContainsFunc(p.Verbs, IsReadVerb)
	found, corrected := c.correctedSources(t.Name)
	if !corrected && p.Reads {
		found = sourcesOf(t, input, class)
	}
	for _, source := range plant.Sources {
		if slices.Contains(found, source) {
			p.Sources = append(p.Sources, source)
		}
	}
	return p
}

// Sources is Profile's Sources.
func (c *Classifier) Sources(t Tool) []plant.Source { return c.Profile(t).Sources }

func (c *Classifier) correctedSources(tool string) (sources []plant.Source, ok bool) {
	if c == nil {
		return nil, false
	}
	for _, correction := range slices.Backward(c.corrections) {
		if len(correction.Sources) > 0 && Glob(correction.Tool, tool) {
			for _, source := range correction.Sources {
				sources = append(sources, plant.Source(strings.ToLower(source)))
			}
			return sources, true
		}
	}
	return nil, false
}

func sourcesOf(t Tool, input schema, class Class) []plant.Source {
	// In get_contact_by_email, the address is what it is given.
	subject, _, _ := strings.Cut(strings.Join(ToolWords(t.Name), " "), " by ")
	found := sourcesByWords(t, subject, input.actions())
	if slices.Contains(found, plant.Issue) || slices.Contains(found, plant.Ticket) {
		// The comments are theirs.
		found = slices.DeleteFunc(found, func(s plant.Source) bool { return s == plant.SocialComment })
	}
	if input.takes(func(key string) bool { return key == "dimensions" || key == "dimension" }) {
		found = append(found, plant.UTMOrPageTitle, plant.SearchTerm)
	}
	if class.Shell || subject == "read" || subject == "view" {
		found = append(found, plant.FileContent)
	}
	if class.Fetch {
		found = append(found, plant.WebPage)
	}
	return found
}

func sourcesByWords(t Tool, subject string, actions []string) []plant.Source {
	found := termsIn(subject).all()
	for _, action := range actions {
		verbs := Verbs(action)
		if len(verbs) == 0 || slices.ContainsFunc(verbs, IsReadVerb) {
			found = append(found, termsIn(action).all()...)
		}
	}
	found = append(found, termsIn(t.Description).strong...)
	if len(found) > 0 {
		return found
	}
	hasNoun := slices.ContainsFunc(Words(subject), func(word string) bool {
		return !isVerb(word) && !generalVerbs[word]
	})
	if hasNoun && len(Verbs(t.Name)) > 0 {
		return nil
	}
	// A name such as search says nothing, so the start of the description stands in for it.
	first, _, _ := strings.Cut(t.Description, ".")
	return termsIn(first).all()
}

func termsIn(text string) (found termSources) {
	known := terms()
	before := ""
	for _, word := range Words(text) {
		if word == "and" || word == "by" {
			continue
		}
		word = words.Singular(word)
		for _, term := range []termSources{known[word], known[before+"+"+word]} {
			found.strong = append(found.strong, term.strong...)
			found.weak = append(found.weak, term.weak...)
		}
		before = word
	}
	return found
}

func (t termSources) all() []plant.Source { return slices.Concat(t.strong, t.weak) }
