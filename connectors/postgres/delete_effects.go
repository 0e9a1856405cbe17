package postgres

import (
	"context"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// This file finds out what a DELETE of a whole table would do.

// emptied lists the relations that lose rows: the table, its partitions, and all that is behind a view.
const emptied = `
WITH RECURSIVE emptied (id) AS (
	SELECT $1::regclass::oid
	UNION SELECT behind.id FROM emptied e JOIN pg_class c ON c.oid = e.id, LATERAL (
		SELECT inhrelid FROM pg_inherits WHERE inhparent = e.id AND (c.relkind = 'p' OR e.id <> $1::regclass)
		UNION ALL SELECT refobjid FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass
			AND objid = r.oid AND refclassid = 'pg_class'::regclass
		WHERE c.relkind = 'v' AND ev_class = e.id
	) behind (id)
)`

// cascadesQuery leaves out the copies of a foreign key on the partitions of its own table.
const cascadesQuery = emptied + `
SELECT DISTINCT nspname, relname, row_security_active(c.oid), conrelid IN (TABLE emptied)
FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE confrelid IN (TABLE emptied) AND confdeltype IN ('c', 'n', 'd')
	AND NOT EXISTS (SELECT FROM pg_constraint parent WHERE parent.oid = k.conparentid AND parent.conrelid <> k.conrelid)
ORDER BY 1, 2`

// deleteBlockersQuery tells whether anything could keep a row from being deleted, and whether the user
// may both see and delete some rows.
const deleteBlockersQuery = emptied + `
SELECT EXISTS (SELECT FROM pg_class WHERE oid IN (TABLE emptied) AND (relhasrules OR relrowsecurity))
		OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE emptied) AND NOT tgisinternal AND tgtype & 8 <> 0),
	NOT row_security_active($1::regclass::oid) OR (
		SELECT bool_or(polcmd IN ('*', 'r')) AND bool_or(polcmd IN ('*', 'd')) FROM pg_policy
		WHERE polrelid = $1::regclass AND polpermissive AND polqual IS NOT NULL
			AND EXISTS (SELECT FROM unnest(polroles) role WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END))`

func (c catalog) describeDeleteEffects(ctx context.Context, table *connectors.Table) error {
	quoted := c.Dialect().QuoteTable(table.Name)
	children, err := c.Rows(ctx, cascadesQuery, quoted)
	if err != nil {
		return err
	}

	for _, row := range children {
		child := connectors.TableName{Schema: row[0], Name: row[1]}
		hidesRows := row[2] == "t"
		isEmptiedToo := row[3] == "t"
		switch {
		case hidesRows, isEmptiedToo && table.IsView:
			table.CannotEmpty = errcode.SQLFailed.Errorf(
				"replace could also delete or change rows of %s that row security or a view hides, through its ON DELETE rule; "+
					"use upsert, or delete the rows in pre_sql and append", child)
		case !isEmptiedToo:
			table.Cascades = append(table.Cascades, child)
		}
	}

	blockers, err := c.Rows(ctx, deleteBlockersQuery, quoted)
	if err != nil {
		return err
	}

	table.MayKeepRows = blockers[0][0] == "t"
	if blockers[0][1] != "t" {
		table.CannotEmpty = errcode.PermissionDenied.Errorf("replace would leave the old rows of %s, "+
			"since its row security has no policy that lets this user both select and delete them", table.Name)
	}

	return nil
}
