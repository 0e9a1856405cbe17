package engine

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
)

// Replay is the rejects of an earlier run that are to go through again, from the nodes where they failed, in one transaction.
type Replay struct {
	Run    int64
	Groups []RejectGroup
	// Stage is the Stage method of that run's history.Checkpoints.
	Stage func(key string) ([]byte, error)
	// Since is a later run of the same script that succeeded and did not record its writes, or 0.
	Since int64
	// Recalled names the variables that have that run's values, and were not given anew.
	Recalled []string
}

// RejectGroup is the rejects that share one history.RejectContext.
type RejectGroup struct {
	Context []byte
	Each    func(use func(record.Reject) error) error
}

// rejectGroup is a RejectGroup with its context decoded.
type rejectGroup struct {
	history.RejectContext
	each func(use func(record.Reject) error) error
}

// replayPlan is what the nodes of one script do in a replay. Its methods take nil to mean that there is no replay.
type replayPlan struct {
	plan.ReplayRoles
	groups map[string][]rejectGroup // by the ids of the nodes that rejected them
}

// rejectingNode returns the node whose rejects a feeder sends, or nil for any other node.
func (p *replayPlan) rejectingNode(feeder *plan.Node) *plan.Node {
	if p == nil {
		return nil
	}
	return p.Feeders[feeder]
}

// sendsRejects is true of a node that has rejects of its own, and of its feeder.
func (p *replayPlan) sendsRejects(planned *plan.Node) bool {
	return p != nil && (p.groups[planned.ID] != nil || p.Feeders[planned] != nil)
}

func (p *replayPlan) isReference(planned *plan.Node) bool { return p != nil && p.References[planned] }

// CheckReplay returns why a replay would be wrong, or nil. It reads no data and connects to nothing.
func (e *Engine) CheckReplay(s *script.Script, replay *Replay) error {
	_, err := e.NewRun(s, RunOptions{Replay: replay}).replayExecutions()
	return e.Secrets.Error(err)
}

func (r *Run) replay(ctx context.Context) error {
	executions, err := r.replayExecutions()
	if err != nil {
		return err
	}

	tx := r.shared.commits.NewTransaction()
	defer tx.RollBack()
	for _, x := range executions {
		x.scriptTx = tx
		if err := x.runStages(ctx); err != nil {
			return err
		}
	}

	return tx.Commit(ctx)
}

// replayExecutions returns one for the run's own script, and one for each call, if it has rejects.
func (r *Run) replayExecutions() (executions []*execution, err error) {
	var keyPrefixes []string
	byKeyPrefix := map[string][]rejectGroup{}
	for _, stored := range r.shared.options.Replay.Groups {
		group := rejectGroup{each: stored.Each}
		if err := json.Unmarshal(stored.Context, &group.RejectContext); err != nil {
			return nil, errcode.ProjectFailed.Errorf("the error data in the project is damaged: %w", err)
		}
		if byKeyPrefix[group.KeyPrefix] == nil {
			keyPrefixes = append(keyPrefixes, group.KeyPrefix)
		}
		byKeyPrefix[group.KeyPrefix] = append(byKeyPrefix[group.KeyPrefix], group)
	}

	for _, keyPrefix := range keyPrefixes {
		x, err := r.replayExecution(byKeyPrefix[keyPrefix])
		if err != nil {
			return nil, err
		}
		executions = append(executions, x)
		if keyPrefix == "" {
			r.setRoot(x)
		}
	}

	return executions, nil
}

// replayExecution takes the rejects of one execution of one script.
func (r *Run) replayExecution(groups []rejectGroup) (_ *execution, err error) {
	e := r.shared.engine
	replay := r.shared.options.Replay
	first := groups[0]
	s, dir := r.script, e.Dir
	if first.Call != nil {
		s, dir, err = e.calledScript(*first.Call, filepath.Join(e.Dir, first.CallerDir))
		if err != nil {
			return nil, err
		}
	}

	p := e.validatedPlan(s)
	if err := p.Err(); err != nil {
		return nil, err
	}

	narrowed, err := replay.narrow(p, groups)
	if err != nil {
		return nil, err
	}

	given, saved := replay.variables(groups, e.Variables)
	x, err := r.shared.newExecution(executionOptions{
		plan:       p,
		given:      given,
		dir:        dir,
		followUps:  &r.followUps,
		nodePrefix: first.NodePrefix,
		keyPrefix:  first.KeyPrefix,
		call:       first.Call,
		callerDir:  first.CallerDir,
		replay:     narrowed,
	})
	saved.Restore(x.scope)
	return x, err
}

func (replay *Replay) narrow(p *plan.Plan, groups []rejectGroup) (_ *replayPlan, err error) {
	narrowed := &replayPlan{groups: map[string][]rejectGroup{}}
	var points []plan.RejectPoint
	for _, group := range groups {
		narrowed.groups[group.Node] = append(narrowed.groups[group.Node], group)
		points = append(points, plan.RejectPoint{
			Node:        group.Node,
			OfReference: group.Port != script.In,
			Targets:     group.Targets,
			Stage:       group.Stage,
			KeyPrefix:   group.KeyPrefix,
		})
	}

	narrowed.ReplayRoles, err = p.NarrowForReplay(points, replay.checkCommitted)
	return narrowed, err
}

func (replay *Replay) checkCommitted(stageKey string) error {
	c, err := history.LoadCheckpoint(replay.Stage, stageKey)
	if err == nil && (c == nil || c.Failed) {
		return plan.RefuseReplay(
			"their load was rolled back, so the good rows are missing too; mend the cause, and resume or repeat the run")
	}
	return err
}

// variables returns the values that a script starts with, and those of them that are as the rejects had them.
func (replay *Replay) variables(groups []rejectGroup, fromUser map[string]string) (given map[string]record.Value, saved resolve.Saved) {
	saved = resolve.Saved{}
	for _, group := range groups {
		maps.Copy(saved, group.Variables)
	}

	given = saved.Values()

	isCalled := groups[0].Call != nil
	for name, text := range fromUser {
		_, wasSet := saved[name]
		if wasSet && slices.Contains(replay.Recalled, name) { // a node may have changed it since it was given
			continue
		}
		if saved.YieldsToUser(name, isCalled) {
			given[name] = record.TextValue(text)
			delete(saved, name)
		}
	}

	return given, saved
}
