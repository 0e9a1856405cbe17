package file_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/scripttest"
)

// report is a random table, with what a person or a program might put around it.
type report struct {
	delimiter, lineEnd string
	quotesAll          bool
	columns            []reportColumn
	above, below       [][]string
	hasHeader          bool
	repeatsHeaderAt    int // the row above which the header comes again, or 0
}

type reportColumn struct {
	name          string
	texts, values []string // as written, and as they must be read
	total         string   // as written, if it adds up
}

// amountStyle is one way to spell hundredths.
type amountStyle struct{ point, thousands, currency, negative string }

var amountStyles = []amountStyle{
	{".", "", "", "-%s"}, {".", ",", "", "-%s"}, {".", ",", "$", "(%s)"}, {".", "", "", "%s-"},
	{",", "", "", "-%s"}, {",", ".", "", "-%s"}, {",", " ", "€", "-%s"},
}

func (s amountStyle) spell(hundredths int) string {
	size := max(hundredths, -hundredths)
	whole := fmt.Sprint(size / 100)
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + s.thousands + whole[at:]
	}
	text := fmt.Sprintf("%s%s%s%02d", s.currency, whole, s.point, size%100)
	if hundredths < 0 {
		return fmt.Sprintf(s.negative, text)
	}
	return text
}

// scattered draws from the whole range evenly. Rapid's own favour small numbers, which add up to each other as no real data does.
func scattered(t *rapid.T, row, low, high int) int {
	seed := rapid.Uint64().Draw(t, "seed") + uint64(row)<<40
	return low + rand.New(rand.NewPCG(seed, 0)).IntN(high-low)
}

var reportWords = []string{"hook", "rope", "Smith, Jo", "a;b", `5" nail`, "two\nlines", "x|y", "Müller", "tab\there", "Oakby"}

func drawColumn(t *rapid.T, name, kind string, rows int, style amountStyle) reportColumn {
	c, sum := reportColumn{name: name}, 0
	for row := range rows {
		var text, value string
		switch kind {
		case "words":
			text = rapid.SampledFrom(reportWords).Draw(t, "word")
		case "codes":
			text = fmt.Sprintf("%05d", scattered(t, row, 0, 9999))
		case "dates":
			text = fmt.Sprintf("2030-%02d-%02d", scattered(t, row, 1, 13), scattered(t, row, 1, 29))
		case "counts":
			count := scattered(t, row, 100, 30_000)
			sum += count
			text, c.total = fmt.Sprint(count), fmt.Sprint(sum)
		case "amounts":
			amount := scattered(t, row, -100_000, 900_000)
			sum += amount
			text = style.spell(amount)
			value = amountStyles[0].spell(amount)
			c.total = style.spell(sum)
		}

		c.texts = append(c.texts, text)
		c.values = append(c.values, cmp.Or(value, text))
	}

	return c
}

// drawCleanReport draws a header and rows, and nothing else.
func drawCleanReport(t *rapid.T) report {
	r := report{
		delimiter: rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "delimiter"),
		lineEnd:   rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"),
		quotesAll: rapid.Bool().Draw(t, "quotes all"),
		hasHeader: true,
	}
	rows := rapid.SampledFrom([]int{2, 3, 5, 12, 150}).Draw(t, "rows")
	style := rapid.SampledFrom(amountStyles).Draw(t, "style")
	kinds := rapid.SliceOfN(rapid.SampledFrom([]string{"words", "codes", "dates", "counts", "amounts"}), 0, 4).Draw(t, "kinds")
	kinds = slices.Concat([]string{"words"}, kinds, []string{rapid.SampledFrom([]string{"counts", "amounts"}).Draw(t, "last kind")})
	for i, kind := range kinds {
		r.columns = append(r.columns, drawColumn(t, []string{"item", "Unit Price", "ref", "Größe", "note", "qty"}[i], kind, rows, style))
	}

	return r
}

func drawUntidyReport(t *rapid.T) report {
	r := drawCleanReport(t)
	line := func(cells ...string) []string { // a spreadsheet pads each line to the table's width
		if rapid.Bool().Draw(t, "padded") {
			return append(cells, make([]string, max(0, len(r.columns)-len(cells)))...)
		}
		return cells
	}
	titles := rapid.SampledFrom([][]string{{""}, {"Stock report"}, {"Stock, by town; May"}, {"2030"}, {"Printed:", "2030-05-01"}})
	for _, title := range rapid.SliceOfN(titles, 0, 3).Draw(t, "titles") {
		r.above = append(r.above, line(title...))
	}

	if label := rapid.SampledFrom([]string{"no totals", "Total", "GESAMT", "Итого:", "Katoa", ""}).Draw(t, "label"); label != "no totals" {
		totals := []string{label}
		for _, c := range r.columns[1:] {
			totals = append(totals, c.total)
		}
		r.below = append(r.below, totals)
	}

	notes := rapid.SampledFrom([][]string{{""}, {"Source: the stock office"}, {"12 rows selected"}, {"* estimated"}})
	for _, note := range rapid.SliceOfN(notes, 0, 2).Draw(t, "notes") {
		r.below = append(r.below, line(note...))
	}

	switch rapid.IntRange(0, 5).Draw(t, "header") {
	case 4:
		r.hasHeader = false
	case 5:
		r.repeatsHeaderAt = rapid.IntRange(1, len(r.columns[0].texts)-1).Draw(t, "repeated at")
	}

	return r
}

func (r report) across(cell func(reportColumn) string) (cells []string) {
	for _, c := range r.columns {
		cells = append(cells, cell(c))
	}
	return cells
}

func (r report) names() []string { return r.across(func(c reportColumn) string { return c.name }) }

func (r report) text() string {
	lines := slices.Clone(r.above)
	for row := range r.columns[0].texts {
		if r.hasHeader && (row == 0 || row == r.repeatsHeaderAt) {
			lines = append(lines, r.names())
		}
		lines = append(lines, r.across(func(c reportColumn) string { return c.texts[row] }))
	}

	var text strings.Builder
	for _, cells := range append(lines, r.below...) {
		cells = slices.Clone(cells)
		for i, cell := range cells {
			if r.quotesAll && (cell != "" || len(cells) > 1) || strings.ContainsAny(cell, "\"\n"+r.delimiter) {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		text.WriteString(strings.Join(cells, r.delimiter) + r.lineEnd)
	}

	return text.String()
}

// readsBack tells whether the report was read with no reject, and fails the test unless it is then exact.
func (r report) readsBack(t *rapid.T, f folder) bool {
	f.Write("in.csv", r.text())
	t.Log(r.text())
	got, err := f.preview("in.csv", "")
	if err != nil || len(got.Rejects) > 0 {
		require.True(t, err == nil || errcode.FileLayout.Is(err), err)
		t.Log(err, got.Rejects)
		return false
	}

	if r.hasHeader { // with none, a padded title is the same as a header whose last names are blank
		require.Equal(t, r.names(), got.Rows.Schema.Names())
	}

	rows := scripttest.Texts(got.Rows)
	require.Len(t, rows, len(r.columns[0].texts))
	for i, c := range r.columns {
		want := c.values
		if got.Rows.Schema[i].Type.Kind == record.Text {
			want = c.texts
		}
		for row := range rows {
			require.Equal(t, want[row], rows[row][i])
		}
	}

	return true
}

func TestACleanTableReadsBackExactly(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			require.True(t, drawCleanReport(t).readsBack(t, f), "it stopped")
		}
	})
}

func TestAnUntidyTableReadsBackExactlyOrStops(t *testing.T) {
	f := newFolder(t)
	read := 0
	stopped := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			if drawUntidyReport(t).readsBack(t, f) {
				read++
			} else {
				stopped++
			}
		}
	})
	require.Greater(t, read, stopped/3, "stopping at everything would pass otherwise")
	t.Logf("%d read, %d stopped", read, stopped)
}
