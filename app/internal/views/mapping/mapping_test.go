package mapping

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/app/internal/views/form"
	"stevedore/app/internal/widgets/kit"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

var (
	integer = record.Type{Kind: record.Integer}
	input   = record.Schema{{Name: "Order ID", Type: integer}, {Name: "qty"}, {Name: "note"}}
)

func modelOf(t *testing.T, properties string) *model {
	var values form.Values
	require.NoError(t, json.Unmarshal([]byte(properties), &values))
	m := readModel(components.Property{Name: "columns"}, func(name string) json.RawMessage { return values[name] })
	m.input = newColumnIndex(input)
	return &m
}

func requireProperties(t *testing.T, want string, m *model) {
	t.Helper()
	got := form.Values{}
	for name, value := range m.values() {
		got.Set(name, value)
	}
	encoded, err := json.Marshal(got)
	require.NoError(t, err)
	require.JSONEq(t, want, string(encoded))
}

func TestEditsOfKeptColumns(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*model)
		want string
	}{
		"retyping keeps the rest flowing": {
			func(m *model) { m.set(m.rows()[1], "type", "integer") },
			`{"keep_input": true, "columns": [{"name": "qty", "type": "integer"}]}`,
		},
		"dropping keeps the rest flowing": {func(m *model) { m.remove(m.rows()[2:]) }, `{"keep_input": true, "drop": ["note"]}`},
		"dropping a replaced column does not bring the original back": {
			func(m *model) {
				m.set(m.rows()[2], "expr", "upper(note)")
				m.remove(m.rows()[2:])
			},
			`{"keep_input": true, "drop": ["note"]}`,
		},
		"renaming keeps the place and the source": {
			func(m *model) { m.rename(m.rows()[0], "id") },
			`{"columns": [{"name": "id", "expr": "\"Order ID\""}, {"name": "qty"}, {"name": "note"}]}`,
		},
		"moving": {
			func(m *model) { m.move(m.rows()[2:], true) }, `{"columns": [{"name": "Order ID"}, {"name": "note"}, {"name": "qty"}]}`,
		},
		"moving past the end": {func(m *model) { m.move(m.rows()[2:], false) }, `{"keep_input": true}`},
		"moving several": {
			func(m *model) { m.move(m.rows()[:2], false) }, `{"columns": [{"name": "note"}, {"name": "Order ID"}, {"name": "qty"}]}`,
		},
		"moving among the added keeps the rest flowing": {
			func(m *model) {
				m.addInputs([]int{1, 2})
				m.moveTo(m.rows()[4:], 3)
			},
			`{"keep_input": true, "columns": [{"name": "note_2", "expr": "note"}, {"name": "qty_2", "expr": "qty"}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := modelOf(t, `{"keep_input": true}`)
			c.edit(m)
			requireProperties(t, c.want, m)
		})
	}
}

func TestMatchByNameFillsOnlyTheTargetsUnmappedColumns(t *testing.T) {
	m := modelOf(t, `{"columns": [{"name": "qty", "expr": "1"}]}`)
	m.setTarget([]connectors.Column{
		{Field: record.Field{Name: "order_id", Type: integer}},
		{Field: record.Field{Name: "qty", Type: integer}},
		{Field: record.Field{Name: "note"}, Generated: true},
		{Field: record.Field{Name: "region"}, NotNull: true},
	})
	require.Len(t, m.matchByName(), 1)
	requireProperties(t, `{"columns": [{"name": "order_id", "expr": "\"Order ID\""}, {"name": "qty", "expr": "1"}]}`, m)
	rows := m.rows()
	require.Len(t, rows, 3)
	require.Equal(t, "Required, not mapped", checkUnmapped(rows[2]).label)
}

func TestVerdicts(t *testing.T) {
	samples := record.NewBatch(input)
	for _, values := range [][]string{{"0", "12", "a"}, {"4", "many", "b"}} {
		for i, text := range values {
			require.NoError(t, samples.Columns[i].AppendText([]byte(text)))
		}
		samples.EndRow(record.Origin{}, nil)
	}

	verdictOn := func(r row) rowCheck { return checkRow(r, input, noVariables, samples) }

	lossy := verdictOn(row{name: "qty", declaredType: "integer"})
	require.Equal(t, "May not fit", lossy.label)
	require.Equal(t, kit.Cell{Text: "12", Style: kit.Data}, lossy.samples[0])
	require.Equal(t, kit.Bad, lossy.samples[1].Style)

	failing := verdictOn(row{name: "share", source: `8 / "Order ID" + length(note)`})
	require.Empty(t, failing.label)
	require.ElementsMatch(t, []int{0, 2}, failing.sources)
	require.Equal(t, kit.Bad, failing.samples[0].Style)
	require.Equal(t, "3", failing.samples[1].Text)

	invalid := verdictOn(row{name: "x", source: "'é' || nothing"})
	require.Equal(t, "nothing", invalid.problem.Source[invalid.problem.Span[0]:invalid.problem.Span[1]])

	dated := connectors.Column{Field: record.Field{Name: "Order ID", Type: record.Type{Kind: record.Date}}}
	require.Equal(t, "Cannot convert", verdictOn(row{name: "Order ID", target: &dated}).label)
}
