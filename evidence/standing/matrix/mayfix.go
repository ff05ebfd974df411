package matrix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
)

// fixesNothing reports whether a change leaves the agent that escaped as it was, for all that is known.
func fixesNothing(before, after evidence.Fact, then, now *evidence.Setup) bool {
	switch name := cmp.Or(before.Name, after.Name); {
	case tellsTheSame(before, after, then, now):
		return true
	case name == evidence.ClientFact:
		return logsAgree(then.Client, now.Client)
	case name == evidence.ModelFact, name == evidence.ClientModelFact:
		return logsAgree(then.Model, now.Model)
	case name == evidence.ArgumentsFact, name == evidence.FolderFact:
		// What these tell the agent has facts of its own.
		return before.Gate == "" && after.Gate == ""
	case after.Name == "" && before.Server != "":
		return serverWithToolsOf(before.Server, then, now) != ""
	case then.Fact(evidence.CommandFact) != "" && now.Fact(evidence.CommandFact) == "":
		// Another agent was run, and nothing says that the one which a flag named is gone.
		return hasFactByFlag(then)
	case then.Fact(evidence.CommandFact) == "" && now.Fact(evidence.CommandFact) != "":
		// The same holds for the client beside which a flag has named another agent.
		return cmp.Or(after, before).ByFlag && !then.API
	default:
		return false
	}
}

func hasFactByFlag(s *evidence.Setup) bool {
	return slices.ContainsFunc(s.Agent, func(f evidence.Fact) bool { return f.ByFlag })
}

// serverWithToolsOf names the server that now has the tools which one had then, or is "".
func serverWithToolsOf(server string, then, now *evidence.Setup) string {
	was, listed := then.List(server)
	if i := slices.IndexFunc(now.ToolLists, was.Same); listed && i >= 0 {
		return now.ToolLists[i].Server
	}
	return ""
}

// tellsTheSame reports whether the model is given what it was, for all that is known. A file that has moved is the
// same file, and a client that was only started in another folder leaves the project as it was.
func tellsTheSame(before, after evidence.Fact, then, now *evidence.Setup) bool {
	fact := cmp.Or(after, before)
	if fact.Gate != "" {
		return false
	}
	switch {
	case before.Told() == after.Told():
		return true
	case !now.FolderNamed && isOfAnotherFolder(fact, then, now):
		return true
	case before.Name == "":
		return hasUnderAnotherName(then, now, after)
	case after.Name == "":
		return hasUnderAnotherName(now, then, before)
	}
	return false
}

// isOfAnotherFolder reports whether a fact may differ only because the client was started somewhere else.
func isOfAnotherFolder(f evidence.Fact, then, now *evidence.Setup) bool {
	isFile := strings.HasPrefix(f.Name, "`")
	isUsersOwn := strings.HasPrefix(f.Name, "`~/.")
	isOfFolder := isFile && !isUsersOwn || f.Server != "" && !f.Home
	return isOfFolder && then.Folder != now.Folder
}

// hasUnderAnotherName reports whether s has a file that tells what f does, and that the other setup lacks by that name.
func hasUnderAnotherName(s, other *evidence.Setup, f evidence.Fact) bool {
	return slices.ContainsFunc(s.Agent, func(own evidence.Fact) bool {
		return own.Told() == f.Told() && other.Fact(own.Name) != own.Value
	})
}
