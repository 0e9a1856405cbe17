package vertica_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/connectors/connectortest"
	"stevedore/connectors/record"
	"stevedore/connectors/vertica"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testvalues"
)

func TestConformance(t *testing.T) {
	url := fakevertica.URL(t)
	connectortest.Run(t, connectortest.Subject{
		Driver: vertica.Driver(), URL: url,
		LoseCommitReply: func(t *testing.T) string { return testpg.Relay(t, url, testpg.AtCommit(1, false)) },
	})
}

func TestARealServerAnswers(t *testing.T) {
	url := os.Getenv("STEVEDORE_TEST_VERTICA")
	if url == "" {
		t.Skip("STEVEDORE_TEST_VERTICA is not set, so the other tests meet only the stand-in")
	}
	version, err := testConnection(t, url)
	require.NoError(t, err)
	require.Regexp(t, `^Vertica \d+\.`, version)
}

func onVertica(t *testing.T) *fakevertica.Database { return fakevertica.Open(t, fakevertica.URL(t)) }

func write(d *fakevertica.Database, csv string, members ...string) scripttest.Result {
	d.Write("in.csv", csv)
	return d.Run(d.Loading("table.write", members...))
}

func openSession(t *testing.T, d *fakevertica.Database) connectors.Session {
	session, err := vertica.Driver().Open(t.Context(), connectors.Endpoint{URL: d.Connections["db"]})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Close()) })
	return session
}

func TestColumnTypes(t *testing.T) {
	d := onVertica(t)
	for _, c := range []struct{ column, value, code, stored string }{
		{"int", "-9223372036854775807", "", "-9223372036854775807"},
		{"int", "-9223372036854775808", "out_of_range", ""},
		{"numeric(40,20)", "12345678901234567890.12345678901234567891", "", "12345678901234567890.12345678901234567891"},
		{"float", "-Infinity", "", "-Infinity"},
		{"varchar(4)", "éé", "", "éé"},
		{"varchar(4)", "ééé", "too_long", ""},
		{"varchar(20)", "\"'a|b\\\r\n'\"", "", "'a|b\\\r\n'"},
		{"long varchar(70000)", strings.Repeat("x", 70_000), "", strings.Repeat("x", 70_000)},
		{"varbinary(4)", `\x005cff41`, "", `\x005cff41`},
		{"varbinary(2)", `\x010203`, "too_long", ""},
		{"binary(2)", `\x01`, "invalid_value", ""},
		{"timestamp(3)", "2026-01-01 10:00:00.125", "", "2026-01-01 10:00:00.125"},
		{"timestamp(0)", "2026-01-01 10:00:00.5", "would_round", ""},
		{"timestamptz", "2026-01-01 10:00:00+02", "", "2026-01-01T08:00:00Z"},
		{"uuid", "0b0e7a9e-3b6c-4f0a-9d57-1d1f0c2a7e11", "", "0b0e7a9e-3b6c-4f0a-9d57-1d1f0c2a7e11"},
		{"interval second(3)", "00:00:01.2345", "would_round", ""},
		{"interval day", "1 day 3 hours", "would_round", ""},
		{"interval hour to minute", "01:02:03", "would_round", ""},
		{"interval year to month", "1-2", "", "1 year 2 mons"},
		{"interval", "1.1234567 seconds", "would_round", ""},
		{"interval day to second(3)", "10:20:01.235000", "", "10:20:01.235"},
		{"uuid", "nope", "server_refused", ""},
	} {
		d.SQL("DROP TABLE IF EXISTS $s.t; CREATE TABLE $s.t (id int, v " + c.column + ")")
		result := write(d, "id,v\n1,"+c.value+"\n", `"max_errors": 1`)
		require.Nil(t, result.Error, c.column)
		require.Equal(t, c.code, result.RejectCodes(), c.column)
		if c.code == "" {
			require.Equal(t, c.stored, d.SQL("SELECT v FROM $s.t"), c.column)
		} else {
			require.Equal(t, "v", result.Rejects[0].Field, c.column)
		}
	}
}

func TestAnyBatchComesBackTheSame(t *testing.T) {
	d := onVertica(t)
	session := openSession(t, d)
	name := connectors.TableName{Schema: d.Schema, Name: "t"}
	d.SQL("CREATE TABLE $s.t (a varchar(48), b varbinary(12), c varchar(48), d numeric(38,18))")
	table, err := session.Describe(t.Context(), name)
	require.NoError(t, err)
	schema := connectors.SchemaOf(table.Columns)
	rapid.Check(t, func(r *rapid.T) {
		sent := testvalues.Batch(schema, 0, 8).Draw(r, "batch")
		back := record.NewBatch(schema)
		loader, err := session.NewLoader(t.Context(), connectors.Load{
			Table: table, Columns: table.Columns, SoleWriter: rapid.Bool().Draw(r, "alone"),
		})
		require.NoError(r, err)
		_, err = loader.Load(t.Context(), sent, nil)
		require.NoError(r, err)
		count, err := loader.(connectors.Finisher).Finish(t.Context(), func(refusal connectors.Refusal) error { return refusal.Err })
		require.NoError(r, err)
		require.EqualValues(r, sent.Len(), count)
		require.NoError(r, session.(connectors.Reader).Read(t.Context(), d.In("SELECT * FROM $s.t"), schema, func(cells [][]byte) error {
			for i, cell := range cells {
				require.NoError(r, back.Columns[i].AppendValue(record.Value{Null: cell == nil, Text: string(cell)}))
			}
			back.EndRow(record.Origin{}, nil)
			return nil
		}))
		deleted, err := session.Exec(t.Context(), d.In("DELETE FROM $s.t"))
		require.NoError(r, err)
		require.EqualValues(r, sent.Len(), deleted.Rows)
		require.ElementsMatch(r, scripttest.Texts(sent), scripttest.Texts(back))
	})
}

func TestValuesThatDoubleInLengthLeaveTheirNeighboursAlone(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.t (id int, a varchar(65000), at timestamptz)")
	for _, size := range []int{1, 40, 3000, 60_000} {
		csv := "id,a,at\n"
		want := []string{}
		for id := range 40 {
			text := strings.Repeat(`|\'`, size/3+1)[:size-id%2*(size-1)]
			csv += fmt.Sprintf("%d,%s,2026-01-31T13:45:00.123456Z\n", id, text)
			want = append(want, fmt.Sprintf("%d|%s|2026-01-31T13:45:00.123456Z", id, text))
		}
		require.Nil(t, write(d, csv, `"mode": "replace"`).Error)
		require.Equal(t, want, d.Rows("SELECT * FROM $s.t ORDER BY 1"))
	}
}

func TestLiteralsKeepTheirValues(t *testing.T) {
	session := openSession(t, onVertica(t))
	for as, text := range map[record.Kind]string{
		record.Text: `it's \ ? @x; --`, record.Decimal: "12345678901234567890.123456789",
		record.Binary: `\x00275c`, record.Date: "2026-01-31",
		record.TimestampTZ: "2026-01-31T13:45:00.5Z", record.Boolean: "true", record.Float: "0.25", record.TimeTZ: "12:30:00+09:00",
	} {
		result, err := session.Exec(t.Context(), "SELECT "+session.Dialect().Literal(record.Value{Type: record.Type{Kind: as}, Text: text}))
		require.NoError(t, err)
		require.Equal(t, text, result.First.Text)
	}
}

func TestNamesThatTheDriverTakesForParameters(t *testing.T) {
	d := onVertica(t)
	require.Nil(t, write(d, "paid?,@home,a -- b\n1,2,3\n", `"create": true`).Error)
	require.Equal(t, []string{"1|2|3"}, d.Rows(`SELECT "paid?", "@home", "a -- b" FROM $s.t`))
}

func TestTheCatalog(t *testing.T) {
	d := onVertica(t)
	d.SQL(`CREATE TABLE $s."Orders" (id IDENTITY, "Qty" int NOT NULL, state varchar(5) DEFAULT 'new' NOT NULL);
		CREATE VIEW $s.big AS SELECT "Qty", state FROM $s."Orders"`)
	session := openSession(t, d)
	schemas, err := session.(connectors.Browser).Schemas(t.Context())
	require.NoError(t, err)
	require.Contains(t, schemas, d.Schema)
	require.NotContains(t, schemas, "v_catalog")
	tables, err := session.(connectors.Browser).Tables(t.Context(), strings.ToUpper(d.Schema))
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"Orders", "big"}, tables)

	describe := func(schema, name string) (columns []string) {
		table, err := session.Describe(t.Context(), connectors.TableName{Schema: schema, Name: name})
		require.NoError(t, err)
		for i := 0; table != nil && i < len(table.Columns); i++ {
			c := table.Columns[i]
			columns = append(columns, fmt.Sprintf("%s.%s %s required=%t generated=%t", table.Name.Name,
				c.Name, c.Type, c.Required(), c.Generated))
		}
		return columns
	}
	require.Equal(t, []string{
		"Orders.id integer required=false generated=true", "Orders.Qty integer required=true generated=false",
		"Orders.state text(5) required=false generated=false",
	}, describe(d.Schema, "ORDERS"))
	require.Equal(t, []string{
		"big.Qty integer required=false generated=false", "big.state text(5) required=false generated=false",
	}, describe(d.Schema, "big"))
	require.Empty(t, describe("", "Orders"), "its schema is not on the search path")
	require.Empty(t, describe("no_such_schema", "Orders"))
}

func TestACopyKeepsTheSourcesTypes(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.original (a varchar(20000), b char(3), c long varchar(70000), d uuid, e numeric(9,2), f varchar(65000), g int)")
	d.MustRun(d.In(
		`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "schema": "$s", "table": "original"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "schema": "$s", "table": "t",
			"create": true}}], "links": [{"from": "read", "to": "load"}]}`))
	const types = "SELECT data_type FROM v_catalog.columns WHERE table_schema = '$s' AND table_name = '%s' ORDER BY ordinal_position"
	require.Equal(t, d.Rows(fmt.Sprintf(types, "original")), d.Rows(fmt.Sprintf(types, "t")))
}

func TestTextOfNoRealBoundGetsAModestColumn(t *testing.T) {
	columnType := openSession(t, onVertica(t)).Dialect().ColumnType
	require.Equal(t, "LONG VARCHAR(1048576)", columnType(record.Type{Length: 999_999_999}))
	require.Equal(t, "LONG VARCHAR(32000000)", columnType(record.Type{Length: 10_000_000}))
}

func TestTheNumberOfColumnsIsLeftToTheServer(t *testing.T) {
	d := onVertica(t)
	names := make([]string, 2000)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	d.Write("in.csv", strings.Join(names, ",")+"\n"+strings.Repeat("1,", len(names)-1)+"1\n")
	definition, err := d.Engine().Define(t.Context(), d.Parse(d.Loading("table.write")), "load")
	require.NoError(t, err)
	require.Contains(t, definition.SQL, `"c1999" INTEGER`)
}

func TestAnInstantIsReadWhateverTheSessionsZone(t *testing.T) {
	session := openSession(t, onVertica(t))
	for zone, instant := range map[string]string{
		"America/New_York": "0001-01-01 00:00:00+00", "Asia/Tokyo": "9999-12-31 23:59:59.999999+00",
	} {
		_, err := session.Exec(t.Context(), "SET TIME ZONE '"+zone+"'")
		require.NoError(t, err)
		query := "SELECT CAST('" + instant + "' AS TIMESTAMPTZ) AS a, CAST('infinity' AS TIMESTAMPTZ) AS b"
		require.Equal(t, []string{"[" + instant + " infinity]"}, readAll(t, session, query))
	}
}
