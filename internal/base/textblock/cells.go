package textblock

// Span is a part of a text.
type Span struct{ Start, End uint32 }

// Len returns the number of bytes.
func (s Span) Len() int { return int(s.End - s.Start) }

// Cells is one column of a text. An empty cell is NULL, unless the Quote follows it.
type Cells struct {
	Text  []byte
	Spans []Span // the column's are the first, and every Step-th after it
	Step  int
	Rows  int
	Quote byte
}
