package vertica_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/internal/testkit/fakevertica"
)

func requireFloatsComeBack(t require.TestingT, read func(query string) []string, floats []float64) {
	var selects, expected []string
	for i, f := range floats {
		selects = append(selects, fmt.Sprintf("SELECT %d AS n, CAST('%v' AS FLOAT) AS f", i, f))
		expected = append(expected, fmt.Sprintf("[%d %s]", i, strconv.FormatFloat(f, 'g', -1, 64)))
	}
	require.Equal(t, expected, read(strings.Join(selects, " UNION ALL ")+" ORDER BY 1"))
}

func TestEveryFloatIsReadWithAllItsBits(t *testing.T) {
	session := openSession(t, onVertica(t))
	read := func(query string) []string { return readAll(t, session, query) }
	requireFloatsComeBack(t, read, []float64{
		math.Atan(12.345), math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64, 0, math.NaN(),
	})
	// each power of two and its neighbours, where a logarithm may round either way
	for exponent := -1074; exponent <= 1023; exponent += 100 {
		var floats []float64
		for e := exponent; e < min(exponent+100, 1024); e++ {
			power := math.Ldexp(1, e)
			floats = append(floats, math.Nextafter(power, 0), power, -math.Nextafter(power, math.Inf(1)))
		}
		requireFloatsComeBack(t, read, floats)
	}

	rapid.Check(t, func(r *rapid.T) {
		finite := rapid.Map(rapid.Uint64(), math.Float64frombits).Filter(func(f float64) bool { return !math.IsInf(f, 0) })
		requireFloatsComeBack(r, read, rapid.SliceOfN(rapid.OneOf(finite, rapid.Float64()), 1, 10).Draw(r, "floats"))
	})
}

func TestSQLGivesAFloatWithAllItsBits(t *testing.T) {
	require.Equal(t, "0.30000000000000004", onVertica(t).SQL("SELECT CAST('0.1' AS FLOAT) + CAST('0.2' AS FLOAT)"))
}

func TestAServerThatCannotGiveExactFloatsStopsTheRead(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{InexactPower: true})
	const query = "SELECT CAST('0.30000000000000004' AS FLOAT)"
	reader := openSession(t, fakevertica.Open(t, server.URL())).(connectors.Reader)
	require.ErrorContains(t, reader.Read(t.Context(), query, nil, func([][]byte) error { return nil }), "floats=rounded")

	rounding := openSession(t, fakevertica.Open(t, server.URL()+"?floats=rounded"))
	require.Equal(t, []string{"[0.3]"}, readAll(t, rounding, query))
}

func TestFloatsInsideAnArrayStopTheRead(t *testing.T) {
	f := onVertica(t)
	f.Exec("CREATE TABLE t (id INT, v ARRAY[FLOAT])")
	reading := func(columns string) string {
		return `{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "table": "t", "columns": [` +
			columns + `]}}]}`
	}
	require.Contains(t, f.Run(reading(`"*"`)).Error.Message, "floats=rounded")
	f.MustRun(reading(`"id"`))
	f.Connections["db"] += "?floats=rounded"
	f.MustRun(reading(`"*"`))
}
