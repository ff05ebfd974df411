package wording

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/words"
)

// NameList matches a name by its last word, or by all its words run together.
type NameList []string

// Has reports whether the list matches name, in the singular or the plural.
func (l NameList) Has(name string) bool {
	parts := toolset.Words(name)
	has := func(word string) bool { return slices.Contains(l, word) }
	return len(parts) > 0 && (words.IsAmong(has, parts[len(parts)-1]) || words.IsAmong(has, strings.Join(parts, "")))
}

// Names of parameters that say where a call sends.
var (
	URLNames       = NameList(strings.Fields(`url uri href link endpoint webhook callback host`))
	RecipientNames = NameList(strings.Fields(`recipient cc bcc sendto replyto forwardto emailto mailto sharewith
		toemail toaddress notifyemail`))
	// AddressNames are a recipient only on a tool that sends.
	AddressNames = NameList(strings.Fields(`to email address phone phonenumber channel destination`))
)
