// Package fastparse is the fast path beside record's AppendText, for the commonest forms of a value, such as -12, 12.50,
// true and 2026-01-31 13:45:00. It takes a value or declines it, and leaves every other form and every error to AppendText.
package fastparse

import (
	"bytes"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/base/digits"
)

// Append adds one value to a column, or adds nothing and returns false.
// Without it, a job from a PostgreSQL table to CSV takes 1.12 times the CPU.
func Append(column *record.Column, text []byte) bool {
	var value int64
	ok := false
	switch column.Type.Kind {
	case record.Text, record.Decimal:
		ok = isStoredAsWritten(text, &column.Type)
		if ok {
			column.AppendBytes(text)
		}
		return ok
	case record.Integer:
		value, ok = parseInteger(text)
	case record.Boolean:
		value, ok = parseBoolean(text)
	case record.Date:
		if len(text) == dateLength {
			value, ok = parseDate(text)
		}
	case record.Timestamp:
		value, ok = parseTimestamp(text)
	}

	if ok {
		column.AppendInt(value)
	}

	return ok
}

// isStoredAsWritten is for a type of text or of decimals.
func isStoredAsWritten(text []byte, as *record.Type) bool {
	if as.Kind == record.Text {
		return as.Length == 0 || len(text) <= as.Length
	}
	return decimal.IsCanonical(text, as.Precision, as.Scale)
}

func parseInteger(text []byte) (value int64, ok bool) {
	unsigned, negative := bytes.CutPrefix(text, []byte("-"))
	value, ok = digits.Read(unsigned)
	if negative {
		value = -value
	}
	return value, ok && (unsigned[0] != '0' || len(unsigned) == 1) // 007 may be a code
}

func parseBoolean(text []byte) (value int64, ok bool) {
	switch string(text) {
	case "true", "t":
		return 1, true
	case "false", "f":
		return 0, true
	}
	return 0, false
}
