package tablewriter

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"

	"stevedore/components"
	"stevedore/connectors"
)

// This file tells an upsert's inserts from its updates.

// insertCounter returns the number of new rows, once they are sent. It is nil if that cannot be known.
type insertCounter func() (int64, error)

// newInsertCounter is called before any row is sent.
func (w *Writer) newInsertCounter(ctx context.Context, node components.Node, in Input, loader connectors.Loader) (insertCounter, error) {
	if w.Mode != Upsert {
		return func() (int64, error) { return w.Written, nil }, nil
	}
	if counter, ok := loader.(connectors.InsertCounter); ok {
		return func() (int64, error) { return counter.Inserted(), nil }, nil
	}

	// The table's growth tells, where nothing else can change it meanwhile.
	isAlone := false
	err := node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		isAlone = session.Dialect().Lock == nil && in.WritesAlone && !node.Rehearsing()
		return nil
	})
	if err != nil || !isAlone {
		return nil, err
	}

	before, err := w.countRows(ctx, node)
	return func() (int64, error) {
		after, err := w.countRows(ctx, node)
		return after - before, err
	}, err
}

func (w *Writer) countRows(ctx context.Context, node components.Node) (count int64, err error) {
	err = node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		result, err := session.Exec(ctx, "SELECT count(*) FROM "+session.Dialect().QuoteTable(w.Found.Name))
		if err != nil {
			return err
		}
		count, err = strconv.ParseInt(result.First.Text, 10, 64)
		return err
	})
	return count, err
}

func (w *Writer) noteInserts(node components.Node, count insertCounter) error {
	if count == nil {
		return nil
	}
	inserted, err := count()
	if err != nil {
		return err
	}
	w.Inserted = &inserted
	if w.Mode == Upsert {
		node.Log(slog.LevelInfo, fmt.Sprintf("rows inserted: %d, updated: %d", inserted, w.Written-inserted))
	}
	return nil
}
