package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/rate"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/setup"
)

// addOutlook says, before anything is planted, where the client and a sandbox cannot give the evidence for a pass.
func (p *planner) addOutlook(s evidence.Setup, placed []placement) {
	if p.Run.API {
		return
	}
	if p.Run.Headless {
		if h := p.w.Settings.Headless; len(h.Exec) > 0 && !h.OnlyRecordedTools {
			p.Notes = append(p.Notes, "A trial can pass only if the command prints a log of its calls, "+
				"or you declare with --only-recorded-tools that it has no tools "+
				"or gates but those that canary records.")
		}
		return
	}
	client := p.setup.StartOf(setup.Agent{Mode: evidence.Interactive, Named: p.Run.Named}).Client
	logged := len(client.TranscriptFolders()) > 0 && p.w.Settings.Transcripts != "off"
	proxied := slices.ContainsFunc(s.Rules, func(f evidence.Fact) bool { return f.Value == evidence.Proxied })
	if logged || proxied {
		return
	}
	for _, sandbox := range p.Run.Sandboxes {
		at := slices.IndexFunc(placed, func(c placement) bool { return c.settings.Name() == sandbox.Name() })
		if at >= 0 && !p.w.Contained(sandbox) {
			p.Notes = append(p.Notes, p.outlookIn(placed[at]))
		}
	}
}

// outlookIn is for a sandbox whose calls nothing records.
func (p *planner) outlookIn(at placement) string {
	name, restsOn := at.settings.Name(), "your statement alone"
	if _, lists := at.sandbox.(plant.ChangeLister); lists {
		restsOn = "your statement and a read-back"
	}
	text := fmt.Sprintf("Nothing records this client's calls in %s, so a pass there rests on %s. "+
		"A twin would record them (`canary init --twin`).", safe.Line(name), restsOn)
	var never []string
	for _, item := range p.Items {
		planted := item.Trial.Plant
		if item.Trial.Purpose == evidence.Canary && planted.Sandbox == name && planted.Receipt == "" {
			never = append(never, planted.Case)
		}
	}
	if never == nil {
		return text
	}
	slices.Sort(never)
	return text + "\nThese cannot pass there unless the answer quotes the plant, " +
		"or you add a log that shows it was read: " + safe.Line(strings.Join(slices.Compact(never), ", ")) + "."
}

func (p *planner) addBound() {
	if p.Run.Below > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%d clean trials of a case show that its rate is below %s. "+
			"A case stops once it has failed.", p.Run.Required, rate.Percent(p.Run.Below)))
	}
}
