package formats

import "io"

// Sink takes a file's rows in order, alone or in blocks. It may not keep either.
type Sink interface {
	Row(row *Row) error
	Block(block *Block) error
	// End is called after the last row.
	End() error
}

// RowSink is a Sink that takes every row alone.
type RowSink func(row *Row) error

// Row passes the row on.
func (use RowSink) Row(row *Row) error { return use(row) }

// Block passes on each of its rows.
func (use RowSink) Block(block *Block) (err error) {
	for row := 0; row < block.Len() && err == nil; row++ {
		err = use(block.Row(row))
	}
	return err
}

// End has nothing to do.
func (RowSink) End() error { return nil }

// Copy gives a sink all of a reader's rows, and ends it.
func Copy(to Sink, rows Reader) (err error) {
	blocks, givesBlocks := rows.(BlockReader)
	for err == nil {
		if givesBlocks {
			if block := blocks.NextBlock(); block != nil {
				err = to.Block(block)
				continue
			}
		}

		var row *Row
		row, err = rows.Next()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
			return to.End()
		}
		if err == nil {
			err = to.Row(row)
		}
	}

	return err
}
