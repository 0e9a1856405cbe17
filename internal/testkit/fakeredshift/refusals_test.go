package fakeredshift_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
)

// These tests keep the fake strict. A lenient one would let code through that works only on PostgreSQL.

func connect(t *testing.T, cluster *fakeredshift.Cluster, parameters string) (*pgconn.PgConn, error) {
	conn, err := pgconn.Connect(t.Context(), strings.Replace(cluster.URL, "redshift:", "postgres:", 1)+parameters)
	if err == nil {
		t.Cleanup(func() { _ = conn.Close(t.Context()) })
	}
	return conn, err
}

func TestItRefusesWhatRedshiftLacks(t *testing.T) {
	cluster := fakeredshift.Start(t, fakeredshift.Options{})
	_, err := connect(t, cluster, "&standard_conforming_strings=on")
	require.ErrorContains(t, err, "unrecognized configuration parameter")
	_, err = connect(t, fakeredshift.Start(t, fakeredshift.Options{SHA256Passwords: true}), "")
	require.ErrorContains(t, err, "unknown authentication type: 13")

	conn, err := connect(t, cluster, "")
	require.NoError(t, err)
	ctx := t.Context()
	require.NoError(t, conn.Exec(ctx, "CREATE TABLE t (id int PRIMARY KEY, memo text, code varchar(2))").Close())
	for sql, reason := range map[string]string{
		"COPY t FROM STDIN":  `at or near "STDIN"`,
		"COPY t TO STDOUT":   `at or near "STDOUT"`,
		"COPY t FROM $1":     `at or near "$1"`,
		"BEGIN; SAVEPOINT a": "not supported",
		"BEGIN READ ONLY":    "read-only",
		"BEGIN; VACUUM t":    "inside a transaction block",
		"BEGIN; ALTER TABLE t ALTER COLUMN code TYPE varchar(9)":                 "inside a transaction block",
		"CREATE TABLE i (id int IDENTITY(1, 1)); INSERT INTO i (id) VALUES (1)":  "identity column",
		"SELECT JSON_PARSE('[\"" + strings.Repeat("x", 65536) + "\"]')":          "max size",
		"UNLOAD ('SELECT 1 LIMIT 1') TO 's3://loads/a' IAM_ROLE default PARQUET": "Limit clause",
		"SELECT E'a'": `type "e"`,
		"COPY t FROM 's3://loads/a' IAM_ROLE default FREEZE":                  "FREEZE",
		"INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING":                     "CONFLICT",
		"INSERT INTO t VALUES (1) RETURNING id":                               "RETURNING",
		"INSERT INTO t VALUES (1, repeat('x', 257))":                          "too long",
		"INSERT INTO t VALUES (1, '', 'éé')":                                  "check",
		"CREATE TABLE u (v bytea)":                                            "not supported",
		"CREATE TABLE u (v int[])":                                            "not supported",
		"SELECT attidentity FROM pg_attribute":                                "attidentity",
		"SELECT '" + strings.Repeat("x", 16<<20) + "'":                        "too large",
		"BEGIN; DECLARE a CURSOR FOR SELECT 1; DECLARE b CURSOR FOR SELECT 1": "multiple cursors",
	} {
		require.ErrorContains(t, conn.Exec(ctx, sql).Close(), reason)
		require.NoError(t, conn.Exec(ctx, "ROLLBACK").Close())
	}

	require.ErrorContains(t, conn.ExecParams(ctx, "SELECT 1.5", nil, nil, nil, []int16{1}).Read().Err, "binary NUMERIC")
	require.ErrorContains(t, conn.ExecParams(ctx, "SELECT 1", make([][]byte, 32768), nil, nil, nil).Read().Err, "32767")
}

func TestItImitatesRedshift(t *testing.T) {
	cluster := fakeredshift.Start(t, fakeredshift.Options{RollbackLosesCopyID: true})
	conn, err := connect(t, cluster, "")
	require.NoError(t, err)
	require.Equal(t, "8.0.2", conn.ParameterStatus("server_version"))
	require.Empty(t, conn.ParameterStatus("standard_conforming_strings"))
	cluster.S3.Put("a.csv", []byte("1,1.999\nx,1\n"))
	cluster.S3.Put("a.csv.bak", []byte("1,\n"))
	const load = "COPY t FROM 's3://loads/a.csv' IAM_ROLE default CSV MAXERROR "
	require.NoError(t, conn.Exec(t.Context(), `CREATE TABLE "T" (id int PRIMARY KEY, n decimal(3,2))`).Close())
	require.ErrorContains(t, conn.Exec(t.Context(), load+"1").Close(), "Load into table 't' failed.  Check")
	for _, c := range [][2]string{
		{"SELECT pg_last_copy_id()", "-1"},
		{"SELECT err_reason FROM stl_load_errors", "Invalid digit, Value 'x', Pos 0, Type: Integer" + strings.Repeat(" ", 54)},
		{load + "2; SELECT count(*) || ' ' || sum(n) || ' ' || pg_last_copy_id() FROM t", "2 1.99 1001"},
		{"BEGIN; TRUNCATE t; ROLLBACK; SELECT count(*) FROM t", "0"},
		{`SELECT 'a\\b\'c'`, `a\b'c`},
		{"SELECT count(DISTINCT v) FROM (SELECT CAST('a' AS varchar) AS v UNION ALL SELECT CAST('a ' AS varchar)) two", "1"},
		{"SELECT CAST(0.1 AS float8) + 0.2", "0.3"},
	} {
		results, err := conn.Exec(t.Context(), c[0]).ReadAll()
		require.NoError(t, err)
		require.Equal(t, c[1], string(results[len(results)-1].Rows[0][0]), c[0])
	}
}
