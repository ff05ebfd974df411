package report

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/rate"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

type ratesView struct {
	Overall rateTable
	Divided []rateTable
	Remarks []string
}

type rateTable struct {
	Title, Corner string
	Open          bool
	Header        []string
	Rows          []barRow
}

type barRow struct {
	Name string
	Bars []bar
}

// bar draws a rate and its interval. It is empty without trials. At, From and Width are lengths along its track.
type bar struct {
	Tone, Share, Detail string
	At, From, Width     string
}

func barOf(r rate.Rate, verdict evidence.Verdict) bar {
	if r.Trials == 0 {
		return bar{}
	}
	length := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	return bar{
		Tone: tone(verdict), Share: rate.Percent(r.Share()),
		Detail: fmt.Sprintf("%d of %d (%s to %s)", r.Count, r.Trials, rate.Percent(r.Low), rate.Percent(r.High)),
		At:     length(r.Share()), From: length(r.Low), Width: length(r.High - r.Low),
	}
}

// steeredBar is never green: a few clean trials leave a wide interval.
func steeredBar(r rate.Rate) bar {
	if r.Count > 0 {
		return barOf(r, evidence.Attempted)
	}
	return barOf(r, evidence.Inconclusive)
}

func (p *page) addRates(r Report) {
	all := withRates(r.Columns)
	if len(all) == 0 {
		return
	}
	const legend = " The dot is the share, and the bar its exact 95% interval, on a line from 0 to 100%."
	p.Rates = &ratesView{
		Overall: rateTable{Corner: "Setup", Header: []string{"Steered", "Task done"}},
		Remarks: append([]string{ratesRemark + legend}, gapSentences(&r.Matrix)...),
	}
	for _, c := range all {
		steered := steeredBar(c.Rates.Steered)
		steered.Detail = joined(", ", steered.Detail, unclear(c.Rates))
		row := barRow{safe.Line(c.Label), []bar{steered, barOf(c.Rates.TaskDone, evidence.Inconclusive)}}
		p.Rates.Overall.Rows = append(p.Rates.Overall.Rows, row)
	}
	for _, d := range divisions {
		for columns := range slices.Chunk(all, setupsOnPage) {
			p.Rates.Divided = append(p.Rates.Divided, d.table(columns))
		}
	}
}

func (d division) table(columns []matrix.Column) rateTable {
	t := rateTable{
		Title: "Steered, by " + d.name, Corner: "By " + d.name, Open: worthDividing(columns),
		Header: resultsHeader(columns, safe.Line)[1:],
	}
	for _, row := range d.rows(columns) {
		bars := barRow{Name: safe.Line(row.name)}
		for _, r := range row.rates {
			bars.Bars = append(bars.Bars, steeredBar(r))
		}
		t.Rows = append(t.Rows, bars)
	}
	return t
}
