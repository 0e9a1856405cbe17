package bench

import (
	"archive/zip"
	"bufio"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

// BenchmarkXML copies the orders from XML to CSV at one size and at ten times that, from a plain file and from a zip archive.
func BenchmarkXML(b *testing.B) {
	const usualRows, allowedGrowth, slackMB = 100_000, 1.5, 16
	program, dir := build(b, "headless"), b.TempDir()
	sizes := []int{usualRows, 10 * usualRows}
	for _, rows := range sizes {
		stem := filepath.Join(dir, fmt.Sprint(rows))
		testorders.Write(b, stem+".csv", rows, 0)
		writeXMLOrders(b, stem)
	}

	for _, ending := range []string{".xml", ".zip"} {
		b.Run(ending[1:], func(b *testing.B) {
			var outcomes []testbinary.Outcome
			for _, rows := range sizes {
				script := fmt.Sprintf(`{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "%d%s"}},
					{"id": "write", "type": "file.write", "properties": {"path": "back.csv"}}],
					"links": [{"from": "read", "to": "write"}]}`, rows, ending)
				require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), []byte(script), 0o600))
				outcome := testbinary.Run(b, dir, program, "run", "script.json", "--json")
				require.Zero(b, outcome.ExitCode, outcome.Stderr)
				require.Contains(b, outcome.Stdout, fmt.Sprintf(`"loaded":%d,`, rows))
				outcomes = append(outcomes, outcome)
			}

			small, large := outcomes[0], outcomes[1]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(small.PeakMB, "MB")
			b.ReportMetric(large.PeakMB, "10x-MB")
			b.ReportMetric(large.CPU.Seconds(), "10x-cpu-s")
			if large.PeakMB > allowedGrowth*small.PeakMB+slackMB {
				b.Errorf("ten times the rows took %.0f MB, against %.0f MB", large.PeakMB, small.PeakMB)
			}
		})
	}
}

// writeXMLOrders makes stem.xml and stem.zip from stem.csv.
func writeXMLOrders(b *testing.B, stem string) {
	source, err := os.Open(stem + ".csv")
	require.NoError(b, err)
	defer source.Close()
	plain, err := os.Create(stem + ".xml")
	require.NoError(b, err)
	packed, err := os.Create(stem + ".zip")
	require.NoError(b, err)

	archive := zip.NewWriter(packed)
	member, err := archive.Create("orders.xml")
	require.NoError(b, err)

	out := bufio.NewWriter(io.MultiWriter(plain, member))
	convertToXML(b, out, csv.NewReader(source))
	require.NoError(b, errors.Join(out.Flush(), archive.Close(), plain.Close(), packed.Close()))
}

func convertToXML(b *testing.B, out *bufio.Writer, rows *csv.Reader) {
	names, err := rows.Read()
	require.NoError(b, err)

	fmt.Fprintln(out, "<orders>")
	for row, err := rows.Read(); !errors.Is(err, io.EOF); row, err = rows.Read() {
		require.NoError(b, err)
		fmt.Fprintf(out, `<order %s="%s">`, names[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(out, "<%s>", names[i])
			_ = xml.EscapeText(out, []byte(row[i])) // Flush reports it
			fmt.Fprintf(out, "</%s>", names[i])
		}
		fmt.Fprintln(out, "</order>")
	}
	fmt.Fprintln(out, "</orders>")
}
