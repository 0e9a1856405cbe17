package record

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"
)

// AppendBinary encodes the rows for a temporary file or a checkpoint. The form is private to the program.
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

// unsetByte stands among the bytes of Nulls for a NULL that is unset.
const unsetByte = 2

func (c *Column) encode(out []byte) []byte {
	start := len(out)
	for _, part := range [...][]byte{memoryOf(c.Nulls), memoryOf(c.Ints), memoryOf(c.Floats), memoryOf(c.ends), c.data} {
		out = append(out, part...)
	}
	for row, unset := range c.unset {
		if unset {
			out[start+row] = unsetByte
		}
	}
	return out
}

// memoryOf lets a slice be copied whole, in this machine's byte order.
func memoryOf[T bool | int64 | float64 | uint32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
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
	if in.truncated || len(in.rest) > 0 {
		b.Truncate(0)
		return errors.New("the stored rows are damaged")
	}

	return nil
}

func (c *Column) decode(in *decoder, rows int) {
	for row, null := range in.take(rows) {
		c.Nulls = append(c.Nulls, null != 0)
		if null == unsetByte {
			c.MarkUnset(row)
		}
	}

	switch storageOf[c.Type.Kind] {
	case inInts:
		c.Ints = decodeNumbers(c.Ints, in.take(8*rows))
	case inFloats:
		c.Floats = decodeNumbers(c.Floats, in.take(8*rows))
	case inBytes:
		c.ends = decodeNumbers(c.ends, in.take(4*rows))
		if len(c.ends) > 0 {
			c.data = append(c.data, in.take(int(c.ends[len(c.ends)-1]))...)
		}
	}
}

func decodeNumbers[T int64 | float64 | uint32](empty []T, encoded []byte) []T {
	count := len(encoded) / int(unsafe.Sizeof(empty[0]))
	values := slices.Grow(empty, count)[:count]
	copy(memoryOf(values), encoded)
	return values
}

type decoder struct {
	rest      []byte
	truncated bool
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.truncated = true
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
