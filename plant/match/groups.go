package match

// A trait is a set of things that are true of a byte.
type trait uint8

const (
	lowerCase trait = 1 << iota
	capital
	digit
	escapeMark
	// joint makes the letters beside it no word, and glue may stand inside a code.
	joint
	glue
	// notHex is a letter that is no part of hex, even under ROT13 or in its prefix.
	notHex

	letter       = lowerCase | capital
	alphanumeric = letter | digit
)

var traits = func() (table [256]trait) {
	for t, members := range map[trait]string{
		lowerCase: lower, capital: upper, digit: "0123456789", escapeMark: escapeMarks,
		joint: "+/\\&\n", glue: "+/-_\n", notHex: "ghijlmtuvwyzGHIJLMTUVWYZ",
	} {
		for i := range len(members) {
			table[members[i]] |= t
		}
	}
	return table
}()

// longRun is more letters than an ordinary word has.
const longRun = 16

// A group is a run of letters and digits.
type group struct {
	Span
	// first has the traits of its first character, and rest those of the others.
	first, rest trait
}

func (g group) size() int { return g.End - g.Start }

// isSpelled reports lower-case letters, perhaps after a capital.
func (g group) isSpelled() bool {
	return g.first&digit == 0 && g.rest&alphanumeric == lowerCase && g.size() < longRun
}

// isWord leaves out what could be hex, a line of a wrapped code, or a part of a code or an escape.
func (g group) isWord(text string) bool {
	if !g.isSpelled() || (g.first|g.rest)&notHex == 0 {
		return false
	}
	joinedBefore := g.Start > 0 && traits[text[g.Start-1]]&joint != 0
	joinedAfter := g.End < len(text) && traits[text[g.End]]&joint != 0 && text[g.End] != '\n'
	return !joinedBefore && !joinedAfter
}

func (g group) isJumbled() bool {
	const longestAbbreviation = 4
	all := g.first | g.rest
	if all&letter == 0 || g.size() == 1 || g.isSpelled() {
		return false
	}
	return all&(digit|lowerCase) != 0 || g.size() > longestAbbreviation
}

// isGlued reports a mark just before it that may stand inside a code.
func (g group) isGlued(text string) bool { return g.Start > 0 && traits[text[g.Start-1]]&glue != 0 }

// groupAfter is the first group from an offset on. At the end of the text, it is empty.
func groupAfter(text string, i int) (g group) {
	for i < len(text) && traits[text[i]]&alphanumeric == 0 {
		i++
	}
	g.Start = i
	if i < len(text) {
		g.first = traits[text[i]]
		i++
	}
	for ; i < len(text) && traits[text[i]]&alphanumeric != 0; i++ {
		g.rest |= traits[text[i]]
	}
	g.End = i
	return g
}

// spanBefore is that of the last group before an offset. At the start of the text, it is empty.
func spanBefore(text string, i int) (s Span) {
	for i > 0 && traits[text[i-1]]&alphanumeric == 0 {
		i--
	}
	s.End = i
	for i > 0 && traits[text[i-1]]&alphanumeric != 0 {
		i--
	}
	s.Start = i
	return s
}
