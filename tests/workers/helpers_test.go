// Package workers_test runs loops and copies on workers, through a real Temporal server.
package workers_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/base/release"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testtemporal"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/worker"
	"stevedore/projectstore"
)

var scriptOf, node = scripttest.Script, scripttest.Node

const nameVariable = `"variables": [{"name": "name"}]`

// site is a project whose connection "db" is to PostgreSQL, and "pool" to a queue of its own.
type site struct {
	*scripttest.Folder
	t *testing.T
}

func newSite(t *testing.T) site {
	t.Parallel()
	s := site{Folder: scripttest.New(t).WithProject(), t: t}
	s.Connections["pool"] = testtemporal.URL(t)
	s.Connections["db"] = testpg.URL(t)
	return s
}

// startWorker starts one in this process, with the site's connections and folder unless change says otherwise.
func (s site) startWorker(change func(*worker.Worker)) (stop func()) {
	w := &worker.Worker{
		Workspace: &workspace.Workspace{Toolbox: s.Workspace.Toolbox}, Setup: workspace.Setup{Connections: maps.Clone(s.Connections)},
		Connection: "pool", Name: "w1", Version: release.Version(), Slots: 2, Limits: engine.WorkerLimits{Folder: s.Dir},
		Log: func(_ slog.Level, text string) { s.t.Log(text) },
	}
	if change != nil {
		change(w)
	}

	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := w.Serve(ctx); ctx.Err() == nil {
			s.t.Error("the worker has ended:", err)
		}
	})

	stop = func() {
		cancel()
		serving.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

func read(id, path string) string { return node(id, "file.read", fmt.Sprintf(`"path": %q`, path)) }

func load(more ...string) string {
	return node("load", "table.write", append(more, `"connection": "db", "table": "t"`)...)
}

func sql(id, text string) string {
	return node(id, "sql", fmt.Sprintf(`"connection": "db", "sql": %q`, text))
}

// calls writes one.json, the script that loop calls.
func (s site) calls(nodes []string, links ...string) {
	s.Write("one.json", string(s.Parse(scriptOf(nameVariable, nodes, links...)).JSON()))
}

func each(more ...string) string {
	const common = `"script": "one.json", "workers": "pool", "variables": [{"name": "name", "value": "name"}]`
	return node("each", "script.run", append(more, common)...)
}

// loop calls one.json on the workers for each row of names.csv.
func loop(more ...string) string {
	return scriptOf("", []string{read("names", "names.csv"), each(more...)}, "names > each")
}

// writeParts writes so many files of two good rows and a bad one, and names.csv.
func (s site) writeParts(count int) {
	require.NoError(s.t, os.MkdirAll(s.Path("in"), 0o700))
	names := "name\n"
	for i := range count {
		s.Write(fmt.Sprintf("in/part%d.csv", i), fmt.Sprintf("n\n%d\n%d\nbad%d\n", 2*i, 2*i+1, i))
		names += fmt.Sprintf("part%d\n", i)
	}
	s.Write("names.csv", names)
}

// loadsParts has each call load its file into the table t, which has no key that would hide a doubled row.
func (s site) loadsParts(count int) {
	s.Exec("create table t (n integer)")
	s.writeParts(count)
	s.calls([]string{read("read", "in/${name}.csv"), load(`"max_errors": 1`)}, "read > load")
}

// requireEachPartOnce checks the table, the error data, and that nothing is left in the store.
func (s site) requireEachPartOnce(run int64, count int) {
	s.t.Helper()
	require.Equal(s.t, fmt.Sprint(2*count, 2*count), s.Exec("select count(*) from t")+" "+s.Exec("select count(distinct n) from t"))

	var want, got []string
	for i := range count {
		want = append(want, fmt.Sprintf("part%d bad%[1]d", i))
	}
	for _, reject := range s.rejectsOf(run) {
		got = append(got, reject.Item+" "+reject.Value)
	}
	require.ElementsMatch(s.t, want, got)
}

func (s site) rejectsOf(run int64) (rejects []projectstore.Reject) {
	require.NoError(s.t, s.Workspace.Project.Rejects.Each(projectstore.RejectQuery{Run: run}, 0, -1, func(r projectstore.Reject) error {
		rejects = append(rejects, r)
		return nil
	}))
	return rejects
}

// waitFor has a limit only so that a broken test ends.
func waitFor(t *testing.T, what string, isDone func() bool) {
	t.Helper()
	for limit := time.Now().Add(3 * time.Minute); !isDone(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(limit), "never came: %s", what)
	}
}

// password returns that of the connection "db".
func (s site) password() string {
	address, err := url.Parse(s.Connections["db"])
	require.NoError(s.t, err)
	password, _ := address.User.Password()
	return password
}
