package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// A replay sends an earlier run's rejects on from the nodes where they failed, in one transaction.

// scene is what the rejects of one node have in common: all that is needed to send them again.
type scene struct {
	Node, Port   string
	Schema       record.Schema // of each reject's Row
	Stage        string
	Path, Prefix string             // of the execution
	Call         *script.Call       `json:",omitempty"` // that began it
	CallerDir    string             `json:",omitempty"` // from the run's folder
	Variables    map[string]*string // those that did not come from a default
	// Targets are the nodes that a watermark read the rows for. Any other gets them by its own mark.
	Targets []string `json:",omitempty"`
}

// sceneID saves the node's scene at its first reject. Run.rejectMu must be held.
func (n *node) sceneID(schema record.Schema, targets []string) (id int64, err error) {
	if n.scenes == nil || !slices.Equal(schema, n.sceneSchema) {
		n.scenes, n.sceneSchema = map[string]int64{}, schema
	}
	key := strings.Join(targets, " ")
	if id, known := n.scenes[key]; known {
		return id, nil
	}
	x := n.execution
	s := scene{
		Node: n.ID, Port: script.In, Schema: schema, Stage: n.within.key, Path: x.path, Prefix: x.prefix, Call: x.call, CallerDir: x.callerDir,
		Variables: x.scope.saved(append(x.scope.pinnedNames(), x.scope.componentNames()...)), Targets: targets,
	}
	if i := slices.IndexFunc(n.inlets, func(in *inlet) bool { return in.edge.toPort == script.In && slices.Equal(in.schema, schema) }); i < 0 && len(n.spec.Inputs) > 1 {
		s.Port = ""
	}
	encoded, err := json.Marshal(s)
	if err == nil {
		id, err = x.run.options.History.SaveRejectContext(n.within.key, encoded)
	}
	if err == nil {
		n.scenes[key] = id
	}
	return id, err
}

// RejectSchema returns the columns of the Row of a scene's rejects.
func RejectSchema(encoded []byte) (record.Schema, error) {
	var s scene
	err := json.Unmarshal(encoded, &s)
	return s.Schema, err
}

// Replay is the rejects of an earlier run that are to go through again.
type Replay struct {
	Run    int64
	Groups []RejectGroup
	// Stage is that run's History.Stage.
	Stage func(key string) ([]byte, error)
	// Since is a later run of the same script that succeeded and did not record its writes, or 0.
	Since int64
	// Recalled names the variables that have that run's values, and were not given anew.
	Recalled []string
}

// RejectGroup is the rejects of one scene.
type RejectGroup struct {
	Context []byte
	Each    func(use func(record.Reject) error) error

	context scene
}

func refuseReplay(format string, args ...any) error {
	return errcode.NotReplayable.Errorf("the rejects cannot be replayed: "+format, args...)
}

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
	tx := r.newTransaction()
	defer tx.rollBack()
	for _, x := range executions {
		x.shared = tx
		if err := x.runStages(ctx); err != nil {
			return err
		}
	}
	return tx.commit(ctx)
}

// replayExecutions returns one for the run's own script, and one for each call, if it has rejects.
func (r *Run) replayExecutions() (executions []*execution, err error) {
	byPath := map[string][]RejectGroup{}
	var paths []string
	for _, group := range r.options.Replay.Groups {
		if err := json.Unmarshal(group.Context, &group.context); err != nil {
			return nil, errcode.ProjectFailed.Errorf("the error data in the project is damaged: %w", err)
		}
		if byPath[group.context.Path] == nil {
			paths = append(paths, group.context.Path)
		}
		byPath[group.context.Path] = append(byPath[group.context.Path], group)
	}
	for _, path := range paths {
		x, err := r.replayExecution(byPath[path])
		if err != nil {
			return nil, err
		}
		executions = append(executions, x)
		if path == "" {
			r.locked(func() { r.root = x })
		}
	}
	return executions, nil
}

func (r *Run) replayExecution(groups []RejectGroup) (_ *execution, err error) {
	e, first := r.engine, groups[0].context
	s, dir := r.script, e.Dir
	if first.Call != nil {
		s, dir, err = e.called(*first.Call, filepath.Join(e.Dir, first.CallerDir))
		if err != nil {
			return nil, err
		}
	}
	p := e.validatedPlan(s)
	if err := p.refusal(); err != nil {
		return nil, err
	}
	given, saved := map[string]record.Value{}, map[string]*string{}
	for _, group := range groups {
		maps.Copy(saved, group.context.Variables)
	}
	for name, text := range saved {
		if text == nil {
			given[name] = record.Value{Null: true}
		} else {
			given[name] = record.TextValue(*text)
		}
	}
	for name, value := range e.givenVariables() {
		_, wasSet := saved[name]
		if wasSet && slices.Contains(r.options.Replay.Recalled, name) { // a node may have changed it since it was given
			continue
		}
		if replayTakesSupplied(saved, name, first.Call != nil) {
			given[name] = value
			delete(saved, name)
		}
	}
	if err := p.narrow(groups, r.committedBefore); err != nil {
		return nil, err
	}
	x, err := r.newExecution(p, given, dir, nil)
	x.replaying = true
	x.call = first.Call
	x.callerDir = first.CallerDir
	if first.Call != nil {
		x.place(first.Prefix, first.Path)
	}
	x.scope.restore(saved)
	return x, err
}

func (r *Run) committedBefore(stage string) error {
	c, err := readCheckpoint(r.options.Replay.Stage(stage))
	if err == nil && (c == nil || c.Failed) {
		err = refuseReplay("their load was rolled back, so the good rows are missing too; mend the cause, and resume or repeat the run")
	}
	return err
}

// narrow cuts the plan down to the nodes that the rejects pass through, and those that give them references.
func (p *plan) narrow(groups []RejectGroup, committed func(stage string) error) error {
	if err := p.dropOtherTargets(groups); err != nil {
		return err
	}
	onPath, supporting := map[*vertex]bool{}, map[*vertex]bool{}
	for _, group := range groups {
		v := p.byID[group.context.Node]
		switch {
		case v == nil || v.disabled:
			return refuseReplay("the script no longer runs the node %s", group.context.Node)
		case len(v.spec.Inputs) == 0 && v.writes():
			return refuseReplay("%s reads and loads by itself; correct its input, and run it again", v.ID)
		case group.context.Port != script.In:
			return refuseReplay("%s rejected rows of a reference, which would change the rows that are loaded already", v.ID)
		}
		if err := committed(group.context.Stage); err != nil {
			return err
		}
		v.replays = append(v.replays, group)
		if err := v.follow(onPath, func(later *stagePlan) error { return committed(group.context.Path + later.name) }); err != nil {
			return err
		}
	}
	isReference := func(e *edge) bool { return onPath[e.to] && e.kind != OrderLink && e.toPort != script.In && !e.idle() }
	for _, v := range p.vertices {
		for _, e := range v.in {
			if isReference(e) {
				if err := e.support(supporting, onPath); err != nil {
					return err
				}
			}
		}
	}
	dropped := func(e *edge) bool {
		needed := onPath[e.from] && onPath[e.to] || supporting[e.from] && (supporting[e.to] || isReference(e))
		return !needed || !e.carriesData()
	}
	for _, stage := range p.stages {
		var kept []*vertex
		for _, v := range stage.vertices {
			v.in, v.out, v.supporting = slices.DeleteFunc(v.in, dropped), slices.DeleteFunc(v.out, dropped), supporting[v]
			if v.replays != nil && !v.has(components.Source) {
				kept = append(kept, p.addFeed(v))
			}
			if onPath[v] || supporting[v] {
				kept = append(kept, v)
			}
		}
		stage.vertices = kept
	}
	p.stages = slices.DeleteFunc(p.stages, func(stage *stagePlan) bool { return stage.vertices == nil })
	return nil
}

// dropOtherTargets unlinks the targets that have had the rejected rows by their own marks, or will.
func (p *plan) dropOtherTargets(groups []RejectGroup) error {
	isMeant := map[*vertex]bool{}
	for _, group := range groups {
		from, targets := p.byID[group.context.Node], group.context.Targets
		wasRenamed := slices.ContainsFunc(targets, func(id string) bool { return p.byID[id] == nil })
		if from == nil {
			continue
		}
		for _, v := range from.downstream() {
			meant := targets == nil || wasRenamed || slices.Contains(targets, v.ID)
			if before, known := isMeant[v]; known && before != meant && v.writes() {
				return refuseReplay("only some of them were read for %s, which has had the others; replay each kind by itself, with --id", v.ID)
			}
			isMeant[v] = meant
		}
	}
	isNeeded := func(v *vertex) bool {
		return slices.ContainsFunc(v.downstream(), func(target *vertex) bool { return target.writes() && isMeant[target] })
	}
	for v, meant := range isMeant {
		if meant || isNeeded(v) {
			continue
		}
		for _, e := range v.in {
			if _, getsRejects := isMeant[e.from]; getsRejects {
				e.from.out = slices.DeleteFunc(e.from.out, func(other *edge) bool { return other == e })
			}
		}
	}
	return nil
}

func (e *edge) carriesData() bool { return e.kind != OrderLink && !e.reports() && !e.idle() }

// follow marks all that a node's rows reach, and tells why they may not go there.
func (v *vertex) follow(onPath map[*vertex]bool, committed func(*stagePlan) error) error {
	if onPath[v] {
		return nil
	}
	onPath[v] = true
	if v.spec.NeedsAllRows {
		return refuseReplay("they would pass through %s (%s), whose result depends on the rows that are loaded already; correct the input, and run it again", v.ID, v.spec.Title)
	}
	for _, e := range v.out {
		if !e.carriesData() {
			continue
		}
		if e.toPort != script.In {
			return refuseReplay("they belong to the %s of %s, which would change the rows that are loaded already", e.toPort, e.to.ID)
		}
		if e.kind == HeldLink {
			if err := committed(e.to.stage); err != nil {
				return err
			}
		}
		if err := e.to.follow(onPath, committed); err != nil {
			return err
		}
	}
	return nil
}

// support marks all that feeds a reference. It is read again whole.
func (e *edge) support(supporting, onPath map[*vertex]bool) error {
	if e.reports() || onPath[e.from] {
		return refuseReplay("%s needs all the rows of %s again, which only a run gives", e.to.ID, e.from.ID)
	}
	if supporting[e.from] {
		return nil
	}
	supporting[e.from] = true
	for _, before := range e.from.in {
		if before.kind != OrderLink {
			if err := before.support(supporting, onPath); err != nil {
				return err
			}
		}
	}
	return nil
}

var feedSpec = &components.Spec{Inputs: []components.Port{{Name: script.In}}, Outputs: []components.Port{{Name: script.Out}}, KeepsColumns: true}

// addFeed puts a node before v that adds v's own rejects to whatever comes from upstream.
func (p *plan) addFeed(v *vertex) *vertex {
	feed := &vertex{Node: &script.Node{ID: fmt.Sprintf("%s (replay)", v.ID)}, spec: feedSpec, stage: v.stage, feeds: v}
	onward := &edge{Link: script.Link{From: feed.ID, To: v.ID}, from: feed, to: v, fromPort: script.Out, toPort: script.In}
	if i := slices.IndexFunc(v.in, func(e *edge) bool { return e.toPort == script.In }); i >= 0 {
		feed.in, v.in[i].to, v.in[i] = []*edge{v.in[i]}, feed, onward
	} else {
		v.in = append(v.in, onward)
	}
	feed.out, p.vertices = []*edge{onward}, append(p.vertices, feed)
	return feed
}
