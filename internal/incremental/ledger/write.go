package ledger

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

var errOverlap = errcode.Busy.Errorf("another run of this activity wrote the ledger at the same time, so this one was rolled back")

// Records passes on what is kept with entries, one record at a time and entry by entry: a file's keys, or a mark's fingerprints.
type Records func(use func(entry int64, record []byte) error) error

// Write adds entries as pending. attempt must be letters and digits.
// It fails if another run has added one of their numbers, or has changed one that they replace, since the ledger was read.
func (t *Table) Write(ctx context.Context, session connectors.Session, entries []Entry, records Records, attempt string) error {
	if len(entries) == 0 {
		return nil
	}
	if err := t.deleteReplaced(ctx, session, entries); err != nil {
		return err
	}

	loader, err := session.NewLoader(ctx, connectors.Load{Table: t.table, Columns: t.columns, BatchSize: 1000})
	if err != nil {
		return err
	}
	if closer, ok := loader.(io.Closer); ok {
		defer closer.Close()
	}

	w := &writer{activity: t.activity, loader: loader, batch: record.NewBatch(connectors.SchemaOf(t.columns))}
	for _, entry := range entries {
		if err := w.addEntry(ctx, entry, attempt); err != nil {
			return err
		}
	}

	if t.target != "" && !t.namesTarget {
		if err := w.addRow(ctx, Entry{}, keysPart, t.target); err != nil {
			return err
		}
	}

	if records != nil {
		if err := w.addRecords(ctx, records); err != nil {
			return err
		}
	}

	if err := w.flush(ctx); err != nil {
		return err
	}
	if finisher, ok := loader.(connectors.Finisher); ok {
		_, err = finisher.Finish(ctx, refuse)
	}

	return err
}

func (t *Table) deleteReplaced(ctx context.Context, session connectors.Session, entries []Entry) error {
	byAttempt := map[string][]string{}
	for _, entry := range entries {
		if entry.Attempt != "" {
			byAttempt[entry.Attempt] = append(byAttempt[entry.Attempt], strconv.FormatInt(entry.Number, 10))
		}
	}

	const listLength = 500
	for attempt, numbers := range byAttempt {
		for some := range slices.Chunk(numbers, listLength) {
			deletion := t.sql("DELETE FROM {table} WHERE {this} AND {entry} IN (%s)", strings.Join(some, ", "))
			ifUnchanged := t.sql(" AND {part} = 0 AND {attempt} = ") + t.dialect.Literal(record.TextValue(attempt))
			result, err := session.Exec(ctx, deletion+ifUnchanged)
			if err != nil {
				return err
			}
			if result.Rows < int64(len(some)) {
				return errOverlap
			}
			if _, err := session.Exec(ctx, deletion); err != nil {
				return err
			}
		}
	}

	return nil
}

func refuse(refusal connectors.Refusal) error {
	if errcode.DuplicateKey.Is(refusal.Err) {
		return errOverlap
	}
	return fmt.Errorf("the ledger refused an entry: %w", refusal.Err)
}

// writer sends the ledger's rows a batch at a time.
type writer struct {
	activity string
	loader   connectors.Loader
	batch    *record.Batch
}

func (w *writer) addEntry(ctx context.Context, e Entry, attempt string) error {
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	cells := []string{
		e.Name, number(e.Size), formatTime(e.Modified), e.SHA256, number(e.Rows), number(e.Run), Pending, attempt, number(e.Dropped),
	}
	if err := w.addRow(ctx, e, 0, cells...); err != nil {
		return err
	}

	part := 1
	for piece := range slices.Chunk([]rune(e.Mark), nameLength) {
		if err := w.addRow(ctx, e, part, string(piece)); err != nil {
			return err
		}
		part++
	}

	if e.KeysSince.IsZero() {
		return nil
	}

	return w.addRow(ctx, e, keysPart, "keys", "", formatTime(e.KeysSince))
}

// addRecords puts as many whole records in each part as fit.
func (w *writer) addRecords(ctx context.Context, records Records) error {
	var entry Entry
	var part int
	var piece []byte
	endPiece := func() error {
		if len(piece) == 0 {
			return nil
		}
		text := base64.StdEncoding.EncodeToString(piece)
		part--
		piece = piece[:0]
		return w.addRow(ctx, entry, part, text)
	}
	err := records(func(number int64, record []byte) (err error) {
		if number != entry.Number || base64.StdEncoding.EncodedLen(len(piece)+len(record)) > nameLength {
			err = endPiece()
		}
		if number != entry.Number {
			entry.Number = number
			part = keysPart
		}
		piece = append(piece, record...)
		return err
	})
	if err != nil {
		return err
	}

	return endPiece()
}

// addRow takes the columns from the name on. An empty or missing one is NULL.
func (w *writer) addRow(ctx context.Context, e Entry, part int, more ...string) error {
	cells := append([]string{w.activity, strconv.FormatInt(e.Number, 10), strconv.Itoa(part)}, more...)
	for i := range w.batch.Columns {
		if i >= len(cells) || cells[i] == "" {
			w.batch.Columns[i].AppendNull()
		} else if err := w.batch.Columns[i].AppendText([]byte(cells[i])); err != nil {
			return fmt.Errorf("the ledger cannot hold %s: its name %w", e.Name, err)
		}
	}

	w.batch.EndRow(record.Origin{}, nil)
	const batchBytes = 1 << 20
	if w.batch.Size() < batchBytes {
		return nil
	}

	return w.flush(ctx)
}

func (w *writer) flush(ctx context.Context) error {
	if w.batch.Len() == 0 {
		return nil
	}
	defer w.batch.Truncate(0)
	_, err := w.loader.Load(ctx, w.batch, refuse)
	return err
}
