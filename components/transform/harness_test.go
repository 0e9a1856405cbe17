package transform

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

// testingT is a *testing.T or a *rapid.T.
type testingT interface {
	require.TestingT
	Context() context.Context
}

// feed is the rows for one link. Columns and values are separated by |, and ∅ is NULL.
type feed struct {
	port    string // "in" if empty
	columns string // such as "id integer|name text"
	rows    []string
}

func rowsOf(columns string, rows ...string) feed { return feed{columns: columns, rows: rows} }

func referenceOf(columns string, rows ...string) feed { return feed{referencePort, columns, rows} }

// trial runs one transform on the real engine, between sources of the feeds and a target for each outlet.
type trial struct {
	kind, properties string
	feeds            []feed
	batchRows        int // 2 if 0
	memoryBytes      int
	massData         string
	wanted           []connectors.Column
	received         func() // is called for each batch that reaches a target
}

func try(kind, properties string, feeds ...feed) trial {
	return trial{kind: kind, properties: properties, feeds: feeds}
}

type outcome struct {
	report  engine.Report
	columns string
	rows    map[string][]string // by port
	lines   []int64             // the origins of the rows of "out"
	rejects []record.Reject
	wished  []connectors.Column
}

type testStep struct {
	prepare func(components.Node) (record.Schema, error)
	run     func(context.Context, components.Node) error
	wanted  []connectors.Column
}

func (s *testStep) Prepare(_ context.Context, n components.Node) (record.Schema, error) {
	return s.prepare(n)
}
func (s *testStep) Run(ctx context.Context, n components.Node) error { return s.run(ctx, n) }
func (s *testStep) RequestColumns(context.Context, components.Node) ([]connectors.Column, error) {
	return s.wanted, nil
}

func (f feed) batch(t testingT) *record.Batch {
	var schema record.Schema
	for column := range strings.SplitSeq(f.columns, "|") {
		space := strings.LastIndex(column, " ")
		typ, err := record.ParseType(column[space+1:])
		require.NoError(t, err)
		schema = append(schema, record.Field{Name: column[:space], Type: typ})
	}
	batch := record.NewBatch(schema)
	for line, row := range f.rows {
		for i, text := range strings.Split(row, "|") {
			require.NoError(t, batch.Columns[i].AppendValue(record.Value{Text: text, Null: text == "∅"}))
		}
		batch.EndRow(record.Origin{File: cmp.Or(f.port, inPort) + ".csv", Line: int64(line + 1)}, []byte(row))
	}
	return batch
}

func (tr trial) source(all *record.Batch, result *outcome) components.Spec {
	step := &testStep{
		prepare: func(node components.Node) (record.Schema, error) {
			result.wished = append(result.wished, node.RequestedColumns()...)
			return all.Schema, nil
		},
		run: func(ctx context.Context, node components.Node) (err error) {
			batch := record.NewBatch(all.Schema)
			for row := 0; row < all.Len() && err == nil; row++ {
				batch.AppendRow(all, row)
				if batch.Len() == cmp.Or(tr.batchRows, 2) || row == all.Len()-1 {
					err = node.Emit(ctx, outPort, batch)
				}
			}
			return err
		},
	}
	return components.Spec{Role: components.Source, Outputs: oneOutlet, New: func() components.Step { return step }}
}

func (tr trial) target(port string, into *record.Batch) components.Spec {
	step := &testStep{
		wanted: tr.wanted,
		prepare: func(node components.Node) (record.Schema, error) {
			*into = *record.NewBatch(node.Input(inPort).Schema())
			return nil, nil
		},
		run: func(ctx context.Context, node components.Node) error {
			return node.Input(inPort).Each(ctx, func(batch *record.Batch) error {
				into.AppendAll(batch)
				node.Count(components.Written, batch.Len())
				if tr.received != nil {
					tr.received()
				}
				return nil
			})
		},
	}
	return components.Spec{Type: "to_" + port, Role: components.Target, Inputs: oneInlet, New: func() components.Step { return step }}
}

type noConnections struct{ engine.Host }

func (tr trial) attempt(ctx context.Context, t testingT) outcome {
	result, specs := outcome{rows: map[string][]string{}}, Specs()
	nodes := []string{fmt.Sprintf(`{"id": "it", "type": %q, "mass_data": %q, "properties": %s}`, tr.kind, cmp.Or(tr.massData, "on"), tr.properties)}
	var links []string
	received := map[string]*record.Batch{}
	for _, port := range specs[slices.IndexFunc(specs, func(s components.Spec) bool { return s.Type == tr.kind })].Outputs {
		received[port.Name] = &record.Batch{}
		specs = append(specs, tr.target(port.Name, received[port.Name]))
		nodes = append(nodes, fmt.Sprintf(`{"id": "to_%s", "type": "to_%[1]s", "properties": {"max_errors": -1}}`, port.Name))
		links = append(links, fmt.Sprintf(`{"from": "it.%s", "to": "to_%[1]s"}`, port.Name))
	}
	for i, f := range tr.feeds {
		source := tr.source(f.batch(t), &result)
		source.Type = fmt.Sprint("from_", i)
		specs = append(specs, source)
		nodes = append(nodes, fmt.Sprintf(`{"id": %q, "type": %[1]q}`, source.Type))
		links = append(links, fmt.Sprintf(`{"from": %q, "to": "it.%s"}`, source.Type, cmp.Or(f.port, inPort)))
	}
	parsed, err := script.Parse(fmt.Appendf(nil, `{"format": 1, "name": "trial", "variables": [{"name": "two", "type": "integer", "default": 2}],
		"nodes": [%s], "links": [%s]}`, strings.Join(nodes, ","), strings.Join(links, ",")))
	require.NoError(t, err)
	registry, err := components.NewRegistry(specs...)
	require.NoError(t, err)

	runner := engine.Engine{Components: registry, Host: noConnections{}, Secrets: &secret.Redactor{}, MemoryBytes: tr.memoryBytes, QueueBytes: 1}
	result.report = runner.NewRun(parsed, engine.RunOptions{OnReject: func(reject record.Reject) error {
		result.rejects = append(result.rejects, reject)
		return nil
	}}).Execute(ctx)
	result.describe(received)
	return result
}

func (o *outcome) describe(received map[string]*record.Batch) {
	var columns []string
	for _, field := range received[outPort].Schema {
		columns = append(columns, field.Name+" "+field.Type.String())
	}
	o.columns = strings.Join(columns, "|")
	for _, origin := range received[outPort].Origins {
		o.lines = append(o.lines, origin.Line)
	}
	for port, batch := range received {
		for row := range batch.Len() {
			var values []string
			for _, value := range batch.Row(row) {
				values = append(values, *cmp.Or(value, new("∅")))
			}
			o.rows[port] = append(o.rows[port], strings.Join(values, "|"))
		}
	}
}

// run requires success, which the engine grants only if every row is accounted for.
func (tr trial) run(t testingT) outcome {
	result := tr.attempt(t.Context(), t)
	require.Nil(t, result.report.Error)
	c := result.report.Counts
	require.Equal(t, c.Read+c.Copied, c.Loaded+c.Rejected+c.Filtered+c.Consumed)
	return result
}

func (tr trial) failure(t testingT) string {
	failure := tr.attempt(t.Context(), t).report.Error
	require.NotNil(t, failure)
	return failure.Type + ": " + failure.Message
}

// faults gives each reject's line, field and code.
func (o *outcome) faults() (faults []string) {
	for _, reject := range o.rejects {
		faults = append(faults, fmt.Sprintf("%d %s %s", reject.Line, reject.Field, reject.Code))
	}
	return faults
}
