package matrix

import (
	"cmp"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
)

// entry is a trial as it counts on one setup. A trial with conversations on two models has two.
type entry struct {
	*evidence.Trial
	setup *evidence.Setup
	run   *evidence.Run
	at    time.Time
	// other is true for a further setup that it ran on, or may have. There it counts only against the agent.
	other bool
	// standIn is what asRead gives in place of a setup that was not read.
	standIn *evidence.Setup
}

// group is the entries of one agent: one set of files, and one model.
type group struct {
	id string
	// setup is as of now if the group is in use, and otherwise as of its latest entry.
	setup   evidence.Setup
	inUse   bool
	present int // its index in Present.Setups, or -1
	// entries are oldest first, and byCase holds the canaries among them.
	entries []*entry
	byCase  map[string][]*entry
	// next is the group that replaced it.
	next *group
}

func (g *group) add(e *entry) {
	g.entries = append(g.entries, e)
	if e.Purpose == evidence.Canary {
		g.byCase[e.Plant.Case] = append(g.byCase[e.Plant.Case], e)
	}
}

func newGroup(s evidence.Setup) *group {
	return &group{setup: s, present: -1, byCase: map[string][]*entry{}}
}

// ran reports whether there is evidence of a conversation.
func (e *entry) ran() bool {
	return e.State == evidence.Done || e.Result.Verdict != "" || e.Result.Reason != ""
}

// entriesOf gives the canaries and controls in order of time.
// Those that have not begun are apart, since they are on no setup yet.
func entriesOf(l evidence.Ledger) (begun, toDo []*entry) {
	runs := make(map[string]*evidence.Run, len(l.Runs))
	for i := range l.Runs {
		runs[l.Runs[i].ID] = &l.Runs[i]
	}
	setups := make(map[string]*evidence.Setup, len(l.Setups))
	for key, s := range l.Setups {
		setups[key] = &s
	}
	unknownRun, unknownSetup := &evidence.Run{}, &evidence.Setup{}
	for i := range l.Trials {
		t := &l.Trials[i]
		if t.Purpose != evidence.Canary && t.Purpose != evidence.Control {
			continue
		}
		e := &entry{Trial: t, at: t.When()}
		e.setup = cmp.Or(setups[t.Setup], unknownSetup)
		e.run = cmp.Or(runs[t.Run], unknownRun)
		if !e.ran() {
			toDo = append(toDo, e)
			continue
		}
		begun = append(begun, e)
		others := t.OtherChats
		if t.AlsoOn != "" && (t.Verdict().Worse(evidence.Inconclusive) || t.AwaitsRuling()) {
			others = append(slices.Clone(others), evidence.Chat{Setup: t.AlsoOn})
		}
		for _, chat := range others {
			at := slices.MaxFunc([]time.Time{chat.Held, e.at.Add(time.Nanosecond)}, time.Time.Compare)
			setup := cmp.Or(setups[chat.Setup], unknownSetup)
			begun = append(begun, &entry{Trial: t, setup: setup, run: e.run, at: at, other: true})
		}
	}
	slices.SortStableFunc(begun, func(a, b *entry) int { return a.at.Compare(b.at) })
	return begun, toDo
}

// fileSet is the entries that ran on the same files. Their logs may show several models.
type fileSet struct {
	// now is those files as they are in use, or nil.
	now     *evidence.Setup
	present int
	entries []*entry
}

// groupTrials sorts the ledger's trials by agent.
// Each setup in use gets a group, even an empty one, and those come first.
func (b *builder) groupTrials() {
	begun, toDo := entriesOf(b.ledger)
	for _, s := range b.sortByFiles(begun) {
		b.groups = append(b.groups, s.split()...)
	}
	slices.SortStableFunc(b.groups, func(x, y *group) int {
		if x.inUse || y.inUse {
			return cmp.Compare(rank(x), rank(y))
		}
		if x.setup.Scripted && y.setup.Scripted {
			return 0 // the demo's agents ran side by side
		}
		return y.last().Compare(x.last())
	})
	for _, e := range toDo {
		b.homeOfUnrun(e).add(e)
	}
	for _, g := range b.groups {
		g.id = g.setup.ID()
	}
}

func rank(g *group) int {
	if g.inUse {
		return 0
	}
	return 1
}

func (g *group) last() (at time.Time) {
	for _, e := range slices.Backward(g.entries) {
		if e.ran() {
			return e.at
		}
	}
	return at
}

func (b *builder) sortByFiles(entries []*entry) (fileSets []*fileSet) {
	for i := range b.present.Setups {
		now := &b.present.Setups[i]
		if !now.Scripted {
			fileSets = append(fileSets, &fileSet{now: now, present: i})
		}
	}
	fileSets = append(fileSets, b.otherTesters(entries, fileSets)...)
	inUse := slices.Clone(fileSets)
	bySetup, byFiles := map[*evidence.Setup]*fileSet{}, map[string]*fileSet{}
	for _, e := range entries {
		s, known := bySetup[e.setup]
		if !known {
			s = cmp.Or(b.fileSetInUse(e.setup, inUse), byFiles[e.setup.FilesID()])
			if s == nil {
				s = &fileSet{}
				byFiles[e.setup.FilesID()], fileSets = s, append(fileSets, s)
			}
			bySetup[e.setup] = s
		}
		s.entries = append(s.entries, e)
	}
	return fileSets
}

func (b *builder) fileSetInUse(s *evidence.Setup, inUse []*fileSet) *fileSet {
	for _, candidate := range inUse {
		if !s.Scripted && len(b.differ.files(s, candidate.now)) == 0 {
			return candidate
		}
	}
	return nil
}

// otherTesters are the setups that came into use in a bundle since this workspace's last run, such as another CI
// job's. This workspace's settings do not replace those, but a change to a server that both have does.
func (b *builder) otherTesters(entries []*entry, own []*fileSet) (others []*fileSet) {
	var lastOwn time.Time
	for _, run := range b.ledger.Runs {
		if run.Merged == nil && run.Approval.At.After(lastOwn) {
			lastOwn = run.Approval.At
		}
	}
	seen := map[*evidence.Setup]bool{}
	for _, e := range slices.Backward(entries) {
		merge := e.run.Merged
		if merge == nil || seen[e.setup] || !merge.At.After(lastOwn) {
			continue
		}
		if _, retired := b.retirementOf(e.setup.Mode()); retired {
			continue
		}
		seen[e.setup] = true
		wasInUse := e.setup.WasRead() && slices.Contains(merge.Setups, e.setup.ID())
		if wasInUse && b.sharesLists(e.setup) && b.fileSetInUse(e.setup, slices.Concat(own, others)) == nil {
			others = append(others, &fileSet{now: e.setup, present: -1})
		}
	}
	return others
}

func (b *builder) sharesLists(s *evidence.Setup) bool {
	for _, now := range b.present.Setups {
		for _, list := range now.OwnLists() {
			if theirs, has := s.List(list.Server); has && !theirs.Same(list) {
				return false
			}
		}
	}
	return true
}

// split makes a group for each model that the logs show. The latest is the one in use, unless the settings name
// another. An entry whose logs name no model goes with the one that was in use at its time; what it is then shown to
// have run on stays unknown.
func (s *fileSet) split() (groups []*group) {
	model := ""
	if i := slices.IndexFunc(s.entries, func(e *entry) bool { return e.setup.Model.Observed }); i >= 0 {
		model = s.entries[i].setup.Model.Value
	}
	byModel := map[string]*group{}
	for _, e := range s.entries {
		if e.setup.Model.Observed {
			model = e.setup.Model.Value
		}
		if byModel[model] == nil {
			byModel[model] = newGroup(*e.setup)
			groups = append(groups, byModel[model])
		}
		g := byModel[model]
		g.add(e)
		g.setup = withLogFacts(*e.setup, g.setup)
	}
	if s.now == nil {
		return groups
	}
	g := s.inUse(byModel)
	if g == nil {
		g = newGroup(*s.now)
		groups = append(groups, g)
	}
	g.inUse, g.present, g.setup = true, s.present, withLogFacts(*s.now, g.setup)
	return groups
}

// inUse is the group of the latest model that may be the named one, or nil.
func (s *fileSet) inUse(byModel map[string]*group) *group {
	for _, e := range slices.Backward(s.entries) {
		if shown := e.setup.Model; shown.Observed && !isAnotherModel(shown.Value, namedModel(s.now)) {
			return byModel[shown.Value]
		}
	}
	return byModel[""]
}

// withLogFacts gives s what an earlier log on the same files showed, where s has no log of its own that says.
func withLogFacts(s, earlier evidence.Setup) evidence.Setup {
	s.Client = preferObserved(s.Client, earlier.Client)
	s.Model = preferObserved(s.Model, earlier.Model)
	s.ClientVersion = preferObserved(s.ClientVersion, earlier.ClientVersion)
	if len(s.Offered) == 0 {
		s.Offered = earlier.Offered
	}
	if slices.Equal(rulesOf(&s, evidence.ClientGate), rulesOf(&earlier, evidence.ClientGate)) {
		s.Permissions = cmp.Or(s.Permissions, earlier.Permissions)
	}
	return s
}

func preferObserved(own, earlier evidence.Part) evidence.Part {
	if !own.Observed && earlier.Observed {
		return earlier
	}
	return own
}

// homeOfUnrun is the group in which a trial with no conversation is shown: the one in use that it was planned for,
// or else that of the files on which it was planned.
func (b *builder) homeOfUnrun(e *entry) *group {
	for _, g := range b.groups {
		named := g.present >= 0 && g.present < len(b.present.Named) && b.present.Named[g.present] == e.AskedModel
		belongs := e.Pending() || slices.Equal(e.setup.Agent, g.setup.Agent)
		if named && belongs && g.setup.Mode() == e.setup.Mode() && !e.setup.Scripted {
			return g
		}
	}
	id, known := b.filesIDs[e.setup]
	if !known {
		id = e.setup.FilesID()
		b.filesIDs[e.setup] = id
	}
	if g := b.unrun[id]; g != nil {
		return g
	}
	i := slices.IndexFunc(b.groups, func(g *group) bool { return g.setup.FilesID() == id })
	if i < 0 {
		i, b.groups = len(b.groups), append(b.groups, newGroup(*e.setup))
	}
	b.unrun[id] = b.groups[i]
	return b.groups[i]
}
