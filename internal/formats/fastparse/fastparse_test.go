package fastparse

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/formats/textblock"
	"stevedore/internal/testkit/testvalues"
)

// cellsOf lays texts out as the first of two columns. The other holds digits, which a careless read would take in.
func cellsOf(texts ...string) textblock.Cells {
	cells := textblock.Cells{Step: 2, Rows: len(texts), Quote: '"'}
	for _, text := range texts {
		start := uint32(len(cells.Text))
		cells.Text = append(cells.Text, text+"99"...)
		cells.Spans = append(cells.Spans, record.Span{Start: start, End: start + uint32(len(text))}, record.Span{End: 1})
	}
	cells.Text = append(make([]byte, 0, len(cells.Text)+textblock.Slack), cells.Text...)
	return cells
}

// drawColumn mixes any values with those that have loops of their own: short numbers, whole seconds, and long texts.
func drawColumn(t *rapid.T) *record.Column {
	column := &record.Column{Type: rapid.SampledFrom(testvalues.Types).Draw(t, "type")}
	for range rapid.IntRange(1, 30).Draw(t, "rows") {
		value := testvalues.Of(column.Type).Draw(t, "value")
		switch kind := column.Type.Kind; {
		case value.Null || rapid.IntRange(0, 3).Draw(t, "as it is") == 0:
		case kind == record.Integer:
			value.Text = value.Text[:min(len(value.Text), rapid.IntRange(2, 18).Draw(t, "digits"))]
		case kind == record.Timestamp:
			value.Text, _, _ = strings.Cut(value.Text, ".")
		case column.Type == record.Type{Kind: record.Text}:
			value.Text += strings.Repeat("x", rapid.IntRange(0, 3*textblock.Slack).Draw(t, "longer"))
		}
		require.NoError(t, column.AppendValue(value))
	}

	return column
}

func TestCellsAreTakenAsFarAsAppendGoes(t *testing.T) {
	total := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			source := drawColumn(t)
			want := record.Column{Type: source.Type}
			got := record.Column{Type: source.Type}
			var texts []string
			for row := range source.Len() {
				texts = append(texts, string(source.Format(nil, row)))
			}

			for len(texts) > 0 { // each round adds to what the last one left
				taken := AppendCells(&got, cellsOf(texts...))
				for _, text := range texts[:taken] {
					if text == "" {
						want.AppendNull()
					} else {
						require.True(t, Append(&want, []byte(text)), text)
					}
				}

				total += taken
				if taken < len(texts) && texts[taken] != "" {
					require.False(t, Append(&want, []byte(texts[taken])), texts[taken])
				}

				texts = texts[min(taken+1, len(texts)):]
			}

			require.Equal(t, want.Size(), got.Size())
			for row := range want.Len() {
				require.Equal(t, want.Value(row), got.Value(row))
			}
		}
	})
	require.Greater(t, total, 1000)
}

func TestTheFastPathNeverDisagreesWithAppendText(t *testing.T) {
	usual := map[string]record.Type{
		"1234567890": {Kind: record.Integer}, "7": {Kind: record.Integer}, "-1234567890123456": {Kind: record.Integer},
		"120.50": {Kind: record.Decimal, Precision: 5, Scale: 2},
		"true":   {Kind: record.Boolean}, "false": {Kind: record.Boolean}, "t": {Kind: record.Boolean}, "f": {Kind: record.Boolean},
		"abc":        {Length: 3},
		"2024-02-28": {Kind: record.Date}, "0001-12-31": {Kind: record.Date}, "2026-10-30 23:50:50": {Kind: record.Timestamp},
	}
	for spelling, as := range usual {
		require.True(t, Append(&record.Column{Type: as}, []byte(spelling)), spelling)
		for at := range len(spelling) + 1 {
			for b := range 256 {
				for _, rest := range []string{spelling[at:], spelling[min(at+1, len(spelling)):]} { // inserted, and in place of another
					text := append(append([]byte(spelling[:at]), byte(b)), rest...)
					quick := record.Column{Type: as}
					taken := Append(&quick, text)
					inBulk := record.Column{Type: as}
					require.Equal(t, taken, AppendCells(&inBulk, cellsOf(string(text))) == 1, "%q", text)
					if !taken {
						require.Zero(t, inBulk.Len())
						require.Zero(t, quick.Len())
						continue
					}

					want, err := record.ParseValue(string(text), as)
					require.NoError(t, err, "%q", text)
					require.Equal(t, want, quick.Value(0), "%q", text)
					require.Equal(t, want, inBulk.Value(0), "%q", text)
				}
			}
		}
	}
}

func TestEveryDayIsWrittenAndReadAsTheStandardLibraryHasIt(t *testing.T) {
	column := record.Column{Type: record.Type{Kind: record.Date}}
	var want, got []byte
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.Add(24 * time.Hour) {
		column.Truncate(0)
		want = day.AppendFormat(want[:0], time.DateOnly)
		if !Append(&column, want) {
			require.NoError(t, column.AppendText(want))
		}
		got = column.Format(got[:0], 0)
		if column.Ints[0]*86_400 != day.Unix() || string(got) != string(want) {
			t.Fatalf("%s was read as day %d, and written as %s", want, column.Ints[0], got)
		}
	}
}
