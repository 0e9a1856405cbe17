package table

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/target"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

var writeSpec = components.Spec{
	Type: "table.write", Title: "Write table", Summary: "Load rows into a database", Icon: "table-out",
	Category: components.Targets, Role: components.Target, Caption: "table",
	Help: "Loads a table in one transaction, matching columns by name. A value that the table would refuse, round or cut makes its row error data, " +
		"and so does a broken key or constraint.",
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		target.ConnectionProperty, target.SchemaProperty,
		target.TableProperty,
		{
			Name: "mode", Label: "Mode", Kind: components.Choice, Variables: true, Choices: []string{"append", "insert", "replace", "upsert"}, Default: "append",
			Help: "insert is the same as append. replace deletes the old rows in the same transaction. upsert updates the row that has the same key.",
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
		{
			Name: "batch_size", Label: "Rows in one INSERT", Group: "Advanced", Kind: components.Integer, Variables: true, Default: "2048", Min: 1,
			Help: "For a database that is loaded by INSERT. It is lowered to fit the server's limits.",
		},
		{
			Name: "s3_connection", Label: "Stage through S3", Group: "Advanced", Kind: components.Connection, Choices: []string{"s3"}, Variables: true,
			Help: "For Redshift: the rows go to this connection's bucket as compressed files, and are loaded by one COPY.",
		},
	},
	Variables: []components.Variable{{Name: "insert_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true, Help: "The rows that it inserted or updated."}},
	New:       func() components.Step { return &writer{} },
}

type writer struct {
	target.Destination
	AllowEmpty bool   `json:"allow_empty"`
	PreSQL     string `json:"pre_sql"`
	PostSQL    string `json:"post_sql"`
	BatchSize  int    `json:"batch_size"`
	Staging    string `json:"s3_connection"`

	fitting *target.Fitting
	source  *reader // whose rows the database moves by itself, if any
	written int64
}

func (w *writer) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	input := node.Input("in").Schema()
	switch {
	case w.Mode == "upsert" && len(w.Key) == 0:
		return nil, target.FaultIn("key", message.InvalidProperty.Errorf("upsert needs a key: the columns that identify a row"))
	case w.PreSQL != "" && (w.Found != nil || !w.Create): // it may create or alter the table
		return input, nil
	}
	fitting, err := w.Check(ctx, node)
	if err == nil && fitting != nil {
		w.planPushdown(node, fitting)
	}
	return input, err
}

func (w *writer) Start(ctx context.Context, node components.Node) error {
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		if w.Staging != "" && !session.Dialect().Stages {
			return target.FaultIn("s3_connection", message.InvalidProperty.Errorf("this database cannot fetch rows from S3; leave it empty"))
		}
		if err := w.FindOrCreate(ctx, node, session); err != nil {
			return err
		}
		if w.PreSQL != "" {
			if _, err := target.RunSQL(ctx, node, session, w.PreSQL); err != nil {
				return target.FaultIn("pre_sql", err)
			}
			if err := w.FindOrCreate(ctx, node, session); err != nil {
				return err
			}
		}
		if w.fitting, err = w.Fit(node.Input("in").Schema()); err != nil || w.Mode != "replace" {
			return err
		}
		return w.empty(ctx, node, session)
	})
}

// empty uses DELETE, under which readers see the old rows until the commit. TRUNCATE would lock them out, and on some servers commit.
func (w *writer) empty(ctx context.Context, node components.Node, session connectors.Session) error {
	for _, child := range w.Found.Cascades {
		result, err := session.Exec(ctx, "SELECT 1 FROM "+session.Dialect().QuoteTable(child)+" "+limitClause(session.Dialect(), "1"))
		if err != nil {
			return err
		}
		if result.Rows > 0 {
			return message.SQLFailed.Errorf("replace would also delete or change rows of %s, through its ON DELETE rule; use upsert, or delete the rows in pre_sql and append", child)
		}
	}
	result, err := session.Exec(ctx, "DELETE FROM "+session.Dialect().QuoteTable(w.Found.Name))
	if result.Rows > 0 {
		node.Log(slog.LevelInfo, fmt.Sprintf("old rows to be replaced: %d", result.Rows))
	}
	return err
}

func (w *writer) Run(ctx context.Context, node components.Node) (err error) {
	if w.source != nil {
		return w.pushDown(ctx, node)
	}
	load := connectors.Load{
		Table: w.Found, Columns: w.fitting.Columns, Key: w.fitting.Key, BatchSize: w.BatchSize,
		Alone: node.WritesAlone() && w.PostSQL == "", Log: node.Log,
	}
	if w.Staging != "" {
		if load.Staging, err = node.OpenStore(ctx, w.Staging, ""); err != nil {
			return target.FaultIn("s3_connection", err)
		}
	}
	var loader connectors.Loader
	err = node.UseSession(ctx, w.Connection, func(session connectors.Session) (err error) {
		loader, err = session.NewLoader(ctx, load)
		return err
	})
	if err == nil {
		w.written, err = w.Send(ctx, node, w.fitting, loader)
	}
	return err
}

func (w *writer) Finish(ctx context.Context, node components.Node) error {
	if w.Mode == "replace" && w.written == 0 && !w.AllowEmpty {
		return message.EmptyInput.Errorf("no row was loaded, so replace would have emptied %s; turn on allow_empty if that is intended", w.Name())
	}
	if strings.TrimSpace(w.PostSQL) == "" {
		return nil
	}
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		if _, err := target.RunSQL(ctx, node, session, w.PostSQL); err != nil {
			return target.FaultIn("post_sql", err)
		}
		return nil
	})
}
