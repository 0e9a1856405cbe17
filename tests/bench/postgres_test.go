package bench

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
	"stevedore/internal/testkit/testpg"
)

// warehouse is a database with the empty tables "ours" and "theirs", beside a folder for the input.
type warehouse struct {
	b                 *testing.B
	url, dir, program string
	conn              *pgx.Conn
}

func newEmptyWarehouse(b *testing.B, tags, columns string) warehouse {
	w := warehouse{b: b, url: testpg.URL(b), dir: b.TempDir(), program: build(b, tags)}
	w.conn = testpg.Connect(b, w.url)
	w.exec("CREATE TABLE ours (" + columns +
		") WITH (autovacuum_enabled = off); CREATE TABLE theirs (LIKE ours) WITH (autovacuum_enabled = off)")
	return w
}

// newWarehouse has tables for orders, and a million of those in clean.csv.
func newWarehouse(b *testing.B, tags string) warehouse {
	w := newEmptyWarehouse(b, tags, testorders.Columns)
	testorders.Write(b, w.path("clean.csv"), orderRows, 0)
	return w
}

func (w warehouse) addKeys() {
	w.exec("ALTER TABLE ours ADD PRIMARY KEY (order_id); ALTER TABLE theirs ADD PRIMARY KEY (order_id)")
}

func (w warehouse) exec(sql string, args ...any) {
	_, err := w.conn.Exec(w.b.Context(), sql, args...)
	require.NoError(w.b, err)
}

// filling returns a contender that starts from an empty table and a fresh checkpoint.
func (w warehouse) filling(table string, exitCode int, program string, args ...string) job {
	return func() testbinary.Outcome {
		w.exec("TRUNCATE " + table)
		w.exec("CHECKPOINT")
		return running(w.b, w.dir, exitCode, program, args...)()
	}
}

func (w warehouse) loading(exitCode int, file string, flags ...string) job {
	return w.filling("ours", exitCode, w.program, append([]string{"load", file, "--to", w.url, "--table", "ours"}, flags...)...)
}

func (w warehouse) copying(file string) job {
	return w.filling("theirs", 0, "psql", w.url, "-c", `\copy theirs from `+file+` csv header`)
}

func (w warehouse) requireSameRows() {
	var ours, theirs string
	const digest = "SELECT count(*) || ' ' || sum(hashtextextended(t::text, 0)) FROM "
	require.NoError(w.b, w.conn.QueryRow(w.b.Context(), "SELECT ("+digest+"ours t), ("+digest+"theirs t)").Scan(&ours, &theirs))
	require.Equal(w.b, theirs, ours)
}

func BenchmarkCSVToPostgres(b *testing.B) {
	w := newWarehouse(b, "headless")
	runBeside(b, w.loading(0, "clean.csv"), w.copying("clean.csv"), 0.85, headlessMB)
	w.requireSameRows()
}

// BenchmarkDirtyCSVToPostgres has everything on: the full build, a project and a file of rejects.
func BenchmarkDirtyCSVToPostgres(b *testing.B) {
	w := newWarehouse(b, "")
	badLines := testorders.Write(b, w.path("dirty.csv"), orderRows, 0.01)
	runBeside(b, w.loading(3, "dirty.csv", "--max-errors", "-1", "--rejects", "rejects.jsonl", "--project", "bench.stv"),
		w.copying("clean.csv"), 0.85, fullMB)
	w.requireAllBut(badLines)
}

func BenchmarkDuplicateKeysToPostgres(b *testing.B) {
	w := newWarehouse(b, "headless")
	w.addKeys()
	header, lines := linesOf(b, w.path("clean.csv"))
	var repeats []int64
	random := rand.New(rand.NewPCG(5, 6))
	writeLines(b, w.path("repeats.csv"), header, orderRows, func(i int) string {
		if i > 0 && random.Float64() < 0.001 {
			lines[i] = lines[random.IntN(i)]
			repeats = append(repeats, int64(i+2))
		}
		return lines[i]
	})
	runBeside(b, w.loading(3, "repeats.csv", "--max-errors", "-1", "--rejects", "rejects.jsonl"), w.copying("clean.csv"), 2, headlessMB)
	w.requireAllBut(repeats)
}

// BenchmarkPgloader runs its peer once, since that takes a minute.
func BenchmarkPgloader(b *testing.B) {
	needPeer(b, "pgloader")
	w := newWarehouse(b, "headless")
	require.NoError(b, os.WriteFile(w.path("orders.load"), []byte(`LOAD CSV FROM 'clean.csv' INTO `+w.url+` TARGET TABLE theirs
		WITH skip header = 1, fields optionally enclosed by '"', fields escaped by double-quote, fields terminated by ',';`), 0o600))
	peer := interleave(1, w.filling("theirs", 0, "pgloader", "--root-dir", w.dir+"/", "orders.load"))
	checkTargets(b, interleave(rounds, w.loading(0, "clean.csv"))[0], peer[0], 1.0/20, headlessMB)
	w.requireSameRows()
}

// BenchmarkTenMillionRows has our own load of a million for its peer.
func BenchmarkTenMillionRows(b *testing.B) {
	const sameMemory = 1.1
	w := newWarehouse(b, "headless")
	testorders.Write(b, w.path("long.csv"), 10*orderRows, 0)
	both := interleave(3, w.loading(0, "clean.csv"), w.loading(0, "long.csv"))
	checkTargets(b, both[1], both[0], 11, min(headlessMB, sameMemory*both[0].peakMB))
	w.copying("long.csv")()
	w.requireSameRows()
}

// requireAllBut checks that rejects.jsonl names just these lines, and that the rest of clean.csv was loaded.
func (w warehouse) requireAllBut(badLines []int64) {
	b := w.b
	file, err := os.Open(w.path("rejects.jsonl"))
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
	w, source := newWarehouse(b, ""), newWarehouse(b, "")
	source.copying("clean.csv")()
	source.exec("VACUUM FREEZE theirs")
	require.NoError(b, os.WriteFile(w.path("copy.json"), []byte(`{"format": 1, "nodes": [
		{"id": "read", "type": "table.read", "properties": {"connection": "from", "table": "theirs"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "to", "table": "ours"}}],
		"links": [{"from": "read", "to": "load"}]}`), 0o600))
	runBeside(b,
		w.filling("ours", 0, w.program, "run", "copy.json", "--connection", "from="+source.url, "--connection", "to="+w.url),
		w.filling("theirs", 0, "sh", "-c", `psql "$0" -c 'copy theirs to stdout' | psql "$1" -c 'copy theirs from stdin'`,
			source.url, w.url),
		1, fullMB)
	w.requireSameRows()
}
