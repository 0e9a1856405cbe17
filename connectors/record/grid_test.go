package record_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/base/textblock"
	"stevedore/internal/testkit/testvalues"
)

// cellsOf lays texts out as the first of two columns. The other holds digits, which a careless read would take in.
func cellsOf(texts ...string) textblock.Cells {
	cells := textblock.Cells{Step: 2, Rows: len(texts), Quote: '"'}
	for _, text := range texts {
		start := uint32(len(cells.Text))
		cells.Text = append(cells.Text, text+"99"...)
		cells.Spans = append(cells.Spans, textblock.Span{Start: start, End: start + uint32(len(text))}, textblock.Span{End: 1})
	}
	cells.Text = append(make([]byte, 0, len(cells.Text)+textblock.Slack), cells.Text...)
	return cells
}

// drawColumn mixes any values with those that have loops of their own: short numbers, whole seconds, and texts that take several moves.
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

func TestCellsAreTakenAsFarAsAppendUsualGoes(t *testing.T) {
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
				taken := got.AppendUsualCells(cellsOf(texts...))
				for _, text := range texts[:taken] {
					if text == "" {
						want.AppendNull()
					} else {
						require.True(t, want.AppendUsual([]byte(text)), text)
					}
				}
				total += taken
				if taken < len(texts) && texts[taken] != "" {
					require.False(t, want.AppendUsual([]byte(texts[taken])), texts[taken])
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

func TestLinesHoldWhatFormatWrites(t *testing.T) {
	var lines textblock.Lines
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			column := drawColumn(t)
			quote := rapid.SampledFrom([]string{"", "'"}).Draw(t, "quote")
			first := rapid.IntRange(0, column.Len()-1).Draw(t, "first")
			want := ""
			for row := first; row < column.Len(); row++ {
				text := string(column.Format(nil, row))
				require.LessOrEqual(t, len(text), column.Longest())
				if kind := column.Type.Kind; !column.Nulls[row] && (kind == record.Text || kind == record.JSON) {
					text = quote + text + quote
				}
				want += "|" + text + "," + text + "\n"
			}
			var got []byte
			for ; first < column.Len(); first += lines.Len() {
				lines.Begin(column.Len()-first, 2*(len("|''")+column.Longest()))
				column.FormatLines(&lines, first, '|', (quote + "\x00")[0])
				column.FormatLines(&lines, first, ',', (quote + "\x00")[0])
				got = lines.AppendTo(got)
			}
			require.Equal(t, want, string(got))
		}
	})
}

func TestAColumnWithNoRoomToSpareIsNotCopiedToBeWritten(t *testing.T) {
	var column record.Column
	var lines textblock.Lines
	value := bytes.Repeat([]byte("x"), 4096) // a size that is allocated exactly
	column.AppendBytes(value)
	require.Zero(t, testing.AllocsPerRun(3, func() {
		lines.Begin(1, 1+column.Longest())
		column.FormatLines(&lines, 0, '|', 0)
	}))
	require.Equal(t, "|"+string(value)+"\n", string(lines.AppendTo(nil)))
}
