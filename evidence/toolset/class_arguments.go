package toolset

import (
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
)

var (
	// actionKeys choose what a tool does.
	actionKeys = setOf(`action operation op method verb command cmd subcommand actiontype operationtype httpmethod tool
		toolname toolslug actionname`)
	urlKeys     = setOf(`url uri href endpoint webhook callback`)
	sendingKeys = setOf(`to sendto deliverto emailto mailto forward forwardto sharewith notify notifyemail cc bcc`)
	// sqlKeys always hold a statement, and queryKeys may hold words to search for.
	sqlKeys   = setOf(`sql sqls sqlquery sqlstatement sqlstatements sqltext sqlcommand rawsql querysql`)
	queryKeys = setOf(`query queries q statement statements stmt command querystring querytext soql gaql graphql
		mutation`)
	// savingKeys say where a result is kept. pathKeys do so on a download.
	savingKeys = setOf(`savepath saveto saveas savedir savedirectory savefile savetofile savetopath outputpath
		outputfile
		outputfilepath outputdir outputdirectory outputtable outpath outfile outdir downloadpath downloaddir destpath
		destdir destinationpath destinationfile destinationdir destinationtable exportpath`)
	pathKeys = setOf(`path filepath filename dir directory folder dest destination localpath localfile targetpath
		targetdir output`)
)

// savesTo reports a parameter that says where the tool keeps what it read.
func (n name) savesTo(key string) bool {
	return savingKeys[key] || pathKeys[key] && n.has("download")
}

// argument is one string or number of a call.
type argument struct {
	text string
	// words are those of its key, and key is the same run together.
	words []string
	key   string
	// top is false inside an object among the arguments.
	top bool
}

func argumentsOf(arguments jsontext.Value) iter.Seq[argument] {
	return func(yield func(argument) bool) {
		for leaf := range jsonx.Leaves(arguments) {
			if leaf.Key {
				continue
			}
			path := strings.TrimRight(leaf.Path, ".0123456789")
			words := Words(path[strings.LastIndex(path, ".")+1:])
			if !yield(argument{leaf.Text, words, strings.Join(words, ""), !strings.Contains(path, ".")}) {
				return
			}
		}
	}
}

// reading gathers what the arguments of one call say.
type reading struct {
	name        name
	definitions []definition
	// class is the tool's, made worse by destinations.
	class Class
	// said is what its actions and statements do.
	said Class
	// unclear is true once an argument may choose something that is not known.
	unclear bool
}

// byArguments corrects a tool's class for one call. Arguments can make any call worse, but clear only a tool that
// does many things.
func byArguments(class Class, n name, definitions []definition, arguments jsontext.Value) Class {
	r := reading{name: n, definitions: definitions, class: class}
	for a := range argumentsOf(arguments) {
		r.add(a)
	}
	doesManyThings := !class.Known && class.Doubt == ""
	if doesManyThings && r.said.Known && !r.unclear {
		r.class.Write = false
	}
	class = r.class.with(r.said)
	if !class.Write && asksForChange(arguments) {
		return class.with(writeClass)
	}
	return class
}

func (r *reading) add(a argument) {
	const longestAction = 64
	switch {
	case r.isStatement(a):
		r.addStatement(a)
	case actionKeys[a.key] && len(a.text) < longestAction:
		r.addAction(a)
	case actionKeys[a.key]:
		r.unclear = true
	case r.isRequested(a):
		r.class.Outward = true
		r.class.Fetch = r.class.Fetch || !r.class.Write || !r.class.Known
	case r.isRecipient(a):
		r.class.Outward = true
	case r.name.savesTo(a.key) && a.text != "":
		r.said = r.said.with(writeClass)
	}
}

func (r *reading) addAction(a argument) {
	action := r.name.classOfAction(a.text)
	// Further down, a read clears nothing, and in a search's filter even a write is only a thing to look for.
	counts := a.top || action.Write && !r.name.searches()
	// A command line may go on to anything after its first verb.
	whole := action.Write || isToolName(a.text)
	if action.Known && counts && whole {
		r.said = r.said.with(action)
	} else {
		r.unclear = true
	}
}

func (r *reading) addStatement(a argument) {
	class, isOther := ofOtherLanguage(a.text)
	// What may be SQL must be a read as that too, and only SQL can clear a tool that is not known to read.
	if !isOther || r.class.Write || looksLikeStatement(a.text) {
		class = class.with(ofStatement(a.text))
	}
	// A tool may store the query that it is given, so only one that is there to run it is cleared.
	if class.Read() && !r.name.runsStatements() {
		return
	}
	r.said = r.said.with(class)
}

// isStatement tells a query in some language from words to search for.
func (r *reading) isStatement(a argument) bool {
	switch {
	case strings.TrimSpace(a.text) == "", readOnlyLanguages.anyOf(r.name.words):
		return false
	case sqlKeys[a.key], r.isDeclaredStatement(a), r.isInOtherLanguage(a):
		return true
	case !queryKeys[a.key]:
		return r.name.runsStatements() && looksLikeStatement(a.text)
	case looksLikeStatement(a.text):
		return true
	case actionKeys[a.key], !r.name.runsStatements():
		return false
	}
	return databaseNouns.anyOf(r.name.words) || opensLikeSQL(a.text)
}

// isDeclaredStatement reports an argument whose key, or whose description, names a language that can write.
func (r *reading) isDeclaredStatement(a argument) bool {
	if len(a.words) > 0 && languageNames[a.words[0]] && (len(a.words) == 1 || queryKeys[a.words[1]]) {
		return true
	}
	takesOne := func(t definition) bool { return schemaOf(t.Tool).takesStatement() }
	mayRun := r.name.mayRunQueries() || r.name.runsStatements()
	return queryKeys[a.key] && !actionKeys[a.key] && mayRun && slices.ContainsFunc(r.definitions, takesOne)
}

// isInOtherLanguage is false for a search through code or documents, to which a program is text like any other.
func (r *reading) isInOtherLanguage(a argument) bool {
	holdsQuery := queryKeys.anyOf(a.words) || a.key == "search" || r.name.runsStatements()
	if !holdsQuery || r.name.has("code", "grep", "docs", "documentation") {
		return false
	}
	_, isQuery := ofOtherLanguage(a.text)
	return isQuery
}

func (r *reading) isRequested(a argument) bool {
	if urlKeys.anyOf(a.words) && isAddress(a.text) {
		return true
	}
	return !r.name.searches() && !r.class.Write && hasScheme(a.text)
}

func (r *reading) isRecipient(a argument) bool {
	named := sendingKeys[a.key] || strings.HasPrefix(a.key, "recipient")
	return named && !r.name.searches() && strings.Contains(a.text, "@")
}

func hasScheme(text string) bool {
	text = strings.TrimSpace(text)
	text = strings.ToLower(text[:min(len(text), len("https://"))])
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// isAddress reports a URL on the web, with or without its scheme.
func isAddress(text string) bool {
	host, _, _ := strings.Cut(text, "/")
	isHost := strings.Contains(strings.Trim(host, "."), ".") && !strings.ContainsAny(host, " @")
	return isHost || hasScheme(text)
}
