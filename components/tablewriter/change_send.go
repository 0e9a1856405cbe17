package tablewriter

import (
	"context"
	"fmt"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file sends the statements of an update or a delete, and checks what they did.

// send changes some rows with one statement. If the server refuses it, each half is tried, down to the row that is at fault.
func (c *rowChanger) send(ctx context.Context, session connectors.Session, batch *record.Batch, rows []keyedRow) error {
	table := c.sql.Dialect.OwnRows(c.Found)
	statement := "DELETE FROM " + table + " WHERE " + c.sql.Condition(literalsOf(rows))
	if c.Mode == Update {
		statement = c.sql.Update(table, literalsOf(rows))
	}
	if statement == "" || !runs(session, statement) {
		c.pretend(rows)
		return nil
	}

	result, refusal, err := tryExec(ctx, session, statement)
	switch {
	case err != nil:
		return err
	case refusal != nil && len(rows) == 1:
		return c.Converter.Reject(batch, connectors.Refusal{Row: rows[0].input, Err: refusal})
	case refusal != nil:
		if err := c.send(ctx, session, batch, rows[:len(rows)/2]); err != nil {
			return err
		}
		return c.send(ctx, session, batch, rows[len(rows)/2:])
	}

	c.count(len(rows), result.Rows)
	return c.checkChanged(ctx, session, rows, result.Rows)
}

func tryExec(ctx context.Context, session connectors.Session, statement string) (result connectors.Result, refusal, err error) {
	if trier, ok := builtinapi.Capability[connectors.StatementTrier](session); ok {
		return trier.TryExec(ctx, statement)
	}
	result, err = session.Exec(ctx, statement)
	return result, nil, err
}

// pretend counts rows that need no statement, or whose statement a rehearsal may not run.
func (c *rowChanger) pretend(rows []keyedRow) {
	if c.node.Rehearsing() {
		c.node.Unchecked(fmt.Sprintf("%s: whether its constraints and triggers allow the %s", c.Name(), c.Mode))
	}

	stored := int64(0)
	for _, row := range rows {
		stored += max(1, row.stored)
	}
	c.count(len(rows), stored)
}

func (c *rowChanger) count(inputRows int, storedRows int64) {
	c.Written += int64(inputRows)
	c.Changed.Stored += storedRows
	c.node.Count(components.Written, inputRows)
}

// checkChanged finds a statement that a trigger, a policy or another program has kept from some of its rows.
func (c *rowChanger) checkChanged(ctx context.Context, session connectors.Session, rows []keyedRow, changed int64) (err error) {
	want := int64(0)
	for _, row := range rows {
		want += row.stored
	}

	isShort := changed < want
	if c.Mode == Delete && (changed < int64(len(rows)) || c.Found.MayKeepRows) {
		isShort, err = hasRows(ctx, session, c.sql.Dialect.OwnRows(c.Found)+" WHERE "+c.sql.Condition(literalsOf(rows)))
	}
	if err != nil || !isShort {
		return err
	}

	return errcode.Unverified.Errorf("%s has left rows of %s as they were, so nothing was committed; "+
		"does a trigger or policy keep them, or is another program writing?", strings.ToUpper(c.Mode), c.Name())
}
