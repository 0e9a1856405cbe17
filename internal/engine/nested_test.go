package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/components/componenttest"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/testkit/scripttest"
)

// readerOf is a target that runs a nested source, and writes down what its sink is given.
type readerOf struct {
	source    builtinapi.NestedSource
	beginErr  error
	sinkCalls []string
}

func (*readerOf) Prepare(context.Context, components.Node) (record.Schema, error) { return nil, nil }

func (r *readerOf) Run(ctx context.Context, node components.Node) error {
	r.source.Sink = r
	r.source.TargetConnection = "db"
	return builtinapi.Of(node).RunSource(ctx, r.source)
}

func (r *readerOf) note(values ...any) {
	r.sinkCalls = append(r.sinkCalls, strings.TrimSpace(fmt.Sprintln(values...)))
}

func (r *readerOf) Begin(schema record.Schema) error {
	r.note("begin", schema.Names())
	return r.beginErr
}

func (r *readerOf) Rows(_ context.Context, batch *record.Batch) error {
	r.note("rows", scripttest.Texts(batch))
	return nil
}

func (r *readerOf) Reject(reject record.Reject, _ error) error {
	r.note("reject", reject.Raw)
	return nil
}

func (r *readerOf) RejectRow(_ *record.Batch, row int, field string, _ error) error {
	r.note("reject row", row, field)
	return nil
}

func (r *readerOf) RecordFile(file components.InputFile) { r.note("file", file.Name, file.Size) }

func (*readerOf) OpenWatermarks(context.Context, watermark.Request, watermark.Mark) (*watermark.Scan, error) {
	return nil, errors.New("the sink keeps no marks")
}

func nestedReader(t *testing.T, componentType, properties string) *readerOf {
	r := &readerOf{source: builtinapi.NestedSource{Type: componentType}}
	require.NoError(t, json.Unmarshal([]byte(properties), &r.source.Properties))
	return r
}

// kit returns one in which the type "parent" is this step.
func (r *readerOf) kit(t *testing.T, more ...components.Spec) *componenttest.Kit {
	parent := components.Spec{Type: "parent", Role: components.Target, New: func() components.Step { return r }}
	return componenttest.New(t, append(more, parent)...)
}

var runParent = componenttest.Case{Type: "parent"}

func TestANestedSourceGivesItsOutputToTheSinkAndNotToTheRun(t *testing.T) {
	r := nestedReader(t, "file.read", `{"path": "in.csv", "columns": [{"name": "id", "type": "integer"}]}`)
	r.source.Listing.Partitions = []wildcard.Partition{{Key: "day", Value: new("monday")}}
	kit := r.kit(t)
	kit.WriteFile("in.csv", "id\n1\nx\n3\n")
	result := kit.Run(runParent)

	require.Empty(t, result.Failure)
	require.Equal(t, []string{"begin [id day]", "reject x", "file in.csv 9", "rows [[1 monday] [3 monday]]"}, r.sinkCalls)
	require.Zero(t, result.Counts)
	require.NotContains(t, result.Variables, "it.trimmed_count")
}

func TestANestedSourceAsksTheSinkForItsWatermarks(t *testing.T) {
	kit := nestedReader(t, "table.read", `{"connection": "db", "table": "t", "watermark": "id"}`).kit(t)
	kit.Exec("CREATE TABLE t (id integer)")
	require.Contains(t, kit.Run(runParent).Failure, "the sink keeps no marks")
}

func TestANestedSourceMustExist(t *testing.T) {
	require.Contains(t, nestedReader(t, "missing", `{}`).kit(t).Run(runParent).Failure, "it needs the component missing")
}

// lifeRecorder is a source that writes down the calls that it gets.
type lifeRecorder struct {
	calls []string
	run   func(context.Context, components.Node) error
}

func (l *lifeRecorder) called(name string) error {
	l.calls = append(l.calls, name)
	return nil
}

func (l *lifeRecorder) Prepare(context.Context, components.Node) (record.Schema, error) {
	return nil, l.called("prepare")
}
func (l *lifeRecorder) Start(context.Context, components.Node) error  { return l.called("start") }
func (l *lifeRecorder) Finish(context.Context, components.Node) error { return l.called("finish") }
func (l *lifeRecorder) Close() error                                  { return l.called("close") }

func (l *lifeRecorder) Run(ctx context.Context, node components.Node) error {
	l.calls = append(l.calls, "run")
	return l.run(ctx, node)
}

func (l *lifeRecorder) spec() components.Spec {
	return components.Spec{Type: "life", Role: components.Source, New: func() components.Step { return l }}
}

func TestANestedSourceIsClosedHoweverItEnds(t *testing.T) {
	failure := errors.New("it went wrong")
	for want, c := range map[string]struct{ beginErr, runErr error }{
		"prepare start run finish close": {},
		"prepare start run close":        {runErr: failure},
		"prepare close":                  {beginErr: failure},
	} {
		source := &lifeRecorder{run: func(context.Context, components.Node) error { return c.runErr }}
		r := nestedReader(t, "life", `{}`)
		r.beginErr = c.beginErr
		result := r.kit(t, source.spec()).Run(runParent)

		require.Equal(t, want, strings.Join(source.calls, " "))
		require.Equal(t, c.beginErr != nil || c.runErr != nil, strings.Contains(result.Failure, failure.Error()), want)
	}
}

func TestANestedSourceSharesTheTransactionOnlyWithTheTargetsDatabase(t *testing.T) {
	shares := map[string]bool{}
	writes := map[string]bool{}
	source := &lifeRecorder{run: func(ctx context.Context, node components.Node) error {
		for _, connection := range []string{"db", "other"} {
			shares[connection] = node.SharesTransaction(connection)
			err := node.UseSession(ctx, connection, func(session connectors.Session) error {
				_, err := session.Exec(ctx, "INSERT INTO t VALUES (1)")
				writes[connection] = err == nil
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}}
	kit := nestedReader(t, "life", `{}`).kit(t, source.spec())
	kit.Connect("other", "sqlite:"+filepath.Join(t.TempDir(), "other.sqlite"))
	for _, connection := range []string{"db", "other"} {
		create := componenttest.Case{Type: "sql", Properties: `{"connection": "` + connection + `", "sql": "CREATE TABLE t (n integer)"}`}
		require.Empty(t, kit.Run(create).Failure)
	}

	require.Empty(t, kit.Run(runParent).Failure)
	require.Equal(t, map[string]bool{"db": true, "other": false}, shares)
	require.Equal(t, map[string]bool{"db": true, "other": false}, writes)
}
