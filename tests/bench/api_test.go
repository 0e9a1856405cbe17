package bench

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakeapi"
)

// BenchmarkAPIMemory reads pages of 100 records into SQLite, and then ten times as many pages.
func BenchmarkAPIMemory(b *testing.B) {
	const records = 200_000
	const mostMB = 80 // for SQLite's cache, as in a load from a file
	for _, c := range []struct{ name, format, properties string }{
		{"json", "json", ""},
		{"csv", "csv", ""},
		{"xml", "xml", ""},
		{"watermark", "json", `, "watermark": "id", "key": ["id"]`},
	} {
		b.Run(c.name, func(b *testing.B) {
			small := readAPI(b, records, c.format, c.properties)
			large := readAPI(b, 10*records, c.format, c.properties)
			report(b, map[string]float64{"s": small.wall, "peak-MB": small.peakMB, "s-at-10x": large.wall, "peak-MB-at-10x": large.peakMB})
			if large.peakMB > 1.25*small.peakMB || large.peakMB > mostMB {
				b.Errorf("took %.0f MB, and %.0f MB at ten times the size; the target is 1.25 times that, within %d MB",
					small.peakMB, large.peakMB, mostMB)
			}
		})
	}
}

func readAPI(b *testing.B, count int, format, properties string) figures {
	order := func(i int) fakeapi.Record {
		return fakeapi.Record{
			"id": fmt.Sprint(1<<60 + i), "customer": fmt.Sprintf(`"Customer %d"`, i%5000), "amount": fmt.Sprintf("%d.%02d", i%900, i%100),
			"placed": fmt.Sprintf(`"2026-01-%02dT10:00:00Z"`, i%28+1),
		}
	}
	server := httptest.NewServer(fakeapi.API{Count: count, Record: order, Pages: "link", Format: format, PageSize: 100})
	defer server.Close()

	dir := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), fmt.Appendf(nil, `{"format": 1, "name": "API", "nodes": [
		{"id": "read", "type": "http.read", "properties": {"connection": "api", "path": "orders", "pages": "link"%s}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "orders", "create": true}}],
		"links": [{"from": "read", "to": "load"}]}`, properties), 0o600))
	outcome := running(b, dir, 0, build(b, "headless"), "run", "script.json", "--json", "--project", "p.stv",
		"--connection", "api="+server.URL, "--connection", "db=sqlite:out.db")()

	var result runreport.Report
	require.NoError(b, json.Unmarshal([]byte(outcome.Stdout), &result))
	require.EqualValues(b, count, result.Loaded)
	return figures{wall: outcome.Wall.Seconds(), peakMB: outcome.PeakMB}
}
