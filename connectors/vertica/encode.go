package vertica

import (
	"encoding/hex"
	"strconv"

	"stevedore/connectors/record"
)

// textFormat is how appendRow writes. An empty value outside quotes is NULL.
const textFormat = `DELIMITER '|' ENCLOSED BY ''''`

// appendRow adds a line of COPY's input. The row's number comes first, so that a reject names its
// source, and so that no line is empty: the server would skip such a one without a word.
func appendRow(out []byte, number int64, batch *record.Batch, row int) []byte {
	out = strconv.AppendInt(out, number, 10)
	for i := range batch.Columns {
		values := &batch.Columns[i]
		if out = append(out, '|'); values.Nulls[row] {
			continue
		}
		switch values.Type.Kind {
		case record.Integer:
			out = strconv.AppendInt(out, values.Ints[row], 10)
		case record.Decimal:
			out = append(out, values.Bytes(row)...)
		case record.Text, record.JSON:
			out = appendQuoted(out, values.Bytes(row))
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
	return append(out, '\n')
}

var needsEscape = [256]bool{'\\': true, '|': true, '\n': true, '\'': true}

// appendQuoted relies on a backslash making the next byte literal, even a line feed.
func appendQuoted(out, text []byte) []byte {
	out = append(out, '\'')
	for {
		plain := plainLength(text)
		if out = append(out, text[:plain]...); plain == len(text) {
			return append(out, '\'')
		}
		out, text = append(out, '\\', text[plain]), text[plain+1:]
	}
}

func plainLength(text []byte) int {
	for i, b := range text {
		if needsEscape[b] {
			return i
		}
	}
	return len(text)
}
