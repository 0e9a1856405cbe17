package dbcopy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/dbcopy/copyplan"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
)

// suspensionParts come before and after the loads of a group.
func (r *runner) suspensionParts(group *copyplan.Group) (suspend, restore []builtinapi.Part) {
	var tables []connectors.TableName
	for _, table := range group.Tables {
		tables = append(tables, table.Target)
	}

	var keys []connectors.TableForeignKey
	first, last := group.Tables[0], group.Tables[len(group.Tables)-1]
	before := actionPart(first.Label, suspendPart, func(ctx context.Context, node components.Node) error {
		return node.UseSession(ctx, r.To, func(session connectors.Session) (err error) {
			keys, err = session.(connectors.ForeignKeySuspender).SuspendForeignKeys(ctx, tables)
			return err
		})
	})

	after := actionPart(last.Label, restorePart, func(ctx context.Context, node components.Node) error {
		if first.IsNew { // its parents may be yet to come, and its keys have parts of their own
			keys = nil
		}
		return node.UseSession(ctx, r.To, func(session connectors.Session) error {
			for _, key := range keys {
				if err := checkForeignKey(ctx, session, key); err != nil {
					return err
				}
			}
			return session.(connectors.ForeignKeySuspender).RestoreForeignKeys(ctx)
		})
	})

	suspend = []builtinapi.Part{before}
	if group.EmptiesFirst {
		suspend = append(suspend, r.emptyingPart(group))
	}
	return suspend, []builtinapi.Part{after}
}

func (r *runner) foreignKeyPart(table *copyplan.Table, i int) builtinapi.Part {
	key := table.ForeignKeys[i]
	part := actionPart(table.Label, fmt.Sprint("foreign_key_", i+1), func(ctx context.Context, node components.Node) error {
		if (key.Add == "" || r.rules.UnenforcedForeignKeys) && !node.Rehearsing() {
			err := node.UseSession(ctx, r.To,
				func(session connectors.Session) error { return checkForeignKey(ctx, session, key.TableForeignKey) })
			if err != nil || key.Add == "" {
				return err
			}
		}
		return r.execDDL(ctx, node,
			copyplan.Statements{SQL: slices.DeleteFunc([]string{key.Prepare, key.Add}, func(sql string) bool { return sql == "" })})
	})

	// A later attempt plans only the keys that are left, so a key's place in the list does not identify it.
	part.Name = fmt.Sprint("foreign key ", key.Table, key.Columns, key.Parent, key.To)
	return part
}

// checkForeignKey looks for a row that refers to no parent.
func checkForeignKey(ctx context.Context, session connectors.Session, key connectors.TableForeignKey) error {
	if key.NotValidated {
		return nil
	}

	dialect := session.Dialect()
	orphans := copyplan.Orphans(dialect, key)
	count, err := session.Exec(ctx, "SELECT count(*) "+orphans)
	if err != nil || count.First.Text == "0" {
		return err
	}

	example, err := session.Exec(ctx, "SELECT child."+dialect.Quote(key.Columns[0])+" "+orphans+" "+dialect.LimitClause("1"))
	if err != nil {
		return err
	}
	return errcode.ForeignKey.Errorf(
		"rows of %s refer by (%s) to none of %s, such as %s = %.60s (%s in all); mend the source, or copy both tables",
		key.Table, strings.Join(key.Columns, ", "), key.Parent, key.Columns[0], example.First.Text, count.First.Text)
}
