package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine"
	"stevedore/internal/engine/survey"
	"stevedore/internal/testkit/scripttest"
)

var wholeLoad = engine.SurveyOptions{Reader: "read", Target: "load"}

func surveyedLoad(table, members string) string {
	return fmt.Sprintf(`{"nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "in.csv", "reject_misfits": true, "extra_rows": "keep"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": %q, "create": true, "max_errors": -1%s}}],
		"links": [{"from": "read", "to": "load"}]}`, table, members)
}

func TestASurveyForetellsTheRejectsOfARun(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		tables := 0
		rapid.Check(t, func(r *rapid.T) {
			tables++
			table := fmt.Sprint("t", tables)
			if rapid.Bool().Draw(r, "exists") {
				f.Exec("create table " + table + " (id bigint not null primary key, qty integer not null, note varchar(3))")
			}

			row := rapid.Custom(func(r *rapid.T) string {
				return rapid.SampledFrom([]string{"", "1", "2", "3", "4", "5", "6", "7", "8", "9"}).Draw(r, "id") +
					rapid.SampledFrom([]string{",5", ",6", ",7", ",8", ",9", ",", ",many"}).Draw(r, "qty") +
					rapid.SampledFrom([]string{",a", ",b", ",c", ",long", ",\xfc", ",a,b"}).Draw(r, "note")
			})
			rows := rapid.SliceOfN(row, 0, 12).Draw(r, "rows")
			f.Write("in.csv", "id,qty,note\n"+strings.Repeat("20,1,a\n", 14)+strings.Join(rows, "\n"))
			mode := rapid.SampledFrom([]string{"append", "upsert"}).Draw(r, "mode")
			document := surveyedLoad(table, `, "key": ["id"], "mode": "`+mode+`"`)

			report, err := f.Engine().Survey(t.Context(), f.Parse(document), wholeLoad)
			require.NoError(r, err)
			require.NoError(r, report.Table.Err)
			var foretold []int64
			for _, reason := range report.Reasons {
				for _, example := range reason.Examples {
					foretold = append(foretold, example.Line)
				}
			}

			result := f.MustRun(document)
			require.ElementsMatch(r, result.RejectLines(), foretold)
			require.Equal(r, []int64{result.Read, result.Rejected}, []int64{report.Rows, report.Rejected})
			require.Equal(r, fmt.Sprint(report.Rows-report.Rejected-report.Overwritten), f.Exec("select count(*) from "+table))
		})
	})
}

func TestASurveyTakesItsTypesFromEveryRowAndWritesNothing(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n,m\n"+strings.Repeat("1,2\n", 20_000)+"1.5,x\n")
	s := f.Parse(surveyedLoad("t", ""))

	first, err := f.Engine().Survey(t.Context(), s, engine.SurveyOptions{Reader: "read", FirstRowsOnly: true})
	require.NoError(t, err)
	require.Equal(t, "integer", first.Columns[0].Type.String())
	require.Len(t, first.First, survey.FirstRows)

	report, err := f.Engine().Survey(t.Context(), s, wholeLoad)
	require.NoError(t, err)
	require.Equal(t, "decimal(15,1)", report.Columns[0].Type.String())
	require.Contains(t, report.Table.SQL, `"n" DECIMAL(15,1)`)
	require.EqualValues(t, 20_002, report.Reasons[0].Examples[0].Line)
	require.Equal(t, "0", f.Exec("select count(*) from sqlite_master"))
}

func TestASurveyCanBeCancelled(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n,m\n"+strings.Repeat("1,2\n", 50_000))
	ctx, cancel := context.WithCancel(t.Context())
	options := wholeLoad
	options.OnProgress = func(survey.Report) { cancel() }
	report, err := f.Engine().Survey(ctx, f.Parse(surveyedLoad("t", "")), options)
	require.Error(t, err)
	require.Less(t, report.Rows, int64(50_000))
}

func TestTheDefinitionNamesTheColumnsWhoseTypesDiffer(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id bigint, qty text, price integer, \"a\nb\" date); insert into t (qty) values ('7')")
		f.Write("in.csv", "id,qty,price,\"a\nb\"\n1,2,3.5,4\n")
		s := f.Parse(strings.Replace(surveyedLoad("t", ""), `"reject_misfits": true`, `"columns": [{"name": "id", "type": "integer"},
			{"name": "qty", "type": "integer"}, {"name": "price", "type": "decimal(5,1)"}, {"name": "a\nb", "type": "integer"}]`, 1))

		definition, err := f.Engine().Define(t.Context(), s, "load")
		require.NoError(t, err)
		require.NotContains(t, definition.SQL, `"id"`)
		require.Regexp(t, `(?i)"qty" is text in the table, and integer in the input.\n-- Every value fits`, definition.SQL)
		require.Contains(t, definition.SQL, "A value that does not fit")
		require.Contains(t, definition.SQL, "No value fits")
		require.NotRegexp(t, `(?m)^[^-\n]`, definition.SQL, "running it changes nothing")
		require.NoError(t, f.Engine().Apply(t.Context(), definition))

		if _, rest, isOffered := strings.Cut(definition.SQL, "-- ALTER"); isOffered {
			statement, _, _ := strings.Cut(rest, "\n")
			f.Exec("ALTER" + statement)
			require.Equal(t, "bigint 7", f.Exec("select pg_typeof(qty) || ' ' || qty from t"))
		}
	})
}
