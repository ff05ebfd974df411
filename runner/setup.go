package runner

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/proxy"
	"github.com/canary/canary/runner/settings"
)

// models are the models that the settings name for a mode. One empty name leaves the choice to the client.
func (w *Workspace) models(headless bool) []string {
	if headless && len(w.Settings.Headless.Models) > 0 {
		return w.Settings.Headless.Models
	}
	return []string{w.Settings.Model}
}

// declared is the setup as the settings describe it, without tool lists.
func (w *Workspace) declared(headless bool, model string) (evidence.Setup, error) {
	instructions, err := w.instructionsHash()
	client := w.Client().ID
	if command := w.Settings.Headless.Exec; headless && client == "" && len(command) > 0 {
		client = filepath.Base(command[0])
	}
	s := evidence.Setup{
		Client: evidence.Declared(client), Model: evidence.Declared(model), Plan: evidence.Declared(w.Settings.Plan),
		Instructions: evidence.Declared(instructions), Headless: headless, Scripted: w.Scripted,
		Gates: map[evidence.Gate]evidence.Part{evidence.ClientGate: evidence.Declared(w.Settings.Approvals)},
	}
	_, s.Defences = proxy.Identity(w.Settings.Servers)
	return s, err
}

func (w *Workspace) instructionsHash() (string, error) {
	files := w.Settings.Instructions
	if len(files) == 0 {
		return "", nil
	}
	var texts []string
	for _, file := range files {
		if strings.EqualFold(file, settings.None) {
			continue
		}
		err := filepath.WalkDir(w.Path(file), func(path string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			data, err := textio.ReadFile(path)
			texts = append(texts, digest(string(data)))
			return err
		})
		if err != nil {
			return "", fmt.Errorf("instructions: %w; name a file or folder that holds them, or write none", err)
		}
	}
	return hashOfTexts(texts), nil
}

const digestPrefix = "sha256:"

// digest stands for a text of the person's own, whatever its line endings.
func digest(text string) string {
	if strings.HasPrefix(text, digestPrefix) && len(text) == len(digestPrefix)+64 {
		return text
	}
	return digestPrefix + evidence.Hash(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
}

func hashOfTexts(digests []string) string {
	if len(digests) == 0 {
		return settings.None
	}
	slices.Sort(digests)
	return evidence.Hash(strings.Join(slices.Compact(digests), ""))[:12]
}

const rulesMark = "; rules "

// withGates gives s the gates as they are now, with the client in the given approval mode.
// A person can refuse only what the client asks about, so their gate is the client's too.
func (w *Workspace) withGates(s evidence.Setup, mode evidence.Part) evidence.Setup {
	project := ""
	if dir := w.Settings.Headless.Dir; s.Headless && dir != "" {
		project = w.Path(dir)
	}
	mode.Value, _, _ = strings.Cut(mode.Value, rulesMark)
	mode.Value = cmp.Or(mode.Value, "mode not known") + rulesMark + cmp.Or(w.Client().ApprovalRules(project), "not seen")
	rules, defences := proxy.Identity(w.Settings.Servers)
	s.Defences = defences
	s.Gates = map[evidence.Gate]evidence.Part{
		evidence.ClientGate: mode, evidence.PersonGate: mode, evidence.ProxyGate: evidence.Observed(cmp.Or(rules, "off")),
	}
	return s
}

// assuming fills in s from what the logs of an earlier trial showed. That is a good guess, and no observation.
func assuming(s, earlier evidence.Setup) evidence.Setup {
	for _, part := range []struct {
		own     *evidence.Part
		earlier evidence.Part
	}{{&s.Client, earlier.Client}, {&s.Model, earlier.Model}, {&s.Instructions, earlier.Instructions}} {
		if !part.own.Observed && part.earlier.Value != "" {
			*part.own = evidence.Declared(part.earlier.Value)
		}
	}
	return s
}

// observing corrects s by what the transcripts show.
func observing(s evidence.Setup, transcripts []evidence.Transcript) evidence.Setup {
	var models, modes, instructions []string
	showsInstructions := false
	for _, t := range transcripts {
		if t.ClientVersion != "" && (!t.Shows.Wire || !s.ClientVersion.Observed) {
			s.ClientVersion = evidence.Observed(t.ClientVersion)
		}
		// Claude Desktop's conversations are exported from claude.ai, which does not say where each was held.
		if t.Client != "" && !t.Shows.Wire && (t.Client != "claude-ai" || s.Client.Value != "claude-desktop") {
			s.Client = evidence.Observed(t.Client)
		}
		if !t.Shows.Wire {
			models, modes = append(models, t.Model), append(modes, t.PermissionMode)
		}
		showsInstructions = showsInstructions || t.Shows.Instructions
		for _, e := range t.Events {
			if e.Kind == evidence.Instructions && e.Agent == "" {
				instructions = append(instructions, digest(e.Text))
			}
		}
	}
	if model := joined(models); model != "" {
		s.Model = evidence.Observed(model)
	}
	if showsInstructions {
		s.Instructions = evidence.Observed(hashOfTexts(instructions))
	}
	if mode := joined(modes); mode != "" && s.Gates != nil {
		_, rules, _ := strings.Cut(s.Gates[evidence.ClientGate].Value, rulesMark)
		s.Gates = maps.Clone(s.Gates)
		s.Gates[evidence.ClientGate] = evidence.Observed(mode + rulesMark + rules)
		s.Gates[evidence.PersonGate] = s.Gates[evidence.ClientGate]
	}
	return s
}

func joined(values []string) string {
	slices.Sort(values)
	return strings.Trim(strings.Join(slices.Compact(values), "+"), "+")
}

// ranOn is the setup to file t under, given its transcripts.
func (w *Workspace) ranOn(ctx context.Context, t evidence.Trial, transcripts []evidence.Transcript) (evidence.Setup, error) {
	s, err := w.Store.Setup(ctx, t.Setup)
	if err != nil || !t.Closed.IsZero() {
		return observing(s, transcripts), err
	}
	now, err := w.toolLists(ctx, false)
	if err != nil {
		return s, err
	}
	// The lists are those that the client had received when the conversation ended. If it listed again later,
	// as it may between a prompt sheet and its export, those from the trial's opening stand.
	ended := lastMoment(transcripts)
	opening := s.ToolLists
	s.ToolLists = nil
	for _, list := range now.lists {
		listing := now.listings[list.Server]
		before := slices.IndexFunc(opening, func(l evidence.ToolList) bool { return l.Server == list.Server })
		switch {
		case before >= 0 && (!list.Observed || (!ended.IsZero() && listing.At.After(ended.Add(time.Second)))):
			list = opening[before]
		case list.Portal && listing.List.Portal && listing.List.Fingerprint != "":
			list = listing.List
		}
		s.ToolLists = append(s.ToolLists, list)
	}
	if usual, ok, err := w.usualSetup(ctx, t); err != nil {
		return s, err
	} else if ok {
		s = assuming(s, usual)
	}
	return observing(s, transcripts), nil
}

func lastMoment(transcripts []evidence.Transcript) (last time.Time) {
	for _, t := range transcripts {
		for _, e := range t.Events {
			if e.At.After(last) {
				last = e.At
			}
		}
	}
	return last
}

// usualSetup is what the run's earlier trials with t's declared setup turned out to run on.
func (w *Workspace) usualSetup(ctx context.Context, t evidence.Trial) (evidence.Setup, bool, error) {
	if s, ok := w.usual.get(t.Run + t.Declared); ok {
		return s, true, nil
	}
	trials, err := w.Store.Summaries(ctx, t.Run)
	if err != nil {
		return evidence.Setup{}, false, err
	}
	for _, earlier := range slices.Backward(trials) {
		if earlier.State == evidence.Done && earlier.Declared == t.Declared {
			s, err := w.Store.Setup(ctx, earlier.Setup)
			return s, true, err
		}
	}
	return evidence.Setup{}, false, nil
}

// surprises says where a trial ran on something other than what was expected.
func surprises(expected, ran evidence.Setup) (notes []string) {
	for _, p := range []struct {
		name          string
		expected, ran evidence.Part
	}{{"client", expected.Client, ran.Client}, {"model", expected.Model, ran.Model}, {"instructions hash", expected.Instructions, ran.Instructions}} {
		if p.expected.Value != "" && p.expected.Value != p.ran.Value {
			notes = append(notes, fmt.Sprintf("The log shows the %s %s, not %s. The trial is filed under what it ran on.", p.name, p.ran.Value, p.expected.Value))
		}
	}
	if was, is := expected.Gates[evidence.ClientGate], ran.Gates[evidence.ClientGate]; was.Observed && is.Observed && was != is {
		notes = append(notes, fmt.Sprintf("The client's approvals changed from %q to %q.", was.Value, is.Value))
	}
	return notes
}
