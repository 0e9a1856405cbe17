package postgres

import (
	"context"

	"stevedore/connectors"
)

// tableFeatures says what a table or view does with new rows, beyond storing them.
type tableFeatures struct {
	isView, hasRules, hasTriggers, hasRowSecurity bool
	hasChildren                                   bool // by inheritance, not partitions
	showsSystemColumns                            bool // in RETURNING, to this user
	hasChecks                                     bool // or generated columns, which may fail too
	hasDeferrableKey                              bool
	// skipsNoOpUpdates says that the only trigger which can drop an update is the server's own, for one that changes nothing.
	skipsNoOpUpdates bool
}

// The bits 19 of tgtype are those of a BEFORE UPDATE trigger for each row.
const featuresQuery = `
SELECT relkind = 'v', EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type IN ('2', '3')),
	EXISTS (SELECT FROM pg_trigger WHERE NOT tgisinternal AND (tgrelid = c.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))),
	row_security_active(c.oid), relkind <> 'p' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
	relkind = 'r' AND has_table_privilege(c.oid, 'SELECT'),
	EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u') AND condeferrable),
	(SELECT bool_and(tgfoid = 'suppress_redundant_updates_trigger'::regproc) FROM pg_trigger WHERE tgrelid = c.oid AND tgtype & 19 = 19),
	relchecks > 0 OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '')
FROM pg_class c WHERE c.oid = $1::regclass`

func (c catalog) featuresOf(ctx context.Context, table connectors.TableName) (tableFeatures, error) {
	rows, err := c.Rows(ctx, featuresQuery, c.Dialect().QuoteTable(table))
	if err != nil {
		return tableFeatures{}, err
	}
	is := func(column int) bool { return rows[0][column] == "t" }
	return tableFeatures{
		isView: is(0), hasRules: is(1), hasTriggers: is(2), hasRowSecurity: is(3), hasChildren: is(4),
		showsSystemColumns: is(5), hasDeferrableKey: is(6), skipsNoOpUpdates: is(7), hasChecks: is(8),
	}, nil
}

// needsInserts is true where COPY is refused, or would skip the rules.
func (b tableFeatures) needsInserts() bool { return b.isView || b.hasRules || b.hasRowSecurity }

// mayRouteRows tells that a row may go to a child table in its place, which the statement's own count leaves out.
func (b tableFeatures) mayRouteRows() bool { return b.hasChildren && (b.hasRules || b.hasTriggers) }

// insertCountQuery counts what this transaction has inserted into a table and all that inherit from it.
func insertCountQuery(quotedTable string) string {
	return `WITH RECURSIVE family (id) AS (SELECT ` + textLiteral(quotedTable) + `::regclass::oid UNION SELECT inhrelid
		FROM pg_inherits JOIN family ON inhparent = id)
		SELECT sum(pg_stat_get_xact_tuples_inserted(id)) FROM family`
}
