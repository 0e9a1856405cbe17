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

// A load checks for duplicates from the first that the server refuses, until this many rows have passed without one.
const duplicateCheckRows = 50_000

const uniqueViolation = "23505"

// duplicateCheck looks a batch's keys up before they are sent, once the server has refused one duplicate.
type duplicateCheck struct {
	sender          *sender
	keys            map[connectors.TableName]*uniqueKey // by index; nil for an upsert, which has no duplicates
	key             *uniqueKey                          // the latest to refuse a row
	rowsLeftToCheck int

	marks        []int // for each row of the batch: notDuplicate, duplicateOfStored, or the earlier row that it repeats
	batchChecked bool
}

func (d *duplicateCheck) startBatch(ctx context.Context, batch *record.Batch) error {
	d.batchChecked = false
	d.marks = d.marks[:0]
	for range batch.Len() {
		d.marks = append(d.marks, notDuplicate)
	}

	if d.rowsLeftToCheck <= 0 {
		return nil
	}
	d.rowsLeftToCheck -= batch.Len()
	return d.markDuplicates(ctx, batch, 0)
}

// noteRefusal takes a row that the server refused. If that was a duplicate, it checks the rest of the batch.
func (d *duplicateCheck) noteRefusal(ctx context.Context, refusal *pgconn.PgError, batch *record.Batch, refused int) error {
	if d.batchChecked {
		for row := refused + 1; row < len(d.marks); row++ {
			if d.marks[row] == refused { // its key is still free
				d.marks[row] = notDuplicate
			}
		}
		return nil
	}

	if refusal.Code != uniqueViolation || d.keys == nil || refusal.ConstraintName == "" {
		return nil
	}

	key, err := d.keyOf(ctx, connectors.TableName{Schema: refusal.SchemaName, Name: refusal.ConstraintName})
	if err != nil || key == nil {
		return err
	}

	d.key = key
	d.rowsLeftToCheck = duplicateCheckRows
	return d.markDuplicates(ctx, batch, refused+1)
}

// keyOf returns nil for an index that cannot be checked in advance.
func (d *duplicateCheck) keyOf(ctx context.Context, index connectors.TableName) (*uniqueKey, error) {
	if key, known := d.keys[index]; known {
		return key, nil
	}
	if err := d.sender.undoFailure(ctx); err != nil {
		return nil, err
	}

	key, err := d.sender.session.findUniqueKey(ctx, d.sender.table, index, d.sender.columns)
	d.keys[index] = key
	return key, err
}

// markDuplicates checks the rows from one on. The rows before it must be loaded or refused.
func (d *duplicateCheck) markDuplicates(ctx context.Context, batch *record.Batch, from int) error {
	if from == batch.Len() {
		return nil
	}

	session := d.sender.session
	query := d.sender.savepoint("") + d.key.query(session.Dialect(), batch, from)
	results, err := session.Wire.Exec(ctx, query).ReadAll()
	d.batchChecked = true
	d.sender.failed = err != nil
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && pgwire.RowError(refusal) != nil {
		return nil // a key that the server cannot parse: COPY will say which
	}
	if err != nil {
		return pgwire.Classify(ctx, err)
	}

	d.key.markRepeats(batch, from, d.marks)
	for _, found := range results[len(results)-1].Rows {
		if row, err := strconv.Atoi(string(found[0])); err == nil {
			d.marks[row] = duplicateOfStored
		}
	}

	return nil
}

// appendNonDuplicates appends the rows in a range that are not known to be duplicates.
func (d *duplicateCheck) appendNonDuplicates(rows []int, from, to int) []int {
	for row := from; row < to; row++ {
		if d.marks[row] == notDuplicate {
			rows = append(rows, row)
		}
	}
	return rows
}

// refuseDuplicates is for a range whose other rows are loaded.
func (d *duplicateCheck) refuseDuplicates(batch *record.Batch, from, to int, refuse func(connectors.Refusal) error) error {
	if !d.batchChecked {
		return nil
	}

	for row := from; row < to; row++ {
		if d.marks[row] == notDuplicate {
			continue
		}
		d.rowsLeftToCheck = duplicateCheckRows
		if err := refuse(d.key.refusal(batch, row)); err != nil {
			return err
		}
	}

	return nil
}
