package vertica

import (
	"encoding/hex"

	"stevedore/connectors/record"
	"stevedore/internal/digits"
)

// textFormat is how appendRows writes. An empty value outside quotes is NULL.
const textFormat = `DELIMITER '|' ENCLOSED BY ''''`

// appendRows adds a line of COPY's input for each row. The row's number comes first, so that a reject
// names its source, and so that no line is empty: the server would skip such a one without a word.
func appendRows(out []byte, firstNumber int64, batch *record.Batch) []byte {
	mayNeedEscapes := make([]bool, len(batch.Columns))
	for i := range batch.Columns {
		mayNeedEscapes[i] = batch.Columns[i].HoldsAny(escaped)
	}
	for row := range batch.Len() {
		out = append(appendValues(digits.Append(out, firstNumber+int64(row)), batch.Columns, row, mayNeedEscapes), '\n')
	}
	return out
}

func appendValues(out []byte, columns []record.Column, row int, mayNeedEscapes []bool) []byte {
	for i := range columns {
		values := &columns[i]
		if out = append(out, '|'); values.Nulls[row] {
			continue
		}
		switch values.Type.Kind {
		case record.Integer:
			out = digits.Append(out, values.Ints[row])
		case record.Decimal:
			out = append(out, values.Bytes(row)...)
		case record.Text, record.JSON:
			if out = append(out, '\''); mayNeedEscapes[i] {
				out = appendEscaped(out, values.Bytes(row))
			} else {
				out = append(out, values.Bytes(row)...)
			}
			out = append(out, '\'')
		case record.Binary:
			out = hex.AppendEncode(append(out, "0x"...), values.Bytes(row))
		case record.Boolean:
			out = append(out, "ft"[values.Ints[row]])
		case record.TimestampTZ: // from 2026-01-31T13:45:00Z to the form that the server itself writes
			start := len(out)
			out = values.Format(out, row)
			out[start+len("2026-01-31")] = ' '
			out = append(out[:len(out)-1], "+00"...)
		default:
			out = values.Format(out, row)
		}
	}
	return out
}

const escaped = "\\|\n'"

// appendEscaped relies on a backslash making the next byte literal, even a line feed.
func appendEscaped(out, text []byte) []byte {
	for _, b := range text {
		if b == escaped[0] || b == escaped[1] || b == escaped[2] || b == escaped[3] {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return out
}
