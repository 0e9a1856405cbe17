package record_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	_ "stevedore/internal/testkit/testseed"
)

func TestEveryDayAndMomentReadsBackAsItIsWritten(t *testing.T) {
	const firstDay, lastDay = -2_440_588, 2_145_042_905 // 4714 BC and 5874897
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]record.Kind{record.Date, record.Timestamp, record.TimestampTZ}).Draw(t, "kind")
		values := rapid.Int64Range(firstDay, lastDay)
		if kind != record.Date {
			values = rapid.Int64Range(firstDay*86_400e6, 9.2e18)
		}
		value := rapid.OneOf(values, rapid.SampledFrom([]int64{record.Infinity, record.MinusInfinity})).Draw(t, "value")
		column := record.Column{Type: record.Type{Kind: kind}}
		column.AppendInt(value)
		text := column.Format(nil, 0)
		require.NoError(t, column.AppendSpecial(text), "%s", text)
		require.Equal(t, value, column.Ints[1], "%s", text)
		require.Equal(t, column.IsSpecial(0), column.AppendText(text) != nil, "%s", text)
	})
}

func TestTextsThatAreNoSpecialValues(t *testing.T) {
	for kind, texts := range map[record.Kind][]string{
		record.Date:        {"0004-02-29 BC", "0000-01-01", "0044-03-15 10:00 BC", "Infinity"},
		record.Timestamp:   {"294247-01-01 00:00:00", "0044-03-15 10:00:00+01 BC", "0044-03-15 10:00:00.0000001 BC"},
		record.TimestampTZ: {"0044-03-15 10:00:00 BC"},
		record.Time:        {"24:00:01"},
		record.TimeTZ:      {"24:00:00", "24:00:00.5+01"},
		record.Decimal:     {"nan", "1e5000"},
	} {
		for _, text := range texts {
			column := record.Column{Type: record.Type{Kind: kind}}
			require.Error(t, column.AppendSpecial([]byte(text)), "%s as %s", text, kind)
			require.Zero(t, column.Len())
		}
	}
}
