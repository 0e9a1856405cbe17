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

// pushdownSource is a source whose rows a database may be able to select by itself, for an INSERT ... SELECT.
type pushdownSource interface {
	// offerPushdown returns nil unless it reads a table through this connection, and allows that.
	offerPushdown(connection string) *pushdownOffer
	// acceptPushdown has it read nothing.
	acceptPushdown()
}

type pushdownOffer struct {
	*selection
	hasWhere bool
}

func (r *reader) offerPushdown(connection string) *pushdownOffer {
	if !r.Pushdown || r.Connection != connection || r.table == nil || r.Watermark != "" {
		return nil
	}
	return &pushdownOffer{selection: &r.selection, hasWhere: r.Where != ""}
}

func (r *reader) acceptPushdown() { r.pushedDown = true }

// planPushdown takes over from a Read table whose every row is sure to arrive unchanged.
func (w *writer) planPushdown(node components.Node) {
	source, ok := node.Input("in").(builtinapi.Inlet).SoleSender().(pushdownSource)
	if !ok || !w.Found.Unconstrained || w.TakesKey() || w.Verify || w.Converter.IgnoredColumns() > 0 {
		return
	}

	offer := source.offerPushdown(w.Connection)
	if offer == nil {
		return
	}

	// The DELETE of replace comes first, so the source must not depend on the target. Nor may another node change it first.
	mayReadTarget := offer.table.IsView || offer.hasWhere || offer.table.Name == w.Found.Name
	if w.Mode == tablewriter.Replace && mayReadTarget {
		return
	}

	if node.WritesAlone() && offer.fitsUnchanged(w.Converter) {
		w.source = offer.selection
		source.acceptPushdown()
	}
}

// fitsUnchanged tells whether no value could be rejected or changed on its way into the target's columns.
func (o *pushdownOffer) fitsUnchanged(target *tablewriter.Converter) bool {
	for i, to := range target.Columns {
		name := o.schema[target.Sources[i]].Name
		at := slices.IndexFunc(o.table.Columns, func(c connectors.Column) bool { return c.Name == name })
		if at < 0 {
			return false
		}
		from := o.table.Columns[at]
		mayBeNull := !from.NotNull || to.HasDefault
		if from.Native != to.Native || to.NotNull && mayBeNull {
			return false
		}
	}

	return true
}

func (w *writer) pushDown(ctx context.Context, node components.Node) error {
	dialect := w.source.dialect
	selected := make([]string, len(w.Converter.Sources))
	for i, source := range w.Converter.Sources {
		selected[i] = w.source.schema[source].Name
	}

	statement := fmt.Sprintf("INSERT INTO %s (%s) %s", dialect.QuoteTable(w.Found.Name),
		dialect.QuoteAll(connectors.SchemaOf(w.Converter.Columns).Names()), w.source.selecting(dialect.QuoteAll(selected), ""))
	node.Log(slog.LevelInfo, "pushed down: the database moves the rows itself, with one INSERT ... SELECT")
	return node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		result, err := session.Exec(ctx, statement)
		w.Written = result.Rows
		node.Input("in").(builtinapi.Inlet).CountBypassed(result.Rows)
		node.Count(components.Written, int(result.Rows))
		return err
	})
}
