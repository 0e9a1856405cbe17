package errordata_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/errordata"
	"stevedore/projectstore"
)

// exported is a run's rejects, and their export as a colleague has it.
type exported struct {
	*scripttest.Folder
	t    *testing.T
	run  scripttest.Result
	rows [][]string
}

func exportOrders(t *testing.T) *exported {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, qty integer check (qty < 100), zip text, day date, value decimal(8,2), card text)")
	f.Write("in.csv", "id,qty,zip,day,value,card\n"+
		"1,1,00001,2026-01-31,1.00,a\n"+
		"2,two,01234,2026-01-02,12.50,4111111111111111\n"+
		"3,007,00042,2026-03-04,3.10,=1+1\n")
	e := &exported{Folder: f, t: t, run: f.Record(scripttest.Loading(`"max_errors": -1`))}
	require.Equal(t, []int64{3, 4}, e.run.RejectLines())

	var err error
	require.NoError(t, errordata.Of(f.Workspace).Export(e.all(), f.Path("bad.csv")))
	e.rows, err = csv.NewReader(strings.NewReader(f.Read("bad.csv"))).ReadAll()
	require.NoError(t, err)
	return e
}

func (e *exported) all() projectstore.RejectQuery { return projectstore.RejectQuery{Run: *e.run.Run} }

func (e *exported) set(row int, headingsAndTexts ...string) {
	for pair := range slices.Chunk(headingsAndTexts, 2) {
		e.rows[row][slices.Index(e.rows[0], pair[0])] = pair[1]
	}
}

func (e *exported) takeBack() (errordata.Imported, error) {
	var text strings.Builder
	require.NoError(e.t, csv.NewWriter(&text).WriteAll(e.rows))
	e.Write("bad.csv", text.String())
	return errordata.Of(e.Workspace).ImportFixes(e.t.Context(), *e.run.Run, e.Path("bad.csv"))
}

func (e *exported) mustTakeBack() errordata.Imported {
	imported, err := e.takeBack()
	require.NoError(e.t, err)
	return imported
}

func (e *exported) loaded() string {
	e.Replay(e.run)
	return e.Rows("select * from t where id > 1 order by id")
}

// saveInExcel makes the changes that Excel makes to this file by opening and saving it.
func (e *exported) saveInExcel() {
	e.set(1, "zip", "1234", "day", "1/2/2026", "row.value", "12.5", "card", "4.11111E+15")
	e.set(2, "value", "7", "qty", "7", "zip", "42", "day", "3/4/2026", "row.value", "3.1")
}

func TestAnExportHasTheRowsOwnColumns(t *testing.T) {
	e := exportOrders(t)
	require.Equal(t, "node,file,line,field,value,code,reason,raw,reject_id,reject_check,id,qty,zip,day,row.value,card",
		strings.Join(e.rows[0], ","))
	require.Equal(t, []string{"3", "007", "00042", "2026-03-04", "3.10", "'=1+1"}, e.rows[2][10:])

	e.set(1, "qty", "2", "row.value", "13.75", "card", "")
	e.set(2, "qty", "7")
	imported := e.mustTakeBack()
	require.Equal(t, 2, imported.Fixed)
	require.Empty(t, imported.Warnings)
	require.Zero(t, e.mustTakeBack().Fixed, "the same file changes nothing more")
	require.Equal(t, "2,2,01234,2026-01-02,13.75,NULL 3,7,00042,2026-03-04,3.10,=1+1", e.loaded())
}

func TestWhatASpreadsheetRespellsIsNoFix(t *testing.T) {
	e := exportOrders(t)
	e.saveInExcel()
	e.set(1, "qty", "2")
	imported := e.mustTakeBack()
	require.Equal(t, 1, imported.Fixed)
	require.Len(t, imported.Respelled, 8)
	require.Equal(t, errordata.RespelledCell{Line: 2, Column: "zip", Exported: "01234", Found: "1234"}, imported.Respelled[0])
	require.Equal(t, "2,2,01234,2026-01-02,12.50,4111111111111111", e.loaded())
}

func TestACorrectionThatMayBeSpoiledIsRefused(t *testing.T) {
	for message, change := range map[string][]string{
		"may be either way round":   {"day", "5/6/2026"},
		"in the place of a value":   {"card", "5.50001E+15"},
		"correct only one of them":  {"qty", "2", "value", "3"},
		"both a value and the raw":  {"qty", "2", "raw", "2,2,a,,,"},
		"is not in the error data":  {"reject_id", "99"},
		"is not as it was exported": {"reject_id", ""},
	} {
		e := exportOrders(t)
		e.saveInExcel()
		e.set(1, change...)
		_, err := e.takeBack()
		require.ErrorContains(t, err, "bad.csv line 2: ")
		require.ErrorContains(t, err, message)
	}
}

func TestAnUntouchedCellUndoesNoLaterFix(t *testing.T) {
	e := exportOrders(t)
	_, err := errordata.Of(e.Workspace).Fix(e.all(), errordata.Fix{Text: "5"})
	require.NoError(t, err)
	e.set(1, "zip", "99999")
	require.Equal(t, 1, e.mustTakeBack().Fixed)
	require.Equal(t, "2,5,99999,2026-01-02,12.50,4111111111111111 3,5,00042,2026-03-04,3.10,=1+1", e.loaded())
}

func TestWhatIsNotTakenIsNamed(t *testing.T) {
	e := exportOrders(t)
	e.set(1, "qty", "200")
	e.mustTakeBack()
	require.Equal(t, "load", e.Replay(e.run).Rejects[1].Node, "it has gone on to fail elsewhere")

	e.set(0, "zip", "postcode")
	imported := e.mustTakeBack()
	require.Len(t, imported.IDs, 1)
	require.Contains(t, imported.Warnings[0], "1 row left out, the first on line 2")
	require.Contains(t, imported.Warnings[1], "columns that their rows do not have: postcode")
}

func TestAnExportOfAnEarlierReleaseComesBack(t *testing.T) {
	e := exportOrders(t)
	for i := range e.rows {
		e.rows[i] = e.rows[i][:9]
	}
	e.set(0, "reject_id", "id")
	e.set(1, "value", "2")
	e.set(2, "value", "7")
	require.Equal(t, 2, e.mustTakeBack().Fixed)
	require.Equal(t, "2,2,01234,2026-01-02,12.50,4111111111111111 3,7,00042,2026-03-04,3.10,=1+1", e.loaded())
}

func TestAWorkbookAndJSONLinesAreCorrectedInPlace(t *testing.T) {
	e := exportOrders(t)
	manager := errordata.Of(e.Workspace)
	require.NoError(t, manager.Export(e.all(), e.Path("bad.xlsx")))
	require.NoError(t, manager.Export(e.all(), e.Path("bad.jsonl")))

	book, err := excelize.OpenFile(e.Path("bad.xlsx"))
	require.NoError(t, err)
	sheet := book.GetSheetName(0)
	formula, err := book.GetCellFormula(sheet, "P3")
	require.NoError(t, err)
	require.Empty(t, formula)
	require.NoError(t, book.SetCellValue(sheet, "L2", 2))
	require.NoError(t, book.SetCellValue(sheet, "N2", 0)) // excelize would keep the text beside a date
	require.NoError(t, book.SetCellValue(sheet, "N2", time.Date(2026, 5, 6, 0, 0, 0, 0, time.UTC)))
	require.NoError(t, book.Save())
	e.Write("bad.jsonl", strings.NewReplacer(`"qty":"007"`, `"qty":70`, `"zip":"00042",`, "").Replace(e.Read("bad.jsonl")))

	for _, name := range []string{"bad.xlsx", "bad.jsonl"} {
		imported, err := manager.ImportFixes(t.Context(), *e.run.Run, e.Path(name))
		require.NoError(t, err)
		require.Equal(t, 1, imported.Fixed, name)
	}
	require.Equal(t, "2,2,01234,2026-05-06,12.50,4111111111111111 3,70,00042,2026-03-04,3.10,=1+1", e.loaded())
}

func TestAnExportThatComesBackAsItWentChangesNothing(t *testing.T) {
	outer := t
	texts := rapid.OneOf(rapid.StringMatching(`[ -~é\t\n]{0,6}`),
		rapid.SampledFrom([]string{"007", "'=1", "=1", " ", "NULL", "\\N", "\x01", "a\r\nb"}))
	rapid.Check(t, func(t *rapid.T) {
		heading := rapid.SampledFrom([]string{"note", "Value", "raw", "row.value", "=x", "key", "Reject ID", "a b"}).Draw(t, "heading")
		rows := [][]string{{"qty", heading}}
		for i := range rapid.IntRange(1, 3).Draw(t, "rows") {
			rows = append(rows, []string{fmt.Sprint("x", i), texts.Draw(t, "text")})
		}

		var input strings.Builder
		require.NoError(t, csv.NewWriter(&input).WriteAll(rows))
		f := scripttest.New(outer).WithProject()
		f.Write("in.csv", input.String())
		run := f.Record(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv", "delimiter": ",",
			"header_lines": 1, "columns": [{"name": "qty", "type": "integer"}]}},
			{"id": "write", "type": "file.write", "properties": {"path": "out.csv", "max_errors": -1}}],
			"links": [{"from": "read", "to": "write"}]}`)
		require.NotEmpty(t, run.Rejects, "%v", run.Error)

		path := f.Path("bad." + rapid.SampledFrom([]string{"csv", "xlsx", "jsonl"}).Draw(t, "format"))
		require.NoError(t, errordata.Of(f.Workspace).Export(projectstore.RejectQuery{Run: *run.Run}, path))
		imported, err := errordata.Of(f.Workspace).ImportFixes(outer.Context(), *run.Run, path)
		require.NoError(t, err)
		require.Len(t, imported.IDs, len(run.Rejects))
		require.Zero(t, imported.Fixed)
		require.Empty(t, imported.Warnings)
	})
}
