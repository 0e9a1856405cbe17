package parquetfile

import (
	"bytes"
	"io"
	"math/big"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/message"
)

const (
	groupBytes = 16 << 20 // a row group is held in memory until it is complete
	// The widest decimals that fit 4 and 8 bytes, and that other programs read.
	smallDigits, narrowDigits, wideDigits, wideBytes = 9, 18, 38, 16
)

// ordered keeps a group's fields in the schema's order, where the library would sort them.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

type writer struct {
	file    *parquet.GenericWriter[any]
	rows    []parquet.Row
	arena   []byte // holds the values that are not in the batch as they are stored
	pending int
	number  big.Int
}

// NewWriter compresses with Snappy. Types that Parquet lacks are written as text: timetz, and decimals with no precision or one above 38.
func NewWriter(out io.Writer, schema record.Schema) (formats.Writer, error) {
	root, position := ordered{Group: parquet.Group{}}, map[string]int{}
	for i, field := range schema {
		if _, taken := position[field.Name]; taken {
			return nil, message.InvalidName.Errorf("two columns are named %q; rename one in a Mapper", field.Name)
		}
		root.Group[field.Name], position[field.Name] = parquet.Optional(nodeOf(field.Type)), i
	}
	root.fields = root.Group.Fields()
	slices.SortFunc(root.fields, func(a, b parquet.Field) int { return position[a.Name()] - position[b.Name()] })
	return &writer{file: parquet.NewGenericWriter[any](out, parquet.NewSchema("rows", root), parquet.Compression(&parquet.Snappy))}, nil
}

func isStoredAsDecimal(t record.Type) bool {
	return t.Kind == record.Decimal && t.Precision > 0 && t.Precision <= wideDigits
}

func nodeOf(t record.Type) parquet.Node {
	switch t.Kind {
	case record.Integer:
		return parquet.Int(64)
	case record.Float:
		return parquet.Leaf(parquet.DoubleType)
	case record.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case record.Date:
		return parquet.Date()
	case record.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case record.Timestamp, record.TimestampTZ:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == record.TimestampTZ)
	case record.Binary:
		return parquet.Leaf(parquet.ByteArrayType)
	case record.JSON:
		return parquet.JSON()
	}
	switch {
	case !isStoredAsDecimal(t):
		return parquet.String()
	case t.Precision <= smallDigits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type)
	case t.Precision <= narrowDigits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type)
	}
	return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(wideBytes))
}

func (w *writer) Write(batch *record.Batch, _ func(row, column int, reason error) error) error {
	w.rows, w.arena = slices.Grow(w.rows[:0], batch.Len())[:batch.Len()], w.arena[:0]
	for row := range w.rows {
		w.rows[row] = w.rows[row][:0]
		for i := range batch.Columns {
			value := parquet.NullValue().Level(0, 0, i)
			if values := &batch.Columns[i]; !values.Nulls[row] {
				value = w.valueOf(values, row).Level(0, 1, i)
			}
			w.rows[row] = append(w.rows[row], value)
		}
	}
	if _, err := w.file.WriteRows(w.rows); err != nil {
		return err
	}
	for i := range batch.Columns {
		w.pending += batch.Columns[i].Size()
	}
	if w.pending < groupBytes {
		return nil
	}
	w.pending = 0
	return w.file.Flush()
}

func (w *writer) valueOf(values *record.Column, row int) parquet.Value {
	switch values.Type.Kind {
	case record.Integer, record.Time, record.Timestamp, record.TimestampTZ:
		return parquet.Int64Value(values.Ints[row])
	case record.Float:
		return parquet.DoubleValue(values.Floats[row])
	case record.Boolean:
		return parquet.BooleanValue(values.Ints[row] != 0)
	case record.Date:
		return parquet.Int32Value(int32(values.Ints[row]))
	}
	if isStoredAsDecimal(values.Type) {
		return w.decimalOf(values.Bytes(row), values.Type)
	}
	return parquet.ByteArrayValue(values.Bytes(row))
}

var wideWrap = new(big.Int).Lsh(big.NewInt(1), 8*wideBytes)

// decimalOf takes canonical text, so the digits fit the type.
func (w *writer) decimalOf(text []byte, t record.Type) parquet.Value {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var buffer [wideDigits + 2]byte
	digits := append(append(buffer[:0], whole...), fraction...)
	for range t.Scale - len(fraction) {
		digits = append(digits, '0')
	}
	if t.Precision <= narrowDigits {
		unscaled, _ := strconv.ParseInt(string(digits), 10, 64)
		if t.Precision <= smallDigits {
			return parquet.Int32Value(int32(unscaled))
		}
		return parquet.Int64Value(unscaled)
	}
	if w.number.SetString(string(digits), 10); w.number.Sign() < 0 {
		w.number.Add(&w.number, wideWrap)
	}
	w.arena = append(w.arena, make([]byte, wideBytes)...)
	return parquet.FixedLenByteArrayValue(w.number.FillBytes(w.arena[len(w.arena)-wideBytes:]))
}

func (w *writer) Close() error { return w.file.Close() }
