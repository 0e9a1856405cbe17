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

// The rows in one statement. A refused one is sent again, so its size follows the gap between refusals.
const fewestRows, mostRows = 50, 32_000

// loader sends each run of rows as one COPY or INSERT inside a savepoint, and isolates the rows that the server refuses.
type loader struct {
	session         *session
	table           connectors.TableName
	columns         []string
	into            string // the table and columns that each run goes into
	copied          string // that table, as an error names it
	insertRows      int    // the most in one INSERT; 0 for COPY
	countsChildRows bool   // since rows may go to its child tables
	replaces        bool
	log             func(slog.Level, string)

	reformatters []func([]byte) []byte // for each column; most are nil
	upserter     *upserter             // nil unless it has a key
	sequences    []*sequence
	stream       copyStream
	valuesAt     int    // the characters before the first value of the INSERT that has just failed
	sending      []int  // the rows in the latest statement
	joined       []bool // the rows that must be in one statement with the row before; may be nil
	duplicateCheck

	inserted     int64
	failed       bool // the transaction waits for ROLLBACK TO
	refusals     int
	gap          int // a running mean of the rows between refusals
	sinceRefusal int
}

func (l *loader) Load(ctx context.Context, batch *record.Batch, refuse func(connectors.Refusal) error) (int64, error) {
	return l.LoadJoined(ctx, batch, nil, refuse)
}

func (l *loader) LoadJoined(ctx context.Context, batch *record.Batch, joined []bool, refuse func(connectors.Refusal) error) (int64, error) {
	batch = l.reformatted(batch)
	l.joined = joined
	if err := l.startBatch(ctx, batch); err != nil {
		return 0, err
	}
	count, err := l.load(ctx, batch, 0, batch.Len(), refuse)
	if err == nil {
		err = l.undoFailure(ctx)
	}
	return count, err
}

func (l *loader) Inserted() int64 { return l.inserted }

func (l *loader) Complete(ctx context.Context) error {
	for _, q := range l.sequences {
		if err := q.advance(ctx, l.session, l.log); err != nil {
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
func (l *loader) load(ctx context.Context, batch *record.Batch, from, to int, refuse func(connectors.Refusal) error) (loaded int64, err error) {
	for from < to {
		end := l.endOfChunk(batch, from, to)
		rows := l.toSend(from, end)
		done, err := l.send(ctx, batch, rows)
		refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
		_, isOwn := errors.AsType[*loadError](err)
		switch {
		case err == nil:
			err = l.accept(batch, from, end, done, refuse)
			from = end
		case isRefusal && l.rowError(refusal) != nil:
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
	size := min(cmp.Or(l.insertRows, mostRows), max(fewestRows, l.gap/3, l.sinceRefusal/3))
	end := min(to, from+size)
	for end < to && l.isJoined(end) {
		end++
	}
	if l.upserter != nil {
		return l.upserter.rounds.plan(batch, from, end)
	}
	return end
}

func (l *loader) isJoined(row int) bool { return row < len(l.joined) && l.joined[row] }

// accept accounts for a run that the server took.
func (l *loader) accept(batch *record.Batch, from, to int, done outcome, refuse func(connectors.Refusal) error) error {
	l.sinceRefusal += to - from
	l.inserted += done.inserted
	for _, q := range l.sequences {
		for _, row := range l.sending {
			if _, isRefused := slices.BinarySearchFunc(done.refusals, row, func(r connectors.Refusal, row int) int { return r.Row - row }); !isRefused {
				q.note(batch, row)
			}
		}
	}
	for _, refusal := range done.refusals {
		if err := refuse(refusal); err != nil {
			return err
		}
	}
	return l.refuseDuplicates(batch, from, to, refuse)
}

// isolate takes a run that the server refused, and deals with its first rows. It returns the row from which to go on.
func (l *loader) isolate(ctx context.Context, batch *record.Batch, from, to int, refusal *pgconn.PgError, refuse func(connectors.Refusal) error) (loaded int64, next int, err error) {
	rows, reason := l.sending, l.rowError(refusal)
	suspect, isNamed := rows[len(rows)/2], len(rows) == 1
	if line := l.lineOf(refusal); line > 0 && line <= len(rows) {
		suspect, isNamed = rows[line-1], true
	}
	if l.isJoined(suspect) || l.isJoined(suspect+1) {
		next = l.splitBesideCycle(from, to, suspect)
		loaded, err = l.load(ctx, batch, from, next, refuse)
		return loaded, next, err
	}

	// The rows before the suspect go first. If one of them is refused too, the suspect may be innocent.
	before := l.refusals
	loaded, err = l.load(ctx, batch, from, suspect, refuse)
	if err != nil || !isNamed || l.refusals != before {
		return loaded, suspect, err
	}
	l.noteRefusal()
	if err := refuse(connectors.Refusal{Row: suspect, Column: l.columnOf(refusal), Err: reason}); err != nil {
		return loaded, suspect, err
	}
	return loaded, suspect + 1, l.learnFrom(ctx, refusal, batch, suspect)
}

// splitBesideCycle returns where to cut a refused run without parting the joined rows around a suspect.
// If they are the whole run, they are no longer joined, so that each is judged by itself.
func (l *loader) splitBesideCycle(from, to, suspect int) int {
	start, end := suspect, suspect+1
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

func (l *loader) noteRefusal() {
	l.refusals++
	if l.refusals > 1 {
		l.gap = (3*l.gap + l.sinceRefusal) / 4
	}
	l.sinceRefusal = 0
}
