package record

// Origin says where a row came from.
type Origin struct {
	File string // a file, or another source such as a table
	Line int64  // the physical line on which the row starts; the first is 1
}

// Batch is a group of rows, stored by column. Its memory is reused for the next group.
// Every column, and Origins, has one entry for each row.
type Batch struct {
	Schema  Schema
	Columns []Column
	Origins []Origin
	Raw     Column // each row's text in its source
}

// NewBatch returns an empty batch.
func NewBatch(schema Schema) *Batch {
	batch := &Batch{Schema: schema, Columns: make([]Column, len(schema)), Raw: Column{Type: Type{Kind: Binary}}}
	for i, field := range schema {
		batch.Columns[i].Type = field.Type
	}
	return batch
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Origins) }

// EndRow completes a row whose values have been appended to every column.
func (b *Batch) EndRow(origin Origin, raw []byte) {
	b.Origins = append(b.Origins, origin)
	b.Raw.AppendBytes(raw)
}

// AppendRow copies a row from a batch whose first columns have the same kinds.
func (b *Batch) AppendRow(source *Batch, row int) {
	for i := range b.Columns {
		b.Columns[i].AppendFrom(&source.Columns[i], row)
	}
	b.EndRow(source.Origins[row], source.Raw.Bytes(row))
}

// AppendAll copies every row of a batch whose first columns have the same kinds.
func (b *Batch) AppendAll(source *Batch) {
	for i := range b.Columns {
		b.Columns[i].AppendAll(&source.Columns[i])
	}
	b.Origins = append(b.Origins, source.Origins...)
	b.Raw.AppendAll(&source.Raw)
}

// DropPartialRow takes back the values of a row that was begun but not ended.
func (b *Batch) DropPartialRow() { b.Truncate(b.Len()) }

// Truncate keeps the first n rows.
func (b *Batch) Truncate(n int) {
	for i := range b.Columns {
		b.Columns[i].Truncate(n)
	}
	b.Origins = b.Origins[:min(n, len(b.Origins))]
	b.Raw.Truncate(n)
}

// Keep drops all but the given rows, which must be in ascending order.
func (b *Batch) Keep(rows []int) {
	if len(rows) == b.Len() {
		return
	}
	for i := range b.Columns {
		b.Columns[i].Keep(rows)
	}
	b.Origins = keepRows(b.Origins, rows)
	b.Raw.Keep(rows)
}

// Size returns the bytes that the rows take up.
func (b *Batch) Size() int {
	const originSize = 24
	size := originSize*len(b.Origins) + b.Raw.Size()
	for i := range b.Columns {
		size += b.Columns[i].Size()
	}
	return size
}

// Row returns a row as canonical text, with nil for NULL.
func (b *Batch) Row(row int) []*string {
	// One string holds them all, since an input may have millions of rejects.
	joined := make([]byte, 0, 256)
	ends := make([]int, 0, 32)
	for i := range b.Columns {
		joined = b.Columns[i].Format(joined, row)
		ends = append(ends, len(joined))
	}

	all, start := string(joined), 0
	texts := make([]string, len(ends))
	values := make([]*string, len(ends))
	for i, end := range ends {
		texts[i], start = all[start:end], end
		if !b.Columns[i].Nulls[row] {
			values[i] = &texts[i]
		}
	}

	return values
}

// Reject is a row that could not go on, with all that is needed to find and mend it.
type Reject struct {
	Node   string `json:"node"`
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Field  string `json:"field"`
	Value  string `json:"value"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
	Raw    string `json:"raw"`
	// Row is the row as it entered the node, in canonical text. It is nil if a source could not split Raw into fields.
	Row []*string `json:"row,omitempty"`
	// AsWritten lists the values of Row that are not canonical: they are as the source, or a user's fix, spells them.
	AsWritten []int `json:"-"`
	// Unset lists the NULLs of Row for which the source had no key.
	Unset []int `json:"-"`
	// Layout is what the source needs to split Raw into fields again, in a form of its own.
	Layout string `json:"-"`
	// Mark is the range of bytes in Raw that holds the bad field, where that is known.
	Mark [2]int `json:"mark,omitzero"`
}
