package transform_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/components/componenttest"
	"stevedore/components/transform"
	"stevedore/internal/expr"
)

// samples has values of every type that are close together, or equal though written differently.
var samples = map[string][]string{
	"text":        {"", "a", "a\x00", "a\x00b", "a\x01", "ab", "B", "é", "a rather long text, 1", "a rather long text, 2"},
	"integer":     {"0", "1", "-1", "255", "256", "-9223372036854775808", "9223372036854775807"},
	"decimal":     {"0", "0.00", "1.5", "1.50", "-1.5", "-1.51", "-1", "10", "9.99", "-10", "0.001", "123456789012345678901234567890.1"},
	"float":       {"0", "-0", "0.1", "-0.1", "-2", "1e17", "1.5e308", "NaN", "Infinity", "-Infinity"},
	"boolean":     {"true", "false"},
	"date":        {"0001-01-01", "1969-12-31", "1970-01-01", "9999-12-31"},
	"time":        {"00:00:00", "12:00:00.5", "23:59:59"},
	"timetz":      {"12:00:00+00", "13:00:00+01", "00:30:00+05:30", "23:00:00.25-08"},
	"timestamp":   {"1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2026-01-31 10:00:00"},
	"timestamptz": {"2026-01-31T10:00:00Z", "2026-01-31T11:00:00+01:00", "1900-01-01T00:00:00Z"},
	"binary":      {`\x`, `\x00`, `\x0000`, `\x00ff`, `\xff`},
	"json":        {`{}`, `[1]`, `"a"`, `null`},
}

func TestKeysOrderAsExpressionsDo(t *testing.T) {
	for kind, values := range samples {
		pairs := rowsOf(fmt.Sprintf("a %s|b %[1]s", kind))
		for _, a := range values {
			for _, b := range values {
				pairs.Rows = append(pairs.Rows, a+"|"+b)
			}
		}

		batch := pairs.Batch(t)
		program, err := expr.Compile("CASE WHEN a < b THEN -1 WHEN a = b THEN 0 ELSE 1 END", batch.Schema, nil)
		require.NoError(t, err)
		orders, _ := program.Eval(batch)
		for row, order := range orders.Ints {
			for descending, sign := range map[bool]int{false: 1, true: -1} {
				a := transform.SortKey(batch, 0, row, descending)
				b := transform.SortKey(batch, 1, row, descending)
				assert.Equal(t, int(order)*sign, bytes.Compare(a, b), "%s %q", kind, pairs.Rows[row])
				assert.Equal(t, order == 0, bytes.HasPrefix(a, b), "%s %q", kind, pairs.Rows[row])
			}
		}
	}
}

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// randomInput has the columns j, k and v.
func randomInput(t *rapid.T, kinds []string) componenttest.Input {
	row := rapid.Custom(func(t *rapid.T) string {
		values := make([]string, len(kinds))
		for i, kind := range kinds {
			values[i] = oneOf(t, append([]string{"NULL"}, samples[kind]...)...)
		}
		return strings.Join(values, "|")
	})
	rows := rapid.SliceOfN(row, rapid.IntRange(0, 60).Draw(t, "least"), 80).Draw(t, "rows")
	return rowsOf(fmt.Sprintf("j %s|k %s|v %s", kinds[0], kinds[1], kinds[2]), rows...)
}

var randomProperties = map[string]func(*rapid.T) string{
	"sort": func(t *rapid.T) string {
		return fmt.Sprintf(`{"by": [{"column": "j", "order": %q}, {"column": "k", "nulls": %q}]}`,
			oneOf(t, "asc", "desc"), oneOf(t, "first", "last"))
	},
	"deduplicate": func(t *rapid.T) string {
		return fmt.Sprintf(`{"key": [%s], "keep": %q, "on_duplicate": %q}`,
			oneOf(t, `"j"`, `"k", "j"`, ""), oneOf(t, "first", "last"), oneOf(t, "filter", "reject"))
	},
	"aggregate": func(t *rapid.T) string {
		return fmt.Sprintf(`{"group_by": [%s], %s}`, oneOf(t, `"j"`, `"k", "j"`, ""), everyMeasure)
	},
	"lookup": func(t *rapid.T) string {
		return fmt.Sprintf(`{"keys": [{"column": "j"}%s], "columns": [{"column": "v", "as": "w"}, `+
			`{"column": "k", "as": "l"}], "on_missing": %q, "on_multiple": %q}`,
			oneOf(t, "", `, {"column": "k"}`), oneOf(t, "reject", "null", "filter"), oneOf(t, "reject", "first", "last"))
	},
}

func TestSpillingChangesNoResult(t *testing.T) {
	kit := componenttest.New(t)
	kinds := slices.Sorted(maps.Keys(samples))
	for component, properties := range randomProperties {
		t.Run(component, rapid.MakeCheck(func(t *rapid.T) {
			columns := []string{oneOf(t, kinds...), oneOf(t, kinds...), oneOf(t, "integer", "decimal", "float")}
			inMemory := newCase(component, properties(t), randomInput(t, columns))
			if component == "lookup" {
				reference := randomInput(t, columns)
				inMemory.Inputs = append(inMemory.Inputs, referenceOf(reference.Columns, reference.Rows...))
			}

			spilled := inMemory
			inMemory.NoSpill = true
			inMemory.BatchRows = 1000
			spilled.MemoryBytes = rapid.IntRange(1, 8000).Draw(t, "memory")
			spilled.BatchRows = rapid.IntRange(1, 20).Draw(t, "batch")

			want := kit.Run(componenttest.Case(inMemory))
			got := kit.Run(componenttest.Case(spilled))
			require.Empty(t, want.Failure)
			got.Log = want.Log // it may tell the time
			require.Equal(t, want, got)
		}))
	}
}

// outsize returns a case of each way to hold rows, with far more of them than its memory takes.
func outsize() []testCase {
	input := rowsOf("id integer|v integer")
	for i := range 20_000 {
		input.Rows = append(input.Rows, fmt.Sprintf("%d|1", i*7919%20_000))
	}

	cases := []testCase{
		newCase("sort", `{"by": [{"column": "id"}]}`, input),
		newCase("deduplicate", `{}`, input),
		newCase("deduplicate", `{"keep": "last"}`, input),
		newCase("aggregate", `{"group_by": ["id"]}`, input),
		newCase("aggregate", `{"aggregates": [{"name": "ids", "function": "count_distinct", "column": "id"}]}`, input),
		newCase("lookup", `{"keys": [{"column": "id"}]}`, input, referenceOf("id integer|w integer", input.Rows...)),
		newCase("lookup", `{"range_column": "id", "range_from": "id"}`, input, referenceOf("id integer|w integer", input.Rows...)),
		newCase("join", `{"keys": [{"left": "id"}]}`, leftOf(input.Columns, input.Rows...), rightOf("id integer|w integer", input.Rows...)),
		newCase("aggregate", `{"aggregates": [{"name": "middle", "function": "median", "column": "id"}]}`, input),
		newCase("window", `{"columns": [{"name": "next", "function": "lead", "column": "id"}]}`, input),
		newCase("pivot", `{"group_by": ["id"], "names_from": "v", "names": ["1"], "function": "count"}`, input),
	}
	for i := range cases {
		cases[i].MemoryBytes, cases[i].BatchRows = 64<<10, 500
	}

	return cases
}

func TestMassDataOffStopsAtTheLimit(t *testing.T) {
	for _, large := range outsize() {
		large.NoSpill = true
		if len(large.Inputs) > 1 {
			large.Inputs[0].Rows = nil // or the rows that wait for the reference might reach the limit first
		}
		assert.Equal(t, "memory_limit: it: the rows need more than this node's 64 KiB of memory; "+
			"turn mass_data on, or raise the script's memory_mb",
			large.attempt(t).Failure, large.Properties)
	}
}

func TestMassDataOnNeedsTheTemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	for _, large := range outsize() {
		assert.Contains(t, large.attempt(t).Failure, "spill_failed", large.Properties)
	}
}

// filesIn counts a folder's files, and on Linux also those that are open but have lost their names.
func filesIn(t *testing.T, dir string) int {
	named, err := os.ReadDir(dir)
	assert.NoError(t, err)
	count := len(named)
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if path, _ := os.Readlink(descriptor); strings.HasPrefix(path, dir) {
			count++
		}
	}
	return count
}

func TestNoTemporaryFileOutlivesARunEvenIfCancelled(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, large := range outsize() {
		large.run(t)
		assert.Zero(t, filesIn(t, dir), large.Properties)

		// With queues of one batch, the first rows arrive while the rest are still on disk.
		large.CancelOnOutput = true
		assert.Equal(t, "cancelled", large.attempt(t).Status, large.Properties)
		assert.Zero(t, filesIn(t, dir), large.Properties)
	}
}
