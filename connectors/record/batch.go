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

// RowSize returns about how many bytes one row takes up.
func (b *Batch) RowSize(row int) int {
	const valueSize = 9
	size := len(b.Raw.Bytes(row))
	for i := range b.Columns {
		size += valueSize
		if column := &b.Columns[i]; len(column.ends) > 0 {
			size += len(column.Bytes(row))
		}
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
