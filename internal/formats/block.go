package formats

import (
	"bytes"

	"stevedore/connectors/record"
	"stevedore/internal/formats/textblock"
)

// BlockReader is a Reader that can give its well-formed rows many at a time.
type BlockReader interface {
	// NextBlock returns nil if the next row, or the end, must come from Next. Call it before each Next.
	NextBlock() *Block
}

// Block is rows on consecutive lines, none with a Fault. It is valid until more is read.
type Block struct {
	Text      []byte
	Lines     []record.Span // each row's Raw
	FirstLine int64

	// Spans has Width cells for each row, of which the first Columns count.
	// A quoted cell is without its quotes, and the Quote follows it in Text.
	Spans          []record.Span
	Width, Columns int
	Quote          byte

	row Row
}

// Len returns the number of rows.
func (b *Block) Len() int { return len(b.Lines) }

// Slice returns the rows from first up to end, which share the block's memory.
func (b *Block) Slice(first, end int) *Block {
	part := *b
	part.Lines = b.Lines[first:end]
	part.Spans = b.Spans[first*b.Width : end*b.Width]
	part.FirstLine = b.FirstLine + int64(first)
	return &part
}

// Raw returns a row's line.
func (b *Block) Raw(row int) []byte { return b.Text[b.Lines[row].Start:b.Lines[row].End] }

// EndRows is the batch's EndRow for each of the rows from first up to end.
func (b *Block) EndRows(batch *record.Batch, file string, first, end int) {
	batch.Raw.AppendSpans(b.Text, b.Lines[first:], 1, end-first)
	for row := first; row < end; row++ {
		batch.Origins = append(batch.Origins, record.Origin{File: file, Line: b.FirstLine + int64(row)})
	}
}

// Column returns one cell of each of the rows from first up to end.
func (b *Block) Column(cell, first, end int) textblock.Cells {
	return textblock.Cells{Text: b.Text, Spans: b.Spans[first*b.Width+cell:], Step: b.Width, Rows: end - first, Quote: b.Quote}
}

// Cell returns a cell without its Start and End.
func (b *Block) Cell(row, cell int) Cell {
	span := b.Spans[row*b.Width+cell]
	return Cell{Text: b.Text[span.Start:span.End], Quoted: b.Text[span.End] == b.Quote}
}

// Row returns a row as Next would have. It is valid until the next call.
func (b *Block) Row(row int) *Row {
	if len(b.row.Cells) != b.Columns {
		b.row = Row{Cells: make([]Cell, b.Columns), FaultCell: -1}
	}

	b.row.Line = b.FirstLine + int64(row)
	b.row.Raw = b.Raw(row)
	at := 0
	for i, span := range b.Spans[row*b.Width:][:b.Columns] {
		cell := &b.row.Cells[i]
		cell.Text = b.Text[span.Start:span.End]
		cell.Quoted = b.Text[span.End] == b.Quote
		cell.Start = at
		cell.End = at + len(cell.Text)
		if cell.Quoted {
			cell.End += 2 + bytes.Count(cell.Text, []byte{b.Quote})
		}
		at = cell.End + 1
	}

	return &b.row
}
