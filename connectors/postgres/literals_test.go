package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/columncheck"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testvalues"
)

func texts(values [][]byte) []string {
	all := []string{}
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

func TestLiteralsComeApartAsTheServerPutsThemTogether(t *testing.T) {
	server := testpg.Connect(t, testpg.URL(t))
	awkward := rapid.OneOf(testvalues.Text(), rapid.StringOfN(rapid.RuneFrom([]rune(`a (){}[],"\`)), 0, 6, -1))
	rapid.Check(t, func(rt *rapid.T) {
		values := rapid.SliceOfN(awkward, 2, 2).Draw(rt, "values")
		var array, composite string
		require.NoError(rt, server.QueryRow(t.Context(), "SELECT $1::text[]::text, ROW(($1::text[])[1], ($1::text[])[2])::text",
			values).Scan(&array, &composite))

		elements, err := arrayElements([]byte(array), ',')
		require.NoError(rt, err)
		require.Equal(rt, values, texts(elements))
		fields, _, err := cutFields([]byte(composite), ")")
		require.NoError(rt, err)
		require.Equal(rt, values, texts(fields))
	})
}

// The server is the judge: a column changes an interval if it stores another than a plain interval column does.
func TestAnIntervalIsRefusedJustIfItsColumnWouldChangeIt(t *testing.T) {
	server := testpg.Connect(t, testpg.URL(t))
	columns := []string{
		"year", "month", "day", "hour", "minute", "second(0)", "second(2)", "day to hour", "hour to minute", "day to second(1)",
	}
	rapid.Check(t, func(rt *rapid.T) {
		column := "interval " + rapid.SampledFrom(columns).Draw(rt, "column")
		amount := rapid.SampledFrom([]string{"0", "1", "-2", "12", "24", "60", "1.5", "0.25", "3600", "1000"}).Draw(rt, "amount")
		text := rapid.SampledFrom([]string{
			"%s years", "%s mons", "%s weeks", "%s days", "%s HOURS", "%s min", "%s s", "%s ms",
			"P%sY", "P%sM", "P%sD", "PT%sH", "PT%sM", "PT%sS", "@ %s days ago",
		}).Draw(rt, "form")
		text = fmt.Sprintf(text, amount)
		var isKept bool
		query := fmt.Sprintf("SELECT $1::text::interval::%s::text = $1::text::interval::text", column)
		require.NoError(rt, server.QueryRow(t.Context(), query, text).Scan(&isKept))

		var value record.Column
		value.AppendBytes([]byte(text))
		err := columncheck.Interval(column)(&value, 0)
		require.Equal(rt, isKept, err == nil, "%s into %s: %v", strings.ToLower(text), column, err)
	})
}
