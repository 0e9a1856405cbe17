package api

import (
	"context"
	"slices"

	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/spill/extsort"
)

// This file is the second pass over the records. It gives those that some target lacks.

const batchBytes = 256 << 10

// send takes a nil parser if there is no record.
func (in *incremental) send(ctx context.Context, records *parser, file *recordFile, sink rowSink) (err error) {
	switch {
	case records == nil:
		err = in.keepMark()
	case slices.ContainsFunc(in.cursors, overwrites): // unlike a table, an API may give several versions under one key
		err = in.sendInOrder(ctx, records, file, sink)
	default:
		err = records.run(ctx, in.onlyNew(sink))
	}
	in.scan.IsComplete = err == nil
	return err
}

func overwrites(c *cursor) bool { return c.Overwrites }

// keepMark is for a run with no record. No target lacks any, so all go on from the mark that is furthest on.
func (in *incremental) keepMark() error {
	old := slices.MaxFunc(in.cursors, func(a, b *cursor) int { return a.value.compare(b.value) })
	next := &in.scan.Next
	next.Value = old.Mark.Value
	next.Progress.Floor = old.Mark.Floor()
	next.Progress.Types = old.Mark.Progress.Types
	next.Progress.Key = old.Mark.Progress.Key
	return old.Fingerprints.Each(watermark.FingerprintSize, in.scan.Fingerprints.Add)
}

// onlyNew returns a sink that passes on what any target lacks.
func (in *incremental) onlyNew(next rowSink) rowSink {
	return rowSink{
		reject: func(reject record.Reject, reason error) error {
			r, err := in.records.ofReject(reject)
			if err != nil {
				return err
			}
			if isNeeded, err := in.admit(r, r.line, false); !isNeeded || err != nil {
				return err
			}
			return next.reject(reject, reason)
		},
		rows: func(batch *record.Batch) error {
			var kept []int
			for row := range batch.Len() {
				r, err := in.records.ofRow(batch, row)
				if err != nil {
					return err
				}
				isNeeded, err := in.admit(r, r.line, false)
				if err != nil {
					return err
				}
				if isNeeded {
					kept = append(kept, row)
				}
			}
			batch.Keep(kept)
			return next.rows(batch)
		},
	}
}

// admit tells whether any target needs a record, and notes which do under the line that it is sent with.
func (in *incremental) admit(r fetchedRecord, sentLine int64, isInOrder bool) (isNeeded bool, err error) {
	if err := in.keepFingerprint(r.fingerprint(in.basis)); err != nil {
		return false, err
	}

	for _, c := range in.cursors {
		position := c.positionOf(r.value)
		isNew := position != watermark.BelowFloor && (c.comparison == nil || c.comparison.New.Has(r.line))
		if !isNew && !c.followsLateRow {
			c.AlreadyLoaded.Set(sentLine, true)
			continue
		}

		isNeeded = true
		if isInOrder && c.Overwrites && position == watermark.BelowValue {
			c.followsLateRow = true
		}
		if isNew && c.ListsNewRows {
			if err := c.AddNewRow(r.fingerprint(c.basis), sentLine); err != nil {
				return false, err
			}
		}
	}
	return isNeeded, nil
}

// sendInOrder sorts the rows by their values, so that an upsert ends with the newest of each key.
func (in *incremental) sendInOrder(ctx context.Context, records *parser, file *recordFile, sink rowSink) error {
	const budget = 16 << 20
	sorter := extsort.New(budget, true).WithContext(ctx)
	defer sorter.Close()

	one := record.NewBatch(records.schema)
	var encoded []byte
	sortRows := func(batch *record.Batch) (err error) {
		for row := range batch.Len() {
			r, err := in.records.ofRow(batch, row)
			if err != nil {
				return err
			}
			one.Truncate(0)
			one.AppendRow(batch, row)
			encoded, err = one.AppendBinary(encoded[:0])
			if err != nil {
				return err
			}
			if err := sorter.Add(r.value.sortKey(), encoded); err != nil {
				return err
			}
		}
		return nil
	}
	if err := records.run(ctx, rowSink{rows: sortRows, reject: in.onlyNew(sink).reject}); err != nil {
		return err
	}

	out := record.NewBatch(records.schema)
	err := sorter.Drain(ctx, func(_, encoded []byte) error {
		if err := one.UnmarshalBinary(encoded); err != nil {
			return err
		}
		if err := in.appendSorted(out, one, file); err != nil || out.Size() < batchBytes {
			return err
		}
		return sink.rows(out)
	})
	if err != nil {
		return err
	}
	return sink.rows(out)
}

// appendSorted gives a row a new line, since a replay takes the greater line for the newer row.
func (in *incremental) appendSorted(out, one *record.Batch, file *recordFile) error {
	r, err := in.records.ofRow(one, 0)
	if err != nil {
		return err
	}

	from, err := file.placeOf(r.line)
	if err != nil {
		return err
	}

	one.Origins[0].Line, err = file.addLine(from)
	if err != nil {
		return err
	}

	isNeeded, err := in.admit(r, one.Origins[0].Line, true)
	if isNeeded {
		out.AppendRow(one, 0)
	}
	return err
}
