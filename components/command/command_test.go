//go:build unix

package command_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

// shell is the node "run", which gives some lines to sh.
func shell(lines string, more ...string) string {
	program := `"program": "sh", "arguments": ["-c", ` + string(script.Plain(lines)) + `]`
	return node("run", "command", strings.Join(append(more, program), ", "))
}

var scriptOf, node = scripttest.Script, scripttest.Node

func alone(node string) string { return scriptOf("", []string{node}) }

func TestEachArgumentArrivesAsItIs(t *testing.T) {
	f := scripttest.New(t)
	f.Variables["v"] = `a, b; touch made $(touch made) "c" * ${today}`
	result := f.MustRun(scriptOf(`"variables": [{"name": "v"}, {"name": "none"}]`, []string{
		node("run", "command", `"program": "printf", "arguments": ["<%s>", "${v}", "", "${none}", 7, {"expr": "1 + 1"}]`),
	}))
	require.Equal(t, "<"+f.Variables["v"]+"><><><7><2>", result.Variable("run.output"))
	require.Equal(t, "0", result.Variable("run.exit_code"))
	require.NoFileExists(t, f.Path("made"))
}

func TestAnInjectedArgumentIsData(t *testing.T) {
	f := scripttest.New(t)
	f.Write("called.json", string(f.Parse(alone(node("run", "command", `"program": "touch"`))).JSON()))
	f.MustRun(alone(node("call", "script.run", `"script": "called.json",
		"inject": [{"node": "run", "property": "arguments", "value": "'[\"a, $' || '{today}\"]'"}]`)))
	require.FileExists(t, f.Path("a, ${today}"))
}

func TestPathsStartFromTheScriptsFolder(t *testing.T) {
	f := scripttest.New(t)
	require.NoError(t, os.Mkdir(f.Path("sub"), 0o700))
	require.NoError(t, os.WriteFile(f.Path("make.sh"), []byte("#!/bin/sh\ncat > \"$NAME\"\n"), 0o700))
	const program = `"program": "./make.sh", "environment": [{"name": "NAME", "value": "made"}]`
	f.MustRun(alone(node("run", "command", program)))
	f.MustRun(alone(node("run", "command", program+`, "directory": "sub"`)))
	require.FileExists(t, f.Path("made"))
	require.FileExists(t, f.Path("sub/made"))
}

func TestACommandThatCannotStartIsExplained(t *testing.T) {
	f := scripttest.New(t)
	f.Write("plain.sh", "echo")
	require.NoError(t, os.WriteFile(f.Path("headless.sh"), []byte("echo"), 0o700))
	for properties, text := range map[string]string{
		`"program": "no-such-program"`:                        "is not on the PATH; install it",
		`"program": "plain.sh"`:                               "write ./plain.sh",
		`"program": "./plain.sh"`:                             "make it executable",
		`"program": "./headless.sh"`:                          "first line names an interpreter",
		`"program": "./nothing"`:                              "there is no file",
		`"program": "ls -l"`:                                  "list the rest in arguments",
		`"program": "ls", "directory": "nowhere"`:             "there is no folder",
		`"program": "ls", "arguments": "-l -a"`:               "must be a list",
		`"program": "ls", "arguments": ["\u0000"]`:            "holds a NUL",
		`"program": "ls", "exit_codes": "0, one"`:             `"one" is not a whole number`,
		`"program": "ls", "environment": [{"name": "A=b"}]`:   "a name cannot hold =",
		`"program": "ls", "arguments": ["${today}", "${no}"]`: "${no} is not declared",
	} {
		result := f.Run(alone(node("run", "command", properties)))
		require.NotNil(t, result.Error, properties)
		require.Contains(t, result.Error.Message, text)
	}
}

func TestAFailureSetsTheVariablesAndIsNotTriedAgain(t *testing.T) {
	f := scripttest.New(t)
	const lines = "echo ran >> runs; echo out; echo it broke >&2; exit 3"
	tell := node("tell", "log", `"message": "${run.exit_code}|${run.output}|${run.error_output}"`)
	result := f.Run(scriptOf(`"retries": 3`, []string{shell(lines), tell}, "run.failure > tell"))
	require.Equal(t, "command_failed", result.FailureType())
	require.Contains(t, result.Error.Message, "sh ended with the exit code 3, which is not among exit_codes. It said: it broke")
	require.Contains(t, result.Log, "tell: 3|out|it broke\n")
	require.Equal(t, "ran\n", f.Read("runs"))

	require.Equal(t, "3", f.MustRun(alone(shell(lines, `"exit_codes": [0, 3]`))).Variable("run.exit_code"))

	result = f.Run(alone(shell("kill -9 $$")))
	require.Contains(t, result.Error.Message, "was ended by a signal: killed")
	require.Equal(t, "NULL", result.Variable("run.exit_code"))
}

func TestOutputIsBoundedAndSaysThatItIsCut(t *testing.T) {
	result := scripttest.New(t).MustRun(alone(shell(`seq 100000; seq 100000 >&2; printf '\377\0end' >&2`)))
	output, errorOutput := result.Variable("run.output"), result.Variable("run.error_output")
	require.Regexp(t, `(?s)^1\n2\n.*\n\[cut from 588,895 bytes\]$`, output)
	require.Regexp(t, `(?s)^\[cut from 588,900 bytes\]\n.*\n100000\n\x{FFFD}\x{FFFD}end$`, errorOutput)
	require.InDelta(t, 64<<10, len(output), 40)
	require.InDelta(t, 64<<10, len(errorOutput), 40)
}

func TestSecretsReachTheProgramAndNothingElse(t *testing.T) {
	t.Setenv("UNREAD_TOKEN", "inherited-97531")
	f := scripttest.New(t).WithProject()
	f.Variables["password"] = "given-97531"
	const lines = `echo $GIVEN > got; echo $GIVEN $UNREAD_TOKEN; yes $GIVEN | head -n 30000 >&2; exit 1`
	command := shell(lines, `"environment": [{"name": "GIVEN", "value": "${password}"}]`)
	result := f.Record(scriptOf(`"variables": [{"name": "password"}]`, []string{command}))

	require.Equal(t, "given-97531\n", f.Read("got"))
	require.Equal(t, "****** ******", result.Variable("run.output"))
	_, afterNote, _ := strings.Cut(result.Variable("run.error_output"), "\n")
	require.Empty(t, strings.Trim(afterNote, "*\n"), "not even the piece of one at the cut")
	require.NotContains(t, result.Log, "97531")
}

func TestOutputIsLoadedAsItWasWrittenAndNeverKeptWithASecret(t *testing.T) {
	t.Setenv("CACHE_KEY", "production")
	f := scripttest.New(t).WithProject()
	load := node("load", "sql", `"connection": "db", "sql": "create table t as select ${run.output} a"`)
	result := f.Record(scriptOf("", []string{shell("echo $CACHE_KEY-eu"), load, node("stop", "fail", "")},
		"run.success > load", "load.success > stop"))

	require.Equal(t, "production-eu", f.Rows("select a from t"))
	require.Equal(t, "******-eu", result.Variable("run.output"))
	require.NoError(t, f.Workspace.Project.Checkpoint())
	require.NotContains(t, f.Read(scripttest.ProjectName), "production")
}

func TestThePasswordOfAnUnusedConnectionIsMasked(t *testing.T) {
	t.Setenv("SHOP", "shop-97531")
	f := scripttest.New(t)
	f.Connections["shop"] = "http://:${env:SHOP}@127.0.0.1/v1"
	result := f.Run(alone(shell("echo $SHOP; echo no login for $SHOP >&2; exit 1")))
	require.Contains(t, result.Error.Message, "no login for ******")
	require.Equal(t, "******", result.Variable("run.output"))
}

func TestTheCutOfTheOutputLeavesNoPieceOfASecret(t *testing.T) {
	t.Setenv("UNREAD_TOKEN", "inherited-97531")
	output := scripttest.New(t).MustRun(alone(shell("yes | head -c 65530; echo $UNREAD_TOKEN"))).Variable("run.output")
	require.Equal(t, "[cut from 65,546 bytes]", strings.TrimLeft(output, "y\n"))
}

func TestASettingThatOnlyLooksSecretIsNotMasked(t *testing.T) {
	f := scripttest.New(t)
	t.Setenv("OLDPWD", f.Dir)
	t.Setenv("TOKENIZERS_PARALLELISM", "false")
	require.Equal(t, f.Dir+" false", f.MustRun(alone(shell("echo "+f.Dir+" false"))).Variable("run.output"))
}

func TestOutputThatBecomesASecretIsNotKept(t *testing.T) {
	f := scripttest.New(t).WithProject()
	fetch := strings.Replace(shell("echo fresh-$((97530 + 1))"), "{", `{"assign": {"output": "token"}, `, 1)
	result := f.Record(scriptOf(`"variables": [{"name": "token"}]`, []string{fetch, node("stop", "fail", "")}, "run.success > stop"))
	require.Equal(t, "******", result.Variable("run.output"))

	require.NoError(t, f.Workspace.Project.Checkpoint())
	require.NotContains(t, f.Read(scripttest.ProjectName), "fresh-97531")
}

// withChildren starts children that ignore SIGTERM, also outside its process group and its session. Each holds the pipe "alive" open.
const withChildren = `mkfifo alive; exec 3> alive; trap '' TERM
	sleep 600 >/dev/null 2>&1 &
	if [ -d /proc/self ]; then setsid sleep 600 >/dev/null 2>&1 & timeout 600 sleep 600 >/dev/null 2>&1 & fi
	trap - TERM; echo started; touch started; wait`

// awaitFile gives up after a minute, and leaves it to the test to fail.
func awaitFile(path string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return
		}
	}
}

// watchChildren returns a function that fails unless all the processes of withChildren end.
func watchChildren(t *testing.T, f *scripttest.Folder) (requireEnded func()) {
	ended := make(chan error, 1)
	go func() {
		awaitFile(f.Path("alive"))
		_, err := os.ReadFile(f.Path("alive")) // it returns once nobody holds the pipe
		ended <- err
	}()
	return func() {
		select {
		case err := <-ended:
			require.NoError(t, err)
		case <-time.After(time.Minute):
			t.Fatal("a child is still running")
		}
	}
}

func TestCancelEndsTheChildren(t *testing.T) {
	t.Parallel()
	f := scripttest.New(t)
	requireEnded := watchChildren(t, f)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		awaitFile(f.Path("started"))
		cancel()
	}()

	report := f.Engine().NewRun(f.Parse(alone(shell(withChildren))), engine.RunOptions{}).Execute(ctx)
	require.Equal(t, runreport.Cancelled, report.Status)
	requireEnded()
}

func TestTheTimeLimitEndsAProgramThatIgnoresTheRequest(t *testing.T) {
	t.Parallel()
	f := scripttest.New(t)
	requireEnded := watchChildren(t, f)
	result := f.Run(alone(shell(strings.Replace(withChildren, "trap - TERM;", "", 1), `"timeout": 1`)))
	require.Equal(t, "command_timed_out", result.FailureType())
	require.Equal(t, "started", result.Variable("run.output"))
	requireEnded()
}

func TestAChildThatKeepsThePipesOpenDoesNotHoldTheRunUp(t *testing.T) {
	t.Parallel()
	f := scripttest.New(t)
	f.Write("stay", "") // the child ends when the test's folder is removed
	result := f.MustRun(alone(shell("(while [ -e stay ]; do sleep 0.1; done) & echo done")))
	require.Equal(t, "done", result.Variable("run.output"))
}

func TestOnlyARunRunsIt(t *testing.T) {
	f := scripttest.New(t)
	document := scriptOf("", []string{
		shell("echo id > made.csv"), node("read", "file.read", `"path": "made.csv"`), node("write", "file.write", `"path": "out.csv"`),
	}, "run.success > read", "read > write")

	result := f.Rehearse(document)
	require.Nil(t, result.Error)
	require.Contains(t, result.Log, `run: would run sh -c "echo id > made.csv"`)
	require.Contains(t, strings.Join(result.Rehearsal.Unchecked, "\n"), "need what a command may make")

	f.Engine().Describe(t.Context(), f.Parse(document), true)
	for _, id := range []string{"run", "read"} {
		_, err := f.Engine().Preview(t.Context(), f.Parse(document), id, engine.PreviewOptions{})
		require.Error(t, err)
	}
	require.NoFileExists(t, f.Path("made.csv"))

	f.MustRun(document)
	require.FileExists(t, f.Path("out.csv"))
}

func TestAReplayRunsNoCommand(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Write("in.csv", "id\n1\nmany\n")
	f.Write("called.json", string(f.Parse(alone(shell("echo ran >> runs"))).JSON()))
	loading := []string{
		node("read", "file.read", `"path": "in.csv", "columns": [{"name": "id", "type": "integer"}]`),
		node("load", "table.write", `"connection": "db", "table": "t", "create": true, "max_errors": 1`),
	}

	first := f.Record(scriptOf("", append(loading, shell("echo ran >> runs")), "read > load", "load.success > run"))
	f.Fix(first, "many", "id", "2")
	require.EqualValues(t, 1, f.Replay(first).Loaded)
	require.Equal(t, "ran\n", f.Read("runs"))

	looping := scriptOf("", append(loading, node("each", "script.run", `"script": "called.json"`)), "read > load", "read >> each")
	second := f.Record(looping)
	f.Fix(second, "many", "id", "2")
	require.Equal(t, "not_replayable", f.Replay(second).FailureType())
	require.Equal(t, "ran\nran\n", f.Read("runs"))
}

func TestResumeRepeatsNoFinishedCommand(t *testing.T) {
	nodes := []string{
		shell("echo ran >> runs; echo 41"),
		node("late", "sql", `"connection": "db", "sql": "insert into later values (${run.output} + ${run.exit_code} + 1)"`),
	}
	for _, settings := range []string{"", `"transaction": "script"`} {
		f := scripttest.New(t).WithProject()
		first := f.Record(scriptOf(settings, nodes, "run.success > late"))
		require.NotNil(t, first.Error)

		f.Exec("create table later (n)")
		require.Nil(t, f.Resume(first, jobs.Resumption{}).Error)
		require.Equal(t, "ran\n", f.Read("runs"), settings)
		require.Equal(t, "42", f.Exec("select n from later"), settings)
	}
}

func TestResumeRunsAFailedCommandAgain(t *testing.T) {
	f := scripttest.New(t).WithProject()
	first := f.Record(alone(shell("echo ran >> runs; test -e ready")))
	f.Write("ready", "")
	require.Nil(t, f.Resume(first, jobs.Resumption{}).Error)
	require.Equal(t, "ran\nran\n", f.Read("runs"))
}

func TestRowsThatAFailedCommandWasToUseAreNotSkippedByTheWatermark(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer primary key); insert into t values (1)")
	document := scriptOf(`"name": "Export"`, []string{
		node("read", "table.read", `"connection": "db", "table": "t", "watermark": "id"`),
		node("write", "file.write", `"path": "new.csv"`), shell("test -e ready && cat new.csv"),
	}, "read > write", "write.success > run")
	require.Equal(t, "command_failed", f.Record(document).FailureType())

	f.Write("ready", "")
	f.Exec("insert into t values (2)")
	result := f.Record(document)
	require.Nil(t, result.Error)
	require.Equal(t, "id\n1\n2", result.Variable("run.output"))
}
