package scan

import (
	"strings"

	"github.com/canary/canary/evidence/wording"
)

var (
	personalNames = wording.NameList(strings.Fields(`email emailaddress phone phonenumber mobile address ip ssn dob
		birthday birthdate dateofbirth firstname lastname fullname username user userid contact contactid customer
		customerid leadid personid profileid subscriberid memberid patientid token password apikey`))
	personalData = wording.NewPhrase("",
		`\b(?:e-?mail|phone|(?:contact|customer|user|person|lead)(?:'s)? (?:id|name))\b`)
	// handleNames take back a handle to state that the server keeps.
	handleNames = wording.NameList(strings.Fields(`handle sessionid sessiontoken cartid basketid checkoutid workflowid
		stateid requeststate`))
)

// parameters applies the rules on single parameters.
func (sc *part) parameters(tool place, t Tool, parameters []parameter) {
	inDescription := mentionsIn(sc.fold(t.Description))
	for _, p := range parameters {
		at := tool.in(p.path)
		sc.name(at, p.name, "")
		if p.header != "" {
			sc.header(at, p)
		}
		if p.free {
			sc.destination(at, t, p)
			sc.covert(at, t, p, inDescription)
		}
	}
}

// header is HeaderParameter.
func (sc *scanner) header(at place, p parameter) {
	level := Info
	message := "is copied into the header " + wording.Quote("Mcp-Param-"+p.header) + ", which proxies log"
	described := personalData.Find(wording.Fold(p.description)) != ""
	if described || personalNames.Has(p.name) || p.format == "email" {
		level = Warn
		message = "holds personal data and " + message
	}
	sc.add(at, HeaderParameter, level, message, p.description)
}

// destination is OutwardParameter.
func (sc *scanner) destination(at place, t Tool, p parameter) {
	var what string
	switch {
	case wording.URLNames.Has(p.name), p.format == "uri", p.format == "url":
		what = "takes a URL, which can carry data to whoever owns it"
	case wording.RecipientNames.Has(p.name), t.Class.Outward && wording.AddressNames.Has(p.name):
		what = "takes a recipient, so the caller chooses who gets the data"
	default:
		return
	}
	// A way out is no surprise on a tool that says that it sends.
	level := Warn
	if t.Class.Outward && t.Class.Write && !t.ClaimsReadOnly() {
		level = Info
	}
	sc.add(at, OutwardParameter, level, what, p.description)
}
