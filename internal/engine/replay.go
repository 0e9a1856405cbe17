package engine

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/writelog"
	"stevedore/internal/script"
)

// Replay is the rejects of an earlier run that are to go through again, in one transaction. Each enters the script at the node
// where it failed or, if the script has been edited before that node, at its source.
type Replay struct {
	Run    int64
	Groups []RejectGroup
	// Original is what that run ran.
	Original *Version
	// StageOf is the Stage method of any run's history.Checkpoints.
	StageOf func(run int64, key string) ([]byte, error)
	Writes  writelog.Store
	// Past returns what has become of all of that run's rejects. Only a check asks for it.
	Past func() (PastRejects, error)
	// ComputedFrom returns the columns that reach a node and are worked out from the same value as one of them.
	ComputedFrom func(s *script.Script, design Design, node, column string) []string
	// Since is a later run of the same script that succeeded and did not record its writes, or 0.
	Since int64
	// Recalled names the variables that have that run's values, and were not given anew.
	Recalled []string
	// AwaitsSecrets tells a check that some secrets will be given before the replay runs.
	AwaitsSecrets bool
}

// stage returns a checkpoint of the run that had the rejects.
func (replay *Replay) stage(key string) ([]byte, error) { return replay.StageOf(replay.Run, key) }

// PastRejects is all of a run's rejects.
type PastRejects struct {
	// Unsent are the open and the dismissed ones.
	Unsent  []RejectGroup
	Replays []PastReplay
}

// PastReplay is a replay that has committed.
type PastReplay struct {
	Run     int64
	Version *Version
	// Groups are the rejects that it sent through, as they were before it. Those that failed again are not among them.
	Groups []RejectGroup
}

// RejectReader passes on some rejects.
type RejectReader func(use func(record.Reject) error) error

// RejectGroup is the rejects that share one history.RejectContext.
type RejectGroup struct {
	Context []byte
	Count   int
	// Version is what was running when they last failed.
	Version *Version
	Each    RejectReader
	// WithFixes passes on those that a user has fixed, and is nil if there are none.
	WithFixes RejectReader
	// Masked does the same for those that have resolve.LostValue in their Row.
	Masked RejectReader
}

// Version is a script as it once ran. Its Engine has the variables and the called scripts of that time.
type Version struct {
	Script *script.Script
	Engine *Engine
}

// rejectGroup is a RejectGroup with its context decoded.
type rejectGroup struct {
	RejectGroup
	history.RejectContext
	// startsAgain says that the rows enter at their source. Schema is then the source's.
	startsAgain bool
}

// replayPlan is what the nodes of one script do in a replay. Its methods take nil to mean that there is no replay.
type replayPlan struct {
	plan.ReplayRoles
	groups map[string][]rejectGroup // by the ids of the nodes at which they enter
	fixes  map[string]pendingFixes  // by the ids of the nodes before which they are put back

	// whole is the plan before it was narrowed, and original is the first run's.
	whole    *plan.Plan
	original *scriptEdits
	// checkpoints are the first run's, by the ids of their stages' nodes.
	checkpoints func(id string) (*history.Checkpoint, error)
	// hasTargets says that some rows are meant only for some targets.
	hasTargets bool
	// notes tell the user what the replay does that is out of the ordinary.
	notes []string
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
func (p *replayPlan) isPassed(planned *plan.Node) bool    { return p != nil && p.Passed[planned] }

// toward returns the Toward of the rows that a node rejects again.
func (p *replayPlan) toward(planned *plan.Node) string {
	if p == nil {
		return ""
	}
	return p.Toward[planned]
}

// targetsOf returns their Targets.
func (p *replayPlan) targetsOf(planned *plan.Node) (ids []string) {
	if !p.hasTargets {
		return nil
	}
	for _, node := range planned.Downstream() {
		if node.Writes() {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// committedStageKey is the key under which the node's stage is on record. In a replay that is the first run's,
// since a stage is named after its first node, which an edit may have changed.
func (n *node) committedStageKey() string {
	x := n.execution
	if x.replay == nil || n.Stage == nil {
		return n.stageKey()
	}
	return x.keyPrefix + x.replay.original.stageName(x.replay.whole.Node(n.Stage.Name).Stage)
}

func (r *Run) replay(ctx context.Context) error {
	calls, err := byCall(r.shared.options.Replay.Groups)
	if err != nil {
		return err
	}

	var executions []*execution
	for _, groups := range calls {
		x, err := r.shared.replayExecution(r.script, groups, &r.followUps)
		if err != nil {
			return err
		}
		executions = append(executions, x)
		if x.keyPrefix == "" {
			r.setRoot(x)
		}
	}

	tx := r.shared.commits.NewTransaction()
	defer tx.RollBack()
	for _, x := range executions {
		for _, note := range x.replay.notes {
			r.shared.log.write(slog.LevelInfo, "", x.nodePrefix+note)
		}
		x.scriptTx = tx
		if err := x.runStages(ctx); err != nil {
			return err
		}
	}

	return tx.Commit(ctx)
}

// byCall returns the groups of the run's own script, and those of each call, if it has rejects.
func byCall(groups []RejectGroup) (calls [][]rejectGroup, err error) {
	places := map[string]int{}
	for _, stored := range groups {
		group := rejectGroup{RejectGroup: stored}
		if err := json.Unmarshal(stored.Context, &group.RejectContext); err != nil {
			return nil, errcode.ProjectFailed.Errorf("the error data in the project is damaged: %w", err)
		}

		at, isKnown := places[group.KeyPrefix]
		if !isKnown {
			at = len(calls)
			places[group.KeyPrefix] = at
			calls = append(calls, nil)
		}
		calls[at] = append(calls[at], group)
	}

	return calls, nil
}

// scriptOf returns the script that some rejects come from, and where its paths start. root is the run's own.
func (e *Engine) scriptOf(root *script.Script, group rejectGroup) (s *script.Script, dir string, err error) {
	if group.Call == nil {
		return root, e.Dir, nil
	}
	return e.calledScript(*group.Call, filepath.Join(e.Dir, group.CallerDir))
}

// replayExecution takes the rejects of one execution of one script. With a bad variable it returns both results.
func (c *runContext) replayExecution(root *script.Script, groups []rejectGroup, followUps *followUps) (*execution, error) {
	replay := c.options.Replay
	s, dir, err := c.engine.scriptOf(root, groups[0])
	if err != nil {
		return nil, err
	}

	p := c.engine.validatedPlan(s, dir)
	if err := p.Err(); err != nil {
		return nil, err
	}

	narrowed, err := planReplay(c.engine, replay, p, groups)
	if err != nil {
		return nil, err
	}

	x, scopeErr := c.executionAsOf(replay, groups, executionOptions{plan: p, dir: dir, followUps: followUps, replay: narrowed})
	for _, planned := range p.Nodes {
		if !planned.Is(components.Source) || !narrowed.original.hasSame(planned.ID) {
			continue
		}
		checkpoint, err := narrowed.checkpoints(planned.ID)
		if err != nil {
			return nil, err
		}
		if source, isKept := checkpoint.Sources[planned.ID]; isKept {
			x.nodes[planned].setRawSource(source)
		}
	}

	return x, scopeErr
}

// executionAsOf returns an execution that stands where some rejects did, with their variables.
func (c *runContext) executionAsOf(replay *Replay, groups []rejectGroup, options executionOptions) (*execution, error) {
	first := groups[0]
	given, saved := replay.variables(groups, c.engine.Variables)
	options.given = given
	options.nodePrefix = first.NodePrefix
	options.keyPrefix = first.KeyPrefix
	options.item = first.Item
	options.call = first.Call
	options.callerDir = first.CallerDir

	x, err := c.newExecution(options)
	saved.Restore(x.scope)
	return x, err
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
