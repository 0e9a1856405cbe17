package tablewriter

import (
	"context"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/sqltext"
)

// This file keeps runs that write one table at the same time from mixing their work.

// TableWrite tells the engine what the step does to its table.
func (d *Destination) TableWrite() components.TableWrite {
	write := components.TableWrite{
		Connection: d.Connection, Table: d.Name(), Found: d.Found, Empties: d.Mode == Replace, OnlyNewRows: d.OnlyNewRows,
	}
	if d.GoesByKey() {
		write.Key = append([]string{}, d.upsertKey()...)
	}
	return write
}

// TableWrite also counts SQL that empties the table before the load.
func (w *Writer) TableWrite() components.TableWrite {
	write := w.Destination.TableWrite()
	write.Empties = write.Empties || sqltext.Empties(w.PreSQL, w.Name())
	if w.Mode == Sync && !w.isScoped() {
		// Like replace, it leaves only its own rows. It refuses a watermark itself, with the advice that suits it.
		write.Empties = true
		write.OnlyNewRows = true
	}

	write.Syncs = w.Mode == Sync
	write.SQLBefore = w.PreSQL
	write.SQLAfter = w.PostSQL
	return write
}

// Lock treats such SQL as it does replace.
func (w *Writer) Lock(ctx context.Context, node components.Node) error {
	if !w.needsLock() && !sqltext.Empties(w.PreSQL, w.Name()) {
		return nil
	}

	return node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		if w.mayAlter && w.LockBlocksAlter(session) {
			return nil // applyMode takes it
		}
		return w.LockTable(ctx, node, session)
	})
}

// LockBlocksAlter tells whether a change that the properties allow would wait for the load's own lock on the table.
func (d *Destination) LockBlocksAlter(session connectors.Session) bool {
	return !session.Dialect().LocksByName && d.AltersOutsideTransaction(session)
}

func (d *Destination) needsLock() bool { return d.overwrites() || d.Found == nil && d.Create }

// overwrites tells the modes whose result depends on the order of two loads.
func (d *Destination) overwrites() bool { return d.Mode == Replace || d.TakesKey() }

// Lock waits for other runs that overwrite the table, or are creating it.
func (d *Destination) Lock(ctx context.Context, node components.Node) error {
	if !d.needsLock() {
		return nil
	}
	return node.UseSession(ctx, d.Connection, func(session connectors.Session) error { return d.LockTable(ctx, node, session) })
}

// LockTable takes the table's lock, if the database has one for a table that may be missing.
func (d *Destination) LockTable(ctx context.Context, node components.Node, session connectors.Session) error {
	switch {
	case d.Found != nil:
		return builtinapi.Of(node).LockTable(ctx, d.Connection, session, d.Found.Name)
	case session.Dialect().LocksByName:
		return builtinapi.Of(node).LockTable(ctx, d.Connection, session, d.Name())
	}
	return nil
}

// afterFailedCreate goes on if another program has just created the table.
func (d *Destination) afterFailedCreate(ctx context.Context, node components.Node, session connectors.Session, cause error) error {
	if !errcode.SQLFailed.Is(cause) || node.Rehearsing() || session.Dialect().Lock == nil {
		return d.notCreated(cause)
	}

	other, err := node.OpenSession(ctx, d.Connection, true) // the failure may have ended this one's transaction
	if err != nil {
		return d.notCreated(cause)
	}
	defer other.Close()

	found, err := other.Describe(ctx, d.Name())
	if err != nil || found == nil || d.Found != nil {
		return d.notCreated(cause)
	}
	if !session.Dialect().DDLCommits {
		return errcode.Deadlock.Errorf("another load created %s at the same moment: %v", d.Name(), cause)
	}

	d.Found = found
	return nil
}
