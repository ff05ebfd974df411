package match

// A jumble is groups that run as they do in base64 or base32: mixed, at length, or all of one size.
type jumble struct {
	Span
	// weight counts the characters of such groups, less those of any others among them. Heaviest is its peak.
	weight, heaviest int
	// longest is the size of the longest group.
	longest int
	// The latest groups are of lastSize, and even counts them.
	lastSize, even int
	afterWord      bool
}

// evenGroups is how many groups of one size look like a code, even if each is an abbreviation or a letter.
const evenGroups = 3

// jumbleUpTo holds the groups of the same size that come just before first.
func jumbleUpTo(text string, first group) jumble {
	j := jumble{Span: Span{first.Start, first.Start}, lastSize: first.size()}
	for j.even*first.size() < leadIn {
		before := spanBefore(text, j.Start)
		if before.End-before.Start != first.size() {
			break
		}
		j.Start = before.Start
		j.even++
	}
	return j
}

func (j *jumble) add(g group, glued bool) {
	size := g.size()
	isUneven := size != j.lastSize
	if isUneven {
		j.even = 0
	}
	j.even++
	switch {
	case j.even >= evenGroups && (g.first|g.rest)&letter != 0 && !g.isSpelled():
		j.weight = max(j.weight+size, j.even*size)
	case g.isJumbled(), glued:
		j.weight += size
	case isUneven:
		j.weight = max(0, j.weight-size)
	}
	j.End, j.lastSize = g.End, size
	j.heaviest, j.longest = max(j.heaviest, j.weight), max(j.longest, size)
}

// endsAt reports ordinary words. A code in groups may have one that looks like a word, so it takes a long one, or two
// in a row of different lengths.
func (j *jumble) endsAt(g group, text string) bool {
	const longWord = 6
	isWord, afterWord := g.isWord(text), j.afterWord
	j.afterWord = isWord
	return isWord && (g.size() >= longWord || afterWord && g.size() != j.lastSize)
}
