package table

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
)

// planPushdown takes over from a Read table whose every row is sure to arrive unchanged.
func (w *writer) planPushdown(node components.Node, f *tablewriter.Fitting) {
	source, _ := node.Input("in").(builtinapi.Input).SoleSender().(*reader)
	if source == nil || !source.Pushdown || source.Connection != w.Connection || source.table == nil || !w.Found.Unconstrained || w.Mode == "upsert" ||
		w.Verify || source.Watermark != "" {
		return
	}
	// The DELETE comes first, so the source must not depend on the target. Nor may another node change it first.
	if w.Mode == "replace" && (source.table.IsView || source.Where != "" || source.table.Name == w.Found.Name) || !node.WritesAlone() {
		return
	}
	for i, column := range f.Columns {
		at := slices.IndexFunc(source.table.Columns, func(c connectors.Column) bool { return c.Name == source.schema[f.Sources[i]].Name })
		if at < 0 || source.table.Columns[at].Native != column.Native || column.NotNull && (!source.table.Columns[at].NotNull || column.HasDefault) {
			return
		}
	}
	w.source, source.pushedDown = source, true
}

func (w *writer) pushDown(ctx context.Context, node components.Node) error {
	dialect := w.source.dialect
	selected := make([]string, len(w.Fitting.Sources))
	for i, source := range w.Fitting.Sources {
		selected[i] = w.source.schema[source].Name
	}
	statement := fmt.Sprintf("INSERT INTO %s (%s) %s", dialect.QuoteTable(w.Found.Name),
		dialect.QuoteAll(connectors.SchemaOf(w.Fitting.Columns).Names()), w.source.selecting(dialect.QuoteAll(selected), ""))
	node.Log(slog.LevelInfo, "pushed down: the database moves the rows itself, with one INSERT ... SELECT")
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		result, err := session.Exec(ctx, statement)
		w.Written = result.Rows
		node.Input("in").(builtinapi.Input).CountBypassed(result.Rows)
		node.Count(components.Written, int(result.Rows))
		return err
	})
}
