package delimited

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/formats"
	_ "stevedore/internal/testvalues" // for its fixed seed
)

func TestQuickSplitAgreesWithSplit(t *testing.T) {
	taken := 0
	rapid.Check(t, func(t *rapid.T) {
		dialect := Dialect{Delimiter: rapid.SampledFrom([]string{",", " ", "\t"}).Draw(t, "delimiter"), Quote: rapid.SampledFrom([]byte{'"', 0}).Draw(t, "quote")}
		pieces := rapid.SampledFrom([]string{"a", "-", "long enough", strings.Repeat("w", 29), `"` + strings.Repeat("q,", 30) + `"`, "é", ",", ",", "\t", " ", `"`, `"a,b"`, `""`, "\r", "\r\n", "\x00"})
		for range 50 {
			var text []byte
			for _, piece := range rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces") {
				text = append(text, piece...)
			}
			text = append(text, "\nthe,next,\"line\"\n"+strings.Repeat(",", window)...)
			quick, careful := scanBytes(text, dialect), scanBytes(text, dialect)
			quick.row.Cells = make([]formats.Cell, 8)
			end, ok := quick.quickSplit(text)
			if !ok {
				continue
			}
			taken++
			carefulEnd, lines, result := careful.split(text)
			require.Equal(t, []int{carefulEnd, int(lines), int(result)}, []int{end, 0, int(complete)})
			require.True(t, slices.EqualFunc(careful.row.Cells, quick.row.Cells, func(a, b formats.Cell) bool {
				return string(a.Text) == string(b.Text) && a.Quoted == b.Quoted && a.Start == b.Start && a.End == b.End
			}), "%+v and %+v", careful.row.Cells, quick.row.Cells)
		}
	})
	require.Greater(t, taken, 1000)
}

func TestBadBytesAreFoundWhereverTheBuffersEnd(t *testing.T) {
	const rows = 6000 // several buffers
	for _, bad := range []int{0, 1, 1364, 1365, 1366, 4095, 4096, rows - 1} {
		lines := slices.Repeat([]string{"横浜,é,1"}, rows)
		lines[bad] = "横浜,\xc3x,1"
		layout := Layout{Shape: Shape{Dialect: Dialect{Delimiter: ","}, Columns: 3, Width: 3}}
		reader, err := layout.NewReader(strings.NewReader(strings.Join(lines, "\n")))
		require.NoError(t, err)
		for i := range rows {
			row, err := reader.Next()
			require.NoError(t, err)
			require.Equal(t, i == bad, row.Fault != nil, "row %d, with row %d bad", i, bad)
		}
	}
}
