package vertica

import (
	"encoding/hex"

	"stevedore/connectors/record"
	"stevedore/internal/base/digits"
)

// textFormat is how an encoder writes. An empty value outside quotes is NULL.
const textFormat = `DELIMITER '|' ENCLOSED BY ''''`

const (
	delimiter = '|'
	quote     = '\''
	escaped   = "\\|\n'"
)

// encoder makes COPY's input.
type encoder struct {
	needsEscapes []bool // by column
}

// appendRows adds a line for each row. The row's number comes first, so that a reject
// names its source, and so that no line is empty: the server would skip such a one silently.
func (e *encoder) appendRows(out []byte, firstNumber int64, batch *record.Batch) []byte {
	e.findEscapes(batch)
	for row := range batch.Len() {
		out = digits.Append(out, firstNumber+int64(row))
		out = e.appendValues(out, batch.Columns, row)
		out = append(out, '\n')
	}
	return out
}

// findEscapes searches each column as a whole, which is much faster than searching each value.
func (e *encoder) findEscapes(batch *record.Batch) {
	e.needsEscapes = e.needsEscapes[:0]
	for i := range batch.Columns {
		values := &batch.Columns[i]
		isText := values.Type.Kind == record.Text || values.Type.Kind == record.JSON
		e.needsEscapes = append(e.needsEscapes, isText && values.HoldsAny(escaped))
	}
}

// appendValues puts a delimiter before each of a row's values.
func (e *encoder) appendValues(out []byte, columns []record.Column, row int) []byte {
	for i := range columns {
		values := &columns[i]
		out = append(out, delimiter)
		switch kind := values.Type.Kind; {
		case values.Nulls[row]:
		case e.needsEscapes[i]:
			out = appendEscaped(out, values, row)
		case kind == record.Text, kind == record.JSON:
			out = append(out, quote)
			out = append(out, values.Bytes(row)...)
			out = append(out, quote)
		case kind == record.Binary:
			out = appendBinary(out, values, row)
		case kind == record.Boolean:
			out = appendBoolean(out, values, row)
		case kind == record.TimestampTZ:
			out = appendInstant(out, values, row)
		default:
			out = values.Format(out, row)
		}
	}

	return out
}

// appendEscaped relies on a backslash making the next byte literal, even a line feed.
func appendEscaped(out []byte, values *record.Column, row int) []byte {
	out = append(out, quote)
	for _, b := range values.Bytes(row) {
		if b == escaped[0] || b == escaped[1] || b == escaped[2] || b == escaped[3] {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return append(out, quote)
}

func appendBinary(out []byte, values *record.Column, row int) []byte {
	return hex.AppendEncode(append(out, "0x"...), values.Bytes(row))
}

func appendBoolean(out []byte, values *record.Column, row int) []byte {
	return append(out, "ft"[values.Ints[row]])
}

// appendInstant turns 2026-01-31T13:45:00Z into the form that the server itself writes.
func appendInstant(out []byte, values *record.Column, row int) []byte {
	start := len(out)
	out = values.Format(out, row)
	out[start+len("2026-01-31")] = ' '
	return append(out[:len(out)-1], "+00"...)
}
