package marks

import (
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
)

// LineTracker notes what one node does with each row of the watermarks that feed it. The zero value notes nothing.
// It is needed where a source's targets have had different rows, or where one may take only some of them.
type LineTracker struct {
	node  *plan.Node
	scans []trackedScan
}

type trackedScan struct {
	*scan
	after []*targetMark // the targets after the node
}

// TrackLines returns a node's tracker. The sources before it must have been prepared.
func (s *Script) TrackLines(node *plan.Node) LineTracker {
	tracker := LineTracker{node: node}
	for id, r := range s.scans {
		if r.TracksLines && s.Plan.Node(id).Reaches(node) {
			tracker.scans = append(tracker.scans, trackedScan{scan: r, after: r.targetsAfter(node)})
		}
	}
	return tracker
}

// targetsAfter returns the targets that rows at a node can reach.
func (r *scan) targetsAfter(node *plan.Node) (targets []*targetMark) {
	reached := node.Downstream()
	for _, target := range r.Targets {
		if slices.ContainsFunc(reached, func(other *plan.Node) bool { return slices.Contains(target.Nodes, other.ID) }) {
			targets = append(targets, target)
		}
	}
	return targets
}

// IsTracking tells whether any row's line matters.
func (t LineTracker) IsTracking() bool { return t.scans != nil }

func (t LineTracker) note(origins []record.Origin, linesOf func(*targetMark) *watermark.LineSet) {
	for _, r := range t.scans {
		for _, origin := range origins {
			if origin.File != r.Origin {
				continue
			}
			for _, target := range r.after {
				linesOf(target).Set(origin.Line, true)
			}
		}
	}
}

// LeaveForNextRun says that rows will not reach the targets downstream, and so must be read again.
func (t LineTracker) LeaveForNextRun(origins []record.Origin) {
	t.note(origins, func(target *targetMark) *watermark.LineSet { return &target.Left })
}

// MarkCommitted says that a node which commits as it goes has committed these rows.
func (t LineTracker) MarkCommitted(origins []record.Origin) {
	t.note(origins, func(target *targetMark) *watermark.LineSet { return &target.committed })
}

// MarkRejected says that a row has become error data.
func (t LineTracker) MarkRejected(reject record.Reject) {
	origins := []record.Origin{{File: reject.File, Line: reject.Line}}
	t.note(origins, func(target *targetMark) *watermark.LineSet { return &target.rejected })
}

// DropOldRows takes out of a batch the rows that every target after the node has had, and that were read for another.
func (t LineTracker) DropOldRows(batch *record.Batch) error {
	for _, r := range t.scans {
		if len(r.Cursors) == 1 || len(r.after) == 0 {
			continue
		}

		var kept []int
		for row, origin := range batch.Origins {
			had := r.countTargetsThatHad(origin)
			if had == len(r.after) {
				continue
			}
			if had > 0 && mergesRows(t.node) {
				return errcode.MarkInDoubt.Errorf("its targets have had different rows of %s, and it can make only one result; "+
					"give each its own Read table and %s", r.Next.Table, t.node.Spec.Title)
			}
			kept = append(kept, row)
		}

		batch.Keep(kept)
	}

	return nil
}

func (r trackedScan) countTargetsThatHad(origin record.Origin) (count int) {
	if origin.File != r.Origin {
		return 0
	}
	for _, target := range r.after {
		if r.Cursors[target.Cursor].AlreadyLoaded.Has(origin.Line) {
			count++
		}
	}
	return count
}

// TargetsOf returns the nodes for which a row that a node rejects was read, or nil if it does not come from a watermark.
func (s *Script) TargetsOf(node *plan.Node, reject record.Reject) (ids []string) {
	for id, r := range s.scans {
		if reject.File != r.Origin || !s.Plan.Node(id).Reaches(node) {
			continue
		}
		for _, target := range r.targetsAfter(node) {
			if !r.Cursors[target.Cursor].AlreadyLoaded.Has(reject.Line) {
				ids = append(ids, target.Nodes...)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
