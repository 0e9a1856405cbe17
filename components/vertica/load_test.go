package vertica_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components/vertica"
	"stevedore/internal/script"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
)

// withTable returns a database with the table t. Only the server can tell a bad uuid, so that is how it comes to reject a row.
func withTable(t *testing.T, url string) *fakevertica.Database {
	d := fakevertica.Open(t, url)
	d.SQL("CREATE TABLE $s.t (id int NOT NULL, amount numeric(30,2), ref uuid, memo varchar(2000))")
	return d
}

func onVertica(t *testing.T) *fakevertica.Database { return withTable(t, fakevertica.URL(t)) }

func load(d *fakevertica.Database, csv string, members ...string) scripttest.Result {
	d.Write("in.csv", csv)
	return d.Run(d.Loading("vertica.load", members...))
}

func counts(result scripttest.Result) string {
	return result.Variable("load.accepted_count") + " accepted, " + result.Variable("load.rejected_count") + " rejected"
}

func copies(server *fakevertica.Server) []string {
	return slices.DeleteFunc(server.Statements(), func(statement string) bool { return !strings.HasPrefix(statement, "COPY") })
}

const (
	bothLogs = `"exceptions_file": "logs/why.txt", "rejected_file": "logs/rows.txt"`
	// The reader rejects line 3, our own check line 4, and the server the row on lines 5 and 6.
	dirty = "id,amount,ref,memo\n1,1.50,,fine\n2,1.005,,a\n,3,,b\n4,4,nope,\"two\nlines\"\n5,5,,fine\n"
)

func TestFieldsGoByNameInAnyOrder(t *testing.T) {
	d := onVertica(t)
	unused := `"fields": [{"table_field": "memo", "stream_field": "ID"}]`
	result := load(d, "Memo,amount,ID\n\"\",1234567890123456789012345678.91,1\n,,2\n", unused)
	require.Equal(t, "2 accepted, 0 rejected", counts(result))
	require.Equal(t, []string{"1|1234567890123456789012345678.91|NULL|", "2|NULL|NULL|NULL"}, d.Rows("SELECT * FROM $s.t ORDER BY 1"))

	result = load(d, "id,colour\n3,red\n")
	require.Equal(t, "column_mismatch", result.FailureType())
	require.Contains(t, result.Error.Message, `no column "colour"`)
}

func TestSpecifiedFields(t *testing.T) {
	d := onVertica(t)
	result := load(d, "no,key,left out\n7,,x\n8,nope,y\n009,,z\n", `"specify_fields": true`,
		`"fields": [{"table_field": "ref", "stream_field": "key"}, {"table_field": "memo", "stream_field": "no"}, `+
			`{"table_field": "id", "stream_field": "no"}]`)
	require.Nil(t, result.Error)
	require.Equal(t, []string{"7|7"}, d.Rows("SELECT id, memo FROM $s.t"))
	require.Equal(t, "no 009", result.Rejects[0].Field+" "+result.Rejects[0].Value, "a code does not become a number")
	require.Equal(t, "key nope", result.Rejects[1].Field+" "+result.Rejects[1].Value)
}

func TestBadPropertiesAreNamed(t *testing.T) {
	d := onVertica(t)
	for members, text := range map[string]string{
		`"specify_fields": true`: "lists no field",
		`"specify_fields": true, "fields": [{"table_field": "id", "stream_field": "nope"}]`: `the input has no column "nope"`,
		`"stream_name": "` + strings.Repeat("é", 65) + `"`:                                  "takes 130 bytes",
		`"stream_name": "a\u0000b"`:                                                         "NUL byte",
		`"exceptions_file": "a.txt", "rejected_file": "./a.txt"`:                            "a file of its own",
		`"rejected_file": "in.csv/rows.txt"`:                                                "cannot write",
	} {
		result := load(d, "id\n1\n", members)
		require.NotNil(t, result.Error, members)
		require.Contains(t, result.Error.Message, text)
	}

	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))

	d.Connections["db"] = "sqlite:" + d.Path("other.sqlite")
	require.Contains(t, strings.ToLower(load(d, "id\n1\n").Error.Message), "vertica")
}

func TestEachRejectIsLoggedAndTheRestLoads(t *testing.T) {
	d := onVertica(t)
	result := load(d, dirty, bothLogs)
	require.Nil(t, result.Error)
	require.Equal(t, "2 accepted, 3 rejected", counts(result))
	require.Equal(t, []string{"1", "5"}, d.Rows("SELECT id FROM $s.t ORDER BY 1"))
	require.Equal(t, []int64{3, 4, 5}, result.RejectLines())
	require.Equal(t, "would_round null_not_allowed server_refused", result.RejectCodes())
	require.Equal(t, "2,1.005,,a\n,3,,b\n4,4,nope,\"two\nlines\"\n", d.Read("logs/rows.txt"))
	require.Regexp(t, `^.*in.csv line 3, amount "1.005": has 3 decimal places.* \(would_round\)
.*in.csv line 4, id: is missing.* \(null_not_allowed\)
.*in.csv line 5, ref "nope": .*'nope' for column ref \(server_refused\)
$`, d.Read("logs/why.txt"))

	require.Nil(t, load(d, "id\n6\n", bothLogs).Error)
	require.Empty(t, d.Read("logs/why.txt")+d.Read("logs/rows.txt"), "the logs are of the last run")
}

func TestServerRejectsKeepTheirLinesAcrossBatches(t *testing.T) {
	d := onVertica(t)
	var csv strings.Builder
	var expected []int64
	csv.WriteString("id,ref,memo\n")
	for id := range 4000 {
		key, ref := fmt.Sprint(id), ""
		if id%3 == 0 {
			ref = "nope"
		} else if id%7 == 0 {
			key = ""
		}
		if ref != "" || key == "" {
			expected = append(expected, int64(id+2))
		}
		fmt.Fprintf(&csv, "%s,%s,%s\n", key, ref, strings.Repeat("x", 1200))
	}

	result := load(d, csv.String())
	require.Equal(t, expected, result.RejectLines())
	require.Equal(t, fmt.Sprintf("%d accepted, %d rejected", 4000-len(expected), len(expected)), counts(result))
	require.Equal(t, fmt.Sprint(4000-len(expected)), d.SQL("SELECT count(*) FROM $s.t"))
}

func TestAbortOnErrorRollsBackAndKeepsTheLogs(t *testing.T) {
	d := onVertica(t)
	for _, bad := range []string{"x,", ",nope", "2,nope"} {
		result := load(d, "id,ref\n1,\n"+bad+"\n3,\n", bothLogs, `"abort_on_error": true`)
		require.Equal(t, "too_many_errors", result.FailureType())
		require.Contains(t, result.Error.Message, "in.csv line 3")
		require.Contains(t, result.Error.Message, "because abort_on_error is true")
		require.Equal(t, "0 accepted, 1 rejected", counts(result))
		require.Equal(t, bad+"\n", d.Read("logs/rows.txt"))
		require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))
	}
}

func TestARowWithNoSourceTextIsLoggedAsCSV(t *testing.T) {
	d := onVertica(t)
	d.Write("in.csv", "ref,n\n\"a,b\",1\n\"a,b\",2\n")
	d.MustRun(d.In(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "sum", "type": "aggregate", "properties": {"group_by": ["ref"], "aggregates": [{"name": "id", "function": "sum",
		"column": "n"}]}},
		{"id": "load", "type": "vertica.load", "properties": {"connection": "db", "schema": "$s", "table": "t", ` + bothLogs + `}}],
		"links": [{"from": "read", "to": "sum"}, {"from": "sum", "to": "load"}]}`))
	require.Equal(t, "\"a,b\",3\n", d.Read("logs/rows.txt"))
}

func TestLogsOnTheServerGiveOnlyACount(t *testing.T) {
	d := onVertica(t)
	why, rows := d.Path("it's why.txt"), d.Path("rows.txt")
	if os.Getenv("STEVEDORE_TEST_VERTICA") != "" {
		why, rows = d.In("/tmp/$s_why.txt"), d.In("/tmp/$s_rows.txt")
	}

	onServer := fmt.Sprintf(`"log_location": "server", "exceptions_file": %s, "rejected_file": %s`, script.Text(why), script.Text(rows))
	const csv = "id,ref\n1,\n2,nope\n"

	result := load(d, csv, onServer, `"abort_on_error": true`)
	require.Equal(t, "too_many_errors", result.FailureType())
	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))

	result = load(d, csv, onServer)
	require.Equal(t, "1 accepted, 1 rejected", counts(result))
	require.Empty(t, result.Rejects)
	require.Contains(t, result.Log, "keeps them in "+rows)
	if os.Getenv("STEVEDORE_TEST_VERTICA") == "" {
		require.Equal(t, "1|2|'nope'\n", d.Read("rows.txt"))
		require.Contains(t, d.Read("it's why.txt"), "Input record 2 has been rejected")
	}

	note := d.Engine().Describe(t.Context(), d.Parse(d.Loading("vertica.load", onServer)), false).Nodes["load"].Notes["log_location"]
	require.Regexp(t, "superuser, or WRITE on a USER storage location.*Only a count", note)

	user := d.BecomeNewUser()
	d.SQL("GRANT USAGE ON SCHEMA $s TO " + user + "; GRANT INSERT ON $s.t TO " + user)
	result = load(d, csv, onServer)
	require.Equal(t, "permission_denied", result.FailureType())
	require.Contains(t, result.Error.Message, "WRITE on a USER storage location")
}

func TestTheStreamShowsInLoadStreams(t *testing.T) {
	d := onVertica(t)
	require.Nil(t, load(d, "id\n1\n", `"direct": true`).Error)
	require.Nil(t, load(d, "id\n1\n2\n", d.In(`"stream_name": "$s; it's -- late?"`)).Error)
	require.Subset(t, d.Rows("SELECT stream_name, accepted_row_count FROM v_monitor.load_streams"),
		[]string{"t_STDIN|1", d.In("$s; it's -- late?|2")})
}

func TestTheLoadMethodSuitsTheServer(t *testing.T) {
	for version, methods := range map[string][]string{
		"5.1.6-0": {"AUTO ", "DIRECT "}, "9.2.1-0": {"AUTO ", "DIRECT "}, "24.1.0-0": {"", ""},
	} {
		server := fakevertica.Start(t, fakevertica.Options{Version: version})
		d := withTable(t, server.URL())
		for i, direct := range []string{"false", "true"} {
			require.Equal(t, "2 accepted, 3 rejected", counts(load(d, dirty, `"direct": `+direct)), version)
			require.Len(t, copies(server), i+1)
			require.Contains(t, copies(server)[i], " ENFORCELENGTH "+methods[i]+"STREAM NAME 't_STDIN' NO COMMIT")
		}
	}
}

func TestAnEmptyInputLoadsNothing(t *testing.T) {
	require.Equal(t, "0 accepted, 0 rejected", counts(load(onVertica(t), "id\n")))
}

func TestMissingPrivilegesAreNamed(t *testing.T) {
	d := onVertica(t)
	user := d.BecomeNewUser()
	for _, step := range []struct{ lacks, grant string }{
		{"USAGE on the schema $s", "USAGE ON SCHEMA $s"},
		{"INSERT, SELECT on the table $s.t", "SELECT ON $s.t"},
		{"INSERT on the table $s.t", "INSERT ON $s.t"},
	} {
		result := load(d, "id\n1\n")
		require.Equal(t, "permission_denied", result.FailureType())
		require.Contains(t, result.Error.Message, "the user "+user+" lacks "+d.In(step.lacks))
		d.SQL("GRANT " + step.grant + " TO " + user)
	}

	d.SQL("REVOKE SELECT ON $s.t FROM " + user)
	require.Equal(t, "2 accepted, 3 rejected", counts(load(d, dirty)), "USAGE and INSERT are enough")
}

func TestTheSQLButton(t *testing.T) {
	d := fakevertica.Open(t, fakevertica.URL(t))
	define := func(csv string) string {
		d.Write("in.csv", csv)
		definition, err := d.Engine().Define(t.Context(), d.Parse(d.Loading("vertica.load")), "load")
		require.NoError(t, err)
		require.NoError(t, d.Engine().Apply(t.Context(), definition))
		require.Equal(t, "1 accepted, 0 rejected", counts(load(d, csv)))
		return strings.ReplaceAll(definition.SQL, d.Schema, "s")
	}
	require.Equal(t, `CREATE TABLE "s"."t" (
  "id" INTEGER,
  "Ship day" DATE
);

-- This projection keeps a whole copy of the table on every node.
-- A DBA should revise it before production.
CREATE PROJECTION "s"."t_super" ("id", "Ship day")
AS SELECT "id", "Ship day" FROM "s"."t"
UNSEGMENTED ALL NODES;
`, define("id,Ship day\n1,2026-01-31\n"))
	require.Equal(t, `ALTER TABLE "s"."t" ADD COLUMN "memo" VARCHAR(65000);`+"\n", define("id,memo\n2,new\n"))
}

func TestInjectionSetsEveryProperty(t *testing.T) {
	d := onVertica(t)
	values := map[string]string{
		"connection": "'db'", "schema": "'$s'", "table": "'t'", "direct": "true", "stream_name": "'$s'", "specify_fields": "true",
		"fields":         "",
		"abort_on_error": "true", "exceptions_file": "'why.txt'", "rejected_file": "'rows.txt'", "log_location": "'client'",
	}
	var inject []string
	for _, property := range vertica.Specs()[0].Properties {
		require.Contains(t, values, property.Name)
		inject = append(inject, fmt.Sprintf(`{"node": "load", "property": %q, "value": %q}`, property.Name, values[property.Name]))
	}

	d.Write("template.json", `{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "vertica.load", "properties": {"log_location": "server"}}], "links": [{"from": "read", "to": "load"}]}`)
	d.Write("fields.csv", "table_field,stream_field\nid,no\n")
	caller := d.In(`{"nodes": [{"id": "fields", "type": "file.read", "properties": {"path": "fields.csv", "header": true}},
		{"id": "call", "type": "script.run", "properties": {"script": "template.json", "inject": [` + strings.Join(inject, ", ") + `]}}],
		"links": [{"from": "fields", "to": "call.items"}]}`)

	d.Write("in.csv", "no,other\n1,a\n")
	d.MustRun(caller)
	require.Equal(t, "1", d.SQL("SELECT accepted_row_count FROM v_monitor.load_streams WHERE stream_name = '$s'"))
	d.Write("in.csv", "no,other\n2,a\nx,b\n")
	require.Equal(t, "too_many_errors", d.Run(caller).FailureType())
	require.Equal(t, "x,b\n", d.Read("rows.txt"))
	require.Contains(t, d.Read("why.txt"), "line 3")
	require.Equal(t, []string{"1"}, d.Rows("SELECT id FROM $s.t"))
}
