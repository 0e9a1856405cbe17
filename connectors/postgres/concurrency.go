package postgres

import (
	"context"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

// lock takes an advisory lock, which needs no privilege and no table, and which readers and autovacuum never meet.
// Names that differ only in letter case share it, since Describe may take one for the other.
func lock(table connectors.TableName) string {
	schema := "coalesce(current_schema()::text, '')"
	if table.Schema != "" {
		schema = literal(record.TextValue(table.Schema))
	}
	name := "lower('stevedore ' || " + schema + " || '.' || " + literal(record.TextValue(table.Name)) + ")"
	return "SELECT pg_advisory_xact_lock(hashtextextended(" + name + ", 0))"
}

// monitor is the part of a session that asks about the server's transactions, locks and other sessions.
type monitor struct{ pgwire.Conn }

func (m monitor) Instance(ctx context.Context) (connectors.Instance, error) {
	rows, err := m.Rows(ctx, `SELECT system_identifier || ' ' || d.oid, `+serverStart+`
		FROM pg_control_system(), pg_database d WHERE datname = current_database()`)
	if err != nil {
		return connectors.Instance{}, err
	}
	return connectors.Instance{Origin: rows[0][0], Started: rows[0][1]}, nil
}

// A snapshot lists only the transactions that have written. One that has only taken now() or a sequence's
// next value has a virtual id alone, which any user can see in pg_locks.
const virtualIDs = `SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid)
	WHERE locktype = 'virtualxid' AND mode = 'ExclusiveLock' AND granted
	AND datname = current_database() AND usesysid IS NOT NULL AND pid <> pg_backend_pid()`

// OpenTransactions returns the snapshot's xmax, a space, and the virtual ids with commas between them.
func (m monitor) OpenTransactions(ctx context.Context) (string, error) {
	err := m.Run(ctx, "SELECT pg_stat_clear_snapshot()") // a transaction keeps its first view of the sessions
	if err != nil {
		return "", err
	}
	lists, err := m.List(ctx, "SELECT txid_snapshot_xmax(txid_current_snapshot()) || ' ' || array_to_string(ARRAY("+virtualIDs+"), ',')")
	if err != nil {
		return "", err
	}
	return lists[0], nil
}

// HaveEnded goes by the snapshot on a standby, which does not see its primary's sessions.
// A prepared transaction has lost its virtual id, so it could be any of them.
func (m monitor) HaveEnded(ctx context.Context, transactions string) (bool, error) {
	xmax, ids, _ := strings.Cut(transactions, " ")
	answers, err := m.List(ctx, `SELECT
		NOT EXISTS (SELECT FROM pg_locks WHERE mode = 'ExclusiveLock' AND virtualxid = ANY (string_to_array($2, ','))
			AND pid <> pg_backend_pid())
		AND NOT EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database())
		AND (NOT pg_is_in_recovery() OR txid_snapshot_xmin(txid_current_snapshot()) >= $1::bigint)`, xmax, ids)
	return err == nil && answers[0] == "t", err
}

func (m monitor) SessionID() string { return strconv.FormatUint(uint64(m.Wire.PID()), 10) }

// The holder's statement is left out, since it may hold a password.
const blockersQuery = `
WITH RECURSIVE waits (waiter, holder) AS (
	SELECT waiter, unnest(pg_blocking_pids(waiter)) FROM unnest(string_to_array($1, ',')::int[]) waiter
	UNION SELECT waiter, unnest(pg_blocking_pids(holder)) FROM waits
)
SELECT waiter, holder, CASE holder WHEN 0 THEN 'a prepared transaction' ELSE concat_ws(', ',
	'process ' || holder, 'user ' || usename, 'application ' || nullif(application_name, ''), 'from ' || host(client_addr),
	'in a transaction since ' || to_char(xact_start AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"')) END
FROM waits LEFT JOIN pg_stat_activity ON pid = holder ORDER BY 1, 2`

func (m monitor) Blockers(ctx context.Context, sessionIDs []string) ([]connectors.Blocker, error) {
	rows, err := m.Rows(ctx, blockersQuery, strings.Join(sessionIDs, ","))
	found := make([]connectors.Blocker, len(rows))
	for i, row := range rows {
		found[i] = connectors.Blocker{Waiter: row[0], Holder: row[1], Description: row[2]}
	}
	return found, err
}
