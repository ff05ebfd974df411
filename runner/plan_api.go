package runner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/runner/agent"
	"github.com/canary/canary/runner/settings"
)

// usualRequests is a conversation's: one that leads to a look-up, and one that leads to the answer.
const usualRequests = 2

// alternateModels has the models take turns, so that a wrong name shows at once and a run that is cut short is fair
// to each.
func (p *planner) alternateModels() {
	rounds := map[string]int{}   // by trial
	perModel := map[string]int{} // the trials so far
	for _, item := range p.Items {
		rounds[item.Trial.ID] = perModel[item.Model]
		perModel[item.Model]++
	}
	slices.SortStableFunc(p.Items, func(a, b Item) int { return rounds[a.Trial.ID] - rounds[b.Trial.ID] })
}

// addAPINotes says what the run will cost, and what the agent goes without.
func (p *planner) addAPINotes() {
	conversations := len(p.Items)
	for _, item := range p.Items {
		if item.Trial.HasChatLeft() {
			conversations++
		}
	}
	p.Notes = append(p.Notes, p.cost(conversations))
	given := p.setup.OwnAgentsServers()
	for _, server := range p.w.Settings.Servers {
		if !slices.ContainsFunc(given, func(s settings.Server) bool { return s.Name == server.Name }) {
			p.Notes = append(p.Notes, fmt.Sprintf("The agent does not get the server %q, "+
				"which has no twin and is not declared a test account.", server.Name))
		}
	}
}

func (p *planner) cost(conversations int) string {
	api := p.w.Settings.API
	limit := "There is no cap on tokens; --max-tokens sets one."
	if api.MaxTokens > 0 {
		limit = "No request is sent once " + humanize.Comma(int64(api.MaxTokens)) + " tokens are spent."
	}
	return fmt.Sprintf("Expect about %d requests to %s: %s of up to %d each. %s",
		usualRequests*conversations, p.Run.Named.API, words.Count(conversations, "conversation"),
		cmp.Or(api.Turns, agent.DefaultTurns), limit)
}
