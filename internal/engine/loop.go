package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/remote"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
)

// loop makes the calls of one node.
type loop struct {
	builtinapi.Loop
	node *node

	mu    sync.Mutex
	tally loopTally
}

func (c *nodeCalls) RunLoop(ctx context.Context, settings builtinapi.Loop, calls iter.Seq2[builtinapi.LoopCall, error]) (int64, error) {
	l := &loop{Loop: settings, node: c.node}
	if err := l.fitToRun(); err != nil {
		return 0, err
	}

	run := l.runHere
	if l.Workers != "" {
		run = l.runOnWorkers
	}

	err := run(ctx, l.keyed(ctx, calls))
	return l.tally.succeeded, cmp.Or(err, l.tally.err(l.KeepGoing))
}

// fitToRun makes the calls one after another wherever they share one transaction.
func (l *loop) fitToRun() error {
	x := l.node.execution
	const sharedTransaction = "the calls share the script's transaction; set transaction to stage"
	switch {
	case x.run.options.Replay != nil:
		l.Loop = builtinapi.Loop{Script: l.Script}
	case x.scriptTx != nil && l.Parallel > 1:
		return components.InvalidPropertyf("parallel", "cannot be more than 1, since %s", sharedTransaction)
	case x.scriptTx != nil && l.Workers != "":
		err := errcode.NotForWorkers.Errorf("no transaction can span several machines, and %s", sharedTransaction)
		return components.ErrorIn("workers", err)
	case x.scriptTx != nil && l.KeepGoing:
		return components.InvalidPropertyf("keep_going", "cannot be on, since %s", sharedTransaction)
	}

	if l.Workers != "" && !l.node.api.UsesWorkers() {
		l.Workers = ""
		l.Parallel = 1
	}
	if !x.run.mode.writes {
		l.Parallel = 1
	}
	return nil
}

// keyed gives each call its key and its full name. It ends once the loop is to stop.
func (l *loop) keyed(ctx context.Context, calls iter.Seq2[builtinapi.LoopCall, error]) iter.Seq2[keyedCall, error] {
	return func(yield func(keyedCall, error) bool) {
		for call, err := range calls {
			if err == nil {
				err = ctx.Err() // a script whose stages are all skipped never looks
			}
			if err != nil {
				yield(keyedCall{}, err)
				return
			}

			call.Item = l.node.execution.nameItem(call.Item)
			if l.isStopping() || !yield(keyedCall{LoopCall: call, key: l.node.calls.keyPrefixOf(call.Call)}, nil) {
				return
			}
		}
	}
}

// nameItem puts the item of an outer loop first.
func (x *execution) nameItem(item string) string {
	const mostBytes = 200
	item = x.run.engine.Secrets.Redact(item)
	if len(item) > mostBytes { // the end of a path tells more than its start
		item = "…" + strings.ToValidUTF8(item[len(item)-mostBytes:], "")
	}
	if x.item == "" || item == "" {
		return x.item + legible(item)
	}
	return x.item + " / " + legible(item)
}

func (l *loop) isStopping() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tally.stop != nil || l.tally.failed > 0 && !l.KeepGoing
}

// runHere lets the calls that have begun come to their ends, even after one has failed.
func (l *loop) runHere(ctx context.Context, calls iter.Seq2[keyedCall, error]) error {
	var running sync.WaitGroup
	defer running.Wait()

	places := semaphore.NewWeighted(int64(max(1, l.Parallel)))
	rivals := &localRivals{}
	for call, err := range calls {
		if err != nil {
			return err
		}
		if l.restore(call) {
			continue
		}
		if l.Parallel <= 1 {
			l.call(ctx, call, nil)
			continue
		}

		if err := places.Acquire(ctx, 1); err != nil || l.isStopping() {
			return err
		}
		running.Go(func() {
			defer places.Release(1)
			defer l.node.execution.run.pool.LockWatch.BeginParallel()()
			l.call(ctx, call, rivals)
		})
	}

	return nil
}

// call makes one call on this machine, and records how it ended.
func (l *loop) call(ctx context.Context, call keyedCall, rivals Rivals) {
	began := time.Now()
	var result scriptResult
	err := call.Err
	if err == nil {
		result, err = l.node.calls.run(ctx, call, rivals)
	}

	outcome := l.node.describeCall(call.Item, result.Nodes, err)
	outcome.Seconds = time.Since(began).Seconds()
	if call.Row != nil {
		document, _ := json.Marshal(outcome) // it holds only plain values
		l.stopFor(l.node.execution.run.project.SaveCall(runrecord.Call{Key: call.key, Status: string(outcome.Status), Document: document}))
	}
	l.end(call, outcome, err)
}

func (l *loop) runOnWorkers(ctx context.Context, calls iter.Seq2[keyedCall, error]) error {
	x := l.node.execution
	toSend := func(yield func(remote.Call, error) bool) {
		for call, err := range calls {
			if err == nil && call.Err != nil {
				l.call(ctx, call, nil) // it only records the failure
				continue
			}
			if err == nil && l.restore(call) {
				continue
			}
			if err == nil {
				err = x.run.engine.checkCallForWorkers(call.Call, x.dir)
			}

			sent := remote.Call{Key: call.key, Item: call.Item, StagePrefixes: []string{call.key}, Script: call.Call}
			if call.Row != nil {
				sent.Row = *call.Row
				sent.HasRow = true
			}
			if !yield(sent, err) {
				return
			}
		}
	}

	return (&nodeWorkers{node: l.node}).send(ctx, l.Loop, toSend, l.endOnWorker)
}

func (l *loop) endOnWorker(result remote.Result, err error) {
	l.end(keyedCall{LoopCall: builtinapi.LoopCall{Row: result.Row, Item: result.Outcome.Item}}, result.Outcome, err)
}

// restore takes the result of a call that a worker has made with success in an earlier attempt, and tells whether there was one.
func (l *loop) restore(call keyedCall) bool {
	n, run := l.node, l.node.execution.run
	if !run.options.Resume || n.stageRun.handlesNewFailure {
		return false
	}

	saved, err := run.project.Call(call.key)
	var result remote.Result
	if err == nil && saved.Result != nil {
		err = json.Unmarshal(saved.Result, &result)
	}
	if err != nil {
		l.stopFor(err)
		return true
	}
	if saved.Result == nil || result.Outcome.Error != nil {
		return false
	}

	result.Row = call.Row // the input may have come in another order
	l.endOnWorker((&nodeWorkers{node: n}).addResult(result))
	return true
}

// stopFor ends the loop for an error that is no call's, unless that is nil.
func (l *loop) stopFor(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally.stopFor(err)
}

// end counts a call, and its input row if it has succeeded.
func (l *loop) end(call keyedCall, outcome runreport.Call, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	n := l.node
	l.tally.add(call, err)
	l.tally.stopFor(n.reports.sendCall(outcome, l.tally.ended))
	if call.Row == nil {
		return
	}

	n.counts.CountCall(outcome)
	if err == nil {
		n.counts.Count(components.Consumed, 1)
		n.marks.MarkCommitted([]record.Origin{*call.Row})
	} else if l.KeepGoing && outcome.Status == runreport.Failed && !errcode.NestingTooDeep.Is(err) {
		n.execution.run.log.write(slog.LevelError, n.ref.Path(), "["+call.Item+"] the call has failed, and the loop goes on: "+err.Error())
	}
}

// describeCall returns the outcome of a call, from the figures of its nodes and its error.
func (n *node) describeCall(item string, nodes account.Totals, err error) runreport.Call {
	outcome := runreport.Call{Node: n.ref.Path(), Item: n.info.Redact(item), Status: runreport.StatusAfter(err)}
	var stoppedEarly bool
	outcome.Counts, stoppedEarly = nodes.Sum()
	if err != nil {
		outcome.Error = runreport.NewFailure(n.execution.run.engine.Secrets.Error(err))
	} else if stoppedEarly {
		outcome.Status = runreport.Incomplete
	}
	return outcome
}
