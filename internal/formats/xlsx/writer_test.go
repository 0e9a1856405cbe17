package xlsx

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
	_ "stevedore/internal/testkit/testseed"
)

func writeRow(t require.TestingT, w formats.Writer, schema record.Schema, cells ...string) {
	batch := record.NewBatch(schema)
	for i, cell := range cells {
		require.NoError(t, batch.Columns[i].AppendText([]byte(cell)))
	}
	batch.EndRow(record.Origin{}, nil)
	require.NoError(t, w.Write(batch, func(_, _ int, reason error) error { return reason }))
}

func TestAKilledExportLeavesNothingInTheTemporaryFolder(t *testing.T) {
	const exporting, written = "STEVEDORE_TEST_EXPORT", "written\n"
	if os.Getenv(exporting) != "" {
		schema := record.Schema{{Name: "note"}}
		w, err := NewWriter(io.Discard, schema, DefaultSheet)
		require.NoError(t, err)
		const cellBytes = 30_000
		for range 2 * excelize.StreamChunkSize / cellBytes { // excelize's own writer would have a file by now
			writeRow(t, w, schema, strings.Repeat("x", cellBytes))
		}
		fmt.Print(written)
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		return
	}

	temporary := t.TempDir()
	export := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	export.Env = append(os.Environ(), exporting+"=1", "TMPDIR="+temporary)
	_, err := export.StdinPipe()
	require.NoError(t, err)
	out, err := export.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, export.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, written, line)

	require.NoError(t, export.Process.Kill())
	require.EqualError(t, export.Wait(), "signal: killed")
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAnotherProgramReadsWhatWasWritten(t *testing.T) {
	schema := record.Schema{
		{Name: "a < b"}, {Name: "on", Type: record.Type{Kind: record.Boolean}},
		{Name: "n", Type: record.Type{Kind: record.Decimal}}, {Name: "day", Type: record.Type{Kind: record.Date}},
	}
	piece := rapid.SampledFrom([]string{"a", " ", "\n", "\r", "\t", "<", "&", `"`, "é", "😀", "=1+1", "-_x0041_", "-_x005F_", "]]>"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 1, 6).Draw(t, "pieces"), "")
		var file bytes.Buffer
		w, err := NewWriter(&file, schema, DefaultSheet)
		require.NoError(t, err)
		writeRow(t, w, schema, text, "true", "-12.5", "2026-01-31")
		require.NoError(t, w.Close())

		book, err := excelize.OpenReader(&file)
		require.NoError(t, err)
		defer book.Close()
		rows, err := book.GetRows("Sheet1")
		require.NoError(t, err)
		require.Equal(t, [][]string{{"a < b", "on", "n", "day"}, {text, "TRUE", "-12.5", "2026-01-31"}}, rows)
		width, err := book.GetColWidth("Sheet1", "D")
		require.NoError(t, err)
		require.EqualValues(t, 13, width)
	})
}

func TestTextStaysTextWhenItsCellIsEdited(t *testing.T) {
	var out bytes.Buffer
	schema := record.Schema{{Name: "zip"}, {Name: "n", Type: record.Type{Kind: record.Integer}}}
	w, err := NewWriter(&out, schema, DefaultSheet)
	require.NoError(t, err)
	writeRow(t, w, schema, "00501", "7")
	require.NoError(t, w.Close())

	file, err := excelize.OpenReader(&out)
	require.NoError(t, err)
	const general, text = 0, 49
	for cell, format := range map[string]int{"A2": text, "A3": text, "B2": general} {
		id, err := file.GetCellStyle("Sheet1", cell)
		require.NoError(t, err)
		style, err := file.GetStyle(id)
		require.NoError(t, err)
		require.Equal(t, format, style.NumFmt, cell)
	}
}

func TestTheHeaderIsFrozenAndBoldAndColumnsFitTheirValues(t *testing.T) {
	schema := record.Schema{
		{Name: "n", Type: record.Type{Kind: record.Integer}}, {Name: "at", Type: record.Type{Kind: record.Timestamp}},
		{Name: "a rather long header"}, {Name: "wide"}, {Name: "lines"}, {Name: "essay"},
	}
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, "R&D <1>")
	require.NoError(t, err)
	for range 5000 {
		writeRow(t, w, schema, "1", "2026-01-31 10:00:00", "a", "a", "a", "a")
	}
	writeRow(t, w, schema, "-12345678901234", "2026-01-31 10:00:00", "a", "東京都千代田区", "first\nsecond", strings.Repeat("x", 500))
	require.NoError(t, w.Close())

	book, err := excelize.OpenReader(&out)
	require.NoError(t, err)
	const sheet = "R&D <1>"
	for column, want := range map[string]float64{"A": 18, "B": 22, "C": 24, "D": 17, "E": 9, "F": 60} {
		width, err := book.GetColWidth(sheet, column)
		require.NoError(t, err)
		require.Equal(t, want, width, column)
	}

	panes, err := book.GetPanes(sheet)
	require.NoError(t, err)
	require.True(t, panes.Freeze)
	require.Equal(t, 1, panes.YSplit)

	for cell, isBold := range map[string]bool{"A1": true, "C1": true, "C2": false} {
		id, err := book.GetCellStyle(sheet, cell)
		require.NoError(t, err)
		style, err := book.GetStyle(id)
		require.NoError(t, err)
		require.Equal(t, isBold, style.Font != nil && style.Font.Bold, cell)
	}
}

func TestASheetsNameFollowsExcelsRules(t *testing.T) {
	for _, name := range []string{"Q1 2026", "sheet1", "Sheet2", "it's", strings.Repeat("é", 31)} {
		require.NoError(t, CheckSheetName(name))
		var out bytes.Buffer
		w, err := NewWriter(&out, record.Schema{{Name: "a"}}, name)
		require.NoError(t, err)
		require.NoError(t, w.Close())
		book, err := excelize.OpenReader(&out)
		require.NoError(t, err)
		require.Equal(t, []string{name}, book.GetSheetList())
	}

	for name, want := range map[string]string{
		" ": "blank", strings.Repeat("😀", 16): "31 characters", "a/b": "does not allow", "[a]": "does not allow", "'a": "apostrophe",
		"history": "for itself", "a\nb": "control character", "_x0041_": "control character",
	} {
		require.ErrorContains(t, CheckSheetName(name), want, name)
	}
}
