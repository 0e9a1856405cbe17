package dbcopy

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/components/dbcopy/copyplan"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// This file has the parts of a copy that move no rows.

// action is a step that is one function.
type action struct {
	run func(ctx context.Context, node components.Node) error
}

func (*action) Prepare(context.Context, components.Node) (record.Schema, error) { return nil, nil }
func (a *action) Run(ctx context.Context, node components.Node) error           { return a.run(ctx, node) }

func actionPart(item, name string, run func(context.Context, components.Node) error) builtinapi.Part {
	spec := components.Spec{Type: name, Role: components.Action, New: func() components.Step { return &action{run: run} }}
	return builtinapi.Part{PartID: builtinapi.PartID{Name: name}, Item: item, Spec: spec}
}

// failingPart gives a table that could not be planned its place in the log and the report.
func failingPart(item string, err error) builtinapi.Part {
	return actionPart(item, "plan", func(context.Context, components.Node) error { return err })
}

func (r *runner) ddlPart(item, name string, ddl ...copyplan.Statements) builtinapi.Part {
	return actionPart(item, name, func(ctx context.Context, node components.Node) error { return r.execDDL(ctx, node, ddl...) })
}

// execDDL runs DDL in the part's transaction, unless it would commit that.
func (r *runner) execDDL(ctx context.Context, node components.Node, ddl ...copyplan.Statements) error {
	if node.Rehearsing() {
		for _, statements := range ddl {
			for _, statement := range statements.SQL {
				builtinapi.Of(node).WouldSend(statement)
			}
		}
		r.node.Unchecked("whether the target takes the DDL, and whether the rows meet the keys and checks that it adds")
		return nil
	}

	if !r.targetDialect.DDLCommits {
		return node.UseSession(ctx, r.To, func(session connectors.Session) error { return r.execOn(ctx, node, session, ddl) })
	}

	session, err := node.OpenSession(ctx, r.To, false)
	if err != nil {
		return err
	}
	defer session.Close()

	node.MarkUnrepeatable()
	return r.execOn(ctx, node, session, ddl)
}

func (r *runner) execOn(ctx context.Context, node components.Node, session connectors.Session, ddl []copyplan.Statements) error {
	for _, statements := range ddl {
		for _, statement := range r.inSchema(statements) {
			node.Log(slog.LevelDebug, statement)
			if _, err := session.Exec(ctx, statement); err != nil {
				firstLine, _, _ := strings.Cut(statement, "\n")
				return fmt.Errorf("%w, in: %.200s", err, firstLine)
			}
		}
	}
	return nil
}

func (r *runner) inSchema(statements copyplan.Statements) []string {
	if r.rules.UseSchema == nil || statements.Schema == "" {
		return statements.SQL
	}
	return append([]string{r.rules.UseSchema(statements.Schema)}, statements.SQL...)
}

func (r *runner) createPart(table *copyplan.Table) builtinapi.Part {
	return actionPart(table.Label, createPart, func(ctx context.Context, node components.Node) error {
		if err := r.execDDL(ctx, node, copyplan.Statements{Schema: table.Target.Schema, SQL: table.Create}); err != nil {
			return err
		}
		if !node.Rehearsing() {
			return builtinapi.Of(node).CreatedTable(r.To, table.Target)
		}

		return node.UseSession(ctx, r.To, func(session connectors.Session) error {
			return session.(builtinapi.RehearsalSession).SimulateCreate(ctx, table.Rehearsed.Table, table.Rehearsed.Definition)
		})
	})
}

// emptyCheckPart looks again, under the table's lock, since another copy may have filled the table meanwhile.
func (r *runner) emptyCheckPart(table *copyplan.Table) builtinapi.Part {
	return actionPart(table.Label, emptyCheckPart, func(ctx context.Context, node components.Node) error {
		if node.Rehearsing() {
			return nil
		}

		return node.UseSession(ctx, r.To, func(session connectors.Session) error {
			if err := builtinapi.Of(node).LockTable(ctx, r.To, session, table.Target); err != nil {
				return err
			}

			if !r.targetDialect.DDLCommits || !r.targetDialect.LocksByName {
				return checkIsEmpty(ctx, session, table.Target)
			}

			// A read in the load's transaction would keep the ALTER that widens a column waiting.
			other, err := node.OpenSession(ctx, r.To, true)
			if err != nil {
				return err
			}
			defer other.Close()

			return checkIsEmpty(ctx, other, table.Target)
		})
	})
}

func checkIsEmpty(ctx context.Context, session connectors.Session, table connectors.TableName) error {
	found, err := session.Describe(ctx, table)
	if found == nil {
		return err // the load reports a table that is missing
	}

	hasRows, err := copyplan.HasRows(ctx, session, found)
	if hasRows {
		return copyplan.ErrHasRows(table)
	}
	return err
}
