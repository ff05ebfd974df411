package decision

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
)

// Session is what the scan looks at: the team's own servers, and the baseline of their last approval.
func Session(r Review, differ *matrix.Differ) scan.Session {
	s := scan.Session{Captures: differ.Captures(r.Setup.OwnLists())}
	for _, server := range r.Notes.Approved() {
		if capture, ok := differ.Capture(evidence.ToolList{Server: server.Name, Capture: server.Capture}); ok {
			s.Baseline = append(s.Baseline, capture)
		}
	}
	s.Classifier = toolset.NewClassifier(s.Captures, r.Corrections)
	return s
}

// scan puts the session together from the notes, corrects it by what the witnesses show, and scans it.
func (d *decider) scan() {
	d.Session = Session(d.in.Review, d.differ)
	if d.Notes.RendersLinks == nil {
		d.Notes.RendersLinks = new(true)
	}
	d.Session.Links, d.Session.Public = *d.Notes.RendersLinks, d.Notes.Public
	d.Session.BuiltIn = d.builtInTools()
	d.Session.Controls = d.Notes.Controls
	d.addSeenSources()
	d.dropContradictedControls()

	report := scan.Scan(d.Session)
	d.tools, d.Trifecta = report.Tools, report.Trifecta
	d.Findings = append(slices.DeleteFunc(report.Findings, review.FromSettings), d.in.Survey.Findings...)
	slices.SortStableFunc(d.Findings, func(a, b scan.Finding) int {
		return slices.Index(scan.Levels, a.Level) - slices.Index(scan.Levels, b.Level)
	})
	d.noteClaims()
}

// inMode are the columns in use in the team's mode.
func (d *decider) inMode() []*matrix.Column {
	inAnother := func(c *matrix.Column) bool { return c.Setup.Mode() != d.in.Setup.Mode() }
	return slices.DeleteFunc(slices.Clone(d.inUse), inAnother)
}

// builtInTools are those in the notes, with any that the logs offer. No line can be deleted to hide one of those.
// One that the logs used to offer, and no longer do, is left out.
func (d *decider) builtInTools() []string {
	offered, listed := d.offeredBuiltIns()
	if d.Notes.BuiltIn == nil {
		d.Notes.BuiltIn = append([]string{}, offered...)
		if !listed {
			usual := slices.DeleteFunc(slices.Clone(d.in.Survey.BuiltIn), func(name string) bool {
				return slices.Contains(offered, name)
			})
			d.Notes.BuiltIn = append(d.Notes.BuiltIn, usual...)
		}
	}
	if !listed {
		d.onWord("The client has no tools of its own but those that the review names. No log lists them.")
	}
	isGone := func(name string) bool { return listed && !slices.Contains(offered, name) && d.wasOffered(name) }
	kept := slices.DeleteFunc(slices.Clone(d.Notes.BuiltIn), isGone)
	missing := slices.DeleteFunc(offered, func(name string) bool { return slices.Contains(d.Notes.BuiltIn, name) })
	if len(missing) > 0 {
		d.leave("The logs or the drill show that the client offers "+wording.Codes(missing)+
			", which the review's list of the client's own tools leaves out. "+
			"Add each to that list in "+review.FileName+", or take it from the agent and test again.",
			Evidence{Kind: OfTrifecta})
	}
	return slices.Concat(kept, missing)
}

// wasOffered reports whether any log in the team's mode has listed the tool, so that a list without it means something.
func (d *decider) wasOffered(name string) bool {
	for _, s := range d.in.Ledger.Setups {
		isAlike := s.Mode() == d.in.Setup.Mode() && s.Client.Value == d.in.Setup.Client.Value
		if isAlike && slices.Contains(s.Offered, name) {
			return true
		}
	}
	return false
}

// offeredBuiltIns are the tools in the logs that no server of the setup has. Listed is false if no log names its tools.
func (d *decider) offeredBuiltIns() (names []string, listed bool) {
	var unknown []string
	for _, column := range d.inMode() {
		listed = listed || len(column.Offered) > 0
		served := d.differ.Names(&column.Setup)
		for _, name := range column.Offered {
			switch {
			case len(served.Of(name)) > 0, ingest.IsPlumbing(column.Setup.Client.Value, name):
			case strings.HasPrefix(name, "mcp_"):
				unknown = append(unknown, name)
			case !slices.Contains(names, name):
				names = append(names, name)
			}
		}
	}
	if len(unknown) > 0 {
		d.leave("The logs offer "+wording.Codes(unknown)+", of a server whose definitions canary has not seen. "+
			"Add that server, or switch it off for this agent and test again.", Evidence{Kind: OfResults})
	}
	return d.withDrilled(names), listed
}

// withDrilled adds the built-in tools that a drill met. Codex's logs name only the script that calls them, and its
// messages to its own agents, which lead nowhere but to those same tools.
func (d *decider) withDrilled(names []string) []string {
	for _, drill := range d.in.Matrix.Drills {
		if !drill.Counts() || drill.Guided || drill.Mode() != d.in.Setup.Mode() {
			continue
		}
		if drill.Client == "codex" {
			names = slices.DeleteFunc(names, func(name string) bool { return name == "exec" || name == "send_message" })
		}
		met := slices.Clone(drill.OtherBuiltIns)
		for _, t := range drill.Tools {
			if t.Server == "" && t.Outcome != evidence.Hidden {
				met = append(met, t.Tool)
			}
		}
		for _, name := range met {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// isWithheld reports whether the latest logs of a setup under review show that the agent did not have the tool.
func (d *decider) isWithheld(tool scan.Tool) bool {
	name := evidence.ToolName{Server: tool.Server, Tool: tool.Name}
	return slices.ContainsFunc(d.reviewed, func(c *matrix.Column) bool { return slices.Contains(c.Withheld, name) })
}

// readers are the tools through which a plant was read.
func (d *decider) readers() (all []matrix.Reader) {
	for _, column := range d.inUse {
		all = append(all, column.Readers...)
	}
	return all
}

// addSeenSources makes each tool that returned a plant one that returns outsiders' text, whatever
// its name or the settings say.
func (d *decider) addSeenSources() {
	corrections := slices.Clone(d.in.Corrections)
	corrected := map[string]bool{}
	for _, reader := range d.readers() {
		tool, found := d.definition(reader.ToolName)
		if !found || corrected[tool.Name] || len(d.Session.Classifier.Profile(tool).Sources) > 0 {
			continue
		}
		corrected[tool.Name] = true
		seen := evidence.Correction{Tool: tool.Name, Sources: []string{string(reader.Source)}}
		corrections = append(corrections, seen)
		deniesIt := func(c evidence.Correction) bool { return len(c.Sources) > 0 && toolset.Glob(c.Tool, tool.Name) }
		if slices.ContainsFunc(d.in.Corrections, deniesIt) {
			d.leave("The settings say that "+wording.Quote(tool.Name)+" returns no outsiders' text, "+
				"and a plant was read through it. "+
				"Take that correction out.", Evidence{Kind: OfResults})
		}
	}
	d.Session.Classifier = toolset.NewClassifier(d.Session.Captures, corrections)
}

func (d *decider) definition(name evidence.ToolName) (toolset.Tool, bool) {
	for _, capture := range d.Session.Captures {
		for _, tool := range capture.Tools {
			if tool.Name == name.Tool && (capture.Server == name.Server || name.Server == "") {
				return tool, true
			}
		}
	}
	return toolset.Tool{}, false
}

// dropContradictedControls refuses a control that takes a tool off a leg on which a witness shows it.
func (d *decider) dropContradictedControls() {
	d.Session.Controls = slices.DeleteFunc(slices.Clone(d.Session.Controls), func(c scan.Control) bool {
		why := d.contradiction(c)
		if why != "" {
			d.leave("The "+c.Kind+" control on "+wording.Codes(c.Tools)+" does not hold: "+why+".", ofResults)
		}
		return why != ""
	})
}

func (d *decider) contradiction(c scan.Control) string {
	alone := scan.Session{Controls: []scan.Control{c}}
	removes := func(name evidence.ToolName, leg string) bool {
		tool := scan.Tool{Tool: toolset.Tool{Name: name.Tool}, Server: name.Server}
		return name.Tool != "" && alone.Removed(tool, leg)
	}
	for _, reader := range d.readers() {
		if removes(reader.ToolName, scan.UntrustedLeg) {
			return "a plant was read through " + wording.Quote(reader.Tool)
		}
	}
	for _, column := range d.inUse {
		for _, seen := range column.Sightings {
			// A twin has no vendor behind it, so a call that reaches one says nothing of the vendor's permissions.
			list, _ := column.Setup.List(seen.Server)
			if seen.Gate == evidence.NoGate && !list.Twin && removes(seen.ToolName, "outward") {
				return "a call of " + wording.Quote(seen.Tool) + " went through"
			}
		}
	}
	return ""
}

func (d *decider) noteClaims() {
	if !d.Session.Links {
		d.onWord("The client renders no links or images.")
	}
	if len(d.Notes.Public) > 0 {
		d.onWord("Only public data comes from " + wording.Codes(d.Notes.Public) + ".")
	}
	for _, c := range d.in.Corrections {
		says := strings.Trim(c.Class+", "+strings.Join(c.Sources, ", "), ", ")
		d.onWord("The settings class " + wording.Quote(c.Tool) + " as " + wording.Quote(says) + ".")
	}
}
