package builtinapi

import (
	"context"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
)

// WatermarkTracker is the part of a Node that keeps track of which rows each target has had.
type WatermarkTracker interface {
	// OpenWatermarks finds the marks of a source's targets. Each moves on to next when its target commits.
	OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Scan, error)
	// LeaveForNextRun says that rows will not reach the targets downstream, and so must be read again.
	LeaveForNextRun(origins []record.Origin)
	// MarkCommitted says that a node which commits as it goes has committed these rows.
	MarkCommitted(origins []record.Origin)
	// CreatedTable has every source start from its first row for that table.
	CreatedTable(connection string, table connectors.TableName) error
}

// IncrementalSource is a source that may have a watermark.
type IncrementalSource interface{ HasWatermark() bool }

// Totaller is a step that gives a row for each group. It is asked once the properties are set.
type Totaller interface {
	// NeedsEarlierRows tells whether a group's row would be wrong in the place of the one from an earlier run.
	NeedsEarlierRows() bool
}

// RowLimiter is a step that calls LeaveForNextRun.
type RowLimiter interface{ LeavesRowsForNextRun() }

// AtomicAction is an action that deals with all its input rows or with none, so that a watermark moves with its stage's commit.
type AtomicAction interface{ CommitsWithStage() }
