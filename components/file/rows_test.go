package file_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
)

// spellings has, for each type, one usual value and then some that are not.
var spellings = map[string][]string{
	"integer":      {"12", "-1", "007", " 3 ", "1.5", "1,200", "x", "9223372036854775807", `"4"`},
	"decimal(6,2)": {"12.50", "-0.5", "1.005", `"1,50"`, "12345.00", "NA"},
	"boolean":      {"true", "f", "YES", "maybe"},
	"date":         {"2026-01-31", "2024-02-29", "2026-02-30", "31/01/2026"},
	"timestamp":    {"2026-01-31 13:45:00", "2026-01-31T13:45:00", "2026-01-31 13:45:00.1234567", "2026-01-31 24:00:00"},
	"text":         {"plain", " padded ", "NA", `"NA"`, `"a ""b"", c"`, "a\x00b", strings.Repeat("long", 20)},
	"text(3)":      {"abc", "ééé", "abcd"},
	"float":        {"1.5", "1e3", "x"},
}

// An escape character, even one that no row has, makes the reader go row by row, which is the plainer of its two ways.
func TestAFileReadsAlikeByColumnsAndByRows(t *testing.T) {
	f := newFolder(t)
	rules := rapid.SampledFrom([]string{`"trim": true`, `"round": true`, `"cut": true`, `"strip_nul": true`,
		`"empty_is_null": true`, `"null": "NA"`, `"null": "-1"`,
		`"skip_footer": 1`, `"skip_footer": 7`, `"skip_footer": 70`})
	types := rapid.SampledFrom(slices.Sorted(maps.Keys(spellings)))
	rejected := 0
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.SliceOfN(types, 2, 5).Draw(t, "types")
		names := []string{}
		typings := []string{}
		for i, as := range columns {
			names = append(names, fmt.Sprint("c", i))
			typings = append(typings, fmt.Sprint("c", i, ":", as))
		}

		text := strings.Join(names, ",") + "\n"
		usualShare := rapid.SampledFrom([]int{1, 10, 100}).Draw(t, "usual share")
		for range 80 {
			var row []string
			for _, as := range columns {
				choices := slices.Concat(slices.Repeat(spellings[as][:1], usualShare), spellings[as], []string{"", `""`})
				row = append(row, rapid.SampledFrom(choices).Draw(t, "cell"))
			}
			text += strings.Join(row, ",") + rapid.SampledFrom(append(slices.Repeat([]string{"\n"}, 15), "\n\n", ",\n")).Draw(t, "ending")
		}

		chosen := rapid.SliceOfNDistinct(rules, 0, 3, func(rule string) string { return rule[:5] }).Draw(t, "rules")
		members := strings.Join(append(chosen, `"delimiter": ","`, `"skip_lines": 0`, `"extra_rows": "skip"`, typed(typings...)), ", ")
		read := func(text, members string) (rows string, rejects []record.Reject, counts []string) {
			f.Write("in.csv", text)
			result := f.Run(strings.Replace(copying("in.csv", members, "out.jsonl"), `"max_errors": 100`, `"max_errors": -1`, 1))
			if result.Error != nil {
				require.Contains(t, result.Error.Message, "header of a second table")
				return result.Error.Message, nil, nil
			}

			for _, name := range []string{"trimmed", "rounded", "cut", "stripped", "blank", "left_out"} {
				counts = append(counts, result.Variable("read."+name+"_count"))
			}

			for i := range result.Rejects {
				result.Rejects[i].Layout = "" // it notes what was known of the file at the time
			}

			return f.Read("out.jsonl"), result.Rejects, counts
		}
		wantRows, wantRejects, wantCounts := read(text, members+`, "escape": "~"`)
		rows, rejects, counts := read(text, members)
		require.Equal(t, wantRows, rows)
		require.Equal(t, wantRejects, rejects)
		require.Equal(t, wantCounts, counts)
		rejected += len(rejects)
	})
	require.Greater(t, rejected, 100)
}

func TestALongFileLosesItsRepeatedHeaderAndItsTotals(t *testing.T) {
	f, rows := newFolder(t), strings.Repeat("apples,12\n", 300)
	f.Write("in.csv", "name,qty\n"+rows+"name,qty\n"+rows+"Total,7200\n"+strings.Repeat("\n", 100))
	preview, err := f.preview("in.csv", `"all_text": true`)
	require.NoError(t, err)
	require.Equal(t, 600, preview.Rows.Len())
	require.Regexp(t, "line 302 is left out.*name,qty.*line 603 is left out.*Total,7200", strings.Join(preview.Notes, " "))
}
