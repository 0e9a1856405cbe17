package lineage_test

import (
	"context"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/lineage"
	"stevedore/internal/testkit/scripttest"
)

// examples has properties for each built-in component that gives or writes rows. Each of its inlets gets the columns a and b.
var examples = map[string]string{
	"rows":            `"columns": [{"name": "a"}]`,
	"file.read":       `"path": "in.csv", "tidy_names": true`,
	"files.list":      `"path_column": "b"`,
	"http.read":       `"connection": "api", "path": "items/${row.a}", "columns": [{"name": "c"}]`,
	"table.read":      `"connection": "db", "query": "select a from t"`,
	"mapper":          `"keep_input": true, "columns": [{"name": "c", "expr": "a + 1"}, {"name": "B", "type": "text"}]`,
	"filter":          `"condition": "a > 0"`,
	"lookup":          `"keys": [{"column": "a"}], "columns": [{"column": "b", "as": "c"}]`,
	"sort":            `"by": [{"column": "a"}]`,
	"aggregate":       `"group_by": ["A"], "aggregates": [{"name": "c", "function": "max", "column": "b"}]`,
	"series":          `"from": 1, "to": 2`,
	"join":            `"kind": "full", "keys": [{"left": "a"}], "right_prefix": "r_"`,
	"switch":          `"cases": [{"name": "some", "condition": "a > 0"}]`,
	"window":          `"columns": [{"name": "c", "function": "lag", "column": "b"}, {"name": "a", "function": "last", "column": "a"}]`,
	"pivot":           `"group_by": ["A"], "names_from": "a", "names": ["1"], "values_from": "b", "function": "max"`,
	"unpivot":         `"columns": ["b"]`,
	"split":           `"column": "b", "as": "c", "number_as": "n"`,
	"dimension.write": `"connection": "db", "table": "d", "create": true, "key": ["a"], "as_of": "b"`,
	"union":           ``,
	"limit":           `"count": 1`,
	"validate":        `"rules": [{"condition": "a > 0"}]`,
	"deduplicate":     ``,
	"file.write":      `"path": "out.csv"`,
	"table.write":     `"connection": "db", "table": "t"`,
	"staging":         `"source": "shop", "connection": "db", "schemas": [{"schema": "items"}]`,

	"database.compare": `"from": "db", "to": "db"`,

	"vertica.load":  `"table": "t"`,
	"parallel.load": `"table": "t"`,
}

func TestEveryColumnOfEveryBuiltInComponentHasALineage(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "A B\n1\n")
	f.Exec("create table t (a integer, b integer)")
	f.Connections["api"] = "http://localhost/never-called"

	for _, spec := range builtin.Specs() {
		if spec.Role == components.Action || spec.Type == "redshift.copy" { // only the server reads a COPY command
			continue
		}
		properties, hasExample := examples[spec.Type]
		if !hasExample { // a vendor's own entry in the palette has the step of a general component
			require.True(t, slices.ContainsFunc(builtin.Specs(), func(other components.Spec) bool {
				return examples[other.Type] != "" && reflect.TypeOf(other.New()) == reflect.TypeOf(spec.New())
			}), "add an example of %s", spec.Type)
			continue
		}

		var feeds []string
		for _, inlet := range spec.Inputs {
			feeds = append(feeds, "from > it."+inlet.Name)
		}
		from := node("from", "rows", `"columns": [{"name": "a", "type": "integer"}, {"name": "b"}]`)
		g := build(t, f, withShopSource+scriptOf([]string{from, node("it", spec.Type, properties)}, feeds...)[1:])

		require.NotEmpty(t, g.ColumnsOf("it"), spec.Type)
		for _, column := range g.ColumnsOf("it") {
			assert.Empty(t, column.NotKnown, "%s: %s", spec.Type, column.Name)
			if column.Kind != lineage.Totals {
				assert.Equal(t, lineage.SourceField, g.TraceColumns(column).Steps[0].Kind, "%s: %s", spec.Type, column.Name)
			}
		}
	}
}

// outside is the step of a component from another module. It gives the columns a and c.
type outside struct {
	Columns []struct{ Name, Expr string } `json:"columns"`
	Fields  []map[string]string           `json:"fields"`
}

func (*outside) Prepare(context.Context, components.Node) (record.Schema, error) {
	return record.Schema{{Name: "a"}, {Name: "c"}}, nil
}

func (*outside) Run(context.Context, components.Node) error { return nil }

type joining struct{ outside }

func (*joining) Lineage(components.Schemas) []components.Derivation {
	return []components.Derivation{{Column: "c", From: []components.InputRef{{Port: "right", Column: "b"}}, Rule: "joined"}}
}

type panicking struct{ outside }

func (*panicking) Lineage(components.Schemas) []components.Derivation { panic("oops") }

func TestAComponentFromOutsideHasALineageByItsSpec(t *testing.T) {
	const silent = "not known: the component does not say where "
	plain := func() components.Step { return &outside{} }
	text := func(name string) components.Property { return components.Property{Name: name, Kind: components.Text} }
	mapping := components.Property{Name: "columns", Kind: components.Mapping, Fields: []components.Property{text("name"), text("expr")}}
	fieldMap := components.Property{
		Name: "fields", Kind: components.FieldMap, Fields: []components.Property{text("table_field"), text("stream_field")},
	}

	for name, c := range map[string]struct {
		spec       components.Spec
		properties string
		want       []string
	}{
		"silent": {
			spec: components.Spec{New: plain},
			want: []string{"a: " + silent + "it comes from", "c: " + silent + "it comes from", ": " + silent + "its input's columns go"},
		},
		"keeps columns": {
			spec: components.Spec{New: plain, KeepsColumns: true},
			want: []string{"a: passed on", "c: " + silent + "it comes from", ": " + silent + "its input's columns go"},
		},
		"mapping": {
			spec:       components.Spec{New: plain, KeepsColumns: true, Properties: []components.Property{mapping}},
			properties: `"columns": [{"name": "c", "expr": "a + b"}]`,
			want:       []string{"a: passed on", "c: a + b"},
		},
		"field map": {
			spec:       components.Spec{New: plain, Role: components.Target, Properties: []components.Property{fieldMap}},
			properties: `"fields": [{"table_field": "x", "stream_field": "b"}]`,
			want:       []string{"x: written to this target, from b"},
		},
		"declared": {
			spec: components.Spec{New: func() components.Step { return &joining{} }, KeepsColumns: true},
			want: []string{"a: passed on", "c: from b, joined"},
		},
		"defective": {
			spec: components.Spec{New: func() components.Step { return &panicking{} }},
			want: []string{": not known: the component has a defect: oops"},
		},
	} {
		c.spec.Type = "outside"
		c.spec.Inputs = []components.Port{{Name: "in"}, {Name: "right", Data: true}}
		f := scripttest.New(t)
		registry, err := components.NewRegistry(append(builtin.Specs(), c.spec)...)
		require.NoError(t, err)
		f.Workspace.Components = registry

		g := build(t, f, scriptOf([]string{rows("from", "a", "b"), node("it", "outside", c.properties)}, "from > it", "from > it.right"))
		var got []string
		for _, column := range g.ColumnsOf("it") {
			got = append(got, column.Name+": "+column.Summary())
		}
		assert.Equal(t, c.want, got, name)
	}
}
