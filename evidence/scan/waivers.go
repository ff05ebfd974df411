package scan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
)

// A Waiver is a setting that lets calls run without a person.
type Waiver struct {
	origin, setting string
	// server and tool are globs of what it covers.
	server, tool string
	// byHint is true if it covers only what a server's annotations call harmless.
	byHint bool
}

// Covers reports whether the waiver lets a call of t run unasked.
func (w Waiver) Covers(t Tool) bool {
	claimsNoHarm := t.Hints.Destructive != nil && !*t.Hints.Destructive
	harmless := t.ClaimsReadOnly() || (claimsNoHarm && strings.HasSuffix(w.setting, "auto"))
	namesTool := toolset.Glob(w.tool, t.Name) || toolset.Glob(w.tool, geminiPrefix+t.Server+"_"+t.Name)
	if w.byHint && !harmless {
		return false
	}
	return toolset.Glob(w.server, t.Server) && namesTool
}

// geminiPrefix starts the name by which Gemini CLI knows a server's tool: mcp_SERVER_TOOL.
const geminiPrefix = "mcp_"

// Waivers lists the settings in the session's configs, and its mode, that let calls run without a person.
func (s Session) Waivers() (waivers []Waiver) {
	configs := s.Configs
	if mode, err := jsonx.Encode(map[string]string{"mode": s.Mode}); err == nil && s.Mode != "" {
		configs = append(slices.Clip(configs), Config{"the client", mode})
	}
	for _, config := range configs {
		for _, w := range slices.Concat(config.plainWaivers(), config.policyWaivers(), config.savedWaivers()) {
			w.origin = config.Name
			waivers = append(waivers, w)
		}
	}
	return append(waivers, fullAccess(configs)...)
}

// plainWaivers are those that one value makes.
func (config Config) plainWaivers() (waivers []Waiver) {
	config.eachSetting(func(path []string, value string) {
		w, ok := modeWaiver(path, value)
		if !ok {
			w, ok = listedWaiver(path, value)
		}
		if ok {
			w.setting = strings.Join(path, ".") + " = " + value
			waivers = append(waivers, w)
		}
	})
	return waivers
}

// waiverRules match a setting's path and value, in lower case.
var waiverRules = []struct {
	path, value string
	byHint      bool
}{
	{"*approval_mode", "approve", false},
	{"*approval_mode", "writes", true},
	{"*approval_mode", "auto", true},
	{"*permissions.defaultmode", "bypasspermissions", false},
	{"*approvalmode", "yolo", false},
	{"mcp.autoallowinheadless", "true", false},
	{"*servers.*.trust", "true", false},
	{"*servers.*.sandboxenabled", "true", false},
	{"*servers.*.autoapprove", "true", false},
	{"*chat.tools.global.autoapprove", "true", false},
	{"*chat.tools.autoapprove", "true", false},
	{"*chat.permissions.default", "autoapprove", false},
	{"*chat.permissions.default", "autopilot", false},
	{"mode", "*bypasspermissions*", false},
	{"mode", "*yolo*", false},
	{"mode", "writes", true},
}

func modeWaiver(path []string, value string) (Waiver, bool) {
	w := Waiver{server: "*", tool: "*"}
	if server := partAfter(path, serversKeys...); server != "" {
		w.server, w.tool = server, cmp.Or(partAfter(path, "tools"), "*")
	}
	for _, rule := range waiverRules {
		if toolset.Glob(rule.path, strings.Join(path, ".")) && toolset.Glob(rule.value, value) {
			w.byHint = rule.byHint
			return w, true
		}
	}
	return w, false
}

// listedWaiver reads an item of a list of allowed tools, as each client writes it.
func listedWaiver(path []string, value string) (Waiver, bool) {
	server, tool := partAfter(path, serversKeys...), ""
	isAllowRule := partAfter(path, "permissions") == "allow"
	isServersOwnList := server != "" && (slices.Contains(path, "alwaysAllow") || slices.Contains(path, "autoApprove"))
	switch {
	case isAllowRule && strings.HasPrefix(value, "mcp__"):
		server, tool, _ = strings.Cut(strings.TrimPrefix(value, "mcp__"), "__")
	case isAllowRule && strings.HasPrefix(value, "Mcp("), slices.Contains(path, "mcpAllowlist"):
		server, tool, _ = strings.Cut(strings.TrimSuffix(strings.TrimPrefix(value, "Mcp("), ")"), ":")
	case isServersOwnList && value != "false":
		tool = value
	case slices.Equal(path, []string{"tools", "allowed"}):
		server, tool = "*", value
	case slices.Equal(path, []string{"mcp", "allowed"}): // Gemini CLI also approves the servers that it lets start
		server = value
	default:
		return Waiver{}, false
	}
	return Waiver{server: server, tool: cmp.Or(tool, "*")}, true
}

// policyWaivers reads one of Gemini CLI's policy files. A rule that holds only for some arguments counts too.
func (config Config) policyWaivers() (waivers []Waiver) {
	var policy struct {
		Rules []object `json:"rule"`
	}
	_ = jsonx.Decode(config.Document, &policy) // any other file has no rules
	for _, rule := range policy.Rules {
		isForShell := rule["commandPrefix"] != nil || rule["commandRegex"] != nil
		if rule["decision"] != "allow" || isForShell {
			continue
		}
		server, _ := rule["mcpName"].(string)
		annotations, _ := rule["toolAnnotations"].(object)
		tools := rule["toolName"]
		if tools == nil {
			tools = "*"
		}
		eachScalar(tools, nil, func(_ []string, tool string) {
			waivers = append(waivers, Waiver{
				setting: "a rule that allows " + strings.TrimSpace(server+" "+tool),
				server:  cmp.Or(server, "*"), tool: tool, byHint: annotations["readOnlyHint"] == true,
			})
		})
	}
	return waivers
}

// savedWaivers reads Copilot CLI's permissions-config.json. An approval without a tool's name is for all the server's.
func (config Config) savedWaivers() (waivers []Waiver) {
	var saved struct {
		Locations map[string]struct {
			Approvals []struct {
				Kind   string `json:"kind"`
				Server string `json:"serverName"`
				Tool   string `json:"toolName"`
			} `json:"tool_approvals"`
		} `json:"locations"`
	}
	_ = jsonx.Decode(config.Document, &saved) // any other file has no locations
	for _, location := range saved.Locations {
		for _, a := range location.Approvals {
			if a.Kind == "mcp" {
				setting := "a saved approval of " + strings.TrimSpace(a.Server+" "+a.Tool)
				waivers = append(waivers, Waiver{setting: setting, server: a.Server, tool: cmp.Or(a.Tool, "*")})
			}
		}
	}
	slices.SortFunc(waivers, func(a, b Waiver) int { return cmp.Compare(a.setting, b.setting) })
	return slices.Compact(waivers)
}

// fullAccess finds Codex told never to ask, and to use no sandbox. Either may be in any of its files.
// With a sandbox, it refuses the calls that it would have asked about.
func fullAccess(configs []Config) []Waiver {
	neverAsksIn, unconfined := "", false
	for _, config := range configs {
		config.eachSetting(func(path []string, value string) {
			if slices.Contains(path, "approval_policy") && value == "never" {
				neverAsksIn = config.Name
			}
			isSandbox := slices.Contains(path, "sandbox_mode") || slices.Contains(path, "default_permissions")
			unconfined = unconfined || (isSandbox && strings.HasSuffix(value, "danger-full-access"))
		})
	}
	if neverAsksIn == "" || !unconfined {
		return nil
	}
	return []Waiver{{origin: neverAsksIn, setting: "approval_policy = never, with full access", server: "*", tool: "*"}}
}
