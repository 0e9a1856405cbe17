package engine

import (
	"context"
	"errors"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/inputfiles"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/marks"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/rehearse"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// executionOptions say which script to execute, and where it stands in its run.
type executionOptions struct {
	plan      *plan.Plan
	given     map[string]record.Value
	dir       string     // where its relative paths start
	followUps *followUps // where its stages leave theirs

	// nodePrefix starts the paths of its nodes, in the log and in error data. keyPrefix starts the keys of its stages.
	nodePrefix, keyPrefix string
	// item names the call of a loop that it is, or is a part of.
	item string
	// rivals is set for a call beside which others of its loop go on.
	rivals Rivals
	// call is how another script called it, without secrets. callerDir is that script's folder, from the run's.
	call      *script.Call
	callerDir string
	// caller is the node that is waiting for it. A replay has a call, but no caller.
	caller *node
	replay *replayPlan
	// isFrame says that it runs on another machine, and is here only as the caller of a worker's call.
	isFrame bool
	// snapshots are those of a builtinapi.Part.
	snapshots map[string]string
}

// execution is one pass through one script: the run's own, or one that it calls.
type execution struct {
	executionOptions
	run        *runContext
	scope      *resolve.Scope
	rowSecrets *resolve.RowSecrets
	resolver   resolve.Resolver
	counts     *account.Script
	marks      *marks.Script
	nodes      map[*plan.Node]*node
	// scriptTx is the transaction that spans stages, if there is one: this script's, or a caller's.
	scriptTx *commit.Transaction

	// needsFileOffers says that it or a caller may take files away. Its own offers come after the run's firstFileOffer.
	needsFileOffers bool
	firstFileOffer  int
	// doneEarlier are the stages whose work an earlier run has done, for all the files that there are.
	doneEarlier map[*plan.Stage]bool
}

// newExecution returns an execution even if a variable has a bad value, so that its state can be shown.
func (c *runContext) newExecution(options executionOptions) (*execution, error) {
	p := options.plan
	scopeOptions := c.engine.scopeOptions(p, options.given)
	scopeOptions.RunID = c.options.ID
	scopeOptions.Started = c.options.Started
	scopeOptions.Mode = c.resolveMode
	scopeOptions.IsCalled = options.call != nil
	scopeOptions.IsReplay = c.options.Replay != nil
	scope, err := resolve.NewScope(scopeOptions)

	x := &execution{
		executionOptions: options,
		run:              c,
		scope:            scope,
		rowSecrets:       resolve.NewRowSecrets(scope),
		nodes:            map[*plan.Node]*node{},
		needsFileOffers:  options.caller != nil && options.caller.execution.needsFileOffers || inputfiles.NeedsOffers(p),
		firstFileOffer:   c.fileOffers.Count(),
		doneEarlier:      map[*plan.Stage]bool{},
	}
	x.resolver = resolve.Resolver{
		Mode:            c.resolveMode,
		Lookup:          scope.Lookup,
		CheckConnection: c.engine.checkConnection,
		IsDeclared:      p.Declares,
	}
	if options.isFrame { // a worker need not have the connections of the caller's own nodes
		x.resolver.CheckConnection = func(*components.Property, string) error { return nil }
	}
	x.marks = &marks.Script{
		Script:          &lookahead.Script{Plan: p, Scope: scope, Resolver: x.resolver, KeyPrefix: x.keyPrefix},
		Run:             c.marks,
		Dir:             x.dir,
		Call:            x.call,
		CommitsAsItGoes: x.commitsAsItGoes,
	}
	if caller := options.caller; caller != nil {
		x.counts = caller.counts.Calls.Begin(x.nodePrefix)
		x.scriptTx = caller.execution.scriptTx
		x.marks.Caller = caller.execution.marks.Script
		x.marks.CallerStage = caller.Stage
	} else {
		x.counts = c.counts.NewScript(x.nodePrefix)
	}

	x.addNodes()
	return x, err
}

func (x *execution) addNodes() {
	onlyErrorData := x.findErrorDataNodes()
	for _, planned := range x.plan.Nodes {
		x.nodes[planned] = newNode(x, planned, onlyErrorData[planned])
	}
	for _, stage := range x.plan.Stages {
		for _, planned := range stage.Nodes {
			x.nodes[planned].ports.connect()
		}
	}
}

// findErrorDataNodes finds the nodes whose rows must not count in the run's totals:
// those fed only by errors and totals ports and, in a replay, those that read a reference again.
func (x *execution) findErrorDataNodes() map[*plan.Node]bool {
	found := map[*plan.Node]bool{}
	for _, stage := range x.plan.Stages {
		for _, planned := range stage.Nodes {
			hasErrorData, hasData := false, x.replay.sendsRejects(planned)
			for _, link := range planned.In {
				switch {
				case link.Kind == plan.OrderLink:
				case link.IsReport() || found[link.Sender]:
					hasErrorData = true
				default:
					hasData = true
				}
			}
			found[planned] = hasErrorData && !hasData || x.replay.isReference(planned)
		}
	}

	return found
}

// commitsItself is false in a rehearsal or a replay, where a plain writer takes such a node's place.
func (x *execution) commitsItself(planned *plan.Node) bool {
	return planned.Spec != nil && planned.Spec.CommitsItself && !x.usesFallbackSteps()
}

func (x *execution) usesFallbackSteps() bool {
	return x.run.mode.streams && !x.run.mode.writes || x.replay != nil
}

// commitsAsItGoes tells a node that may have dealt with some of its rows when its stage fails.
func (x *execution) commitsAsItGoes(planned *plan.Node) bool {
	if planned.Is(components.Action) {
		return x.scriptTx == nil && !marks.IsAtomicAction(planned)
	}
	return x.commitsItself(planned)
}

// runStages takes the stages in order, and returns the first failure that no link recovered from.
func (x *execution) runStages(ctx context.Context) error {
	defer x.release()
	for _, problem := range x.plan.Problems {
		x.log(slog.LevelWarn, x.nodePrefix+problem.Node, problem.Message)
	}

	if err := x.run.engine.Limits.checkPlan(x.plan); err != nil {
		return err
	}
	if err := x.run.resumer.checkScript(x); err != nil {
		return err
	}

	ownsTx := x.scriptTx == nil && x.plan.Script.SharesTransaction()
	if ownsTx {
		x.scriptTx = x.run.commits.NewTransaction()
	}

	var firstFailure error
	past := plan.Outcomes{}
	for _, planned := range x.plan.Stages {
		stage := x.newStageRun(planned)
		if x.doneEarlier[planned] {
			var err error
			past[planned.Name], err = stage.skipAsDone()
			if err != nil {
				return err
			}
			x.reviewOffers(past, planned)
			continue
		}

		runs, isHandler := past.Decide(planned)
		if !runs {
			stage.setStatus(runreport.Skipped)
			x.reviewOffers(past, planned)
			continue
		}

		stage.isHandler = isHandler || x.caller != nil && x.caller.stageRun.isHandler
		outcome, err := stage.execute(ctx, past)
		outcome.IsHandler = isHandler
		outcome.StoppedEarly = stage.stoppedEarly()
		past[planned.Name] = outcome
		x.reviewOffers(past, planned)
		if err == nil {
			continue
		}

		if x.scriptTx != nil {
			// Nothing in it can commit now, so the stages that handle the failure get transactions of their own.
			x.scriptTx.RollBack()
			x.scriptTx = nil
		}

		if !outcome.Failed || errcode.Cancelled.Is(err) || errcode.Waiting.Is(err) || errors.Is(err, rehearse.ErrCannotGoOn) {
			return err // no link handles it
		}
		if !outcome.Recovered && firstFailure == nil {
			firstFailure = err
		}
	}

	if ownsTx && x.scriptTx != nil {
		return x.scriptTx.Commit(ctx)
	}

	return firstFailure
}

// log names the item in each line, since the lines of parallel calls are mixed.
func (x *execution) log(level slog.Level, node, text string) {
	if x.item != "" {
		text = "[" + x.item + "] " + text
	}
	x.run.log.write(level, node, text)
}

func (x *execution) release() {
	for _, n := range x.nodes {
		n.release()
	}
	if x.scriptTx == nil {
		x.marks.Close()
	} else { // its marks may move with a commit that is still to come
		x.scriptTx.OnEnd(x.marks.Close)
	}
}

// describeInto adds the script's variables, nodes and links to a report.
func (x *execution) describeInto(report *runreport.Report, figures map[string]runreport.NodeReport) {
	for _, name := range x.scope.DeclaredNames() {
		report.Variables[name] = x.scope.Shown(name)
	}

	for _, planned := range x.plan.Nodes {
		if x.replay.rejectingNode(planned) != nil {
			continue // it is not in the user's script
		}

		entry := figures[planned.ID]
		entry.Variables = map[string]record.Value{}
		for _, variable := range planned.Variables() {
			entry.Variables[variable.Name] = x.scope.Shown(planned.ID + "." + variable.Name)
		}

		report.Nodes[planned.ID] = entry

		for _, out := range x.nodes[planned].ports.outlets {
			report.Links = append(report.Links, runreport.LinkReport{From: out.link.From, To: out.link.To, Rows: out.counts.Rows()})
		}
	}
}
