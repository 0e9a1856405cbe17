package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

// These tests use the parts of the contract that no built-in component needs yet.

// mailbox is a service, and the store of the scheme "box". It counts how often it is opened and closed.
type mailbox struct {
	connectors.Store
	opened, closed int
	sent           []string
}

func (*mailbox) Check(context.Context) (string, error) { return "a mailbox", nil }

func (m *mailbox) Close() error {
	m.closed++
	return nil
}

func (m *mailbox) Put(_ context.Context, path string, _ io.Reader) error {
	if m.closed == m.opened {
		return errors.New("the store was closed before the commit")
	}
	m.sent = append(m.sent, path)
	return nil
}

func withMailbox(f *scripttest.Folder) *mailbox {
	box := &mailbox{}
	mail := connectors.Driver{Kind: "mail", Title: "Mail", Capabilities: []connectors.Capability{"sends"}}
	mail.OpenService = func(context.Context, connectors.Endpoint) (connectors.Service, error) {
		box.opened++
		return box, nil
	}
	store := connectors.Driver{Kind: "box", Title: "Box"}
	store.OpenStore = func(context.Context, connectors.Endpoint) (connectors.Store, error) {
		box.opened++
		return box, nil
	}
	f.Workspace.Drivers = append(f.Workspace.Drivers, mail, store)
	f.Connections["post"] = "mail://localhost"
	f.Connections["box"] = "box://localhost"
	return box
}

// notifier sends the number of the script's earlier successful runs, which it keeps as state.
type notifier struct {
	Connection string `json:"connection"`
	box        *mailbox
}

var notifierSpec = components.Spec{
	Type: "example.notify", Role: components.Action, New: func() components.Step { return &notifier{} },
	Properties: []components.Property{{Name: "connection", Kind: components.Connection, Needs: "sends"}},
}

func (n *notifier) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	service, err := node.OpenService(ctx, n.Connection)
	n.box, _ = service.(*mailbox)
	return nil, err
}

func (n *notifier) Run(_ context.Context, node components.Node) error {
	saved, err := node.LoadState("example.notify.runs")
	if err != nil {
		return err
	}
	runs, _ := strconv.Atoi(string(saved))
	n.box.sent = append(n.box.sent, strconv.Itoa(runs))
	node.SaveState("example.notify.runs", json.RawMessage(strconv.Itoa(runs+1)))
	return nil
}

func TestAServiceIsChosenByCapabilityIsNotOpenedOfflineAndIsAlwaysClosed(t *testing.T) {
	f := scripttest.New(t).WithProject()
	withComponents(t, f, notifierSpec)
	box := withMailbox(f)
	notifying := func(connection string) string {
		return scriptOf("", []string{node("tell", "example.notify", `"connection": "`+connection+`"`)})
	}

	problems := f.Engine().Validate(f.Parse(notifying("db")))
	require.Len(t, problems, 1)
	require.Equal(t, "the connection db is of the kind sqlite, and this needs mail", problems[0].Message)

	require.Empty(t, f.Engine().Describe(t.Context(), f.Parse(notifying("post")), false).Problems)
	require.Zero(t, box.opened)

	f.Engine().Describe(t.Context(), f.Parse(notifying("post")), true)
	require.Nil(t, f.Record(notifying("post")).Error)
	require.Equal(t, 2, box.opened)
	require.Equal(t, 2, box.closed)
}

func TestStateIsSavedOnlyByAWholeRunThatSucceeds(t *testing.T) {
	for _, transaction := range []string{"stage", "script"} {
		f := scripttest.New(t).WithProject()
		withComponents(t, f, notifierSpec)
		box := withMailbox(f)
		f.Write("child.json", scriptOf(`"format": 1`, []string{node("tell", "example.notify", `"connection": "post"`)}))
		parent := scriptOf(`"transaction": "`+transaction+`"`,
			[]string{node("call", "script.run", `"script": "child.json"`), sql("last", "insert into t values (1)")}, "call.success > last")

		require.Equal(t, runreport.Failed, f.Record(parent).Status)
		f.Exec("create table t (id integer)")
		require.Nil(t, f.Rehearse(parent).Error)
		require.Nil(t, f.Record(parent).Error)
		require.Nil(t, f.Record(parent).Error)
		require.Equal(t, []string{"0", "0", "0", "1"}, box.sent, transaction)
	}
}

func TestAnyStoreTakesFilesAndIsClosedAfterTheCommit(t *testing.T) {
	f := scripttest.New(t)
	box := withMailbox(f)
	f.Write("in.csv", "id\n1\n")
	out := node("out", "file.write", `"connection": "box", "path": "box://localhost/out.csv"`)

	f.MustRun(scriptOf("", []string{read("read", "in.csv"), out}, "read > out"))
	require.Equal(t, []string{"box://localhost/out.csv"}, box.sent)
	require.Equal(t, box.opened, box.closed)
}

// router sends the rows of both its inlets to the outlet that a property names.
type router struct {
	Outlet string `json:"outlet"`
}

var routerSpec = components.Spec{
	Type: "route", Title: "Route", New: func() components.Step { return &router{} },
	Inputs:     []components.Port{{Name: "left", Data: true}, {Name: "right", Data: true}},
	Properties: []components.Property{{Name: "outlet", Kind: components.Text}},
	MoreOutputs: func(properties map[string]json.RawMessage) []components.Port {
		return []components.Port{{Name: resolve.String(properties["outlet"])}}
	},
}

func (*router) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return node.Input("left").Schema(), nil
}

func (r *router) Run(ctx context.Context, node components.Node) error {
	emit := func(batch *record.Batch) error { return node.Emit(ctx, r.Outlet, batch) }
	if err := node.Input("left").Each(ctx, emit); err != nil {
		return err
	}
	return node.Input("right").Each(ctx, emit)
}

func TestANodeMayHaveSeveralDataInletsAndOutletsThatItsPropertiesName(t *testing.T) {
	f := scripttest.New(t).WithProject()
	withComponents(t, f, routerSpec)
	f.Write("a.csv", "id,name\n1,hook\n2,rope,oops\n")
	f.Write("b.csv", "id,name\n3,net\n")
	routing := func(outlet, table string) string {
		nodes := []string{
			read("a", "a.csv"), read("b", "b.csv"), node("route", "route", `"outlet": "north"`), load("load", table, `"max_errors": 1`),
		}
		return scriptOf("", nodes, "a > route.left", "b > route.right", "route."+outlet+" > load")
	}
	require.Contains(t, f.Record(routing("south", "t")).Error.Message, `Route has no port "south"`)

	preview, err := f.Engine().Preview(t.Context(), f.Parse(routing("north", "t")), "route", engine.PreviewOptions{})
	require.NoError(t, err)
	require.Equal(t, 2, preview.Rows.Len())

	// The files behind both inlets are the load's input, so a resumed run sees that a later one has loaded them.
	failed := f.Record(routing("north", "t"))
	f.Exec("create table t (id integer, name text)")
	require.Equal(t, runreport.Counts{Read: 3, Loaded: 2, Rejected: 1}, f.Record(routing("north", "t")).Counts)
	require.Contains(t, f.Resume(failed, jobs.Resumption{}).Error.Message, "with the same input")
}
