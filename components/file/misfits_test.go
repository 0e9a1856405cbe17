package file_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/internal/testkit/scripttest"
)

const rejectMisfits = `"reject_misfits": true`

// columnFile has a second column, so that no value can be taken for a title or a total.
func columnFile(name string, values []string) string {
	text := name + "\tremark\n"
	for _, value := range values {
		text += value + "\tok\n"
	}
	return text
}

func TestAColumnThatNearlyFitsGetsItsType(t *testing.T) {
	for _, c := range []struct {
		name, column, usual string
		count               int
		others              []string
		want                string
		rejects             int
	}{
		{"one word", "qty", "%d", 3, []string{"twelve"}, "integer", 1},
		{"one word beside too few", "qty", "%d", 2, []string{"twelve"}, "text", 0},
		{"one in ten", "qty", "%d", 18, []string{"n/a", "?"}, "integer", 2},
		{"more than one in ten", "qty", "%d", 17, []string{"n/a", "?"}, "text", 0},
		{"decimals", "price", "%d.25", 20, []string{"free"}, "decimal(15,2)", 1},
		{"a stray decimal comma", "price", "%d.25", 20, []string{"3,5"}, "decimal(15,2)", 1},
		{"two decimal marks", "price", "%d.25", 10, []string{"3,5"}, "text", 0},
		{"a day that there is not", "day", "2026-01-%02d", 9, []string{"2026-02-30"}, "date", 1},
		{"a stray date order", "day", "25/01/20%02d", 20, []string{"01/25/2026"}, "date", 1},
		{"an open date order", "day", "01/02/20%02d", 20, []string{"soon"}, "text", 0},
		{"a leading zero", "qty", "%d", 20, []string{"01234", "n/a"}, "text", 0},
		{"one slip", "qty", "%d", 20, []string{"1O"}, "integer", 1},
		{"codes among numbers", "invoice", "%d", 40, []string{"C536379", "C536383"}, "text", 0},
		{"one code in a column of ids", "Order ID", "%d", 40, []string{"A17"}, "text", 0},
		{"a longer postal code", "zip", "981%02d", 40, []string{"98101-1234"}, "text", 0},
		{"two spellings of one value", "part", "1.%d", 20, []string{"n/a"}, "text", 0},
		{"booleans", "paid", "true%.0d", 0, []string{"true", "false", "true", "maybe"}, "text", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			var values []string
			for i := range c.count {
				values = append(values, fmt.Sprintf(c.usual, i+1))
			}
			f := newFolder(t)
			f.Write("in.tsv", columnFile(c.column, append(values, c.others...)))

			preview, err := f.preview("in.tsv", rejectMisfits)
			require.NoError(t, err)
			require.Equal(t, c.want, preview.Rows.Schema[0].Type.String())
			require.Len(t, preview.Rejects, c.rejects)

			preview, err = f.preview("in.tsv", "")
			require.NoError(t, err)
			require.Equal(t, "text", preview.Rows.Schema[0].Type.String(), "without the option")
		})
	}
}

func TestRejectingMisfitsChangesNoValueAndLosesNoRow(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		odd := rapid.SampledFrom([]string{"007", "n/a", "12A", "+44", "1e3", "(5)", "2026-01-31", "12-34", "true", "99999999999999999999"})
		values := rapid.SliceOfN(rapid.StringMatching(`[1-9][0-9]{0,5}`), 5, 40).Draw(t, "numbers")
		values = append(values, rapid.SliceOfN(odd, 0, 3).Draw(t, "others")...)
		f.Write("in.tsv", columnFile("qty", values))

		preview, err := f.preview("in.tsv", rejectMisfits+`, "extra_rows": "keep"`)
		require.NoError(t, err)
		got := make([]string, len(values))
		for i, row := range scripttest.Texts(preview.Rows) {
			got[preview.Rows.Origins[i].Line-2] = row[0]
		}
		for _, reject := range preview.Rejects {
			got[reject.Line-2] = reject.Value
		}
		require.Equal(t, strings.Join(values, " "), strings.Join(got, " "))
	})
}
