package table

import (
	"context"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/bykey"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file lets a Lookup fetch just the keys that it needs.

var _ builtinapi.KeyedSource = (*reader)(nil)

// keyedRead is a reader's state between two fetches.
type keyedRead struct {
	node    components.Node
	session connectors.Session // its own, once it has needed one
	rows    *rowEmitter
}

// columnOf returns the table's own description of a column, if there is a table.
func (r *reader) columnOf(field record.Field) connectors.Column {
	if r.table != nil {
		if at := connectors.SchemaOf(r.table.Columns).Index(field.Name); at >= 0 {
			return r.table.Columns[at]
		}
	}
	return connectors.Column{Field: field, Untyped: r.dialect.DecimalOrder != nil && field.Type.Kind == record.Text}
}

// CheckKey refuses the columns in which a database could miss a value that Lookup takes for equal.
func (r *reader) CheckKey(columns []int) error {
	if r.Watermark != "" {
		return errcode.InvalidProperty.Errorf("a source with a watermark cannot be asked for keys; fetch all")
	}

	for _, at := range columns {
		column := r.columnOf(r.schema[at])
		kind := r.schema[at].Type.Kind
		isInexact := slices.Contains([]record.Kind{record.Float, record.Boolean, record.JSON, record.Time, record.TimeTZ}, kind)
		if isInexact || column.Untyped || kind == record.Decimal && r.dialect.DecimalOrder != nil {
			return errcode.InvalidProperty.Errorf(
				"the database cannot be relied on to find each value of %s; match on another, or fetch all", column.Name)
		}
	}
	return nil
}

func (r *reader) IsFetchedByKey() bool {
	return builtinapi.Of(r.keyed.node).FeedsKeyFetcher() && r.buffered == nil
}

// canWaitForKeys is false if the rows could change while the stage runs. The lookup's result would then depend on the timing.
func (r *reader) canWaitForKeys(node components.Node) bool {
	host := builtinapi.Of(node)
	if !host.FeedsKeyFetcher() {
		return false
	}

	isStable := r.table != nil && !r.table.IsView && host.OtherWriterOf(r.Connection, r.table.Name) == ""
	if !isStable {
		node.Log(slog.LevelInfo, "reading every row, and not only the needed keys, since its own transaction may change them")
	}
	return isStable
}

func (r *reader) FetchKeys(ctx context.Context, columns []int, keys *record.Batch, use func(*record.Batch) error) error {
	sql := bykey.SQL{Dialect: r.dialect}
	for _, at := range columns {
		sql.Key = append(sql.Key, r.columnOf(r.schema[at]))
	}

	var list bykey.List
	for row := range keys.Len() {
		if canStore(sql.Key, keys, row) {
			list.Add(bykey.Row{Key: sql.KeyOf(func(part int) record.Value { return keys.Columns[part].Value(row) })})
		}
		if list.IsFull() || row == keys.Len()-1 && len(list.Rows) > 0 {
			if err := r.fetch(ctx, sql, list.Rows, use); err != nil {
				return err
			}
			list.Clear()
		}
	}

	return nil
}

// canStore keeps a value that no row can have out of the query, which it could make fail.
func canStore(columns []connectors.Column, keys *record.Batch, row int) bool {
	for i, column := range columns {
		if column.Check != nil && column.Type == keys.Schema[i].Type && column.Check(&keys.Columns[i], row) != nil {
			return false
		}
	}
	return true
}

func (r *reader) fetch(ctx context.Context, sql bykey.SQL, keys []bykey.Row, use func(*record.Batch) error) (err error) {
	k := &r.keyed
	if k.rows == nil {
		k.rows = newRowEmitter(k.node, &r.selection)
	}

	k.rows.emit = func(_ context.Context, batch *record.Batch) error {
		defer batch.Truncate(0)
		return use(batch)
	}
	read := func(session connectors.Session) error {
		refusals, err := sql.Refusals(ctx, session, "("+r.all+"\n) source", keys)
		var possible []bykey.Row
		for i := 0; i < len(keys) && err == nil; i++ {
			if refusals[i] == nil {
				possible = append(possible, keys[i])
			}
		}
		if len(possible) == 0 {
			return err
		}
		return k.rows.read(ctx, session, &r.selection, sql.Condition(possible))
	}

	if k.node.SharesTransaction(r.Connection) {
		return k.node.UseSession(ctx, r.Connection, read)
	}

	if k.session == nil {
		k.session, err = k.node.OpenSession(ctx, r.Connection, true)
		if err != nil {
			return err
		}
	}
	return read(k.session)
}

func (k *keyedRead) close() {
	if k.session != nil {
		_ = k.session.Close() // it has only read
	}
}
