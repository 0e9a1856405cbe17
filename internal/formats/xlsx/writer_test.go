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
		w, err := NewWriter(io.Discard, schema)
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
		w, err := NewWriter(&file, schema)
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
		require.EqualValues(t, 20, width)
	})
}

func TestTextStaysTextWhenItsCellIsEdited(t *testing.T) {
	var out bytes.Buffer
	schema := record.Schema{{Name: "zip"}, {Name: "n", Type: record.Type{Kind: record.Integer}}}
	w, err := NewWriter(&out, schema)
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
