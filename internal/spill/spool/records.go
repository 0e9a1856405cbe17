package spool

import "stevedore/connectors/record"

// Chunks passes a list of records to use, several whole ones at a time. A chunk is valid until use returns.
type Chunks func(use func(chunk []byte) error) error

// Each passes on the records one by one, if they all have this size. A nil Chunks has none.
func (c Chunks) Each(size int, use func(record []byte) error) error {
	if c == nil {
		return nil
	}
	return c(func(chunk []byte) error {
		for ; len(chunk) >= size; chunk = chunk[size:] {
			if err := use(chunk[:size]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Records is a list of short byte strings in flat memory. The zero value is empty. It is not safe for concurrent use.
type Records struct {
	queue *Queue
	tail  []byte
}

const chunkBytes = 64 << 10

var chunkSchema = record.Schema{{Type: record.Type{Kind: record.Binary}}}

// Add appends a copy of one record, or of a chunk.
func (r *Records) Add(data []byte) error {
	r.tail = append(r.tail, data...)
	if len(r.tail) < chunkBytes {
		return nil
	}

	if r.queue == nil {
		r.queue = New(chunkSchema, 8*chunkBytes, true)
		r.queue.KeepRead()
	}

	batch := record.NewBatch(chunkSchema)
	batch.Columns[0].AppendBytes(r.tail)
	batch.EndRow(record.Origin{}, nil)
	r.tail = r.tail[:0]
	return r.queue.Push(batch)
}

// Chunks reads the list from its start.
func (r *Records) Chunks(use func(chunk []byte) error) error {
	if r.queue != nil {
		defer r.queue.Rewind()
	}

	batch := record.NewBatch(chunkSchema)
	for r.queue != nil && !r.queue.Empty() {
		if _, err := r.queue.Pop(batch); err != nil {
			return err
		}
		if err := use(batch.Columns[0].Bytes(0)); err != nil {
			return err
		}
	}

	if len(r.tail) == 0 {
		return nil
	}

	return use(r.tail)
}

// Close empties the list.
func (r *Records) Close() {
	if r.queue != nil {
		r.queue.Close()
	}
	*r = Records{}
}
