package postgres_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

// copying returns a script that reads src on "from", and writes t on "db", through a node if one is given.
func copying(between string, members ...string) string {
	nodes := `{"id": "read", "type": "table.read", "properties": {"connection": "from", "table": "src"}},
		{"id": "load", "type": "table.write", "properties": {` +
		strings.Join(append(members, `"connection": "db", "table": "t"`), ", ") + `}}`
	if between == "" {
		return `{"nodes": [` + nodes + `], "links": [{"from": "read", "to": "load"}]}`
	}
	return `{"nodes": [` + nodes + `, {"id": "x", ` + between + `}], "links": [{"from": "read", "to": "x"}, {"from": "x", "to": "load"}]}`
}

// withSetting returns a URL whose sessions start with a setting.
func withSetting(address, name, value string) string {
	return address + "&" + name + "=" + url.QueryEscape(value)
}

// withSource makes "from" another session of the same database.
func withSource(t *testing.T) *scripttest.Folder {
	f := onPostgres(t)
	f.Connections["from"] = withSetting(f.Connections["db"], "application_name", "source")
	return f
}

func requireSameRows(t *testing.T, f *scripttest.Folder) {
	t.Helper()
	require.Equal(t, f.Rows("SELECT src::text FROM src ORDER BY 1"), f.Rows("SELECT t::text FROM t ORDER BY 1"))
}

const specialValues = `CREATE TABLE src (id int PRIMARY KEY, m money, until timestamp(3), since timestamptz,
	n numeric, p numeric(5,2), day date, at time, atz timetz);
	INSERT INTO src VALUES
	(1, 1234.56, 'infinity', '-infinity', 'NaN', 'NaN', '0044-03-15 BC', '24:00', '24:00+02'),
	(2, '-92233720368547758.08', '4713-01-01 10:00:00.125 BC', '0001-01-01 00:00+09', 'Infinity', 1.5, '-infinity', '00:00', '10:00-03:30'),
	(3, '92233720368547758.07', '294246-12-31 23:59:59', '9999-12-31 23:59:59-08', '-Infinity', NULL, '5874897-12-31', NULL, NULL),
	(4, -0.01, '0005-02-29 BC', 'infinity', power(7::numeric, 2000) / 1000, 0, 'infinity', NULL, NULL),
	(5, NULL, '2026-01-01', '2026-01-01Z', 1, 1, '2026-01-01', '10:00', NULL)`

func TestSpecialValuesCopyUnchanged(t *testing.T) {
	f := withSource(t)
	f.Exec(specialValues)
	f.Connections["from"] = withSetting(f.Connections["from"], "timezone", "Europe/Amsterdam")
	for name, between := range map[string]string{
		"straight": "",
		"filter": `"type": "filter", "properties": {"condition": "id > 0 AND (day > DATE '2000-01-01' ` +
			`OR day <= DATE '2000-01-01') AND n IS NOT NULL"}`,
		"mapper": `"type": "mapper", "properties": {"keep_input": true, "columns": [{"name": "until"},
			{"name": "id", "expr": "id + 0"}]}`,
		"sort":        `"type": "sort", "properties": {"by": [{"column": "until"}]}`,
		"deduplicate": `"type": "deduplicate", "properties": {"key": ["day"]}`,
		"union":       `"type": "union"`,
	} {
		for _, mode := range []string{`"mode": "append"`, `"mode": "upsert", "key": ["id"]`, `"mode": "replace", "verify": true`} {
			f.Exec("DROP TABLE IF EXISTS t")
			require.Nil(t, f.Run(copying(between, `"create": true`, mode)).Error, name)
			requireSameRows(t, f)
		}
	}

	// Without money they go by binary COPY, and into a view by INSERT.
	f.Exec("ALTER TABLE src DROP m; DROP TABLE t; CREATE TABLE t (LIKE src)")
	f.MustRun(copying(""))
	requireSameRows(t, f)
	f.Exec("DROP TABLE t; CREATE TABLE base (LIKE src); CREATE VIEW t AS TABLE base")
	f.MustRun(copying(""))
	requireSameRows(t, f)
}

func TestSpecialValuesAreRejectedWhereTheyCannotGo(t *testing.T) {
	f := withSource(t)
	f.Exec(specialValues)
	const read = `{"id": "read", "type": "table.read", "properties": {"connection": "from", "table": "src"}}`
	f.Connections["lite"] = "sqlite:" + f.Path("lite.db")
	for _, target := range []string{
		`"type": "file.write", "properties": {"path": "out.parquet", "max_errors": -1}`,
		`"type": "table.write", "properties": {"connection": "lite", "table": "t", "create": true, "max_errors": -1}`,
	} {
		result := f.MustRun(`{"nodes": [` + read + `, {"id": "out", ` + target + `}], "links": [{"from": "read", "to": "out"}]}`)
		require.Equal(t, []int64{1, 2, 3, 4}, result.RejectLines())
		require.EqualValues(t, 1, result.Loaded)
		require.Contains(t, result.Rejects[0].Reason, "cast its column to text")
	}

	for _, between := range []string{
		`"type": "mapper", "properties": {"columns": [{"name": "next", "expr": "day + 1"}]}`,
		`"type": "mapper", "properties": {"columns": [{"name": "day", "type": "timestamp"}]}`,
		`"type": "filter", "properties": {"condition": "n > 0"}`,
		`"type": "sort", "properties": {"by": [{"column": "n"}]}`,
		`"type": "aggregate", "properties": {"aggregates": [{"name": "total", "function": "sum", "column": "n"}]}`,
	} {
		f.Exec("DROP TABLE IF EXISTS t")
		result := f.MustRun(copying(between, `"create": true, "max_errors": -1`))
		require.Equal(t, []int64{1, 2, 3, 4}, result.RejectLines(), between)
	}
}

func TestARejectWithASpecialValueIsReplayed(t *testing.T) {
	f := withSource(t).WithProject()
	f.Exec("CREATE TABLE src (id int, day date); INSERT INTO src VALUES (1, 'infinity'), (2, NULL); " +
		"CREATE TABLE t (id int CONSTRAINT two CHECK (id = 2), day date)")
	run := f.Record(copying("", `"max_errors": 1`))
	require.EqualValues(t, 1, run.Rejected)
	f.Exec("ALTER TABLE t DROP CONSTRAINT two")
	require.EqualValues(t, 1, f.Replay(run).Loaded)
	requireSameRows(t, f)
}

func TestACreatedTableKeepsTheSourcesTypes(t *testing.T) {
	f := withSource(t)
	f.Exec(`CREATE TYPE mood AS ENUM ('ok');
		CREATE TABLE src (name char(20), doc jsonb, small smallint, r real, u uuid, tags varchar(3)[], b bit(3),
		i interval day to second(2), ts timestamp(0), m money, during tstzrange, feeling mood, feelings mood[]);
		INSERT INTO src VALUES ('English', '{"a": 1}', 1, 0.1, gen_random_uuid(), '{abc}', '101', '1 day', ` +
		`'2026-01-01', 1, '[2026-01-01,infinity)', 'ok', '{ok}')`)
	types := func(table string) string {
		return f.Exec("SELECT string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum) " +
			"FROM pg_attribute WHERE attrelid = '" + table + "'::regclass AND attnum > 0")
	}
	f.MustRun(copying("", `"create": true`))
	sourceTypes := types("src")
	require.Equal(t, sourceTypes, types("t"))
	require.Equal(t, "1", f.Exec("SELECT count(*) FROM t WHERE name = 'English'"))
	requireSameRows(t, f)

	f.Connections["db"] = testpg.URL(t)
	require.Contains(t, f.MustRun(copying("", `"create": true`)).Log, "no type mood")
	require.Equal(t, strings.Replace(sourceTypes, "mood, mood[]", "text, text", 1), types("t"))

	f.Exec("DROP TABLE t")
	f.MustRun(copying(`"type": "mapper", "properties": {"columns": [{"name": "label", "expr": "name"},
		{"name": "u", "expr": "u || 'x'"}, {"name": "small", "type": "integer"}]}`, `"create": true`))
	require.Equal(t, "character(20), text, bigint", types("t"))
}

// makeLocale builds a locale where the server finds it.
func makeLocale(t *testing.T, source string) string {
	testpg.URL(t) // skips if there is no PostgreSQL
	name := source + ".UTF-8"
	folder := filepath.Join(os.Getenv("STEVEDORE_TEST_POSTGRES_LOCALES"), name)
	output, err := exec.CommandContext(t.Context(), "localedef", "-f", "UTF-8", "-i", source, folder).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return name
}

func TestMoneyInEveryLocale(t *testing.T) {
	for _, c := range []struct{ locale, good, tooFine string }{
		{"de_DE", "-1234.56", "1.0051"}, {"ja_JP", "-1234", "1234.56"}, {"is_IS", "-1234", "1234.56"}, {"ar_KW", "-1234.5670", "1.0051"},
	} {
		t.Run(c.locale, func(t *testing.T) {
			locale := makeLocale(t, c.locale)
			f := onPostgres(t)
			f.Connections["db"] = withSetting(f.Connections["db"], "lc_monetary", locale)
			f.Connections["from"] = withSetting(f.Connections["db"], "application_name", "source")
			f.Exec("CREATE TABLE t (m money, list money[])")
			result := f.Load(fmt.Sprintf("m,list\n%s,[%[1]s]\n%s,\n,[%[2]s]\n,{%[2]s}\n", c.good, c.tooFine),
				`"max_errors": 3, "verify": true`)
			require.Nil(t, result.Error)
			require.Equal(t, "would_round would_round would_round", result.RejectCodes())
			require.Equal(t, "true,true", f.Rows("SELECT m::numeric = "+c.good+" AS a, list[1] = m FROM t"))
			require.Equal(t, f.Rows("SELECT m::numeric FROM t"), f.Rows("SELECT m FROM t"))

			f.Exec("ALTER TABLE t RENAME TO src")
			f.MustRun(copying("", `"create": true`))
			requireSameRows(t, f)
		})
	}
}

func TestMoneyKeepsItsAmountBetweenLocales(t *testing.T) {
	german := makeLocale(t, "de_DE")
	f := withSource(t)
	f.Exec("CREATE TABLE src (m money); INSERT INTO src VALUES (1234.56); CREATE TABLE t (m money, list money[])")
	f.Connections["db"] = withSetting(f.Connections["db"], "lc_monetary", german)
	f.MustRun(copying(""))
	require.Equal(t, "1234.56", f.Exec("SELECT m::numeric FROM t"))
	require.Equal(t, "would_round", f.Load("list\n{1234.56}\n", `"max_errors": 1`).RejectCodes(), "the server would read 123456")
}

func TestIntervalsInEveryStyle(t *testing.T) {
	f := withSource(t)
	f.Exec(`CREATE TABLE src (i interval); INSERT INTO src VALUES ('-1 day -02:03:04'), ('-1 day +02:03:04.000001'),
		('-14 mons'), ('1 year -3 days'), ('-1 mon +3 days -00:00:01');
		ALTER TABLE src ADD list interval[]; UPDATE src SET list = ARRAY[i, -i]; CREATE TABLE t (LIKE src)`)
	plain := f.Connections["db"]
	styles := []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}
	for _, from := range styles {
		for _, to := range styles {
			f.Connections["from"] = withSetting(withSetting(plain, "intervalstyle", from), "application_name", "source")
			f.Connections["db"] = withSetting(plain, "intervalstyle", to)
			f.MustRun(copying("", `"mode": "replace"`))
			requireSameRows(t, f)
		}
	}

	f.Connections["db"] = withSetting(plain, "intervalstyle", "sql_standard")
	require.Equal(t, "-1 days -02:03:04", f.Rows("SELECT i FROM src WHERE i = '-1 2:03:04'"), "a query's literals keep the session's style")
}

func TestNestedValues(t *testing.T) {
	f := onPostgres(t)
	f.Exec(`CREATE EXTENSION hstore; CREATE TYPE item AS (name varchar(3), price numeric(5,2), seen date);
		CREATE DOMAIN price AS numeric(5,2); CREATE TYPE prices AS RANGE (subtype = price)`)
	for _, c := range []struct{ column, value, code, stored string }{
		{"numeric(5,2)[]", `{1.239,2}`, "would_round", ""},
		{"numeric(5,2)[]", `[0:1]={ 1.5 , NULL}`, "", "[0:1]={1.50,NULL}"},
		{"numeric(5,2)[]", `{{1,"1.23\9"}}`, "would_round", ""},
		{"numeric(5,2)[]", `{NaN}`, "", "{NaN}"},
		{"price[]", `{1.239}`, "would_round", ""},
		{"varchar(3)[]", `{"abc "}`, "too_long", ""},
		{"varchar(3)[]", `{abc ,"NULL"}`, "too_long", ""},
		{"varchar(3)[]", `{abc ,NULL}`, "", "{abc,NULL}"},
		{"real[]", `{16777217}`, "would_round", ""},
		{"timestamp(0)[]", `{"2026-01-01 10:00:00.5"}`, "would_round", ""},
		{"timestamp[]", `{"2026-01-01 10:00:00+02"}`, "time_zone_mismatch", ""},
		{"jsonb[]", `[{"k": 1, "k": 2}]`, "invalid_json", ""},
		{"daterange", `[2026-01-01 10:00,2026-02-01)`, "would_round", ""},
		{"daterange", `[2026-01-01,infinity)`, "", "[2026-01-01,infinity)"},
		{"daterange", `empty`, "", "empty"},
		{"tsrange", `["2026-01-01 10:00:00.1234567",)`, "would_round", ""},
		{"tstzrange", `["2026-01-01 10:00",)`, "time_zone_mismatch", ""},
		{"prices", `[1.239,2]`, "would_round", ""},
		{"datemultirange", `{[2026-01-01,2026-01-05), [2026-02-01,2026-02-05 12:00)}`, "would_round", ""},
		{"item", `(a,1.239,)`, "would_round", ""},
		{"item", `("a""b",1.5,)`, "", `("a""b",1.50,)`},
		{"item", `("abc ",1,)`, "too_long", ""},
		{"item[]", `{"(a,1,\"2026-01-01 10:00\")"}`, "would_round", ""},
		{"interval[]", `{"00:00:00.0000001"}`, "would_round", ""},
		{"interval day[]", `{"1 day 1 hour"}`, "would_round", ""},
		{"interval year to month", "1 year 3 days", "would_round", ""},
		{"interval year", "24 months", "", "2 years"},
		{"interval day", "24 hours", "would_round", ""},
		{"interval day", "5", "", "5 days"},
		{"interval day to hour", "1 2", "", "1 day 02:00:00"},
		{"interval hour to minute", "01:02:03", "would_round", ""},
		{"interval minute to second", "02:03", "", "00:02:03"},
		{"interval", "1.55 years", "would_round", ""},
		{"interval", "0.5 microseconds", "would_round", ""},
		{"interval", "P1.5M", "", "1 mon 15 days"},
		{"interval", "-1 2:03:04", "invalid_value", ""},

		{"hstore", `a=>1, "a"=>2`, "invalid_value", ""},
		{"hstore", `a=>"a=>1", b=>a`, "", `"a"=>"a=>1", "b"=>"a"`},
		{"hstore", "oops", "invalid_value", ""},
		{"tsvector", "a:20000", "out_of_range", ""},
		{"tsvector", "'a:20000':1,2A", "", "'a:20000':1,2A"},
		{"tsquery", "a &", "invalid_value", ""},
		{"regclass", "nope", "invalid_value", ""},
		{"point[]", `{"(9007199254740993,0.1)"}`, "would_round", ""},
		{"point", "(0.1,1e+300)", "", "(0.1,1e+300)"},
		{"xid", "abc", "invalid_integer", ""},
		{"oid[]", "{-1}", "out_of_range", ""},
		{`"char"`, `\351`, "", `\351`},
		{`"char"`, "ab", "too_long", ""},

		{"int[]", `[1.0]`, "", "{1}"},
		{"text[]", `["a", "b c", null, "NULL", "", "q\"\\", 1.50, {"k": 1}]`, "", `{a,"b c",NULL,"NULL","","q\"\\",1.50,"{\"k\": 1}"}`},
		{"text[]", `[]`, "", "{}"},
		{"text[]", `["\u0000"]`, "invalid_value", ""},
		{"text[]", `["\ud800"]`, "invalid_json", ""},
		{"int[]", `[[1, 2], [3, null]]`, "", "{{1,2},{3,NULL}}"},
		{"int[]", `[[1, 2], [3]]`, "invalid_value", ""},
		{"int[]", `[[], []]`, "invalid_value", ""},
		{"int[]", `[1.5]`, "invalid_value", ""},
		{"numeric(5,2)[]", `[1.239]`, "would_round", ""},
		{"json[]", `["a", [1]]`, "", `{"\"a\"",[1]}`},
		{"box[]", `["(1,1),(0,0)", "(2,2),(0,0)"]`, "", "{(1,1),(0,0);(2,2),(0,0)}"},
		{"item[]", `[{"price": 1.5, "name": ""}]`, "", `{"(\"\",1.50,)"}`},
		{"item", `{"price": 1.239}`, "would_round", ""},
		{"item", `{"colour": "red"}`, "invalid_value", ""},
	} {
		f.Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int, v " + c.column + ")")
		result := f.Load("id,v\n1,\""+strings.ReplaceAll(c.value, `"`, `""`)+"\"\n", `"max_errors": 1`)
		require.Equal(t, c.code, result.RejectCodes(), "%+v: %+v %+v", c, result.Rejects, result.Error)
		if c.code == "" {
			require.Equal(t, c.stored, f.Exec("SELECT v::text FROM t"), "%+v", c)
		}
	}
}

func TestAListFillsAnArray(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int, tags text[])")
	f.Write("in.jsonl", `{"id":1,"tags":["a","b c",null]}`+"\n")
	f.MustRun(strings.Replace(scripttest.Loading(), "in.csv", "in.jsonl", 1))
	require.Equal(t, `{a,"b c",NULL}`, f.Exec("SELECT tags FROM t"))

	type row struct {
		ID   int64    `parquet:"id"`
		Tags []string `parquet:"tags,list"`
	}
	require.NoError(t, parquet.WriteFile(f.Path("in.parquet"), []row{{2, []string{"x,y", `"`}}}))
	f.MustRun(strings.Replace(scripttest.Loading(), "in.csv", "in.parquet", 1))
	require.Equal(t, `{"x,y","\""}`, f.Exec("SELECT tags FROM t WHERE id = 2"))
}

func TestAValueThatItsTypeCannotReadIsRejectedFromAnINSERTToo(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE base (id int, q tsquery); CREATE VIEW t AS TABLE base")
	require.Equal(t, []int64{3}, f.Load("id,q\n1,é\n2,a &\n3,b\n", `"max_errors": 1`).RejectLines())
	require.Equal(t, "1 3", f.Rows("SELECT id FROM t ORDER BY 1"))
}
