package dbcopy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/dbcopy/copyplan"
	"stevedore/components/internal/portable"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/rowdiff"
)

// This file has the checks that a load cannot make by itself, since they need rows or columns that it is not given.

// needsScopeCheck is true of a sync that would delete rows by a scope which the user has not stated.
func (r *runner) needsScopeCheck(table *copyplan.Table) bool {
	isDerived := table.Scope == "" && table.Load.Scope != "" && table.Load.Scope != portable.EveryRow
	return r.Mode == copyplan.Sync && isDerived && table.HasRows && !table.IsLoaded
}

// scopeCheckPart keeps a sync from deleting a row that the source still has. Such a row may have left the where, or the two
// databases may disagree about it. The part has sessions of its own, so it must come before the transaction locks a table.
func (r *runner) scopeCheckPart(table *copyplan.Table) builtinapi.Part {
	return actionPart(table.Label, scopeCheckPart, func(ctx context.Context, node components.Node) error {
		source, err := r.openSource(ctx, node)
		if err != nil {
			return err
		}
		defer source.Close()

		target, err := node.OpenSession(ctx, r.To, true)
		if err != nil {
			return err
		}
		defer target.Close()

		m := matching{key: table.Load.Key}
		if m.key == nil {
			m.key = table.Load.Columns
		}

		m.source, err = describeRows(ctx, source, table.Source, "CASE WHEN "+table.Load.Where+" THEN 1 ELSE 0 END = 0")
		if err != nil {
			return err
		}
		m.target, err = describeRows(ctx, target, table.Target, table.Load.Scope)
		if err != nil {
			return err
		}

		return m.run(ctx, node, r.jobs(), func(found *rowdiff.Difference) error {
			if found.Kind != rowdiff.Equal && !found.InBoth {
				return nil
			}
			return errcode.PartialInput.Errorf("the row with %s = %.60s meets the where in the target, but no longer in the source, "+
				"which still has it. To have such rows deleted, give the table a scope: the same condition, or %s if the target is to "+
				"have no other rows. To have them updated, widen the where", m.key[0], found.Source.Value(0).Text, portable.EveryRow)
		})
	})
}

// computedColumns returns those whose values the target works out, and might work out in another way than the source has.
func computedColumns(table *copyplan.Table) []string {
	if table.Load.IsUnparsed || table.IsLoaded {
		return nil
	}
	isLoaded := func(name string) bool { return slices.Contains(table.Load.Columns, name) }
	return slices.DeleteFunc(slices.Clone(table.Load.Compared), isLoaded)
}

// computedCheckPart comes after the load, and before its commit.
func (r *runner) computedCheckPart(table *copyplan.Table) builtinapi.Part {
	return actionPart(table.Label, computedCheckPart, func(ctx context.Context, node components.Node) error {
		if node.Rehearsing() {
			r.node.Unchecked("the values that the target computes for " + table.Label)
			return nil
		}

		return node.UseSession(ctx, r.To, func(target connectors.Session) error {
			if r.isOneFile() { // the load may have locked other sessions out
				return r.checkComputed(ctx, node, table, target, target)
			}

			source, err := r.openSource(ctx, node)
			if err != nil {
				return err
			}
			defer source.Close()

			return r.checkComputed(ctx, node, table, source, target)
		})
	})
}

func (r *runner) checkComputed(
	ctx context.Context, node components.Node, table *copyplan.Table, source, target connectors.Session,
) (err error) {
	m := matching{key: table.Load.Columns, values: computedColumns(table)}
	m.source, err = describeRows(ctx, source, table.Source, table.Load.Where)
	if err != nil {
		return err
	}
	m.target, err = describeRows(ctx, target, table.Target, "")
	if err != nil {
		return err
	}

	computed := strings.Join(m.values, ", ")
	hasRepeats := false
	err = m.run(ctx, node, r.jobs(), func(found *rowdiff.Difference) error {
		hasRepeats = hasRepeats || found.InBoth
		if found.Kind != rowdiff.Changed {
			return nil
		}
		at := found.Columns[0].Source
		return errComputed(computed,
			fmt.Sprintf("gets %q where the source has %q", shown(found.Target.Value(at)), shown(found.Source.Value(at))))
	})
	if err != nil || !hasRepeats {
		return err
	}

	// Rows that are alike in all their loaded columns have no partners, so each is looked for as a whole.
	m.key, m.values = slices.Concat(m.key, m.values), nil
	return m.run(ctx, node, r.jobs(), func(found *rowdiff.Difference) error {
		if found.Source == nil || found.Kind == rowdiff.Equal || found.InBoth {
			return nil
		}
		return errComputed(computed, fmt.Sprintf("lacks a row of the source with %s = %q", m.key[0], shown(found.Source.Value(0))))
	})
}

func errComputed(columns, finding string) error {
	return errcode.Unverified.Errorf("the target computes %s itself, and %s; make it a plain column there, or leave it out",
		columns, finding)
}

func shown(value record.Value) string {
	if value.Null {
		return "NULL"
	}
	return fmt.Sprintf("%.60s", value.Text)
}
