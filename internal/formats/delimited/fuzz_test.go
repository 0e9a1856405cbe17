package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats"
	"stevedore/internal/formats/headerline"
)

var seeds = []string{
	"a,b\n1,2\n", "a;b\r\n\"x\r\ny\";\"\"\"\"\r\n", "title\n\na|b|\n1|2|\n", "a\rb\r\"c\rd\"\r", "a,b\n\"5 disk,1\n2,3\n4,\"x\"y\n",
	"sep=;\na;b\n",
	"a, b\n1, \"x\"\n", "a::b\n\"\\\"\"::\\::\n", "a,b\n\xff,\x00\n , \n",
}

var dialects = []Dialect{
	{Delimiter: ",", Quote: '"'}, {Delimiter: "::", Quote: '"', Escape: '\\'}, {Delimiter: " ", Quote: '\''}, {Delimiter: "\t"},
	{Delimiter: ",", Quote: '"', CREndsLine: true},
}

func describe(row *formats.Row) string {
	text := fmt.Sprintf("%q %v", row.Raw, row.Fault)
	for _, cell := range row.Cells {
		text += fmt.Sprintf(" %q/%t@%d-%d", cell.Text, cell.Quoted, cell.Start, cell.End)
	}
	return text
}

// FuzzScanner checks that the records cover the text, each on its true line, wherever the buffer happens to end.
func FuzzScanner(f *testing.F) {
	for i, seed := range seeds {
		f.Add([]byte(seed), uint8(i), uint8(i))
	}

	f.Fuzz(func(t *testing.T, text []byte, dialect, size uint8) {
		d := dialects[int(dialect)%len(dialects)]
		whole := scanBytes(text, d)
		pieces := newScanner(bytes.NewReader(text), d, 4+int(size))
		whole.width = int(size % 4)
		pieces.width = int(size % 4)
		for rest, line := text, int64(1); ; {
			row, err := whole.next()
			other, otherErr := pieces.next()
			require.Equal(t, err, otherErr)
			if err != nil {
				require.True(t, len(rest) == 0 || !errors.Is(err, io.EOF), "%q was never read", rest)
				return
			}

			if row.Fault == nil {
				require.Equal(t, describe(row), describe(other))
			}

			require.Equal(t, []any{line, line, string(row.Raw), row.Fault}, []any{row.Line, other.Line, string(other.Raw), other.Fault})
			require.True(t, bytes.HasPrefix(rest, row.Raw))
			rest = rest[len(row.Raw)+whole.endingAt(rest, len(row.Raw)):]
			line = line + 1 + whole.lineBreaks(row.Raw)
		}
	})
}

// FuzzLayout checks that every row fits the columns or has a fault, and is cut alike away from its file.
func FuzzLayout(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed), true)
	}

	f.Fuzz(func(t *testing.T, text []byte, header bool) {
		layout, err := FindLayout(text, Shape{Dialect: Dialect{Quote: '"'}}, "", headerline.Options{Header: header})
		if err != nil {
			return
		}

		rows, err := layout.NewReader(bytes.NewReader(text))
		require.NoError(t, err)
		for row, err := rows.Next(); err == nil; row, err = rows.Next() {
			for _, cell := range row.Cells {
				require.True(t, 0 <= cell.Start && cell.Start <= cell.End && cell.End <= len(row.Raw), describe(row))
			}
			if row.Fault == nil {
				require.Len(t, row.Cells, len(layout.Names))
				require.Equal(t, describe(row), describe(layout.SplitRow(row.Raw)))
			}
		}
	})
}

// FuzzBlocks checks that a file gives the same rows whether or not they are asked for in blocks.
func FuzzBlocks(f *testing.F) {
	for i, seed := range seeds {
		f.Add([]byte(seed), uint8(i), uint8(1))
	}
	f.Fuzz(func(t *testing.T, text []byte, dialect, columns uint8) {
		shape := Shape{Dialect: dialects[int(dialect)%len(dialects)], Columns: 1 + int(columns%4)}
		shape.Width = shape.Columns + int(columns>>7)
		requireBlocksChangeNothing(t, shape, bytes.Repeat(text, 1+4*window/(len(text)+1)))
	})
}
