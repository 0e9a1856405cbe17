package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

func called(f *scripttest.Folder, name, document string) {
	f.Write(name, string(f.Parse(document).JSON()))
}

func TestOneTemplateLoadsFortyTablesWithTheirOwnMappings(t *testing.T) {
	f := scripttest.New(t)
	called(f, "template.json", scriptOf("",
		[]string{read("read", "none"), node("map", "mapper", ""), load("load", "none", `"create": true`)}, "read > map", "map > load"))
	tables, fields := "tbl\n", "tbl,name,expr\n"
	for i := range 40 {
		f.Write(fmt.Sprintf("t%d.csv", i), "n\n1\n2\n")
		tables += fmt.Sprintf("t%d\n", i)
		fields += fmt.Sprintf("t%d,c%[1]d,n * %[1]d\nt%[1]d,plain,n\n", i)
	}

	f.Write("tables.csv", tables)
	f.Write("fields.csv", fields)
	result := f.MustRun(scriptOf("", []string{read("tables", "tables.csv"), read("fields", "fields.csv"),
		node("each", "script.run", `"script": "template.json", "items_key": "tbl", "inject": [
		{"node": "read", "property": "path", "value": "tbl || '.csv'"}, {"node": "load", "property": "table", "value": "tbl"},
			{"node": "map", "property": "columns"}]`)},
		"tables > each", "fields > each.items"))
	require.Equal(t, "40", result.Variable("each.call_count"))
	require.EqualValues(t, 80, result.Loaded)
	require.Equal(t, "117 3", f.Exec("select sum(c39) || ' ' || sum(plain) from t39"))
}

func TestInjectedDataIsNeverAReference(t *testing.T) {
	t.Setenv("SOMETHING", "leaked")
	f := scripttest.New(t)
	called(f, "say.json", scriptOf("", []string{say("tell", "")}))
	f.Write("in.csv", "text\n${env:SOMETHING}\n")
	result := f.MustRun(scriptOf("", []string{read("read", "in.csv"),
		node("each", "script.run", `"script": "say.json", "inject": [{"node": "tell", "property": "message", "value": "text"}]`)},
		"read > each"))
	require.Contains(t, result.Log, "each/tell: [${env:SOMETHING}] ${env:SOMETHING}\n")
}

func TestTheFirstCallThatFailsEndsTheLoopAndIsNamed(t *testing.T) {
	f := scripttest.New(t)
	f.Exec("create table t (n integer check (n <> 2))")
	called(f, "add.json", scriptOf(`"variables": [{"name": "n", "type": "integer"}]`, []string{sql("add", "insert into t values (${n})")}))
	f.Write("in.csv", "n\n1\n2\n3\n")
	loop := []string{read("read", "in.csv"), node("each", "script.run", `"script": "add.json", "variables": [{"name": "n", "value": "n"}]`)}

	require.Contains(t, f.Run(scriptOf(`"transaction": "script"`, loop, "read > each")).Error.Message, "in.csv line 3")
	require.Equal(t, "0", f.Exec("select count(*) from t"), "the calls share the caller's transaction")
	require.Equal(t, "1", f.Run(scriptOf("", loop, "read > each")).Variable("each.call_count"))
	require.Equal(t, "1", f.Exec("select count(*) from t"))
}

func TestNestingHasALimit(t *testing.T) {
	f := scripttest.New(t)
	forever := scriptOf("", []string{mark("step"), node("again", "script.run", `"script": "self.json", "max_depth": 3`)})
	called(f, "self.json", forever)
	result := f.Run(forever)
	require.Equal(t, "nesting_too_deep", result.FailureType())
	require.Len(t, strings.Fields(marks(result.Log)), 4)
}
