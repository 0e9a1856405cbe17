package errordata_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/errordata"
)

// Each file's first row loads, and shows its spelling. The reader rejects an n of x, and the table one of 100.
const (
	german  = "id;d;amt;zip;n\n1;13/02/2026;1.234,50;01234;1\n"
	english = "id,d,amt,zip,n\n1,13/02/2026,1.5,01234,1\n"

	twoGerman  = german + "2;03/04/2026;2,5;00501;x\n3;01/02/2026;1,00;00777;x\n"
	oneGerman  = german + "2;03/04/2026;1,00;00501;x\n"
	atTheTable = german + "2;03/04/2026;1200;00501;100\n"
	oneEnglish = english + "2,03/04/2026,2.5,00501,x\n"
)

// exportOf loads a file with some more properties for Read file, and has every n corrected to 5 in the export.
func exportOf(t *testing.T, input, properties string) *exported {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer, d date, amt decimal(12,3), zip text, n integer check (n < 100))")
	f.Write("in.csv", input)
	document := strings.Replace(scripttest.Loading(`"max_errors": -1`), `"in.csv"`, `"in.csv"`+properties, 1)
	e := &exported{Folder: f, t: t, run: f.Record(document)}
	require.NotEmpty(t, e.run.Rejects, "%v", e.run.Error)

	var err error
	require.NoError(t, errordata.Of(f.Workspace).Export(e.all(), f.Path("bad.csv")))
	e.rows, err = csv.NewReader(strings.NewReader(f.Read("bad.csv"))).ReadAll()
	require.NoError(t, err)
	for row := 1; row < len(e.rows); row++ {
		e.set(row, "n", "5")
	}
	return e
}

func (e *exported) takeBackWith(delimiter rune) (errordata.Imported, error) {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	writer.Comma = delimiter
	require.NoError(e.t, writer.WriteAll(e.rows))
	e.Write("bad.csv", text.String())
	return errordata.Of(e.Workspace).ImportFixes(e.t.Context(), *e.run.Run, e.Path("bad.csv"))
}

func TestACellThatDiffersIsTakenOrProvedRespelledOrStopsTheImport(t *testing.T) {
	const pattern = `, "columns": [{"name": "d", "type": "date", "format": "DD/MM/YYYY"}]`
	for name, c := range map[string]struct {
		input, properties string
		semicolons        bool
		first, second     string // the edits of each row: headings and texts
		loaded, refusal   string
		respelled         int
	}{
		"untouched cells show that no spreadsheet did it": {input: twoGerman, first: "d 04/03/2026 zip 501", second: "amt 1000",
			loaded: "2,2026-03-04,2.500,501,5 3,2026-02-01,1000.000,00777,5"},
		"a lone number": {input: oneGerman, first: "amt 1000", refusal: `a fix to 1000, or a spreadsheet's respelling of "1.000"`},
		"as advised":    {input: oneGerman, first: "amt 1000.000", loaded: "2,2026-04-03,1000.000,00501,5"},
		"a lone date": {input: oneGerman, first: "d 04/03/2026",
			refusal: `a fix to 2026-03-04, or a spreadsheet's respelling of "2026-04-03"`},
		"a lone code":    {input: oneGerman, first: "zip 501", refusal: `zip is "501", which could be a fix`},
		"a whole column": {input: twoGerman, first: "zip 501", second: "zip 777", refusal: "or delete the column"},
		"every point lost": {input: twoGerman, first: "amt 2500 zip 501", second: "amt 1000 zip 777",
			refusal: `a fix to 2500, or a spreadsheet's respelling of "2.500"`},
		"every date swapped": {input: twoGerman, first: "d 04/03/2026 amt 2.5", second: "d 02/01/2026 amt 1",
			refusal: "a fix to 2026-03-04"},
		"points regrouped": {input: atTheTable, first: "amt 1.200.000", refusal: "a fix to 1200000"},
		"rounded":          {input: english + "2,03/04/2026,2.567,00501,x\n", first: "amt 2.57", refusal: "write 2.5700"},
		"respelled throughout": {input: german + "2;03/04/2026;2,5;00501;x\n3;31/01/2026;1,00;00777;x\n",
			first: "d 4/3/2026 amt 2.5 zip 501", second: "d 1/31/2026 amt 1 zip 777", respelled: 6,
			loaded: "2,2026-04-03,2.500,00501,5 3,2026-01-31,1.000,00777,5"},
		"another century among respelled dates": {input: german + "2;30/04/1926;2,5;00501;x\n3;31/01/2026;1,00;00777;x\n",
			first: "d 4/30/2026", second: "d 1/31/2026", respelled: 1, loaded: "2,2026-04-30,2.500,00501,5 3,2026-01-31,1.000,00777,5"},

		"a comma, saved with semicolons": {input: oneEnglish, semicolons: true, first: "amt 1,250", refusal: "write 1250 or 1.25"},
		"a comma":                        {input: oneEnglish, first: "amt 1,250", refusal: "write 1250 or 1.25"},
		"a point, saved with semicolons": {input: oneEnglish, semicolons: true, first: "amt 1.250", refusal: "write 1.25 or 1250"},
		"a point among commas":           {input: oneGerman, first: "amt 2.375", refusal: "write 2.3750 or 2375"},
		"a point among commas, advised":  {input: oneGerman, first: "amt 2.3750", loaded: "2,2026-04-03,2.375,00501,5"},
		"a point among points":           {input: oneEnglish, first: "amt 2.375", loaded: "2,2026-04-03,2.375,00501,5"},
		"a comma among commas":           {input: oneGerman, first: "amt 2,375", loaded: "2,2026-04-03,2.375,00501,5"},
		"a plain decimal comma":          {input: oneEnglish, semicolons: true, first: "amt 1,25", loaded: "2,2026-04-03,1.250,00501,5"},
		"a whole number":                 {input: oneEnglish, first: "id 1.000", refusal: "write 1 or 1000"},
		"commas set in the script": {input: "id,d,amt,zip,n\n2,2026-04-03,7,00501,x\n", properties: `, "decimal_mark": ","`,
			first: "amt 2.375", refusal: "write 2.3750 or 2375"},

		"as the export spells it":   {input: oneGerman, first: "amt 1300.000 d 2026-05-04", loaded: "2,2026-05-04,1300.000,00501,5"},
		"despite a column's format": {input: oneGerman, properties: pattern, first: "d 2026-05-04", loaded: "2,2026-05-04,1.000,00501,5"},
		"in a column's format":      {input: oneGerman, properties: pattern, first: "d 04/05/2026", loaded: "2,2026-05-04,1.000,00501,5"},
		"as the source spells it":   {input: atTheTable, first: "d 04/05/2026 amt 1.300,5", loaded: "2,2026-05-04,1300.500,00501,5"},
		"an order set in the script": {input: "id,d,amt,zip,n\n2,03/04/2026,7,00501,100\n", properties: `, "date_order": "mdy"`,
			first: "d 04/05/2026", loaded: "2,2026-04-05,7.000,00501,5"},
		"an order that nothing tells": {input: "id,d,amt,zip,n\n2,2026-04-03,7,00501,100\n", first: "d 04/05/2026",
			refusal: "write 2026-05-04 or 2026-04-05"},
		"the only date, as a spreadsheet writes it": {input: oneGerman, first: "d 5/4/2026", refusal: "write 2026-04-05 or 2026-05-04"},
		"a short year": {input: oneGerman, first: "d 31.01.50", refusal: "write it in full"},
	} {
		t.Run(name, func(t *testing.T) {
			e := exportOf(t, c.input, c.properties)
			e.set(1, strings.Fields(c.first)...)
			e.set(2, strings.Fields(c.second)...)
			imported, err := e.takeBackWith(map[bool]rune{false: ',', true: ';'}[c.semicolons])
			if c.refusal != "" {
				require.ErrorContains(t, err, "bad.csv line 2: ")
				require.ErrorContains(t, err, c.refusal)
				require.Empty(t, e.loaded(), "no fix is taken")
				return
			}

			require.NoError(t, err)
			require.Len(t, imported.Respelled, c.respelled)
			require.Zero(t, e.mustTakeBack().Fixed, "the same file changes nothing more")
			require.Equal(t, c.loaded, e.loaded())
		})
	}
}

func TestATextCellOfAWorkbookIsTakenAsItIs(t *testing.T) {
	e := exportOf(t, german+"2;03/04/2026;2,5; b ;x\n3;01/02/2026;1,00;00501;x\n", "")
	manager := errordata.Of(e.Workspace)
	require.NoError(t, manager.Export(e.all(), e.Path("bad.xlsx")))
	book, err := excelize.OpenFile(e.Path("bad.xlsx"))
	require.NoError(t, err)
	sheet := book.GetSheetName(0)
	for cell, text := range map[string]string{"N2": "b", "N3": "501", "M3": "1000", "O2": "5", "O3": "6"} {
		require.NoError(t, book.SetCellStr(sheet, cell, text))
	}
	require.NoError(t, book.SetCellValue(sheet, "M2", 2.375)) // a stored number has one reading
	require.NoError(t, book.Save())

	imported, err := manager.ImportFixes(t.Context(), *e.run.Run, e.Path("bad.xlsx"))
	require.NoError(t, err)
	require.Empty(t, imported.Respelled)
	require.Equal(t, "2,2026-04-03,2.375,b,5 3,2026-02-01,1000.000,501,6", e.loaded())
}

func TestAFileInAnotherEncodingIsToBeSavedAgain(t *testing.T) {
	for _, row := range []int{0, 1} {
		e := exportOf(t, oneEnglish, "")
		e.rows[row][slices.Index(e.rows[0], "zip")] = "D\xfcren"
		_, err := e.takeBack()
		require.ErrorContains(t, err, `save the file again as "CSV UTF-8" or as .xlsx`)
		require.NotContains(t, err.Error(), "set encoding")
	}
}

func TestAFixByHandIsWrittenAsTheFileOrTheErrorDataSpellsIt(t *testing.T) {
	for _, input := range []string{oneGerman, atTheTable} {
		for _, texts := range [][]string{{"04/05/2026", "1.300,5"}, {"2026-05-04", "1300.500"}} {
			e := exportOf(t, input, "")
			for field, text := range map[string]string{"d": texts[0], "amt": texts[1], "n": "5"} {
				_, err := errordata.Of(e.Workspace).Fix(e.all(), errordata.Fix{Field: field, Text: text})
				require.NoError(t, err)
			}
			require.Equal(t, "2,2026-05-04,1300.500,00501,5", e.loaded())
		}
	}

	e := exportOf(t, atTheTable, "")
	_, err := errordata.Of(e.Workspace).Fix(e.all(), errordata.Fix{Field: "amt", Text: "2.375"})
	require.ErrorContains(t, err, "write 2.3750 or 2375")
}

func TestANumberAsTheExportSpellsItLoadsAsThatNumberOrIsRefused(t *testing.T) {
	outer := t
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.SampledFrom([]string{oneGerman, twoGerman, atTheTable, oneEnglish}).Draw(t, "input")
		whole := rapid.IntRange(0, 3000).Draw(t, "whole")
		number := fmt.Sprintf("%d.%03d", whole, rapid.IntRange(0, 999).Draw(t, "thousandths"))
		e := exportOf(outer, input, "")
		e.set(1, "amt", number)
		if _, err := e.takeBack(); err != nil {
			require.ErrorContains(t, err, "could have a decimal mark or a thousands separator")
			require.True(t, input != oneEnglish && whole > 0 && whole < 1000, "only such a number has two readings")
			return
		}
		require.Contains(t, e.loaded(), "2,2026-04-03,"+number+",")
	})
}

func TestAFixAsErrorDataSpellsItOutlastsAnEditOfTheScript(t *testing.T) {
	e := exportOf(t, oneGerman, "")
	for field, text := range map[string]string{"amt": "1300.500", "n": "100"} {
		_, err := errordata.Of(e.Workspace).Fix(e.all(), errordata.Fix{Field: field, Text: text})
		require.NoError(t, err)
	}
	require.Equal(t, "load", e.Replay(e.run).Rejects[0].Node)

	_, err := errordata.Of(e.Workspace).Fix(e.all(), errordata.Fix{Field: "n", Text: "5"})
	require.NoError(t, err)
	edited := e.Parse(strings.Replace(scripttest.Loading(`"max_errors": -1`), `"in.csv"`, `"in.csv", "null": "00501"`, 1))
	e.Unsaved = map[string]*script.Script{edited.Name: edited}
	require.Equal(t, "2,2026-04-03,1300.500,NULL,5", e.loaded(), "the row has started again")
}
