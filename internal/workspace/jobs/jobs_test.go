package jobs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/projectstore"
)

func inserting(name, value string) string {
	return `{"name": "` + name + `", "nodes": [
		{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": "insert into t values ('` + value + `')"}}]}`
}

func TestAJobIsRecordedOnlyInAProject(t *testing.T) {
	f := scripttest.New(t)
	f.Exec("create table t (v text)")
	unrecorded := f.Record(inserting("Insert", "a"))
	require.Nil(t, unrecorded.Error)
	require.Nil(t, unrecorded.Run)

	recorded := f.WithProject().Record(inserting("Insert", "b"))
	run, err := f.Workspace.Project.Runs.Get(*recorded.Run)
	require.NoError(t, err)
	report, err := receipt.ReportOf(run)
	require.NoError(t, err)
	require.Equal(t, runreport.Succeeded, report.Status)
	require.False(t, jobs.CanResume(run))
	require.JSONEq(t, `{"Dir": ".", "Connections": [{"Name": "db", "URL": "sqlite:db.sqlite", "HasPassword": false}]}`, string(run.Setup))
}

func TestAResumedRunCallsAScriptAsItWasUnlessToldOtherwise(t *testing.T) {
	for latest, want := range map[bool]string{false: "old", true: "new"} {
		f := scripttest.New(t).WithProject()
		save := func(value string) {
			_, err := f.Workspace.Scripts().Save(f.Parse(inserting("Child", value)))
			require.NoError(t, err)
		}
		save("old")
		failed := f.Record(`{"name": "Parent", "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "Child"}}]}`)
		require.NotNil(t, failed.Error, "the table is missing")

		f.Exec("create table t (v text)")
		save("new")
		require.Nil(t, f.Resume(failed, jobs.Resumption{Latest: latest}).Error)
		require.Equal(t, want, f.Rows("select v from t"))
	}
}

func TestRecallTakesAPasswordFromTheSameURLUnderAnyName(t *testing.T) {
	manager := jobs.Of(scripttest.New(t).WithProject().Workspace)
	run := projectstore.Run{ID: 7, Setup: []byte(`{"Dir": ".", "Variables": {"day": "Monday", "pin": "******"}, "Connections": [
		{"Name": "from", "URL": "postgres://ann@a.invalid/shop", "HasPassword": true},
		{"Name": "to", "URL": "postgres://ann@b.invalid/shop", "HasPassword": true}]}`)}

	_, err := manager.Recall(run, workspace.Setup{})
	require.True(t, errcode.SecretNotKept.Is(err))

	const withPassword = "postgres://ann:sesame@b.invalid/shop"
	setup, err := manager.Recall(run, workspace.Setup{
		Variables:   map[string]string{"pin": "1234"},
		Connections: map[string]string{"other": withPassword},
	})
	require.NoError(t, err)
	require.Equal(t, map[string]string{"day": "Monday", "pin": "1234"}, setup.Variables)
	require.Equal(t, withPassword, setup.Connections["to"])
	require.Equal(t, []projectstore.Connection{{Name: "from", URL: "postgres://ann@a.invalid/shop", HasPassword: true}}, setup.Recalled)
}
