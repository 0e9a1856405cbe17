package xlsx

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats/headerline"
)

// FuzzSheet checks that any XML gives an error, or rows in order that fit the columns or have a fault.
func FuzzSheet(f *testing.F) {
	f.Add(`<sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c t="inlineStr"><is><t>b</t></is></c></row>`+
		`<row><c r="B3" s="1"><v>45000.5</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>`+
		`<row r="5"><c t="b"><v>1</v></c></row></sheetData><mergeCells><mergeCell ref="B3:C5"/></mergeCells>`, "yyyy-mm-dd", true)
	f.Fuzz(func(t *testing.T, sheet, format string, fill bool) {
		file := book1900(t, sheet, format)
		layout, err := FindLayout(file, file.Size(), Options{Options: headerline.Options{Header: fill}, FillMerged: fill})
		if err != nil {
			return
		}

		rows, err := layout.NewReader(file, file.Size())
		require.NoError(t, err)
		line := int64(0)
		for row, err := rows.Next(); err == nil; row, err = rows.Next() {
			require.Greater(t, row.Line, line)
			require.True(t, json.Valid(row.Raw) && utf8.Valid(row.Raw), "%q", row.Raw)
			line = row.Line
			if row.Fault == nil {
				require.Len(t, row.Cells, len(layout.Names))
			}
		}
	})
}
