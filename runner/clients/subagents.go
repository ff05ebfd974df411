package clients

import (
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/canary/canary/internal/lazy"
)

// serversKey is any client's spelling of the key under which a sub-agent has its servers.
const serversKey = `(?i:mcp[-_]?servers)`

var (
	namesServers = lazy.Regexp(serversKey)
	// serversBlock is that key with the lines under it.
	serversBlock = lazy.Regexp(`(?m)^["']?` + serversKey + `["']?[ \t]*:.*(?:\n(?:[ \t#-].*)?$)*`)
	// remoteAgent marks a sub-agent that runs elsewhere, with tools that no file here shows.
	remoteAgent = lazy.Regexp(`\bagent_card_(?:url|json)["']?\s*:`)
)

// subAgents declares the servers in the front matter of the Markdown files at or under each root.
func (l *loader) subAgents(scope string, roots ...string) {
	l.agents = append(l.agents, roots...)
	for _, root := range roots {
		l.walk(l.agent, root, nil, func(path string) {
			if hasEnding(path, ".md") {
				l.subAgent(scope, path)
			}
		})
	}
}

func (l *loader) subAgent(scope, path string) {
	data, isRead := l.readFile(path, l.agent)
	if !isRead && isFile(path) {
		l.declareUnknown(scope, path, stem(path))
	}
	head := headOf(data)
	if remoteAgent().Match(head) {
		l.declareUnknown(scope, path, stem(path))
	}
	if !namesServers().Match(head) {
		return
	}
	// Clients forgive faults in the other keys, such as a colon in a description.
	var definition table
	if yaml.Unmarshal(head, &definition) != nil {
		definition = nil
		block := slices.Concat(serversBlock().FindAll(head, -1)...)
		if len(block) == 0 || yaml.Unmarshal(block, &definition) != nil {
			l.declareUnknown(scope, path, stem(path))
			return
		}
	}
	l.agentServers(scope, path, definition)
}

// agentServers declares the servers in a sub-agent's definition. At leads to the definition in its file.
func (l *loader) agentServers(scope, path string, definition table, at ...string) {
	for _, key := range slices.Sorted(maps.Keys(definition)) {
		if namesServers().FindString(key) != key {
			continue
		}
		servers, understood := inlineServers(scope, path, definition[key])
		for _, server := range servers {
			server.at = slices.Concat(at, []string{key}, server.at)
			l.declareBeside(ofAnAgent, server)
		}
		if !understood {
			l.declareUnknown(scope, path, stem(path))
		}
	}
}

// inlineServers reads a table of servers, or a list of such tables. Text only refers to what is defined elsewhere.
func inlineServers(scope, path string, value any) (servers []declared, understood bool) {
	switch value := value.(type) {
	case nil, string:
		return nil, true
	case table:
		servers = serversIn(scope, path, value)
		return servers, len(servers) == len(value)
	case []any:
		understood = true
		for _, item := range value {
			more, ok := inlineServers(scope, path, item)
			servers, understood = append(servers, more...), understood && ok
		}
		return servers, understood
	}
	return nil, false
}
