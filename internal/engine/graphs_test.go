package engine_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testvalues" // seeds rapid
)

// counter is a source of 0, 1, 2 and so on, in many small batches.
type counter struct {
	Rows int64 `json:"rows"`
}

var counterSchema = record.Schema{{Name: "n", Type: record.Type{Kind: record.Integer}}}

func (*counter) Prepare(context.Context, components.Node) (record.Schema, error) {
	return counterSchema, nil
}

func (c *counter) Run(ctx context.Context, node components.Node) error {
	batch := record.NewBatch(counterSchema)
	for n := range c.Rows {
		batch.Columns[0].AppendInt(n)
		batch.EndRow(record.Origin{File: "counter", Line: n + 1}, nil)
		if n%3 == 2 {
			if err := node.Emit(ctx, "out", batch); err != nil {
				return err
			}
		}
	}
	return node.Emit(ctx, "out", batch)
}

func withComponents(t *testing.T, f *scripttest.Folder, specs ...components.Spec) {
	var err error
	f.Workspace.Components, err = components.NewRegistry(append(builtin.Specs(), specs...)...)
	require.NoError(t, err)
}

// outlet is a port of a random graph, with the values that must come out of it.
type outlet struct {
	name   string
	values []int
}

type graph struct {
	nodes, links []string
	outlets      []outlet
}

func keeping(values []int, keep func(int) bool) []int {
	return slices.DeleteFunc(slices.Clone(values), func(n int) bool { return !keep(n) })
}

// grow adds a node that takes its rows from any earlier ones, which makes diamonds.
func (g *graph) grow(t *rapid.T, id string) {
	from := rapid.SampledFrom(g.outlets).Draw(t, "from")
	other := rapid.SampledFrom(g.outlets).Draw(t, "other")
	g.links = append(g.links, from.name+" > "+id)
	k := rapid.IntRange(2, 5).Draw(t, "k")
	multiple := func(n int) bool { return n%k == 0 }
	notMultiple := func(n int) bool { return n%k != 0 }
	kind := rapid.SampledFrom([]string{"filter", "validate", "sort", "deduplicate", "union", "lookup"}).Draw(t, "kind")
	properties := ""
	values := from.values
	switch kind {
	case "filter":
		properties = fmt.Sprintf(`"condition": "n %% %d = 0"`, k)
		values = keeping(values, multiple)
		g.outlets = append(g.outlets, outlet{id + ".unmatched", keeping(from.values, notMultiple)})
	case "validate":
		properties = fmt.Sprintf(`"rules": [{"condition": "n %% %d <> 0"}]`, k)
		values = keeping(values, notMultiple)
	case "sort":
		properties = `"by": [{"column": "n"}]`
	case "deduplicate":
		properties = `"key": ["n"]`
		values = slices.Compact(slices.Sorted(slices.Values(values)))
	case "union":
		if other.name != from.name {
			g.links = append(g.links, other.name+" > "+id)
			values = slices.Concat(values, other.values)
		}
	case "lookup":
		properties = `"keys": [{"column": "n", "reference": "n"}], "columns": [{"column": "n", "as": "found"}],
			"on_missing": "filter", "on_multiple": "first"`
		g.nodes = append(g.nodes, node(id, kind, properties))
		g.links = append(g.links, other.name+" > "+id+".reference", id+" > "+id+"_only")
		id += "_only"
		kind = "mapper"
		properties = `"columns": [{"name": "n", "expr": "found"}]`
		values = keeping(values, func(n int) bool { return slices.Contains(other.values, n) })
	}

	g.nodes = append(g.nodes, node(id, kind, properties))
	g.outlets = append(g.outlets, outlet{id, values})
}

func TestRandomGraphsFinishWithOneBatchQueuesAndAccountForEveryRow(t *testing.T) {
	f := scripttest.New(t)
	withComponents(t, f, components.Spec{
		Type: "counter", Role: components.Source, Outputs: []components.Port{{Name: "out"}},
		Properties: []components.Property{{Name: "rows", Kind: components.Integer}}, New: func() components.Step { return &counter{} },
	})
	rapid.Check(t, func(t *rapid.T) {
		var g graph
		for i := range rapid.IntRange(1, 2).Draw(t, "sources") {
			source := outlet{name: "source" + strconv.Itoa(i)}
			for n := range rapid.SampledFrom([]int{90, 40, 1, 0}).Draw(t, "rows") {
				source.values = append(source.values, n)
			}
			g.nodes = append(g.nodes, node(source.name, "counter", fmt.Sprintf(`"rows": %d`, len(source.values))))
			g.outlets = append(g.outlets, source)
		}

		for i := range rapid.IntRange(3, 9).Draw(t, "transforms") {
			g.grow(t, "step"+strconv.Itoa(i))
		}

		for i, out := range g.outlets {
			id := "write" + strconv.Itoa(i)
			g.nodes = append(g.nodes, node(id, "file.write", `"path": "`+id+`.csv", "header": false, "max_errors": -1`))
			g.links = append(g.links, out.name+" > "+id)
		}

		e := f.Engine()
		e.QueueBytes = 1
		e.MemoryBytes = rapid.SampledFrom([]int{0, 2000}).Draw(t, "memory")
		ctx, stop := context.WithTimeout(t.Context(), time.Minute) // only a hang gets that far
		defer stop()
		report := e.NewRun(f.Parse(scriptOf("", g.nodes, g.links...)), engine.RunOptions{}).Execute(ctx)
		require.Nil(t, report.Error)
		require.Equal(t, report.Read+report.Copied, report.Loaded+report.Rejected+report.Filtered+report.Consumed)
		for i, out := range g.outlets {
			var written []int
			for _, line := range strings.Fields(f.Read(fmt.Sprintf("write%d.csv", i))) {
				n, err := strconv.Atoi(line)
				require.NoError(t, err)
				written = append(written, n)
			}
			require.Equal(t, slices.Sorted(slices.Values(out.values)), slices.Sorted(slices.Values(written)), out.name)
		}
	})
}

// faulty is a transform with a defect.
type faulty struct {
	Panics bool `json:"panics"`
}

func (*faulty) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return node.Input("in").Schema(), nil
}

func (s *faulty) Run(ctx context.Context, node components.Node) error {
	return node.Input("in").Each(ctx, func(batch *record.Batch) error {
		batch.Truncate(1)
		if s.Panics {
			panic("oops")
		}
		return node.Emit(ctx, "out", batch)
	})
}

func TestAComponentThatPanicsOrLosesRowsCommitsNothing(t *testing.T) {
	for panics, failure := range map[string]string{"true": "unexpected_error", "false": "rows_unaccounted"} {
		f := scripttest.New(t)
		withComponents(t, f, components.Spec{
			Type: "faulty", Inputs: []components.Port{{Name: "in"}}, Outputs: []components.Port{{Name: "out"}},
			Properties: []components.Property{{Name: "panics", Kind: components.Boolean}}, New: func() components.Step { return &faulty{} },
		})
		f.Write("in.csv", "n\n1\n2\n")
		result := f.Run(scriptOf("", []string{read("read", "in.csv"), node("bad", "faulty", `"panics": `+panics),
			write("out", "out.csv")}, "read > bad", "bad > out"))
		require.Equal(t, failure, result.FailureType())
		require.Equal(t, "bad", result.Error.Node)
		require.NoFileExists(t, f.Path("out.csv"))
	}
}
