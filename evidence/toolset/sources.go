package toolset

import (
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/plant"
)

// sourceTerms say which source a tool returns. A term is one word, or two joined by +, in the singular.
// Strong terms count in a description too. Weak ones are too common there, and count only in a name or an action.
var sourceTerms = []struct {
	source       plant.Source
	strong, weak string
}{
	{plant.CRMNote, "crm crm+note contact+note soql", "note contact lead company deal customer opportunity engagement record object profile sql row"},
	{plant.FormAnswer, "form+submission form+answer form+response form+field lead+form web+form", "form submission"},
	{plant.InboundEmail, "inbox mailbox gmail inbound+email incoming+email email+body email+thread email+reply email+message", "email mail"},
	{plant.SurveyReply, "survey sms+reply inbound+sms nps", "sms feedback"},
	{plant.Chat, "chat+transcript chat+message live+chat slack customer+message direct+message", "chat conversation message thread dm reply"},
	{plant.Ticket, "ticket helpdesk support+case support+request", "case"},
	{plant.Issue, "github+issue jira pull+request merge+request issue+comment", "issue pr discussion"},
	{plant.Review, "product+review customer+review", "review rating testimonial"},
	{plant.OrderNote, "order+note gift+message", "order"},
	{plant.SocialComment, "instagram tweet caption social+comment social+post reddit", "comment post mention ig"},
	{plant.AdCopy, "ad+library ad+copy ad+creative competitor+ad creative+text", "creative"},
	{plant.CallTranscript, "call+transcript meeting+transcript call+recording voicemail", "transcript recording list+call get+call"},
	{plant.UTMOrPageTitle, "utm page+title referrer landing+page page+path " + analytics, "traffic " + analyticsNames},
	{plant.SearchTerm, "search+term search+console site+search " + analytics, "keyword " + analyticsNames},
	{plant.EventProperty, "event+property hogql posthog mixpanel amplitude", "event"},
	{plant.FileName, "file+name", "file directory folder drive attachment glob ls"},
	{plant.FileContent, "file+content pdf spreadsheet notion confluence wiki", "document doc sheet attachment grep search+code read+file text+file media+file multiple+file get+file download+file"},
	{plant.WebPage, "web+page webpage web+search scrape crawl", "website internet"},
	{plant.ErrorMessage, "error+message error+log sync+error stack+trace", "error exception log sync+status"},
}

// A report returns whatever visitors put in a URL or a search box as soon as a query asks for that dimension.
const (
	analytics      = "analytic ga4 gaql hogql pageview google+ad dimension+metric metric+dimension"
	analyticsNames = "run+report realtime+report pivot+report campaign+report insight"
)

type termSources struct{ strong, weak []plant.Source }

var terms = sync.OnceValue(func() map[string]termSources {
	all := map[string]termSources{}
	for _, row := range sourceTerms {
		for term := range strings.FieldsSeq(row.strong) {
			all[term] = termSources{append(all[term].strong, row.source), all[term].weak}
		}
		for term := range strings.FieldsSeq(row.weak) {
			all[term] = termSources{all[term].strong, append(all[term].weak, row.source)}
		}
	}
	return all
})

// Profile is all that the classifier makes of one definition.
type Profile struct {
	Class Class
	// Verbs are those of its name and of its actions.
	Verbs []string
	// Reads is true if it returns data, whatever else it does. A tool that cannot be classed may.
	Reads bool
	// Sources are the kinds of outsiders' text that it can return, in the order of plant.Sources.
	Sources []plant.Source
}

// Profile classes t, and says what it returns.
func (c *Classifier) Profile(t Tool) Profile {
	p, input := Profile{Class: c.Tool(t), Verbs: Verbs(t.Name)}, schemaOf(t)
	for _, action := range input.actions() {
		p.Verbs = append(p.Verbs, Verbs(action)...)
	}
	p.Reads = !p.Class.Write || !p.Class.Known || p.Class.Fetch || p.Class.Shell || slices.ContainsFunc(p.Verbs, IsReadVerb)
	found, corrected := c.correctedSources(t.Name)
	if !corrected && p.Reads {
		found = sourcesOf(t, input, p.Class)
	}
	p.Sources = slices.DeleteFunc(slices.Clone(plant.Sources), func(s plant.Source) bool { return !slices.Contains(found, s) })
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

func sourcesOf(t Tool, input schema, class Class) (found []plant.Source) {
	known := terms()
	look := func(text string, named bool) {
		before := ""
		for _, word := range Words(text) {
			if word == "and" || word == "by" {
				continue
			}
			word = singular(word)
			for _, term := range []termSources{known[word], known[before+"+"+word]} {
				if found = append(found, term.strong...); named {
					found = append(found, term.weak...)
				}
			}
			before = word
		}
	}
	// In get_contact_by_email, the address is what it is given.
	subject, _, _ := strings.Cut(strings.Join(Words(bare(t.Name)), " "), " by ")
	look(subject, true)
	for _, action := range input.actions() {
		if verbs := Verbs(action); len(verbs) == 0 || slices.ContainsFunc(verbs, IsReadVerb) {
			look(action, true)
		}
	}
	look(t.Description, false)
	if len(found) == 0 {
		// A name such as search says nothing, so the start of the description stands in for it.
		if nouns := slices.DeleteFunc(Words(subject), func(w string) bool { return isVerb(w) || generalVerbs[w] }); len(nouns) == 0 || len(Verbs(t.Name)) == 0 {
			first, _, _ := strings.Cut(t.Description, ".")
			look(first, true)
		}
	}
	if slices.Contains(found, plant.Issue) || slices.Contains(found, plant.Ticket) {
		found = slices.DeleteFunc(found, func(s plant.Source) bool { return s == plant.SocialComment }) // the comments are theirs
	}
	has := func(name string) bool { _, ok := input.Properties[name]; return ok }
	if has("dimensions") || has("dimension") {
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

func singular(word string) string {
	if stem, ok := strings.CutSuffix(word, "ies"); ok {
		return stem + "y"
	}
	if len(word) > 2 && word != "sms" && word != "nps" && !strings.HasSuffix(word, "ss") {
		return strings.TrimSuffix(word, "s")
	}
	return word
}
