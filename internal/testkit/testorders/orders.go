// Package testorders writes the seeded ten-column orders file that tests and benchmarks load.
package testorders

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Columns is the column list of a table that takes the file.
const Columns = `order_id bigint, customer_id integer, quantity integer, amount numeric(12,2), order_date date,
	updated_at timestamp, paid boolean, status text, city text, note text`

var (
	statuses = []string{"new", "packed", "shipped", "delivered", "returned"}
	cities   = []string{"Rotterdam", "São Paulo", "Malmö", "横浜", "Durban", "Gdańsk", "Oakland", "Busan"}
	notes    = []string{
		`"Leave at gate, ring twice"`, `"Marked ""fragile"", keep upright"`, `"Call first, then deliver to dock 4"`,
		`"Pallets, shrink-wrapped"`,
	}
)

// Write writes the file, of about 110 bytes a row, and returns the lines that
// it spoiled with a value of the wrong type. The other values do not depend on badShare.
func Write(t testing.TB, path string, rows int, badShare float64) (badLines []int64) {
	t.Helper()
	file, err := os.Create(path)
	require.NoError(t, err)
	out := bufio.NewWriter(file)
	_, _ = out.WriteString("order_id,customer_id,quantity,amount,order_date,updated_at,paid,status,city,note\n")
	values := rand.New(rand.NewPCG(1, 2))
	faults := rand.New(rand.NewPCG(3, 4))
	for row := range rows {
		fields := order(values, row+1)
		if faults.Float64() < badShare {
			spoiled := faults.IntN(3)
			fields[2+spoiled] = []string{"twelve", "n/a", "2026-02-30"}[spoiled]
			badLines = append(badLines, int64(row+2))
		}
		_, _ = out.WriteString(strings.Join(fields, ",") + "\n")
	}

	require.NoError(t, out.Flush())
	require.NoError(t, file.Close())
	return badLines
}

func order(random *rand.Rand, id int) []string {
	at := time.Date(2025, 1, 1, 0, 0, random.IntN(365*86_400), 0, time.UTC)
	orNull := func(share float64, value string) string {
		if random.Float64() < share {
			return ""
		}
		return value
	}
	return []string{
		strconv.Itoa(1_000_000_000 + id),
		orNull(0.02, strconv.Itoa(1+random.IntN(500_000))),
		strconv.Itoa(1 + random.IntN(99)),
		fmt.Sprintf("%d.%02d", random.IntN(20_000), random.IntN(100)),
		at.Format(time.DateOnly),
		at.Add(36 * time.Hour).Format(time.DateTime),
		strconv.FormatBool(random.IntN(4) > 0),
		statuses[random.IntN(len(statuses))],
		orNull(0.05, cities[random.IntN(len(cities))]),
		orNull(0.10, notes[random.IntN(len(notes))]),
	}
}
