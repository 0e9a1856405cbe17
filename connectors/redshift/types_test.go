package redshift_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
)

const (
	point   = `\x0101000020e6100000000000000000f03f0000000000000040` // SRID=4326;POINT(1 2)
	origin  = "00000000000000000000000000000000"
	polygon = `\x01060000000100000001030000000100000004000000` + origin + "000000000000f03f0000000000000000" +
		"000000000000f03f000000000000f03f" + origin
)

func TestEachTypeIsExactOrRejected(t *testing.T) {
	// One column for each case, and one row that fills it.
	cases := []struct{ column, value, code, stored string }{
		{"bigint", "-9223372036854775808", "", ""},
		{"integer", "2147483647", "", ""},
		{"integer", "2147483648", "out_of_range", ""},
		{"smallint", "-32769", "out_of_range", ""},
		{"boolean", "yes", "", "true"},
		{"char(3)", "ab", "", "ab "},
		{"char(3)", "é", "invalid_value", ""},
		{"varchar(4)", "éé", "", ""},
		{"varchar(4)", "ééa", "too_long", ""},
		{"varchar(20)", ` a\'b,"c"\`, "", ""},
		{"varchar(20)", "a\x00b", "invalid_value", ""},
		{"text", strings.Repeat("x", 256), "", ""},
		{"text", strings.Repeat("x", 257), "too_long", ""},
		{"decimal", "1.5", "would_round", ""},
		{"decimal(38,37)", "-9." + strings.Repeat("9", 37), "", ""},
		{"decimal(19,2)", "-92233720368547758.08", "", ""},
		{"decimal(19,2)", "92233720368547758.08", "out_of_range", ""},
		{"double precision", "0.30000000000000004", "", ""},
		{"double precision", "-Infinity", "", ""},
		{"real", "10.0000105", "", ""},
		{"real", "0.3", "", ""},
		{"real", "NaN", "", ""},
		{"real", "16777217", "would_round", ""},
		{"date", "0001-01-01", "", ""},
		{"time", "23:59:59.999999", "", ""},
		{"timetz", "01:02:03.5+00:00", "", ""},
		{"timetz", "01:02:03+02:00", "invalid_value", ""},
		{"timestamp", "9999-12-31 23:59:59.999999", "", ""},
		{"timestamptz", "2026-01-01 01:00:00.25+09:00", "", "2025-12-31T16:00:00.25Z"},
		{"super", `{"a": [1, "it's \\ \"so\""]}`, "", `{"a":[1,"it's \\ \"so\""]}`},
		{"super", `"` + strings.Repeat("1", 40) + `"`, "", ""},
		{"super", `[` + strings.Repeat("1", 39) + `]`, "would_round", ""},
		{"super", `{"a": 1, "a": 2}`, "invalid_json", ""},
		{"super", `["` + strings.Repeat(`\n`, 65535) + `"]`, "", ""},
		{"super", `{"a": ["` + strings.Repeat("é", 32768) + `"]}`, "too_long", ""},
		{"super", `{"` + strings.Repeat("k", 65536) + `": 1}`, "too_long", ""},
		{"varbyte(2)", `\x005c`, "", ""},
		{"varbyte(2)", `\x`, "", ""},
		{"varbyte(2)", `\x010203`, "too_long", ""},
		{"geometry", point, "", ""},
		{"geometry", polygon, "", ""},
		{"geometry", polygon[:len(polygon)-2], "invalid_binary", ""},
		{"geometry", `\x0107000000ffffffff`, "invalid_binary", ""},
		{"geography", point, "", ""},
	}
	columns := "id int"
	csv := "id"
	for i, c := range cases {
		columns += fmt.Sprintf(", c%d %s", i, c.column)
		csv += fmt.Sprintf(",c%d", i)
	}

	for i, c := range cases {
		csv += fmt.Sprintf("\n%d%s\"%s\"%s", i, strings.Repeat(",", i+1), strings.ReplaceAll(c.value, `"`, `""`),
			strings.Repeat(",", len(cases)-i-1))
	}

	bothWays(t, func(t *testing.T, s *site, way string) {
		s.Exec("CREATE TABLE {t} (" + columns + ")")
		result := s.Load(csv+"\n", way, `"max_errors": -1`)
		require.Nil(t, result.Error)
		outcomes := map[string]string{}
		for _, reject := range result.Rejects {
			outcomes[reject.Field] = reject.Code
		}

		for _, row := range s.Select("SELECT * FROM {t}") {
			for i, value := range row[1:] {
				if value != "NULL" {
					outcomes[fmt.Sprint("c", i)] += value
				}
			}
		}

		for i, c := range cases {
			require.Equal(t, cmp.Or(c.code, c.stored, c.value), outcomes[fmt.Sprint("c", i)], "%s, %s", c.column, way)
		}
	})
}

func TestAnOIDIsAnInteger(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		require.Equal(t, [][]string{{"23"}}, s.Select("SELECT oid FROM pg_type WHERE typname = 'int4'"))
	})
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (v oid)")
	require.Equal(t, "out_of_range", s.Load("v\n4294967295\n-1\n", `"max_errors": 1`).RejectCodes())
	require.Equal(t, "4294967295", s.Exec("SELECT v FROM {t}"))
}

func TestACreatedTableHoldsItsInput(t *testing.T) {
	fakeredshift.OnFakeAndLive(t, func(t *testing.T, s *site) {
		row := []string{"😀😀", strings.Repeat("x", 300), "9999999999999999999", strings.Repeat("9", 45) + ".5", "1.123456789012345678"}
		result := s.Run(`{"links": [{"from": "rows", "to": "load"}], "nodes": [{"id": "rows", "type": "rows",
			"properties": {"rows": [["` + strings.Join(row, `", "`) + `"]],
			"columns": [{"name": "a", "type": "text(2)"}, {"name": "b", "type": "text"},
				{"name": "c", "type": "decimal(19,0)"}, {"name": "d", "type": "decimal(46,1)"}, {"name": "e", "type": "decimal"}]}},
			{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}", "create": true}}]}`)
		require.Nil(t, result.Error)
		require.Equal(t, [][]string{row}, s.Select("SELECT * FROM {t}"))
	})
}

func TestATimeKeepsItsOffsetUnlessTheConnectionShiftsIt(t *testing.T) {
	const creating = `{"links": [{"from": "rows", "to": "load"}], "nodes": [
		{"id": "rows", "type": "rows", "properties": {"rows": [["10:00:00+02:00"], ["10:00:00+15:00"]],
			"columns": [{"name": "at", "type": "timetz"}]}},
		{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}", "create": true, "max_errors": 1}}]}`
	s := fakeredshift.On(t, switches{})
	require.Empty(t, s.Run(creating).Rejects)
	require.Equal(t, [][]string{{"10:00:00+02:00"}, {"10:00:00+15:00"}}, s.Select("SELECT * FROM {t} ORDER BY 1"))

	s.Exec("DROP TABLE {t}; CREATE TABLE {t} (at timetz)")
	require.Contains(t, s.Run(creating).Rejects[0].Reason, "timetz_offsets=utc")

	s.Exec("DROP TABLE {t}")
	s.Connections["db"] += "&timetz_offsets=utc"
	require.Equal(t, "out_of_range", s.Run(creating).RejectCodes())
	require.Equal(t, [][]string{{"08:00:00+00:00"}}, s.Select("SELECT * FROM {t}"))
}

func TestACopyOfATableKeepsItsTypesAndTakesItsKeys(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	const columns = `"a" smallint, "b" integer, "c" bigint, "d" real, "e" double precision, "f" numeric(19,2), ` +
		`"g" char(3), "h" varchar(20), "i" boolean, ` +
		`"j" date, "k" time, "l" timetz, "m" timestamp, "n" timestamptz, "o" super, "p" varbyte(9), "q" geometry, "r" geography`
	s.Exec("CREATE TABLE {t} (" + columns + ")")
	for i, c := range [][2]string{
		{`"dist_key": "B", "sort_key": ["j", "a"]`, ` DISTKEY ("b") SORTKEY ("j", "a")`},
		{`"dist_key": "b"`, ` DISTKEY ("b")`},
		{`"sort_key": ["j"]`, ` SORTKEY ("j")`},
	} {
		name := fmt.Sprint("copy", i)
		require.Nil(t, s.Run(`{"links": [{"from": "read", "to": "load"}], "nodes": [
			{"id": "read", "type": "redshift.read", "properties": {"connection": "db", "table": "{t}"}},
			{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "`+
			name+`", "create": true, `+c[0]+`}}]}`).Error)
		require.Equal(t, []string{`CREATE TABLE "` + name + `" (` + columns + ")" + c[1]}, s.Cluster.Statements(`CREATE TABLE "`+name))
	}
}

func TestADatabaseThatRefusesSUPERSaysWhatToDo(t *testing.T) {
	s := fakeredshift.On(t, switches{RefusesSuper: true})
	result := s.Run(`{"links": [{"from": "rows", "to": "load"}], "nodes": [
		{"id": "rows", "type": "rows", "properties": {"rows": [["1"]], "columns": [{"name": "doc", "type": "json"}]}},
		{"id": "load", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}", "create": true}}]}`)
	require.Contains(t, result.Error.Message, "to text in a Mapper")
}

func TestIdentityAndDefaultColumnsFillThemselves(t *testing.T) {
	bothWays(t, func(t *testing.T, s *site, way string) {
		s.Exec("CREATE TABLE {t} (id bigint IDENTITY(1, 1) NOT NULL, n int, memo varchar(9) NOT NULL DEFAULT 'none')")
		require.Nil(t, s.Load("n\n5\n\n", way, `"mode": "insert"`).Error)
		require.Equal(t, [][]string{{"5", "none"}}, s.Select("SELECT n, memo FROM {t} WHERE id > 0 AND n > 0"))
		require.Contains(t, s.Load("id,n\n1,5\n", way).Error.Message, "turn on explicit_ids")
		require.Nil(t, s.Load("n\n5\n6\n", way, `"mode": "upsert", "key": ["n"]`).Error)
		require.Equal(t, [][]string{{"5", "none"}, {"6", "none"}}, s.Select("SELECT n, memo FROM {t} WHERE id > 0 AND n > 0 ORDER BY 1"))
	})
}
