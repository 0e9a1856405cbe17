package record

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// AppendBinary encodes the rows for a temporary file. The form is private to one run of the program.
func (b *Batch) AppendBinary(out []byte) ([]byte, error) {
	out = binary.LittleEndian.AppendUint64(out, uint64(b.Len()))
	file := ""
	for _, origin := range b.Origins {
		// The low bit says that the file differs from the previous row's.
		if origin.File == file {
			out = binary.LittleEndian.AppendUint64(out, uint64(origin.Line)<<1)
			continue
		}
		file = origin.File
		out = binary.LittleEndian.AppendUint64(out, uint64(origin.Line)<<1|1)
		out = append(binary.LittleEndian.AppendUint64(out, uint64(len(file))), file...)
	}
	for i := range b.Columns {
		out = b.Columns[i].encode(out)
	}
	return b.Raw.encode(out), nil
}

func (c *Column) encode(out []byte) []byte {
	for _, null := range c.Nulls {
		if null {
			out = append(out, 1)
		} else {
			out = append(out, 0)
		}
	}
	for _, value := range c.Ints {
		out = binary.LittleEndian.AppendUint64(out, uint64(value))
	}
	for _, value := range c.Floats {
		out = binary.LittleEndian.AppendUint64(out, math.Float64bits(value))
	}
	for _, end := range c.ends {
		out = binary.LittleEndian.AppendUint32(out, end)
	}
	return append(out, c.data...)
}

// UnmarshalBinary replaces the rows with those that AppendBinary wrote from a batch of the same schema.
func (b *Batch) UnmarshalBinary(data []byte) error {
	b.Truncate(0)
	in := decoder{rest: data}
	rows, file := int(in.word()), ""
	for range min(rows, len(data)) {
		line := in.word()
		if line&1 == 1 {
			file = string(in.take(int(in.word())))
		}
		b.Origins = append(b.Origins, Origin{File: file, Line: int64(line >> 1)})
	}
	for i := range b.Columns {
		b.Columns[i].decode(&in, rows)
	}
	b.Raw.decode(&in, rows)
	if in.short || len(in.rest) > 0 {
		b.Truncate(0)
		return errors.New("the stored rows are damaged")
	}
	return nil
}

func (c *Column) decode(in *decoder, rows int) {
	for _, null := range in.take(rows) {
		c.Nulls = append(c.Nulls, null == 1)
	}
	switch storageOf[c.Type.Kind] {
	case inInts:
		for word := range slices.Chunk(in.take(8*rows), 8) {
			c.Ints = append(c.Ints, int64(binary.LittleEndian.Uint64(word)))
		}
	case inFloats:
		for word := range slices.Chunk(in.take(8*rows), 8) {
			c.Floats = append(c.Floats, math.Float64frombits(binary.LittleEndian.Uint64(word)))
		}
	case inBytes:
		var end uint32
		for word := range slices.Chunk(in.take(4*rows), 4) {
			end = binary.LittleEndian.Uint32(word)
			c.ends = append(c.ends, end)
		}
		c.data = append(c.data, in.take(int(end))...)
	}
}

type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.short = true
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) word() uint64 {
	if word := d.take(8); word != nil {
		return binary.LittleEndian.Uint64(word)
	}
	return 0
}
