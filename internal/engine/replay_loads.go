package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"stevedore/components"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// earlierLoad is a run that has put rows in the targets: the one that had the rejects, or a replay of it.
type earlierLoad struct {
	PastReplay
	edits *scriptEdits // since then
	// groups are the rejects of the script in question that a replay sent through.
	groups []rejectGroup
}

// loadChecker finds out whether the rows of one script's earlier loads and those of the replay make one right table.
type loadChecker struct {
	*replayChecker
	x      *execution
	groups []rejectGroup
	writes map[string]tableHistory
	// rejects are all that the script has had, in any state.
	rejects []rejectGroup
}

func (c *replayChecker) checkLoads(ctx context.Context, x *execution, groups []rejectGroup, writes map[string]tableHistory) error {
	l := &loadChecker{replayChecker: c, x: x, groups: groups, writes: writes}
	loads, err := l.findLoads()
	if err != nil {
		return err
	}

	for _, target := range x.replay.whole.Nodes {
		if target.Disabled || !target.Is(components.Target) {
			continue
		}
		for _, load := range loads {
			if err := l.checkTarget(ctx, load, target); err != nil {
				return err
			}
		}
	}

	return ctx.Err()
}

// findLoads also gathers the script's rejects.
func (l *loadChecker) findLoads() (_ []earlierLoad, err error) {
	if l.past == nil {
		past, err := l.replay.Past()
		if err != nil {
			return nil, err
		}
		l.past = &pastCalls{PastRejects: past}
		if err := l.past.decode(); err != nil {
			return nil, err
		}
	}

	l.rejects = slices.Clone(l.past.unsent[l.x.keyPrefix])
	loads := []earlierLoad{{PastReplay: PastReplay{Run: l.replay.Run, Version: l.replay.Original}, edits: l.x.replay.original}}
	for i, replay := range l.past.Replays {
		load := earlierLoad{PastReplay: replay, groups: l.past.replayed[i][l.x.keyPrefix]}
		load.edits, err = l.engine.editsSince(replay.Version, l.x.replay.whole, l.groups[0])
		if err != nil {
			return nil, err
		}
		l.rejects = append(l.rejects, load.groups...)
		loads = append(loads, load)
	}

	return loads, nil
}

// pastCalls has the groups of PastRejects by their KeyPrefix, since a loop may have thousands of calls.
type pastCalls struct {
	PastRejects
	unsent   map[string][]rejectGroup
	replayed []map[string][]rejectGroup // as the Replays are
}

func (p *pastCalls) decode() (err error) {
	p.unsent, err = byKeyPrefix(p.Unsent)
	p.replayed = make([]map[string][]rejectGroup, len(p.Replays))
	for i := 0; i < len(p.Replays) && err == nil; i++ {
		p.replayed[i], err = byKeyPrefix(p.Replays[i].Groups)
	}
	return err
}

func byKeyPrefix(groups []RejectGroup) (map[string][]rejectGroup, error) {
	calls, err := byCall(groups)
	found := map[string][]rejectGroup{}
	for _, call := range calls {
		found[call[0].KeyPrefix] = call
	}
	return found, err
}

func (l *loadChecker) checkTarget(ctx context.Context, load earlierLoad, target *plan.Node) error {
	isFirstRun := load.Run == l.replay.Run
	if !load.edits.hasSame(target.ID) {
		if isFirstRun {
			l.checkAdded(ctx, target)
		}
		return nil
	}

	edited := load.edits.before(target, nil)
	isMoved := l.isMoved(load, target)
	if !isMoved && !slices.ContainsFunc(edited, l.shapesReplayedRows) {
		return nil
	}

	checkpoint, err := l.checkpointOf(load, target.ID)
	if err != nil {
		return err
	}

	figures, hasRun := checkpoint.Nodes[target.ID]
	switch {
	case isMoved && figures.Written > 0:
		l.say(&l.Doubts, "%s now writes to another table or connection than in run %d, which loaded %s, so the load would be split in two",
			runreport.NodeName(target.ID), load.Run, runreport.Rows(figures.Written))
	case edited == nil:
	case !isFirstRun:
		difference, err := l.compareReplayed(ctx, load, target.ID, figures.Written)
		l.reportMixture(load, target, figures.Written, difference, err)
	case hasRun && (figures.Written > 0 || !rejectedAll(checkpoint, load.edits.then.Node(target.ID))):
		difference, err := l.comparison(target).run(ctx)
		l.reportMixture(load, target, figures.Written, difference, err)
	}

	return nil
}

// isMoved tells whether the replay would fill another table through a target than an earlier load did.
func (l *loadChecker) isMoved(load earlierLoad, target *plan.Node) bool {
	table := l.writes[target.ID]
	switch {
	case !writesThrough(l.x, target.ID):
		return false
	case load.Run != l.replay.Run:
		return changesTable(load.edits, target)
	}
	return table.isElsewhere || !table.IsRecorded && changesTable(load.edits, target)
}

func writesThrough(x *execution, id string) bool {
	return slices.ContainsFunc(replayTargets(x), func(target *plan.Node) bool { return target.ID == id })
}

// shapesReplayedRows tells whether a node has a part in what the replay writes.
// An edit to it then counts for all the targets after it, even those that the replay passes by.
func (l *loadChecker) shapesReplayedRows(node *plan.Node) bool {
	return slices.ContainsFunc(replayTargets(l.x), func(target *plan.Node) bool {
		return slices.Contains(l.x.replay.whole.Node(target.ID).Upstream(), node)
	})
}

// changesTable tells whether a target has been pointed at another table.
func changesTable(edits *scriptEdits, target *plan.Node) bool {
	_, writesTable := target.Spec.New().(components.TableWriter)
	return writesTable && slices.ContainsFunc(edits.changedProperties(target.ID), func(name string) bool {
		property := target.Spec.Property(name)
		return name == "table" || name == "schema" || property != nil && property.IsDataConnection()
	})
}

// checkpointOf returns an empty one for a node that did not run.
func (l *loadChecker) checkpointOf(load earlierLoad, id string) (*history.Checkpoint, error) {
	stage := load.edits.then.Node(id).Stage
	if stage == nil {
		return &history.Checkpoint{}, nil
	}

	read := func(key string) ([]byte, error) { return l.replay.StageOf(load.Run, key) }
	checkpoint, err := history.LoadCheckpoint(read, l.x.keyPrefix+stage.Name)
	return cmp.Or(checkpoint, &history.Checkpoint{}), err
}

// rejectedAll tells whether every row that was read for a target was rejected on the way there.
func rejectedAll(checkpoint *history.Checkpoint, target *plan.Node) bool {
	var read, rejected int64
	for _, node := range dataUpstream(target) {
		read += checkpoint.Nodes[node.ID].Read
		rejected += checkpoint.Nodes[node.ID].Rejected
	}
	return read > 0 && rejected >= read
}

func (l *loadChecker) comparison(target *plan.Node) loadComparison {
	return loadComparison{
		engine: l.engine, replay: l.replay, plan: l.x.replay, rejects: l.rejects, groups: l.groups, dir: l.x.dir, target: target.ID,
	}
}

// checkAdded is for a target that the first run did not have. It is right only if it is meant for none but the rejects.
func (l *loadChecker) checkAdded(ctx context.Context, target *plan.Node) {
	if !slices.ContainsFunc(dataUpstream(target), l.shapesReplayedRows) {
		return
	}

	name := runreport.NodeName(target.ID)
	place := placeOf(l.x, l.x.plan.Node(target.ID))
	if l.writes[target.ID].IsRecorded { // it has taken the place of another node
		edited := slices.DeleteFunc(l.x.replay.original.before(target, nil), func(node *plan.Node) bool { return node == target })
		if len(edited) > 0 {
			l.reportMixture(earlierLoad{PastReplay: PastReplay{Run: l.replay.Run}, edits: l.x.replay.original}, target, 0,
				loadDifference{}, errors.New(name+" is new"))
		}
		return
	}

	difference, err := l.comparison(target).run(ctx)
	if err != nil || difference.rows {
		l.say(&l.Doubts, "%s has been added since run %d. A replay sends on only the rejects, so %s would lack the other rows",
			name, l.replay.Run, place)
	}
}

var errPartlyReplayed = errors.New("some of them were rejected again on another branch")

// compareReplayed sends the rejects of an earlier replay through the script as it was then, and as it is. It reads no input.
func (l *loadChecker) compareReplayed(ctx context.Context, load earlierLoad, target string, written int64) (loadDifference, error) {
	var difference loadDifference
	var seen int64
	for _, group := range load.groups { // one at a time, since they may now take ways that one replay cannot join
		then, err := l.sumReplayed(ctx, load.Version, group, target)
		if err != nil {
			return difference, err
		}

		now, err := l.sumReplayed(ctx, &Version{Script: l.script, Engine: l.engine}, group, target)
		if err != nil {
			return difference, err
		}

		seen += then.seen
		difference.add(then, now)
	}

	if seen < written {
		return difference, errPartlyReplayed
	}

	return difference, nil
}

func (l *loadChecker) sumReplayed(ctx context.Context, version *Version, group rejectGroup, target string) (*rowSums, error) {
	run := version.Engine.newDesignContext(version.Script, RunOptions{}, connect.ReadOnly)
	run.options.Replay = l.replay
	x, err := run.replayExecution(version.Script, []rejectGroup{group}, &followUps{})
	if x == nil {
		run.close()
		return nil, err
	}

	d := designRunOf(x)
	defer d.close()
	sums := &rowSums{byOrigin: true}
	if err != nil || !writesThrough(x, target) {
		return sums, err
	}

	d.prepareAll(ctx)
	return sums, sums.stream(ctx, d, target)
}

// reportMixture takes the results of a comparison.
func (l *loadChecker) reportMixture(load earlierLoad, target *plan.Node, written int64, difference loadDifference, err error) {
	const mixture = "%s would hold a mixture of old and new rows"
	edited := load.edits.before(target, nil)
	cause := load.edits.describe(edited)
	place := placeOf(l.x, l.x.plan.Node(target.ID))
	loaded := "rows"
	if written > 0 {
		loaded = runreport.Rows(written)
	}

	onlyChecksRows := func(node *plan.Node) bool { return node.Spec.Category == components.Quality && node.Spec.KeepsColumns }
	mayChangeValues := slices.ContainsFunc(edited, func(node *plan.Node) bool { return !onlyChecksRows(node) })
	switch {
	case err != nil && mayChangeValues:
		l.say(&l.Doubts, "%s. That may also change the %s that run %d loaded, and then "+mixture+". It cannot be checked, because %v",
			cause, loaded, load.Run, place, innermost(err))
	case err != nil:
	case difference.rows:
		l.say(&l.Doubts, "%s. That also changes which rows run %d would have loaded, so "+mixture, cause, load.Run, place)
	case difference.columns != nil:
		l.say(&l.Doubts, "%s. That also changes %s among the %s that run %d loaded, so "+mixture,
			cause, listed(difference.columns), loaded, load.Run, place)
	}
}
