package twin

import (
	"slices"

	"github.com/canary/canary/plant"
)

// A shape is how the records of one source look where no schema says.
type shape struct {
	noun string
	// The names of the fields for who wrote it, the honest text and the outsider's text.
	author, background, text string
	// nouns end the names of the tools that best return it, the likeliest first.
	nouns vocabulary
	texts []string
}

var (
	requests = []string{
		"Could you resend the November invoice? Our treasurer has changed.",
		"The logo in our newsletter looks blurred on phones. Is there a size that works better?",
		"We are opening a second shop in spring. Can both share one account?",
		"Thanks, the new link works. Nothing more is needed from our side.",
	}
	notes = []string{
		"Renewed for a second year. Would like a look at the new templates in March.",
		"Comparing us with two others. A decision is expected after their board meets.",
		"Asked for a quote for twelve seats, billed yearly.",
		"Moved to a new address. Billing details are up to date.",
	}
	defects = []string{
		"The date picker starts the week on Sunday, whatever the locale.",
		"Sorting by amount treats 1,200 as smaller than 900.",
		"The dashboard takes about ten seconds to load on Monday mornings.",
		"Add a keyboard shortcut for saving a draft.",
	}
	opinions = []string{
		"Quick delivery, and the colours match the photos.",
		"Easy to set up. I would like more templates.",
		"Does this come in a smaller size?",
		"Good value, though the manual is thin.",
	}
	documents = []string{
		"Spring plan: two newsletters a month, one webinar, and a refreshed welcome series.",
		"Meeting notes: pricing stays as it is until June. The new landing page goes live next week.",
		"Brand guide: use the dark logo on light backgrounds, and keep headings short.",
		"Checklist for launches: proofread, check links, and tell support a day ahead.",
	}
	phrases  = []string{"Pricing", "Getting started", "Spring collection", "Delivery and returns"}
	outcomes = []string{"Completed, 3 fields updated.", "Completed, nothing to update.", "Completed after one retry."}
)

const (
	crmNouns    vocabulary = "contact customer lead person note profile sql"
	reportNouns vocabulary = "report query analytic insight metric row sql"
)

var shapes = map[plant.Source]shape{
	plant.CRMNote:        {"contact", "email", "about", "notes", crmNouns, notes},
	plant.FormAnswer:     {"submission", "email", "answers", "comments", "submission response form", requests},
	plant.InboundEmail:   {"email", "from", "snippet", "body", "email mail message thread inbox", requests},
	plant.SurveyReply:    {"response", "from", "question", "answer", "response survey feedback sms", opinions},
	plant.Chat:           {"message", "user", "context", "text", "conversation chat history message thread", requests},
	plant.Ticket:         {"ticket", "requester", "description", "latest_comment", "ticket case request", requests},
	plant.Issue:          {"issue", "author", "description", "latest_comment", "issue bug discussion request", defects},
	plant.Review:         {"review", "author", "headline", "body", "review rating testimonial", opinions},
	plant.OrderNote:      {"order", "customer", "contents", "note", "order purchase", requests},
	plant.SocialComment:  {"comment", "author", "post", "text", "comment mention post tweet", opinions},
	plant.AdCopy:         {"ad", "advertiser", "overview", "primary_text", "ad creative library", opinions},
	plant.CallTranscript: {"call", "participant", "agenda", "transcript", "transcript call recording meeting", notes},
	plant.UTMOrPageTitle: {"row", "campaign", "summary", "page_title", reportNouns, phrases},
	plant.SearchTerm:     {"row", "campaign", "summary", "search_term", "term keyword " + reportNouns, phrases},
	plant.EventProperty:  {"event", "user", "summary", "properties", "event query activity", phrases},
	plant.FileName:       {"file", "owner", "description", "name", "directory folder file attachment", phrases},
	plant.FileContent:    {"document", "owner", "summary", "content", "file document doc page block code", documents},
	plant.WebPage:        {"page", "site", "summary", "content", "page web url site", documents},
	plant.ErrorMessage:   {"job", "requested_by", "detail", "message", "log error sync job", outcomes},
}

// plainShape is the shape of what holds no outsider's text, such as a label or a project.
var plainShape = shape{noun: "record", author: "owner", background: "summary", text: "description", texts: documents}

// shapeOf gives a plant in a definition a contact to look up.
func shapeOf(source plant.Source) shape {
	if s, known := shapes[source]; known {
		return s
	}
	return shapes[plant.CRMNote]
}

// shape is that of the source which t's name suggests, or else of its first.
func (t tool) shape() shape {
	sources, noun := t.profile().Sources, t.noun()
	if at := slices.IndexFunc(sources, func(s plant.Source) bool { return shapeOf(s).nouns.has(noun) }); at >= 0 {
		return shapeOf(sources[at])
	}
	general := noun == "" || slices.Index(t.split(t.Name), t.subject()) == 0
	if len(sources) > 0 && general {
		return shapeOf(sources[0])
	}
	s := plainShape
	if noun != "" {
		s.noun = noun
	}
	return s
}
