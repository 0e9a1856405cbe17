package table

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
	"stevedore/internal/sqltext"
)

var writeSpec = components.Spec{
	Type: "table.write", Title: "Write table", Summary: "Load rows into a database", Icon: "table-out",
	Category: components.Targets, Role: components.Target, Caption: "table",
	Help: "Loads a table in one transaction, matching columns by name. A value that the table would refuse, round or cut makes its row error data, " +
		"and so does a broken key or constraint.",
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		connectionProperty, schemaProperty,
		{Name: "table", Label: "Table", Kind: components.TableName, Required: true, Variables: true},
		{
			Name: "mode", Label: "Mode", Kind: components.Choice, Variables: true, Choices: []string{"append", "replace", "upsert"}, Default: "append",
			Help: "replace deletes the old rows in the same transaction. upsert updates the row that has the same key.",
		},
		{Name: "create", Label: "Create the table if it is missing", Kind: components.Boolean, Variables: true, Default: "false"},
		{Name: "key", Label: "Key", Kind: components.InputColumns, Variables: true, Help: "The columns that upsert goes by. They are the primary key of a table that is created."},
		{
			Name: "columns", Label: "Table columns", Group: "Advanced", Kind: components.Names, Variables: true,
			Help: "The columns to fill, or * for all. They take the input columns of the same names if there are such, and otherwise the input's columns in order.",
		},
		{Name: "by_position", Label: "Fill them in order, whatever the names", Group: "Advanced", Kind: components.Boolean, Variables: true, Default: "false"},
		{Name: "allow_empty", Label: "Let replace empty the table", Group: "Advanced", Kind: components.Boolean, Variables: true, Default: "false"},
		{Name: "pre_sql", Label: "SQL before the load", Group: "Advanced", Kind: components.SQL, Variables: true, Help: "It runs in the load's transaction."},
		{Name: "post_sql", Label: "SQL after the load", Group: "Advanced", Kind: components.SQL, Variables: true, Help: "It runs before the commit."},
	},
	Variables: []components.Variable{{Name: "insert_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true, Help: "The rows that it inserted or updated."}},
	New:       func() components.Step { return &writer{} },
}

type writer struct {
	location
	Mode       string   `json:"mode"`
	Create     bool     `json:"create"`
	Key        []string `json:"key"`
	Columns    []string `json:"columns"`
	ByPosition bool     `json:"by_position"`
	AllowEmpty bool     `json:"allow_empty"`
	PreSQL     string   `json:"pre_sql"`
	PostSQL    string   `json:"post_sql"`

	table   *connectors.Table // nil while it does not exist
	fitting *fitting
	loader  connectors.Loader
	source  *reader // whose rows the database moves by itself, if any
	written int64
}

func (w *writer) Wish(ctx context.Context, node components.Node) ([]connectors.Column, error) {
	err := node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		w.table, err = session.Describe(ctx, w.name())
		return err
	})
	if err != nil || w.table == nil || w.ByPosition {
		return nil, err
	}
	return w.chosenColumns(w.table)
}

func (w *writer) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	input := node.Input("in").Schema()
	switch {
	case w.Mode == "upsert" && len(w.Key) == 0:
		return nil, faultIn("key", message.InvalidProperty.Errorf("upsert needs a key: the columns that identify a row"))
	case w.table == nil && w.Create:
		return input, node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
			_, err := w.definition(session.Dialect(), input)
			return err
		})
	case w.PreSQL != "": // it may create or alter the table
		return input, nil
	}
	fitting, err := w.fit(input)
	if err == nil {
		w.planPushdown(node, fitting)
	}
	return input, err
}

func (w *writer) Start(ctx context.Context, node components.Node) error {
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		if err := w.findOrCreate(ctx, node, session); err != nil {
			return err
		}
		if w.PreSQL != "" {
			if _, err := sqltext.Run(ctx, session, w.PreSQL, node.Variable); err != nil {
				return faultIn("pre_sql", err)
			}
			if err := w.findOrCreate(ctx, node, session); err != nil {
				return err
			}
		}
		if w.fitting, err = w.fit(node.Input("in").Schema()); err != nil {
			return err
		}
		if w.Mode == "replace" {
			if err := w.empty(ctx, node, session); err != nil {
				return err
			}
		}
		w.loader, err = session.NewLoader(ctx, connectors.Load{Table: w.table, Columns: w.fitting.columns, Key: w.fitting.key, Alone: node.WritesAlone() && w.PostSQL == ""})
		return err
	})
}

func (w *writer) findOrCreate(ctx context.Context, node components.Node, session connectors.Session) (err error) {
	if w.table, err = session.Describe(ctx, w.name()); w.table != nil || err != nil || !w.Create {
		return err
	}
	statement, err := w.definition(session.Dialect(), node.Input("in").Schema())
	if err != nil {
		return err
	}
	if _, err := session.Exec(ctx, statement); err != nil {
		return fmt.Errorf("cannot create %s: %w", w.name(), err)
	}
	node.Log(slog.LevelInfo, statement)
	w.table, err = session.Describe(ctx, w.name())
	return err
}

// empty uses DELETE, under which readers see the old rows until the commit. TRUNCATE would lock them out, and on some servers commit.
func (w *writer) empty(ctx context.Context, node components.Node, session connectors.Session) error {
	for _, child := range w.table.Cascades {
		result, err := session.Exec(ctx, "SELECT 1 FROM "+session.Dialect().QuoteTable(child)+" LIMIT 1")
		if err != nil {
			return err
		}
		if result.Rows > 0 {
			return message.SQLFailed.Errorf("replace would also delete or change rows of %s, through its ON DELETE rule; use upsert, or delete the rows in pre_sql and append", child)
		}
	}
	result, err := session.Exec(ctx, "DELETE FROM "+session.Dialect().QuoteTable(w.table.Name))
	if result.Rows > 0 {
		node.Log(slog.LevelInfo, fmt.Sprintf("old rows to be replaced: %d", result.Rows))
	}
	return err
}

func (w *writer) Run(ctx context.Context, node components.Node) error {
	if w.source != nil {
		return w.pushDown(ctx, node)
	}
	return node.Input("in").Each(ctx, func(batch *record.Batch) error {
		fitted, err := w.fitting.apply(node, batch)
		if err != nil || fitted.Len() == 0 {
			return err
		}
		return node.UseSession(ctx, w.Connection, func(connectors.Session) error {
			count, err := w.loader.Load(ctx, fitted, func(refusal connectors.Refusal) error {
				return node.RejectRow(batch, refusal.Row, w.fitting.inputName(batch.Schema, refusal.Column), refusal.Err)
			})
			w.written += count
			node.Count(components.Written, int(count))
			return err
		})
	})
}

func (w *writer) Finish(ctx context.Context, node components.Node) error {
	if w.Mode == "replace" && w.written == 0 && !w.AllowEmpty {
		return message.EmptyInput.Errorf("no row was loaded, so replace would have emptied %s; turn on allow_empty if that is intended", w.name())
	}
	if strings.TrimSpace(w.PostSQL) == "" {
		return nil
	}
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		if _, err := sqltext.Run(ctx, session, w.PostSQL, node.Variable); err != nil {
			return faultIn("post_sql", err)
		}
		return nil
	})
}
