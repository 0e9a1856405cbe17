package delimited

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/formats"
	_ "stevedore/internal/testkit/testseed"
)

func TestAMaskHasABitForEachEqualByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wanted := rapid.Byte().Draw(t, "wanted")
		some := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{wanted, wanted ^ 0x80, wanted + 1}))
		text := [window]byte(rapid.SliceOfN(some, window, window).Draw(t, "text"))
		var want uint64
		for i, b := range text {
			if b == wanted {
				want |= 1 << i
			}
		}
		require.Equal(t, want, positionsOf(&text, wanted))
	})
}

// readAll describes every row and then the remarks. It also counts the rows that came in blocks, if it may ask for those.
func readAll(t require.TestingT, layout *Layout, text []byte, byBlocks bool) (rows []string, inBlocks int) {
	reader, err := layout.NewReader(bytes.NewReader(text))
	require.NoError(t, err)
	add := func(row *formats.Row) {
		rows = append(rows, fmt.Sprint(row.Line, " ", row.FaultCell, " ", describe(row)))
	}
	for {
		if byBlocks {
			if block := reader.(formats.BlockReader).NextBlock(); block != nil {
				for row := range block.Len() {
					add(block.Row(row))
				}
				inBlocks += block.Len()
				continue
			}
		}

		row, err := reader.Next()
		if err != nil {
			require.Equal(t, io.EOF, err)
			return append(rows, fmt.Sprint(reader.Omitted())), inBlocks
		}

		add(row)
	}
}

func requireBlocksChangeNothing(t require.TestingT, shape Shape, text []byte) (inBlocks int) {
	want, _ := readAll(t, &Layout{Shape: shape}, text, false)
	got, inBlocks := readAll(t, &Layout{Shape: shape}, text, true)
	require.Equal(t, want, got)
	return inBlocks
}

var (
	usualCells = []string{
		"", "", "a", "é", "long enough", strings.Repeat("w", 63), `""`, `"a,b"`, `"say ""hi"""`, `""""`,
		`"` + strings.Repeat(`q,""`, 20) + `"`,
	}
	oddCells = []string{
		`"`, `5" disk`, ` "a"`, `"a" `, `"a"b`, `"a"b"c"`, "\"a\nb\"", "\"a\"\r", "\"a\"\rb", "\r", "\n", " ", ",", "\x00", "\xff",
	}
)

func TestACellMayLieAcrossTwoWindowsAtAnyByte(t *testing.T) {
	shape := Shape{Dialect: Dialect{Delimiter: ",", Quote: '"'}, Columns: 2, Width: 2}
	plain := strings.Repeat("a,b\n", window)
	for _, cell := range slices.Concat(usualCells, oddCells) {
		for before := range window {
			text := "a,b\n" + strings.Repeat("x", before) + ",b\na," + cell + "\n" + plain
			require.Positive(t, requireBlocksChangeNothing(t, shape, []byte(strings.ToValidUTF8(text, ""))))
		}
	}
}

func TestBlocksGiveTheRowsThatTheScannerDoes(t *testing.T) {
	cells := rapid.SampledFrom(append(slices.Repeat(usualCells, 6), oddCells...))
	inBlocks := 0
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{Columns: rapid.IntRange(1, 4).Draw(t, "columns")}
		shape.Delimiter = rapid.SampledFrom([]string{",", ",", " ", "\t"}).Draw(t, "delimiter")
		shape.Quote = rapid.SampledFrom([]byte{'"', '"', 0}).Draw(t, "quote")
		shape.Width = shape.Columns + rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(t, "closing delimiter")
		var text []byte
		for range 80 {
			row := rapid.SliceOfN(cells, shape.Width, shape.Width).Draw(t, "row")
			text = append(append(text, strings.Join(row, shape.Delimiter)...),
				rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")...)
		}

		if rapid.IntRange(0, 4).Draw(t, "garbled") > 0 {
			text = bytes.ToValidUTF8(text, nil)
		}

		inBlocks += requireBlocksChangeNothing(t, shape, bytes.Repeat(text, rapid.IntRange(1, 6).Draw(t, "times")))
	})
	require.Greater(t, inBlocks, 4000)
}

func TestBlocksOfNothingButQuotesFitTheirRoom(t *testing.T) {
	text := bytes.Repeat([]byte(`"`+strings.Repeat("w", 500)+`""","""`+strings.Repeat("x", 500)+"\"\n"), 1500) // past the largest buffer
	require.Greater(t, requireBlocksChangeNothing(t, Shape{Dialect: Dialect{Delimiter: ",", Quote: '"'}, Columns: 2, Width: 2}, text), 1400)
}

func TestBadBytesAreFoundWhereverTheBuffersEnd(t *testing.T) {
	const rows = 6000 // several buffers
	for _, bad := range []int{0, 1, 1364, 1365, 1366, 4095, 4096, rows - 1} {
		lines := slices.Repeat([]string{"横浜,é,1"}, rows)
		lines[bad] = "横浜,\xc3x,1"
		layout := Layout{Shape: Shape{Dialect: Dialect{Delimiter: ","}, Columns: 3, Width: 3}}
		for _, byBlocks := range []bool{false, true} {
			got, _ := readAll(t, &layout, []byte(strings.Join(lines, "\n")), byBlocks)
			for i, row := range got[:rows] {
				require.Equal(t, i == bad, strings.Contains(row, formats.ErrEncoding.Error()), "row %d, with row %d bad", i, bad)
			}
		}
	}
}
