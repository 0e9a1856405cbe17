package file_test

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNames(t *testing.T) {
	checkAll(t, "in.csv", []example{
		{
			"tidy", "Order ID,unitPrice (€),HTTPCode,Buyer's Név\nw,x,y,z\n", `"tidy_names": true`,
			"order_id unit_price http_code buyers_név / w|x|y|z", "",
		},
		{"kept distinct", "A b,a_b\nx,y\n", `"tidy_names": true`, "a_b_2 a_b / x|y", ""},
		{
			"typed by the tidy name", "Zip Code,b\n007,x\n", `"tidy_names": true, ` + typed("zip_code:integer"),
			"zip_code:integer b / 7|x", "",
		},
		{"renamed and left out", "a,b,c\nx,y,z\n", `"rename": [{"from": "a", "to": "b"}], "leave_out": ["b"]`, "b c / x|z", ""},
		{"renamed to another's name", "a,b\nx,y\n", `"rename": [{"from": "a", "to": "b"}]`, "", `two columns would be named "b"`},
	})
	checkAll(t, "in.jsonl", []example{
		{"keys that differ in case", `{"id":1}` + "\n" + `{"ID":2}`, "", "id:integer / 1 / 2", ""},
		{"in one record", `{"id":1,"ID":2}`, "", "id:integer ID:integer / 1|2", ""},
	})
}

func TestTidyNamesAreShortDistinctAndTheSameInAnyOrder(t *testing.T) {
	f := newFolder(t)
	tidy := regexp.MustCompile(`^[\p{Ll}\d]+(_[\p{Ll}\d]+)*$`)
	namesOf := func(t *rapid.T, header []string) []string {
		var text strings.Builder
		require.NoError(t, csv.NewWriter(&text).WriteAll([][]string{header}))
		f.Write("in.csv", text.String())
		got, err := f.preview("in.csv", `"tidy_names": true, "delimiter": ",", "skip_lines": 0`)
		require.NoError(t, err)
		return got.Rows.Schema.Names()
	}
	name := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprint(strings.Repeat("Lång ", rapid.SampledFrom([]int{0, 0, 12}).Draw(t, "words")),
			rapid.StringMatching(`[aAé][aA2_ ?]{0,2}[a2]`).Draw(t, "end"))
	})
	rapid.Check(t, func(t *rapid.T) {
		header := rapid.SliceOfNDistinct(name, 1, 8, rapid.ID).Draw(t, "header")
		names := namesOf(t, header)
		for i, name := range names {
			require.Regexp(t, tidy, name)
			require.LessOrEqual(t, len(name), 63)
			require.Equal(t, i, slices.Index(names, name))
		}
		slices.Reverse(header)
		slices.Reverse(names)
		require.Equal(t, names, namesOf(t, header))
	})
}
