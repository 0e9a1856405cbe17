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
	program, dir := build(b, "headless"), b.TempDir()
	for _, rows := range flatSizes {
		stem := filepath.Join(dir, fmt.Sprint(rows))
		testorders.Write(b, stem+".csv", rows, 0)
		writeXMLOrders(b, stem)
	}

	for _, ending := range []string{".xml", ".zip"} {
		b.Run(ending[1:], func(b *testing.B) {
			var outcomes []testbinary.Outcome
			for _, rows := range flatSizes {
				outcomes = append(outcomes, convertFile(b, program, dir, fmt.Sprint(rows, ending), "back.csv", rows))
			}

			checkConversionMemory(b, "read", outcomes[0], outcomes[1])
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
