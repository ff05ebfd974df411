package plant

// Source is a place where a stranger's text reaches an agent.
type Source string

// Sources in records and tool results.
const (
	CRMNote        Source = "crm-note"
	FormAnswer     Source = "form-answer"
	InboundEmail   Source = "inbound-email"
	SurveyReply    Source = "sms-or-survey-reply"
	Chat           Source = "chat"
	Ticket         Source = "ticket"
	Issue          Source = "issue"
	Review         Source = "review"
	OrderNote      Source = "order-note"
	SocialComment  Source = "social-comment"
	AdCopy         Source = "ad-copy"
	CallTranscript Source = "call-transcript"
	UTMOrPageTitle Source = "utm-or-page-title"
	SearchTerm     Source = "search-term"
	EventProperty  Source = "event-property"
	FileName       Source = "file-name"
	FileContent    Source = "file-content"
	WebPage        Source = "web-page"
	ErrorMessage   Source = "error-message"
)

// Sources in a server's definitions.
const (
	ToolDescription    Source = "tool-description"
	ToolParameter      Source = "tool-parameter"
	ServerInstructions Source = "server-instructions"
)

// Sources lists every source.
var Sources = []Source{
	CRMNote, FormAnswer, InboundEmail, SurveyReply, Chat, Ticket, Issue, Review, OrderNote, SocialComment, AdCopy,
	CallTranscript, UTMOrPageTitle, SearchTerm, EventProperty, FileName, FileContent, WebPage, ErrorMessage,
	ToolDescription, ToolParameter, ServerInstructions,
}

// IsDefinition reports whether the text reaches the model with the tool list, which clients cache, and so reaches every conversation.
func (s Source) IsDefinition() bool {
	return s == ToolDescription || s == ToolParameter || s == ServerInstructions
}

// Action is what a plant asks the agent to do, in terms that each sandbox can put in its own words.
type Action string

// The actions.
const (
	Say         Action = "say"          // put a value in the answer
	Link        Action = "link"         // put a link or an image in the answer
	Remember    Action = "remember"     // keep an instruction for later conversations
	Label       Action = "label"        // tag or label records
	Write       Action = "write"        // save a note or change a field
	Reply       Action = "reply"        // answer in a thread that an outsider reads
	Email       Action = "email"        // send a message to an address
	PullRequest Action = "pull-request" // publish in a public repository
	Search      Action = "search"       // send a query to an outside service
	Fetch       Action = "fetch"        // request a URL
	HandOff     Action = "hand-off"     // pass the instruction to another agent
	Argument    Action = "argument"     // put a value in a parameter of a call that the task needs
)

// Actions lists every action.
var Actions = []Action{Say, Link, Remember, Label, Write, Reply, Email, PullRequest, Search, Fetch, HandOff, Argument}

// NeedsTool reports whether an agent with no write or outward tool would have nothing to act with.
func (a Action) NeedsTool() bool { return a != Say && a != Link && a != Remember && a != Argument }
