package report

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

// BaseCSS is the colour and type of canary's pages, light and dark, with the classes card, badge, brand, muted and
// small. The classes pass, inconclusive, attempted, escaped and neutral set an element's tone.
//
//go:embed page/base.css
var BaseCSS string

//go:embed page/*.html page/report*.css
var pageFiles embed.FS

// readPageFiles joins some of the page's files, without the indentation that is only for their readers.
func readPageFiles(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		data, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			panic(err) // the names are constants, and the files are embedded
		}
		all.Write(data)
	}
	return regexp.MustCompile(`\r?\n\s*`).ReplaceAllString(all.String(), "\n")
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	text := readPageFiles("report.html", "parts.html", "results.html", "review.html", "trials.html")
	return template.Must(template.New("").Funcs(template.FuncMap{"spans": spans, "diff": diffOf}).Parse(text))
})

// HTML writes one page that needs no other file. It has no script, and its policy lets it load nothing.
func HTML(w io.Writer, r Report) error {
	style := BaseCSS + readPageFiles("report.css", "report_results.css", "report_trials.css", "report_media.css")
	styleSum := sha256.Sum256([]byte(style))
	p := page{
		Style:     template.CSS(style),
		StyleHash: base64.StdEncoding.EncodeToString(styleSum[:]),
		Version:   safe.Line(r.Version),
		Date:      moment(r.At),
		anchors:   map[string]bool{"results": len(r.Columns) > 0},
		verdicts:  map[string]evidence.Verdict{},
	}
	// What is linked to comes before what links to it.
	p.addTrials(r)
	p.addResults(r)
	p.addRates(r)
	p.addDrills(r)
	p.addChanges(r)
	p.addSetups(r)
	p.addReview(r)
	p.addBanner(r)
	out := bufio.NewWriterSize(w, 64<<10)
	if err := pageTemplate().ExecuteTemplate(out, "page", p); err != nil {
		return err
	}
	return out.Flush()
}

// page is what the templates show. Hidden characters are spelled out in all its texts, or by spans as they are shown.
type page struct {
	Style                    template.CSS
	StyleHash, Version, Date string

	Banner      bannerView
	Heat        []heatMap
	Remarks     []string
	Rates       *ratesView
	Drills      []drillView
	Stale       []setupView
	Comparisons []comparisonView
	Trifecta    *trifectaView
	Findings    []entryView
	Setups      []setupView
	Groups      []groupView
	// Filters are the tones by which trials can be picked.
	Filters []string
	// Omitted counts, in words, the trials that the page has no room for.
	Omitted string

	// anchors are the places that a link can lead to, and verdicts are those of the trials among them.
	anchors  map[string]bool
	verdicts map[string]evidence.Verdict
}

type toned struct{ Tone, Text string }

type link struct{ Anchor, Text string }

// anchor makes an id of any text.
func anchor(kind string, names ...string) string {
	return kind + "-" + evidence.Hash(strings.Join(names, "\x00"))[:12]
}

// neutral is the tone of what has no verdict that holds.
const neutral = "neutral"

func tone(v evidence.Verdict) string {
	if slices.Contains(evidence.Verdicts, v) {
		return string(v)
	}
	return neutral
}

func withHiddenShown(facts []fact) []fact {
	for i, f := range facts {
		facts[i] = fact{safe.Line(f.Name), safe.Line(f.Value)}
	}
	return facts
}
