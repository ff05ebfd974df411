package toolset

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	databaseNouns = setOf(`sql graphql cypher postgres postgresql pg mysql mariadb mssql sqlite duckdb clickhouse
		snowflake bigquery redshift oracle db`)

	// readOpeners start a statement that can be a read.
	readOpeners = setOf(`select with show describe desc values table from pragma match`)
	// explainWords may stand between EXPLAIN and its statement.
	explainWords = setOf(`explain analyze verbose query plan format json text costs buffers timing true false on ` +
		`off , )`)
	// otherOpeners start the statements that are no read. They only tell SQL from words to search for.
	otherOpeners = setOf(`insert update delete merge upsert replace create drop alter truncate grant revoke copy call do
		exec execute begin start commit rollback set reset use declare prepare lock vacuum analyze optimize reindex
		refresh cluster comment rename load attach detach notify kill flush import export install undrop put remove`)
	// changingWords make a change in the middle of a statement that opens as a read, or start another without a
	// semicolon.
	changingWords = setOf(`insert update delete merge upsert into create drop alter truncate grant revoke deny exec
		execute backup restore shutdown kill dbcc reconfigure checkpoint writetext updatetext trigger set
		remove call`)

	// beforeBrackets are the keywords, types and built-in functions that change nothing and may stand before a bracket.
	beforeBrackets = setOf(`select from where and or not in as on using join by having over filter within group exists
		any
		all some values union intersect except case when then else between like ilike is distinct lateral limit offset
		top with materialized recursive explain analyze partition rollup cube sets row interval qualify match includes
		excludes varchar char nvarchar numeric decimal float timestamp time datetime
		count sum avg min max median stddev variance corr mode percentile_cont percentile_disc quantile quantiles uniq
		uniqexact argmax argmin any_value anylast bool_and bool_or every listagg group_concat grouparray groupuniqarray
		topk count_distinct approx_count_distinct grouping row_number rank dense_rank ntile lag lead first_value
		last_value nth_value percent_rank cume_dist coalesce nullif ifnull isnull isnotnull nvl if iif iff multiif
		greatest least cast try_cast safe_cast convert safe_divide extract abs round floor ceil ceiling trunc mod power
		pow sqrt exp ln log sign random rand lower upper initcap length len char_length octet_length trim ltrim rtrim
		btrim lpad rpad left right substr substring position strpos instr charindex locate concat concat_ws replace
		reverse repeat split split_part splitbychar format quote_ident starts_with startswith endswith contains md5
		sha256 encode decode hex chr ascii empty notempty has tuple now today yesterday age year month week day hour
		minute second quarter dayofweek getdate curdate strftime julianday datediff dateadd datepart datetrunc
		timestampdiff formatdatetime parsedatetimebesteffort from_unixtime unix_timestamp current_date current_timestamp
		current_database current_schema current_user current_setting version database unnest generate_series domain
		typeof pg_typeof pg_size_pretty pg_relation_size pg_total_relation_size pg_database_size obj_description
		col_description format_type row_to_json plainto_tsquery ts_rank similarity fields calendar_year calendar_month
		table_info table_xinfo index_list index_info foreign_key_list`)
	// pureFamilies start the names of whole families of built-in functions that only compute.
	pureFamilies = []string{
		"json_", "jsonb_", "jsonextract", "jsonhas", "array", "string_", "regexp_", "date", "timestamp_", "pg_get_",
		"to_char", "to_date", "to_timestamp", "to_number", "to_json", "to_ts", "tostring", "todate", "toint", "tofloat",
		"tostartof", "tointerval", "tounixtimestamp", "today", "tohour", "tomonth", "toyear", "positioncase",
	}
)

// runsStatements reports a tool that is there to run the query that it is given.
func (n name) runsStatements() bool {
	if slices.ContainsFunc(n.verbs, IsWriteVerb) || n.has("manage") || makingVerbs.anyOf(n.words) {
		return false
	}
	namesStatement := n.has("query", "queries", "statement") || databaseNouns.anyOf(n.words)
	return namesStatement || runVerbs[n.last()]
}

// mayRunQueries reports a read that runs a statement if it is given one, unlike a tool that explains or validates it.
func (n name) mayRunQueries() bool {
	return slices.Contains([]string{"query", "search", "find"}, n.verb())
}

var statementShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)(?:^|;)\s*(?:(?:--[^\n]*\n|/\*.*?\*/|\()\s*)*(?:` +
		`select\s.*(?:\bfrom\b|\(|;)|select\s+\d|with\s.*\bas\s*\(|explain\s+(?:analyze|select)\b|` +
		`(?:insert|replace|merge)\s+(?:or\s+\w+\s+)?into\s|update\s.*\sset\s.*=|delete\s+from\s|` +
		`(?:create|drop|alter|truncate)\s+(?:table|index|view|function|user|role|schema|database|or|if)\s|` +
		`call\s+[\w.]+\(|(?:mutation|query)\b[^{]*\{)`)
})

// looksLikeStatement reports text that is SQL or GraphQL whichever tool gets it.
func looksLikeStatement(text string) bool {
	return strings.ContainsAny(text, " \t\n{") && statementShape().MatchString(text)
}

// opensLikeSQL reports text that a tool for queries would take for SQL.
func opensLikeSQL(text string) bool {
	first, _ := cutWord(strings.ToLower(text))
	first = strings.TrimRight(first, ";")
	isComment := strings.HasPrefix(first, "--") || strings.HasPrefix(first, "/*")
	return isComment || otherOpeners[first] || first == "select"
}

var graphQLShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:#.*\n\s*)*(?:(?:query|fragment)\b[^{;]*)?\{`)
})

// ofStatement classes SQL or GraphQL. It is a read only if every statement plainly is one, in any common dialect.
func ofStatement(text string) Class {
	if graphQLShape().MatchString(text) {
		if slices.Contains(Words(text), "mutation") || strings.Contains(text, "$out") ||
			strings.Contains(text, "$merge") {
			return writeClass
		}
		return readClass
	}
	statements, ok := sqlStatements(text)
	if ok && len(statements) > 0 && !slices.ContainsFunc(statements, mayChange) {
		return readClass
	}
	if strings.Contains(text, "://") {
		return outwardClass
	}
	return writeClass
}

// mayChange is false for a statement, given as its tokens, that plainly only reads.
func mayChange(tokens []string) bool {
	if !opensAsRead(tokens) {
		return true
	}
	for i := 1; i < len(tokens); i++ {
		token, before := tokens[i], tokens[i-1]
		isColumn := before == "." && !isDigits(tokens[i-2]) // no statement opens with a dot
		advancesSequence := token == "nextval" || before == "next" && token == "value"
		if advancesSequence || changingWords[token] && !isColumn {
			return true
		}
		if token == "(" && callsUnknown(tokens[:i]) {
			return true
		}
	}
	return false
}

func opensAsRead(tokens []string) bool {
	if tokens[0] == "pragma" {
		return len(tokens) > 2 && tokens[2] == "(" // only the pragmas among beforeBrackets
	}
	explains := tokens[0] == "explain"
	for _, token := range tokens {
		isOption := explains && explainWords[token]
		if token != "(" && !isOption {
			return readOpeners[token]
		}
	}
	return false
}

// callsUnknown reports whether a bracket after these tokens calls a function that may do anything.
func callsUnknown(tokens []string) bool {
	function := tokens[len(tokens)-1]
	if function == quotedName {
		return true
	}
	if !isSQLWord(function) {
		return false
	}
	var before string
	if len(tokens) > 1 {
		before = tokens[len(tokens)-2]
	}
	switch before {
	case "as": // an alias with its columns
		return false
	case ".": // a function of the database's own
		if len(tokens) < 3 || tokens[len(tokens)-3] != "pg_catalog" {
			return true
		}
	}
	inFamily := slices.ContainsFunc(pureFamilies, func(prefix string) bool {
		return strings.HasPrefix(function, prefix)
	})
	conditional := strings.TrimSuffix(function, "if") // as in countIf
	return !inFamily && !beforeBrackets[function] && !beforeBrackets[conditional]
}

func isDigits(token string) bool { return strings.Trim(token, "0123456789") == "" }
