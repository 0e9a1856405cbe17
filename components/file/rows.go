package file

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
)

// A batch of this size stays in the processor's cache.
const batchBytes, batchRows = 256 << 10, 8192

// batcher turns the rows of one file after another into batches and rejects.
type batcher struct {
	parser      *rowParser
	node        components.Node
	batch       *record.Batch
	bytes, rows int   // read since the last batch
	done, total int64 // the sizes of the files

	source *source
	pass   *pass // the present reading of that file
	// stride is how many rows of a block are tried at once. It follows the gap between bad rows, since the work past one is wasted.
	stride int
}

// batchSink gives a batcher the rows of one file.
type batchSink struct {
	ctx     context.Context
	batcher *batcher
}

func (s batchSink) Row(row *formats.Row) error       { return s.batcher.keepOrReject(s.ctx, row) }
func (s batchSink) Block(block *formats.Block) error { return s.batcher.addBlock(s.ctx, block) }
func (batchSink) End() error                         { return nil }

func (b *batcher) keepOrReject(ctx context.Context, row *formats.Row) error {
	rowLayout := &b.source.rowLayout
	origin := record.Origin{File: b.source.name, Line: row.Line}
	column, fault := b.parser.appendRow(b.batch, rowLayout, row)
	if err := b.parser.inference.profileErr; err != nil {
		return err
	}
	if fault == nil {
		b.batch.EndRow(origin, row.Raw)
	} else if err := b.node.Reject(b.parser.rejectOf(b.batch, rowLayout, origin, row, column), fault); err != nil {
		return err
	}
	return b.count(ctx, 1, len(row.Raw)+len(row.Cells))
}

// count sends the batch on if it is full. Its bytes include one for each cell, since even an empty one takes room.
func (b *batcher) count(ctx context.Context, rows, bytes int) error {
	b.rows += rows
	b.bytes += bytes
	if b.bytes < batchBytes && b.rows < batchRows {
		return nil
	}
	b.rows = 0
	b.bytes = 0
	b.node.Progress(b.done+min(b.pass.position, b.source.size), b.total)
	return b.node.Emit(ctx, "out", b.batch)
}

func (b *batcher) addBlock(ctx context.Context, block *formats.Block) error {
	rowBytes := int(block.Lines[block.Len()-1].End-block.Lines[0].Start)/block.Len() + block.Columns
	for next := 0; next < block.Len(); {
		tried := min(block.Len()-next, b.stride+1, batchRows-b.rows, (batchBytes-b.bytes)/rowBytes+1)
		taken := b.appendColumns(block, next, next+tried) - next
		if b.parser.inference.profileErr != nil {
			return b.parser.inference.profileErr
		}

		block.EndRows(b.batch, b.source.name, next, next+taken)
		if err := b.count(ctx, taken, taken*rowBytes); err != nil {
			return err
		}

		next += taken
		if taken == tried {
			b.stride = min(b.stride+tried, batchRows)
			continue
		}

		if err := b.keepOrReject(ctx, block.Row(next)); err != nil {
			return err
		}

		next++
		b.stride = taken
	}

	return nil
}

// appendColumns appends the values of a block's rows from first up to end, or up to the first bad row, and returns where it stopped.
func (b *batcher) appendColumns(block *formats.Block, first, end int) int {
	before, good := b.parser.changes, end
	file := &b.source.rowLayout
	for i, cell := range file.Cells {
		good = b.parser.converters[i].appendColumn(&b.batch.Columns[i], block, cell, first, good)
	}

	for i := len(file.Cells); i < len(b.parser.converters); i++ {
		if !b.parser.converters[i].appendRepeated(&b.batch.Columns[i], file.cell(nil, i), good-first) {
			good = first
		}
	}

	if good < end && b.parser.changes != before { // some may be of rows that are not taken
		b.parser.changes = before
		b.batch.DropPartialRow()
		return b.appendColumns(block, first, good)
	}

	b.batch.Truncate(b.batch.Len() + good - first)
	return good
}
