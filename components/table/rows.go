package table

import (
	"context"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/formats/fastparse"
)

const batchBytes = 256 << 10

// rowEmitter turns a query's text into batches and rejects. Several readers may use it at once.
type rowEmitter struct {
	node   components.Node
	origin string
	schema record.Schema
	emit   func(context.Context, *record.Batch) error // leaves the batch empty

	count    atomic.Int64 // a row's line is its place in the order read
	emitting sync.Mutex
}

func newRowEmitter(node components.Node, s *selection) *rowEmitter {
	emit := func(ctx context.Context, batch *record.Batch) error { return node.Emit(ctx, "out", batch) }
	return &rowEmitter{node: node, origin: s.origin, schema: s.schema, emit: emit}
}

// read emits the selected rows that also meet a condition, if there is one.
func (m *rowEmitter) read(ctx context.Context, session connectors.Session, s *selection, condition string) error {
	return m.from(ctx, func(use func([][]byte) error) error { return s.each(ctx, session, condition, use) })
}

func (m *rowEmitter) from(ctx context.Context, each func(use func(cells [][]byte) error) error) error {
	batch, pending := record.NewBatch(m.schema), 0
	emit := func() error {
		m.emitting.Lock()
		defer m.emitting.Unlock()
		pending = 0
		return m.emit(ctx, batch)
	}
	var raw []byte
	err := each(func(cells [][]byte) error {
		raw = appendRaw(raw[:0], cells)
		if err := m.add(batch, cells, raw); err != nil {
			return err
		}
		pending += len(raw) + 8*len(cells)
		if pending < batchBytes {
			return nil
		}
		return emit()
	})
	if err != nil {
		return err
	}

	return emit()
}

var errNotText = errcode.InvalidEncoding.Errorf("has bytes that are not UTF-8 text")

func (m *rowEmitter) add(batch *record.Batch, cells [][]byte, raw []byte) error {
	line := m.count.Add(1)
	isText := utf8.Valid(raw)
	for i, cell := range cells {
		var fault error
		switch {
		case cell == nil:
			batch.Columns[i].AppendNull()
		case !isText && !utf8.Valid(cell):
			fault = errNotText
		case !fastparse.Append(&batch.Columns[i], cell):
			fault = appendUnusual(&batch.Columns[i], m.schema[i], cell)
		}

		if fault != nil {
			batch.DropPartialRow()
			reject := record.Reject{
				File: m.origin, Line: line, Field: m.schema[i].Name, Value: string(cell), Raw: string(raw),
				Mark: markOf(cells, i),
			}
			if isText { // a project would keep other bytes as U+FFFD, and a replay would load that
				reject.Row = textsOf(cells)
			}
			return m.node.Reject(reject, fault)
		}
	}

	batch.EndRow(record.Origin{File: m.origin, Line: line}, raw)
	return nil
}

func appendUnusual(values *record.Column, field record.Field, cell []byte) error {
	if field.Source.SpecialValues {
		return values.AppendSpecial(cell)
	}
	return values.AppendText(cell)
}

func textsOf(cells [][]byte) []*string {
	texts := make([]*string, len(cells))
	for i, cell := range cells {
		if cell != nil {
			texts[i] = new(string(cell))
		}
	}
	return texts
}

func (r *reader) bufferRows(ctx context.Context, node components.Node, session connectors.Session) error {
	if err := r.startIncrement(ctx, session); err != nil {
		return err
	}
	if r.unloads(node) {
		return r.unload(ctx, node, session, r.buffered.push)
	}
	return r.each(ctx, session, "", r.buffered.push)
}
