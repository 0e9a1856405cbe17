package tablewriter

import (
	"context"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/spill/spool"
)

// sentRows has the rows that a loader has sent, while the server has yet to answer for them.
type sentRows interface {
	keep(batch *record.Batch) error
	// find returns a row by its number among all that were kept, or a nil batch. The numbers must ascend.
	find(ctx context.Context, number int) (batch *record.Batch, row int, err error)
	close()
}

// newSentRows reads rows again where their source can. Copying them all would add a quarter to the time of a Vertica load,
// and need twice the file's size in the temporary folder.
func newSentRows(in components.Inlet) sentRows {
	link, isLink := in.(builtinapi.Inlet)
	if !isLink {
		return newCopiedRows(in.Schema())
	}
	if source, ok := link.SoleSender().(builtinapi.RereadableSource); ok {
		if rereader := source.NewRereader(); rereader != nil {
			return newRereadRows(rereader, in.Schema())
		}
	}
	return newCopiedRows(in.Schema())
}

// copiedRows keeps a copy of each row.
type copiedRows struct {
	queue   *spool.Queue
	current *record.Batch
	before  int // the rows in the batches before current
}

func newCopiedRows(schema record.Schema) *copiedRows {
	const bytesInMemory = 2 << 20
	return &copiedRows{queue: spool.New(schema, bytesInMemory, true), current: record.NewBatch(schema)}
}

func (c *copiedRows) keep(batch *record.Batch) error { return c.queue.Push(batch) }

func (c *copiedRows) find(_ context.Context, number int) (batch *record.Batch, row int, err error) {
	for number >= c.before+c.current.Len() {
		c.before += c.current.Len()
		c.current.Truncate(0)
		if more, err := c.queue.Pop(c.current); !more {
			return nil, 0, err
		}
	}
	if number < c.before {
		return nil, 0, nil
	}
	return c.current, number - c.before, nil
}

func (c *copiedRows) close() { c.queue.Close() }

// rereadRows keeps only where the rows stand in their source, and has that read the few rejected ones again.
type rereadRows struct {
	rereader builtinapi.Rereader
	// ranges has one row for each range of consecutive lines: its length, with the origin of its first line.
	ranges    *copiedRows
	newRanges *record.Batch

	current int // the range that was last looked at
	before  int // the rows in the ranges before it
	found   *record.Batch
}

func newRereadRows(rereader builtinapi.Rereader, schema record.Schema) *rereadRows {
	rangeSchema := record.Schema{{Name: "rows", Type: record.Type{Kind: record.Integer}}}
	return &rereadRows{
		rereader:  rereader,
		ranges:    newCopiedRows(rangeSchema),
		newRanges: record.NewBatch(rangeSchema),
		found:     record.NewBatch(schema),
	}
}

func (r *rereadRows) keep(batch *record.Batch) error {
	r.newRanges.Truncate(0)
	for origins := batch.Origins; len(origins) > 0; {
		first := origins[0]
		length := 1
		for length < len(origins) && origins[length] == (record.Origin{File: first.File, Line: first.Line + int64(length)}) {
			length++
		}
		r.newRanges.Columns[0].AppendInt(int64(length))
		r.newRanges.EndRow(first, nil)
		origins = origins[length:]
	}
	return r.ranges.keep(r.newRanges)
}

func (r *rereadRows) find(ctx context.Context, number int) (batch *record.Batch, row int, err error) {
	for ; number >= r.before; r.current++ {
		ranges, at, err := r.ranges.find(ctx, r.current)
		if ranges == nil {
			return nil, 0, err
		}
		length := int(ranges.Columns[0].Ints[at])
		if number < r.before+length {
			origin := ranges.Origins[at]
			origin.Line += int64(number - r.before)
			r.found.Truncate(0)
			return r.found, 0, r.rereader.Append(ctx, r.found, origin)
		}
		r.before += length
	}

	return nil, 0, nil
}

func (r *rereadRows) close() {
	r.ranges.close()
	r.rereader.Close()
}
