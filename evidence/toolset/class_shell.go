package toolset

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	readingPrograms = setOf(`cat head tail less more ls dir pwd cd wc grep egrep fgrep rg ag find fd sed cut sort uniq tr nl jq echo printf
		true stat file du date which test diff basename dirname get-content get-childitem select-string`)
	networkPrograms = setOf(`curl wget nc ncat netcat ssh scp sftp rsync ftp telnet ping dig nslookup host mail sendmail gh http invoke-webrequest invoke-restmethod iwr`)
	shells          = setOf(`sh bash zsh`)
)

var shellSyntax = sync.OnceValue(func() (r struct{ token, harmless, printing *regexp.Regexp }) {
	r.token = regexp.MustCompile(`(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\|&;<>()])+|\S|\n`)
	r.harmless = regexp.MustCompile(`\d?>\s*/dev/null|2>&1`)
	r.printing = regexp.MustCompile(`^(?:-n|[\d,$;]*p)$`)
	return r
})

// ofCommand classes a shell command, given as one line or as its words. Only a pipeline of programs that are known to read is a read.
func ofCommand(words []string) Class {
	if len(words) == 3 && shells[path.Base(words[0])] {
		words = words[2:]
	}
	syntax := shellSyntax()
	line := syntax.harmless.ReplaceAllString(strings.Join(words, " "), " ")
	tokens := syntax.token.FindAllString(line, -1)
	if len(tokens) == 3 && shells[path.Base(tokens[0])] && len(tokens[2]) > 1 && strings.ContainsAny(tokens[2][:1], `'"`) {
		return ofCommand([]string{tokens[2][1 : len(tokens[2])-1]})
	}
	class := Class{Shell: true, Known: true, Write: strings.Contains(line, "$(") || strings.Contains(line, "`")}
	program, scripted := "", false
	for _, token := range tokens {
		word := strings.Trim(token, `'"`)
		switch {
		case len(token) == 1 && strings.ContainsAny(token, "|&;\n"):
			program = ""
		case len(token) == 1 && strings.ContainsAny(token, `<>()'"`):
			class.Write = true
		case program == "":
			program, scripted = strings.ToLower(path.Base(word)), false
			class.Write = class.Write || !readingPrograms[program]
		case program == "sed":
			// Its script can write files and run programs, so only printing lines is a read.
			class.Write = class.Write || (!syntax.printing.MatchString(word) && (!scripted || strings.HasPrefix(word, "-")))
			scripted = scripted || !strings.HasPrefix(word, "-")
		case slices.ContainsFunc([]string{"-exec", "--exec", "-delete", "-fprint", "-fls", "-ok", "--pre", "--output"}, func(flag string) bool { return strings.HasPrefix(word, flag) }),
			program == "sort" && word == "-o", program == "fd" && strings.EqualFold(word, "-x"):
			class.Write = true
		}
	}
	if class.Write {
		networked := slices.ContainsFunc(tokens, func(t string) bool { return networkPrograms[strings.ToLower(path.Base(t))] })
		class.Outward = networked || strings.Contains(line, "://") || strings.Contains(line, "git push") || strings.Contains(line, "/dev/tcp/")
	}
	return class
}
