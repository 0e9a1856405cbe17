package table

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors/record"
)

var writeSpec = components.Spec{
	Type: "table.write", Title: "Write table", Summary: "Load rows into a database", Icon: "table-out",
	Category: components.Targets, Role: components.Target, Caption: "table",
	Keywords: []string{
		"upsert", "merge", "insert", "update", "append", "replace", "truncate", "table output", "bulk load", "database",
		"sync", "mirror", "delete", "schema drift",
	},
	Help: "Loads a table in one transaction, matching columns by name. " +
		"A value that the table would refuse, round or cut makes its row error data, " +
		"and so does a broken key or constraint.",
	Inputs: []components.Port{{Name: "in", Label: "Rows"}},
	Properties: []components.Property{
		tablewriter.ConnectionProperty, tablewriter.SchemaProperty,
		tablewriter.TableProperty,
		{
			Name: "mode", Label: "Mode", Kind: components.Choice, Variables: true,
			Choices: []string{"append", "insert", "replace", "upsert", "sync", "update", "delete"}, Default: "append",
			ChoiceLabels: map[string]string{
				"append": "Add to its rows", "insert": "Add to its rows", "replace": "Replace its rows", "upsert": "Update or add (upsert)",
				"sync": "Make it equal (sync)", "update": "Only update its rows", "delete": "Delete the rows with these keys",
			},
			Help: "Replacing deletes the old rows in the same transaction. An upsert updates the row that has the same key. " +
				"A sync also deletes the rows that the input lacks, and writes only what differs.",
		},
		{
			Name: "create", Label: "Create the table if it is missing", Kind: components.Boolean, Variables: true, Default: "false",
			Help: "It gets the names and types of the input's columns.",
		},
		{
			Name: "key", Label: "Key", Kind: components.InputColumns, Variables: true,
			Help: "The columns by which a row finds the stored one; empty is the table's primary key, and * has sync compare whole rows. " +
				"They are the primary key of a table that is created.",
		},
		{
			Name: "scope", Label: "Sync only the rows where", Kind: components.SQL, Variables: true, Applies: forModes(tablewriter.Sync),
			Help: "For an input that stands for a part of the table, such as: region = 'north'. No other row is deleted.",
		},
		{
			Name: "on_missing", Label: "A key that the table lacks", Kind: components.Choice, Variables: true,
			Choices: []string{"reject", "filter"}, Default: "reject", Applies: forModes(tablewriter.Update, tablewriter.Delete),
			ChoiceLabels: map[string]string{"reject": "Reject the row", "filter": "Drop the row"},
			Help:         "For update and delete. A dropped row is counted as filtered.",
		},
		tablewriter.OnNewColumnProperty, tablewriter.OnWiderProperty,
		{
			Name: "columns", Label: "Table columns", Group: "Advanced", Kind: components.Names, Variables: true,
			Help: "The columns to fill, or * for all. They take the input columns of the same names if there are such, " +
				"and otherwise the input's columns in order.",
		},
		{
			Name: "by_position", Label: "Fill them in order, whatever the names", Group: "Advanced", Kind: components.Boolean,
			Variables: true, Default: "false",
			Help: "The first input column fills the first table column, and so on.",
		},
		{
			Name: "allow_empty", Label: "Let the load empty the table", Group: "Advanced", Kind: components.Boolean,
			Variables: true, Default: "false",
			Help: "Otherwise a load that replaces or syncs the rows fails if it has none to load.",
		},
		tablewriter.OnlyNewRowsProperty,
		{
			Name: "pre_sql", Label: "SQL before the load", Group: "Advanced", Kind: components.SQL, Variables: true,
			Help: "It runs in the load's transaction.",
		},
		{
			Name: "post_sql", Label: "SQL after the load", Group: "Advanced", Kind: components.SQL, Variables: true,
			Help: "It runs before the commit.",
		},
		{
			Name: "batch_size", Label: "Rows in one INSERT", Group: "Advanced", Kind: components.Integer, Variables: true,
			Default: "2048", Min: 1,
			Help: "For a database that is loaded by INSERT. It is lowered to fit the server's limits.",
		},
		tablewriter.TransferStoreProperty, tablewriter.KeepSequencesProperty,
		{
			Name: "explicit_ids", Label: "Load the identity column too", Group: "Advanced", Kind: components.Boolean,
			Variables: true, Default: "false",
			Help: "For Redshift, which otherwise numbers the rows itself.",
		},
		{
			Name: "text_length", Label: "Length of new text columns", Group: "Advanced", Kind: components.Integer, Variables: true,
			Default: "0",
			Help: "In characters, for the texts of no stated length in a table that is created. " +
				"0 is the most that the database's ordinary text type holds.",
		},
		{
			Name: "dist_key", Label: "Distribution key", Group: "Advanced", Kind: components.Text, Variables: true,
			Help: "For Redshift: the DISTKEY column of a table that is created.",
		},
		{
			Name: "sort_key", Label: "Sort key", Group: "Advanced", Kind: components.InputColumns, Variables: true,
			Help: "For Redshift: the SORTKEY columns of a table that is created.",
		},
		{
			Name: "verify", Label: "Read back counts and sums", Group: "Advanced", Kind: components.Boolean, Variables: true,
			Default: "false",
			Help: "Before the commit, checks that the table has gained just the rows that were sent, " +
				"and the sums of their integers and decimals. It reads the whole table twice. A sync compares every row again.",
		},
	},
	Variables: []components.Variable{
		{Name: "insert_count", Type: record.Type{Kind: record.Integer}, CountsLoaded: true, Help: "The input rows that it wrote."},
		{
			Name: "added_count", Type: record.Type{Kind: record.Integer},
			Help: "Those of them that were new. After an upsert it is NULL unless the database tells.",
		},
		{Name: "updated_count", Type: record.Type{Kind: record.Integer}, Help: "The stored rows that it updated."},
		{Name: "deleted_count", Type: record.Type{Kind: record.Integer}, Help: "The stored rows that a sync or a delete deleted."},
		{Name: "unchanged_count", Type: record.Type{Kind: record.Integer}, Help: "The rows that a sync found equal, and did not write."},
		{Name: "ignored_column_count", Type: record.Type{Kind: record.Integer}, Help: "The input's columns that it left out as new."},
	},
	New: func() components.Step { return &writer{} },
}

// forModes is the Applies of a property that only some modes have. A mode that is computed may be any of them.
func forModes(modes ...string) func(map[string]json.RawMessage) bool {
	return func(properties map[string]json.RawMessage) bool {
		var mode string
		isComputed := properties["mode"] != nil && (json.Unmarshal(properties["mode"], &mode) != nil || strings.Contains(mode, "${"))
		return isComputed || slices.Contains(modes, mode)
	}
}

// writer is the common one, which may leave the moving of rows to the database.
type writer struct {
	tablewriter.Writer
	source *selection // whose rows the database moves by itself, if any
}

func (w *writer) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	schema, err := w.Writer.Prepare(ctx, node)
	if err == nil && w.Converter != nil && !w.MayAlter() {
		w.planPushdown(node)
	}
	return schema, err
}

func (w *writer) Run(ctx context.Context, node components.Node) error {
	if w.source != nil {
		w.ReportUnfilledColumns(node, w.Converter)
		w.Inserted = &w.Written
		return w.pushDown(ctx, node)
	}
	return w.Writer.Run(ctx, node)
}

func (w *writer) Finish(ctx context.Context, node components.Node) error {
	if err := w.Writer.Finish(ctx, node); err != nil {
		return err
	}

	node.SetVariable("ignored_column_count", record.IntValue(int64(w.Converter.IgnoredColumns())))
	if synced := w.Synced; synced != nil {
		node.SetVariable("added_count", record.IntValue(synced.Added))
		node.SetVariable("updated_count", record.IntValue(synced.Updated))
		node.SetVariable("deleted_count", record.IntValue(synced.Deleted))
		node.SetVariable("unchanged_count", record.IntValue(synced.Unchanged))
	}

	if w.Changed != nil {
		counts := map[string]int64{w.Mode: w.Changed.Stored}
		node.SetVariable("added_count", record.IntValue(0))
		node.SetVariable("updated_count", record.IntValue(counts[tablewriter.Update]))
		node.SetVariable("deleted_count", record.IntValue(counts[tablewriter.Delete]))
	}

	if w.Inserted == nil {
		return nil
	}
	node.SetVariable("added_count", record.IntValue(*w.Inserted))
	node.SetVariable("updated_count", record.IntValue(w.Written-*w.Inserted))
	return nil
}
