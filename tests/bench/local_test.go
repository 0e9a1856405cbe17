package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

func BenchmarkCSVToSQLite(b *testing.B) {
	needPeer(b, "sqlite3")
	dir := b.TempDir()
	testorders.Write(b, filepath.Join(dir, "clean.csv"), orderRows, 0)
	filling := func(database, program string, args ...string) job {
		return func() testbinary.Outcome {
			require.NoError(b, os.RemoveAll(filepath.Join(dir, database)))
			running(b, dir, 0, "sqlite3", database, "CREATE TABLE t ("+testorders.Columns+")")()
			return running(b, dir, 0, program, args...)()
		}
	}
	runBeside(b,
		filling("ours.db", build(b, "headless"), "load", "clean.csv", "--to", "sqlite:ours.db", "--table", "t"),
		filling("theirs.db", "sqlite3", "theirs.db", ".import --csv --skip 1 clean.csv t"),
		1.1, headlessMB)

	// .import keeps an empty field as the empty text, and a boolean as its word. Its floats may be a bit off.
	const same = `ATTACH 'theirs.db' AS theirs; SELECT count(*), sum(
		(o.order_id, o.customer_id, o.quantity, round(o.amount * 100), o.order_date, o.updated_at, o.paid, o.status, o.city, o.note) IS
		(t.order_id, nullif(t.customer_id, ''), t.quantity, round(t.amount * 100), t.order_date, t.updated_at, t.paid = 'true',
		t.status, nullif(t.city, ''), nullif(t.note, ''))
		) FROM main.t o LEFT JOIN theirs.t t ON t.rowid = o.rowid`
	require.Equal(b, "1000000|1000000\n", running(b, dir, 0, "sqlite3", "ours.db", same)().Stdout)
}

// The types of the orders, for Read file and for DuckDB.
const (
	orderColumns = `
		{"name": "order_id", "type": "integer"}, {"name": "customer_id", "type": "integer"}, {"name": "quantity", "type": "integer"},
		{"name": "amount", "type": "decimal(12,2)"}, {"name": "order_date", "type": "date"},
		{"name": "updated_at", "type": "timestamp"},
		{"name": "paid", "type": "boolean"}, {"name": "status", "type": "text"}, {"name": "city", "type": "text"},
		{"name": "note", "type": "text"}`
	orderColumnsInDuckDB = `columns = {
		order_id: 'bigint', customer_id: 'integer', quantity: 'integer', amount: 'decimal(12,2)', order_date: 'date',
		updated_at: 'timestamp',
		paid: 'boolean', status: 'text', city: 'text', note: 'text'}`
)

// BenchmarkFilterAndCompute gives both sides the columns' types.
func BenchmarkFilterAndCompute(b *testing.B) {
	needPeer(b, "duckdb")
	dir := b.TempDir()
	testorders.Write(b, filepath.Join(dir, "clean.csv"), orderRows, 0)
	require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), []byte(`{"format": 1, "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "clean.csv", "columns": [`+orderColumns+`]}},
		{"id": "keep", "type": "filter", "properties": {"condition": "paid AND amount > 5000"}},
		{"id": "compute", "type": "mapper", "properties": {"keep_input": true, "columns": [{"name": "total",
		"expr": "amount * quantity"}]}},
		{"id": "write", "type": "file.write", "properties": {"path": "ours.csv"}}],
		"links": [{"from": "read", "to": "keep"}, {"from": "keep", "to": "compute"}, {"from": "compute", "to": "write"}]}`), 0o600))
	const query = `SET threads = 2; COPY (SELECT *, amount * quantity AS total FROM read_csv('clean.csv', header = true,
		auto_detect = false, escape = '"', ` + orderColumnsInDuckDB + `) WHERE paid AND amount > 5000) TO 'theirs.csv'`
	runBeside(b, running(b, dir, 0, build(b, "headless"), "run", "script.json"), running(b, dir, 0, "duckdb", "-c", query), 0.8, headlessMB)
	running(b, dir, 0, "cmp", "ours.csv", "theirs.csv")()
}
