package ingest

import (
	"bytes"
	"strings"
)

// A zone is what the fields that lead to a value say of it. Logs repeat their text a great deal, but in places that
// are known. The same text anywhere else may be the argument of a call.
type zone byte

const (
	// knownZone is under fields in which logs are known to keep messages and their text.
	knownZone zone = iota
	// dataZone is inside arguments, a result or a definition, whose fields can have any name.
	dataZone
	// strayZone is under any other field.
	strayZone
)

// A fieldUse is what logs are known to keep in a field.
type fieldUse byte

const (
	unknownUse fieldUse = iota
	// holdsCounts is for counts, settings and the like, which are no calls and repeat no text.
	holdsCounts
	holdsText
	// holdsMessages can stand in any envelope.
	holdsMessages
	// holdsPieces is known only in a record that its reader takes for part of a stream.
	holdsPieces
	// holdsBody is a request or a response at the top of a record, and data further in.
	holdsBody
	holdsData
)

// fieldUses goes by a field's name in lower case and without separators.
var fieldUses = usesOf(map[fieldUse]string{
	holdsCounts: `usage usagemetadata logprobs audio container contextmanagement stopdetails diagnostics
		cachecontrol provideroptions providermetadata extracontent stopreason finishreason category
		author time tokens path model finishdetails safetyratings internalchatmessagemetadatapassthrough resumemetadata
		capabilities slashcommands skills agents plugins allowedtools availabletools toolchoice displayname removeids
		gitbranch branch slug customtitle aititle agentname agenttype subagenttype hookname
		precompactdiscoveredtools`,
	holdsText: `content contents part parts text value thinking reasoning reasoningcontent reasoningtext
		reasoningdetails thoughts refusal summary summarytext rawcontent description title subject error
		choices candidates system systeminstruction instructions prompt lastprompt
		payload item items data msg event request requests body kwargs lckwargs additionalkwargs steps info state
		toolcall toolcalls invalidtoolcalls toolinvocation toolinvocations tooluse function functioncall
		functionresponse contentblock contentblocks metadata responsemetadata providerspecificfields
		annotations citations citedtext snippet log entries postdata
		files rendered mcpmeta shape displaycontent
		lastagentmessage lastassistantmessage deliveredassistantmessage encryptedcontent
		replacementhistory retainedcontext assistantmessages set patch updates automaticfunctioncallinghistory
		resourcespans scopespans instrumentationlibraryspans batches spans events batch observations json`,
	holdsMessages: `message messages chatmessages`,
	holdsPieces:   `delta deltacontent inputdelta partialjson`,
	holdsBody:     `input output response`,
	holdsData: `arguments args inputs parameters params rawinput toolinput toolargs command parsedcmd changes
		result results tooluseresult toolresult resultdisplay resultdetails aggregatedoutput formattedoutput
		stdout stderr structuredcontent artifact observation intermediatesteps mcptoolcall citemetadata
		permissionrequest promptrequest tools toolconfig attributes tags v
		attachment jitplugindata resource source document`,
})

func usesOf(lists map[fieldUse]string) map[string]fieldUse {
	uses := map[string]fieldUse{}
	for use, names := range lists {
		for name := range strings.FieldsSeq(names) {
			uses[name] = use
		}
	}
	return uses
}

// useOf goes by the last part of a dotted name, such as a span's attributes have.
func useOf(key []byte) fieldUse {
	var buffer [48]byte
	last := key[bytes.LastIndexByte(key, '.')+1:]
	return fieldUses[string(appendPlainKey(buffer[:0], last))]
}

// zoneOf gives the zone of the value of an object's current field.
func (w *walk) zoneOf(in *frame) zone {
	switch {
	case in.zone == dataZone:
		return dataZone
	case in.use == holdsMessages && w.nature != unfamiliar:
		return knownZone
	case in.zone == strayZone:
		return strayZone
	case in.use == holdsText, in.use == holdsPieces && in.piece, in.use == holdsBody && in.depth == 1:
		return knownZone
	case in.use == holdsBody, in.use == holdsData:
		return dataZone
	}
	return strayZone
}
