package vertica

import (
	"encoding/hex"

	"stevedore/connectors/record"
	"stevedore/internal/base/digits"
	"stevedore/internal/base/textblock"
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
	lines        textblock.Lines
	needsEscapes []bool // by column
}

// appendRows adds a line for each row. The row's number comes first, so that a reject
// names its source, and so that no line is empty: the server would skip such a one silently.
func (e *encoder) appendRows(out []byte, firstNumber int64, batch *record.Batch) []byte {
	longest := e.measure(batch)
	for first := 0; first < batch.Len(); first += e.lines.Len() {
		e.lines.Begin(batch.Len()-first, longest)
		e.lines.Extend(func(line []byte, i int) []byte { return digits.Append(line, firstNumber+int64(first+i)) })
		for i := range batch.Columns {
			e.addColumn(&batch.Columns[i], first, e.needsEscapes[i])
		}
		out = e.lines.AppendTo(out)
	}
	return out
}

// measure finds the columns that need escapes, and returns a length that no line exceeds.
func (e *encoder) measure(batch *record.Batch) (longest int) {
	longest = len("9223372036854775807")
	e.needsEscapes = e.needsEscapes[:0]
	for i := range batch.Columns {
		values := &batch.Columns[i]
		size := values.Longest()
		needsEscapes := (values.Type.Kind == record.Text || values.Type.Kind == record.JSON) && values.HoldsAny(escaped)
		if needsEscapes {
			size *= 2
		}
		longest += len("|''") + size // +00 too takes two more than Z
		e.needsEscapes = append(e.needsEscapes, needsEscapes)
	}
	return longest
}

func (e *encoder) addColumn(values *record.Column, first int, needsEscapes bool) {
	var appendValue func(out []byte, values *record.Column, row int) []byte
	switch kind := values.Type.Kind; {
	case needsEscapes:
		appendValue = appendEscaped
	case kind == record.Binary:
		appendValue = appendBinary
	case kind == record.Boolean:
		appendValue = appendBoolean
	case kind == record.TimestampTZ:
		appendValue = appendInstant
	default:
		values.FormatLines(&e.lines, first, delimiter, quote)
		return
	}
	e.lines.Extend(func(line []byte, i int) []byte {
		line = append(line, delimiter)
		if values.Nulls[first+i] {
			return line
		}
		return appendValue(line, values, first+i)
	})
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
