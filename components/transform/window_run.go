package transform

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// windowRun takes a Window's rows through its four passes. No partition is ever held in memory: each function
// writes its results to a queue of its own, as soon as it knows them.
type windowRun struct {
	*window
	node      components.Node
	diskJoin  *diskJoin
	sources   rowpack.Origins
	positions *valueQueue   // of the rows, in the order of the sort
	results   []*valueQueue // of each function, in the same order
	rowCount  int64
}

func newWindowRun(ctx context.Context, w *window, node components.Node) (*windowRun, error) {
	join, err := newDiskJoin(ctx, node, newHashTable())
	r := &windowRun{window: w, node: node, diskJoin: join}

	shares := 4 * (len(w.functions) + 1)
	r.positions = newValueQueue(node, record.Type{Kind: record.Binary}, shares)
	for _, function := range w.functions {
		r.results = append(r.results, newValueQueue(node, w.schema[function.output].Type, shares))
	}
	return r, err
}

func (r *windowRun) close() {
	r.diskJoin.close()
	r.positions.queue.Close()
	for _, results := range r.results {
		results.queue.Close()
	}
}

func (r *windowRun) sortRows(ctx context.Context) error {
	var key, value []byte
	return r.node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
		for row, origin := range batch.Origins {
			key = r.partition.Append(key[:0], batch, row)
			value = binary.AppendVarint(value[:0], int64(len(key)))
			value = r.sources.Pack(rowpack.AppendColumns(value, batch, row, r.used), origin)
			key = r.order.Append(key, batch, row)
			if err := r.diskJoin.addProbe(key, value); err != nil {
				return err
			}
		}
		return r.diskJoin.rows.Push(batch)
	})
}

func (r *windowRun) applyFunctions(ctx context.Context) error {
	values := record.NewBatch(fieldsAt(r.node.Input(inPort).Schema(), r.used))
	var partition []byte
	var latest record.Origin
	err := r.diskJoin.eachByKey(ctx, func(e joinEntry, startsTies bool) error {
		rest := rowpack.Reader(e.value)
		own := e.key[:rest.Int()]
		if startsTies && r.rowCount > 0 {
			if err := r.endRows(latest, !bytes.Equal(own, partition)); err != nil {
				return err
			}
		}

		partition = append(partition[:0], own...)
		values.Truncate(0)
		rest.RowInto(values.Columns)
		latest = r.sources.Unpack(&rest)
		return r.addRow(latest, e.position, values)
	})
	if err != nil || r.rowCount == 0 {
		return err
	}

	return r.endRows(latest, true)
}

func (r *windowRun) addRow(origin record.Origin, position []byte, values *record.Batch) error {
	r.rowCount++
	for i, function := range r.functions {
		var value *record.Column
		if function.input != noColumn {
			value = &values.Columns[function.input]
		}
		if err := function.addRow(value, r.results[i]); err != nil {
			return r.failure(i, origin, err)
		}
	}

	r.positions.values().AppendBytes(position)
	return r.positions.endValue()
}

// endRows tells the functions that no more rows tie with the latest one, and perhaps that its partition has ended.
func (r *windowRun) endRows(latest record.Origin, endsPartition bool) error {
	for i, function := range r.functions {
		if err := function.endTies(endsPartition, r.results[i]); err != nil {
			return r.failure(i, latest, err)
		}
	}
	return nil
}

// failure stops the stage, as SQL would. To reject the row would change the results of the others.
func (r *windowRun) failure(function int, at record.Origin, err error) error {
	return components.ErrorInItem("columns", function+1,
		fmt.Errorf("at %s line %d, the %s %w", at.File, at.Line, r.Columns[function].Function, err))
}

func (r *windowRun) sortResults(ctx context.Context) error {
	for _, queue := range append(slices.Clip(r.results), r.positions) {
		if err := queue.flush(); err != nil {
			return err
		}
	}

	var packed []byte
	for n := int64(0); n < r.rowCount && ctx.Err() == nil; n++ {
		packed = packed[:0]
		for _, results := range r.results {
			row, err := results.next()
			if err != nil {
				return err
			}
			packed = rowpack.AppendValue(packed, results.values(), row)
		}

		row, err := r.positions.next()
		if err == nil {
			err = r.diskJoin.setResult(joinEntry{position: r.positions.values().Bytes(row)}, packed)
		}
		if err != nil {
			return err
		}
	}

	return ctx.Err()
}

func (r *windowRun) emitRows(ctx context.Context) error {
	out := record.NewBatch(r.schema)
	err := r.diskJoin.eachRow(ctx, func(batch *record.Batch, row int, packed []byte) error {
		results := rowpack.Reader(packed)
		for _, function := range r.functions {
			results.ValueInto(&out.Columns[function.output])
		}
		for i := range batch.Columns {
			if isReplaced := out.Columns[i].Len() > out.Len(); !isReplaced {
				out.Columns[i].AppendFrom(&batch.Columns[i], row)
			}
		}

		out.EndRow(batch.Origins[row], batch.Raw.Bytes(row))
		return emitIfFull(ctx, r.node, out)
	})
	if err != nil {
		return err
	}

	return r.node.Emit(ctx, outPort, out)
}

// valueQueue is a column of any length, which is written to its end and then read.
type valueQueue struct {
	queue *spool.Queue
	batch *record.Batch
	read  int // of the batch's values
}

func newValueQueue(node components.Node, as record.Type, shares int) *valueQueue {
	schema := record.Schema{{Type: as}}
	_, spill := node.Memory()
	return &valueQueue{queue: spool.New(schema, queueBudget(node, shares), spill), batch: record.NewBatch(schema)}
}

func (q *valueQueue) values() *record.Column { return &q.batch.Columns[0] }

// endValue follows each value that is appended to values().
func (q *valueQueue) endValue() error {
	const bytesInBatch = 64 << 10
	q.batch.EndRow(record.Origin{}, nil)
	if q.batch.Size() < bytesInBatch {
		return nil
	}
	return q.flush()
}

// add copies the first value of a column so many times. A nil column stands for NULL.
func (q *valueQueue) add(value *record.Column, times int64) (err error) {
	for ; times > 0 && err == nil; times-- {
		if value == nil {
			q.values().AppendNull()
		} else {
			q.values().AppendFrom(value, 0)
		}
		err = q.endValue()
	}
	return err
}

func (q *valueQueue) flush() error {
	defer q.batch.Truncate(0)
	return q.queue.Push(q.batch)
}

// next returns the place of the next value in values().
func (q *valueQueue) next() (row int, err error) {
	if q.read == q.batch.Len() {
		q.read = 0
		_, err = q.queue.Pop(q.batch)
	}
	q.read++
	return q.read - 1, err
}
