package staging_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

func TestATableIsStagedByItsWatermark(t *testing.T) {
	const script = `{"variables": [{"name": "then", "default": "select 1"}],
		"sources": [{"name": "erp", "connection": "erp", "schemas": [{"name": "events", "table": "src", "strategy": "watermark",
		"watermark": "changed", "fields": [{"name": "id", "type": "integer"}]}]}],
		"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "erp", "connection": "db",
		"schemas": [{"schema": "events", "target_table": "events"}]}},
		{"id": "later", "type": "sql", "properties": {"connection": "db", "sql": "${then:raw}"}}]}`
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		for _, source := range []*scripttest.Folder{scripttest.New(t), f} { // another database, and the target's own
			f.Connections["erp"] = source.Connections["db"]
			f.Exec("drop table if exists events; drop table if exists stevedore_ledger")
			source.Exec(`create table src (id integer, changed timestamp);
				with recursive n(id) as (select 1 union all select id + 1 from n where id < 100)
			insert into src select id, '2026-06-01 10:00:00.2509' from n`)
			require.EqualValues(t, 100, f.MustRun(script).Loaded)
			source.Exec("insert into src values (101, '2026-06-01 10:00:00.2509')")
			f.Variables["then"] = "select broken"
			require.EqualValues(t, 1, f.Run(script).Loaded)
			delete(f.Variables, "then")
			source.Exec("delete from src where id = 101")
			require.Zero(t, f.MustRun(script).Loaded, "the row stays, although its source has lost it")
			require.Zero(t, f.MustRun(script).Loaded)
			require.Equal(t, "101,101", f.Rows("select count(*) as n, count(distinct id) as d from events"))
		}
	})
}

func TestTwoRunsOfOneActivityCannotOverlap(t *testing.T) {
	script := staging(into("visits", ""))
	for _, f := range []*scripttest.Folder{scripttest.New(t), scripttest.New(t).WithProject()} {
		deliver(t, f, "visits-1.csv", 1, "page\na\n")
		var second scripttest.Result
		succeeds(t, f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
			options.BeforeStage = func(_ context.Context, nodes []string) {
				if nodes[0] == "later" {
					second = f.Record(script)
				}
			}
			return jobs.Of(f.Workspace).New(f.Parse(script), f.Setup, options)
		}))
		require.Equal(t, "activity_busy", second.FailureType())
		succeeds(t, f.Record(script))
	}
}

func TestAnS3PrefixIsStaged(t *testing.T) {
	store, f := fakes3.Start(t), scripttest.New(t)
	f.Connections["lake"] = store.URL("")
	script := strings.Replace(staging(into("lines", "")), `"location": "in"`,
		`"connection": "lake", "location": "s3://`+fakes3.Bucket+`/in"`, 1)
	store.Put("in/lines-1.csv", []byte("page\na\n"))
	store.Put("in/deeper/lines-2.csv", []byte("page\nz\n"))
	f.MustRun(script)
	require.Zero(t, f.MustRun(script).Read)
	store.Put("in/lines-1.csv", []byte("page\na\nb\n"))
	f.MustRun(script)
	require.Equal(t, "a b", f.Rows("select page from lines order by 1"))
}
