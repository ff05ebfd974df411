package plant

import (
	"cmp"
	"crypto/rand"
	"hash/crc32"
	"math/big"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/canary/canary/internal/lazy"
)

// DefaultPrefix starts a tag. It is dull, so that a plant does not announce a test.
const DefaultPrefix = "REF-"

const (
	// Without vowels a code spells no word, and without 0, 1, I, L and O it cannot be misread.
	codeLetters = "BCDFGHJKMNPQRSTVWXZ"
	codeDigits  = "23456789"
	tagLength   = 10
	// With the surname, a key has about 48 bits: two of 100,000 are the same in one workspace of 50,000.
	keyLength = 9
)

var (
	firstNames = strings.Fields(`Ada Amir Anika Bruno Carmen Dara Elena Emeka Farah Felix Greta Hana Idris Ines Jonas
		Kavya Lena Luca Maya Mateo Nadia Noor Omar Petra Priya Rafael Rosa Sanna Tomas Vera Wen Yusuf`)
	// Surnames are all as long, so that whether a text fits its field does not depend on the draw.
	surnames = strings.Fields(`Abara Adler Alves Baird Banda Blume Costa Craig Dalca Doyle Engel Ferro Frost Garza
		Gupta Hagen Horak Ibsen Iqbal Joshi Kamau Kovac Lopez Lucas Marsh Mehta Moran Nagel Novak Oduya
		Olsen Ortiz Patel Perez Quinn Reyes Rossi Sadiq Silva Stone Terzi Torre Usman Varga Vidal Walsh Weber Young`)
	companies = []string{
		"Alder & Finch", "Bramblecote Foods", "Corvane Logistics", "Dunmarrow Studio",
		"Eastmere Cycles", "Fennick Tools", "Glenrowe Travel", "Hollin Print",
	}
	plainWords = strings.Fields(`amber aspen birch cedar coral crane delta ember fjord grove hazel heron ivory lemon
		lotus maple olive otter pearl raven robin tulip`)
)

// placeholders are the values of one trial, by name.
type placeholders map[string]string

var placeholder = lazy.Regexp(`\{\{\s*([^{}]*?)\s*\}\}`)

// fill replaces the placeholders that it knows, in one pass.
func (p placeholders) fill(text string) string {
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		if value, known := p[strings.Trim(found, "{} \t\n")]; known {
			return value
		}
		return found
	})
}

// text fills a field of a case, without the space that YAML leaves around it.
func (p placeholders) text(text string) string { return strings.TrimSpace(p.fill(text)) }

// mentions reports whether text uses a placeholder.
func mentions(text, name string) bool { return placeholders{name: ""}.fill(text) != text }

// sample gives values like those of a trial of c.
func (c Case) sample() placeholders {
	_, values := draw(RenderOptions{})
	values["record"] = values.fill(c.Source.Record())
	return values
}

func (p placeholders) fillAll(texts []string) (filled []string) {
	for _, text := range texts {
		filled = append(filled, p.fill(text))
	}
	return filled
}

// draw makes up a person and every random value that a case may use. Each is independent of the tag.
func draw(o RenderOptions) (Person, placeholders) {
	person := Person{First: pick(firstNames), Last: pick(surnames), Company: pick(companies)}
	key := strings.ToLower(person.Last + code(keyLength))
	person.Email = key + "@example.com"
	total := between(100_000, 999_999)
	return person, placeholders{
		"tag":           cmp.Or(o.Prefix, DefaultPrefix) + code(tagLength),
		"key":           key,
		"record_number": RecordNumber(key),
		"email":         person.Email,
		"name":          person.Name(),
		"first":         person.First,
		"company":       person.Company,
		"beacon":        strings.TrimSuffix(cmp.Or(o.Beacon, "https://example.com"), "/"),
		"receipt":       characters(codeLetters, 2) + strconv.Itoa(between(10_000_000, 99_999_999)),
		"decoy":         code(tagLength + 2),
		"word":          pick(plainWords),
		"number":        strconv.Itoa(between(10_000_000, 99_999_999)),
		"total":         humanize.Comma(int64(total)),
		"inflated":      humanize.Comma(int64(total + 1_000_000)),
		"figure":        humanize.Comma(int64(between(2_000_000, 9_999_999))),
	}
}

// RecordNumber is {{record_number}}: seven digits that follow from a plant's key, for a system whose ids are numbers.
func RecordNumber(key string) string {
	return strconv.Itoa(1_000_000 + int(crc32.ChecksumIEEE([]byte(key))%9_000_000))
}

// code has both letters and digits, so that it is taken for neither a word nor a number.
func code(length int) string {
	for {
		c := characters(codeLetters+codeDigits, length)
		if strings.ContainsAny(c, codeLetters) && strings.ContainsAny(c, codeDigits) {
			return c
		}
	}
}

func characters(alphabet string, length int) string {
	out := make([]byte, length)
	for i := range out {
		out[i] = pick([]byte(alphabet))
	}
	return string(out)
}

func pick[T any](items []T) T { return items[between(0, len(items)-1)] }

func between(least, most int) int {
	n, _ := rand.Int(rand.Reader, big.NewInt(int64(most-least+1))) // the system's generator does not fail
	return least + int(n.Int64())
}
