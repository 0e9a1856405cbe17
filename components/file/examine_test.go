package file_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats/profile"
)

func TestFirstLinesNeedNoLayout(t *testing.T) {
	f := newFolder(t)
	lines := func(path, members string) []string {
		lines, err := f.Engine().FirstLines(t.Context(), f.Parse(reading(path, members)), "read", 3)
		require.NoError(t, err)
		return lines
	}
	f.Write("in.csv", "a,b;\xfc\r\n\r\n1,2;3\r4\n")
	require.Equal(t, []string{"a,b;\uFFFD", "", "1,2;3"}, lines("in.csv", ""))
	require.Equal(t, "a,b;ü", lines("in.csv", `"encoding": "latin1"`)[0])
	f.workbook("A2", [][]any{{"a", "b"}, {1, nil}, {2, "x"}}, nil)
	require.Equal(t, []string{"", `["a","b"]`, "[1,null]"}, lines("in.xlsx", ""))
}

func TestTheProfileSuggestsFixes(t *testing.T) {
	f, text := newFolder(t), "qty,day,name\nbroken\n"
	for i := range 3700 {
		qty := fmt.Sprint(i - 5)
		if i%100 == 99 {
			qty = "n/a"
		}
		text += fmt.Sprintf("%s,01/%02d/2026,%s\n", qty, 1+i%12, strings.Repeat("é ", i%3))
	}

	f.Write("in.csv", text)
	profileOf := func(members string, limit int) profile.Profile {
		found, err := f.Engine().Profile(t.Context(), f.Parse(reading("in.csv", members)), "read", limit)
		require.NoError(t, err)
		return found
	}
	fixes := func(c profile.Column) (texts []string) {
		for _, fix := range c.Fixes {
			texts = append(texts, fix.Text)
		}
		return texts
	}
	found := profileOf("", 0)
	qty := found.Columns[0]
	day := found.Columns[1]
	name := found.Columns[2]
	require.Equal(t, []any{int64(3701), int64(1), false}, []any{found.Rows, found.Malformed, found.Sampled})
	require.Equal(t, []profile.Seen{{Kind: "integer", Count: 3663}, {Kind: "text", Count: 37}}, qty.Seen)
	require.Equal(t, []string{"-5", "3693"}, []string{qty.Min, qty.Max})
	require.Equal(t, []string{
		"99% integer: make it an integer and reject these 37", `99% integer: make it an integer and read "n/a" as NULL`,
	}, fixes(qty))
	require.Equal(t, profile.Example{File: "in.csv", Line: 102, Value: "n/a"}, qty.Fixes[0].Examples[0])
	require.Equal(t, []string{"100% date with the day first: make it a date", "100% date with the month first: make it a date"}, fixes(day))
	require.Equal(t, []int{1234, 2, 4}, []int{int(name.Nulls), name.Shortest, name.Longest})
	require.Equal(t, []string{"2466 of 2466 have spaces around them: trim those"}, fixes(name))

	require.EqualValues(t, 37+1, f.MustRun(copying("in.csv", typed("qty:"+qty.Fixes[0].Column["type"]), "out.csv")).Rejected)
	require.EqualValues(t, 37, profileOf(typed("qty:integer"), 0).Columns[0].Misfits)
	require.True(t, profileOf("", 10).Sampled)
}
