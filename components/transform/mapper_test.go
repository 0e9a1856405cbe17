package transform_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

var orders = rowsOf("id integer|Unit Price decimal(6,2)|qty integer|code text", "1|2.50|4|7", "2|0.10|0|x", "3|NULL|1|09", "4|1.25|1|y",
	"5|9.00|3|NULL")

func TestMapperComputesRenamesRetypesAndReorders(t *testing.T) {
	result := newCase("mapper", `{"columns": [{"name": "total", "expr": "unit_price * qty * ${two}", "type": "decimal(8,2)"},
		{"name": "order", "expr": "id", "type": "text"}, {"name": "id"}, {"name": "none", "expr": "NULL", "type": "date"}]}`, orders).run(t)

	assert.Equal(t, "total decimal(8,2)|order text|id integer|none date", result.Outputs["out"].Columns)
	assert.Equal(t, []string{"20.00|1|1|NULL", "0.00|2|2|NULL", "NULL|3|3|NULL", "2.50|4|4|NULL", "54.00|5|5|NULL"},
		result.Outputs["out"].Rows)
}

func TestMapperReplacesAndDropsKeptColumns(t *testing.T) {
	result := newCase("mapper", `{"keep_input": true, "drop": ["code", "unit_price"],
		"columns": [{"name": "was", "expr": "id || code"}, {"name": "ID", "expr": "id * 10"}]}`, orders).run(t)

	assert.Equal(t, "ID integer|qty integer|was text", result.Outputs["out"].Columns)
	assert.Equal(t, []string{"10|4|17", "20|0|2x", "30|1|309", "40|1|4y", "50|3|NULL"}, result.Outputs["out"].Rows)
}

func TestMapperRejectsARowOnceAsItEntered(t *testing.T) {
	result := newCase("mapper", `{"keep_input": true, "columns": [{"name": "each", "expr": "unit_price / qty", "type": "decimal(6,3)"},
		{"name": "number", "expr": "code", "type": "integer"}, {"name": "id", "expr": "-id"}]}`,
		rowsOf(orders.Columns, append(orders.Rows[:5:5], "6|1.00|3|1")...)).run(t)

	assert.Equal(t, []string{"-1|2.50|4|7|0.625|7", "-3|NULL|1|09|NULL|9", "-5|9.00|3|NULL|3.000|NULL"}, result.Outputs["out"].Rows)
	assert.Equal(t, []int64{1, 3, 5}, result.Outputs["out"].Lines)
	assert.Equal(t, []string{"2 each expression_failed", "4 code invalid_integer", "6 each would_round"}, result.RejectSummary())
	assert.Equal(t, record.Reject{
		Node: "it", File: "in.csv", Line: 4, Field: "code", Value: "y", Code: "invalid_integer", Reason: "is not a whole number",
		Raw: "4|1.25|1|y", Row: []*string{new("4"), new("1.25"), new("1"), new("y")},
	}, result.Rejects[1])
	assert.Contains(t, result.Rejects[2].Reason, `the result "0.33333333333333333333" has 20 decimal places`)
}

func TestMapperPassesOnRequestsForUnchangedColumns(t *testing.T) {
	column := func(name string, kind record.Kind) connectors.Column {
		return connectors.Column{Field: record.Field{Name: name, Type: record.Type{Kind: kind}}}
	}
	mapping := newCase("mapper", `{"keep_input": true, "columns": [{"name": "label", "expr": "code"}, {"name": "total", "expr": "qty * 2"},
		{"name": "copy", "expr": "id"}]}`, orders)
	mapping.Requested = []connectors.Column{
		column("qty", record.Integer), column("label", record.Date), column("total", record.Float), column("id", record.Integer),
		column("copy", record.Float),
	}

	assert.Equal(t, []connectors.Column{column("qty", record.Integer), column("code", record.Date), column("id", record.Text)},
		mapping.run(t).Requested)
}

// 1,200 results of 256 KB pass any limit that a batch could have.
func TestLongResultsGoOnInParts(t *testing.T) {
	const rows = 1200
	var input, lengths []string
	for n := range rows {
		input = append(input, strconv.Itoa(n))
		lengths = append(lengths, strconv.Itoa(262_144+n))
	}

	const long = "length(repeat('x', 262144 + n))"
	for kind, c := range map[string]struct {
		properties string
		expected   []string
	}{
		"mapper":   {`{"columns": [{"name": "check", "expr": "1 / (n - 700)"}, {"name": "size", "expr": "` + long + `"}]}`, lengths},
		"filter":   {`{"condition": "1 / (n - 700) < 2 AND ` + long + ` > 0"}`, input},
		"validate": {`{"rules": [{"condition": "n <> 700"}, {"condition": "` + long + ` > 0"}]}`, input},
	} {
		tr := newCase(kind, c.properties, rowsOf("n integer", input...))
		tr.BatchRows = rows
		result := tr.run(t)
		require.Len(t, result.Rejects, 1, kind)
		require.EqualValues(t, 701, result.Rejects[0].Line, kind)
		expected := slices.Delete(slices.Clone(c.expected), 700, 701)
		require.Len(t, result.Outputs["out"].Rows, len(expected), kind)
		for i, row := range result.Outputs["out"].Rows {
			require.True(t, strings.HasSuffix(row, expected[i]), "%s, row %d: %s", kind, i, row)
		}
	}
}
