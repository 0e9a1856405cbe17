package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testorders"
)

const oracleOrders = `CREATE TABLE orders (order_id NUMBER(19), customer_id NUMBER(10), quantity NUMBER(10), amount NUMBER(12,2),
	order_date DATE,
	updated_at TIMESTAMP, paid NUMBER(1), status VARCHAR2(20), city VARCHAR2(40), note VARCHAR2(200))`

func parallelScript(component, table string, threads int) string {
	return fmt.Sprintf(`{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "clean.csv"}},
		{"id": "load", "type": %q, "properties": {"connection": "db", "table": %q, "threads": %d}}],
		"links": [{"from": "read", "to": "load"}]}`, component, table, threads)
}

func BenchmarkOracleThreads(b *testing.B) {
	const rows, threads, capacity, leastSpeedUp = 500_000, 8, 1000, 5
	f, server := scripttest.New(b), fakeoracle.New()
	server.Serve(f)
	f.Exec(oracleOrders)
	testorders.Write(b, f.Path("clean.csv"), rows, 0)
	server.Latency = 5 * time.Millisecond
	server.DiscardsRows = true
	load := func(threads int) float64 {
		began, before := time.Now(), server.Record().Discarded
		require.EqualValues(b, rows, f.MustRun(parallelScript("oracle.load", "orders", threads)).Loaded)
		require.Equal(b, rows, server.Record().Discarded-before)
		return time.Since(began).Seconds()
	}
	var one, many []float64
	for range rounds {
		one = append(one, load(1))
		many = append(many, load(threads))
	}

	speedUp := median(one) / median(many)
	held, liveMB := mostHeld(b, f, server, parallelScript("oracle.load", "orders", threads))

	for unit, value := range map[string]float64{
		"ns/op":       0,
		"1-thread-s":  median(one),
		"8-threads-s": median(many),
		"x-faster":    speedUp,
		"rows-held":   float64(held),
		"live-MB":     liveMB,
	} {
		b.ReportMetric(value, unit)
	}

	if bound := int64(threads * capacity * 2); speedUp < leastSpeedUp || held > bound {
		b.Errorf("%d threads were %.1f times as fast as one, holding %d rows; the target is %d times, within %d rows",
			threads, speedUp, held, leastSpeedUp, bound)
	}
}

// mostHeld slows the server, so that the reader gets as far ahead as it can. It returns the
// most rows that were read but not yet committed, and the most that the live heap grew.
func mostHeld(b *testing.B, f *scripttest.Folder, server *fakeoracle.Server, script string) (rows int64, liveMB float64) {
	e := f.Engine()
	e.QueueBytes = 1 // the link's queue has a bound of its own
	run := e.NewRun(f.Parse(script), engine.RunOptions{})
	idle := liveHeap()
	var measuring sync.Mutex
	server.Intercept = func(call string) int {
		if strings.HasPrefix(call, "INSERT") {
			measuring.Lock()
			defer measuring.Unlock()
			now := run.Snapshot()
			rows = max(rows, now.Read-now.Loaded)
			liveMB = max(liveMB, (liveHeap()-idle)/1e6)
		}
		return 0
	}
	require.Nil(b, run.Execute(b.Context()).Error)
	return rows, liveMB
}

func BenchmarkParallelLoadToPostgres(b *testing.B) {
	w := newWarehouse(b, "")
	require.NoError(b, os.WriteFile(filepath.Join(w.dir, "load.json"), []byte(parallelScript("parallel.load", "ours", 4)), 0o600))
	runBeside(b,
		w.filling("ours", 0, w.program, "run", "load.json", "--connection", "db="+w.url),
		w.copying("clean.csv"),
		1.5, 100)
	w.requireSameRows()
}

func liveHeap() float64 {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}
