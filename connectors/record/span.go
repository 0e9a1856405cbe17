package record

import "slices"

// Span is a part of a text.
type Span struct{ Start, End uint32 }

// Len returns the number of bytes.
func (s Span) Len() int { return int(s.End - s.Start) }

// AppendSpans is AppendBytes for many parts of one text: the first of the spans, and every step-th after it, count in all.
func (c *Column) AppendSpans(text []byte, spans []Span, step, count int) {
	c.Nulls = append(c.Nulls, make([]bool, count)...)
	first := len(c.ends)
	c.ends = slices.Grow(c.ends, count)[:first+count]
	ends := c.ends[first:]

	to := len(c.data)
	size := to
	for i := range ends {
		size += spans[i*step].Len()
		ends[i] = uint32(size)
	}

	// Copying a fixed number of bytes needs no call. The next value overwrites those that are too many.
	const short = 16
	data := slices.Grow(c.data, size-to+short)[:size+short]
	for i, end := range ends {
		span := spans[i*step]
		if span.Len() <= short && int(span.Start)+short <= len(text) {
			*(*[short]byte)(data[to:]) = [short]byte(text[span.Start:])
		} else {
			copy(data[to:], text[span.Start:span.End])
		}
		to = int(end)
	}

	c.data = data[:size]
}
