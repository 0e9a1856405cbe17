package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/writelog"
	"stevedore/internal/script"
)

// ReplayCheck is what is known of a replay before it runs. Its texts are sentences with no capital and no full stop.
type ReplayCheck struct {
	// Refusal is why the replay would be wrong or would fail, or nil.
	Refusal error
	// Doubts are why it may leave a wrong table. A person must accept them.
	Doubts []string
	// Notes say what it will do that is out of the ordinary.
	Notes []string
	// OverridesEdit says that a fix made by hand will take the place of a value from an edited node. One of the Notes tells which.
	OverridesEdit bool
	// FullRun says what a run of the whole script would do in its place. It goes with a Refusal or with Doubts.
	FullRun []string
}

// CheckDepth says how far a check goes. Each depth includes those before it.
type CheckDepth int

// The depths.
const (
	// CheckRecords looks only at the script and the project.
	CheckRecords CheckDepth = iota
	// CheckColumns flows the rejects' columns through the script, as the designer does. It connects to nothing.
	CheckColumns
	// CheckInput is the only one that finds Doubts. If the script has been edited it connects, and reads the run's input again.
	CheckInput
)

// CheckReplay decides whether a replay would be right. It writes nothing.
func (e *Engine) CheckReplay(ctx context.Context, s *script.Script, replay *Replay, depth CheckDepth) ReplayCheck {
	c := &replayChecker{engine: e, script: s, replay: replay, depth: depth}
	calls, err := byCall(replay.Groups)
	for i := 0; i < len(calls) && err == nil; i++ {
		err = cmp.Or(ctx.Err(), c.checkCall(ctx, calls[i]))
	}

	c.Refusal = e.Secrets.Error(err)
	if errcode.NotReplayable.Is(err) || errcode.SecretNotKept.Is(err) || c.Doubts != nil {
		for _, groups := range calls {
			c.describeFullRun(groups)
		}
	}

	return c.ReplayCheck
}

// replayChecker is the state of CheckReplay.
type replayChecker struct {
	ReplayCheck
	engine *Engine
	script *script.Script
	replay *Replay
	depth  CheckDepth
	past   *pastCalls // once it has been read
}

// say adds a sentence to a list, once. A loop may have thousands of calls, and a few are enough to decide by.
func (c *replayChecker) say(list *[]string, format string, args ...any) {
	const most = 8
	if text := c.engine.Secrets.Redact(fmt.Sprintf(format, args...)); len(*list) < most && !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

func (c *replayChecker) checkCall(ctx context.Context, groups []rejectGroup) error {
	x, scopeErr := c.newExecution(groups, connect.Offline)
	if x == nil {
		return scopeErr
	}

	if c.depth == CheckInput && hasEditedTarget(x) {
		x.run.close()
		x, _ = c.newExecution(groups, connect.ReadOnly) // it has just worked
	}

	d := designRunOf(x)
	defer d.close()
	for _, note := range x.replay.notes {
		c.say(&c.Notes, "%s", note)
	}

	c.OverridesEdit = c.OverridesEdit || len(x.replay.fixes) > 0
	if err := checkRowsAreWhole(x); err != nil {
		return err
	}

	writes, err := c.laterWrites(x)
	if err != nil {
		return err
	}
	if c.depth == CheckRecords {
		return scopeErr
	}

	if scopeErr == nil { // otherwise a secret is yet to be asked for, or the replay itself will say what is wrong
		if err := checkColumns(ctx, d); err != nil {
			return err
		}
	}

	if c.depth < CheckInput {
		return nil
	}

	if err := c.checkRereads(ctx, x, groups, writes); err != nil {
		return err
	}

	c.checkFixes(d)
	return c.checkLoads(ctx, x, groups, writes)
}

func (c *replayChecker) newExecution(groups []rejectGroup, access connect.Access) (*execution, error) {
	run := c.engine.newDesignContext(c.script, RunOptions{}, access)
	run.options.Replay = c.replay
	return run.replayExecution(c.script, groups, &followUps{})
}

// replayTargets returns the nodes that the replay writes through.
func replayTargets(x *execution) (targets []*plan.Node) {
	for _, stage := range x.plan.Stages {
		for _, node := range stage.Nodes {
			if node.Is(components.Target) {
				targets = append(targets, node)
			}
		}
	}
	return targets
}

// hasEditedTarget tells whether the rows of one of them are now made in another way than in the first run.
func hasEditedTarget(x *execution) bool {
	return slices.ContainsFunc(replayTargets(x), func(target *plan.Node) bool {
		return x.replay.original.hasSame(target.ID) && x.replay.original.before(x.replay.whole.Node(target.ID), nil) != nil
	})
}

// checkRowsAreWhole looks for a value that was not kept. A row that starts again has it worked out anew.
func checkRowsAreWhole(x *execution) error {
	for _, groups := range x.replay.groups {
		for _, group := range groups {
			if group.startsAgain || group.Masked == nil {
				continue
			}
			if err := group.Masked(resolve.CheckRejectWhole); err != nil {
				return err
			}
		}
	}
	return nil
}

// tableHistory is what the project's writelog has on a target's table.
type tableHistory struct {
	writelog.SinceRejects
	// isElsewhere says that the target's connection now leads to another database than in the first run.
	isElsewhere bool
}

// laterWrites asks the project's writelog now what each target will ask it again once it has its lock. The keys are the targets' ids.
func (c *replayChecker) laterWrites(x *execution) (map[string]tableHistory, error) {
	writes := map[string]tableHistory{}
	log := writelog.Log{Store: c.replay.Writes}
	for _, target := range replayTargets(x) {
		table := x.marks.TableWrite(target)
		if table == nil || table.Connection == "" || table.Table.Name == "" {
			continue
		}

		rejects := writelog.Rejects{Run: c.replay.Run, StageKey: x.nodes[target].committedStageKey(), UnrecordedRun: c.replay.Since}
		located, err := log.AsRecorded(rejects, x.run.pool.LocateWrite(*table))
		if err != nil {
			return nil, err
		}

		since, err := log.CheckReplay(rejects, located, *table)
		if err != nil {
			return nil, err
		}

		wroteElsewhere, err := log.WroteElsewhere(rejects, located)
		if err != nil {
			return nil, err
		}

		writes[target.ID] = tableHistory{SinceRejects: since, isElsewhere: wroteElsewhere && !since.IsRecorded}
	}

	return writes, nil
}

// checkColumns returns the first error that the rejects' columns are sure to meet.
func checkColumns(ctx context.Context, d *designRun) error {
	d.prepareAll(ctx)
	for _, stage := range d.plan.Stages {
		for _, planned := range stage.Nodes {
			cause := d.causes[d.nodes[planned]]
			isFault := slices.ContainsFunc(d.problems, func(p runreport.Problem) bool { return p.Node == planned.ID && !p.Warning })
			switch {
			case cause == nil:
			case errcode.SecretNotKept.Is(cause) && d.run.options.Replay.AwaitsSecrets:
			case errcode.SecretNotKept.Is(cause), errcode.NotReplayable.Is(cause) && d.replay.rejectingNode(planned) != nil:
				return cause
			case errcode.NotReplayable.Is(cause), isFault:
				return plan.RefuseReplay("%s: %w", runreport.NodeName(planned.ID), cause)
			}
		}
	}

	return ctx.Err()
}

// checkFixes looks for a column that is worked out again from a value which a fix replaces only further on.
func (c *replayChecker) checkFixes(d *designRun) {
	if len(d.replay.fixes) == 0 {
		return
	}

	design := Design{Nodes: map[string]NodeDesign{}, Lookup: d.scope.LookupShown, TypedLookup: d.scope.LookupTyped}
	for _, n := range d.nodes {
		design.Nodes[n.ID] = d.describe(n)
	}

	for _, id := range slices.Sorted(maps.Keys(d.replay.fixes)) {
		fixes := d.replay.fixes[id]
		for _, field := range fixes.fields() {
			computed := c.replay.ComputedFrom(d.plan.Script, design, id, field)
			computed = slices.DeleteFunc(computed, func(other string) bool { return fixes.alwaysFixedWith(field, other) })
			if len(computed) > 0 {
				c.say(&c.Doubts, "the column %s was fixed by hand at %s, but %s would be worked out before that, without the fix. "+
					"Fix %[3]s too, or undo the fix", field, runreport.NodeName(id), listed(computed))
			}
		}
	}
}

// innermost leaves out the id of the node that an error comes from.
func innermost(err error) error {
	if nodeErr, ok := errors.AsType[*runreport.NodeError](err); ok {
		return nodeErr.Err
	}
	return err
}

// placeOf names what a target writes.
func placeOf(x *execution, target *plan.Node) string {
	if table := x.marks.TableWrite(target); table != nil && table.Table.Name != "" {
		return "the table " + table.Table.String()
	}
	return "the output of " + runreport.NodeName(target.ID)
}

// describeFullRun says what a run would do to each target of the script that some rejects come from.
func (c *replayChecker) describeFullRun(groups []rejectGroup) {
	s, dir, err := c.engine.scriptOf(c.script, groups[0])
	if err != nil {
		return
	}

	p := c.engine.buildPlan(s, dir)
	edits, err := c.engine.editsSince(c.replay.Original, p, groups[0])
	if err != nil || p.Err() != nil {
		return
	}

	run := c.engine.newDesignContext(s, RunOptions{}, connect.Offline)
	defer run.close()
	x, _ := run.executionAsOf(c.replay, groups, executionOptions{plan: p, dir: dir, followUps: &followUps{}})
	defer x.release()
	for _, target := range replayTargets(x) {
		// A checkpoint that cannot be read has been reported.
		checkpoint, _ := history.LoadCheckpoint(c.replay.stage, x.keyPrefix+edits.stageName(target.Stage))
		var loaded int64
		if checkpoint != nil && !checkpoint.Failed {
			loaded = checkpoint.Nodes[target.ID].Written
		}
		if effect := c.fullRunEffect(x, target, loaded); effect != "" {
			c.say(&c.FullRun, "%s", effect)
		}
	}
}

func (c *replayChecker) fullRunEffect(x *execution, target *plan.Node, loaded int64) string {
	sources := slices.DeleteFunc(dataUpstream(target), func(node *plan.Node) bool { return !node.Is(components.Source) })
	hasWatermark := slices.ContainsFunc(sources, func(source *plan.Node) bool {
		return lookahead.HasWatermark(x.marks.ResolverWith(x.scope.Lookup).PartialStep(source.Spec, source.Properties))
	})
	place := placeOf(x, target)
	table := x.marks.TableWrite(target)
	if table != nil {
		table = new(x.marks.Around(target.Stage).WithEmptying(*table))
	}

	switch {
	case len(sources) == 0:
		return ""
	case hasWatermark && loaded > 0:
		return fmt.Sprintf("a full run sends only new rows to %s, so it does not read these again unless the watermark is reset", place)
	case table == nil:
		return fmt.Sprintf("a full run writes %s anew", place)
	case table.Empties:
		return fmt.Sprintf("a full run replaces all the rows of %s", place)
	case table.Key != nil:
		return fmt.Sprintf("a full run updates the rows of %s by their key, and adds the missing ones; it deletes none", place)
	case loaded == 0:
		return fmt.Sprintf("a full run adds its rows to %s, where run %d left none", place, c.replay.Run)
	}

	return fmt.Sprintf("a full run appends to %s, so the %s of run %d would be there twice, or be rejected as duplicates. "+
		"Delete them first, or have %s replace or upsert", place, runreport.Rows(loaded), c.replay.Run, runreport.NodeName(target.ID))
}
