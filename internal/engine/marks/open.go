package marks

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// SourceNode is the node of a source, as its step has it.
type SourceNode interface {
	UseSession(ctx context.Context, connection string, use func(connectors.Session) error) error
	LockWork(key, title string) error
	Log(level slog.Level, text string)
	Unchecked(what string)
}

// source is a source whose marks are being found.
type source struct {
	SourceNode
	node    *plan.Node
	request watermark.Request
	script  *Script
	run     *Run
}

// hasRows says yes where it may not look.
func (s *source) hasRows(ctx context.Context, to destination) (hasRows bool, err error) {
	err = s.UseSession(ctx, to.write.Connection, func(session connectors.Session) error {
		dialect := session.Dialect()
		query := "SELECT 1 AS n FROM " + dialect.QuoteTable(to.write.Found.Name) + " " + dialect.LimitClause("1")
		result, err := session.Exec(ctx, query)
		hasRows = result.Rows > 0
		return err
	})
	if errcode.PermissionDenied.Is(err) {
		return true, nil
	}
	return hasRows, err
}

// Open finds the marks of a source's targets. Each moves on to next when its target commits.
func (s *Script) Open(
	ctx context.Context, node *plan.Node, api SourceNode, request watermark.Request, next watermark.Mark,
) (*watermark.Scan, error) {
	if s.Run.Project == nil {
		return nil, history.ErrNoProject
	}

	if earlier := s.scans[node.ID]; earlier != nil { // the stage is being tried again
		earlier.Close()
		delete(s.scans, node.ID)
	}

	next.Progress.Condition = s.Run.Secrets.Redact(request.Condition)
	r := &scan{Scan: &watermark.Scan{Origin: request.Origin, Next: next}}
	from := &source{SourceNode: api, node: node, request: request, script: s, run: s.Run}
	builder := scanBuilder{source: from, finder: &finder{source: from}, scan: r}
	for _, target := range node.Downstream() {
		if !target.Writes() {
			continue
		}
		if err := builder.addTarget(ctx, target); err != nil {
			return nil, err
		}
	}

	if err := builder.finder.deleteMigrated(); err != nil {
		return nil, err
	}

	if r.Cursors == nil {
		r.Cursors = []*watermark.Cursor{{}}
	}

	r.TracksLines = len(r.Cursors) > 1 || r.Cursors[0].ListsNewRows
	isOtherSource := func(other *plan.Node) bool { return other != node && other.Is(components.Source) }
	if r.TracksLines && slices.ContainsFunc(s.Plan.Nodes, isOtherSource) { // a line must tell which row it is
		r.Origin += " (" + node.ID + ")"
	}

	s.setScan(node.ID, r)
	return r.Scan, nil
}

// scanBuilder adds a source's targets to its scan.
type scanBuilder struct {
	*source
	finder *finder
	scan   *scan
}

func (b scanBuilder) addTarget(ctx context.Context, target *plan.Node) error {
	to, err := b.destinationOf(ctx, target)
	if err != nil {
		return err
	}

	if to.write != nil {
		if err := checkRoute(b.node, target, *to.write); err != nil {
			return err
		}
	}

	if shared, err := b.shareMark(target, to); shared || err != nil {
		return err
	}

	if err := b.checkDisabledWriters(target, to); err != nil {
		return err
	}
	if err := b.checkDatedTable(to); err != nil {
		return err
	}
	if err := (deliveries{b.source}).noteFate(ctx, to); err != nil {
		return err
	}

	mark := &targetMark{
		Nodes:          []string{target.ID},
		Feed:           b.newFeed(target, to),
		OnChange:       b.request.OnChange,
		IsIntermediate: to.isIntermediate(),
		Consumers:      to.consumers,
	}
	old, err := b.lockAndFind(ctx, mark, to)
	if err != nil {
		return err
	}

	mark.Cursor = b.addCursor(b.newCursor(mark, old, to))
	if b.script.CommitsAsItGoes(target) || slices.ContainsFunc(b.node.PathTo(target), leavesRows) {
		b.scan.Cursors[mark.Cursor].ListsNewRows = true
	}

	b.scan.Targets = append(b.scan.Targets, mark)
	return nil
}

// shareMark adds a target to the mark of an earlier one that writes to the same place, if there is one.
func (b scanBuilder) shareMark(target *plan.Node, to destination) (shared bool, err error) {
	for _, other := range b.scan.Targets {
		if !other.Feed.Target.Is(to.Dataset) {
			continue
		}
		if b.script.Plan.Node(other.Nodes[0]).Stage != target.Stage {
			return false, invalid("%s and %s write its rows to %s in different stages, and one mark cannot move with two commits; "+
				"put them in one stage", runreport.NodeName(other.Nodes[0]), runreport.NodeName(target.ID), to.Name)
		}
		other.Nodes = append(other.Nodes, target.ID)
		return true, nil
	}
	return false, nil
}

// lockAndFind returns the feed whose mark a target goes on from, or nil. After an error it gives the lock back.
func (b scanBuilder) lockAndFind(ctx context.Context, mark *targetMark, to destination) (*watermark.Feed, error) {
	locksBefore := b.run.WorkLocks.Count()
	if err := b.lockFeed(mark); err != nil {
		return nil, err
	}

	old, err := b.finder.find(ctx, mark, to)
	if err == nil && old != nil {
		err = deliveries{b.source}.settle(ctx, mark, old, to)
	}
	if err == nil {
		return old, nil
	}
	if unlockErr := b.run.WorkLocks.UnlockAfter(b.script.KeyPrefix, locksBefore); unlockErr != nil {
		return nil, unlockErr
	}

	return nil, err
}

// lockFeed keeps other runs from the mark, and other sources of this one while the mark has yet to move.
func (b scanBuilder) lockFeed(mark *targetMark) error {
	feed := mark.Feed
	for id, other := range b.script.scans {
		for _, theirs := range other.Targets {
			if mark.isSameFeed(theirs.Feed, b.request.OnChange) {
				return invalid("%s reads the same rows into %s, so the two would share a mark; "+
					"use one Read table, or set on_change to new_mark", id, feed.Target.Name)
			}
		}
	}
	key := fmt.Sprint(feed.Source.Address, feed.Source.Schema, feed.Source.Name, feed.Selection, feed.Equalities, feed.Column,
		feed.Target.Address, strings.ToLower(feed.Target.Name))
	return b.LockWork(key, "the watermark of "+feed.Table)
}

// newCursor says where the source must start for a target. old is nil if that is the first row.
func (b scanBuilder) newCursor(mark *targetMark, old *watermark.Feed, to destination) *watermark.Cursor {
	cursor := &watermark.Cursor{Overwrites: to.write != nil && to.write.Key != nil}
	// In a table that keeps only one run's rows, or a file, a second change on the same day doubles nothing.
	cursor.TakesChanged = b.request.TakesChanged || cursor.Overwrites || !to.keepsRows() && b.request.IsDate
	if cursor.Overwrites {
		b.scan.NoteKey(to.write.Key)
		if len(to.write.Key) == 0 { // the table is yet to be made, and may have any key
			b.scan.InOrder = true
		}
	}

	if old == nil {
		return cursor
	}

	mark.Base = old.ID
	mark.BaseName = old.Target.Name
	mark.Feed.WasFilled = old.WasFilled
	cursor.Mark = old.Mark
	if mark.GoesBack {
		cursor.Mark = old.Delivery.Before
	}

	cursor.Fingerprints = mark.fingerprints(b.run.Project)
	cursor.ConditionEdited = old.Selection != mark.Feed.Selection
	return cursor
}

// addCursor returns the position of the cursor, or of an equal one that the scan has already.
func (b scanBuilder) addCursor(cursor *watermark.Cursor) int {
	for i, other := range b.scan.Cursors {
		if other.TakesChanged == cursor.TakesChanged && other.Overwrites == cursor.Overwrites &&
			reflect.DeepEqual(other.Mark, cursor.Mark) {
			return i
		}
	}
	b.scan.Cursors = append(b.scan.Cursors, cursor)
	return len(b.scan.Cursors) - 1
}

func (b scanBuilder) newFeed(target *plan.Node, to destination) watermark.Feed {
	var route []string
	for _, node := range b.node.PathTo(target) {
		route = append(route, node.Type, node.PropertiesDigest())
	}

	feed := watermark.Feed{
		Mark:        b.scan.Next,
		Source:      b.run.Opener.LocateTable(b.request.Connection, b.request.Table),
		Selection:   b.request.Selection,
		Equalities:  b.request.Equalities,
		Target:      to.Dataset,
		Route:       watermark.Digest(route...),
		Filters:     b.filtersBefore(target),
		OnlyNewRows: !to.keepsRows(),
		LastName:    to.nameDigest(),
	}
	feed.Script, feed.Environment = b.run.Project.Identity()
	return feed
}

// filtersBefore returns the watermark.Feed.Filters of a target. A date is left out, since each night has another.
func (b scanBuilder) filtersBefore(target *plan.Node) map[string]string {
	filters := map[string]string{}
	for _, node := range b.node.PathTo(target) {
		if !routesRows(node) {
			continue
		}

		for _, part := range resolve.ExpressionParts(node.Spec, node.Properties) {
			value, _ := b.script.undatedLookup(part.Name)
			if part.Name != "" && !b.script.Scope.HoldsSecret(part.Name, value) {
				filters["${"+part.Name+"}"] = watermark.Digest(undated(value.Text))
			}
		}

		isIntoNode := func(injection script.Injection) bool { return injection.Node == node.ID }
		if call := b.script.Call; call != nil && slices.ContainsFunc(call.Inject, isIntoNode) {
			filters["injected condition in "+node.ID] = node.PropertiesDigest()
		}
	}

	return filters
}

// checkDatedTable stops a feed whose every night would fill another table from the first row.
func (b scanBuilder) checkDatedTable(to destination) error {
	if !to.keepsRows() || !to.isDated || dateInName.MatchString(b.request.Table.Name) || b.request.OnChange == watermark.NewMark {
		return nil
	}
	err := errcode.MarkInDoubt.Errorf("each date gives another table, as %s, and each would get every row. "+
		"Turn on the target's only_new_rows, or set on_change to new_mark if that is intended", to.Name)
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Give each table every row", "on_change", watermark.NewMark))
}

// checkDisabledWriters refuses a target that shares its mark with a disabled node, if the two would get different rows.
func (b scanBuilder) checkDisabledWriters(target *plan.Node, to destination) error {
	if to.write == nil || !slices.ContainsFunc(b.node.PathTo(target), routesRows) {
		return nil
	}

	for _, other := range b.script.Plan.Nodes {
		if !other.Disabled || !other.Writes() || !wouldGetRows(other, b.node) || hasOnlySendersOf(other, target) {
			continue
		}
		write := b.script.TableWrite(other)
		if write != nil && write.Connection == to.write.Connection && strings.EqualFold(write.Table.String(), to.write.Table.String()) {
			return invalid("%s is disabled, and shares the mark of %s with %s, so its rows would be lost; "+
				"enable both, disable both, or unlink it", runreport.NodeName(other.ID), write.Table, runreport.NodeName(target.ID))
		}
	}

	return nil
}

// wouldGetRows is like Reaches, but also follows the links of disabled nodes.
func wouldGetRows(node, from *plan.Node) bool {
	reached := []*plan.Node{node}
	for i := 0; i < len(reached); i++ {
		for _, link := range reached[i].In {
			if link.Kind != plan.OrderLink && !link.IsErrorsOrTotals() && !slices.Contains(reached, link.Sender) {
				reached = append(reached, link.Sender)
			}
		}
	}
	return slices.Contains(reached, from)
}

// hasOnlySendersOf tells whether every outlet that feeds a node also feeds another.
func hasOnlySendersOf(node, other *plan.Node) bool {
	for _, link := range node.In {
		isFromSameOutlet := func(theirs *plan.Link) bool { return theirs.Sender == link.Sender && theirs.FromPort == link.FromPort }
		if link.Kind != plan.OrderLink && !slices.ContainsFunc(other.In, isFromSameOutlet) {
			return false
		}
	}
	return true
}
