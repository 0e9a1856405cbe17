package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
)

// A source with a watermark has a mark for each of its targets. reading.go follows its rows to them,
// markfind.go finds their marks, and markcommit.go moves each with its target's commit.

// reading is one pass over such a source. A checkpoint keeps it if a target is in a later stage.
type reading struct {
	*watermark.Reading `json:"reading"`
	Sinks              []*sink `json:"sinks"`
}

// sink is one target of a reading.
type sink struct {
	Nodes  []string       `json:"nodes"` // that write it, all in one stage
	Cursor int            `json:"cursor"`
	Feed   watermark.Feed `json:"feed"`
	// Base is the stored mark that the rows were read from, and Replaces the one that the next takes the place of. Each may be 0.
	Base     int64 `json:"base"`
	Replaces int64 `json:"replaces"`
	// BaseName is the target's name in Base, which differs from the present one after a rename.
	BaseName string `json:"base_name,omitempty"`
	// Newest is the last mark of a target of that name that was stored by then.
	Newest int64 `json:"newest"`

	OnChange string `json:"on_change"`

	// These are for a target that HandsOn its rows to later steps. If it GoesBack, the rows were read from the mark before Base.
	// Waiting is that mark if the target still has the rows since then, and nothing has used them.
	HandsOn  bool             `json:"hands_on,omitempty"`
	Users    []watermark.User `json:"users,omitempty"`
	GoesBack bool             `json:"goes_back,omitempty"`
	Waiting  *watermark.Mark  `json:"waiting,omitempty"`

	// Left is the lines that a Limit kept from it.
	Left watermark.Lines `json:"left"`

	done, rejected watermark.Lines // of a target that commits as it goes
	openMark       int64           // that stands in the project meanwhile
}

// downstream returns the nodes that a node's rows can reach, itself first.
func (v *vertex) downstream() []*vertex {
	reached := []*vertex{v}
	for i := 0; i < len(reached); i++ {
		for _, e := range reached[i].out {
			if e.carriesData() && !slices.Contains(reached, e.to) {
				reached = append(reached, e.to)
			}
		}
	}
	return reached
}

// pathTo returns the nodes between a source and a target.
func (v *vertex) pathTo(target *vertex) []*vertex {
	return slices.DeleteFunc(v.downstream()[1:], func(between *vertex) bool {
		return between == target || !slices.Contains(between.downstream(), target)
	})
}

// sinksAfter returns the targets that rows at a node can reach.
func (r *reading) sinksAfter(v *vertex) []*sink {
	reached := v.downstream()
	return slices.DeleteFunc(slices.Clone(r.Sinks), func(s *sink) bool {
		return !slices.ContainsFunc(reached, func(target *vertex) bool { return slices.Contains(s.Nodes, target.ID) })
	})
}

// lineTracker ties a node to a reading whose rows it gets.
type lineTracker struct {
	*reading
	sinks []*sink // after the node
}

// trackLines finds the readings for which a node must look at each row's line.
func (n *node) trackLines(context.Context) error {
	x := n.execution
	n.trackers = nil
	for id, r := range x.readings {
		if r.TracksLines && slices.Contains(x.plan.byID[id].downstream(), n.vertex) {
			n.trackers = append(n.trackers, lineTracker{r, r.sinksAfter(n.vertex)})
		}
	}
	return nil
}

func (n *node) noteLines(origins []record.Origin, set func(*sink) *watermark.Lines) {
	for _, tracker := range n.trackers {
		for _, origin := range origins {
			for i := 0; i < len(tracker.sinks) && origin.File == tracker.Origin; i++ {
				set(tracker.sinks[i]).Set(origin.Line, true)
			}
		}
	}
}

func (n *node) LeaveForNextRun(origins []record.Origin) {
	n.noteLines(origins, func(s *sink) *watermark.Lines { return &s.Left })
}

func (n *node) MarkCommitted(origins []record.Origin) {
	n.noteLines(origins, func(s *sink) *watermark.Lines { return &s.done })
}

func (n *node) noteRejected(reject record.Reject) {
	n.noteLines([]record.Origin{{File: reject.File, Line: reject.Line}}, func(s *sink) *watermark.Lines { return &s.rejected })
}

// targetsOf returns the nodes for which a rejected row was read, or nil if it does not come from a watermark.
func (n *node) targetsOf(reject record.Reject) (ids []string) {
	x := n.execution
	for id, r := range x.readings {
		if reject.File != r.Origin || !slices.Contains(x.plan.byID[id].downstream(), n.vertex) {
			continue
		}
		for _, s := range r.sinksAfter(n.vertex) {
			if !r.Cursors[s.Cursor].Had.Has(reject.Line) {
				ids = append(ids, s.Nodes...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// dropOldRows takes out of a batch the rows that every target after the node has had, and were read for another.
func (n *node) dropOldRows(batch *record.Batch) error {
	for _, tracker := range n.trackers {
		if len(tracker.Cursors) == 1 || len(tracker.sinks) == 0 {
			continue
		}
		var kept []int
		for row, origin := range batch.Origins {
			had := 0
			for _, s := range tracker.sinks {
				if origin.File == tracker.Origin && tracker.Cursors[s.Cursor].Had.Has(origin.Line) {
					had++
				}
			}
			if had == len(tracker.sinks) {
				continue
			}
			if had > 0 && n.spec.NeedsAllRows && !n.passesOverRows() {
				return errcode.MarkInDoubt.Errorf("its targets have had different rows of %s, and it can make only one result; give each its own Read table and %s", tracker.Next.Table, n.spec.Title)
			}
			kept = append(kept, row)
		}
		n.Count(components.Filtered, batch.Len()-len(kept))
		batch.Keep(kept)
	}
	return nil
}

func (v *vertex) passesOverRows() bool {
	if v.spec == nil {
		return false
	}
	_, passes := v.spec.New().(builtinapi.Limiter)
	return passes
}

// commitsAsItGoes tells a node that may have dealt with some of its rows when its stage fails.
func (n *node) commitsAsItGoes() bool {
	return n.commitsItself() || n.has(components.Action) && n.execution.shared == nil
}

// The links under which a checkpoint holds a reading's fingerprints.
func fingerprintsLink(source string) string { return "fingerprints of " + source }
func takenLink(source string, cursor int) string {
	return fmt.Sprintf("taken %d of %s", cursor, source)
}

// holdReadings returns those of the stage's readings that later stages need, and stores their fingerprints.
func (s *stage) holdReadings() (map[string]*reading, error) {
	x, held := s.execution, map[string]*reading{}
	for _, n := range s.nodes {
		for id, r := range x.readings {
			source := x.plan.byID[id]
			isLater := func(target *sink) bool { return x.plan.byID[target.Nodes[0]].stage.position > n.stage.position }
			if held[id] != nil || !slices.ContainsFunc(r.Sinks, isLater) || !slices.Contains(source.downstream(), n.vertex) {
				continue
			}
			held[id] = r
			if source.stage != n.stage {
				continue // a Limit here may have left lines, but the fingerprints are stored
			}
			hold := func(link string) func([]byte) error {
				return func(chunk []byte) error { return x.run.options.History.HoldRows(s.key, link, chunk) }
			}
			err := r.Fingerprints.Chunks(hold(fingerprintsLink(id)))
			for i, cursor := range r.Cursors {
				err = cmp.Or(err, cursor.Taken.Chunks(hold(takenLink(id, i))))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return held, nil
}

func (s *stage) restoreReadings(held map[string]*reading) error {
	x, history := s.execution, s.execution.run.options.History
	for id, r := range held {
		for _, target := range r.Sinks {
			if x.plan.byID[id] == nil || x.plan.byID[target.Nodes[0]] == nil {
				return errChangedSince(x.prefix + id)
			}
		}
		if earlier := x.readings[id]; earlier != nil {
			earlier.Sinks = r.Sinks
			continue
		}
		x.readings[id] = r
		err := history.HeldRows(s.key, fingerprintsLink(id), r.Fingerprints.Add)
		for i, cursor := range r.Cursors {
			err = cmp.Or(err, history.HeldRows(s.key, takenLink(id, i), cursor.Taken.Add))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
