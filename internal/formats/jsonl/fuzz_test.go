package jsonl

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats"
)

// FuzzReader checks each row against encoding/json, and that no record of a valid array is lost.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"b":"x\n\u00e9"}` + "\n" + `{"b":null,"c":[1,{"d":"]"}]}`, `[{"a":1.50},` + "\r\n" + `{"a":{"b":{}}}, 3]`,
		`{"meta":{"n":1},"data":[{"a":true}]}`,
		"{\n\"a\": NaN\n}\n{\n\"a\": \"\\ud83d\",}", `{"a":1,"a":2}`,
	} {
		f.Add([]byte(seed), false, false)
		f.Add([]byte(seed), true, true)
	}

	f.Fuzz(func(t *testing.T, text []byte, lines, flatten bool) {
		layout, err := FindLayout(func(use func(io.Reader) error) error {
			return use(bytes.NewReader(text))
		}, Shape{Flatten: flatten}, Options{Lines: lines})
		if err != nil {
			return
		}

		rows := layout.newReader(bytes.NewReader(text))
		count := 0
		for row, err := rows.Next(); err != io.EOF; row, err = rows.Next() { //nolint:errorlint // The end is never wrapped.
			require.NoError(t, err, "finding the keys has read it all")
			var members map[string]json.RawMessage
			count++
			if row.Fault != nil || flatten || json.Unmarshal(row.Raw, &members) != nil {
				continue
			}
			require.LessOrEqual(t, len(members), len(layout.Keys))
			for i, key := range layout.Keys {
				requireSame(t, members[key], row.Cells[i])
			}
		}

		var array []json.RawMessage
		if json.Unmarshal(text, &array) == nil && array != nil {
			require.Equal(t, len(array), count)
		}
	})
}

func requireSame(t *testing.T, stored json.RawMessage, cell formats.Cell) {
	want := string(stored)
	if isAbsent := stored == nil || want == "null"; isAbsent || isNull(cell) {
		require.Equal(t, isAbsent, isNull(cell))
		return
	} else if stored[0] == '"' {
		require.NoError(t, json.Unmarshal(stored, &want))
	}
	require.Equal(t, want, string(cell.Text))
}
