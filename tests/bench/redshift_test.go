package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

// BenchmarkRedshiftMemory checks that memory does not grow with the rows. A stand-in can say nothing about speed.
func BenchmarkRedshiftMemory(b *testing.B) {
	const fewer, mostGrowth = orderRows / 4, 1.5
	f := scripttest.New(b)
	cluster := fakeredshift.Start(b, fakeredshift.Options{})
	program := build(b, "headless")
	f.Connections["db"] = cluster.URL
	f.Exec("CREATE TABLE t (" + testorders.Columns + ")")
	f.Write("insert.json", `{"format": 1, `+scripttest.Loading(`"mode": "replace"`)[1:])
	f.Write("stage.json", `{"format": 1, `+scripttest.Loading(`"mode": "replace", "s3_connection": "s3"`)[1:])
	f.Write("read.json", `{"format": 1, "links": [{"from": "read", "to": "out"}], "nodes": [
		{"id": "read", "type": "redshift.read", "properties": {"connection": "db", "table": "t"}},
		{"id": "out", "type": "file.write", "properties": {"path": "out.csv"}}]}`)
	peaks := map[string][]float64{}
	for _, rows := range []int{fewer, orderRows} {
		testorders.Write(b, f.Path("in.csv"), rows, 0)
		for _, job := range []string{"insert", "stage", "read"} {
			outcome := testbinary.Run(b, f.Dir, program, "run", job+".json", "--json", "--connection",
				"db="+cluster.URL, "--connection", "s3="+cluster.S3.URL("stage"))
			require.Regexp(b, fmt.Sprintf(`"loaded": ?%d\b`, rows), outcome.Stdout, outcome.Stderr)
			peaks[job] = append(peaks[job], outcome.PeakMB)
		}
	}

	b.ReportMetric(0, "ns/op")
	for job, peak := range peaks {
		b.ReportMetric(peak[1], job+"-MB")
		b.ReportMetric(peak[1]/peak[0], job+"-growth")
		require.Less(b, peak[1]/peak[0], mostGrowth, job)
	}
}
