// Package columncheck has ready-made values for connectors.Column.Check. Each finds the values that a server would
// refuse, round or cut, so that their rows are rejected before they are sent.
package columncheck

import (
	"bytes"
	"math"
	"strconv"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// All applies checks in turn.
func All(checks ...connectors.Check) connectors.Check {
	return func(values *record.Column, row int) error {
		for _, check := range checks {
			if err := check(values, row); err != nil {
				return err
			}
		}
		return nil
	}
}

// Range bounds an integer.
func Range(native string, lowest, highest int64) connectors.Check {
	return func(values *record.Column, row int) error {
		if value := values.Ints[row]; value < lowest || value > highest {
			return errcode.OutOfRange.Errorf("is outside the range of %s, %d to %d", native, lowest, highest)
		}
		return nil
	}
}

// Bytes bounds a value where the server counts bytes, not characters.
func Bytes(most int) connectors.Check {
	return func(values *record.Column, row int) error {
		if size := len(values.Bytes(row)); size > most {
			return errcode.TooLong.Errorf("takes %d bytes, and the column holds %d", size, most)
		}
		return nil
	}
}

// NoNUL refuses the byte at which servers written in C end a text.
func NoNUL(values *record.Column, row int) error {
	if bytes.IndexByte(values.Bytes(row), 0) >= 0 {
		return errcode.InvalidValue.Errorf(`holds a NUL byte (\x00), which this database cannot store in text`)
	}
	return nil
}

// SinglePrecision accepts a float that a 4-byte column holds exactly, or gives back with the same digits.
func SinglePrecision(values *record.Column, row int) error {
	value := values.Floats[row]
	narrow := float64(float32(value))
	if narrow == value || math.IsNaN(value) {
		return nil
	}
	if math.IsInf(narrow, 0) || narrow == 0 {
		return errcode.OutOfRange.Errorf("is outside the range of a real")
	}
	if back, _ := strconv.ParseFloat(strconv.FormatFloat(narrow, 'e', -1, 32), 64); back != value {
		return errcode.WouldRound.Errorf("has more digits than a real keeps; use double precision or a decimal")
	}
	return nil
}

// SecondDigits bounds the digits after the seconds of a time or timestamp. It returns nil if all six are kept.
func SecondDigits(kept int) connectors.Check {
	if kept < 0 || kept >= 6 {
		return nil
	}
	return func(values *record.Column, row int) error {
		var buffer [40]byte
		_, fraction, _ := bytes.Cut(values.Format(buffer[:0], row), []byte("."))
		if digits := len(fraction) - len(bytes.TrimLeft(fraction, "0123456789")); digits > kept {
			return errcode.WouldRound.Errorf("has %d digits after the seconds, and the column keeps %d", digits, kept)
		}
		return nil
	}
}
