package rowpack

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/expr"
)

// KeyPart is one column of a key.
type KeyPart struct {
	Column     int
	Descending bool
	NullsFirst bool
}

// Key makes bytes that order and compare as some columns' values do in an expression.
// None is a prefix of another, so the keys of several columns can be joined.
type Key []KeyPart

// Ascending returns the key of some columns, with NULLs last.
func Ascending(columns []int) Key {
	key := make(Key, len(columns))
	for i, column := range columns {
		key[i].Column = column
	}
	return key
}

// Has tells whether a column is a part of the key.
func (k Key) Has(column int) bool {
	return slices.ContainsFunc(k, func(part KeyPart) bool { return part.Column == column })
}

// Append adds a row's key.
func (k Key) Append(out []byte, batch *record.Batch, row int) []byte {
	const nullFirst, present, nullLast = 0, 1, 2
	for _, part := range k {
		switch column := &batch.Columns[part.Column]; {
		case column.Nulls[row] && part.NullsFirst:
			out = append(out, nullFirst)
		case column.Nulls[row]:
			out = append(out, nullLast)
		default:
			start := len(out) + 1
			out = AppendValueKey(append(out, present), column, row)
			for i := start; part.Descending && i < len(out); i++ {
				out[i] = ^out[i]
			}
		}
	}

	return out
}

// AppendValueKey adds the key of a value that is not NULL.
func AppendValueKey(out []byte, column *record.Column, row int) []byte {
	switch column.Type.Kind {
	case record.Text, record.Binary, record.JSON:
		return appendBytesKey(out, column.Bytes(row))
	case record.Decimal:
		return decimal.AppendKey(out, column.Bytes(row))
	case record.Float:
		return appendFloatKey(out, column.Floats[row])
	case record.TimeTZ:
		utc, offset := expr.SplitTimeTZ(column.Bytes(row))
		return appendIntKey(appendIntKey(out, utc), -offset)
	}
	return appendIntKey(out, column.Ints[row])
}

const signBit = 1 << 63

func appendIntKey(out []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(out, uint64(n)^signBit)
}

func appendFloatKey(out []byte, x float64) []byte {
	bits := math.Float64bits(x) | signBit // which also makes -0 equal to 0
	if math.IsNaN(x) {
		bits = math.MaxUint64
	} else if x < 0 {
		bits = ^bits
	}
	return binary.BigEndian.AppendUint64(out, bits)
}

// appendBytesKey ends the value with two zeros, and follows each zero inside it with a one.
func appendBytesKey(out, value []byte) []byte {
	for {
		before, after, found := bytes.Cut(value, []byte{0})
		out = append(out, before...)
		if !found {
			return append(out, 0, 0)
		}
		out = append(out, 0, 1)
		value = after
	}
}
