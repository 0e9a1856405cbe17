package postgres

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

// loader cuts each batch into chunks for its sender, and finds the rows in them that the server refuses.
type loader struct {
	sender       *sender
	sizer        chunkSizer
	duplicates   duplicateCheck
	reformatters []func([]byte) []byte // for each column; most are nil
	sequences    []*sequence
	log          func(slog.Level, string)

	sending  []int  // the rows in the latest statement
	joined   []bool // the rows that must be in one statement with the row before; may be nil
	inserted int64
}

func (l *loader) Load(ctx context.Context, batch *record.Batch, refuse func(connectors.Refusal) error) (int64, error) {
	return l.LoadGrouped(ctx, batch, nil, refuse)
}

func (l *loader) LoadGrouped(
	ctx context.Context, batch *record.Batch, joined []bool, refuse func(connectors.Refusal) error,
) (int64, error) {
	batch = l.reformatted(batch)
	l.joined = joined
	if err := l.duplicates.startBatch(ctx, batch); err != nil {
		return 0, err
	}
	count, err := l.load(ctx, batch, 0, batch.Len(), refuse)
	if err == nil {
		err = l.sender.undoFailure(ctx)
	}
	return count, err
}

func (l *loader) Inserted() int64 { return l.inserted }

func (l *loader) Complete(ctx context.Context) error {
	for _, q := range l.sequences {
		if err := q.advance(ctx, l.sender.session, l.log); err != nil {
			return err
		}
	}
	return nil
}

// reformatted returns a view of the batch in which every value's text is one that the server reads.
func (l *loader) reformatted(batch *record.Batch) *record.Batch {
	view := *batch
	view.Columns = slices.Clone(batch.Columns)
	for i, reformat := range l.reformatters {
		if reformat == nil {
			continue
		}
		var texts record.Column
		for row, null := range batch.Columns[i].Nulls {
			if null {
				texts.AppendFrom(&batch.Columns[i], row)
			} else {
				texts.AppendBytes(reformat(batch.Columns[i].Bytes(row)))
			}
		}
		view.Columns[i] = texts
	}

	return &view
}

// load deals with every row in a range.
func (l *loader) load(
	ctx context.Context, batch *record.Batch, from, to int, refuse func(connectors.Refusal) error,
) (loaded int64, err error) {
	for from < to {
		end := l.endOfChunk(batch, from, to)
		l.sending = l.duplicates.appendNonDuplicates(l.sending[:0], from, end)
		done, err := l.sender.send(ctx, batch, l.sending)
		refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
		_, isOwn := errors.AsType[*loadError](err)
		switch {
		case err == nil:
			err = l.accept(batch, from, end, done, refuse)
			from = end
		case isRefusal && l.sender.rowError(refusal) != nil:
			done.loaded, from, err = l.isolate(ctx, batch, from, end, refusal, refuse)
		case !isOwn:
			err = pgwire.Classify(ctx, err)
		}

		loaded += done.loaded
		if err != nil {
			return loaded, err
		}
	}

	return loaded, nil
}

func (l *loader) endOfChunk(batch *record.Batch, from, to int) int {
	size := min(cmp.Or(l.sender.insertRows, mostRows), l.sizer.size())
	end := min(to, from+size)
	for end < to && l.isJoined(end) {
		end++
	}
	if l.sender.upserter != nil { // one statement cannot upsert a key twice
		return l.sender.upserter.rounds.plan(batch, from, end)
	}
	return end
}

func (l *loader) isJoined(row int) bool { return row < len(l.joined) && l.joined[row] }

// accept accounts for a chunk that the server took.
func (l *loader) accept(batch *record.Batch, from, to int, done outcome, refuse func(connectors.Refusal) error) error {
	l.sizer.noteLoaded(to - from)
	l.inserted += done.inserted
	for _, q := range l.sequences {
		for _, row := range l.sending {
			if !done.isRefused(row) {
				q.note(batch, row)
			}
		}
	}

	for _, refusal := range done.refusals {
		if err := refuse(refusal); err != nil {
			return err
		}
	}

	return l.duplicates.refuseDuplicates(batch, from, to, refuse)
}

// isolate takes a chunk that the server refused, and deals with its first rows. It returns the row from which to go on.
func (l *loader) isolate(
	ctx context.Context, batch *record.Batch, from, to int, refusal *pgconn.PgError, refuse func(connectors.Refusal) error,
) (loaded int64, next int, err error) {
	rows := l.sending
	reason := l.sender.rowError(refusal)

	// Unless the error names its row, the chunk is halved.
	suspect := rows[len(rows)/2]
	isNamed := len(rows) == 1
	if line := l.sender.lineOf(refusal); line > 0 && line <= len(rows) {
		suspect = rows[line-1]
		isNamed = true
	}

	if l.isJoined(suspect) || l.isJoined(suspect+1) {
		next = l.splitBesideCycle(from, to, suspect)
		loaded, err = l.load(ctx, batch, from, next, refuse)
		return loaded, next, err
	}

	// The rows before the suspect go first. If one of them is refused too, the error may not be the suspect's.
	before := l.sizer.refusals
	loaded, err = l.load(ctx, batch, from, suspect, refuse)
	if err != nil || !isNamed || l.sizer.refusals != before {
		return loaded, suspect, err
	}

	l.sizer.noteRefusal()
	if err := refuse(connectors.Refusal{Row: suspect, Column: l.sender.columnOf(refusal), Err: reason}); err != nil {
		return loaded, suspect, err
	}

	return loaded, suspect + 1, l.duplicates.noteRefusal(ctx, refusal, batch, suspect)
}

// splitBesideCycle returns where to cut a refused chunk without parting the joined rows around a suspect.
// If they are the whole chunk, they are no longer joined, so that each is judged by itself.
func (l *loader) splitBesideCycle(from, to, suspect int) int {
	start := suspect
	end := suspect + 1
	for start > from && l.isJoined(start) {
		start--
	}

	for end < to && l.isJoined(end) {
		end++
	}

	switch {
	case start > from:
		return start
	case end < to:
		return end
	}

	clear(l.joined[from:min(to+1, len(l.joined))])
	return from
}
