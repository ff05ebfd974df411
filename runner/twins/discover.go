package twins

import (
	"cmp"
	"os"
	"slices"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// Found is a client with the servers that it loads.
type Found struct {
	Client clients.Client
	// Project is empty for the agent's own folder, and otherwise one in which the client has more servers.
	Project string
	Servers []clients.Server
}

// Discover reads the files of the client in the settings or, if they name none, of every client. It starts nothing.
// Those for the agent's own folder come first, and among them those with most servers.
func Discover(dir string, s settings.Settings) (found []Found) {
	all := clients.All()
	if s.Client != "" {
		all = []clients.Client{clients.Find(s.Client)}
	}
	here, _ := os.Getwd()
	own := s.ProjectDir(dir)
	for _, client := range all {
		projects := []string{""}
		if own == "" {
			projects = append(projects, otherProjects(client, here)...)
		}
		for _, project := range projects {
			servers := client.Load(cmp.Or(project, own, here), s.Headless.Args).Servers
			servers = slices.DeleteFunc(servers, clients.Server.IsFictional)
			if len(servers) > 0 {
				found = append(found, Found{client, project, servers})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Found) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(len(b.Servers), len(a.Servers)))
	})
	return found
}

// otherProjects are the folders for which the user has added servers of their own.
func otherProjects(client clients.Client, here string) (projects []string) {
	for _, entry := range client.Declared(here) {
		_, gone := os.Stat(entry.Project)
		isOther := entry.Scope == clients.ScopeLocal && !entry.IsOfProject(here) && gone == nil
		if isOther && !slices.Contains(projects, entry.Project) {
			projects = append(projects, entry.Project)
		}
	}
	return projects
}
