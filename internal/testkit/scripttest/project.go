package scripttest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/errordata"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// ProjectName is the file that WithProject makes.
const ProjectName = "project.stv"

// WithProject gives the folder a project, which records what Job runs.
func (f *Folder) WithProject() *Folder {
	project, err := projectstore.OpenOrCreate(f.Path(ProjectName))
	require.NoError(f.t, err)
	f.t.Cleanup(func() {
		f.Workspace.Project = nil
		_ = project.Close()
	})
	f.Workspace.Project = project
	return f
}

// Job runs a job as the window and the command line do, and checks that its counts balance.
func (f *Folder) Job(newJob func(engine.RunOptions) (*jobs.Job, error)) Result {
	f.t.Helper()
	var result Result
	job, err := newJob(engine.RunOptions{
		OnReject: func(reject record.Reject) error {
			result.Rejects = append(result.Rejects, reject)
			return nil
		},
		OnRetract: func(kept int64) error {
			result.Rejects = result.Rejects[:kept]
			return nil
		},
		OnLog: func(entry runreport.LogEntry) { result.Log += entry.Node + ": " + entry.Message + "\n" },
	})
	if err != nil {
		return Result{Report: runreport.FailedReport(runreport.NewFailure(err))}
	}

	result.Report, err = job.Execute(f.t.Context())
	require.NoError(f.t, err)
	require.True(f.t, result.Balanced(), "the counts must balance: %+v", result.Counts)
	return result
}

// Record runs a script as a job.
func (f *Folder) Record(document string) Result { return f.start(document, false) }

// Rehearse rehearses one.
func (f *Folder) Rehearse(document string) Result { return f.start(document, true) }

func (f *Folder) start(document string, rehearse bool) Result {
	f.t.Helper()
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		options.Rehearse = rehearse
		return jobs.Of(f.Workspace).New(f.Parse(document), f.Setup, options)
	})
}

// credentials is what a person must give again for a later attempt: the connections, for their passwords.
func (f *Folder) credentials() workspace.Setup {
	return workspace.Setup{Connections: f.Connections, Unsaved: f.Unsaved}
}

// Resolve answers the task that a run left.
func (f *Folder) Resolve(waiting Result, answer string) Result {
	f.t.Helper()
	require.NotNil(f.t, waiting.Task, "%+v", waiting.Error)
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		return jobs.Of(f.Workspace).Resolve(f.t.Context(), *waiting.Task, answer, f.credentials(), options)
	})
}

// Resume goes on with a run.
func (f *Folder) Resume(earlier Result, how jobs.Resumption) Result {
	f.t.Helper()
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		return jobs.Of(f.Workspace).Resume(f.t.Context(), *earlier.Run, f.credentials(), how, options)
	})
}

// Fix gives a field a new value in those of a run's rejects that failed for another value.
func (f *Folder) Fix(run Result, failedValue, field, text string) {
	f.t.Helper()
	rejects := projectstore.RejectQuery{Run: *run.Run, Value: &failedValue}
	changed, err := errordata.Of(f.Workspace).Fix(rejects, errordata.Fix{Field: field, Text: text})
	require.NoError(f.t, err)
	require.NotZero(f.t, changed)
}

// Replay replays a run's open rejects.
func (f *Folder) Replay(parent Result) Result {
	f.t.Helper()
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		return jobs.Of(
			f.Workspace,
		).Replay(
			f.t.Context(),
			projectstore.RejectQuery{Run: *parent.Run},
			f.credentials(),
			commit.NoVerdict,
			options,
		)
	})
}

// Rows returns a query's rows on "db", with commas between values and spaces between rows.
func (f *Folder) Rows(query string) string {
	f.t.Helper()
	s := f.Parse(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db"}}]}`)
	s.Nodes[0].Set("query", script.Text(query))
	preview, err := f.Engine().Preview(f.t.Context(), s, "read", engine.PreviewOptions{Whole: true})
	require.NoError(f.t, err)
	var rows []string
	for _, row := range Texts(preview.Rows) {
		rows = append(rows, strings.Join(row, ","))
	}
	return strings.Join(rows, " ")
}

// OnBoth runs a test in a folder with a project, once with SQLite as "db" and once with PostgreSQL.
func OnBoth(t *testing.T, test func(t *testing.T, f *Folder)) {
	t.Run("sqlite", func(t *testing.T) { test(t, New(t).WithProject()) })
	t.Run("postgres", func(t *testing.T) {
		f := New(t).WithProject()
		f.Connections["db"] = testpg.URL(t)
		test(t, f)
	})
}
