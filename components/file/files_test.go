package file_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/writers"
	"stevedore/internal/testkit/testvalues"
)

func TestWriteThenRead(t *testing.T) {
	types := append([]record.Type{{Kind: record.Decimal, Precision: 9, Scale: 4}}, testvalues.Types...)
	for _, name := range []string{"f.csv", "f.tsv.gz", "f.psv.zst", "f.jsonl", "f.json", "f.xlsx", "f.parquet"} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			format, err := writers.FormatOf(name)
			require.NoError(t, err)
			rapid.Check(t, func(t *rapid.T) {
				schema := testvalues.Schema(rapid.SliceOfN(rapid.SampledFrom(types), 1, 8).Draw(t, "types"))
				columns := []string{}
				for _, field := range schema {
					columns = append(columns, field.Name+":"+field.Type.String())
				}

				batch := testvalues.Batch(schema, 0, 6).Draw(t, "rows")
				var file strings.Builder
				writer, err := writers.NewWriter(&file, name, format, schema, delimited.WriteOptions{Header: true, BOM: len(schema)%2 == 0})
				require.NoError(t, err)
				require.NoError(t, writer.Write(batch, func(_, _ int, reason error) error { return reason }))
				require.NoError(t, writer.Close())
				f.Write(name, file.String())
				got, err := f.preview(name, typed(columns...)+`, "keep_blank_rows": true`)
				require.NoError(t, err)
				require.Empty(t, got.Rejects)
				require.Equal(t, batch.Len(), got.Rows.Len())
				for row := range batch.Len() {
					for column, field := range schema { // by name, since JSON has no order of columns
						require.Equal(t, batch.Row(row)[column], got.Rows.Row(row)[got.Rows.Schema.Index(field.Name)])
					}
				}
			})
		})
	}
}

func TestFixedWidthReadsWhatWasPadded(t *testing.T) {
	f := newFolder(t)
	rapid.Check(t, func(t *rapid.T) {
		text, want := "left  right \n", "left right"
		for _, pair := range rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[a1é漢"]([a1 ,é]{0,4}[a😀])?`), 2, 2), 1,
			5).Draw(t, "rows") {
			text += fmt.Sprintf("%-6s%6s\n", pair[0], pair[1])
			want = want + " / " + strings.Join(pair, "|")
		}
		f.Write("in.txt", text)
		got, err := f.preview("in.txt", `"widths": "6,6", "all_text": true`)
		require.NoError(t, err)
		require.Equal(t, want, show(got.Rows, got.Rejects))
	})
}

func TestTypesSurviveWhereTheFormatHoldsThem(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "z,d,t,s,x\n1.50,2026-01-31,12:30:01,2026-01-31 12:30:01.25,=_x0041_\n")
	f.MustRun(copying("in.csv", "", "out.parquet"))
	f.check("out.parquet", example{
		want: "z:decimal(15,2) d:date t:time s:timestamp x / 1.50|2026-01-31|12:30:01|2026-01-31 12:30:01.25|=_x0041_",
	})
	f.MustRun(copying("in.csv", "", "out.xlsx"))
	f.check("out.xlsx", example{members: typed("d:date as YYYY"), // only a real date passes that format
		want: "z:decimal(15,1) d:date t:time s:timestamp x / 1.5|2026-01-31|12:30:01|2026-01-31 12:30:01.25|=_x0041_"})
}

func TestTextThatAWorkbookWouldChangeIsRejected(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "a\n_x0041_x0042_\n\uFFFF\n\x01\n_x005F_\n_x005F__x0041_\n")
	require.Equal(t, []int64{2, 3, 4}, f.MustRun(copying("in.csv", "", "out.xlsx")).RejectLines())
	f.check("out.xlsx", example{want: "a / _x005F_ / _x005F__x0041_"})
}

func TestSeveralFilesGoByColumnName(t *testing.T) {
	f := newFolder(t)
	require.NoError(t, os.MkdirAll(f.Path("in [1]"), 0o700))
	f.Write("in [1]/1.csv", "Order ID,day\n1,2026-02-01\n")
	f.Write("2.csv", "day;order_id\n31/01/2026;2\n")
	f.MustRun(copying("2.csv", "", "in [1]/2.parquet"))
	for _, name := range []string{"README.md", "~$1.xlsx", "_SUCCESS", ".hidden.csv"} {
		f.Write("in [1]/"+name, "?")
	}

	f.check("in [1]", example{want: "Order ID:integer day:date / 1|2026-02-01 / 2|2026-01-31", says: "README.md is left out"})
	f.Write("in [1]/3.csv", "Order ID,other\n1,2\n")
	f.check("in [1]/*.csv", example{says: "3.csv has the columns Order ID, other"})

	f.Write("1.jsonl", `{"a":1}`)
	f.Write("2.jsonl", `{"b":"x","a":2}`)
	f.check("*.jsonl", example{want: "a:integer b / 1|NULL / 2|x", says: "1.jsonl: no record has b"})
}

func TestARunRecordsEachFileAsItIsStored(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "a,b\n"+strings.Repeat("1,x\n", 40_000))
	f.Write("small.csv", "a\n1\n")
	for name, from := range map[string]string{
		"f.csv": "in.csv", "f.csv.gz": "in.csv", "f.json.zst": "small.csv", "f.xlsx": "small.csv", "f.parquet": "in.csv",
		"f.parquet.gz": "small.csv",
	} {
		f.MustRun(copying(from, "", name))
		stored := f.Read(name)
		want := components.InputFile{Name: name, Size: int64(len(stored)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(stored)))}
		require.Equal(t, []components.InputFile{want}, f.MustRun(copying(name, "", "out.csv")).Files)
	}
}

func TestRulesAreOptInAndCounted(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "n,i,t,at\n1.005,2.5, abcdé ,23:59:59.9999999\n-0.994,-2.5,a\x00b,\n1.50,3,ok,\n1.239,x, rejected ,\n\n")
	const columns = `"columns": [{"name": "n", "type": "decimal(3,2)"%s}, {"name": "i", "type": "integer"}, ` +
		`{"name": "t", "type": "text(3)"}, {"name": "at", "type": "time"}]`
	counts := func(members string) string {
		result := f.MustRun(copying("in.csv", members, "out.csv"))
		var counts []string
		for _, verb := range []string{"rounded", "cut", "trimmed", "stripped"} {
			count := result.Variable("read." + verb + "_count")
			require.Equal(t, count != "0", strings.Contains(result.Log, "values "+verb+": "+count))
			counts = append(counts, count)
		}
		return strings.Join(counts, " ") + " " + result.Variable("read.blank_count") + ": " + result.RejectCodes()
	}
	require.Equal(t, "0 0 0 0 1: would_round would_round would_round", counts(fmt.Sprintf(columns, "")))
	require.Equal(t, "0 0 0 0 1: invalid_integer invalid_integer invalid_integer", counts(fmt.Sprintf(columns, `, "round": true`)))
	require.Equal(t, "5 1 1 1 1: invalid_integer",
		counts(fmt.Sprintf(columns, "")+`, "round": true, "cut": true, "trim": true, "strip_nul": true`))
	require.Equal(t, "n,i,t,at\n1.01,3,abc,23:59:59.999999\n-0.99,-3,ab,\n1.50,3,ok,\n", f.Read("out.csv"))
}

// redirect points a standard stream at a file of the folder until the test ends.
func (f folder) redirect(stream **os.File, name string) {
	file, err := os.OpenFile(f.Path(name), os.O_RDWR|os.O_CREATE, 0o600)
	require.NoError(f.t, err)
	before := *stream
	*stream = file
	f.t.Cleanup(func() { *stream = before; file.Close() })
}

func TestStandardInputAndOutput(t *testing.T) {
	f := newFolder(t)
	f.Write("in", "a;b\n1,5;x\nbad\n")
	f.redirect(&os.Stdin, "in")
	f.redirect(&os.Stdout, "out")
	script := copying("-", "", "-")
	require.Equal(t, "too_many_errors", f.Run(strings.Replace(script, "100", "0", 1)).FailureType())
	require.Empty(t, f.Read("out"), "nothing was committed")
	require.Equal(t, "standard input", f.MustRun(script).Rejects[0].File)
	require.Equal(t, "a,b\n1.5,x\n", f.Read("out"))
}

func TestErrorDataNeverBecomesAFormula(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "a\n=1+1\n@x\n")
	for name, want := range map[string]string{"bad.csv": "'=1+1", "bad.xlsx": "=1+1"} {
		f.Run(strings.Replace(copying("in.csv", typed("a:integer"), name), `"from": "read"`, `"from": "read.errors"`, 1))
		got, err := f.preview(name, "")
		require.NoError(t, err)
		require.Empty(t, got.Rejects, "a formula would have no stored result")
		require.Equal(t, record.TextValue(want), got.Rows.Columns[got.Rows.Schema.Index("value")].Value(0))
	}
}
