package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// execution is one pass through one script: the run's own, or one that it calls.
type execution struct {
	run    *Run
	plan   *plan
	scope  *scope
	dir    string
	caller *node
	// prefix is put before the ids of a called script's nodes, in the log and in error data. path is put before its stages' keys.
	prefix, path string
	call         *script.Call
	callerDir    string
	replaying    bool
	nodes        map[*vertex]*node
	readings     map[string]*reading // of the sources that have a watermark, by their ids
	// shared is the transaction that spans stages, if there is one: this script's, or a caller's.
	shared *transaction
}

// newExecution returns an execution even with an error, so that its state can be shown.
func (r *Run) newExecution(p *plan, given map[string]record.Value, dir string, caller *node) (*execution, error) {
	scope, err := newScope(r, p, given)
	x := &execution{run: r, plan: p, scope: scope, dir: dir, caller: caller, nodes: map[*vertex]*node{}, readings: map[string]*reading{}}
	for _, v := range p.vertices {
		x.nodes[v] = newNode(x, v)
	}
	for _, stage := range p.stages {
		for _, v := range stage.vertices {
			x.nodes[v].connect()
		}
	}
	r.locked(func() {
		for _, v := range p.vertices {
			r.tallies = append(r.tallies, x.nodes[v].tally)
		}
	})
	return x, cmp.Or(p.refusal(), err)
}

// runStages takes the stages in order, and returns the first failure that no link recovered from.
func (x *execution) runStages(ctx context.Context) error {
	defer x.release()
	for _, problem := range x.plan.problems {
		x.run.log(slog.LevelWarn, x.prefix+problem.Node, problem.Message)
	}
	if err := x.checkEarlierStages(); err != nil {
		return err
	}
	if x.caller != nil {
		x.shared = x.caller.execution.shared
	}
	ownsShared := x.shared == nil && x.plan.script.SharesTransaction()
	if ownsShared {
		x.shared = x.run.newTransaction()
	}
	var failure error
	past := journal{}
	for _, planned := range x.plan.stages {
		runs, handler := past.decide(planned)
		if !runs {
			x.newStage(planned).setStatus(Skipped)
			continue
		}
		stage := x.newStage(planned)
		stage.handler = handler || x.caller != nil && x.caller.within.handler
		outcome, err := stage.execute(ctx, past)
		outcome.handler = handler
		if err != nil && x.shared != nil {
			// Nothing in it can commit now, so the stages that handle the failure get transactions of their own.
			x.shared.rollBack()
			x.shared = nil
		}
		past[planned] = outcome
		if errors.Is(err, errRehearsalEnds) {
			return err
		}
		if !outcome.recovered {
			failure = cmp.Or(failure, err)
		}
		if errcode.Cancelled.Is(err) || errcode.Waiting.Is(err) || err != nil && !outcome.failed {
			return err
		}
	}
	if ownsShared && x.shared != nil {
		return x.shared.commit(ctx)
	}
	return failure
}

// place marks the execution as that of a called script.
func (x *execution) place(prefix, path string) {
	x.prefix = prefix
	x.path = path
	x.scope.inCall = true
	x.run.locked(func() {
		for _, n := range x.nodes {
			n.tally.place = n.NodePath()
		}
	})
}

func (x *execution) release() {
	for _, n := range x.nodes {
		n.release()
	}
	for _, reading := range x.readings {
		if x.shared == nil {
			reading.Close()
		} else { // its marks move with a commit that is still to come
			x.run.releases = append(x.run.releases, reading.Close)
		}
	}
}
