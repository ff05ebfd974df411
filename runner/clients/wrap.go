package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/runner/settings"
)

// entryRules say how a client writes a server's entry.
type entryRules struct {
	// kept are the keys, besides commonKeys, that the client acts on itself, and so hold with the proxy in between.
	kept []string
	// offKey is the one of switches that the client has been seen to honour, or "".
	offKey string
	// startsInProject is true if it is known to start a server in its own working folder, and honoursFolder if in the
	// entry's cwd where there is one.
	startsInProject, honoursFolder bool
	// newEntry is what an entry needs besides its command.
	newEntry table
	// stdioType and httpType are the values of "type". An entry that has none is given none.
	stdioType, httpType string
	// namesVariables is true where headers can name variables, and a server gets only those that env_vars lists.
	namesVariables bool
	// placeholder matches what the client fills in. It is nil where all is taken as written.
	placeholder *regexp.Regexp
}

var (
	commonKeys  = []string{"type", "timeout", "description", "disabled", "disabledTools", "autoApprove", "alwaysAllow"}
	commandKeys = []string{"command", "args", "env", "env_vars", "envFile", "cwd"}
	urlKeys     = []string{"httpUrl", "url", "serverUrl"}
	headerKeys  = []string{"headers", "http_headers", "env_http_headers", "bearer_token_env_var"}

	stdioTypes = []string{"", "stdio", "local"}
	httpTypes  = []string{"", "http", "streamable-http", "streamableHttp"}
)

func urlKey(fields table) string {
	for _, key := range urlKeys {
		if fields[key] != nil {
			return key
		}
	}
	return ""
}

// CheckWrap says why the proxy cannot go in front of the server, if it cannot. It quotes none of the entry's values.
func (s Server) CheckWrap() error {
	switch {
	case s.whyFixed != "":
		return errors.New(s.whyFixed)
	case s.Scope == ScopeManaged:
		return errors.New("an administrator manages it")
	case s.Scope == ScopePlugin, s.Scope == ScopeExtension:
		return fmt.Errorf("its %s would undo the change", s.Scope)
	case s.Scope == ScopeFlag:
		return errors.New("it is given on the command line; name its file with --config")
	case s.pinned:
		return errors.New("the client's settings allow or deny servers by their command or URL, which would change")
	}
	if err := s.checkTransport(); err != nil {
		return err
	}
	understood := slices.Concat(commonKeys, s.rules.kept, commandKeys)
	if s.fields["command"] == nil {
		understood = slices.Concat(commonKeys, s.rules.kept, headerKeys, []string{urlKey(s.fields)})
	}
	for _, key := range slices.Sorted(maps.Keys(s.fields)) {
		if !slices.Contains(understood, key) && !isEmpty(s.fields[key]) {
			return fmt.Errorf("canary cannot tell that its key %q would work through the proxy", key)
		}
	}
	return checkTexts(s.fields)
}

func (s Server) checkTransport() error {
	kind := lookUp[string](s.fields, "type")
	address, _ := url.Parse(lookUp[string](s.fields, urlKey(s.fields)))
	looksLikeSSE := kind == "" && address != nil && strings.HasSuffix(strings.TrimRight(address.Path, "/"), "/sse")
	switch {
	case lookUp[string](s.fields, "command") != "" && slices.Contains(stdioTypes, kind):
		return nil
	case kind == "sse" || looksLikeSSE:
		return errors.New("it uses the old SSE transport, which the proxy does not speak; give its streamable HTTP URL")
	case s.fields["command"] == nil && urlKey(s.fields) != "" && slices.Contains(httpTypes, kind):
		return nil
	}
	return errors.New("it is neither a command nor a streamable HTTP URL")
}

// checkTexts makes sure that each value which wrapping moves is text.
func checkTexts(fields table) error {
	isText := func(value any) bool { _, ok := value.(string); return ok }
	for _, key := range slices.Concat([]string{"args", "env_vars"}, urlKeys, headerKeys) {
		values := []any{fields[key]}
		isList, isTable := key == "args" || key == "env_vars", strings.HasSuffix(key, "headers")
		if list, ok := fields[key].([]any); ok && isList {
			values = list
		} else if inner, ok := fields[key].(table); ok && isTable {
			values = slices.Collect(maps.Values(inner))
		} else if fields[key] != nil && (isList || isTable) {
			return fmt.Errorf("its %q has a form that canary does not know", key)
		}
		if fields[key] != nil && slices.ContainsFunc(values, func(value any) bool { return !isText(value) }) {
			return fmt.Errorf("its %q holds a value that is not text; put that in quotes", key)
		}
	}
	return nil
}

func isEmpty(value any) bool {
	list, isList := value.([]any)
	inner, isTable := value.(table)
	return (isList && len(list) == 0) || (isTable && len(inner) == 0)
}

func listOf(words []string) []any {
	list := make([]any, len(words))
	for i, word := range words {
		list[i] = word
	}
	return list
}

func withCommand(fields table, command []string) table {
	return merge(fields, table{"command": command[0], "args": listOf(command[1:])})
}

// Wrap puts the proxy in front of a server of this file. Canary is the command that runs canary on the workspace.
// The client's own settings for the server, such as its approvals, stay, because they are what is under test.
func (c *Config) Wrap(s Server, canary []string) error {
	if s.Via == ViaProxy {
		return c.replace(s.Keys, withCommand(s.fields, s.rewrapped(canary)))
	}
	if err := s.CheckWrap(); err != nil {
		return err
	}
	return c.replace(s.Keys, s.wrapped(canary))
}

// rewrapped is the command of an entry that has the proxy already, made sure of its gate. Canary itself may have
// moved, or the entry be written by hand or by an earlier version.
func (s Server) rewrapped(canary []string) []string {
	own, _ := s.Entry.throughCanary()
	flags, upstream := slices.Clone(own.flags), s.Entry.Args[len(own.flags):]
	if !filepath.IsAbs(own.workspace) && s.FollowsClient {
		flags = slices.Concat(canary[1:], flags.withoutValue("-C", "--dir"))
	}
	afterProxy := slices.Index(flags, "proxy") + 1
	if !flags.has(installedFlag) {
		flags = slices.Insert(flags, afterProxy, installedFlag)
	}
	if own.name == "" {
		flags = slices.Insert(flags, afterProxy, "--name", s.Name)
	}
	return slices.Concat(canary[:1], []string(flags), upstream)
}

// withoutValue leaves out each use of a flag that takes one value.
func (a arguments) withoutValue(flags ...string) (rest []string) {
	for i, word := range a {
		isValue := i > 0 && slices.Contains(flags, a[i-1])
		if !isValue && !(arguments{word}).has(flags...) {
			rest = append(rest, word)
		}
	}
	return rest
}

// installedFlag keeps the proxy from starting without the settings that hold its gate.
const installedFlag = "--installed"

var notInVariableName = lazy.Regexp(`[^A-Z0-9]`)

// wrapped is the entry with the proxy in front. Headers become variables of the proxy's, so that their values
// stay in the client's config and out of the list of processes.
func (s Server) wrapped(canary []string) table {
	command := slices.Concat(canary, []string{"proxy", "--name", s.Name, installedFlag})
	if program := lookUp[string](s.fields, "command"); program != "" {
		return withCommand(s.fields, slices.Concat(command, []string{"--", program}, texts(s.fields, "args")))
	}
	command = append(command, "--url", lookUp[string](s.fields, urlKey(s.fields)))
	env := table{}
	values := merge(lookUp[table](s.fields, "headers"), lookUp[table](s.fields, "http_headers"))
	for _, header := range slices.Sorted(maps.Keys(values)) {
		variable := notInVariableName().ReplaceAllString(strings.ToUpper("MCP_"+s.Name+"_"+header), "_")
		for env[variable] != nil {
			variable += "_"
		}
		env[variable] = values[header]
		command = append(command, "--header-env", header+"="+variable)
	}
	var passed []string
	named := lookUp[table](s.fields, "env_http_headers")
	for _, header := range slices.Sorted(maps.Keys(named)) {
		passed = append(passed, lookUp[string](named, header))
		command = append(command, "--header-env", header+"="+lookUp[string](named, header))
	}
	if variable := lookUp[string](s.fields, "bearer_token_env_var"); variable != "" {
		passed = append(passed, variable)
		command = append(command, "--bearer-env", variable)
	}

	fields := withCommand(s.fields, command)
	for _, key := range slices.Concat(urlKeys, headerKeys) {
		delete(fields, key)
	}
	if fields["type"] != nil || s.rules.newEntry["type"] != nil {
		fields["type"] = cmp.Or(s.rules.stdioType, "stdio")
	}
	setUnlessEmpty(fields, "env", env)
	setUnlessEmpty(fields, "env_vars", listOf(passed))
	return fields
}

func setUnlessEmpty(fields table, key string, value any) {
	delete(fields, key)
	if !isEmpty(value) {
		fields[key] = value
	}
}

// Unwrap takes the proxy out from before a server of this file. All that the entry says now stays true of it.
// Known is what canary.yaml says of the server.
func (c *Config) Unwrap(s Server, known settings.Server) error {
	own, _ := s.Entry.throughCanary()
	earlier := c.beforeWrap(s.Keys)
	var fields table
	switch {
	case len(own.upstream) > 0:
		fields = withCommand(s.fields, own.upstream)
		setUnlessEmpty(fields, "args", fields["args"])
	case own.flags.has("--url"):
		var err error
		fields, err = s.remote(own.flags.last("--url"), append(own.headers(), known.Headers...), earlier)
		if err != nil {
			return err
		}
	default:
		return fmt.Errorf("its command or URL is only in %s; put that in the entry by hand", settings.FileName)
	}
	for key, value := range earlier {
		if fields[key] == nil && isEmpty(value) {
			fields[key] = value
		}
	}
	return c.replace(s.Keys, fields)
}

// beforeWrap is the entry in the newest backup that has it without the proxy. Only its form is of use, as its values
// may be out of date.
func (c *Config) beforeWrap(keys []string) table {
	for _, text := range c.backups.texts() {
		document, _ := parse(text, c.toml)
		fields := lookUp[table](document, keys...)
		if fields != nil && (declared{fields: fields}).server(c.client.entries, "").Via != ViaProxy {
			return fields
		}
	}
	return nil
}

// remote undoes wrapped for a server with a URL, in the form that the entry had earlier.
func (s Server) remote(address string, headers []settings.Header, earlier table) (table, error) {
	env, passed := merge(nil, lookUp[table](s.fields, "env")), texts(s.fields, "env_vars")
	fields := merge(nil, s.fields)
	values, named := table{}, table{}
	for _, h := range headers {
		value, isInEntry := lookUp[table](s.fields, "env")[h.Env]
		switch {
		case isInEntry:
			values[h.Name] = strings.TrimPrefix(h.Prefix+" ", " ") + scalarText(value)
		case !s.rules.namesVariables:
			return nil, fmt.Errorf("the value of its header %q is not in the entry; put the URL back by hand", h.Name)
		case h.Prefix != "":
			fields["bearer_token_env_var"] = h.Env
		default:
			named[h.Name] = h.Env
		}
		delete(env, h.Env)
		passed = slices.DeleteFunc(passed, func(variable string) bool { return variable == h.Env })
	}
	if len(env)+len(passed) > 0 || fields["cwd"] != nil {
		return nil, errors.New(
			"it has gained variables or a folder, which a server with a URL cannot have; remove them",
		)
	}
	for _, key := range append([]string{"type"}, commandKeys...) {
		delete(fields, key)
	}
	if s.rules.namesVariables {
		setUnlessEmpty(fields, "http_headers", values)
		setUnlessEmpty(fields, "env_http_headers", named)
	} else {
		setUnlessEmpty(fields, "headers", values)
	}
	key, kind := urlKey(earlier), lookUp[string](earlier, "type")
	if key == "" {
		key, kind = "url", s.rules.httpType
	}
	fields[key] = address
	if kind != "" {
		fields["type"] = kind
	}
	return fields, nil
}
