package tablewriter

import (
	"context"
	"fmt"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/usersql"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// The modes besides appending.
const (
	Replace = "replace"
	Upsert  = "upsert"
	Sync    = "sync"
	Update  = "update"
	Delete  = "delete"
)

// Writer is the step that fills a table in its stage's transaction.
type Writer struct {
	Destination
	AllowEmpty    bool   `json:"allow_empty"`
	Scope         string `json:"scope"`      // an SQL condition for the stored rows that a sync's input stands for
	OnMissing     string `json:"on_missing"` // "filter" drops the rows that an update or a delete finds no match for
	PreSQL        string `json:"pre_sql"`
	PostSQL       string `json:"post_sql"`
	BatchSize     int    `json:"batch_size"`
	TransferStore string `json:"s3_connection"`
	Verify        bool   `json:"verify"`
	Inserts       bool   `json:"-"` // it loads by INSERT, even where the database has a bulk path

	Converter *Converter    `json:"-"` // nil until the table is known
	Written   int64         `json:"-"`
	Inserted  *int64        `json:"-"` // those of them that were new, if that is known
	Synced    *SyncCounts   `json:"-"` // nil unless it has synced
	Changed   *ChangeCounts `json:"-"` // nil unless it has updated or deleted

	mayAlter  bool          // as far as Prepare can tell
	fitter    *columnFitter // nil unless columns may be widened
	held      *heldRows     // the input, if it had to be read before the table was ready
	pretended []string      // the columns that a rehearsal has not really added
	rejected  *rejectedKeys // nil unless it syncs
}

// Prepare checks what it can before the table is created, or changed by SQL.
func (w *Writer) Prepare(ctx context.Context, node components.Node) (_ record.Schema, err error) {
	if node.Replaying() {
		w.PreSQL = ""
		w.PostSQL = ""
		w.Create = false
	}

	if err := w.prepareSync(node); err != nil {
		return nil, err
	}

	if err := w.prepareChange(); err != nil {
		return nil, err
	}

	input := node.Input("in").Schema()
	switch {
	case (w.Mode == Upsert || w.Mode == Sync) && len(w.Key) == 0 && w.Found == nil && w.Create:
		return nil, w.errNoKey("a key for the table that it creates: the columns that identify a row")
	case w.Mode == Upsert && w.Verify:
		return nil, components.InvalidPropertyf("verify", "cannot go with upsert, whose sums depend on the rows that it overwrites")
	case w.Found == nil && builtinapi.Of(node).MayDefine(w.Table):
		return input, nil
	case w.PreSQL != "" && (w.Found != nil || !w.Create): // it may create or alter the table
		w.mayAlter = true
		return input, nil
	case w.Found != nil:
		return input, w.checkWithDrift(ctx, node)
	}

	w.Converter, err = w.Check(ctx, node)
	return input, err
}

// Start readies the table for the rows of the inlet "in".
func (w *Writer) Start(ctx context.Context, node components.Node) error {
	return w.ReadyTable(ctx, node, InputOf(node))
}

// ReadyTable is Start for rows that come from elsewhere. It creates, alters, locks and empties the table, as the properties ask.
func (w *Writer) ReadyTable(ctx context.Context, node components.Node, in Input) error {
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		if w.TransferStore != "" && !session.Dialect().LoadsFromStore {
			return components.InvalidPropertyf("s3_connection", "this database cannot fetch rows from S3; leave it empty")
		}
		if err := w.findTable(ctx, node, session, in.NewColumns); err != nil {
			return err
		}
		if w.Found != nil {
			if err := w.addColumns(ctx, node, session, in.NewColumns); err != nil {
				return err
			}
		}

		w.Converter, err = w.NewConverter(in.Rows.Schema(), in.Reject)
		if err != nil {
			return err
		}

		if w.Mode == Sync {
			w.rejected.start(node, w.Converter, in.Rows.Schema())
		}

		w.fitter = w.newFitter(session, in.Rows.Schema())
		if w.fitter.needsValues() {
			return nil
		}

		return w.widenAndApplyMode(ctx, node, session)
	})
}

// widenAndApplyMode is the part of ReadyTable that needs the columns' final types.
func (w *Writer) widenAndApplyMode(ctx context.Context, node components.Node, session connectors.Session) (err error) {
	if err := w.widenColumns(ctx, node, session); err != nil {
		return err
	}
	if err := w.applyMode(ctx, node, session); err != nil {
		return err
	}
	if w.Verify && w.Mode != Sync && !node.Rehearsing() {
		w.Converter.expected, err = w.readTotals(ctx, session)
	}
	return err
}

// findTable also runs the SQL before the load, which may create or alter the table.
// A rehearsal runs no such SQL, and so goes on with a table that it only pretends to have.
func (w *Writer) findTable(ctx context.Context, node components.Node, session connectors.Session, columns record.Schema) error {
	if err := w.FindOrCreate(ctx, node, session, columns); err != nil {
		return err
	}

	if w.Found == nil && builtinapi.Of(node).MayDefine(w.Table) {
		node.Unchecked(fmt.Sprintf("the table %s, which earlier SQL would create", w.Name()))
		if err := w.pretendCreate(ctx, session, columns); err != nil {
			return err
		}
	}

	if w.PreSQL == "" {
		return nil
	}

	if _, err := usersql.Run(ctx, node, session, w.PreSQL); err != nil {
		return components.ErrorIn("pre_sql", err)
	}
	if err := w.FindOrCreate(ctx, node, session, columns); err != nil {
		return err
	}

	if w.Found == nil && node.Rehearsing() {
		node.Unchecked(fmt.Sprintf("the table %s, which only its SQL could create", w.Name()))
		return w.pretendCreate(ctx, session, columns)
	}

	return nil
}

// applyMode does what the modes that overwrite rows need before the first row.
func (w *Writer) applyMode(ctx context.Context, node components.Node, session connectors.Session) error {
	if !w.overwrites() {
		return nil
	}
	// The lock is taken again, since the table may be new, or its SQL may have committed.
	if err := w.LockTable(ctx, node, session); err != nil {
		return err
	}

	switch {
	case w.Mode == Upsert, w.changesRows():
		return w.trackKeys(ctx, node, session)
	case w.Mode == Sync, node.Replaying():
		return nil
	}

	return w.deleteOldRows(ctx, node, session)
}

// Run loads the rows of the inlet "in".
func (w *Writer) Run(ctx context.Context, node components.Node) error {
	return w.Load(ctx, node, InputOf(node))
}

// Load is Run for the input that ReadyTable was given.
func (w *Writer) Load(ctx context.Context, node components.Node, in Input) (err error) {
	if err := w.WidenForValues(ctx, node, in); err != nil {
		return err
	}
	if w.held != nil {
		in.Rows = w.held
	}
	if w.Mode == Sync {
		return w.sync(ctx, node, in)
	}
	if w.changesRows() {
		return w.change(ctx, node, in)
	}

	loader, err := w.newLoader(ctx, node, in, w.Converter)
	if err != nil {
		return err
	}

	countInserts, err := w.newInsertCounter(ctx, node, in, loader)
	if err != nil {
		return err
	}

	w.Written, err = w.Send(ctx, node, in.Rows, w.Converter, loader)
	if err != nil {
		return err
	}

	w.reportIgnored(node)
	return w.noteInserts(node, countInserts)
}

func (w *Writer) newLoader(ctx context.Context, node components.Node, in Input, c *Converter) (loader connectors.Loader, err error) {
	load := connectors.Load{
		Table: w.Found, Columns: c.Columns, Key: c.Key, BatchSize: w.BatchSize, Inserts: w.Inserts,
		SoleWriter: in.WritesAlone && w.PostSQL == "", Log: node.Log,
		Replaces: w.Mode == Replace, KeepSequences: w.KeepSequences,
	}
	if w.TransferStore != "" && !w.Inserts {
		load.TransferStore, err = node.OpenStore(ctx, w.TransferStore, "")
		if err != nil {
			return nil, components.ErrorIn("s3_connection", err)
		}
	}

	err = node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		loader, err = session.NewLoader(ctx, load)
		return err
	})
	return loader, err
}

// Finish makes the last checks, and runs the SQL that comes after the load.
func (w *Writer) Finish(ctx context.Context, node components.Node) error {
	hasEmptied := w.Mode == Replace && w.Written == 0 && !node.Replaying()
	if hasEmptied && !w.AllowEmpty && !w.OnlyNewRows {
		return errcode.EmptyInput.Errorf("no row was loaded, so replace would have emptied %s; turn on allow_empty if that is intended",
			w.Name())
	}

	return node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		if err := w.verify(ctx, node, session); err != nil {
			return err
		}
		if strings.TrimSpace(w.PostSQL) == "" {
			return nil
		}
		if _, err := usersql.Run(ctx, node, session, w.PostSQL); err != nil {
			return components.ErrorIn("post_sql", err)
		}
		return nil
	})
}
