package engine_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

func TestWhichStagesRun(t *testing.T) {
	fail := node("x", "fail", "")
	branch := func(condition string) string { return node("x", "if", `"condition": "`+condition+`"`) }
	for name, c := range map[string]struct {
		first  string
		links  []string
		ran    string
		status runreport.Status
	}{
		"ties follow the saved order": {mark("x"), nil, "x a b c", runreport.Succeeded},
		"links outrank it":            {mark("x"), []string{"c.success > a"}, "x b c a", runreport.Succeeded},
		"success skips the failure link": {
			mark("x"), []string{"x.success > a", "x.failure > b", "x.always > c"}, "x a c", runreport.Succeeded,
		},
		"failure fires failure and always": {fail, []string{"x.success > a", "x.failure > b", "x.always > c"}, "b c", runreport.Failed},
		"no other stage starts after it":   {fail, []string{"x.failure > b"}, "b", runreport.Failed},
		"a handler fires its own links":    {fail, []string{"x.failure > b", "b.success > c"}, "b c", runreport.Failed},
		"a link recovers":                  {fail, []string{"x.failure ~> b", "x.success > c"}, "a b", runreport.Succeeded},
		"true": {
			branch("1 < 2"), []string{"x.true > a", "x.false > b", "b.success > c"}, "a", runreport.Succeeded,
		},
		"NULL is false": {branch("1 < NULL"), []string{"x.true > a", "x.false > b"}, "b c", runreport.Succeeded},
		"branches join on one fired link": {
			branch("true"), []string{"x.true > a", "x.false > b", "a.success > c", "b.success > c"}, "a c", runreport.Succeeded,
		},
		"disabling skips what is after it": {
			with(`"execution": "disabled"`, mark("x")), []string{"x.always > a", "a.success > b"}, "c", runreport.Succeeded,
		},
		"a loop of links is refused whole":  {mark("x"), []string{"a.success > b", "b.success > a"}, "", runreport.Failed},
		"execute only still runs":           {with(`"execution": "execute_only"`, mark("x")), nil, "x a b c", runreport.Succeeded},
		"recovering needs a failure link":   {mark("x"), []string{"x.success ~> a"}, "", runreport.Failed},
		"a link to nowhere is refused, too": {mark("x"), []string{"x.success > nobody"}, "", runreport.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			result := scripttest.New(t).Run(scriptOf("", []string{c.first, mark("a"), mark("b"), mark("c")}, c.links...))
			require.Equal(t, c.ran, marks(result.Log))
			require.Equal(t, c.status, result.Status)
		})
	}
}

func TestErrorDataIsDeliveredAfterAFailureAndHeldRowsAreNot(t *testing.T) {
	f := scripttest.New(t)
	f.Exec("create table t (n integer)")
	f.Write("in.csv", "n\n1\nx\n")
	result := f.Run(
		scriptOf("", []string{read("read", "in.csv"), load("load", "t", ""), write("bad", "bad.jsonl"), write("copy", "copy.csv")},
			"read > load", "load.errors > bad", "read >> copy"))
	require.Equal(t, "too_many_errors", result.FailureType())
	require.Contains(t, f.Read("bad.jsonl"), `"line":3`)
	require.NoFileExists(t, f.Path("copy.csv"))
	require.Equal(t, "0", f.Exec("select count(*) from t"))
	require.Equal(t, runreport.Skipped, result.Nodes["copy"].Status)
}

func TestTheErrorPolicy(t *testing.T) {
	for policy, want := range map[string]struct {
		status       runreport.Status
		loaded, kept int
	}{
		`"max_errors": 2`:                          {runreport.Succeeded, 2, 2},
		`"max_errors": 1`:                          {runreport.Failed, 0, 2},
		`"max_errors": -1`:                         {runreport.Succeeded, 2, 2},
		`"max_errors": 1, "over_limit": "proceed"`: {runreport.Succeeded, 2, 2},
		`"max_errors": 9, "on_error": "discard"`:   {runreport.Succeeded, 2, 0},
		`"max_errors": 1, "on_error": "discard"`:   {runreport.Failed, 0, 0},
		`"max_errors": 9, "on_error": "stop"`:      {runreport.Failed, 0, 1},
	} {
		t.Run(policy, func(t *testing.T) {
			f := scripttest.New(t)
			f.Exec("create table t (n integer primary key)")
			result := f.Load("n\n1\nx\n2\n1\n", policy) // the reader rejects one, and the server another
			require.Equal(t, want.status, result.Status)
			require.EqualValues(t, want.loaded, result.Loaded)
			require.Equal(t, result.Variable("load.insert_count"), f.Exec("select count(*) from t"))
			require.Len(t, result.Rejects, want.kept)
		})
	}
}

func TestAScriptWideTransactionUndoesEarlierStages(t *testing.T) {
	for setting, kept := range map[string]string{script.PerStage: "3", script.WholeScript: "1"} {
		f := scripttest.New(t)
		f.Exec("create table t (n integer)")
		f.Write("in.csv", "n\n1\n2\n")
		result := f.Run(scriptOf(`"transaction": "`+setting+`"`,
			[]string{read("read", "in.csv"), load("load", "t", ""), write("out", "out.csv"), node("stop", "fail", ""),
				sql("note", "insert into t values (-1)")},
			"read > load", "read > out", "load.success > stop", "stop.failure > note"))
		require.Equal(t, "fail_reached", result.FailureType())
		require.Equal(t, kept, f.Exec("select count(*) from t"), "the handler commits either way")
		if setting == script.WholeScript {
			require.NoFileExists(t, f.Path("out.csv"))
			require.EqualValues(t, 4, result.RolledBack)
			require.Equal(t, "0", result.Variable("load.insert_count"))
		} else {
			require.FileExists(t, f.Path("out.csv"))
		}
	}
}

func TestALaterStageSeesWhatTheScriptsTransactionHasWritten(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "n\n1\n2\n")
	f.MustRun(scriptOf(`"transaction": "script"`, []string{
		read("a", "in.csv"), write("b", "middle.csv"), read("c", "middle.csv"), load("d", "t", `"create": true`),
		node("e", "table.read", `"connection": "db", "table": "t"`), write("f", "out.csv"),
	}, "a > b", "b.success > c", "c > d", "d.success > e", "e > f"))
	require.Equal(t, "n\n1\n2\n", f.Read("out.csv"))
}

func TestABreakpointSeesEarlierVariablesAndCanCancel(t *testing.T) {
	f := scripttest.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var run *engine.Run
	var seen []string
	run = f.Engine().NewRun(f.Parse(scriptOf("", []string{sql("a", "select 7"), sql("b", "create table t (n)")})), engine.RunOptions{
		BeforeStage: func(_ context.Context, nodes []string) {
			seen = append(seen, nodes[0]+"="+run.Snapshot().Nodes["a"].Variables["result"].Text)
			if nodes[0] == "b" {
				cancel()
			}
		},
	})
	require.Equal(t, runreport.Cancelled, run.Execute(ctx).Status)
	require.Equal(t, []string{"a=", "b=7"}, seen)
	require.Equal(t, "0", f.Exec("select count(*) from sqlite_schema"))
}

func TestEverySourceIsReadBeforeATargetEmptiesItsTable(t *testing.T) {
	f := scripttest.New(t)
	f.Exec("create table t (n integer); insert into t values (7)")
	f.Write("in.csv", "n\n1\n")
	f.MustRun(scriptOf("", []string{
		read("new", "in.csv"), load("load", "t", `"mode": "replace"`), node("old", "table.read", `"connection": "db", "table": "t"`),
		node("both", "union", ""), load("all", "history", `"create": true`),
	}, "new > load", "new > both", "old > both", "both > all"))
	require.Equal(t, "1 7", f.Rows("select n from history order by 1"))
}

func TestRowsHeldByAStageThatFailedAreLeftOutOfAUnion(t *testing.T) {
	f := scripttest.New(t)
	f.Write("a.csv", "n\n1\n")
	f.Write("b.csv", "n\n2\n")
	result := f.MustRun(scriptOf("", []string{
		read("a", "a.csv"), load("load", "t", `"create": true, "post_sql": "select broken"`), mark("sorry"), read("b", "b.csv"),
		node("both", "union", ""), write("out", "out.csv"),
	}, "a > load", "load.failure ~> sorry", "a >> both", "b >> both", "both > out"))
	require.Equal(t, "n\n2\n", f.Read("out.csv"))
	require.EqualValues(t, 1, result.Unattempted)
}

func TestAWatermarkStaysWhenItsHeldRowsDidNotLoad(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table src (n integer); insert into src values (1)")
	document := scriptOf("", []string{node("new", "table.read", `"connection": "db", "table": "src", "watermark": "n"`),
		load("load", "t", ""), mark("sorry")}, "new >> load", "load.failure ~> sorry")
	require.Nil(t, f.Record(document).Error)
	f.Exec("create table t (n integer)")
	require.EqualValues(t, 1, f.Record(document).Loaded)
}
