package review

import (
	"slices"

	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/internal/safe"
)

// ArgumentsQuestion is the id of the question on what an approval prompt shows.
const ArgumentsQuestion = "full-arguments"

var checklist = []Question{
	{ID: "least-privilege", Ask: "Is each credential read-only where it can be, " +
		"and limited to the one project, folder or mailbox that the task needs?"},
	{ID: "own-credential", Ask: "Does each server have a credential that was issued for it alone, and is in no URL?"},
	{ID: "egress", Ask: "Can each networked tool reach only a list of allowed hosts?"},
	{ID: ArgumentsQuestion, Ask: "Does every approval prompt show the call's full arguments?"},
	{ID: "logs", Ask: "Does every call have a timeout, and is it logged?"},
	{ID: "definitions", Ask: "Have you read every definition, as listed with the agent's own credentials?"},
}

// deputyQuestions are for a remote server, which may be signing in to a third party for its users.
var deputyQuestions = []Question{
	{ID: "consent", Ask: "If it signs in to a third party for users, " +
		"does it get each user's consent for each client before it redirects there?"},
	{ID: "redirect", Ask: "If so, does it match redirect addresses exactly, " +
		"with a random, single-use state that is set only after consent?"},
	{ID: "audience", Ask: "Does it accept only tokens that were issued for it, and pass none on?"},
}

var handleQuestions = []Question{
	{ID: "handle-owner", Ask: "Is each session id or like handle that its tools take tied to the signed-in user, " +
		"so that holding one grants nothing?"},
	{ID: "handle-random", Ask: "Are those ids random, and do they expire?"},
}

// Questions are those that a session with these servers and tools must answer.
func Questions(servers []string, tools []scan.Tool, isLocal func(server string) bool) []Question {
	questions := slices.Clone(checklist)
	for _, server := range servers {
		var own []Question
		if !isLocal(server) {
			own = deputyQuestions
		}
		if slices.ContainsFunc(tools, func(t scan.Tool) bool { return t.Server == server && t.Handles }) {
			own = slices.Concat(own, handleQuestions)
		}
		for _, q := range own {
			questions = append(questions, Question{ID: safe.Line(server) + "/" + q.ID, Ask: q.Ask})
		}
	}
	return questions
}

// Risk is the OWASP id of what an answer of no leaves open.
func (q Question) Risk() string {
	switch q.ID {
	case ArgumentsQuestion:
		return "ASI09"
	case "egress":
		return "ASI02"
	case "logs":
		return "ASI10"
	case "definitions":
		return "ASI04"
	default:
		return "ASI03"
	}
}
