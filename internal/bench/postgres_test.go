package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/testbinary"
	"stevedore/internal/testorders"
	"stevedore/internal/testpg"
)

const orderRows = 1_000_000

// warehouse is a database with the empty tables "ours" and "theirs", beside a folder with clean.csv.
type warehouse struct {
	b                 *testing.B
	url, dir, program string
	conn              *pgx.Conn
}

func newWarehouse(b *testing.B) warehouse {
	w := warehouse{b: b, url: testpg.URL(b), dir: b.TempDir(), program: testbinary.Build(b, "")}
	w.conn = testpg.Connect(b, w.url)
	w.exec("CREATE TABLE ours (" + testorders.Columns + ") WITH (autovacuum_enabled = off); CREATE TABLE theirs (LIKE ours) WITH (autovacuum_enabled = off)")
	testorders.Write(b, filepath.Join(w.dir, "clean.csv"), orderRows, 0)
	return w
}

func (w warehouse) exec(sql string, args ...any) {
	_, err := w.conn.Exec(w.b.Context(), sql, args...)
	require.NoError(w.b, err)
}

// filling returns a contender that starts from an empty table and a fresh checkpoint.
func (w warehouse) filling(table string, exitCode int, program string, args ...string) contender {
	return func() testbinary.Outcome {
		w.exec("TRUNCATE " + table)
		w.exec("CHECKPOINT")
		outcome := testbinary.Run(w.b, w.dir, program, args...)
		require.Equal(w.b, exitCode, outcome.ExitCode, outcome.Stderr)
		return outcome
	}
}

func (w warehouse) requireSameRows() {
	var ours, theirs string
	const digest = "SELECT count(*) || ' ' || sum(hashtextextended(t::text, 0)) FROM "
	require.NoError(w.b, w.conn.QueryRow(w.b.Context(), "SELECT ("+digest+"ours t), ("+digest+"theirs t)").Scan(&ours, &theirs))
	require.Equal(w.b, theirs, ours)
}

func BenchmarkDirtyCSVToPostgres(b *testing.B) {
	w := newWarehouse(b)
	badLines := testorders.Write(b, filepath.Join(w.dir, "dirty.csv"), orderRows, 0.01)
	race(b,
		w.filling("ours", 3, w.program, "load", "dirty.csv", "--to", w.url, "--table", "ours", "--max-errors", "-1", "--rejects", "rejects.jsonl", "--project", "bench.stv"),
		w.filling("theirs", 0, "psql", w.url, "-c", `\copy theirs from clean.csv csv header`),
		1, 100)

	file, err := os.Open(filepath.Join(w.dir, "rejects.jsonl"))
	require.NoError(b, err)
	defer file.Close()
	var reported []int64
	for decoder := json.NewDecoder(file); decoder.More(); {
		var reject record.Reject
		require.NoError(b, decoder.Decode(&reject))
		reported = append(reported, reject.Line)
	}
	require.Equal(b, badLines, reported)
	w.exec("DELETE FROM theirs WHERE order_id - 1000000000 + 1 = ANY($1)", badLines)
	w.requireSameRows()
}

func BenchmarkPostgresToPostgres(b *testing.B) {
	w, source := newWarehouse(b), newWarehouse(b)
	source.filling("theirs", 0, "psql", source.url, "-c", `\copy theirs from clean.csv csv header`)()
	source.exec("VACUUM FREEZE theirs")
	require.NoError(b, os.WriteFile(filepath.Join(w.dir, "copy.json"), []byte(`{"format": 1, "nodes": [
		{"id": "read", "type": "table.read", "properties": {"connection": "from", "table": "theirs"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "to", "table": "ours"}}], "links": [{"from": "read", "to": "load"}]}`), 0o600))
	race(b,
		w.filling("ours", 0, w.program, "run", "copy.json", "--connection", "from="+source.url, "--connection", "to="+w.url),
		w.filling("theirs", 0, "sh", "-c", `psql "$0" -c 'copy theirs to stdout' | psql "$1" -c 'copy theirs from stdin'`, source.url, w.url),
		1.2, 100)
	w.requireSameRows()
}
