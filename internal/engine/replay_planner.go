package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// replayPlanner decides where each group of one script's rejects enters it, and which way they go.
type replayPlanner struct {
	*replayPlan
	engine    *Engine
	replay    *Replay
	keyPrefix string
	item      string                         // of a loop's call
	loaded    map[string]*history.Checkpoint // by the keys of their stages

	// These count rows for the notes, by what is to be said of them.
	remarks []remark
}

// remark is a sentence about some rows, with %s for their number.
type remark struct {
	format string
	rows   int
}

// pendingFixes are a user's fixes to rows that have yet to reach the node where they were made.
type pendingFixes map[record.Origin][]record.FieldFix

func (p pendingFixes) fields() (names []string) {
	for _, fixes := range p {
		for _, fix := range fixes {
			if !slices.Contains(names, fix.Field) {
				names = append(names, fix.Field)
			}
		}
	}
	slices.Sort(names)
	return names
}

// alwaysFixedWith tells whether each row with a fix to one field has a fix to the other too.
func (p pendingFixes) alwaysFixedWith(field, other string) bool {
	for _, fixes := range p {
		isFixed := func(name string) bool {
			return slices.ContainsFunc(fixes, func(fix record.FieldFix) bool { return strings.EqualFold(fix.Field, name) })
		}
		if isFixed(field) && !isFixed(other) {
			return false
		}
	}
	return true
}

// planReplay narrows a plan down to what the rejects need.
func planReplay(e *Engine, replay *Replay, narrowed *plan.Plan, groups []rejectGroup) (_ *replayPlan, err error) {
	p := &replayPlanner{engine: e, replay: replay, keyPrefix: groups[0].KeyPrefix, loaded: map[string]*history.Checkpoint{}}
	p.item = groups[0].Item
	p.replayPlan = &replayPlan{
		groups:      map[string][]rejectGroup{},
		fixes:       map[string]pendingFixes{},
		whole:       plan.Build(e.Components, narrowed.Script),
		checkpoints: p.checkpointOf,
	}
	p.original, err = e.editsSince(replay.Original, p.whole, groups[0])
	if err != nil {
		return nil, err
	}

	points := make([]plan.RejectPoint, len(groups))
	for i, group := range groups {
		points[i], err = p.place(group)
		if err != nil {
			return nil, err
		}
	}

	p.ReplayRoles, err = narrowed.NarrowForReplay(points, p.checkCommitted)
	p.writeNotes()
	return p.replayPlan, err
}

func (p *replayPlanner) checkpoint(stageKey string) (_ *history.Checkpoint, err error) {
	if _, isLoaded := p.loaded[stageKey]; !isLoaded {
		p.loaded[stageKey], err = history.LoadCheckpoint(p.replay.stage, stageKey)
	}
	return p.loaded[stageKey], err
}

// checkpointOf returns an empty one for a node that did not run.
func (p *replayPlanner) checkpointOf(id string) (*history.Checkpoint, error) {
	node := p.original.then.Node(id)
	if node == nil || node.Stage == nil {
		return &history.Checkpoint{}, nil
	}
	c, err := p.checkpoint(p.keyPrefix + node.Stage.Name)
	return cmp.Or(c, &history.Checkpoint{}), err
}

// checkCommitted takes the key that a stage had, or the one that it has now.
func (p *replayPlanner) checkCommitted(stageKey string) error {
	c, err := p.checkpoint(stageKey)
	if first := p.whole.Node(strings.TrimPrefix(stageKey, p.keyPrefix)); c == nil && err == nil && first != nil && first.Stage != nil {
		c, err = p.checkpoint(p.keyPrefix + p.original.stageName(first.Stage))
	}
	if err == nil && (c == nil || c.Failed) {
		const advice = "mend the cause, and resume or repeat the run"
		if p.item != "" {
			return plan.RefuseReplay("the load of the call for %s was rolled back, so its good rows are missing too; %s, "+
				"or replay the other calls' rejects with --item", p.item, advice)
		}
		return plan.RefuseReplay("their load was rolled back, so the good rows are missing too; " + advice)
	}
	return err
}

// place finds where a group enters the script.
func (p *replayPlanner) place(group rejectGroup) (plan.RejectPoint, error) {
	point := plan.RejectPoint{
		Node:        group.Node,
		Toward:      group.Toward,
		OfReference: group.Port != script.In,
		Targets:     group.Targets,
		Stage:       group.Stage,
		KeyPrefix:   group.KeyPrefix,
	}
	p.hasTargets = p.hasTargets || group.Targets != nil
	for _, id := range []string{group.Node, cmp.Or(group.Toward, group.Node)} {
		if node := p.whole.Node(id); node == nil || node.Disabled {
			return point, plan.RefuseReplay("the script no longer runs %s, which rejected them", runreport.NodeName(id))
		}
	}

	if err := p.checkCommitted(group.Stage); err != nil {
		return point, err
	}

	edits, err := p.editsFor(group)
	if err != nil {
		return point, err
	}

	if err := p.startAgainIfEdited(&group, &point, edits); err != nil {
		return point, err
	}
	if err := p.checkRoute(group, point, edits); err != nil {
		return point, err
	}
	if err := p.keepFixes(group, &point, edits); err != nil {
		return point, err
	}

	p.noteSourceEdits(group, edits)
	p.groups[point.Node] = append(p.groups[point.Node], group)
	return point, nil
}

func (p *replayPlanner) editsFor(group rejectGroup) (*scriptEdits, error) {
	if group.Version == p.replay.Original {
		return p.original, nil
	}
	return p.engine.editsSince(group.Version, p.whole, group)
}

// startAgainIfEdited moves a group to its source, if its rows were made by nodes that have changed since.
func (p *replayPlanner) startAgainIfEdited(group *rejectGroup, point *plan.RejectPoint, edits *scriptEdits) error {
	rejecting, source := p.whole.Node(group.Node), p.whole.Node(group.Source)
	if point.OfReference {
		return nil // the plan refuses it
	}

	edited := edits.before(rejecting, source)
	isStale := edited != nil
	if !isStale { // an earlier replay has made them anew, but a fix that was undone since has put back an older value
		edits = p.original
		edited = edits.before(rejecting, source)
	}
	if edited == nil {
		return nil
	}

	cause := edits.describe(edited)
	raw, passed, err := p.wayBack(*group, edits, cause)
	if err != nil && isStale {
		return err
	} else if err != nil {
		return nil //nolint:nilerr // the rows as they are kept will do
	}

	group.startsAgain = true
	group.Schema = raw.Schema
	point.Node = group.Source
	point.Toward = cmp.Or(group.Toward, group.Node)
	point.Passed = passed
	p.remark(group.Count, "%s that "+p.literal(group.Node)+" rejected will start again at "+p.literal(group.Source)+
		", since "+strings.ReplaceAll(cause, "%", "%%"))
	return nil
}

// literal is a node's name for a remark's format.
func (p *replayPlanner) literal(id string) string {
	return strings.ReplaceAll(runreport.NodeName(id), "%", "%%")
}

// wayBack returns what a group's source needs to make the rows again, and the Passed of their RejectPoint.
func (p *replayPlanner) wayBack(group rejectGroup, edits *scriptEdits, cause string) (raw history.RawSource, passed []string, err error) {
	rejecting, source := p.whole.Node(group.Node), p.whole.Node(group.Source)
	refuse := func(why string, args ...any) error {
		return plan.RefuseReplay("%s since %s rejected them, so they would have to start again at their source, but %s",
			cause, runreport.NodeName(group.Node), fmt.Sprintf(why, args...))
	}

	for _, node := range dataUpstream(rejecting)[1:] {
		if source != nil && !source.Reaches(node) {
			continue
		}
		if node.Spec.MultipliesRows {
			return raw, nil, refuse("%s makes several rows of one, and the others may be loaded already", runreport.NodeName(node.ID))
		}
		if !node.NeedsAllRows() {
			continue
		}
		if !node.Spec.KeepsColumns || edits.isEdited(node) || edits.before(node, source) != nil {
			return raw, nil, refuse("%s needs all the rows, and not only these", runreport.NodeName(node.ID))
		}
		passed = append(passed, node.ID)
	}

	checkpoint, err := p.checkpointOf(group.Source)
	if err != nil {
		return raw, nil, err
	}

	raw, isKept := checkpoint.Sources[group.Source]
	switch {
	case !isKept:
		return raw, nil, refuse("run %d did not keep them as they were read", p.replay.Run)
	case !p.original.hasSame(group.Source) || !source.Reaches(rejecting):
		return raw, nil, refuse("%s no longer sends its rows there", runreport.NodeName(group.Source))
	}

	return raw, passed, nil
}

// checkRoute makes sure that rows which are meant for one node reach no target that has had them, and none that may have.
func (p *replayPlanner) checkRoute(group rejectGroup, point plan.RejectPoint, edits *scriptEdits) error {
	if point.Toward == "" {
		return nil
	}

	toward := p.whole.Node(point.Toward)
	route, err := p.whole.RouteOf(p.whole.Node(point.Node), toward)
	if err != nil {
		return err
	}

	var bypassed []string
	for _, version := range []*scriptEdits{p.original, edits} {
		from, to := version.then.Node(point.Node), version.then.Node(point.Toward)
		if from == nil || to == nil || !from.Reaches(to) {
			continue
		}
		earlier, err := version.then.RouteOf(from, to)
		if err != nil {
			return err
		}
		for _, target := range earlier.Bypassed() {
			bypassed = append(bypassed, target.ID)
		}
	}

	for _, node := range route.Nodes {
		switch {
		case !node.Writes():
		case slices.Contains(bypassed, node.ID):
			return plan.RefuseReplay("they have been to %s already, and the links as they are now could send them there again",
				runreport.NodeName(node.ID))
		case group.Targets != nil && !toward.Reaches(node):
			return plan.RefuseReplay("they could now go to %s, whose watermark may have passed them or not", runreport.NodeName(node.ID))
		}
	}

	for _, target := range route.Bypassed() {
		if slices.Contains(bypassed, target.ID) {
			p.remark(group.Count, "%s went to "+p.literal(target.ID)+" the first time, and will not go there again")
		}
	}

	return nil
}

// keepFixes finds the fixes that the rows do not hold as they enter, and has them put back where they were made.
func (p *replayPlanner) keepFixes(group rejectGroup, point *plan.RejectPoint, edits *scriptEdits) error {
	if group.WithFixes == nil {
		return nil
	}

	isPending := map[string]bool{point.Node: false}
	err := group.WithFixes(func(reject record.Reject) error {
		for _, fix := range reject.Fixes {
			id := strings.TrimPrefix(fix.Node, group.NodePrefix)
			if _, isKnown := isPending[id]; !isKnown {
				isPending[id] = group.startsAgain || edits.then.Node(group.Node).Reaches(edits.then.Node(id))
			}
			if isPending[id] {
				p.addFix(id, record.Origin{File: reject.File, Line: reject.Line}, fix)
			}
		}
		return nil
	})

	for _, id := range slices.Sorted(maps.Keys(isPending)) {
		if !isPending[id] {
			continue
		}
		node := p.whole.Node(id)
		if node == nil || !p.whole.Node(point.Node).Reaches(node) || len(node.RowsInto(script.In)) != 1 {
			return plan.RefuseReplay("the fixes that were made to them at %s would be lost, since they cannot be put back there; "+
				"undo those fixes first", runreport.NodeName(id))
		}
		if err := p.checkNoWayAround(p.whole.Node(point.Node), node, edits); err != nil {
			return err
		}
		point.FixedAt = append(point.FixedAt, id)
	}

	return err
}

// checkNoWayAround makes sure that no edit can turn rows aside, to a target, before they get to the node that has their fixes.
func (p *replayPlanner) checkNoWayAround(from, fixedAt *plan.Node, edits *scriptEdits) error {
	route, err := p.whole.RouteOf(from, fixedAt)
	if err != nil {
		return err
	}

	for _, node := range route.Before {
		if !p.original.affects(node) && !edits.affects(node) {
			continue
		}
		for _, link := range node.Out {
			if !link.CarriesData() || !route.Opens(link) || link.Receiver.Reaches(fixedAt) {
				continue
			}
			aside := link.Receiver.Downstream()
			if at := slices.IndexFunc(aside, (*plan.Node).Writes); at >= 0 {
				return plan.RefuseReplay("they could now go to %s without the fixes that were made to them at %s; undo those fixes first",
					runreport.NodeName(aside[at].ID), runreport.NodeName(fixedAt.ID))
			}
		}
	}

	return nil
}

func (p *replayPlanner) addFix(id string, origin record.Origin, fix record.FieldFix) {
	if p.fixes[id] == nil {
		p.fixes[id] = pendingFixes{}
	}
	p.fixes[id][origin] = append(p.fixes[id][origin], fix)
}

// noteSourceEdits tells of an edit that a user may expect to count, such as one to a query.
func (p *replayPlanner) noteSourceEdits(group rejectGroup, edits *scriptEdits) {
	for _, node := range dataUpstream(p.whole.Node(group.Node)) {
		if !node.Is(components.Source) || group.Source != "" && group.Source != node.ID || !edits.hasSame(node.ID) {
			continue
		}
		if _, parsesAgain := node.Spec.New().(components.RejectParser); !parsesAgain && edits.changedProperties(node.ID) != nil {
			p.remark(group.Count, p.literal(node.ID)+" has been edited, but a replay reads nothing again: it takes %s as read before")
		}
	}
}

func (p *replayPlanner) remark(rows int, format string) {
	at := slices.IndexFunc(p.remarks, func(r remark) bool { return r.format == format })
	if at < 0 {
		at = len(p.remarks)
		p.remarks = append(p.remarks, remark{format: format})
	}
	p.remarks[at].rows += rows
}

func (p *replayPlanner) writeNotes() {
	for _, r := range p.remarks {
		p.notes = append(p.notes, fmt.Sprintf(r.format, runreport.Rows(int64(r.rows))))
	}
	for _, id := range slices.Sorted(maps.Keys(p.fixes)) {
		p.notes = append(p.notes, fmt.Sprintf("%s will keep what was fixed by hand in %s, in the place of what now reaches %s",
			runreport.Rows(int64(len(p.fixes[id]))), listed(p.fixes[id].fields()), runreport.NodeName(id)))
	}
}
