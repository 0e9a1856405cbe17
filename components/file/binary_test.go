package file_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// workbook saves in.xlsx, with rows from a cell of its sheet Sheet1.
func (f folder) workbook(from string, rows [][]any, finish func(*excelize.File) error) {
	book := excelize.NewFile()
	column, first, err := excelize.CellNameToCoordinates(from)
	require.NoError(f.t, err)
	for i, row := range rows {
		cell, err := excelize.CoordinatesToCellName(column, first+i)
		require.NoError(f.t, err)
		require.NoError(f.t, book.SetSheetRow("Sheet1", cell, &row))
	}
	if finish != nil {
		require.NoError(f.t, finish(book))
	}
	require.NoError(f.t, book.SaveAs(f.Path("in.xlsx")))
}

func TestATableOnASheet(t *testing.T) {
	f, day := newFolder(t), time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
	f.workbook("C2", [][]any{{"Orders"}, {}, {"n", "day", "code"}, {1.234, day, "007"}, {}, {"2,5", "31/01/2026", 12}, {3, nil, nil}},
		func(book *excelize.File) error {
			return book.SetCellFormula("Sheet1", "E9", "A1")
		})
	const rows = " / 1.234|2026-02-01 00:00:00|007 / 2.500|2026-01-31 00:00:00|12 / 3.000|NULL|NULL"
	f.check("in.xlsx", example{
		members: typed("n:decimal(15,3)", "day:timestamp"),
		want:    "n:decimal(15,3) day:timestamp code" + rows + " / !9 unreadable_cell", says: "Sheet1!E9",
	})
	f.check("in.xlsx", example{members: typed("n:decimal(15,3)",
		"day:timestamp as DD/MM/YYYY") + `, "skip_lines": 3, "skip_footer": 1`, want: "n:decimal(15,3) day:timestamp code" + rows,
		says: `"007" on line 5 is stored as text`})
}

func TestACodeKeepsTheZerosOfItsFormat(t *testing.T) {
	f := newFolder(t)
	f.workbook("A1", [][]any{{"zip", "ssn"}, {2134, 12345678}, {21341234, 123456789}}, func(book *excelize.File) error {
		for column, code := range map[string]string{"A": `[<=99999]00000;00000\-0000`, "B": `000\-00\-0000`} {
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
			require.NoError(t, errors.Join(err, book.SetCellStyle("Sheet1", column+"2", column+"3", style)))
		}
		return nil
	})
	f.check("in.xlsx", example{want: "zip ssn / 02134|012-34-5678 / 02134-1234|123-45-6789"})
}

func TestChoosingASheet(t *testing.T) {
	f := newFolder(t)
	f.workbook("A1", nil, func(book *excelize.File) error {
		for _, name := range []string{"Hidden", "First", "Second"} {
			_, err := book.NewSheet(name)
			require.NoError(t, err)
			require.NoError(t, book.SetCellStr(name, "A1", name))
		}
		return book.SetSheetVisible("Hidden", false)
	})
	f.check("in.xlsx", example{want: "First", says: `not ["Second"]`})
	f.check("in.xlsx", example{members: `"sheet": "second"`, want: "Second"})
	f.check("in.xlsx", example{members: `"sheet": "2"`, want: "Hidden"})
	f.check("in.xlsx", example{members: `"sheet": "5"`, says: `one of ["Sheet1" "Hidden" "First" "Second"]`})
}

func TestMergedCells(t *testing.T) {
	f := newFolder(t)
	f.workbook("A1", [][]any{{"a", "b"}, {"x", 1}, {nil, 2}, {nil, 3}}, func(book *excelize.File) error {
		return book.MergeCell("Sheet1", "A2", "A3")
	})
	f.check("in.xlsx", example{says: "A2:A3, show one value for several rows; turn on fill_merged"})
	f.check("in.xlsx", example{members: `"merged_as_null": true`, want: "a b:integer / x|1 / NULL|2 / NULL|3"})
	f.check("in.xlsx", example{members: `"fill_merged": true`, want: "a b:integer / x|1 / x|2 / NULL|3"})
}

func TestAValueBesideTheTableIsNotDropped(t *testing.T) {
	f, rows := newFolder(t), [][]any{{"a"}}
	for range 300 {
		rows = append(rows, []any{"x"})
	}
	f.workbook("A1", append(rows, []any{"y", nil, "note"}), nil)
	f.check("in.xlsx", example{want: "a" + strings.Repeat(" / x", 300) + " / !302 wrong_field_count", says: "Sheet1!C302"})
}

func (f folder) fixture(name string) string {
	contents, err := os.ReadFile("testdata/" + name)
	require.NoError(f.t, err)
	f.Write(name, string(contents))
	return name
}

// pyarrow wrote the fixtures, so that the reader does not only agree with our own writer.
func TestParquetFromAnotherWriter(t *testing.T) {
	f := newFolder(t)
	f.check(f.fixture("types.parquet"),
		example{want: "i8:integer u32:integer u64:decimal(20,0) f32:float dec:decimal(5,2) wide:decimal(38,18) " +
			"day:date clock:time wall:timestamp instant:timestamptz text bytes:binary list:json deep:json group:json map:json" +
			" / -1|4294967295|18446744073709551615|0.1|-0.05|-12345678901234567890.123456789012345678|1969-12-31|00:00:01|1969-12-31 " +
			"23:59:59.999999|1970-01-01T00:00:00Z" +
			`||\x|[1,null]|[[1],[],null,[2,3]]|{"a":1,"b":[{"c":"x"},{"c":null}]}|{"k":1,"l":2}` +
			" / NULL|0|0|NaN|731.40|0.000000000000000000|9999-12-31|23:59:59.999|2025-02-03 04:05:06.789012|2025-02-03T04:05:06.789Z" +
			`|é|\x00ff|[]|NULL|{"a":null,"b":null}|{}` +
			" / 3" + strings.Repeat("|NULL", 12) + "|[]|NULL|NULL"})
	f.check(f.fixture("int96.parquet"), example{want: "at:timestamp / 1969-12-31 23:59:59.999999 / !1 would_round"})
	f.check("int96.parquet", example{
		members: `"round": true`, want: "at:timestamp / 2025-02-03 04:05:06.789012 / 1969-12-31 23:59:59.999999",
	})
}

func TestAFileCutShortIsNeverTakenForWhole(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "a,b\n"+strings.Repeat("1,x\n", 50))
	for _, name := range []string{"out.csv.gz", "out.csv.zst", "out.jsonl.gz", "out.json", "out.xlsx", "out.parquet", "out.parquet.zst"} {
		f.MustRun(copying("in.csv", "", name))
		whole := f.Read(name)
		for _, size := range []int{0, len(whole) / 2, len(whole) - 3} {
			f.Write(name, whole[:size])
			_, err := f.preview(name, "")
			require.ErrorContains(t, err, name, "%d bytes", size)
		}
	}
}

// The last two fixtures had their codec's number patched afterwards, since pyarrow no longer writes these forms.
func TestParquetDurationsAndUnusualPages(t *testing.T) {
	f := newFolder(t)
	f.check(f.fixture("durations.parquet"), example{want: "s n:json ms ns laps:json" +
		` / 25:01:01|[1]|-00:00:01.5|00:00:00.000000001|[{"at":1,"took":"00:00:02.5"}] / NULL|[]|00:00:00|00:00:01|NULL`})
	f.check(f.fixture("no-rows.parquet"), example{want: "id:integer s"})
	f.check(f.fixture("empty-page.parquet"), example{want: "v:float / NULL / NULL"})
	f.check(f.fixture("old-lz4.parquet"), example{want: "v / " + strings.Repeat("a", 40) + " / b"})
}

func TestParquetIntervals(t *testing.T) {
	f := newFolder(t)
	var file strings.Builder
	writer := parquet.NewWriter(&file, parquet.NewSchema("rows", parquet.Group{"gap": parquet.IntervalNode()}))
	stored := []byte{14, 0, 0, 0, 3, 0, 0, 0, 0xdc, 5, 0, 0}
	_, err := writer.WriteRows([]parquet.Row{{parquet.FixedLenByteArrayValue(stored).Level(0, 0, 0)}})
	require.NoError(t, errors.Join(err, writer.Close()))
	f.Write("in.parquet", file.String())
	f.check("in.parquet", example{want: "gap / P14M3DT1.5S"})
}
