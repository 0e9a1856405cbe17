package cli

import (
	"encoding/xml"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/base/rawjson"
	"stevedore/internal/testkit/scripttest"
)

var node = scripttest.Node

func scriptOf(settings string, nodes []string, links ...string) string {
	return `{"format": 1, ` + strings.TrimPrefix(scripttest.Script(settings, nodes, links...), "{")
}

// test runs the script s.json with a test that has these keys.
func (s *shell) test(exitCode int, keys string) string {
	s.t.Helper()
	s.write("s.test.json", `{"script": "s.json", `+keys+`}`)
	return s.run(exitCode, "test s.test.json")
}

func newTestShell(t *testing.T, settings string, nodes []string, links ...string) *shell {
	s := newShell(t)
	s.write("s.json", scriptOf(settings, nodes, links...))
	return s
}

var (
	tableSource = node("read", "table.read", `"connection": "shop", "table": "orders", "watermark": "id"`)
	tableTarget = node("load", "table.write", `"connection": "dw", "table": "orders", "max_errors": 1`)
)

const inAndWant = `"given": {"read": "in.csv"}, "expect": {"load": "want.csv"}`

func TestATestOpensNoConnectionAndChangesNothing(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	var calls atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()

	s := newTestShell(t, `"name": "All"`, []string{
		node("read", "file.read", `"path": "real.csv"`), tableTarget, node("copy", "file.write", `"path": "copy.csv"`),
		node("move", "files.move", `"to": "archive/"`), node("sql", "sql", `"connection": "dw", "sql": "drop table orders"`),
		node("tell", "notify", `"connection": "hook", "message": "${env:UNSET_IN_CI}"`),
		node("run", "command", `"program": "touch", "arguments": ["ran"]`),
	}, "read > load", "read > copy", "read.files > move", "move.success > sql", "sql.success > tell", "tell.success > run")
	s.write("real.csv", "id\n1\n")
	s.write("s.test.json", `{"script": "All", "expect": {"load": "real.csv", "copy": "real.csv"}}`)
	address := listener.Addr().String()
	s.run(0, "import s.json --project p.stv --connection dw=postgres://"+address+"/db --connection hook=http://"+address)

	before := s.tree(".")
	s.run(0, "test s.test.json --project p.stv")
	require.Equal(t, before, s.tree("."))
	require.Zero(t, calls.Load())
}

func TestRowsAreComparedByValue(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, tableTarget}, "read > load")
	s.write("in.csv", "id,price,day,note\n1,1.50,2026-03-01,\"\"\n2,10.00,2026-03-14,\n2,10.00,2026-03-14,\n")
	const header, first, second = "id,price,day,note\n", "1,1.5,2026-03-01,\"\"\n", "2,10,2026-03-14,\n"
	for want, complaint := range map[string]string{
		header + second + first + second: "",
		"\ufeffNote;ID;Price;Day\r\n\"\";1;1,5;01.03.2026\r\n;2;10;14.03.2026\r\n;2;10;14.03.2026\r\n\r\n": "",

		header + first + second:                              "1 unexpected",
		header + first + second + second + second:            "1 missing",
		header + "1,1.5,2026-03-01,\n" + second + second:     `"" (expected NULL)`,
		header + "1,15,2026-03-01,\"\"\n" + second + second:  "1.50 (expected 15)",
		header + "x,1.5,2026-03-01,\"\"\n" + second + second: "1 (expected x)",
		"id,price,day\n1,1.5,2026-03-01\n":                   `"note" came, and is not expected`,
		"id,price,day,note,more\n1,1.5,2026-03-01,a,b\n":     `"more" is expected, and did not come`,
		header: "3 unexpected",
		header + first + second + second + ",,,\n": "line 5 has no values, so it is a row of NULLs",
	} {
		s.write("want.csv", want)
		require.Contains(t, s.test(min(len(complaint), 1), inAndWant), complaint, want)
	}
}

func TestTheOrderCountsInAFile(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, node("load", "file.write", `"path": "out.csv"`)}, "read > load")
	s.write("in.csv", "id,at\n1,a\n2,b\n")
	s.write("want.csv", "id,at\n2,b\n1,a\n")
	require.Contains(t, s.test(1, inAndWant), "came in another order")
	s.write("want.csv", "id\n2\n1\n")
	s.test(0, `"given": {"read": "in.csv"}, "expect": {"load": {"file": "want.csv", "ordered": false, "ignore": ["at"]}}`)
}

func TestReadFileKeepsItsOptionsForTheGivenFile(t *testing.T) {
	s := newTestShell(t, "", []string{
		node("read", "file.read", `"path": "s3://bucket/*.csv.gz", "delimiter": "#", "null": "-", "marker": "_SUCCESS",
			"columns": [{"name": "qty", "type": "integer"}]`),
		tableTarget, node("bad", "file.write", `"path": "bad.csv"`),
	}, "read > load", "load.errors > bad")
	s.write("in.csv", "id#qty\n1#-\n2#many\n")
	s.write("in.jsonl", `{"id": 1, "qty": null}`+"\n"+`{"id": 2, "qty": "many"}`)
	s.write("want.csv", "id,qty\n1,\n")
	s.write("bad.csv", "file,line,value\nin.csv,3,many\n")

	s.test(0, `"given": {"read": "in.csv"}, "rejects": [{"node": "read", "line": 3, "code": "invalid_integer"}],
		"expect": {"load": "want.csv", "bad": {"file": "bad.csv", "ignore": ["node", "field", "code", "reason", "raw"]}}`)
	s.test(0, `"given": {"read": "in.jsonl"}, "expect": {"load": "want.csv"}, "rejects": 1`)
	require.Contains(t, s.test(1, inAndWant+`, "rejects": 0`), `rejected in.csv line 3 (invalid_integer): qty "many" is not a whole number`)
	require.Contains(t, s.test(1, inAndWant+`, "rejects": [{"field": "id"}]`), `no row was rejected as {"field":"id"}`)

	s.write("in.csv", "id#qty\n1#-\n2#many\n3#more\n")
	require.Contains(t, s.test(1, inAndWant), "the status is failed, and succeeded was expected")
	require.Contains(t, s.test(1, inAndWant+`, "error": "too_many_errors"`), "its stage failed or never ran, and want.csv has 1 row")
	s.replaceIn("s.json", `"max_errors": 1`, `"max_errors": 1, "over_limit": "ask"`)
	s.test(0, `"given": {"read": "in.csv"}, "status": "waiting"`)
}

func TestActionsAreGivenVariablesOrAFailure(t *testing.T) {
	s := newTestShell(t, `"variables": [{"name": "limit", "type": "integer", "required": true}, {"name": "said"}]`, []string{
		node("count", "sql", `"connection": "dw", "sql": "select count(*) from t"`),
		node("few", "if", `"condition": "cast(${count.result} as integer) < ${limit}"`),
		node("stop", "fail", `"message": "too few"`),
		node("note", "variables.set", `"variables": [{"name": "said", "value": "${count.error_message} || ${env:WHO}"}]`),
	}, "count.success > few", "few.true > stop", "count.failure ~> note")

	const limit = `"variables": {"limit": 5}, `
	s.test(0, limit+`"given": {"count": {"variables": {"result": 9}}}, "final_variables": {"few.result": false, "said": null}`)
	s.test(0, limit+`"given": {"count": {"variables": {"result": 2}}}, "error": "too few"`)
	require.Contains(t, s.test(1, limit+`"given": {"count": {"variables": {"result": 2}}}, "error": "other"`), `and "other" was expected`)

	t.Setenv("WHO", "the real environment")
	const fails = limit + `"given": {"count": {"fails": "down"}}, `
	s.test(0, fails+`"env": {"WHO": "!"}, "final_variables": {"said": "down!"}`)
	require.Contains(t, s.test(1, fails+`"final_variables": {"said": "down!"}`), "${said} is down(WHO), and down! was expected")
}

func TestCalledScriptsAreTestedCallByCall(t *testing.T) {
	s := newTestShell(t, "", []string{
		node("tables", "rows", `"columns": [{"name": "name"}], "rows": [["a"], ["b"]]`),
		node("each", "script.run", `"script": "one.json", "inject": [{"node": "read", "property": "table", "value": "name"}]`),
	}, "tables > each")
	s.write("one.json", scriptOf("", []string{tableSource, tableTarget}, "read > load"))
	s.writeAll(map[string]string{"a.csv": "id\n1\n", "b.csv": "code\nx\n", "twice.csv": "id\n1\n1\n"})

	s.test(0, `"given": {"each/read": ["a.csv", "b.csv"]}, "expect": {"each/load": ["a.csv", "b.csv"]}`)
	s.test(0, `"given": {"each/read": "a.csv"}, "expect": {"each/load": "twice.csv"}`)
	s.test(1, `"given": {"each/read": ["a.csv", "b.csv"]}, "expect": {"each/load": ["b.csv", "a.csv"]}`)
	require.Contains(t, s.test(1, `"given": {"each/read": "a.csv", "each/raed": "a.csv"}`), "no script that the run called has this node")
}

func TestRowsThatTheScriptsTransactionUndoesHaveNotArrived(t *testing.T) {
	s := newTestShell(t, `"transaction": "script"`, []string{tableSource, tableTarget, node("stop", "fail")},
		"read > load", "load.success > stop")
	s.writeAll(map[string]string{"in.csv": "id\n1\n", "want.csv": "id\n"})
	s.test(0, inAndWant+`, "status": "failed"`)
}

func TestAFaultOfTheTestNeverPassesForAnExpectedFailure(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, node("keep", "filter", `"condition": "id > 0"`), tableTarget},
		"read > keep", "keep > load")
	s.write("in.csv", "id\n1\n")
	for keys, complaint := range map[string]string{
		`"comment": ""`:                                "read reads from outside",
		`"given": {"read": "missing.csv"}`:             "there is no file missing.csv",
		`"given": {"raed": "in.csv"}`:                  `has no node "raed"; it has read, keep, load`,
		`"given": {"load": "in.csv"}`:                  "load is no source",
		`"given": {"read": {"flie": "in.csv"}}`:        `unknown field "flie"`,
		`"expect": {"keep": "in.csv"}`:                 `name it in "up_to"`,
		`"expected": {}`:                               `unknown field "expected"`,
		`"variables": {"typo": 1}`:                     `no variable "typo"`,
		`"given": {"read": {"variables": {"n": "1"}}}`: "read reads from outside",
	} {
		require.Contains(t, s.test(1, `"status": "failed", `+keys), complaint)
	}

	s.test(0, `"up_to": "keep", "given": {"read": "in.csv"}, "expect": {"keep": "in.csv"}`)
	s.replaceIn("s.json", "id > 0", "di > 0")
	require.Contains(t, s.test(1, `"status": "failed", "given": {"read": "in.csv"}`), `"di"`)
	s.put("empty/readme.txt", "")
	s.run(1, "test empty")
}

func TestJUnitTellsFailuresFromErrors(t *testing.T) {
	s := newTestShell(t, `"name": "A <b>"`, []string{tableSource, tableTarget}, "read > load")
	s.writeAll(map[string]string{
		"in.csv": "id\n1\n", "want.csv": "id\n2\n", "a.test.json": `{"script": "s.json", "given": {"read": "in.csv"}}`,
		"b.test.json": `{"script": "s.json", ` + inAndWant + `}`, "c.test.json": `{`,
	})
	s.run(1, "test --junit out.xml")

	var report junitSuites
	require.NoError(t, xml.Unmarshal([]byte(s.read("out.xml")), &report))
	require.Equal(t, []int{3, 1, 1}, []int{report.Suite.Tests, report.Suite.Failures, report.Suite.Errors})
	require.Equal(t, "A <b>", report.Suite.Cases[0].Class)
	require.Contains(t, report.Suite.Cases[1].Failure.Text, "1 (expected 2)")
}

func TestTheSampleHasTestsThatPass(t *testing.T) {
	s := newShell(t)
	s.run(0, "demo here")
	require.Contains(t, s.run(0, "test here"), "3 passed, 0 failed")
}

// Whatever a table holds, the test that is made of it gives the script those very rows, and notices a change to any of them.
func TestATestThatIsMadeFromAPreviewKeepsEveryValue(t *testing.T) {
	text := rapid.SampledFrom([]string{
		"null", "''", "' a '", "'a,b'", "'a;b'", `'"'`, "'two\nlines'", "'Total'", "'a'", "'b'", "'007'", "'NULL'", "'=1+1'",
		"'1,5'", "'#'", "'---'", "'(3 rows)'",
	})
	s := newShell(t)
	round := 0
	rapid.Check(t, func(rt *rapid.T) {
		round++
		columns := []string{"a", "b"}[:rapid.IntRange(1, 2).Draw(rt, "columns")]
		var rows []string
		for range rapid.IntRange(1, 4).Draw(rt, "rows") {
			rows = append(rows, "("+strings.Join(rapid.SliceOfN(text, len(columns), len(columns)).Draw(rt, "row"), ", ")+")")
		}
		query := fmt.Sprintf("with t(%s) as (values %s) select cast(a as text) as a%s from t",
			strings.Join(columns, ", "), strings.Join(rows, ", "), strings.Repeat(", cast(b as text) as b", len(columns)-1))

		s.write("s.json", scriptOf("", []string{
			node("read", "table.read", `"connection": "db", "query": `+string(rawjson.Encode(query))), tableTarget,
		}, "read > load"))
		s.query("sqlite:db.db", "create table if not exists any (n)")
		s.run(0, "unload --from sqlite:db.db -o real.csv --query", query)
		s.run(0, fmt.Sprintf("preview s.json --node load --connection db=sqlite:db.db --save-test t%d.test.json", round))
		require.Equal(rt, s.read("real.csv"), s.read(fmt.Sprintf("t%d/load.expected.csv", round)))
		s.run(0, fmt.Sprintf("test t%d.test.json", round))
	})
}

func TestATestThatIsMadeIgnoresTheTimeOfTheLoad(t *testing.T) {
	s := newTestShell(t, "", []string{
		node("read", "file.read", `"path": "in.csv"`),
		node("map", "mapper", `"columns": [{"name": "next", "expr": "id + 1"}, {"name": "at", "expr": "now()"},
			{"name": "day", "expr": "${today}"}]`), tableTarget,
	}, "read > map", "map > load")
	s.write("in.csv", "id\n1\n")
	s.run(0, "preview s.json --node map --var today=2020-02-29 --save-test tests/map.test.json")
	require.Contains(t, s.read("tests/map/map.expected.csv"), "2020-02-29")
	s.run(0, "test tests")
	s.run(2, "preview s.json --node map --save-test tests/map.test.json")

	s.replaceIn("s.json", "id + 1", "id + 2")
	require.Contains(t, s.run(1, "test tests"), "3 (expected 2)")
}

func TestARowOfNullsIsGivenAndExpected(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, tableTarget}, "read > load")
	s.writeAll(map[string]string{"in.csv": "a,b\nx,y\n,\n", "want.csv": "a,b\nx,y\n"})
	s.test(0, `"given": {"read": "in.csv"}, "expect": {"load": "in.csv"}`)
	require.Contains(t, s.test(1, inAndWant), "1 unexpected")
}

func TestAFileOfRowsTakesTheOptionsOfReadFile(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, tableTarget}, "read > load")
	s.writeAll(map[string]string{"in.csv": "name,day\né,2026-01-02\n", "want.csv": "name,day\n\xe9,1/2/2026\n"})
	expect := func(options string) string {
		return `"given": {"read": "in.csv"}, "expect": {"load": {"file": "want.csv", "options": {` + options + `}}}`
	}

	require.Contains(t, s.test(1, expect(`"encoding": "windows-1252"`)), "date_order")
	s.test(0, expect(`"encoding": "windows-1252", "date_order": "mdy"`))
	s.test(0, `"given": {"read": {"file": "want.csv", "options": {"encoding": "windows-1252", "date_order": "mdy"}}},
		"expect": {"load": "in.csv"}`)
	require.Contains(t, s.test(1, expect(`"more_paths": ["in.csv"]`)), "does not say how a file is read")
}

func TestStandInsPickColumnsAsTheirComponentsDo(t *testing.T) {
	for settings, want := range map[[2]string]string{
		{``, `, "columns": ["b", "a"], "by_position": true`}: "a,b\n2,1\n",
		{``, `, "columns": ["x", "y"], "key": ["y"]`}:        "x,y\n1,2\n",
		{``, `, "columns": ["a"]`}:                           "a\n1\n",
		{`, "columns": ["b"]`, ``}:                           "b\n2\n",
	} {
		s := newTestShell(t, "", []string{
			node("read", "table.read", `"connection": "db", "table": "t"`+settings[0]),
			node("load", "table.write", `"connection": "db", "table": "u"`+settings[1]),
		}, "read > load")
		s.writeAll(map[string]string{"in.csv": "a,b\n1,2\n", "want.csv": want})
		s.test(0, inAndWant)
		s.test(1, `"given": {"read": "in.csv"}, "expect": {"load": "in.csv"}`)
	}
}

func TestStandInsLookForTheColumnsThatTheyName(t *testing.T) {
	for _, last := range []string{
		node("load", "table.write", `"connection": "db", "table": "t", "mode": "upsert", "key": ["nope"]`),
		node("load", "dimension.write", `"connection": "db", "table": "t", "key": ["nope"]`),
		node("load", "vertica.load", `"connection": "db", "table": "t", "specify_fields": true,
			"fields": [{"table_field": "x", "stream_field": "nope"}]`),
		node("load", "sql", `"connection": "db", "sql": "delete from t where id = ${row.nope}"`),
		node("load", "file.write", `"path": "out.csv", "split_by": ["nope"]`),
		node("load", "files.delete", `"path_column": "nope"`),
	} {
		s := newTestShell(t, "", []string{tableSource, last}, "read > load")
		s.write("in.csv", "id\n1\n")
		require.Contains(t, s.test(1, `"given": {"read": "in.csv"}`), `"nope"`, last)
		s.replaceIn("s.json", "nope", "id")
		s.test(0, `"given": {"read": "in.csv"}`)
	}
}

func TestAFileThatTheScriptWouldWriteFirstMustBeGiven(t *testing.T) {
	for first, isWritten := range map[string]bool{
		node("first", "file.write", `"path": "work/mid.csv"`):                   true,
		node("first", "file.write", `"path": "work/m.csv", "split_by": ["id"]`): true,
		node("first", "files.copy", `"path_column": "id", "to": "work/"`):       true,
		node("first", "file.write", `"path": "work/other.csv"`):                 false,
		node("first", "files.copy", `"path_column": "id", "to": "archive/"`):    false,
	} {
		s := newTestShell(t, "", []string{tableSource, first, node("again", "file.read", `"path": "work/mid.csv"`), tableTarget},
			"read > first", "first.success > again", "again > load")
		s.put("work/mid.csv", "id\n10\n")
		s.writeAll(map[string]string{"in.csv": "id\n1\n", "want.csv": "id\n10\n"})
		if isWritten {
			require.Contains(t, s.test(1, inAndWant), "which first may write first", first)
		} else {
			s.test(0, inAndWant)
		}
		s.test(0, `"given": {"read": "in.csv", "again": "in.csv"}, "expect": {"load": "in.csv"}`)
	}
}

func TestAnyFileMustBeGivenAfterACommand(t *testing.T) {
	s := newTestShell(t, "", []string{
		node("run", "command", `"program": "unzip"`), node("read", "file.read", `"path": "in.csv"`), tableTarget,
	}, "run.success > read", "read > load")
	s.write("in.csv", "id\n1\n")
	require.Contains(t, s.test(1, `"expect": {"load": "in.csv"}`), "which run may write first")
}

func TestATestThatChecksNothingOfWhatItNamesFails(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, tableTarget, node("tell", "sql", `"connection": "dw", "sql": "select 1"`)},
		"read > load", "load.failure ~> tell")
	s.write("in.csv", "id\n1\n")
	require.Contains(t, s.test(1, `"given": {"read": "in.csv", "tell": {"fails": "down"}}`), "it is given a failure, and never ran")
	require.Contains(t, s.test(1, `"given": {"read": "in.csv"}, "expect": {"load": {"file": "in.csv", "ignore": ["id"]}}`),
		"every column is in ignore")
}

func TestATestThatIsMadeTestsTheOptionsOfReadFile(t *testing.T) {
	for _, rows := range []int{1, 100_000} {
		s := newTestShell(t, "", []string{node("read", "file.read", `"path": "in.csv", "date_order": "dmy"`), tableTarget}, "read > load")
		s.write("in.csv", "Report\n\nid,day\n"+strings.Repeat("1,01/02/2026\n", rows))
		s.run(0, "preview s.json --node load --save-test a.test.json")
		require.Equal(t, "Report\n\nid,day\n"+strings.Repeat("1,01/02/2026\n", min(rows, 20)), s.read("a/read.given-in.csv"))

		s.replaceIn("s.json", "dmy", "mdy")
		require.Contains(t, s.run(1, "test a.test.json"), "2026-01-02 (expected 2026-02-01)")
	}
}

func TestATestThatIsMadeSaysWhatItDoesNotCheck(t *testing.T) {
	s := newTestShell(t, "", []string{
		node("read", "file.read", `"path": "in.json"`), node("keep", "filter", `"condition": "id > 1"`), tableTarget,
	}, "read > keep", "keep > load")
	s.write("in.json", "["+strings.Repeat(`{"id": 1}, `, 50_000)+`{"id": 2}]`)

	said := s.run(0, "preview s.json --node load --save-test a.test.json")
	require.Contains(t, said, "No part of the file of read could be copied, so its options are not tested.")
	require.Contains(t, said, "None of the first rows gets as far as load")
	s.run(0, "test a.test.json")
}

func TestTextsThatLookAlikeAreSpelledOut(t *testing.T) {
	s := newTestShell(t, "", []string{tableSource, tableTarget}, "read > load")
	s.writeAll(map[string]string{"in.csv": "id,name\n1,\u00eb\n", "want.csv": "id,name\n1,e\u0308\n"})
	require.Contains(t, s.test(1, inAndWant), `"\u00eb" (expected "e\u0308")`)
}
