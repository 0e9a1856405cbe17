package engine

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/remote"
	"stevedore/internal/engine/runreport"
)

// parallelOnWorkers is how many calls are handed out at once, unless a node says otherwise.
const parallelOnWorkers = 100

// nodeWorkers hands a node's calls to workers, and makes their results a part of the run.
type nodeWorkers struct{ node *node }

func (w *nodeWorkers) run() *runContext { return w.node.execution.run }

func (w *nodeWorkers) UsesWorkers() bool {
	run := w.run()
	if !run.mode.writes {
		w.node.info.Unchecked("the workers, with their own connections and files, since a rehearsal makes every call here")
	}
	return run.mode.writes && run.options.Replay == nil && run.worker == nil
}

func (w *nodeWorkers) SendWork(
	ctx context.Context, connection string, isInTurn bool, pieces []builtinapi.Work, ended func(piece int),
) []error {
	loop := builtinapi.Loop{Workers: connection, KeepGoing: true}
	if isInTurn {
		loop.Parallel = 1
	}

	parts := &nodeParts{node: w.node}
	places := map[string]int{}
	calls := func(yield func(remote.Call, error) bool) {
		for i, piece := range pieces {
			call := remote.Call{Key: parts.namePrefix(piece.Parts[0]), Item: w.node.execution.nameItem(piece.Item), Work: piece.Payload}
			for _, part := range piece.Parts {
				call.StagePrefixes = append(call.StagePrefixes, parts.namePrefix(part))
			}
			places[call.Key] = i
			if !yield(call, nil) {
				return
			}
		}
	}

	errs := make([]error, len(pieces))
	hasEnded := make([]bool, len(pieces))
	err := w.send(ctx, loop, calls, func(result remote.Result, err error) {
		at := places[result.Key]
		errs[at] = err
		hasEnded[at] = true
		w.node.counts.CountCall(result.Outcome)
		ended(at)
	})

	for i := range pieces {
		if !hasEnded[i] {
			errs[i] = cmp.Or(err, errcode.WorkersFailed.Errorf("no worker has taken it"))
		}
	}
	return errs
}

// send passes on each result with its error, once it has been added to the run.
func (w *nodeWorkers) send(
	ctx context.Context, loop builtinapi.Loop, calls iter.Seq2[remote.Call, error], ended func(remote.Result, error),
) error {
	n, x := w.node, w.node.execution
	dispatcher := w.run().options.Workers
	switch {
	case dispatcher == nil:
		return errcode.ProjectNeeded.Errorf("the workers' results are collected in a project; name one with --project")
	case x.hasRivals():
		return errcode.NotForWorkers.Errorf("a loop around it makes several calls at once, " +
			"which its workers could not be kept apart from; set workers on that outer loop instead")
	}

	job, err := newJob(n, loop.Script)
	if err != nil {
		return err
	}

	n.state.isUnrepeatable.Store(true)
	listener := w.run().listenerFor(outermost(n))
	listener.Ended = func(result remote.Result) { ended(w.addResult(result)) }
	defer listener.Working(nil)

	batch := remote.Batch{
		Connection: loop.Workers, Node: n.ref.Path(), Parallel: cmp.Or(loop.Parallel, parallelOnWorkers), KeepGoing: loop.KeepGoing,
		Job: job, Calls: calls,
	}
	return dispatcher.Run(ctx, batch, listener)
}

// outermost returns the node of the run's own script that is, or has called, a node.
func outermost(n *node) *node {
	for n.execution.caller != nil {
		n = n.execution.caller
	}
	return n
}

// listenerFor shows the workers' progress on a node, which may be nil.
func (c *runContext) listenerFor(n *node) remote.Listener {
	listener := remote.Listener{
		Working:     func([]runreport.Worker) {},
		Log:         func(level slog.Level, text string) { c.log.write(level, "", text) },
		SavedLog:    c.log.pass,
		SavedReject: c.rejects.addSaved,
		Ended:       func(remote.Result) {},
	}
	if n != nil {
		listener.Working = n.counts.SetWorking
		listener.Log = n.log
	}
	return listener
}

// addResult returns the call's error. One whose files clash with the run's others has failed, whatever its worker thought.
func (w *nodeWorkers) addResult(result remote.Result) (_ remote.Result, err error) {
	n, x, run := w.node, w.node.execution, w.run()
	nodes := account.TotalsOf(result.Nodes)
	n.counts.Calls.End(nil, nodes)
	x.addEffects(scriptResult{Files: result.Files, FollowUps: result.FollowUps}, nil)
	for _, offer := range result.Offers {
		run.fileOffers.Add(offer)
	}
	for _, earlier := range result.TakenOver {
		run.fileLoads.TakeOver(earlier)
	}
	run.fileLoads.Leave(result.Left...)
	run.anyStageSucceeded.Store(true) // any of its stages may have committed

	err = cmp.Or(run.paths.AddDone(x.keyPrefix, result.Paths), run.workLocks.Restore(x.keyPrefix, result.WorkLocks))
	if failure := result.Outcome.Error; failure != nil {
		return result, failure.Err()
	}
	if err != nil {
		result.Outcome.Status = runreport.Failed
		result.Outcome.Error = runreport.NewFailure(run.engine.Secrets.Error(err))
	}
	return result, err
}

// rejoinWorkers collects what workers have done since an earlier attempt died, before any stage looks for its checkpoint.
func (x *execution) rejoinWorkers(ctx context.Context) error {
	options := x.run.options
	if !options.Resume || options.Workers == nil {
		return nil
	}

	return options.Workers.Rejoin(ctx, func(nodePath string) remote.Listener {
		id, _, _ := strings.Cut(nodePath, "/")
		return x.run.listenerFor(x.nodes[x.plan.Node(id)])
	})
}
