// Package rowpack turns rows into bytes that can be sorted and spilled, and back.
// Moving a packed row costs one cache miss, rather than one for each column.
package rowpack

import (
	"encoding/binary"
	"math"

	"stevedore/connectors/record"
)

// packedUnset starts a value that is unset, as 0 does any other NULL, and 1 the rest.
const packedUnset = 2

// AppendValue packs one value.
func AppendValue(out []byte, column *record.Column, row int) []byte {
	switch {
	case column.IsUnset(row):
		return append(out, packedUnset)
	case column.Nulls[row]:
		return append(out, 0)
	case column.Type.Kind == record.Float:
		return AppendFloat(append(out, 1), column.Floats[row])
	case storedAsBytes(column.Type.Kind):
		return AppendBytes(append(out, 1), column.Bytes(row))
	}
	return binary.AppendVarint(append(out, 1), column.Ints[row])
}

// AppendColumns packs some of a row's values.
func AppendColumns(out []byte, batch *record.Batch, row int, columns []int) []byte {
	for _, column := range columns {
		out = AppendValue(out, &batch.Columns[column], row)
	}
	return out
}

// AppendFloat packs a float.
func AppendFloat(out []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(out, math.Float64bits(value))
}

// AppendBytes packs bytes behind their length.
func AppendBytes(out, value []byte) []byte {
	return append(binary.AppendVarint(out, int64(len(value))), value...)
}

func storedAsBytes(kind record.Kind) bool {
	return kind == record.Text || kind == record.Decimal || kind == record.TimeTZ || kind == record.Binary || kind == record.JSON
}

// Reader is bytes that are being read back, from the front.
type Reader []byte

// Take reads so many bytes.
func (p *Reader) Take(n int) []byte {
	taken := (*p)[:n]
	*p = (*p)[n:]
	return taken
}

// Int reads a varint.
func (p *Reader) Int() int64 {
	n, size := binary.Varint(*p)
	*p = (*p)[size:]
	return n
}

// Float reads what AppendFloat packed.
func (p *Reader) Float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(p.Take(8))) }

// Bytes reads what AppendBytes packed.
func (p *Reader) Bytes() []byte { return p.Take(int(p.Int())) }

// ValueInto adds what AppendValue packed to a column.
func (p *Reader) ValueInto(column *record.Column) {
	switch start := p.Take(1)[0]; {
	case start == packedUnset:
		column.AppendUnset()
	case start == 0:
		column.AppendNull()
	case column.Type.Kind == record.Float:
		column.AppendFloat(p.Float())
	case storedAsBytes(column.Type.Kind):
		column.AppendBytes(p.Bytes())
	default:
		column.AppendInt(p.Int())
	}
}

// RowInto adds one value to each column.
func (p *Reader) RowInto(columns []record.Column) {
	for i := range columns {
		p.ValueInto(&columns[i])
	}
}

// Origins packs where rows came from, with a number in the place of each file's name.
type Origins struct {
	files   []string
	numbers map[string]int
	latest  int
}

// Pack appends an origin.
func (o *Origins) Pack(out []byte, origin record.Origin) []byte {
	if len(o.files) == 0 || o.files[o.latest] != origin.File {
		o.latest = o.number(origin.File)
	}
	return binary.AppendVarint(binary.AppendVarint(out, int64(o.latest)), origin.Line)
}

func (o *Origins) number(file string) int {
	if o.numbers == nil {
		o.numbers = map[string]int{}
	}
	if _, known := o.numbers[file]; !known {
		o.numbers[file] = len(o.files)
		o.files = append(o.files, file)
	}
	return o.numbers[file]
}

// Unpack reads one back.
func (o *Origins) Unpack(p *Reader) record.Origin {
	return record.Origin{File: o.files[p.Int()], Line: p.Int()}
}

// PackRow appends a whole row, with its origin and raw text. Nothing may follow it.
func (o *Origins) PackRow(out []byte, batch *record.Batch, row int) []byte {
	for i := range batch.Columns {
		out = AppendValue(out, &batch.Columns[i], row)
	}
	out = o.Pack(out, batch.Origins[row])
	return append(out, batch.Raw.Bytes(row)...)
}

// UnpackRow adds what PackRow packed to a batch.
func (o *Origins) UnpackRow(into *record.Batch, row Reader) {
	row.RowInto(into.Columns)
	origin := o.Unpack(&row)
	into.EndRow(origin, row)
}
