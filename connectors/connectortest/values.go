package connectortest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/testkit/testvalues"
)

func typesRoundTrip(s *suite) {
	types := slices.DeleteFunc(slices.Clone(testvalues.Types), func(as record.Type) bool {
		return slices.Contains(s.traits.Lacks, as.Kind)
	})
	schema := testvalues.Schema(append([]record.Type{{Kind: record.Integer}}, types...))
	var rows [][]*string
	for seed := range 300 {
		row := testvalues.Batch(schema, 1, 1).Example(seed).Row(0)
		for i := range row {
			row[i] = s.storable(row[i])
		}
		row[0] = new(strconv.Itoa(seed))
		rows = append(rows, row)
	}

	result := s.MustRun(s.loading(typedIn(schema, rows), `"create": true`))
	require.Equal(s.t, "300", result.Variable("load.insert_count"))

	back := s.contents()
	require.Equal(s.t, len(rows), back.Len())
	for i, field := range schema {
		require.Equal(s.t, field.Type.Kind, back.Schema[i].Type.Kind, field.Name)
	}

	for i, row := range rows {
		for at, value := range row {
			if s.dialect.EmptyIsNull && value != nil && (*value == "" || *value == `\x`) {
				row[at] = nil
			}
		}
		require.Equal(s.t, row, back.Row(i))
	}
}

func awkwardIdentifiers(s *suite) {
	s.table = s.newTable(`Stock "Items"; `)
	names := []string{"partNo", "order", "Unit Price", `size "in"`, "a.b", "it's", `back\slash`, "価格"}
	if s.traits.UpperNames {
		names[3] = "size 'in'"
	}

	header := make([]string, len(names))
	for i, name := range names {
		header[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"` // as CSV quotes it
	}

	source := s.csv(strings.Join(header, ",") + "\n1,2,3,4,5,6,7,8\n")
	for range 2 {
		s.MustRun(s.loading(source, `"create": true, "mode": "upsert", "key": ["partNo"]`))
	}

	if s.traits.FoldsNames {
		names = strings.Split(strings.ToLower(strings.Join(names, "\n")), "\n")
	}
	if s.traits.UpperNames {
		names[1] = "ORDER"
	}

	require.Equal(s.t, names, s.contents().Schema.Names())
	s.requireRows([]string{"1", "2", "3", "4", "5", "6", "7", "8"})
}

func nothingIsRoundedOrCut(s *suite) {
	s.create("id integer NOT NULL, amount decimal(5,2), code varchar(3)")
	const rows = "id,amount,code\n1,1.5,abc\n2,1.005,a\n3,1000,a\n4,1,abcd\n5,1,abc \n,1,a\n7.5,1,a\n"
	// Given text, the target must find what the reader otherwise would.
	const asText = `"columns": [{"name": "id", "type": "text"}, {"name": "amount", "type": "text"}, {"name": "code", "type": "text"}]`
	for _, source := range []string{s.csv(rows, `"decimal_mark": "."`), s.csv(rows, asText)} {
		result := s.MustRun(s.loading(source, `"max_errors": 6, "mode": "replace"`))
		faults := map[int64]string{}
		for _, reject := range result.Rejects {
			faults[reject.Line] = reject.Field + " " + reject.Code + " " + reject.Raw[reject.Mark[0]:reject.Mark[1]]
		}
		require.Equal(s.t, map[int64]string{
			3: "amount would_round 1.005", 4: "amount out_of_range 1000", 5: "code too_long abcd", 6: "code too_long abc ",
			7: "id null_not_allowed ", 8: "id invalid_integer 7.5",
		}, faults)
		s.requireRows([]string{"1", "1.50", "abc"})
	}
}

func variablesStayValues(s *suite) {
	s.create("id integer, memo varchar(200)")
	for _, hostile := range []string{`'; drop table ` + s.table + `; --`, `\'; drop table x; --`, `a\`, `$$ */ "`} {
		s.Variables = map[string]string{"v": hostile, "t": s.table}
		const declared = `{"variables": [{"name": "v", "type": "text"}, {"name": "t", "type": "text"}], `
		s.MustRun(declared + s.loading(s.csv("id,memo\n0,plain\n"),
			`"pre_sql": "delete from ${t:ident}; insert into ${t:ident} values (1, ${v}) /* ${v} */ -- ${v}"`,
			`"post_sql": "insert into ${t:ident} values (2, '<${v}>')"`)[1:])
		s.requireRows([]string{"0", "plain"}, []string{"1", hostile}, []string{"2", "<" + hostile + ">"})

		result := s.MustRun(declared + `"nodes": [` + s.reading(`"where": "memo = $v or memo = '<${v}>'"`) + `,
			{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": "delete from ${t:ident} where memo = ${v}"}}]}`)
		require.EqualValues(s.t, 2, result.Read)
		require.Equal(s.t, "1", result.Variable("sql.row_count"))
	}
}

func splitGivesEachRowOnce(s *suite) {
	schema := record.Schema{
		{Name: "id", Type: record.Type{Kind: record.Integer}}, {Name: "n", Type: record.Type{Kind: record.Integer}},
		{Name: "word", Type: record.Type{Length: 12}},
		{Name: "amount", Type: record.Type{Kind: record.Decimal, Precision: 38, Scale: 18}},
		{Name: "moment", Type: record.Type{Kind: record.Timestamp}},
	}
	var rows [][]*string
	var ids []string
	for seed := range 60 {
		row := testvalues.Batch(schema, 1, 1).Example(seed % 40).Row(0)
		row[0] = new(strconv.Itoa(seed))
		row[1] = s.storable(row[1])
		ids = append(ids, *row[0])
		rows = append(rows, row)
	}

	rows[0][1] = s.storable(new("-9223372036854775808"))
	rows[1][1] = new("9223372036854775807")
	s.MustRun(s.loading(typedIn(schema, rows), `"create": true`))
	for _, key := range schema.Names() {
		for _, threads := range []string{"2", "7"} {
			result := s.MustRun(`{"nodes": [` + s.reading(`"columns": ["id"], "split_pk": `+quoted(key), `"threads": `+threads) + `,
				{"id": "out", "type": "file.write", "properties": {"path": "out.csv", "header": false}}],
					"links": [{"from": "read", "to": "out"}]}`)
			require.ElementsMatch(s.t, ids, strings.Fields(s.Read("out.csv")), "split by %s in %s", key, threads)
			require.NotContains(s.t, result.Log, "parallel: 1\n")
		}
	}
}
