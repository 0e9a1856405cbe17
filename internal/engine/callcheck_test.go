package engine_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

func calling(properties string) string {
	return scriptOf("", []string{mark("before"), node("call", "script.run", properties)})
}

func TestValidationLooksAtCalledScripts(t *testing.T) {
	f := withInputs(t)
	called(f, "broken.json", scriptOf("", []string{node("n", "nothing", "")}))
	require.NoError(t, os.Mkdir(f.Path("sub"), 0o700))
	called(f, "sub/middle.json", calling(`"script": "../broken.json"`))
	called(f, "needs.json", scriptOf(`"variables": [{"name": "n", "type": "integer", "required": true}]`, []string{mark("m")}))
	called(f, "copy.json", copying("in.csv", "out.csv"))
	for _, test := range []struct{ properties, want string }{
		{`"script": "missing.json"`, "call: script: "},
		{`"script": "Missing"`, `the project has no script "Missing"`},
		{
			`"script": "sub/middle.json"`,
			`call: script: in sub/middle.json: call: script: in ../broken.json: n: there is no component of the type "nothing"`,
		},
		{`"script": "needs.json"`, "needs.json requires ${n}"},
		{
			`"script": "needs.json", "variables": [{"name": "m", "value": "1"}]`,
			`call: variables, item 1: needs.json declares no variable "m"`,
		},
		{`"script": "needs.json", "variables": [{"name": "n", "value": "'x'"}]`, "${n} is of type integer"},
		{
			`"script": "copy.json", "inject": [{"node": "z", "property": "path", "value": "'a'"}]`,
			`call: inject, item 1: cannot set z.path in copy.json`,
		},
		{
			`"script": "copy.json", "inject": [{"node": "w", "property": "format", "value": "'doc'"}]`,
			`in copy.json: w: format: "doc" is not one of`,
		},
		{
			`"script": "copy.json", "inject": [{"node": "w", "property": "path", "value": "'in.csv'"}]`,
			"node \"call/w\" would replace in.csv, which node \"call/r\" reads",
		},
	} {
		requireRefused(t, f, calling(test.properties), test.want)
		require.Empty(t, marks(f.Run(calling(test.properties)).Log))
	}

	twice := scriptOf("", []string{node("a", "script.run", `"script": "copy.json"`), node("b", "script.run", `"script": "copy.json"`)})
	requireRefused(t, f, twice, "b: script: in copy.json: w: path: node \"a/w\" also writes out.csv")
}

func TestWhatOnlyTheRunKnowsIsNotHeldAgainstACall(t *testing.T) {
	f := withInputs(t)
	called(f, "template.json", scriptOf("", []string{node("r", "file.read", ""),
		node("m", "mapper", `"columns": [{"name": "n", "expr": "id"}]`), node("w", "file.write", "")}, "r > m", "m > w"))
	loop := scriptOf("", []string{read("ids", "in.csv"), node("each", "script.run", `"script": "template.json", "inject": [
		{"node": "r", "property": "path", "value": "'in/a.csv'"}, {"node": "w", "property": "path", "value": "id || '.csv'"}]`)},
		"ids > each")
	require.Empty(t, f.Engine().Describe(t.Context(), f.Parse(loop), true).Problems)
	require.EqualValues(t, 2, f.MustRun(loop).Loaded)

	called(f, "real.json", scriptOf("", []string{mark("m")}))
	const settings = `"variables": [{"name": "which", "default": "none"}]`
	call := node("call", "script.run", `"script": "${which}.json"`)
	requireRefused(t, f, scriptOf(settings, []string{call}), "none.json")
	chosen := scriptOf(settings, []string{node("set", "variables.set", `"variables": [{"name": "which", "value": "'real'"}]`), call})
	requireValid(t, f, chosen)
	require.Equal(t, "call/m", marks(f.MustRun(chosen).Log))
}

func TestDescribeLooksAtTheColumnsOfACalledScript(t *testing.T) {
	f := withInputs(t)
	called(f, "map.json", scriptOf("", []string{read("r", "in.csv"), node("m", "mapper", `"columns": [{"name": "n", "expr": "qty"}]`),
		write("w", "out.csv")}, "r > m", "m > w"))
	problems := f.Engine().Describe(t.Context(), f.Parse(calling(`"script": "map.json"`)), false).Problems
	require.Len(t, problems, 1)
	require.False(t, problems[0].Warning)
	require.Contains(t, problems[0].String(), "call: script: in map.json: m: columns, item 1:")
}

func TestAScriptThatAnEarlierStageWritesIsCalledAsItIsThen(t *testing.T) {
	f := withInputs(t)
	f.Write("line.txt", `{"format": 1, "nodes": [{"id": "fresh", "type": "log", "properties": {"message": "ran"}}]}`+"\n")
	document := func(path string) string {
		return scriptOf(`"variables": [{"name": "name"}]`, []string{
			node("set", "variables.set", `"variables": [{"name": "name", "value": "'made'"}]`),
			node("r", "file.read", `"path": "line.txt", "format": "jsonl"`),
			node("w", "file.write", `"format": "jsonl", "path": "`+path+`"`),
			node("call", "script.run", `"script": "made.json"`),
		}, "r > w")
	}
	requireValid(t, f, document("made.json"))
	requireRefused(t, f, document("${name}.jsonl"), "made.json")
	faults, warnings := problemsOf(f, document("${name}.json"))
	require.Empty(t, faults)
	require.Contains(t, warnings, "an earlier stage may yet write it")

	called(f, "made.json", scriptOf("", []string{mark("stale")}))
	require.Equal(t, "call/fresh", marks(f.Record(document("${name}.json")).Log))
}

func TestRecursionIsCheckedOnce(t *testing.T) {
	f := scripttest.New(t)
	again := node("again", "script.run", `"script": "self.json", "variables": [{"name": "n", "value": "${n} + 1"}]`)
	const settings = `"variables": [{"name": "n", "type": "integer", "default": "1"}]`
	called(f, "self.json", scriptOf(settings, []string{node("if", "if", `"condition": "${n} < 3"`), again}, "if.true > again"))
	requireValid(t, f, calling(`"script": "self.json"`))

	called(f, "self.json", scriptOf(settings, []string{again}))
	_, warnings := problemsOf(f, calling(`"script": "self.json"`))
	require.Contains(t, warnings, "self.json calls itself with nothing to end that")
}

func TestAResumedRunIsCheckedWithItsScriptsAsTheyRan(t *testing.T) {
	f := withInputs(t)
	called(f, "add.json", scriptOf("", []string{sql("add", "insert into t values (1)")}))
	failed := f.Record(calling(`"script": "add.json"`))
	require.Equal(t, runreport.Failed, failed.Status)
	f.Exec("create table t (id integer)")
	require.NoError(t, os.Remove(f.Path("add.json")))
	require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
	require.Equal(t, "1", f.Exec("select count(*) from t"))
}

func TestACallSetsTodayAndBizdateFollows(t *testing.T) {
	f := scripttest.New(t)
	called(f, "inner.json", scriptOf("", []string{say("say", "${today} ${bizdate}")}))
	called(f, "outer.json", scriptOf("", []string{node("call", "script.run", `"script": "inner.json"`)}))
	f.Variables["today"] = "2026-01-10"
	f.Variables["bizdate"] = "20250101"
	for variables, want := range map[string]string{
		``: "2026-01-10 20250101",
		`{"name": "today", "value": "'2024-03-01'"}`:                                             "2024-03-01 20240229",
		`{"name": "today", "value": "${today} - 9"}`:                                             "2026-01-01 20251231",
		`{"name": "today", "value": "'2024-03-01'"}, {"name": "bizdate", "value": "'20240101'"}`: "2024-03-01 20240101",
	} {
		result := f.MustRun(calling(`"script": "outer.json", "variables": [` + variables + `]`))
		require.Contains(t, result.Log, "call/call/say: "+want+"\n")
		require.Equal(t, "2026-01-10", result.Variable("today"))
	}

	requireRefused(t, f, calling(`"script": "outer.json", "variables": [{"name": "today", "value": "'soon'"}]`), "${today} is of type date")
	require.Contains(t, f.Run(calling(`"script": "outer.json", "variables": [{"name": "today", "value": "NULL"}]`)).Error.Message,
		"is NULL")
}
