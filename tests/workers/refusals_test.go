package workers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/worker"
)

func TestAWorkerThatCannotMakeACallSaysWhyAndAnotherCanGoOn(t *testing.T) {
	cases := map[string]func(site, *worker.Worker){
		"the worker w1 is Stevedore 0.0.9, and the run is": func(_ site, w *worker.Worker) { w.Version = "0.0.9" },
		`the worker w1 has no connection "db"`:             func(_ site, w *worker.Worker) { delete(w.Setup.Connections, "db") },
		"start the worker with --same-as-run db":           func(s site, w *worker.Worker) { w.Setup.Connections["db"] = testpg.URL(s.t) },
		"the worker w1 does not find the run's files":      func(s site, w *worker.Worker) { w.Limits.Folder = s.t.TempDir() },
		"the worker has no folder for files": func(s site, w *worker.Worker) {
			w.Setup.Connections["pool"] += "&store=" + s.Path(".stevedore-work")
			w.Limits.Folder = ""
		},
	}

	for message, change := range cases {
		t.Run(message, func(t *testing.T) {
			s := newSite(t)
			s.loadsParts(3)
			stop := s.startWorker(func(w *worker.Worker) { change(s, w) })
			first := s.Record(loop())
			require.NotNil(t, first.Error)
			require.Contains(t, first.Error.Message, message)
			require.Equal(t, "0", s.Exec("select count(*) from t"))

			stop()
			s.startWorker(nil)
			require.Nil(t, s.Resume(first, jobs.Resumption{}).Error)
			s.requireEachPartOnce(*first.Run, 3)
		})
	}
}

func TestAWorkerRefusesWhatItDoesNotAllowOrCannotMakeSafe(t *testing.T) {
	s := newSite(t)
	s.loadsParts(1)
	outside := filepath.Join(t.TempDir(), "outside.csv")
	require.NoError(t, os.WriteFile(outside, []byte("n\n1\n"), 0o600))
	require.NoError(t, os.Symlink(filepath.Dir(outside), s.Path("link")))
	s.startWorker(nil)

	const isOutside = "is outside the worker's folder"
	cases := []struct {
		message string
		nodes   []string
	}{
		{isOutside, []string{read("read", outside), load()}},
		{isOutside, []string{read("read", "link/outside.csv"), load()}},
		{isOutside, []string{read("read", "../*/*.csv"), load()}},
		{isOutside, []string{read("read", "in/part0.csv"), node("load", "file.write", `"path": "link/${name}.csv"`)}},
		{isOutside, []string{node("load", "files.copy", `"path": "in/part0.csv", "to": "link/"`)}},
		{isOutside, []string{node("load", "files.delete", `"path": "link/outside.csv"`)}},
		{"start it with --allow-commands", []string{node("load", "command", `"program": "true"`)}},
		{"start it with --allow-env HOME", []string{sql("load", "insert into t values (length(${env:HOME}))")}},
		{"commits batch by batch", []string{read("read", "in/part0.csv"),
			node("load", "parallel.load", `"connection": "db", "table": "t"`)}},
		{"cannot wait for a decision", []string{read("read", "in/part0.csv"), load(`"over_limit": "ask"`)}},
	}

	for _, c := range cases {
		if len(c.nodes) == 2 {
			s.calls(c.nodes, "read > load")
		} else {
			s.calls(c.nodes)
		}

		result := s.Record(loop())
		require.NotNil(t, result.Error, c.nodes)
		require.Contains(t, result.Error.Message, c.message)
	}

	require.Equal(t, "0", s.Exec("select count(*) from t"))
	entries, err := os.ReadDir(filepath.Dir(outside))
	require.NoError(t, err)
	require.Len(t, entries, 1)
}

func TestAWorkerWithLeaveRunsCommandsAndReadsItsEnvironment(t *testing.T) {
	s := newSite(t)
	s.loadsParts(2)
	s.calls([]string{node("mark", "command", `"program": "touch", "arguments": ["${name}.done"]`), sql("add", "select ${env:PATH}")})
	s.startWorker(func(w *worker.Worker) {
		w.Limits.Commands = true
		w.Limits.Env = []string{"PATH"}
	})

	require.Nil(t, s.Record(loop()).Error)
	require.FileExists(t, s.Path("part1.done"))
}

func TestARunRefusesToSendASecretOrAScriptWideTransaction(t *testing.T) {
	s := newSite(t)
	s.loadsParts(1)
	shared := s.Record(strings.Replace(loop(), "{", `{"transaction": "script", `, 1))
	require.Contains(t, shared.Error.Message, "no transaction can span several machines")

	s.Write("one.json", string(s.Parse(scriptOf(`"variables": [{"name": "name", "secret": true}]`,
		[]string{sql("use", "select 1")})).JSON()))
	require.Contains(t, s.Record(loop()).Error.Message, "the value for ${name} holds a secret")

	left, _ := filepath.Glob(s.Path(".stevedore-work/*"))
	require.Empty(t, left)
}

func TestARehearsalMakesTheCallsItselfAndSaysSo(t *testing.T) {
	s := newSite(t)
	s.loadsParts(2)
	result := s.Rehearse(loop())
	require.EqualValues(t, 4, result.Loaded)
	require.Contains(t, strings.Join(result.Rehearsal.Unchecked, "\n"), "the workers")
}

func TestADatabaseThatEnforcesNoKeyIsRefused(t *testing.T) {
	s := newSite(t)
	s.Connections["db"] = fakeredshift.Start(t, fakeredshift.Options{}).URL
	s.Exec("create table t (n integer)")
	s.writeParts(1)
	s.calls([]string{sql("add", "insert into t values (1)")})
	s.startWorker(nil)

	require.Contains(t, s.Record(loop()).Error.Message, "Redshift enforces no key")
	require.Equal(t, "0", s.Exec("select count(*) from t"))
}

func TestTheStoreHasNoSecretOfAConnection(t *testing.T) {
	s := newSite(t)
	s.Connections["chat"] = "http://127.0.0.1:1/hooks/token-of-the-hook"
	s.loadsParts(1)
	s.startScript(loop())

	var jobFiles []string
	waitFor(t, "the job", func() bool {
		jobFiles, _ = filepath.Glob(s.Path(".stevedore-work/*/job"))
		return jobFiles != nil
	})
	job, err := os.ReadFile(jobFiles[0])
	require.NoError(t, err)
	require.Contains(t, string(job), `"chat"`)
	require.NotContains(t, string(job), "token-of-the-hook")
	require.NotContains(t, string(job), s.password())
}
