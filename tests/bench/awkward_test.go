package bench

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testorders"
)

// BenchmarkAwkwardLoads sets each awkward load beside \copy of the same values in one clean file.
// The bounds are loose: they are there to catch a cost of another order.
func BenchmarkAwkwardLoads(b *testing.B) {
	const rows, rounds = orderRows / 4, 3
	orders := func(b *testing.B) warehouse {
		w := newEmptyWarehouse(b, "headless", testorders.Columns)
		testorders.Write(b, w.path("clean.csv"), rows, 0)
		return w
	}
	against := func(w warehouse, ours job, mostRatio, mostMB float64) {
		both := interleave(rounds, w.copying("clean.csv"), ours)
		checkTargets(w.b, both[1], both[0], mostRatio, mostMB)
	}

	b.Run("every_row_bad", func(b *testing.B) {
		w := orders(b)
		testorders.Write(b, w.path("bad.csv"), rows, 1)
		against(w, w.rejecting(rows, w.loading(3, "bad.csv", "--max-errors", "-1")), 5, headlessMB)
	})
	b.Run("every_key_a_duplicate", func(b *testing.B) {
		w := orders(b)
		w.addKeys()
		w.loading(0, "clean.csv")()
		against(w, w.rejecting(rows, running(b, w.dir, 3, w.program, "load", "clean.csv", "--to", w.url, "--table", "ours",
			"--max-errors", "-1")), 5, fullMB)
		w.requireSameRows()
	})
	b.Run("500_columns", func(b *testing.B) {
		const columns = 500
		names := make([]string, columns)
		for i := range names {
			names[i] = fmt.Sprint("c", i)
		}
		w := newEmptyWarehouse(b, "headless", strings.Join(names, " integer, ")+" text")
		writeLines(b, w.path("clean.csv"), strings.Join(names, ","), 20_000, func(i int) string {
			return strings.Repeat(fmt.Sprint(i, ","), columns-1) + "last"
		})
		against(w, w.loading(0, "clean.csv"), 2, fullMB)
		w.requireSameRows()
	})
	b.Run("1_MB_values", func(b *testing.B) {
		w := newEmptyWarehouse(b, "headless", "id integer, body text")
		writeLines(b, w.path("clean.csv"), "id,body", 100, func(i int) string {
			return fmt.Sprintf(`%d,"%s"`, i, strings.Repeat(fmt.Sprintf("a line, \"\"%03d\"\"\n", i), 1<<16))
		})
		against(w, w.loading(0, "clean.csv"), 2, fullMB)
		w.requireSameRows()
	})
	b.Run("10000_files", func(b *testing.B) {
		const files = 10_000
		w := orders(b)
		header, lines := linesOf(b, w.path("clean.csv"))
		for file := range files {
			writeLines(b, w.path(fmt.Sprintf("part-%05d.csv", file)), header, rows/files, func(i int) string {
				return lines[file*rows/files+i]
			})
		}
		against(w, w.loading(0, "part-*.csv"), 8, fullMB)
		w.requireSameRows()
	})
	b.Run("local_spellings", func(b *testing.B) {
		w := orders(b)
		header, lines := linesOf(b, w.path("clean.csv"))
		writeLines(b, w.path("local.csv"), strings.ReplaceAll(header, ",", ";"), rows, func(i int) string { return inGerman(lines[i]) })
		against(w, w.loading(0, "local.csv"), 3, headlessMB)
		w.requireSameRows()
	})
	b.Run("new_table", func(b *testing.B) {
		w := orders(b)
		against(w, func() testbinary.Outcome {
			w.exec("DROP TABLE ours; CHECKPOINT")
			return running(b, w.dir, 0, w.program, "load", "clean.csv", "--to", w.url, "--table", "ours")()
		}, 2, headlessMB)
		w.requireSameRows()
	})
	b.Run("in_a_project", func(b *testing.B) {
		w := orders(b)
		against(w, w.loading(0, "clean.csv", "--project", "p.stv"), 2, headlessMB)
		w.requireSameRows()
	})
	b.Run("20_ms_away", func(b *testing.B) {
		w := newWarehouse(b, "headless")
		w.url = delayed(b, w.url, 20*time.Millisecond)
		against(w, w.loading(0, "clean.csv"), 2, headlessMB)
		w.requireSameRows()
	})
}

func (w warehouse) rejecting(rows int, load job) job {
	return func() testbinary.Outcome {
		outcome := load()
		require.Contains(w.b, strings.ReplaceAll(outcome.Stdout, ",", ""), fmt.Sprintf(" %d rejected", rows))
		return outcome
	}
}

func (w warehouse) path(name string) string { return filepath.Join(w.dir, name) }

func linesOf(b *testing.B, path string) (header string, lines []string) {
	contents, err := os.ReadFile(path)
	require.NoError(b, err)
	lines = strings.Split(strings.TrimSuffix(string(contents), "\n"), "\n")
	return lines[0], lines[1:]
}

// inGerman respells an order with semicolons, 12.345,67 and 31.01.2026.
func inGerman(line string) string {
	fields := strings.SplitN(line, ",", 10)
	amount := strings.Replace(fields[3], ".", ",", 1)
	if thousands := len(amount) - len("000,00"); thousands > 0 {
		amount = amount[:thousands] + "." + amount[thousands:]
	}
	dayFirst := func(iso string) string { return iso[8:10] + "." + iso[5:7] + "." + iso[:4] + iso[10:] }
	fields[3] = amount
	fields[4] = dayFirst(fields[4])
	fields[5] = dayFirst(fields[5])
	return strings.Join(fields, ";")
}

// delayed returns the URL of a relay that holds back the server's every reply.
func delayed(b *testing.B, address string, delay time.Duration) string {
	server, err := url.Parse(address)
	require.NoError(b, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server.Host, delay)
		}
	}()
	near := *server
	near.Host = listener.Addr().String()
	return near.String()
}

func relay(client net.Conn, host string, delay time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}

	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	type reply struct {
		bytes []byte
		due   time.Time
	}
	replies := make(chan reply, 1000) // they travel together, as on a long wire
	go func() {
		defer close(replies)
		for buffer := make([]byte, 64<<10); ; {
			n, err := server.Read(buffer)
			replies <- (reply{append([]byte{}, buffer[:n]...), time.Now().Add(delay)})
			if err != nil {
				return
			}
		}
	}()
	for next := range replies {
		time.Sleep(time.Until(next.due))
		_, _ = client.Write(next.bytes)
	}
}
