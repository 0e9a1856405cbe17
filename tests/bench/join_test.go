package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/testkit/testorders"
)

// writeJoin writes a script that joins left.csv to right.csv by customer_id, into ours.csv.
func writeJoin(b *testing.B, dir, leftColumns, kind string) {
	require.NoError(b, os.WriteFile(filepath.Join(dir, "script.json"), fmt.Appendf(nil, `{"format": 1, "nodes": [
		{"id": "left", "type": "file.read", "properties": {"path": "left.csv", "columns": [%s]}},
		{"id": "right", "type": "file.read", "properties": {"path": "right.csv"}},
		{"id": "join", "type": "join", "properties": {"kind": %q, "keys": [{"left": "customer_id"}]}},
		{"id": "write", "type": "file.write", "properties": {"path": "ours.csv"}}],
		"links": [{"from": "left", "to": "join.left"}, {"from": "right", "to": "join.right"}, {"from": "join", "to": "write"}]}`,
		leftColumns, kind), 0o600))
}

// BenchmarkJoin joins the orders to 100,000 customers, each of whom has about ten.
func BenchmarkJoin(b *testing.B) {
	const customers = 100_000
	needPeer(b, "duckdb")
	dir := b.TempDir()
	testorders.Write(b, filepath.Join(dir, "left.csv"), orderRows, 0)
	orders, err := os.ReadFile(filepath.Join(dir, "left.csv"))
	require.NoError(b, err)

	lines := strings.Split(string(orders), "\n")
	writeLines(b, filepath.Join(dir, "left.csv"), lines[0], orderRows, func(i int) string {
		fields := strings.SplitN(lines[i+1], ",", 3)
		customer, _ := strconv.Atoi(fields[1]) // 0 if it is empty
		return fmt.Sprintf("%s,%d,%s", fields[0], customer%customers+1, fields[2])
	})
	writeLines(b, filepath.Join(dir, "right.csv"), "customer_id,customer,segment,since", customers, func(i int) string {
		return fmt.Sprintf("%d,Customer %x,%s,2020-01-%02d", i+1, i*7919, []string{"retail", "trade", "public"}[i%3], i%28+1)
	})

	for _, each := range []struct{ name, ours, theirs string }{
		{"types_given", orderColumns, "auto_detect = false, " + orderColumnsInDuckDB},
		{"types_found", "", "types = {amount: 'decimal(12,2)'}"}, // which it would otherwise read as floats, and change
	} {
		b.Run(each.name, func(b *testing.B) {
			writeJoin(b, dir, each.ours, "inner")
			query := `SET threads = 2; COPY (SELECT * FROM read_csv('left.csv', header = true, escape = '"', ` + each.theirs +
				`) JOIN 'right.csv' USING (customer_id)) TO 'theirs.csv'`
			runBeside(b, running(b, dir, 0, build(b, "headless"), "run", "script.json"), running(b, dir, 0, "duckdb", "-c", query),
				1.5, script.DefaultMemoryMB)
			running(b, dir, 0, "bash", "-c", "export LC_ALL=C; cmp <(sort ours.csv) <(sort theirs.csv)")()
		})
	}
}

// BenchmarkMassJoin joins 10,000,000 rows to as many. In a skewed input, nine rows in ten have the key 0.
func BenchmarkMassJoin(b *testing.B) {
	const step = 7919 // a prime, so that each key comes once, out of order
	even := func(i int) int { return i * step % massRows }
	skewed := func(i int) int {
		if i%10 > 0 {
			return 0
		}
		return even(i)
	}

	for _, each := range []struct {
		name, kind  string
		left, right func(int) int
	}{
		{"even", "inner", even, even},
		{"left_skewed", "inner", skewed, even},
		{"right_skewed", "inner", even, skewed},
		{"both_skewed_semi", "semi", skewed, skewed}, // an inner join would give 81 million million rows
	} {
		b.Run(each.name, func(b *testing.B) {
			dir := b.TempDir()
			writeJoin(b, dir, "", each.kind)
			writeLines(b, filepath.Join(dir, "left.csv"), "order_id,customer_id,amount,note", massRows, func(i int) string {
				return fmt.Sprintf("%d,%d,%d.50,Deliver to dock %d before noon", i, each.left(i), i%20_000, i%9)
			})
			writeLines(b, filepath.Join(dir, "right.csv"), "customer_id,own_id,customer", massRows, func(i int) string {
				return fmt.Sprintf("%d,%[1]d,Customer number %d", each.right(massRows-1-i), i)
			})

			ours := interleave(1, running(b, dir, 0, build(b, ""), "run", "script.json"))[0]
			report(b, map[string]float64{"s": ours.wall, "cpu-s": ours.cpu, "peak-MB": ours.peakMB})
			require.LessOrEqual(b, ours.peakMB, float64(script.DefaultMemoryMB))

			const rightRows = `NR > 1 && (NF == 4 || $2 == $5) { right++ } END { print right, NR - 1 }`
			require.Equal(b, "10000000 10000000\n", running(b, dir, 0, "awk", "-F,", rightRows, "ours.csv")().Stdout)
		})
	}
}
