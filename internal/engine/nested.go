package engine

import (
	"context"
	"io"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
)

// runNestedSource takes the step of a source through its whole life, for the step of the parent node.
func runNestedSource(ctx context.Context, parent builtinapi.Node, step components.Step, source builtinapi.NestedSource) error {
	n := &nestedNode{Node: parent, sink: source.Sink, targetConnection: source.TargetConnection, sessions: map[string]connectors.Session{}}
	defer n.closeSessions()
	if closer, ok := step.(io.Closer); ok {
		defer closer.Close() // it has only read, so an error loses nothing
	}
	if reader, ok := step.(builtinapi.ListedFileReader); ok {
		reader.UseListing(source.Listing)
	}

	schema, err := step.Prepare(ctx, n)
	if err != nil {
		return err
	}
	if err := source.Sink.Begin(schema); err != nil {
		return err
	}

	hooks, hasHooks := step.(components.StageHooks)
	if !hasHooks {
		return step.Run(ctx, n)
	}
	if err := hooks.Start(ctx, n); err != nil {
		return err
	}
	if err := step.Run(ctx, n); err != nil {
		return err
	}

	return hooks.Finish(ctx, n)
}

// nestedNode is the node of a nested source. It is its parent, except where the source's output is concerned.
type nestedNode struct {
	builtinapi.Node
	sink             builtinapi.SourceSink
	targetConnection string
	sessions         map[string]connectors.Session // outside the transaction, by connection
}

func (n *nestedNode) Emit(ctx context.Context, _ string, batch *record.Batch) error {
	defer batch.Truncate(0)
	return n.sink.Rows(ctx, batch)
}

func (n *nestedNode) Reject(reject record.Reject, reason error) error {
	return n.sink.Reject(reject, reason)
}

func (n *nestedNode) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	return n.sink.RejectRow(batch, row, field, reason)
}

func (n *nestedNode) RecordFile(file components.InputFile) { n.sink.RecordFile(file) }

func (n *nestedNode) OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Scan, error) {
	return n.sink.OpenWatermarks(ctx, request, next)
}

// The parent's links, progress and variables are not the source's.

func (*nestedNode) Drops(string) bool                     { return false }
func (*nestedNode) RequestedColumns() []connectors.Column { return nil }
func (*nestedNode) Progress(int64, int64)                 {}
func (*nestedNode) SetVariable(string, record.Value)      {}

func (n *nestedNode) SharesTransaction(connection string) bool {
	return n.Location(connection).Address == n.Location(n.targetConnection).Address
}

// UseSession keeps another database out of the stage's transaction, which would lock it for writing.
func (n *nestedNode) UseSession(ctx context.Context, connection string, use func(connectors.Session) error) error {
	if n.SharesTransaction(connection) {
		return n.Node.UseSession(ctx, connection, use)
	}
	if n.sessions[connection] == nil {
		session, err := n.OpenSession(ctx, connection, true)
		if err != nil {
			return err
		}
		n.sessions[connection] = session
	}
	return use(n.sessions[connection])
}

func (n *nestedNode) closeSessions() {
	for _, session := range n.sessions {
		_ = session.Close() // it has only read
	}
}
