package transform

import (
	"encoding/binary"
	"math"

	"stevedore/connectors/record"
)

// Rows that are reordered are packed into bytes first: moving one then costs
// one cache miss rather than one for each column.

// packedUnset starts a value that is unset, as 0 does any other NULL, and 1 the rest.
const packedUnset = 2

func packValue(out []byte, column *record.Column, row int) []byte {
	switch {
	case column.IsUnset(row):
		return append(out, packedUnset)
	case column.Nulls[row]:
		return append(out, 0)
	case column.Type.Kind == record.Float:
		return packFloat(append(out, 1), column.Floats[row])
	case storedAsBytes(column.Type.Kind):
		return packBytes(append(out, 1), column.Bytes(row))
	}
	return binary.AppendVarint(append(out, 1), column.Ints[row])
}

func packColumns(out []byte, batch *record.Batch, row int, columns []int) []byte {
	for _, column := range columns {
		out = packValue(out, &batch.Columns[column], row)
	}
	return out
}

func packFloat(out []byte, value float64) []byte {
	return binary.LittleEndian.AppendUint64(out, math.Float64bits(value))
}

func packBytes(out, value []byte) []byte {
	return append(binary.AppendVarint(out, int64(len(value))), value...)
}

func storedAsBytes(kind record.Kind) bool {
	return kind == record.Text || kind == record.Decimal || kind == record.TimeTZ || kind == record.Binary || kind == record.JSON
}

// packed is bytes that are being read back, from the front.
type packed []byte

func (p *packed) take(n int) []byte {
	taken := (*p)[:n]
	*p = (*p)[n:]
	return taken
}

func (p *packed) int() int64 {
	n, size := binary.Varint(*p)
	*p = (*p)[size:]
	return n
}

func (p *packed) float() float64 { return math.Float64frombits(binary.LittleEndian.Uint64(p.take(8))) }
func (p *packed) bytes() []byte  { return p.take(int(p.int())) }

func (p *packed) valueInto(column *record.Column) {
	switch start := p.take(1)[0]; {
	case start == packedUnset:
		column.AppendUnset()
	case start == 0:
		column.AppendNull()
	case column.Type.Kind == record.Float:
		column.AppendFloat(p.float())
	case storedAsBytes(column.Type.Kind):
		column.AppendBytes(p.bytes())
	default:
		column.AppendInt(p.int())
	}
}

// rowInto adds one value to each column.
func (p *packed) rowInto(columns []record.Column) {
	for i := range columns {
		p.valueInto(&columns[i])
	}
}

// origins packs where rows came from, with a number in the place of each file's name.
type origins struct {
	files   []string
	numbers map[string]int
	latest  int
}

func (o *origins) pack(out []byte, origin record.Origin) []byte {
	if len(o.files) == 0 || o.files[o.latest] != origin.File {
		o.latest = o.number(origin.File)
	}
	return binary.AppendVarint(binary.AppendVarint(out, int64(o.latest)), origin.Line)
}

func (o *origins) number(file string) int {
	if o.numbers == nil {
		o.numbers = map[string]int{}
	}
	if _, known := o.numbers[file]; !known {
		o.numbers[file] = len(o.files)
		o.files = append(o.files, file)
	}
	return o.numbers[file]
}

func (o *origins) unpack(p *packed) record.Origin {
	return record.Origin{File: o.files[p.int()], Line: p.int()}
}
