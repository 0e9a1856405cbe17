package tablewriter

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/bykey"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file has the modes update and delete. They send UPDATE and DELETE, and no upsert, so they need no unique key
// and fire no insert trigger.

// ChangeCounts is what an update or a delete did.
type ChangeCounts struct {
	// Stored counts the table's rows, of which one input row may match several.
	Stored int64
	// Missing counts the input rows that matched none, and were left out.
	Missing int64
}

func (d *Destination) changesRows() bool {
	return d.Mode == Update || d.Mode == Delete || d.Mode == addVersions
}

// GoesByKey tells the modes in which a row finds its stored namesake by a key.
func (d *Destination) GoesByKey() bool {
	return d.Mode == Upsert || d.changesRows() || d.Mode == Sync && !d.isKeyless()
}

// TakesKey also counts a sync that compares whole rows.
func (d *Destination) TakesKey() bool { return d.GoesByKey() || d.Mode == Sync }

func (w *Writer) prepareChange() error {
	switch {
	case !w.changesRows():
		return nil
	case w.Create:
		return components.InvalidPropertyf("create", "cannot go with %s, which would find no row in a new table; turn it off", w.Mode)
	case w.Verify:
		return components.InvalidPropertyf("verify", "cannot go with %s, which always checks how many rows it has changed", w.Mode)
	case w.Mode == Delete:
		w.Drift = Drift{} // it stores no value
	}
	return nil
}

// checkCanChange refuses a table in which a failed load would leave its changes, or whose DELETE would not do just that.
func (d *Destination) checkCanChange() error {
	if err := d.Found.CannotEmpty; err != nil && (d.Mode == Delete || errcode.CannotRollBack.Is(err)) {
		return fmt.Errorf("the rows of %s cannot be changed: %w", d.Name(), err)
	}
	return nil
}

// keysOnly returns a destination that takes only the key from an input, since a delete has no use for its other columns.
func (d *Destination) keysOnly(input record.Schema) (*Destination, error) {
	if len(d.upsertKey()) == 0 {
		_, err := d.upsertKeyIn(nil)
		return nil, err
	}

	narrowed := *d
	narrowed.Columns = nil
	narrowed.Fields = nil
	for _, name := range d.upsertKey() {
		if input.Index(name) < 0 {
			_, err := d.upsertKeyIn(input)
			return nil, err
		}
		narrowed.Fields = append(narrowed.Fields, FieldPair{TableField: name, StreamField: name})
	}
	return &narrowed, nil
}

// rowChanger is one update or delete.
type rowChanger struct {
	*Writer
	node components.Node
	sql  bykey.SQL
	// key and set are places among the converter's columns.
	key, set []int

	// found has the rows that a delete has found. They go only once all are known, so that a repeated key still finds its row.
	found *pendingRows
}

// keyedRow is an input row on its way to the table.
type keyedRow struct {
	bykey.Row
	input  int   // its place in the batch
	stored int64 // the rows that it matches
}

func (w *Writer) change(ctx context.Context, node components.Node, in Input) error {
	if err := w.checkCanChange(); err != nil {
		return err
	}

	c := &rowChanger{Writer: w, node: node}
	for i, column := range w.Converter.Columns {
		if slices.Contains(w.Converter.Key, column.Name) {
			c.key = append(c.key, i)
			c.sql.Key = append(c.sql.Key, column)
		} else {
			c.set = append(c.set, i)
			c.sql.Set = append(c.sql.Set, column)
		}
	}

	w.Changed = &ChangeCounts{}
	c.found = newPendingRows(node, in.Rows.Schema())
	defer c.found.Close()

	err := c.eachList(ctx, in.Rows, w.Converter, c.takeInput)
	if err == nil && w.Mode == Delete {
		err = c.deleteFound(ctx)
	}
	if err != nil {
		return err
	}

	w.reportIgnored(node)
	c.report()
	return nil
}

type listFunc func(ctx context.Context, session connectors.Session, batch *record.Batch, rows []keyedRow) error

// eachList passes on the rows that fit the table's columns, as many at a time as fit one statement, and no key twice.
func (c *rowChanger) eachList(ctx context.Context, in components.Inlet, converter *Converter, use listFunc) error {
	return in.Each(ctx, func(batch *record.Batch) error {
		checked, err := converter.Apply(batch)
		if err != nil {
			return err
		}

		return c.node.UseSession(ctx, c.Connection, func(session connectors.Session) (err error) {
			c.sql.Dialect = session.Dialect()
			for first := 0; first < checked.Len() && err == nil; {
				rows := c.nextList(checked, first)
				first += len(rows)
				err = use(ctx, session, batch, rows)
			}
			return err
		})
	})
}

func (c *rowChanger) nextList(checked *record.Batch, first int) (rows []keyedRow) {
	var list bykey.List
	isListed := map[string]bool{}
	for at := first; at < checked.Len() && !list.IsFull(); at++ {
		row := bykey.Row{Key: c.sql.KeyOf(func(part int) record.Value { return c.keyValue(checked, part, at) })}
		key := strings.Join(row.Key, ",")
		if isListed[key] {
			break
		}

		row.Values = make([]string, len(c.set))
		for i, column := range c.set {
			if values := &checked.Columns[column]; !values.IsUnset(at) {
				row.Values[i] = c.sql.Literal(c.sql.Set[i], values.Value(at))
			}
		}

		isListed[key] = true
		list.Add(row)
		rows = append(rows, keyedRow{Row: row, input: at})
	}

	return rows
}

// keyValue gives a float as a column of four bytes holds it, or the two would never be equal.
func (c *rowChanger) keyValue(checked *record.Batch, part, row int) record.Value {
	value := checked.Columns[c.key[part]].Value(row)
	if isSinglePrecision(c.sql.Key[part]) {
		value.Text = string(asStoredSingle([]byte(value.Text)))
	}
	return value
}

func literalsOf(rows []keyedRow) []bykey.Row {
	literals := make([]bykey.Row, len(rows))
	for i, row := range rows {
		literals[i] = row.Row
	}
	return literals
}

// takeInput looks again for the keys that it has not found, since the database may take one for another, as for abc and ABC.
func (c *rowChanger) takeInput(ctx context.Context, session connectors.Session, batch *record.Batch, rows []keyedRow) error {
	rows, err := c.withoutRefused(ctx, session, batch, rows)
	if err != nil {
		return err
	}

	for len(rows) > 0 {
		found, others, err := c.findStored(ctx, session, rows)
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return c.takeMissing(batch, others)
		}

		rows = others
		if err := c.takeFound(ctx, session, batch, found); err != nil {
			return err
		}
	}

	return nil
}

func (c *rowChanger) takeFound(ctx context.Context, session connectors.Session, batch *record.Batch, rows []keyedRow) error {
	if c.Mode == Update {
		return c.send(ctx, session, batch, rows)
	}
	for _, row := range rows {
		if err := c.found.add(batch, row.input); err != nil {
			return err
		}
	}
	return nil
}

func (c *rowChanger) withoutRefused(
	ctx context.Context, session connectors.Session, batch *record.Batch, rows []keyedRow,
) (kept []keyedRow, err error) {
	refusals, err := c.sql.Refusals(ctx, session, c.sql.Dialect.OwnRows(c.Found), literalsOf(rows))
	if c.node.Rehearsing() && errcode.TableNotFound.Is(err) {
		return rows, nil
	}

	for i := 0; i < len(rows) && err == nil; i++ {
		if refusals[i] == nil {
			kept = append(kept, rows[i])
		} else {
			err = c.Converter.Reject(batch, connectors.Refusal{Row: rows[i].input, Column: c.sql.Key[0].Name, Err: refusals[i]})
		}
	}
	return kept, err
}

func (c *rowChanger) findStored(ctx context.Context, session connectors.Session, rows []keyedRow) (found, others []keyedRow, err error) {
	reader, able := session.(connectors.Reader)
	if !able {
		return nil, nil, components.ErrorIn("mode", errcode.ErrCannotRead)
	}

	counts, err := c.sql.CountStored(ctx, reader, c.sql.Dialect.OwnRows(c.Found), literalsOf(rows))
	if c.node.Rehearsing() && errcode.TableNotFound.Is(err) {
		c.node.Unchecked(fmt.Sprintf("the keys of %s, which an earlier stage would create", c.Name()))
		return rows, nil, nil
	}

	for i, row := range rows {
		row.stored = counts[i]
		if row.stored > 0 {
			found = append(found, row)
		} else {
			others = append(others, row)
		}
	}
	return found, others, err
}

func (c *rowChanger) takeMissing(batch *record.Batch, rows []keyedRow) error {
	if c.OnMissing == "filter" {
		c.Changed.Missing += int64(len(rows))
		c.node.Count(components.Filtered, len(rows))
		return nil
	}

	reason := errcode.NoSuchRow.Errorf("%s has no row with this key to %s", c.Name(), c.Mode)
	for _, row := range rows {
		if err := c.Converter.Reject(batch, connectors.Refusal{Row: row.input, Column: c.sql.Key[0].Name, Err: reason}); err != nil {
			return err
		}
	}
	return nil
}

func (c *rowChanger) deleteFound(ctx context.Context) error {
	if err := c.found.flush(); err != nil {
		return err
	}

	again := c.Converter.withReject(c.Converter.reject)
	again.keys = nil // they are in the log
	return c.eachList(ctx, c.found, again, c.send)
}

func (c *rowChanger) report() {
	node := builtinapi.Of(c.node)
	verb := c.Mode + "d"
	if node.Rehearsing() {
		verb = "that would be " + verb
	}

	node.LogAndReport(slog.LevelInfo, fmt.Sprintf("rows of %s %s: %d", c.Name(), verb, c.Changed.Stored))
	if c.Changed.Missing > 0 {
		node.LogAndReport(slog.LevelInfo, fmt.Sprintf("rows left out, since %s lacks their keys: %d", c.Name(), c.Changed.Missing))
	}
	if c.Mode == Delete && c.Changed.Stored > 0 {
		reportCascades(node, c.Found)
	}
}
