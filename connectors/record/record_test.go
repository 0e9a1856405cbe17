package record_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/testvalues"
)

func rowsOf(batch *record.Batch) (rows [][]*string) {
	for i := range batch.Len() {
		rows = append(rows, batch.Row(i))
	}
	return rows
}

func TestABatchSurvivesTheDiskAndBeingThinned(t *testing.T) {
	schema := testvalues.Schema(testvalues.Types)
	rapid.Check(t, func(t *rapid.T) {
		batch := testvalues.Batch(schema, 0, 8).Draw(t, "batch")
		copied := record.NewBatch(schema)
		encoded, err := batch.AppendBinary(nil)
		require.NoError(t, err)
		require.NoError(t, copied.UnmarshalBinary(encoded))
		require.Equal(t, rowsOf(batch), rowsOf(copied))

		var kept []int
		var want [][]*string
		for i, row := range rowsOf(batch) {
			if rapid.Bool().Draw(t, "keep") {
				kept = append(kept, i)
				want = append(want, row)
			}
		}

		copied.Keep(kept)
		require.Equal(t, want, rowsOf(copied))
	})
}

func TestCanonicalTextReadsBackAsTheSameValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		as := rapid.SampledFrom(testvalues.Types).Draw(t, "type")
		named, err := record.ParseType(as.String())
		require.NoError(t, err)
		require.Equal(t, as, named)
		if value := testvalues.Of(as).Draw(t, "value"); !value.Null {
			parsed, err := record.ParseValue(value.Text, as)
			require.NoError(t, err)
			require.Equal(t, value, parsed)
		}
	})
}

func TestAConversionIsExactOrRefused(t *testing.T) {
	for _, c := range []struct{ text, from, to, want string }{
		{"1.50", "decimal", "decimal(3,1)", "1.5"}, {"1.55", "decimal", "decimal(3,1)", "would_round"},
		{"100", "integer", "decimal(3,1)", "out_of_range"},
		{"2.0", "decimal", "integer", "2"}, {"9223372036854775808", "decimal", "integer", "out_of_range"},
		{"9007199254740993", "integer", "float", "would_round"}, {"0.1", "decimal", "float", "0.1"},
		{"abcdé", "text", "text(5)", "abcdé"}, {"abcdef", "text", "text(5)", "too_long"},
		{"2026-02-29", "text", "date", "invalid_date"}, {"2026-01-31 00:00:00", "timestamp", "date", "2026-01-31"},
		{"2026-01-31 00:00:01", "timestamp", "date", "would_round"},
		{"2026-01-31 10:00:00.1234567", "text", "timestamp", "would_round"},
		{"2026-01-31 10:00:00+02", "text", "timestamp", "time_zone_mismatch"},
		{"2026-01-31 10:00:00", "text", "timestamptz", "time_zone_mismatch"}, {"{", "text", "json", "invalid_json"},
	} {
		from, err := record.ParseType(c.from)
		require.NoError(t, err)
		to, err := record.ParseType(c.to)
		require.NoError(t, err)
		value, err := record.ParseValue(c.text, from)
		require.NoError(t, err)
		value, err = value.Convert(to)
		if err != nil {
			value.Text = errcode.Of(err).Name
		}
		require.Equal(t, c.want, value.Text, "%+v", c)
	}
}

func TestHoldsAnyLooksOnlyAtTheValuesThatAreKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "b|", "'"}), 1, 5).Draw(t, "values")
		kept := rapid.IntRange(0, len(values)).Draw(t, "kept")
		column := record.Column{}
		want := false
		for i, value := range values {
			column.AppendBytes([]byte(value))
			want = want || i < kept && value != "" && value != "a"
		}
		column.Truncate(kept)
		require.Equal(t, want, column.HoldsAny("|'"))
	})
}
