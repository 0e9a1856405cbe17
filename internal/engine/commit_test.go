package engine_test

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

func loadingAndUploading(bucket string) string {
	return `{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t"}},
		{"id": "out", "type": "file.write", "properties": {"connection": "lake", "path": "s3://` + bucket + `/out.csv"}}],
		"links": [{"from": "read", "to": "load"}, {"from": "read", "to": "out"}]}`
}

func withLake(t *testing.T) (*scripttest.Folder, *fakes3.Server) {
	store, f := fakes3.Start(t), scripttest.New(t).WithProject()
	f.Connections["lake"] = store.URL("")
	f.Exec("create table t (id integer)")
	f.Write("in.csv", "id\n1\n")
	return f, store
}

func completesUpload(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func TestAnUploadThatFailsCommitsNothing(t *testing.T) {
	f, _ := withLake(t)
	require.Equal(t, runreport.Failed, f.Record(loadingAndUploading("mistyped")).Status)
	require.Empty(t, f.Rows("select id from t"))
}

func TestAnUploadCanBeCancelled(t *testing.T) {
	f, store := withLake(t)
	ctx, cancel := context.WithCancel(t.Context())
	store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut {
			_, _ = io.Copy(io.Discard, r.Body)
			cancel()
			<-r.Context().Done()
			return
		}
		server.ServeHTTP(w, r)
	})
	require.Equal(t, runreport.Cancelled,
		f.Engine().NewRun(f.Parse(loadingAndUploading(fakes3.Bucket)), engine.RunOptions{}).Execute(ctx).Status)
	require.Empty(t, f.Rows("select id from t"))
	require.Empty(t, store.Keys(""))
}

func TestAnUploadIsNotVisibleIfTheDatabaseRefusesToCommit(t *testing.T) {
	f, store := withLake(t)
	f.Exec("drop table t; create table parent (id integer primary key); " +
		"create table t (id integer references parent deferrable initially deferred)")
	require.Equal(t, "commit_failed", f.Record(loadingAndUploading(fakes3.Bucket)).FailureType())
	require.Empty(t, store.Keys(""))
}

func TestResumeOnlyFinishesAnUploadWhoseDatabaseHasCommitted(t *testing.T) {
	for _, arrives := range []bool{false, true} {
		f, store := withLake(t)
		store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !completesUpload(r) {
				server.ServeHTTP(w, r)
				return
			}
			if arrives {
				server.ServeHTTP(httptest.NewRecorder(), r)
			}
			w.WriteHeader(http.StatusForbidden)
		})
		partial := f.Record(loadingAndUploading(fakes3.Bucket))
		require.Equal(t, runreport.Partial, partial.Status)

		store.Deny(http.MethodPut)
		require.Nil(t, f.Resume(partial, jobs.Resumption{}).Error)
		contents, _ := store.Get("out.csv")
		require.Equal(t, "id\n1\n", string(contents))
		require.Equal(t, "1", f.Rows("select id from t"))
	}
}

func TestAnEmptyOrALargeObjectIsUploadedWhole(t *testing.T) {
	for _, rows := range []int{0, 100_000} {
		f, store := withLake(t)
		line := strings.Repeat("x", 99) + "\n"
		f.Write("in.csv", "note\n"+strings.Repeat(line, rows))
		f.MustRun(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
			{"id": "out", "type": "file.write", "properties": {"connection": "lake", "header": false,
				"path": "s3://` + fakes3.Bucket + `/out.csv"}}], "links": [{"from": "read", "to": "out"}]}`)
		contents, found := store.Get("out.csv")
		require.True(t, found && string(contents) == strings.Repeat(line, rows))
	}
}

// forgetful commits, and then returns an error that says nothing of how the commit ended.
type forgetful struct {
	connectors.Session
	connectors.CommitVerifier
}

func (s forgetful) Commit(ctx context.Context) error {
	return cmp.Or(s.Session.Commit(ctx), io.ErrUnexpectedEOF)
}

func TestAnUnclassifiedErrorFromCommitIsUnknownAndIsLookedInto(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("create table t (id integer)")
	driver := f.Workspace.Driver("sqlite")
	open := driver.Open
	driver.Open = func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
		session, err := open(ctx, endpoint)
		return forgetful{session, session.(connectors.CommitVerifier)}, err
	}
	f.Write("in.csv", "id\n1\n")
	lost := f.Record(scripttest.Loading())
	require.Equal(t, runreport.Unknown, lost.Status)
	driver.Open = open
	require.Nil(t, f.Resume(lost, jobs.Resumption{}).Error)
	require.Equal(t, "1", f.Rows("select id from t"))
}

type misrouter struct{}

func (*misrouter) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return node.Input("in").Schema(), nil
}

func (*misrouter) Run(ctx context.Context, node components.Node) error {
	node.Count(components.Refused, int(node.Rejected()))
	return node.Input("in").Each(ctx, func(batch *record.Batch) error { return node.Emit(ctx, "output", batch) })
}

func TestAComponentCannotLoseRowsOrPropertiesByAMistypedName(t *testing.T) {
	spec := components.Spec{Type: "faulty", Inputs: []components.Port{{Name: "in"}}, Outputs: []components.Port{{Name: "out"}},
		New: func() components.Step { return &misrouter{} }}
	f := scripttest.New(t)
	withComponents(t, f, spec)
	f.Write("in.csv", "n\n1\n")
	result := f.Run(scriptOf("", []string{read("read", "in.csv"), `{"id": "bad", "type": "faulty"}`, write("out", "out.csv")},
		"read > bad", "bad > out"))
	require.Contains(t, result.Error.Message, `the port "output"`)

	spec.Properties = []components.Property{{Name: "keep", Kind: components.Integer}}
	_, err := components.NewRegistry(spec)
	require.ErrorContains(t, err, `"keep"`)
}
