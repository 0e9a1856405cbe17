package lineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine/lineage"
	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testseed"
)

// diamonds is a chain in which the rows part and meet again, so that the number of paths doubles with each three nodes.
func diamonds(count, width int) string {
	columns := make([]string, width)
	for i := range columns {
		columns[i] = fmt.Sprintf("column_%d", i)
	}

	nodes := []string{rows("u0", columns...)}
	var joins []string
	for i := 1; i <= count; i++ {
		last, left, right, meet := fmt.Sprint("u", i-1), fmt.Sprint("l", i), fmt.Sprint("r", i), fmt.Sprint("u", i)
		nodes = append(nodes, node(left, "filter", `"condition": "true"`), node(meet, "union", ""),
			node(right, "mapper", `"keep_input": true, "columns": [{"name": "column_0", "expr": "column_0 + 1"}]`))
		joins = append(joins, last+" > "+left, last+" > "+right, left+" > "+meet, right+" > "+meet)
	}
	return scriptOf(nodes, joins...)
}

func TestATraceVisitsEachColumnOnceHoweverManyPathsLeadThere(t *testing.T) {
	trace := build(t, scripttest.New(t), diamonds(333, 5)).Trace("u100", "column_0")
	require.Len(t, trace.Steps, 1000)
	require.Len(t, trace.Links, 4*333)
}

func BenchmarkAThousandNodesOf200Columns(b *testing.B) {
	f := scripttest.New(b)
	s, e := f.Parse(diamonds(333, 200)), f.Engine()
	design := e.Describe(b.Context(), s, false)
	g := lineage.Build(e.Components, s, design, nil)

	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			lineage.Build(e.Components, s, design, nil)
		}
	})
	b.Run("trace", func(b *testing.B) {
		for b.Loop() {
			g.Trace("u100", "column_0")
		}
	})
}

// Each source field holds a prime and each expression multiplies, so a value that a run writes shows which fields it came from.
func TestLineageAgreesWithWhatARunWrites(t *testing.T) {
	primes := map[string]int{"a": 2, "b": 3, "c": 5}
	names := []string{"a", "b", "c"}
	f := scripttest.New(t)
	f.Write("in.csv", "a,b,c\n2,3,5\n")

	rapid.Check(t, func(r *rapid.T) {
		nodes := []string{node("n0", "file.read", `"path": "in.csv"`), write("out")}
		var joins []string
		count := rapid.IntRange(1, 4).Draw(r, "mappers")
		for i := 1; i <= count; i++ {
			var items []string
			for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(r, "columns") {
				factors := rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(r, "factors")
				items = append(items, fmt.Sprintf(`{"name": %q, "expr": %q}`, name, strings.Join(factors, " * ")))
			}
			nodes = append(nodes, node(fmt.Sprint("n", i), "mapper", `"keep_input": true, "columns": [`+strings.Join(items, ", ")+`]`))
			joins = append(joins, fmt.Sprintf("n%d > n%d", i-1, i))
		}
		document := scriptOf(nodes, append(joins, fmt.Sprintf("n%d > out", count))...)

		f.MustRun(document)
		written := map[string]int{}
		var a, b, c int
		_, err := fmt.Sscanf(strings.Fields(f.Read("out.csv"))[1], "%d,%d,%d", &a, &b, &c)
		require.NoError(r, err)
		written["a"], written["b"], written["c"] = a, b, c

		g := build(t, f, document)
		for _, column := range names {
			for _, field := range names {
				isBehind := written[column]%primes[field] == 0
				require.Equal(r, isBehind, slices.Contains(steps(g.Trace("out", column)), "n0."+field+": read from in.csv"))
				require.Equal(r, isBehind, slices.Contains(steps(g.Trace("n0", field)), "out."+column+": written to out.csv"))
			}
		}
	})
}
