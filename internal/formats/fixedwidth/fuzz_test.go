package fixedwidth

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats/headerline"
)

// FuzzReader checks that a row with no fault loses nothing but spaces.
func FuzzReader(f *testing.F) {
	f.Add([]byte("id name\r\n 1 Zoë \r\n\r\n22\r333 long one"), uint8(2), uint8(3), true)
	f.Fuzz(func(t *testing.T, text []byte, first, second uint8, header bool) {
		layout, err := FindLayout(bytes.NewReader(text), Shape{Widths: []int{1 + int(first%8), 1 + int(second%8)}},
			headerline.Options{Header: header})
		if err != nil {
			return
		}

		rows, err := layout.NewReader(bytes.NewReader(text))
		require.NoError(t, err)
		ink := func(parts ...[]byte) string {
			return string(bytes.ReplaceAll(bytes.Join(parts, nil), []byte(" "), nil))
		}
		for row, err := rows.Next(); err == nil; row, err = rows.Next() {
			if row.Fault == nil {
				require.Equal(t, ink(row.Raw), ink(row.Cells[0].Text, row.Cells[1].Text))
			}
		}
	})
}
