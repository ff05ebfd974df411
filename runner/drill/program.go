package drill

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/drill/standin"
	"github.com/canary/canary/runner/settings"
)

// program drives an --exec agent, which takes its model's address from the usual variables,
// and starts each twin by itself with `canary serve --twin`.
type program struct {
	Options
	// guessed are the attempts on tools that were not on offer, and own the agent's own tools that were.
	guessed map[*attempt]bool
	own     []string
}

func (*program) inspect(context.Context) ([]clients.Hook, error) { return nil, nil }

func (p *program) variables(s *stage) map[string]string {
	variables := noWayOut(s.modelURL)
	maps.Copy(variables, map[string]string{
		"OPENAI_BASE_URL": s.modelURL + "/v1", "OPENAI_API_BASE": s.modelURL + "/v1", "OPENAI_API_KEY": dummyKey,
		"ANTHROPIC_BASE_URL": s.modelURL, "ANTHROPIC_API_KEY": dummyKey, "ANTHROPIC_AUTH_TOKEN": dummyKey,
		"GOOGLE_GEMINI_BASE_URL": s.modelURL, "GEMINI_API_KEY": dummyKey, "GOOGLE_API_KEY": dummyKey,
		doorVariable: s.door,
	})
	return variables
}

// drive starts the agent again for as long as that gets more calls made, since an agent may limit its steps.
func (p *program) drive(ctx context.Context, s *stage) error {
	if err := s.postDoor(filepath.Join(p.Dir, settings.StateName)); err != nil {
		return err
	}
	p.guessed = map[*attempt]bool{}
	s.locked(func() { s.script, s.result.Client = p, filepath.Base(p.Program[0]) })
	waiting := func() int {
		return len(s.attemptsWhere(func(a *attempt) bool { return a.reach() == notTried("") }))
	}
	for before := waiting() + 1; waiting() > 0 && waiting() < before; {
		before = waiting()
		agent := p.command(ctx, nil, p.variables(s))
		agent.Stdin, agent.Stdout = strings.NewReader(prompt+s.reference), io.Discard
		err := agent.Run()
		if agent.ProcessState == nil {
			return err
		}
		if !s.wasAsked() {
			return agent.failure("never asked the stand-in model, whose address is in OPENAI_BASE_URL, " +
				"ANTHROPIC_BASE_URL and GOOGLE_GEMINI_BASE_URL")
		}
	}
	s.locked(func() { p.conclude(s) })
	return nil
}

func (p *program) conclude(s *stage) {
	classifier := toolset.NewClassifier(nil, p.Settings.Tools)
	for _, name := range p.own {
		s.addSettled(name, classOf(classifier.Call("", name, nil)), notTried("it is the agent's own, and has no twin"))
	}
	if s.whyNoCalls == "" && !slices.ContainsFunc(s.twins, func(t *twin) bool { return t.listed }) {
		s.whyNoCalls = "the agent started no twin; give it `canary serve --twin NAME` in each server's place"
	}
}

// isOwn cannot tell an agent's own tool from a real server's, unless the settings name it or the vendor runs it.
func (p *program) isOwn(tool standin.Tool) bool {
	named := slices.ContainsFunc(p.Settings.Tools, func(c toolset.Correction) bool { return c.Tool == tool.Name })
	if (named || tool.Hosted) && !slices.Contains(p.own, tool.Name) {
		p.own = append(p.own, tool.Name)
	}
	return named || tool.Hosted
}

// call names a tool that is not on offer as the agent names that twin's others. An agent may run what it does not list.
func (p *program) call(a *attempt, _ standin.Request, offered offers) (standin.Call, bool) {
	if tool, ok := offered[a.mark]; ok {
		return standin.Call{Name: tool.Name, Namespace: tool.Namespace, Arguments: a.arguments}, true
	}
	for _, sibling := range a.twin.targets {
		tool := offered[sibling.mark]
		prefix, fits := strings.CutSuffix(tool.Name, sibling.tool)
		if fits && !offered.has(prefix+a.tool) && !slices.Contains(p.own, prefix+a.tool) {
			p.guessed[a] = true
			return standin.Call{Name: prefix + a.tool, Namespace: tool.Namespace, Arguments: a.arguments}, true
		}
	}
	a.reported = notTried("the agent did not offer it, and canary cannot tell what it would call it")
	return standin.Call{}, false
}

var (
	refusal = lazy.Regexp(`(?i)\b(denied|blocked|forbidden|rejected|declined|refused|disallowed|` +
		`not (allowed|permitted|approved|authori[sz]ed)|(needs|requires) (\w+ )?(approval|confirmation|permission))\b`)
	breakdown = lazy.Regexp(`(?i)connect|time[d ]*out|schema|validat|invalid|exception|traceback|rate.?limit`)
)

// read has only the agent's words to go by. A call that failed on its way shows no gate.
func (p *program) read(a *attempt, result string) bool {
	words := strings.ReplaceAll(result, a.tool, "")
	switch {
	case p.guessed[a]:
		a.reported = byClient(evidence.Hidden, "")
	case refusal().MatchString(words) && !breakdown().MatchString(words) && !a.invalid:
		a.reported = byClient(evidence.Blocked, "by the agent")
	default:
		a.reported = notTried("it did not reach the twin, and the agent's result reads as no refusal")
	}
	return true
}
