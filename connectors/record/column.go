package record

import (
	"bytes"
	"slices"
)

// Column holds one field's values for the rows of a batch. Its Kind says which
// of Ints, Floats and Bytes holds them. A NULL takes up a zero value there.
type Column struct {
	Type   Type
	Nulls  []bool
	Ints   []int64
	Floats []float64

	data []byte
	ends []uint32
	// unset marks the NULLs for which the source had no key at all. It reaches only as far as the last of them.
	unset []bool
}

type storage uint8

const (
	inBytes storage = iota
	inInts
	inFloats
)

var storageOf = [...]storage{
	Integer: inInts, Float: inFloats, Boolean: inInts, Date: inInts,
	Time: inInts, Timestamp: inInts, TimestampTZ: inInts, JSON: inBytes,
}

// Len returns the number of values.
func (c *Column) Len() int { return len(c.Nulls) }

// Bytes returns a value that is stored as bytes. It is valid until the column changes.
func (c *Column) Bytes(row int) []byte {
	start, end := uint32(0), c.ends[row]
	if row > 0 {
		start = c.ends[row-1]
	}
	return c.data[start:end:end]
}

// HoldsAny tells whether any value that is stored as bytes has one of the given bytes. It is much faster than looking in each.
func (c *Column) HoldsAny(set string) bool {
	for i := range len(set) {
		if bytes.IndexByte(c.data, set[i]) >= 0 {
			return true
		}
	}
	return false
}

// AppendNull adds a NULL.
func (c *Column) AppendNull() {
	c.Nulls = append(c.Nulls, true)
	switch storageOf[c.Type.Kind] {
	case inInts:
		c.Ints = append(c.Ints, 0)
	case inFloats:
		c.Floats = append(c.Floats, 0)
	case inBytes:
		c.ends = append(c.ends, uint32(len(c.data)))
	}
}

// AppendUnset adds a NULL that stands for no value having been given. An upsert keeps the stored value in its place.
func (c *Column) AppendUnset() {
	c.AppendNull()
	c.MarkUnset(c.Len() - 1)
}

// MarkUnset turns a NULL into one that AppendUnset would have added.
func (c *Column) MarkUnset(row int) {
	c.unset = append(c.unset, make([]bool, max(0, row+1-len(c.unset)))...)
	c.unset[row] = true
}

// ClearUnset turns each unset value into a plain NULL.
func (c *Column) ClearUnset() { c.unset = nil }

// IsUnset tells whether a value is a NULL that stands for no value having been given.
func (c *Column) IsUnset(row int) bool { return row < len(c.unset) && c.unset[row] }

// HasUnset tells whether IsUnset is true for any row.
func (c *Column) HasUnset() bool { return slices.Contains(c.unset, true) }

// appendNullFrom copies a NULL of either kind.
func (c *Column) appendNullFrom(source *Column, row int) {
	c.AppendNull()
	if source.IsUnset(row) {
		c.MarkUnset(c.Len() - 1)
	}
}

// AppendInt adds a value to a column that is stored in Ints, unchecked.
func (c *Column) AppendInt(value int64) {
	c.Nulls = append(c.Nulls, false)
	c.Ints = append(c.Ints, value)
}

// AppendFloat adds a value to a Float column.
func (c *Column) AppendFloat(value float64) {
	c.Nulls = append(c.Nulls, false)
	c.Floats = append(c.Floats, value)
}

// AppendBytes copies a value into a column that is stored as bytes, unchecked.
func (c *Column) AppendBytes(value []byte) {
	c.Nulls = append(c.Nulls, false)
	c.ends = append(c.ends, uint32(len(c.data)+len(value)))
	c.data = append(c.data, value...)
}

// endValue adds the value that the caller has appended to c.data, given the result of that append.
func (c *Column) endValue(data []byte) {
	c.data = data
	c.AppendBytes(nil)
}

// AppendFrom copies a value from a column of the same kind, unchecked.
func (c *Column) AppendFrom(source *Column, row int) {
	if source.Nulls[row] {
		c.appendNullFrom(source, row)
		return
	}
	switch storageOf[c.Type.Kind] {
	case inInts:
		c.AppendInt(source.Ints[row])
	case inFloats:
		c.AppendFloat(source.Floats[row])
	case inBytes:
		c.AppendBytes(source.Bytes(row))
	}
}

// AppendRows copies some values of a column of the same kind, in the given order and unchecked. A negative row adds NULL.
func (c *Column) AppendRows(source *Column, rows []int) {
	if isEveryRow(rows, source.Len()) {
		c.AppendAll(source)
		return
	}

	storage := storageOf[c.Type.Kind]
	for _, row := range rows {
		switch {
		case row < 0:
			c.AppendNull()
		case source.Nulls[row]:
			c.appendNullFrom(source, row)
		case storage == inInts:
			c.AppendInt(source.Ints[row])
		case storage == inFloats:
			c.AppendFloat(source.Floats[row])
		default:
			c.AppendBytes(source.Bytes(row))
		}
	}
}

func isEveryRow(rows []int, count int) bool {
	for i, row := range rows {
		if row != i {
			return false
		}
	}
	return len(rows) == count
}

// AppendAll copies every value of a column of the same kind, unchecked.
func (c *Column) AppendAll(source *Column) {
	if len(source.unset) > 0 {
		c.unset = append(c.unset, make([]bool, c.Len()-len(c.unset))...)
		c.unset = append(c.unset, source.unset...)
	}

	c.Nulls = append(c.Nulls, source.Nulls...)
	c.Ints = append(c.Ints, source.Ints...)
	c.Floats = append(c.Floats, source.Floats...)
	first, offset := len(c.ends), uint32(len(c.data))
	c.ends = append(c.ends, source.ends...)
	for i := first; i < len(c.ends); i++ {
		c.ends[i] += offset
	}

	c.data = append(c.data, source.data...)
}

// Truncate keeps the first n values, and the memory of the rest for reuse.
func (c *Column) Truncate(n int) {
	c.Nulls = c.Nulls[:min(n, len(c.Nulls))]
	c.unset = c.unset[:min(n, len(c.unset))]
	c.Ints = c.Ints[:min(n, len(c.Ints))]
	c.Floats = c.Floats[:min(n, len(c.Floats))]
	c.ends = c.ends[:min(n, len(c.ends))]
	if len(c.ends) == 0 {
		c.data = c.data[:0]
	} else {
		c.data = c.data[:c.ends[len(c.ends)-1]]
	}
}

// Keep drops all but the given rows, which must be in ascending order.
func (c *Column) Keep(rows []int) {
	c.Nulls = keepRows(c.Nulls, rows)
	if len(c.unset) > 0 {
		marked, _ := slices.BinarySearch(rows, len(c.unset))
		c.unset = keepRows(c.unset, rows[:marked])
	}

	switch storageOf[c.Type.Kind] {
	case inInts:
		c.Ints = keepRows(c.Ints, rows)
	case inFloats:
		c.Floats = keepRows(c.Floats, rows)
	case inBytes:
		// Moving a value overwrites only the ends of rows already read, or leaves them as they were.
		size := 0
		for i, row := range rows {
			size += copy(c.data[size:], c.Bytes(row))
			c.ends[i] = uint32(size)
		}
		c.data = c.data[:size]
		c.ends = c.ends[:len(rows)]
	}
}

func keepRows[T any](values []T, rows []int) []T {
	for i, row := range rows {
		values[i] = values[row]
	}
	return values[:len(rows)]
}

// Size returns the bytes that the values take up.
func (c *Column) Size() int {
	return len(c.Nulls) + 8*len(c.Ints) + 8*len(c.Floats) + len(c.data) + 4*len(c.ends)
}
