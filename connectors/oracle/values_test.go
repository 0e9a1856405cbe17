package oracle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testvalues" // fixes rapid's seed
)

func TestColumnTypes(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("0", n) }
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		for _, c := range []struct{ column, value, code, stored string }{
			{"NUMBER(3)", "-999", "", "-999"},
			{"NUMBER(3)", "1000", "out_of_range", ""},
			{"NUMBER(19)", "-9223372036854775808", "", "-9223372036854775808"},
			{"INTEGER", "1" + zeros(37), "", "1" + zeros(37)},
			{"INTEGER", "1.5", "would_round", ""},
			{"NUMBER", "0.1000" + zeros(200), "", "0.1"},
			{"NUMBER", "1" + zeros(125), "", "1" + zeros(125)},
			{"NUMBER", "1" + zeros(126), "out_of_range", ""},
			{"NUMBER", "1e-131", "out_of_range", ""},
			{"NUMBER", "1" + zeros(38) + "1", "", "1" + zeros(38) + "1"},
			{"NUMBER", "-0." + strings.Repeat("3", 40), "", "-0." + strings.Repeat("3", 40)},
			{"NUMBER", "3." + strings.Repeat("3", 38), "", "3." + strings.Repeat("3", 38)},
			{"NUMBER", "3." + strings.Repeat("3", 39), "would_round", ""},
			{"NUMBER", "1" + zeros(39) + "1", "would_round", ""},
			{"NUMBER(4,-2)", "1200", "", "1200"},
			{"NUMBER(4,-2)", "1250", "would_round", ""},
			{"NUMBER(2,4)", "0.0012", "", "0.0012"},
			{"NUMBER(2,4)", "0.012", "out_of_range", ""},
			{"NUMBER(1)", "true", "", "1"},
			{"NUMBER(1)", "-7", "", "-7"},
			{"NUMBER(1)", "10", "out_of_range", ""},
			{"NUMBER(1)", "maybe", "invalid_integer", ""},
			{"FLOAT(10)", "1234", "", "1234"},
			{"FLOAT(10)", "12345", "would_round", ""},
			{"BINARY_FLOAT", "0.1", "", "0.1"},
			{"BINARY_FLOAT", "16777217", "would_round", ""},
			{"BINARY_DOUBLE", "-Infinity", "", "-Infinity"},
			{"DATE", "0001-01-01", "", "0001-01-01 00:00:00"},
			{"DATE", "2026-03-29 01:00:00", "", "2026-03-29 01:00:00"},
			{"DATE", "2026-01-01 10:00:00.5", "would_round", ""},
			{"DATE", "1582-10-10", "invalid_date", ""},
			{"TIMESTAMP(3)", "9999-12-31 23:59:59.999", "", "9999-12-31 23:59:59.999"},
			{"TIMESTAMP(3)", "2026-01-01 10:00:00.1234", "would_round", ""},
			{"TIMESTAMP", "2026-01-01 10:00:00+02", "time_zone_mismatch", ""},
			{"TIMESTAMP WITH TIME ZONE", "2026-01-01 10:00:00+02", "", "2026-01-01T08:00:00Z"},
			{"VARCHAR2(3 CHAR)", "éé漢", "", "éé漢"},
			{"VARCHAR2(3 BYTE)", "éé", "too_long", ""},
			{"VARCHAR2(4000 CHAR)", strings.Repeat("é", 2001), "too_long", ""},
			{"VARCHAR2(3) NOT NULL", `""`, "null_not_allowed", ""},
			{"NUMBER(1) NOT NULL", `""`, "null_not_allowed", ""},
			{"NCHAR(2)", "a😀", "too_long", ""},
			{"INTERVAL YEAR TO MONTH", "-1-6", "", "-1-6"},
			{"INTERVAL YEAR TO MONTH", "-0-6", "", "-0-6"},
			{"INTERVAL YEAR TO MONTH", "-2-0", "", "-2-0"},
			{"INTERVAL DAY TO SECOND", "-0 00:00:10", "", "-0 00:00:10"},
			{"INTERVAL DAY(9) TO SECOND", "200000 01:02:03.5", "", "200000 01:02:03.5"},
			{"INTERVAL DAY TO SECOND", "1 00:00:00.1234567", "would_round", ""},
			{"INTERVAL DAY TO SECOND(1)", "1 00:00:00.500", "", "1 00:00:00.5"},
			{"XMLTYPE", "", "", "NULL"},
			{"XMLTYPE", "<a>é</a>", "", "<a>é</a>"},
			{"XMLTYPE", "<a>" + zeros(5000) + "</a>", "", "<a>" + zeros(5000) + "</a>"},
			{"RAW(2)", `\x0001`, "", `\x0001`},
			{"RAW(2)", `\x000102`, "too_long", ""},
		} {
			x := newTable(t, f, "id NUMBER(5), v "+c.column)
			result := x.load("id,v\n1,"+c.value+"\n", `"max_errors": 1`)
			require.Nil(t, result.Error, "%+v", c)
			require.Equal(t, c.code, result.RejectCodes(), "%+v", c)
			if c.code == "" {
				require.Equal(t, [][]string{{"1", c.stored}}, x.rows(), "%+v", c)
			} else {
				require.Equal(t, "v", result.Rejects[0].Field, "%+v", c)
			}
		}
	})
}

func TestANumberIsStoredExactlyOrRefusedBeforeItIsSent(t *testing.T) {
	session, err := fakeoracle.New().Driver().Open(t.Context(), connectors.Endpoint{URL: fakeoracle.URL})
	require.NoError(t, err)
	defer session.Close()
	ctx := t.Context()
	stored := 0
	rapid.Check(t, func(t *rapid.T) {
		native := fmt.Sprintf("NUMBER(%d,%d)", rapid.IntRange(2, 38).Draw(t, "precision"), rapid.IntRange(-5, 40).Draw(t, "scale"))
		_, _ = session.Exec(ctx, "DROP TABLE t") // the first time, there is none
		_, err := session.Exec(ctx, "CREATE TABLE t (v "+rapid.SampledFrom([]string{native, "NUMBER"}).Draw(t, "type")+")")
		require.NoError(t, err)
		found, err := session.Describe(ctx, connectors.TableName{Name: "t"})
		require.NoError(t, err)
		loader, err := session.(connectors.BatchWriter).NewBatchLoader(ctx, connectors.Load{Table: found, Columns: found.Columns})
		require.NoError(t, err)
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`-?\d{1,42}e-?(1[0-3]\d|\d{1,2})`), 20, 20).Draw(t, "values") {
			batch := record.NewBatch(connectors.SchemaOf(found.Columns))
			check := found.Columns[0].Check
			if batch.Columns[0].AppendText([]byte(text)) != nil || check != nil && check(&batch.Columns[0], 0) != nil {
				continue
			}

			batch.EndRow(record.Origin{}, nil)
			_, refused, err := loader.CommitBatch(ctx, batch)
			require.NoError(t, err)
			require.Empty(t, refused)
			deleted, err := session.Exec(ctx, "DELETE FROM t WHERE v = "+text)
			require.NoError(t, err)
			require.EqualValues(t, 1, deleted.Rows, text)
			stored++
		}
	})
	require.Greater(t, stored, 500)
}

func TestCreatedColumnsAndTheirBinds(t *testing.T) {
	server, f := onFake(t)
	const rows = `"columns": [{"name": "j", "type": "json"}, {"name": "x", "type": "binary"},
		{"name": "s", "type": "text"}, {"name": "i", "type": "integer"},
		{"name": "d", "type": "decimal(19,0)"}, {"name": "f", "type": "float"}, {"name": "b", "type": "boolean"},
			{"name": "day", "type": "date"}, {"name": "tz", "type": "timetz"}],
		"rows": [["[1]", "\\x01", "a", 1, 9999999999999999999, 0.5, true, "2026-01-31", "23:59:59.999999+05:30:15"], ` +
		`[null, null, "", null, null, null, false, null, null]]`
	result := f.MustRun(`{"nodes": [{"id": "read", "type": "rows", "properties": {` + rows + `}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}}],
			"links": [{"from": "read", "to": "load"}]}`)
	require.Contains(t, result.Log,
		`CREATE TABLE "T" ("J" CLOB, "X" BLOB, "S" VARCHAR2(4000 CHAR), "I" NUMBER(19), "D" NUMBER(20,0), `+
			`"F" BINARY_DOUBLE, "B" NUMBER(1), "DAY" DATE, "TZ" VARCHAR2(24 CHAR))`)
	require.Contains(t, result.Log, "stores the empty text as NULL. Empty values sent: 1")
	require.Equal(t, []fakeoracle.Array{{
		SQL: `INSERT INTO "SCOTT"."T" ("I", "D", "F", "B", "DAY", "TZ", "S", "J", "X") VALUES (:1, :2, :3, :4, :5, :6, :7, :8, :9)`,
		Types: strings.Fields(
			"[]sql.NullInt64 []godror.Number []sql.NullFloat64 []sql.NullInt64 []sql.NullTime []string []string []string [][]uint8"),
		Rows: 2,
	}}, server.Record().Arrays)
	require.Equal(t, [][]string{
		{"[1]", `\x01`, "a", "1", "9999999999999999999", "0.5", "1", "2026-01-31 00:00:00", "23:59:59.999999+05:30:15"},
		{"NULL", "NULL", "NULL", "NULL", "NULL", "NULL", "0", "NULL", "NULL"},
	}, scripttest.Texts(table{f, t, "T"}.read("")))
}

func TestAFileLoadsAgainIntoTheTableThatItCreated(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "")
		for range 2 {
			require.Nil(t, x.load("id,paid,day,at\n1,true,2026-01-31,10:30:00\n2,false,,\n",
				`"create": true, "mode": "upsert", "key": ["id"]`).Error)
		}
		require.Equal(t, [][]string{{"1", "1", "2026-01-31 00:00:00", "10:30:00"}, {"2", "0", "NULL", "NULL"}}, x.rows())
	})
}

func TestLongValuesGoAsLOBsAFewAtATime(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5) PRIMARY KEY, c CLOB, b BLOB, s VARCHAR2(4000)")
		csv := "id,c,b,s\n"
		var expected [][]string
		for id := range 400 {
			row := []string{fmt.Sprint(id), "short", `\x01`, strings.Repeat("s", 1500)}
			if id > 50 {
				row[1] = strings.Repeat("é", 5000)
				row[2] = `\x` + strings.Repeat("ff", 5000)
			}
			if id%3 == 0 { // so that some arrays start with a NULL
				row[1] = "NULL"
			}
			expected = append(expected, row)
			csv = csv + strings.ReplaceAll(strings.Join(row, ","), "NULL", "") + "\n"
		}

		result := x.load(csv+"70,"+strings.Repeat("x", 5000)+",,\n", `"max_errors": 1`)
		require.Equal(t, []int64{402}, result.RejectLines())
		require.True(t, slices.EqualFunc(expected, x.rows(), slices.Equal))
	})
}

func TestACharacterThatTheDatabaseLacksIsRejected(t *testing.T) {
	for charset, rejected := range map[string][]int64{"AL32UTF8": {3}, "WE8ISO8859P1": {4}, "US7ASCII": {3, 4}} {
		server, f := onFake(t)
		server.Charset = charset
		result := newTable(t, f, "v VARCHAR2(3 BYTE)").load("v\nabc\nééé\n漢\n", `"max_errors": 2`)
		require.Equal(t, rejected, result.RejectLines(), charset)
	}
}
