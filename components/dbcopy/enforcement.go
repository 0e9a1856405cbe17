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

// This file is for a target that does not enforce its keys, and for one that cannot stop enforcing them.

// keyCheckPart keeps rows out of a table whose queries would give wrong answers with them.
func (r *runner) keyCheckPart(table *copyplan.Table) builtinapi.Part {
	return actionPart(table.Label, keyCheckPart, func(ctx context.Context, node components.Node) error {
		if node.Rehearsing() {
			r.node.Unchecked(table.Target.String() + ": its unenforced keys, which a run checks once it is loaded")
			return nil
		}

		return node.UseSession(ctx, r.To, func(session connectors.Session) error {
			for _, key := range table.UnenforcedKeys {
				if err := checkKey(ctx, session, table.Target, key); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func checkKey(ctx context.Context, session connectors.Session, table connectors.TableName, key []string) error {
	dialect := session.Dialect()
	found, err := session.Exec(ctx, "SELECT example "+copyplan.Duplicates(dialect, table, key)+" "+dialect.LimitClause("1"))
	if err != nil || found.Rows == 0 {
		return err
	}
	return errcode.DuplicateKey.Errorf("%s would have two rows with one key (%s), such as %s = %.60s. "+
		"The target does not enforce that key, but its queries trust it. If the table has those rows already, set the mode to sync; "+
		"otherwise mend the source, or drop the target's key and append", table, strings.Join(key, ", "), key[0], found.First.Text)
}

// emptyingPart deletes the children's rows before their parents'.
func (r *runner) emptyingPart(group *copyplan.Group) builtinapi.Part {
	return actionPart(group.Tables[0].Label, emptyingPart, func(ctx context.Context, node components.Node) error {
		return node.UseSession(ctx, r.To, func(session connectors.Session) error {
			for _, table := range slices.Backward(group.Tables) {
				if err := empty(ctx, session, table.Target); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// empty refuses a table whose DELETE would reach outside its group.
func empty(ctx context.Context, session connectors.Session, name connectors.TableName) error {
	table, err := session.Describe(ctx, name)
	if table == nil {
		return err // the load reports a table that is missing
	}

	for _, child := range table.Cascades {
		hasRows, err := copyplan.HasRows(ctx, session, &connectors.Table{Name: child})
		if err != nil {
			return err
		}
		if hasRows {
			return errcode.SQLFailed.Errorf("replacing the rows of %s would also delete or change rows of %s, through its ON DELETE rule; "+
				"copy that table too, or set the mode to sync", name, child)
		}
	}

	_, err = session.Exec(ctx, "DELETE FROM "+session.Dialect().QuoteTable(name))
	return err
}

func adviseOnImmediateKeys(err error, group *copyplan.Group) error {
	if group.ImmediateKeys == nil || !errcode.ForeignKey.Is(err) && !errcode.TooManyErrors.Is(err) {
		return err
	}
	return fmt.Errorf("%w. No row of these tables has changed. The target cannot put off checking %s; "+
		"if that is the cause, create it again as DEFERRABLE, or disable it during the copy", err, strings.Join(group.ImmediateKeys, ", "))
}
