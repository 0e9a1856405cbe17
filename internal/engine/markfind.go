package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
)

// markFinder finds the marks of one source's targets.
type markFinder struct {
	*node
	store   MarkStore
	request watermark.Request
	reading *reading
	format1 []string // the keys of the format 1 marks that it has carried over
}

func (n *node) OpenWatermarks(ctx context.Context, request watermark.Request, next watermark.Mark) (*watermark.Reading, error) {
	x := n.execution
	if x.run.options.History == nil {
		return nil, errcode.ProjectNeeded.Errorf("it is remembered in a project; name one with --project")
	}
	next.Progress.Condition = x.run.engine.Secrets.Redact(request.Condition)
	r := &reading{Reading: &watermark.Reading{Origin: request.Origin, Next: next}}
	if earlier := x.readings[n.ID]; earlier != nil { // the stage is being tried again
		earlier.Close()
		delete(x.readings, n.ID)
	}
	finder := &markFinder{node: n, store: x.run.options.History, request: request, reading: r}
	for _, target := range n.downstream() {
		if target.writes() {
			if err := finder.addTarget(ctx, target); err != nil {
				return nil, err
			}
		}
	}
	for _, key := range finder.format1 {
		if err := x.run.options.History.DeleteState(key); err != nil {
			return nil, err
		}
	}
	if r.Cursors == nil {
		r.Cursors = []*watermark.Cursor{{}}
	}
	r.TracksLines = len(r.Cursors) > 1 || r.Cursors[0].MayLeaveRows
	isOtherSource := func(v *vertex) bool { return v != n.vertex && v.has(components.Source) }
	if r.TracksLines && slices.ContainsFunc(x.plan.vertices, isOtherSource) { // a line must tell which row it is
		r.Origin += " (" + n.ID + ")"
	}
	x.readings[n.ID] = r
	return r.Reading, nil
}

func (f *markFinder) addTarget(ctx context.Context, target *vertex) error {
	to, err := f.destinationOf(ctx, target)
	if err == nil && to.write != nil {
		err = checkFeed(f.vertex, target, *to.write)
	}
	if err != nil {
		return err
	}
	for _, other := range f.reading.Sinks {
		if !other.Feed.Target.Is(to.End) {
			continue
		}
		if f.execution.plan.byID[other.Nodes[0]].stage != target.stage {
			return invalid("%s and %s write its rows to %s in different stages, and one mark cannot move with two commits; put them in one stage", other.Nodes[0], target.ID, to.Name)
		}
		other.Nodes = append(other.Nodes, target.ID)
		return nil
	}
	if err := cmp.Or(f.checkDisabledWriters(target, to), f.checkDatedTable(to), f.noteFate(ctx, to)); err != nil {
		return err
	}
	s := &sink{Nodes: []string{target.ID}, Feed: f.newFeed(target, to), OnChange: f.request.OnChange, HandsOn: to.handsOn(), Users: to.users}
	claims := len(f.execution.run.claims)
	if err := f.claimFeed(s.Feed); err != nil {
		return err
	}
	old, err := f.findFeed(ctx, s, to)
	if err == nil && old != nil {
		err = f.settleDelivery(ctx, s, old, to)
	}
	if err != nil {
		return cmp.Or(f.execution.run.unclaim(claims), err)
	}
	// In a table that keeps only one run's rows, or a file, a second change on the same day doubles nothing.
	cursor := &watermark.Cursor{Overwrites: to.write != nil && to.write.Key != nil}
	cursor.TakesChanged = f.request.TakesChanged || cursor.Overwrites || !to.keepsRows() && f.request.IsDate
	if cursor.Overwrites {
		f.reading.NoteKey(to.write.Key)
		f.reading.InOrder = f.reading.InOrder || len(to.write.Key) == 0 // the table is yet to be made, and may have any key
	}
	if old != nil {
		s.Base = old.ID
		s.Feed.WasFilled = old.WasFilled
		cursor.Mark = old.Mark
		s.BaseName = old.Target.Name
		cursor.Fingerprints = s.had(f.store)
		cursor.IsReworded = old.Selection != s.Feed.Selection
		if s.GoesBack {
			cursor.Mark = old.Delivery.Before
		}
	}
	s.Cursor = slices.IndexFunc(f.reading.Cursors, func(other *watermark.Cursor) bool {
		return other.TakesChanged == cursor.TakesChanged && other.Overwrites == cursor.Overwrites && reflect.DeepEqual(other.Mark, cursor.Mark)
	})
	if s.Cursor < 0 {
		s.Cursor = len(f.reading.Cursors)
		f.reading.Cursors = append(f.reading.Cursors, cursor)
	}
	if f.execution.nodes[target].commitsAsItGoes() || slices.ContainsFunc(f.pathTo(target), (*vertex).passesOverRows) {
		f.reading.Cursors[s.Cursor].MayLeaveRows = true
	}
	f.reading.Sinks = append(f.reading.Sinks, s)
	return nil
}

func (f *markFinder) newFeed(target *vertex, to destination) watermark.Feed {
	var route []string
	for _, v := range f.pathTo(target) {
		route = append(route, v.Type, v.settingsDigest())
	}
	feed := watermark.Feed{
		Mark: f.reading.Next, Source: f.tableEnd(f.request.Connection, f.request.Table), Selection: f.request.Selection, Equalities: f.request.Equalities,
		Target: to.End, Route: watermark.Digest(route...), Filters: f.filtersBefore(target), OnlyNewRows: !to.keepsRows(), LastName: to.nameDigest(),
	}
	feed.Script, feed.Environment = f.store.Identity()
	return feed
}

// holdsRowsBack tells a node that sends each row to one of its outlets.
func (v *vertex) holdsRowsBack() bool {
	return v.spec != nil && len(v.spec.Outputs) > 1 && !v.spec.NeedsAllRows
}

// filtersBefore returns the watermark.Feed.Filters of a target. A date is left out, since each night has another.
func (f *markFinder) filtersBefore(target *vertex) map[string]string {
	x, filters := f.execution, map[string]string{}
	for _, v := range f.pathTo(target) {
		if !v.holdsRowsBack() {
			continue
		}
		for _, expression := range expressionsIn(v.spec.Properties, v.Properties) {
			parts, _ := template.Parse(expression) // its own stage reports a bad reference
			for _, part := range parts {
				if value, _ := f.undatedLookup(part.Name); part.Name != "" && !x.scope.holdsSecret(part.Name, value) {
					filters["${"+part.Name+"}"] = watermark.Digest(undated(value.Text))
				}
			}
		}
		if x.call != nil && slices.ContainsFunc(x.call.Inject, func(injection script.Injection) bool { return injection.Node == v.ID }) {
			filters["injected condition in "+v.ID] = v.settingsDigest()
		}
	}
	return filters
}

// claimFeed keeps other runs from the mark, and other sources of this one while the mark has yet to move.
func (f *markFinder) claimFeed(feed watermark.Feed) error {
	for id, other := range f.execution.readings {
		for _, s := range other.Sinks {
			if feed.Choose([]watermark.Feed{s.Feed}, f.request.OnChange).Own != nil {
				return invalid("%s reads the same rows into %s, so the two would share a mark; use one Read table, or set on_change to new_mark", id, feed.Target.Name)
			}
		}
	}
	key := fmt.Sprint(feed.Source.Address, feed.Source.Schema, feed.Source.Name, feed.Selection, feed.Equalities, feed.Column, feed.Target.Address, strings.ToLower(feed.Target.Name))
	return f.LockWork(key, "the watermark of "+feed.Table)
}

// findFeed returns the feed whose mark a target goes on from, or nil if it starts from the first row.
func (f *markFinder) findFeed(ctx context.Context, s *sink, to destination) (*watermark.Feed, error) {
	if err := f.nameMissingTable(s, to); err != nil {
		return nil, err
	}
	stored, err := f.settledFeeds(ctx, s.Feed, to)
	if err != nil {
		return nil, err
	}
	for _, feed := range stored {
		s.Newest = max(s.Newest, feed.ID)
	}
	if to.keepsRows() && to.write.Found == nil {
		return nil, f.noteMissing(stored, to.End)
	}
	choice := s.Feed.Choose(stored, f.request.OnChange)
	if choice.Own != nil {
		s.Replaces = choice.Replaces
		return f.unlessTargetIsNew(ctx, choice.Own, to)
	}
	carried, err := f.carryOver(s.Feed)
	if carried != nil {
		s.Replaces = carried.ID
	}
	if carried != nil || err != nil {
		return carried, err
	}
	if choice.Alike == nil && f.request.OnChange != watermark.NewMark {
		choice, err = f.findMovedTarget(ctx, s.Feed, to)
	}
	if err != nil || choice.Alike == nil {
		return nil, err
	}
	return f.settleDoubt(ctx, choice, to)
}

// nameMissingTable spells a table that is gone as its marks do, which have its name and schema from the catalog.
func (f *markFinder) nameMissingTable(s *sink, to destination) error {
	if to.write == nil || to.write.Found != nil {
		return nil
	}
	marks, err := f.store.Marks(watermark.TargetKey(to.Name))
	for _, mark := range marks {
		feed, err := DecodeFeed(mark)
		if err != nil {
			return err
		}
		if isOfTable(feed, to.End) {
			s.Feed.Target.Schema = feed.Target.Schema
			s.Feed.Target.Name = feed.Target.Name
		}
	}
	return err
}

// isOfTable takes a missing table with no schema to be in any.
func isOfTable(feed watermark.Feed, missing watermark.End) bool {
	return feed.Target.Location.Is(missing.Location) && (missing.Schema == "" || strings.EqualFold(missing.Schema, feed.Target.Schema))
}

// noteMissing remembers that a table is gone. Its marks stay for now, in case it has only been renamed for a while.
func (f *markFinder) noteMissing(stored []watermark.Feed, table watermark.End) error {
	for _, feed := range stored {
		if !isOfTable(feed, table) || f.Rehearsing() {
			continue
		}
		feed.WasMissing = true
		if err := f.store.EditMark(feed.ID, encodeFeed(feed)); err != nil {
			return err
		}
	}
	return nil
}

// carryOver gives a target the mark that a project of format 1 kept for its source, if there is one.
func (f *markFinder) carryOver(feed watermark.Feed) (*watermark.Feed, error) {
	project := f.execution.run.options.History
	kept, err := project.StatesUnder(watermark.Format1Prefix + f.request.Connection + "/")
	if err != nil {
		return nil, err
	}
	found := false
	for _, candidate := range kept {
		var mark watermark.Mark
		if err := json.Unmarshal(candidate.Value, &mark); err != nil {
			return nil, errDamagedMark(err)
		}
		// A where with a variable had a new mark for each value. The last covers the others, unless each had rows of its own.
		isEarlierValue := f.request.Varies && !f.request.SplitsRows && mark.Node == feed.Node && mark.Table == feed.Table && mark.Column == feed.Column
		if candidate.Key == f.request.Format1Key || isEarlierValue {
			found, feed.Mark = true, mark
			f.format1 = append(f.format1, candidate.Key)
		}
	}
	if !found {
		return nil, nil
	}
	feed.LastName = "" // such a mark does not say which file was written last
	if f.Rehearsing() {
		f.format1 = nil
		return &feed, nil
	}
	feed.ID, err = project.AddMark(runrecord.Mark{Target: watermark.TargetKey(feed.Target.Name), Document: encodeFeed(feed)}, nil)
	return &feed, err
}
