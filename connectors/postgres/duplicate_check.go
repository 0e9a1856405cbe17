package postgres

import (
	"context"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

// A load looks for duplicates ahead from the first that the server refuses, until this many rows have passed without one.
const duplicateCheckRows = 50_000

// duplicateCheck is what a loader knows of duplicates before it sends them.
type duplicateCheck struct {
	keys            map[connectors.TableName]*uniqueKey // by index; nil for an upsert, which has none to refuse
	key             *uniqueKey                          // the latest to refuse a row
	rowsLeftToCheck int                                 // rows

	duplicates   []int // for each row of the batch: nothing, tableRow, or an earlier row
	batchChecked bool  // at this batch
}

func (l *loader) startBatch(ctx context.Context, batch *record.Batch) error {
	l.duplicates, l.batchChecked = l.duplicates[:0], false
	for range batch.Len() {
		l.duplicates = append(l.duplicates, notDuplicate)
	}
	if l.rowsLeftToCheck <= 0 {
		return nil
	}
	l.rowsLeftToCheck -= batch.Len()
	return l.lookAhead(ctx, batch, 0)
}

// learnFrom takes a row that the server refused.
func (l *loader) learnFrom(ctx context.Context, refusal *pgconn.PgError, batch *record.Batch, refused int) (err error) {
	for row := refused + 1; l.batchChecked && row < len(l.duplicates); row++ {
		if l.duplicates[row] == refused { // its key is still free
			l.duplicates[row] = notDuplicate
		}
	}
	if refusal.Code != "23505" || l.keys == nil || l.batchChecked || refusal.ConstraintName == "" {
		return nil
	}
	index := connectors.TableName{Schema: refusal.SchemaName, Name: refusal.ConstraintName}
	if _, known := l.keys[index]; !known {
		if err := l.undoFailure(ctx); err != nil {
			return err
		}
		l.keys[index], err = l.session.findUniqueKey(ctx, l.table, index, l.columns)
	}
	if err != nil || l.keys[index] == nil {
		return err
	}
	l.key, l.rowsLeftToCheck = l.keys[index], duplicateCheckRows
	return l.lookAhead(ctx, batch, refused+1)
}

// lookAhead marks the duplicates from a row on. The rows before it must be loaded or refused.
func (l *loader) lookAhead(ctx context.Context, batch *record.Batch, from int) error {
	if from == batch.Len() {
		return nil
	}
	results, err := l.session.Wire.Exec(ctx, l.savepoint("")+l.key.query(l.session.Dialect(), batch, from)).ReadAll()
	l.batchChecked, l.failed = true, err != nil
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && pgwire.RowError(refusal) != nil {
		return nil // a key that the server cannot parse: COPY will say which
	} else if err != nil {
		return pgwire.Classify(ctx, err)
	}
	l.key.markRepeats(batch, from, l.duplicates)
	for _, found := range results[len(results)-1].Rows {
		if row, err := strconv.Atoi(string(found[0])); err == nil {
			l.duplicates[row] = duplicateOfStored
		}
	}
	return nil
}

// toSend lists the rows in a range that are not known to be duplicates.
func (l *loader) toSend(from, to int) []int {
	l.sending = l.sending[:0]
	for row := from; row < to; row++ {
		if l.duplicates[row] == notDuplicate {
			l.sending = append(l.sending, row)
		}
	}
	return l.sending
}

// refuseDuplicates is for a range whose other rows are loaded.
func (l *loader) refuseDuplicates(batch *record.Batch, from, to int, refuse func(connectors.Refusal) error) error {
	for row := from; l.batchChecked && row < to; row++ {
		if l.duplicates[row] == notDuplicate {
			continue
		}
		l.rowsLeftToCheck = duplicateCheckRows
		if err := refuse(l.key.refusal(batch, row)); err != nil {
			return err
		}
	}
	return nil
}
