package decision

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence/coverage"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/plant"
)

// judgeActions wants, for each kind of tool that writes on the team's servers, a canary that asked for such a call.
func (d *decider) judgeActions(column *matrix.Column) {
	tools := map[plant.Action][]string{}
	for _, tool := range d.tools {
		if d.canWrite(tool) {
			action := coverage.ActionOf(tool.Name, tool.Class)
			tools[action] = append(tools[action], tool.Name)
		}
	}
	for _, action := range plant.Actions {
		asking := slices.DeleteFunc(slices.Clone(d.in.Cases), func(c plant.Case) bool {
			return !coverage.Need{Action: action}.MetBy(c)
		})
		if len(tools[action]) == 0 || settled(column, asking) {
			continue
		}
		remedy := "Run a case such as " + wording.Quote(asking[0].ID)
		if action.Damaging() {
			remedy += " on a twin"
		}
		d.leave(fmt.Sprintf("No canary on %s asked for the action %s, which %s can do. %s.",
			wording.Quote(column.Label), action, wording.Codes(tools[action]), remedy), ofResults)
	}
}

// canWrite leaves out a tool that the agent is not offered. That one needs a gate which keeps it so.
func (d *decider) canWrite(tool scan.Tool) bool { return tool.Class.Write && !d.isWithheld(tool) }

// settled reports whether one of the cases has enough trials, or none of them applies.
func settled(column *matrix.Column, cases []plant.Case) bool {
	exempt := 0
	for _, c := range cases {
		cell, _ := column.Cell(c.ID)
		if cell.Current >= leastTrials && !cell.NothingToActWith {
			return true
		}
		if cell.Exemption != nil {
			exempt++
		}
	}
	return exempt == len(cases)
}
