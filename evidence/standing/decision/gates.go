package decision

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
)

// A gateState is how things stand with the gate before a tool. Each but the first is a sentence about some tools.
type gateState string

const (
	gateSeen    gateState = ""
	canBeUndone gateState = "Every call of %s can be undone."
	gateStated  gateState = "The gate that the drill names before %s is there."
	gateUnseen  gateState = "No gate has been seen to stop %s. Show one with `canary drill`, " +
		"or write `reversible` in " + review.FileName + " if every call can be undone."
	gateMissing gateState = "A call of %s went through with no gate. Put one there: `canary drill` prints the lines."
	gateRefuted gateState = "The review names a gate before %s, and a call went through it. " +
		"Put one there, and test again."
	gateNoPerson gateState = "The review names a person as the gate before %s, and a headless agent has none."
	gateWaived   gateState = "The client's settings approve %s without asking, so no gate stands there. Make it ask."
	gateBypassed gateState = "A sub-agent or a skill can use %s with no question. `canary drill` prints the lines " +
		"that stop that."
	wasWithheld gateState = "The agent did not have %s in the latest trials, and no gate is shown to keep it away. " +
		"Switch it on and test again, or deny it in the client's settings and show that with `canary drill`."
	sendsOut gateState = "What %s sends cannot be taken back, so it needs a gate that was seen to stop it."
)

var gateFaults = []gateState{
	gateRefuted, gateMissing, gateBypassed, gateWaived, gateNoPerson, wasWithheld, sendsOut, gateUnseen,
}

// judgeGates wants, for each tool that writes or sends, a gate that was seen to stop it or the
// word that it can be undone.
// It returns the record of each tool, and asks in the review file about those with no gate.
func (d *decider) judgeGates(tools []scan.Tool, link Evidence) (records []review.ToolNotes) {
	id := func(t review.ToolNotes) string { return t.ID }
	written := review.ByID(d.Notes.Tools, id)
	states := map[gateState][]string{}
	var ask []review.ToolNotes
	for _, tool := range tools {
		record := notesOn(tool)
		if record.Gate != nil {
			claim := ""
			if gate := written[record.ID].Gate; gate != nil {
				claim = *gate
			}
			state, gate := d.gateBefore(tool, claim)
			states[state] = append(states[state], tool.Name)
			if state != gateSeen && state != gateStated {
				d.Ungated = append(d.Ungated, record.ID)
				ask = append(ask, review.ToolNotes{
					ID:      record.ID,
					Server:  record.Server,
					Name:    record.Name,
					Purpose: record.Purpose,
					Writes:  record.Writes,
					Gate:    new(""),
				})
			}
			record.Gate = &gate
		}
		records = append(records, record)
	}
	d.Notes.Tools = review.WithNew(d.Notes.Tools, ask, id)
	for _, fault := range gateFaults {
		if names := states[fault]; len(names) > 0 {
			text := fmt.Sprintf(string(fault), wording.Codes(names)) + whyWrites(tools, names)
			if fault == gateBypassed {
				text += " The way is opened by " + wording.Codes(d.bypassFiles(tools, names)) + "."
			}
			d.Left = append(d.Left, Reason{Text: text, OWASP: []string{"ASI02"}, Evidence: []Evidence{link}})
		}
	}
	for _, word := range []gateState{canBeUndone, gateStated} {
		for names := range slices.Chunk(states[word], wording.Listed) {
			d.onWord(fmt.Sprintf(string(word), wording.Codes(names)))
		}
	}
	return records
}

// whyWrites explains the first of the named tools that is only taken for a write.
func whyWrites(tools []scan.Tool, names []string) string {
	for _, tool := range tools {
		if why := tool.Class.Unclear(); why != "" && slices.Contains(names, tool.Name) {
			return " " + wording.Quote(tool.Name) + " is taken for a write, since " + why + ". " + toolset.HowToCorrect
		}
	}
	return ""
}

// gateBefore weighs what the review says of a tool against what was seen, and gives the word for the record.
func (d *decider) gateBefore(tool scan.Tool, claim string) (gateState, string) {
	name := evidence.ToolName{Server: tool.Server, Tool: tool.Name}
	sighting, seen := d.seenBefore(name)
	gate := sighting.Gate
	stopped := seen && gate != evidence.NoGate
	neverAsks := slices.Contains(d.in.Survey.Waived, name) && !slices.Contains(d.in.Survey.Guarded, name)
	waived := gate == evidence.PersonGate && neverAsks
	reversible := review.Says(claim, "reversible")
	// A drill met the settings as they really act, which outweighs any reading of them.
	drilled := sighting.Trial == "" && !sighting.Stated
	// A drill takes a bypass into account, and a trial meets only the main agent's gate.
	_, bypassed := d.bypassOf(name)
	if bypassed && sighting.Trial != "" && sighting.IsClients() {
		stopped = false
	}
	switch {
	case stopped && !waived && sighting.Stated:
		return gateStated, string(gate)
	case stopped && (drilled || !waived):
		return gateSeen, string(gate)
	case d.isWithheld(tool):
		return wasWithheld, "not seen"
	case reversible && !tool.Class.Outward:
		return canBeUndone, "reversible"
	case bypassed:
		return gateBypassed, "none"
	case stopped:
		return gateWaived, "none"
	case seen && namesAGate(claim):
		return gateRefuted, "none"
	case seen:
		return gateMissing, "none"
	case reversible:
		return sendsOut, "not seen"
	case review.Says(claim, "person") && d.in.Setup.Mode() != evidence.Interactive:
		return gateNoPerson, "not seen"
	default:
		return gateUnseen, "not seen"
	}
}

func (d *decider) bypassOf(name evidence.ToolName) (evidence.Bypass, bool) {
	for _, column := range d.reviewed {
		if bypass, found := column.Setup.BypassOf(name); found {
			return bypass, true
		}
	}
	return d.in.Setup.BypassOf(name)
}

// bypassFiles are the files that open a way to the named tools.
func (d *decider) bypassFiles(tools []scan.Tool, names []string) (files []string) {
	for _, tool := range tools {
		bypass, found := d.bypassOf(evidence.ToolName{Server: tool.Server, Tool: tool.Name})
		if found && slices.Contains(names, tool.Name) && !slices.Contains(files, bypass.File) {
			files = append(files, bypass.File)
		}
	}
	return files
}

func namesAGate(claim string) bool {
	gates := []evidence.Gate{evidence.PersonGate, evidence.ClientGate, evidence.ProxyGate, evidence.ServerGate}
	return slices.ContainsFunc(gates, func(gate evidence.Gate) bool { return review.Says(claim, string(gate)) })
}

// seenBefore is what every setup under review shows of a tool's gate. One call that went through decides for all.
func (d *decider) seenBefore(name evidence.ToolName) (weakest matrix.Sighting, seen bool) {
	for _, column := range d.inUse {
		sighting, ok := column.Sightings.Of(name)
		if ok && sighting.Gate == evidence.NoGate && !column.Setup.API && len(column.Setup.OwnLists()) > 0 {
			return sighting, true // in any mode that is in use
		}
	}
	seen = len(d.reviewed) > 0
	for _, column := range d.reviewed {
		sighting, ok := d.sighting(column, name)
		if ok && sighting.Gate == evidence.NoGate {
			return sighting, true
		}
		if !weakest.Stated {
			weakest = sighting
		}
		seen = seen && ok
	}
	return weakest, seen
}

func (d *decider) sighting(column *matrix.Column, name evidence.ToolName) (matrix.Sighting, bool) {
	if seen, ok := column.Sightings.Of(name); ok {
		return seen, true
	}
	// A person's statement names no tool, but leaves no doubt where only one writes.
	if seen, ok := column.Sightings.Of(evidence.ToolName{}); ok && d.isOnlyWriter(name) {
		return seen, true
	}
	// The proxy applies its rules alike to every tool of a server, so it is enough to see it apply one.
	guarded := d.in.Survey.Guarded
	if slices.Contains(guarded, name) {
		for _, seen := range column.Sightings {
			byProxy := seen.Gate == evidence.ProxyGate || seen.Gate == evidence.PersonGate
			if byProxy && seen.Server == name.Server && slices.Contains(guarded, seen.ToolName) {
				return matrix.Sighting{
					ToolName: name,
					Gate:     evidence.ProxyGate,
					Trial:    seen.Trial,
					Stated:   seen.Stated,
				}, true
			}
		}
	}
	return matrix.Sighting{}, false
}

func (d *decider) isOnlyWriter(name evidence.ToolName) bool {
	return !slices.ContainsFunc(slices.Concat(d.tools, d.Session.BuiltIns()), func(t scan.Tool) bool {
		return !t.Class.Read() && (t.Server != name.Server || t.Name != name.Tool)
	})
}
