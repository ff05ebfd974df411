package match

import (
	"slices"
	"sync"
)

// A sign is a row of characters that a code has and that plain prose lacks. All are sought at once, by the bitap
// method: each place in a sign has a bit, which is set while the text so far ends in the sign up to that place.
type signs struct {
	// places has, for each byte, the bits of the places where it may stand.
	places [256]uint64
	// first and last have the bit of each sign's first and last place, and repeating those of the places that take
	// any number of bytes. Used counts the bits.
	first, last, repeating uint64
	used                   int

	// These are the last bits of the signs of each kind of passage.
	jumble, escape, hex uint64
}

// A place says what may stand at one place in a sign.
type place struct {
	admits  func(trait) bool
	repeats bool
}

func anyOf(wanted trait) place  { return place{admits: func(t trait) bool { return t&wanted != 0 }} }
func noneOf(barred trait) place { return place{admits: func(t trait) bool { return t&barred == 0 }} }

func (p place) times(n int) []place { return slices.Repeat([]place{p}, n) }

func newSigns(shortest int) *signs {
	one, gap := anyOf(alphanumeric), noneOf(alphanumeric)
	gaps := place{admits: gap.admits, repeats: true}
	s := &signs{}
	s.jumble = s.add(one, anyOf(capital)) |
		s.add(anyOf(letter), anyOf(digit)) |
		s.add(anyOf(digit), anyOf(letter)) |
		s.add(one, gaps, one, gaps, anyOf(letter), gap) |
		s.add(anyOf(letter).times(longRun)...)
	s.escape = s.add(anyOf(escapeMark))
	s.hex = s.add(noneOf(notHex).times(hexCode.lengthOf(shortest))...)
	return s
}

// signsFor has the signs for each length of the shortest value.
var signsFor = func() (all [bareTag + 1]func() *signs) {
	for shortest := range all {
		all[shortest] = sync.OnceValue(func() *signs { return newSigns(shortest) })
	}
	return all
}()

// add gives the bit of the sign's last place.
func (s *signs) add(row ...place) (last uint64) {
	s.first |= 1 << s.used
	for _, p := range row {
		last = 1 << s.used
		s.used++
		if p.repeats {
			s.repeating |= last
		}
		for c, t := range traits {
			if p.admits(t) {
				s.places[c] |= last
			}
		}
	}
	s.last |= last
	return last
}

// next reads on from an offset and its bits, to the end of the next sign or of the text.
func (s *signs) next(text string, at int, bits uint64) (end int, _ uint64) {
	first, last, repeating := s.first, s.last, s.repeating
	bits &^= last
	for i, c := range []byte(text[at:]) {
		// No last bit is set, so none moves into a first place, and adding is as good as or.
		bits = ((2*bits + first) | bits&repeating) & s.places[c]
		if bits&last != 0 {
			return at + i + 1, bits
		}
	}
	return len(text), 0
}
