package engine

import (
	"context"
	"slices"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/marks"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
)

// nodeMarks is a node's part in the script's watermarks: as their source, on the way, or as their marks.Writer.
type nodeMarks struct {
	marks.LineTracker
	node *node
	// areExact says that the marks have moved past just the rows that the node has committed.
	areExact bool
}

func (m *nodeMarks) OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Scan, error) {
	return m.node.execution.marks.Open(ctx, m.node.Node, m.node.api, request, next)
}

func (m *nodeMarks) CreatedTable(connection string, name connectors.TableName) error {
	x := m.node.execution
	table := x.run.pool.LocateTable(connection, name)
	m.node.writes.created = append(m.node.writes.created, table)
	return x.marks.CreatedTable(table, name)
}

// dropOldRows takes out the rows that were read only for other targets, and counts them.
func (m *nodeMarks) dropOldRows(batch *record.Batch) error {
	if !m.IsTracking() {
		return nil
	}
	before := batch.Len()
	err := m.DropOldRows(batch)
	m.node.counts.Count(components.Filtered, int64(before-batch.Len()))
	return err
}

func (m *nodeMarks) Planned() *plan.Node                { return m.node.Node }
func (m *nodeMarks) Participant() *commit.Participant   { return m.node.participant }
func (m *nodeMarks) TableWrite() *components.TableWrite { return m.node.writes.table() }

func (m *nodeMarks) GetsRowsOf(source *plan.Node) bool {
	return m.node.Node == source || slices.ContainsFunc(m.node.ports.inlets, func(in *inlet) bool {
		return in.link.CarriesData() && in.sender.marks.GetsRowsOf(source)
	})
}
