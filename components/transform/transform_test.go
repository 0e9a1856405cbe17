package transform_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRowsGivesItsGridInItsTypes(t *testing.T) {
	result := newCase("rows", `{"columns": [{"name": "a", "type": "decimal(21,2)"}, {"name": "b"}],
		"rows": [[1234567890123456789.5, ""], [null, true]]}`).run(t)

	assert.Equal(t, "a decimal(21,2)|b text", result.Outputs["out"].Columns)
	assert.Equal(t, []string{"1234567890123456789.50|", "NULL|true"}, result.Outputs["out"].Rows)
	assert.EqualValues(t, 2, result.Counts.Read)
}

func TestFilterSendsFalseAndNullToItsSecondOutlet(t *testing.T) {
	result := newCase("filter", `{"condition": "unit_price / qty > 1"}`, orders).run(t)

	assert.Equal(t, []int64{4, 5}, result.Outputs["out"].Lines)
	assert.Equal(t, []string{"1|2.50|4|7", "3|NULL|1|09"}, result.Outputs["unmatched"].Rows)
	assert.Equal(t, []string{"2 Unit Price expression_failed"}, result.RejectSummary())
}

func TestValidateRejectsForTheFirstRuleThatIsNotTrue(t *testing.T) {
	result := newCase("validate", `{"rules": [{"condition": "qty > 0", "message": "must be 100% under ${two}"},
		{"condition": "unit_price > 1"}, {"condition": "qty = 3 OR code::integer > 0", "field": "CODE"}]}`, orders).run(t)

	assert.Equal(t, []int64{1, 5}, result.Outputs["out"].Lines)
	assert.Equal(t, []string{"2 qty rule_failed", "3 Unit Price rule_failed", "4 code expression_failed"}, result.RejectSummary())
	assert.Equal(t, "must be 100% under 2", result.Rejects[0].Reason)
	assert.Equal(t, "breaks the rule unit_price > 1", result.Rejects[1].Reason)
}

func TestLimitCountsTheRestAsFiltered(t *testing.T) {
	for properties, lines := range map[string][]int64{
		`{"count": 3}`: {1, 2, 3}, `{"count": "${two}", "skip": 1}`: {2, 3}, `{"count": 0}`: nil, `{"count": 9, "skip": 4}`: {5},
	} {
		result := newCase("limit", properties, orders).run(t)
		assert.Equal(t, lines, result.Outputs["out"].Lines, properties)
		assert.EqualValues(t, 5-len(lines), result.Counts.Filtered, properties)
	}
}

func TestUnionMatchesColumnsByNameAndWidensThem(t *testing.T) {
	result := newCase("union", `{"allow_missing": true}`,
		rowsOf("n integer|Order Day date|code integer", "1|2026-01-31|7", "2|NULL|8", "3|NULL|NULL"),
		rowsOf("order_day timestamp|N decimal(3,1)|code text|extra boolean", "2026-02-01 10:00:00|0.5|x|true"),
	).run(t)

	assert.Equal(t, "n decimal(20,1)|Order Day timestamp|code text|extra boolean", result.Outputs["out"].Columns)
	assert.Equal(t, []string{"1.0|2026-01-31 00:00:00|7|NULL", "2.0|NULL|8|NULL", "3.0|NULL|NULL|NULL", "0.5|2026-02-01 10:00:00|x|true"},
		result.Outputs["out"].Rows)
}

func TestUnionRejectsAValueThatWideningWouldChange(t *testing.T) {
	result := newCase("union", `{}`, rowsOf("n integer", "9007199254740993", "2"), rowsOf("n float", "0.5")).run(t)

	assert.Equal(t, []string{"2", "0.5"}, result.Outputs["out"].Rows)
	assert.Equal(t, []string{"1 n would_round"}, result.RejectSummary())
}

var customers = referenceOf("customer decimal(4,1)|name text", "1.0|Ana", "2.0|Bo", "NULL|Nobody", "2.0|Cy", "3.5|Di")

func TestLookupPolicies(t *testing.T) {
	input := rowsOf("id integer", "2", "1", "3", "NULL", "1")
	for policy, want := range map[string]struct{ rows, faults []string }{
		`"on_missing": "reject"`: {
			[]string{"1|Ana", "1|Ana"}, []string{"1 id lookup_ambiguous", "3 id lookup_missing", "4 id lookup_missing"},
		},
		`"on_missing": "null", "on_multiple": "first"`:  {rows: []string{"2|Bo", "1|Ana", "3|NULL", "NULL|NULL", "1|Ana"}},
		`"on_missing": "filter", "on_multiple": "last"`: {rows: []string{"2|Cy", "1|Ana", "1|Ana"}},
	} {
		result := newCase("lookup", `{"keys": [{"column": "id", "reference": "customer"}], `+policy+`}`, input, customers).run(t)
		assert.Equal(t, "id integer|name text", result.Outputs["out"].Columns)
		assert.Equal(t, want.rows, result.Outputs["out"].Rows, policy)
		assert.Equal(t, want.faults, result.RejectSummary(), policy)
	}
}

func TestLookupOnSeveralColumns(t *testing.T) {
	result := newCase("lookup", `{"keys": [{"column": "a"}, {"column": "b"}], "columns": [{"column": "a", "as": "found"}]}`,
		rowsOf("a text|b text", "x|yz", "xy|z"), referenceOf("b text|a text|c text", "z|xy|unused")).run(t)

	assert.Equal(t, "a text|b text|found text", result.Outputs["out"].Columns)
	assert.Equal(t, []string{"xy|z|xy"}, result.Outputs["out"].Rows)
	assert.Equal(t, `the reference has no row for a = "x", b = "yz"`, result.Rejects[0].Reason)
}

func TestDeduplicate(t *testing.T) {
	input := rowsOf("key decimal|note text", "1.5|a", "NULL|b", "1.50|c", "2|d", "NULL|b", "1.5|e")

	first := newCase("deduplicate", `{"key": ["key"]}`, input).run(t)
	assert.Equal(t, []int64{1, 2, 4}, first.Outputs["out"].Lines)
	assert.Equal(t, []string{"1.50|c", "NULL|b", "1.5|e"}, first.Outputs["duplicates"].Rows)

	last := newCase("deduplicate", `{"key": ["key"], "keep": "last", "on_duplicate": "reject"}`, input).run(t)
	assert.Equal(t, []int64{4, 5, 6}, last.Outputs["out"].Lines)
	assert.Equal(t, []string{"1 key duplicate_key", "2 key duplicate_key", "3 key duplicate_key"}, last.RejectSummary())
	assert.Equal(t, "in.csv line 5 also has key = NULL", last.Rejects[1].Reason)

	assert.Equal(t, []int64{1, 2, 3, 4, 6}, newCase("deduplicate", `{}`, input).run(t).Outputs["out"].Lines)
}

func TestSortIsStableAndPlacesNulls(t *testing.T) {
	input := rowsOf("a text|n integer", "b|1", "NULL|2", "a|NULL", "b|-5", "B|1", "b|1")
	for by, lines := range map[string][]int64{
		`{"column": "a"}`:                  {5, 3, 1, 4, 6, 2},
		`{"column": "a", "order": "desc"}`: {2, 1, 4, 6, 3, 5},
		`{"column": "n", "order": "desc", "nulls": "last"}, {"column": "a"}`: {2, 5, 1, 6, 4, 3},
		`{"column": "a", "nulls": "first"}, {"column": "n"}`:                 {2, 5, 3, 4, 1, 6},
	} {
		assert.Equal(t, lines, newCase("sort", `{"by": [`+by+`]}`, input).run(t).Outputs["out"].Lines, by)
	}
}

const everyMeasure = `"aggregates": [{"name": "rows", "function": "count"}, {"name": "count", "function": "count", "column": "v"},
	{"name": "distinct", "function": "count_distinct", "column": "v"}, {"name": "sum", "function": "sum", "column": "v"},
	{"name": "avg", "function": "avg", "column": "v"}, {"name": "min", "function": "min", "column": "v"},
	{"name": "max", "function": "max", "column": "v"},
	{"name": "first", "function": "first", "column": "v"}, {"name": "last", "function": "last", "column": "v"}]`

func TestAggregateGivesGroupsInOrder(t *testing.T) {
	result := newCase("aggregate", `{"group_by": ["k"], `+everyMeasure+`}`,
		rowsOf("k text|v decimal(3,1)", "NULL|1", "b|NULL", "a|NULL", "a|9.5", "a|10", "a|-1", "a|9.5", "a|NULL")).run(t)

	assert.Equal(t, "k text|rows integer|count integer|distinct integer|sum decimal(38,1)|avg decimal|"+
		"min decimal(3,1)|max decimal(3,1)|first decimal(3,1)|last decimal(3,1)", result.Outputs["out"].Columns)
	assert.Equal(t, []string{
		"a|6|4|3|28.0|7.0000000000000000|-1.0|10.0|9.5|9.5", "b|1|0|0|NULL|NULL|NULL|NULL|NULL|NULL",
		"NULL|1|1|1|1.0|1.00000000000000000000|1.0|1.0|1.0|1.0",
	}, result.Outputs["out"].Rows)
	assert.Equal(t, []int64{3, 2, 1}, result.Outputs["out"].Lines)
	assert.EqualValues(t, 5, result.Counts.Consumed)
}

func TestAggregateOfNoRows(t *testing.T) {
	empty := rowsOf("k text|v integer")
	assert.Equal(t, []string{"0|0|0|NULL|NULL|NULL|NULL|NULL|NULL"}, newCase("aggregate", `{`+everyMeasure+`}`,
		empty).run(t).Outputs["out"].Rows)
	assert.Empty(t, newCase("aggregate", `{"group_by": ["k"], `+everyMeasure+`}`, empty).run(t).Outputs["out"].Rows)
}

func TestAggregateRejectsAGroupWhoseSumOverflows(t *testing.T) {
	for kind, large := range map[string]string{"integer": "9223372036854775807", "float": "1.5e308"} {
		result := newCase("aggregate", `{"group_by": ["k"], "aggregates": [{"name": "total", "function": "sum", "column": "v"}]}`,
			rowsOf("k text|v "+kind, "b|1", "a|"+large, "a|"+large)).run(t)

		assert.Equal(t, []string{"b|1"}, result.Outputs["out"].Rows)
		assert.Equal(t, []string{"2 total out_of_range"}, result.RejectSummary())
	}
}

func TestMistakesNameThePropertyAndItem(t *testing.T) {
	for want, mistake := range map[string]testCase{
		"columns, item 2: at character 7: there is no column": newCase("mapper",
			`{"columns": [{"name": "id"}, {"name": "b", "expr": "qty + x"}]}`, orders),
		`columns, item 2: the output has a column "A"`: newCase("mapper",
			`{"columns": [{"name": "a", "expr": "1"}, {"name": "A", "expr": "2"}]}`, orders),
		"columns, item 1: integer cannot be stored as date": newCase("mapper", `{"columns": [{"name": "id", "type": "date"}]}`, orders),
		"columns: the output has no columns":                newCase("mapper", `{}`, orders),
		`drop, item 1: there is no column "x"`:              newCase("mapper", `{"keep_input": true, "drop": ["x"]}`, orders),
		"condition: at character 1: a condition must be":    newCase("filter", `{"condition": "qty"}`, orders),
		`rules, item 1: there is no column "x"`: newCase("validate",
			`{"rules": [{"condition": "true", "field": "x"}]}`, orders),
		"keys, item 1: id is integer, and the other input's": newCase("lookup", `{"keys": [{"column": "id", "reference": "name"}]}`,
			orders, customers),
		`columns: both inputs have a column "qty"`: newCase("lookup", `{"keys": [{"column": "id"}]}`, orders,
			referenceOf("id integer|qty text")),
		`key, item 2: "ID" is listed twice`:  newCase("deduplicate", `{"key": ["id", "ID"]}`, orders),
		`by, item 1: there is no column "x"`: newCase("sort", `{"by": [{"column": "x"}]}`, orders),
		"aggregates, item 1: sum needs a number": newCase("aggregate",
			`{"aggregates": [{"name": "a", "function": "sum", "column": "code"}]}`, orders),
		"aggregates, item 1: max needs a column":       newCase("aggregate", `{"aggregates": [{"name": "a", "function": "max"}]}`, orders),
		`input 2 has no column "Unit Price"`:           newCase("union", `{}`, orders, rowsOf("id integer")),
		"at is timestamp in one input and timestamptz": newCase("union", `{}`, rowsOf("at timestamp"), rowsOf("at timestamptz")),
		`rows, item 2: a "x" is not a whole number`: newCase("rows",
			`{"columns": [{"name": "a", "type": "integer"}], "rows": [[1], ["x"]]}`),
		"rows, item 1: the row needs one value": newCase("rows", `{"columns": [{"name": "a"}], "rows": [[1, 2]]}`),
	} {
		assert.Contains(t, mistake.attempt(t).Failure, want)
	}
}
