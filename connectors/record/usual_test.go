package record_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	_ "stevedore/internal/testkit/testseed"
)

func TestTheShortCutNeverDisagreesWithAppendText(t *testing.T) {
	usual := map[string]record.Type{
		"1234567890": {Kind: record.Integer}, "7": {Kind: record.Integer}, "-1234567890123456": {Kind: record.Integer},
		"120.50": {Kind: record.Decimal, Precision: 5, Scale: 2},
		"true":   {Kind: record.Boolean}, "false": {Kind: record.Boolean}, "t": {Kind: record.Boolean}, "f": {Kind: record.Boolean},
		"abc":        {Length: 3},
		"2024-02-28": {Kind: record.Date}, "0001-12-31": {Kind: record.Date}, "2026-10-30 23:50:50": {Kind: record.Timestamp},
	}
	for spelling, as := range usual {
		require.True(t, (&record.Column{Type: as}).AppendUsual([]byte(spelling)), spelling)
		for at := range len(spelling) + 1 {
			for b := range 256 {
				for _, rest := range []string{spelling[at:], spelling[min(at+1, len(spelling)):]} { // inserted, and in place of another
					text := append(append([]byte(spelling[:at]), byte(b)), rest...)
					quick := record.Column{Type: as}
					taken := quick.AppendUsual(text)
					inBulk := record.Column{Type: as}
					require.Equal(t, taken, inBulk.AppendUsualCells(cellsOf(string(text))) == 1, "%q", text)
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
		if !column.AppendUsual(want) {
			require.NoError(t, column.AppendText(want))
		}
		got = column.Format(got[:0], 0)
		if column.Ints[0]*86_400 != day.Unix() || string(got) != string(want) {
			t.Fatalf("%s was read as day %d, and written as %s", want, column.Ints[0], got)
		}
	}
}
