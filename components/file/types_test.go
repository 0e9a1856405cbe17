package file_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
)

func TestAProposedTypeNeedsEvidence(t *testing.T) {
	checkAll(t, "in.csv", []example{
		{"releases", "a,v\nx,1.1\ny,1.10\n", "", "a v / x|1.1 / y|1.10", `"1.10"`},
		{"places that vary", "a,v\nx,1.5\ny,2.50\n", "", "a v:decimal(15,2) / x|1.50 / y|2.50", ""},
		{"grades", "a,v\nx,2-\ny,3\n", "", "a v / x|2- / y|3", "2-"},
		{"amounts", "a,v\nx,2.50-\ny,3.25\n", "", "a v:decimal(15,2) / x|-2.50 / y|3.25", ""},
		{"a score", "a,v\nx,3:45\ny,12:10\n", "", "a v / x|3:45 / y|12:10", "type time"},
		{"a clock", "a,v\nx,03:45\ny,12:10\n", "", "a v:time / x|03:45:00 / y|12:10:00", ""},
		{"a list", "a,v\n1.5,\"4,6\"\n2.5,7\n", "", "a:decimal(15,1) v / 1.5|4,6 / 2.5|7", "4,6"},
		{"thousands with points", "a,v\nx,1.200\ny,950\n", "", "a v / x|1.200 / y|950", "decimal_mark"},
		{"those as decimals", "a,v\nx,1.200\ny,950\n", typed("v:decimal"), "a v:decimal / y|950 / !2 ambiguous_value", "decimal_mark"},
		{"those as floats", "a,v\nx,1.200\ny,950\n", typed("v:float"), "a v:float / y|950 / !2 ambiguous_value", "decimal_mark"},
		{
			"euros", "a,v\nx,1.200 €\ny,12.500 €\n", typed("v:decimal(9,2)"),
			"a v:decimal(9,2) / !2 ambiguous_value / !3 ambiguous_value", "decimal_mark",
		},
		{"three places", "a,v\nx,1.200\ny,9.375\n", "", "a v:decimal(15,3) / x|1.200 / y|9.375", ""},
		{"thousands or a fraction", "a,v\nx,12.000\n", typed("v:integer"), "a v:integer / !2 ambiguous_value", "decimal_mark"},
	})
	checkAll(t, "in.txt", []example{
		{"fixed width pads numbers", "a   v   \nx   0012\n", `"widths": "4,4", ` + typed("v:integer"), "a v:integer / x|12", ""},
	})
	f := newFolder(t)
	f.workbook("A1", [][]any{{"a", "v"}, {1, "2.50"}, {2, "3.75"}}, nil)
	f.check("in.xlsx", example{want: "a:integer v / 1|2.50 / 2|3.75"})
}

func TestAProposedTypeNeverMakesTwoTextsEqual(t *testing.T) {
	f, typedColumns := newFolder(t), 0
	spellings := rapid.SampledFrom([]string{
		`-?[01](\.[01]{1,2})?`, `\$?1,?00[01](\.00?)?`, `(\(1\.[05]\)|-1\.[05]|1\.[05]-)`, `1(\.0)?(e[01])?`, `(true|True|t|false|FALSE)`,
		`2030-0?1-0?[12]( 00:00(:00)?)?`, `0?1:30(:00(\.50?)?)?( [AP]M)?`, `2030-01-01T0[01]:00:00(Z|\+01:00)`,
		`(13/0?1/2030|2030-01-13|13 Jan 2030)`,
	})
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfNDistinct(rapid.StringMatching(spellings.Draw(t, "spelling")), 2, 3, rapid.ID).Draw(t, "texts")
		f.Write("in.tsv", "v\n"+strings.Join(texts, "\n"))
		got, err := f.preview("in.tsv", `"extra_rows": "keep"`)
		require.NoError(t, err)
		require.Empty(t, got.Rejects)
		values := map[string]bool{}
		for _, row := range scripttest.Texts(got.Rows) {
			values[row[0]] = true
		}

		require.Len(t, values, len(texts), got.Rows.Schema[0].Type)
		if got.Rows.Schema[0].Type.String() != "text" {
			typedColumns++
		}
	})
	require.Greater(t, typedColumns, 20)
}

func TestTextsThatWouldMergeAreFoundFarApartAndInOtherFiles(t *testing.T) {
	f := newFolder(t)
	f.Write("1.csv", "a,v\nx,1.1\n"+strings.Repeat("x,2.5\n", 20_000))
	f.Write("2.csv", "a,v\n"+strings.Repeat("x,2.5\n", 20_000)+"y,1.10\n")
	got, err := f.preview("*.csv", "")
	require.NoError(t, err)
	require.Equal(t, "text", got.Rows.Schema[1].Type.String())
}

func TestOnlyFilesOfOneLayoutShareEvidence(t *testing.T) {
	f := newFolder(t)
	f.Write("1.csv", "id,day\n1,31/01/2030\n")
	f.Write("2.csv", "id,day\n2,01/02/2030\n")
	f.check("*.csv", example{want: "id:integer day:date / 1|2030-01-31 / 2|2030-02-01"})
	for _, other := range []string{"id;day\n2;01/02/2030\n", "day,id\n01/02/2030,2\n"} {
		f.Write("2.csv", other)
		f.check("*.csv", example{
			members: typed("day:date"), want: "id:integer day:date / 1|2030-01-31 / !2 ambiguous_value", says: "date_order",
		})
	}
}

func TestATablesNumericColumnTakesNoCodes(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id integer, n numeric(12,2))")
		result := f.Load("id,n\n1,12\n2,01234\n3,+4420123\n4,12E4\n5,0.50\n", `"max_errors": 9`)
		require.Equal(t, []int64{3, 4, 5}, result.RejectLines())

		f.Write("in.txt", "id n    \n  600042\n")
		f.MustRun(strings.Replace(scripttest.Loading(), `"in.csv"`, `"in.txt", "widths": "3,5"`, 1))
		require.Equal(t, "1 5 6", f.Rows("select id from t where n in (12, 0.5, 42) order by 1"))
	})
}

func TestJSONNullSurvivesARoundTrip(t *testing.T) {
	const records = `{"id":1,"doc":{"a":null}}` + "\n" + `{"id":2,"doc":null}` + "\n" + `{"id":3}` + "\n"
	f := newFolder(t)
	f.Write("in.jsonl", records)
	for _, name := range []string{"via.jsonl", "via.json", "via.csv", "via.parquet"} {
		f.MustRun(copying("in.jsonl", "", name))
		f.MustRun(copying(name, typed("doc:json"), "out.jsonl"))
		require.Equal(t, records, f.Read("out.jsonl"), name)
	}
}

func TestAFolderWithDataInItsSubfoldersStops(t *testing.T) {
	f := newFolder(t)
	require.NoError(t, os.MkdirAll(f.Path("in/old"), 0o700))
	f.Write("in/a.csv", "id\n1\n")
	f.Write("in/old/b.csv", "id\n2\n")
	f.check("in", example{says: "**"})
	f.check("in/**", example{want: "id:integer / 1 / 2"})
}
