package transform_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/components/componenttest"
	"stevedore/internal/testkit/testpg"
)

// This file holds Join, Window, Pivot, Unpivot and others to the answers that PostgreSQL gives, in memory and spilled.

var postgresTypes = map[string]string{
	"integer": "bigint", "decimal": "numeric", "float": "float8", "text": `text COLLATE "C"`, "date": "date", "timestamp": "timestamp",
}

// closeValues are few, so that keys repeat, and are written as both sides print them.
var closeValues = map[string][]string{
	"integer":   {"0", "1", "2", "-1", "9007199254740993"},
	"decimal":   {"0.0", "1.0", "0.1", "2.5", "-1.0", "9007199254740992.0"},
	"float":     {"0", "1", "0.5", "2.5", "-1"},
	"text":      {"", "a", "A", "a ", "é", "b"},
	"date":      {"2026-01-01", "2026-01-02", "2026-02-01"},
	"timestamp": {"2026-01-01 00:00:00", "2026-01-01 12:00:00", "2026-02-01 00:00:00"},
}

// peer is a PostgreSQL server beside a kit.
type peer struct {
	*componenttest.Kit
	conn *pgx.Conn
}

func checkAgainstPostgres(t *testing.T, check func(*rapid.T, peer)) {
	t.Parallel()
	p := peer{componenttest.New(t), testpg.Connect(t, testpg.URL(t))}
	rapid.Check(t, func(t *rapid.T) { check(t, p) })
}

// table makes a random one on both sides. Its first column, which is named after it, numbers the rows.
func (p peer) table(t *rapid.T, name string, columns ...string) componenttest.Input {
	definitions := []string{name + "_id bigint"}
	var choices [][]string
	for _, column := range columns {
		column, kind, _ := strings.Cut(column, " ")
		definitions = append(definitions, column+" "+postgresTypes[kind])
		choices = append(choices, append([]string{"NULL"}, closeValues[kind]...))
	}

	sql := fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TEMP TABLE %[1]s (%s);", name, strings.Join(definitions, ", "))
	input := rowsOf(name + "_id integer|" + strings.Join(columns, "|"))
	for id := range rapid.IntRange(0, 40).Draw(t, "rows") {
		row := []string{fmt.Sprint(id + 1)}
		for _, values := range choices {
			row = append(row, oneOf(t, values...))
		}
		input.Rows = append(input.Rows, strings.Join(row, "|"))
		sql += strings.ReplaceAll(fmt.Sprintf("INSERT INTO %s VALUES ('%s');", name, strings.Join(row, "', '")), "'NULL'", "NULL")
	}

	_, err := p.conn.Exec(context.Background(), sql)
	require.NoError(t, err)
	return input
}

func (p peer) query(t *rapid.T, sql string) (lines []string) {
	rows, err := p.conn.Query(context.Background(), sql, pgx.QueryExecModeSimpleProtocol)
	require.NoError(t, err)
	for rows.Next() {
		var values []string
		for _, value := range rows.RawValues() {
			if value == nil {
				value = []byte("NULL")
			}
			values = append(values, string(value))
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	require.NoError(t, rows.Err(), sql)
	return lines
}

// runBothWays requires that spilling changes nothing at all: no row, order, origin, reject or count.
func (p peer) runBothWays(t *rapid.T, c testCase) componenttest.Result {
	spilled := c
	c.NoSpill = true
	c.BatchRows = 1000
	spilled.MemoryBytes = rapid.SampledFrom([]int{1, 500, 3000, 20_000}).Draw(t, "memory")
	spilled.BatchRows = rapid.IntRange(1, 20).Draw(t, "batch")

	want, got := p.Run(componenttest.Case(c)), p.Run(componenttest.Case(spilled))
	require.Empty(t, want.Failure, c.Properties)
	got.Log = want.Log // it may tell the time
	require.Equal(t, want, got, c.Properties)
	return want
}

func requireRows(t *rapid.T, want []string, got componenttest.Output, what string) {
	require.Equal(t, strings.Join(want, "\n"), strings.Join(got.Rows, "\n"), what)
}

// joinInputs makes the tables l and r, and returns what to match them on, as properties and as SQL.
func (p peer) joinInputs(t *rapid.T, mayHaveKeys bool) (inputs []componenttest.Input, properties, on string) {
	family := rapid.SampledFrom([][]string{{"integer", "decimal", "float"}, {"text"}, {"date", "timestamp"}}).Draw(t, "family")
	left := p.table(t, "l", "a "+oneOf(t, family...), "b integer", "v integer")
	right := p.table(t, "r", "c "+oneOf(t, family...), "d decimal", "v integer")
	left.Port = "left"
	right.Port = "right"

	keyCount := 0
	if mayHaveKeys {
		keyCount = rapid.IntRange(0, 2).Draw(t, "keys")
	}

	condition := oneOf(t, "", "left.v < right.v", "left.v BETWEEN 0 AND d OR b IS NULL")
	if keyCount == 0 && mayHaveKeys && condition == "" {
		condition = "a = c"
	}

	tests := append([]string{"true"}, []string{"a = c", "b = d"}[:keyCount]...)
	if condition != "" {
		tests = append(tests, "("+strings.NewReplacer("left.", "l.", "right.", "r.").Replace(condition)+")")
	}

	keys := []string{`{"left": "a", "right": "c"}`, `{"left": "b", "right": "d"}`}[:keyCount]
	properties = fmt.Sprintf(`"keys": [%s], "condition": %q, "right_prefix": "r_", `+
		`"columns": [{"column": "r_id"}, {"column": "c"}, {"column": "d"}, {"column": "v"}]`, strings.Join(keys, ", "), condition)
	return []componenttest.Input{left, right}, properties, strings.Join(tests, " AND ")
}

func TestJoinAgreesWithPostgres(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		kind := oneOf(t, "inner", "left", "right", "full", "semi", "anti", "cross")
		inputs, properties, on := p.joinInputs(t, kind != "cross")
		result := p.runBothWays(t, newCase("join", fmt.Sprintf(`{"kind": %q, %s}`, kind, properties), inputs...))

		loneLeft := "SELECT * FROM l WHERE NOT EXISTS (SELECT FROM r WHERE " + on + ")"
		loneRight := "SELECT * FROM r WHERE NOT EXISTS (SELECT FROM l WHERE " + on + ")"
		want := map[string]string{
			"inner": "SELECT * FROM l JOIN r ON " + on + " ORDER BY l_id, r_id",
			"cross": "SELECT * FROM l CROSS JOIN r WHERE " + on + " ORDER BY l_id, r_id",
			"left":  "SELECT * FROM l LEFT JOIN r ON " + on + " ORDER BY l_id, r_id",
			"right": "SELECT * FROM l RIGHT JOIN r ON " + on + " ORDER BY l_id, r_id",
			"full": "SELECT * FROM l LEFT JOIN r ON " + on + // its FULL JOIN needs an equality
				" UNION ALL SELECT * FROM l RIGHT JOIN r ON " + on + " WHERE l_id IS NULL ORDER BY l_id, r_id",
			"semi": "SELECT * FROM l WHERE EXISTS (SELECT FROM r WHERE " + on + ") ORDER BY l_id",
			"anti": loneLeft + " ORDER BY l_id",
		}[kind]

		requireRows(t, p.query(t, want), result.Outputs["out"], want)
		requireRows(t, p.query(t, loneLeft+" ORDER BY l_id"), result.Outputs["left_unmatched"], loneLeft)
		requireRows(t, p.query(t, loneRight+" ORDER BY r_id"), result.Outputs["right_unmatched"], loneRight)
	})
}

func TestJoinRejectsJustTheRowsThatBreakItsExpectation(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		expect := oneOf(t, "many_to_one", "one_to_many", "one_to_one")
		inputs, properties, on := p.joinInputs(t, true)
		result := p.runBothWays(t, newCase("join", fmt.Sprintf(`{"kind": "left", "expect": %q, %s}`, expect, properties), inputs...))

		broken := fmt.Sprintf(`SELECT DISTINCT l_id FROM (
			SELECT l_id, count(*) OVER (PARTITION BY l_id) AS rights, count(*) OVER (PARTITION BY r_id) AS lefts FROM l JOIN r ON %s) p
			WHERE %t AND rights > 1 OR %t AND lefts > 1 ORDER BY 1`, on, expect != "one_to_many", expect != "many_to_one")
		var rejected []string
		for _, reject := range result.Rejects {
			require.Equal(t, "join_multiplies", reject.Code)
			rejected = append(rejected, fmt.Sprint(reject.Line))
		}

		require.Equal(t, p.query(t, broken), rejected)
		want := "SELECT * FROM l LEFT JOIN r ON " + on + " WHERE l_id NOT IN (" + broken + ") ORDER BY l_id, r_id"
		requireRows(t, p.query(t, want), result.Outputs["out"], want)
	})
}

func TestRangeLookupAgreesWithPostgres(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		family := rapid.SampledFrom([][]string{{"integer", "decimal"}, {"text"}, {"date", "timestamp"}}).Draw(t, "family")
		rows := p.table(t, "l", "k date", "x "+oneOf(t, family...))
		reference := p.table(t, "r", "k date", "lo "+oneOf(t, family...), "hi "+oneOf(t, family...))
		reference.Port = "reference"

		keys, sameKey := `{"column": "k"}`, "r.k = l.k"
		if rapid.Bool().Draw(t, "keyless") {
			keys, sameKey = "", "true"
		}

		end := oneOf(t, `"range_to": "hi"`, `"range_to": "hi", "range_includes_to": true`, `"range_includes_to": false`)
		beforeEnd := "NOT EXISTS (SELECT FROM r n WHERE n.lo <= x AND (n.lo > r.lo OR r.lo IS NULL) AND " +
			strings.Replace(sameKey, "r.", "n.", 1) + ")"
		if strings.Contains(end, "hi") {
			isAtEnd := "x = hi"
			if strings.HasSuffix(reference.Columns, "hi date") { // a last day is included whole
				isAtEnd = "x::date = hi"
			}
			beforeEnd = fmt.Sprintf("(hi IS NULL OR x < hi OR %s AND %t)", isAtEnd, strings.Contains(end, "true"))
		}

		several := oneOf(t, "reject", "first", "last")
		result := p.runBothWays(t, newCase("lookup", fmt.Sprintf(`{"keys": [%s], "range_column": "x", "range_from": "lo", %s,
			"columns": [{"column": "r_id"}], "on_missing": "null", "on_multiple": %q}`, keys, end, several), rows, reference))

		want := fmt.Sprintf(`SELECT l.*, %s(r_id) FROM l LEFT JOIN r ON %s AND x IS NOT NULL AND (lo IS NULL OR lo <= x) AND %s
			GROUP BY 1, 2, 3 HAVING count(*) = 1 OR %t ORDER BY 1`,
			map[bool]string{true: "max", false: "min"}[several == "last"], sameKey, beforeEnd, several != "reject")
		requireRows(t, p.query(t, want), result.Outputs["out"], want)
	})
}

func TestWindowAgreesWithPostgres(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		kinds := []string{"integer", "decimal", "float", "text", "date"}
		input := p.table(t, "t", "p "+oneOf(t, kinds...), "o "+oneOf(t, kinds...), "v "+oneOf(t, "integer", "decimal", "float"), "s text")

		partition, over := "", "PARTITION BY true"
		if rapid.Bool().Draw(t, "partitioned") {
			partition, over = `"p"`, "PARTITION BY p"
		}

		order, nulls, offset := oneOf(t, "asc", "desc"), oneOf(t, "first", "last"), rapid.IntRange(1, 3).Draw(t, "offset")
		const whole = " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
		functions := [][2]string{
			{`"row_number"`, "row_number() OVER one_by_one"}, {`"rank"`, "rank() OVER tied"}, {`"dense_rank"`, "dense_rank() OVER tied"},
			{fmt.Sprintf(`"lag", "column": "s", "offset": %d`, offset), fmt.Sprintf("lag(s, %d) OVER one_by_one", offset)},
			{fmt.Sprintf(`"lead", "column": "v", "offset": %d`, offset), fmt.Sprintf("lead(v, %d) OVER one_by_one", offset)},
			{`"first", "column": "s"`, "first_value(s) OVER one_by_one"},
			{`"last", "column": "v"`, "last_value(v) OVER (one_by_one" + whole + ")"},
			{`"fill_down", "column": "s"`, "substr(max(lpad(n::text, 3, '0') || s) OVER one_by_one, 4)"},
			{`"sum", "column": "v"`, "sum(v) OVER tied"}, {`"sum", "column": "v", "frame": "rows"`, "sum(v) OVER one_by_one"},
			{`"sum", "column": "v", "frame": "partition"`, "sum(v) OVER (tied" + whole + ")"},
			{`"count"`, "count(*) OVER tied"}, {`"count", "column": "s", "frame": "rows"`, "count(s) OVER one_by_one"},
			{`"min", "column": "s"`, "min(s) OVER tied"}, {`"max", "column": "v", "frame": "rows"`, "max(v) OVER one_by_one"},
			{`"avg", "column": "v"`, "avg(v) OVER tied"},
		}

		var items, selected []string
		for i, function := range functions {
			items = append(items, fmt.Sprintf(`{"name": "f%d", "function": %s}`, i, function[0]))
			selected = append(selected, function[1])
		}

		result := p.runBothWays(t, newCase("window", fmt.Sprintf(
			`{"partition_by": [%s], "order_by": [{"column": "o", "order": %q, "nulls": %q}], "columns": [%s]}`,
			partition, order, nulls, strings.Join(items, ", ")), input))

		over += fmt.Sprintf(" ORDER BY o %s NULLS %s", order, nulls)
		want := fmt.Sprintf(`SELECT t_id, p, o, v, s, %s FROM (SELECT *, row_number() OVER (%s, t_id) AS n FROM t) t
			WINDOW tied AS (%[2]s), one_by_one AS (%[2]s, t_id) ORDER BY t_id`, strings.Join(selected, ", "), over)
		requireRows(t, p.query(t, want), result.Outputs["out"], want)
	})
}

// totals has the SQL for each function of v. %s takes a FILTER clause.
var totals = map[string]string{
	"count": "count(v) %s", "count_distinct": "count(DISTINCT v) %s", "sum": "sum(v) %s", "avg": "avg(v) %s",
	"min": "min(v) %s", "max": "max(v) %s",
	"first": "(array_remove(array_agg(v ORDER BY t_id) %s, NULL))[1]",
	"last":  "(array_remove(array_agg(v ORDER BY t_id DESC) %s, NULL))[1]",
}

func TestPivotAgreesWithPostgres(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		nameKind := oneOf(t, "integer", "decimal", "date")
		input := p.table(t, "t", "g "+oneOf(t, "text", "float"), "h date", "n "+nameKind, "v "+oneOf(t, "integer", "decimal", "float"))
		groups := []string{"h", "g"}[:rapid.IntRange(1, 2).Draw(t, "groups")]
		names := rapid.SliceOfNDistinct(rapid.SampledFrom(closeValues[nameKind]), 1, 3, rapid.ID).Draw(t, "names")
		function := oneOf(t, "count", "count_distinct", "sum", "avg", "min", "max", "first", "last")

		result := p.runBothWays(t, newCase("pivot", fmt.Sprintf(
			`{"group_by": ["%s"], "names_from": "n", "names": ["%s"], "values_from": "v", "function": %q}`,
			strings.Join(groups, `", "`), strings.Join(names, `", "`), function), input))

		selected := slices.Clone(groups)
		for _, name := range names {
			selected = append(selected, fmt.Sprintf(totals[function], "FILTER (WHERE n = '"+name+"')"))
		}

		isListed := "coalesce(n IN ('" + strings.Join(names, "', '") + "'), false)"
		want := fmt.Sprintf("SELECT %s FROM t WHERE %s GROUP BY %s ORDER BY %[3]s",
			strings.Join(selected, ", "), isListed, strings.Join(groups, ", "))
		requireRows(t, p.query(t, want), result.Outputs["out"], want)
		unlisted := p.query(t, "SELECT t_id || ' n unlisted_name' FROM t WHERE NOT "+isListed+" ORDER BY t_id")
		require.Equal(t, unlisted, result.RejectSummary())
	})
}

func TestUnpivotAgreesWithPostgres(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		family := rapid.SampledFrom([][]string{{"integer", "decimal"}, {"text"}, {"float"}, {"date", "timestamp"}}).Draw(t, "family")
		input := p.table(t, "t", "a "+oneOf(t, family...), "k text", "b "+oneOf(t, family...))
		drops := rapid.Bool().Draw(t, "drops")
		chosen := oneOf(t, `"columns": ["a", "b"]`, `"all_but": ["k", "t_id"]`)

		result := p.runBothWays(t, newCase("unpivot", fmt.Sprintf(`{%s, "drop_nulls": %t}`, chosen, drops), input))
		want := fmt.Sprintf(`SELECT t_id, k, u.* FROM t, LATERAL (VALUES ('a', a), ('b', b)) u (name, value)
			WHERE value IS NOT NULL OR NOT %t ORDER BY t_id, name`, drops)
		requireRows(t, p.query(t, want), result.Outputs["out"], want)
	})
}

func TestMedianJoinedTextAndFiltersAgreeWithPostgres(t *testing.T) {
	checkAgainstPostgres(t, func(t *rapid.T, p peer) {
		input := p.table(t, "t", "g date", "v float", "s text")
		result := p.runBothWays(t, newCase("aggregate", `{"group_by": ["g"], "aggregates": [
			{"name": "a", "function": "median", "column": "v"},
			{"name": "b", "function": "median", "column": "v", "filter": "s > 'a'"},
			{"name": "c", "function": "string_agg", "column": "s"},
			{"name": "d", "function": "string_agg", "column": "v", "separator": " and ", "filter": "t_id % 2 = 0"},
			{"name": "e", "function": "count", "filter": "v > 0"},
			{"name": "f", "function": "count_distinct", "column": "s", "filter": "v > 0"}]}`, input))

		const want = `SELECT g, percentile_cont(0.5) WITHIN GROUP (ORDER BY v),
			percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FILTER (WHERE s > 'a'), string_agg(s, ',' ORDER BY t_id),
			string_agg(v::text, ' and ' ORDER BY t_id) FILTER (WHERE t_id % 2 = 0), count(*) FILTER (WHERE v > 0),
			count(DISTINCT s) FILTER (WHERE v > 0) FROM t GROUP BY g ORDER BY g`
		requireRows(t, p.query(t, want), result.Outputs["out"], "")
	})
}
