package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/script"
)

// loop makes the calls of one node.
type loop struct {
	builtinapi.Loop
	node    *node
	earlier earlierCalls

	mu    sync.Mutex
	tally loopTally
}

func (c *nodeCalls) RunLoop(ctx context.Context, settings builtinapi.Loop, calls iter.Seq2[builtinapi.LoopCall, error]) (int64, error) {
	l := &loop{Loop: settings, node: c.node}
	if err := l.fitToRun(); err != nil {
		return 0, err
	}

	if err := l.recallEarlier(); err != nil {
		return 0, err
	}

	run := l.runHere
	if l.Workers != "" {
		run = l.runOnWorkers
	}

	err := run(ctx, l.withWorkTables(l.untilStopped(ctx, l.withEarlier(l.keyed(calls)))))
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
	case x.scriptTx != nil && slices.ContainsFunc(l.node.Out, (*plan.Link).IsCalls):
		return errcode.InvalidScript.Errorf("its calls outlet cannot tell how a call has ended, since %s", sharedTransaction)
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

// keyed gives each call its key and its full name.
func (l *loop) keyed(calls iter.Seq2[builtinapi.LoopCall, error]) iter.Seq2[keyedCall, error] {
	return func(yield func(keyedCall, error) bool) {
		for call, err := range calls {
			call.Item = l.node.execution.nameItem(call.Item)
			if !yield(keyedCall{LoopCall: call, key: l.node.calls.keyPrefixOf(call.Call)}, err) {
				return
			}
		}
	}
}

func (l *loop) untilStopped(ctx context.Context, calls iter.Seq2[keyedCall, error]) iter.Seq2[keyedCall, error] {
	return func(yield func(keyedCall, error) bool) {
		for call, err := range calls {
			err = cmp.Or(err, ctx.Err()) // a script whose stages are all skipped never looks
			if l.isStopping() || !yield(call, err) {
				return
			}
		}
	}
}

// nameItem puts the item of an outer loop first. It starts a path from the run's folder, so the name still holds if that is moved.
func (x *execution) nameItem(item string) string {
	const mostBytes = 200
	item = x.run.engine.Secrets.Redact(item)
	folder, _ := filepath.Abs(x.run.engine.Dir) // it fails only without a working directory
	item = strings.TrimPrefix(item, filepath.ToSlash(folder)+"/")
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
	err := cmp.Or(call.Err, l.recordStart(call))
	if err == nil {
		result, err = l.node.calls.run(ctx, call, rivals)
	}

	outcome := l.node.describeCall(call.name(), result.Nodes, err)
	outcome.Seconds = time.Since(began).Seconds()
	if err != nil || !l.earlier.hasSucceeded(call.key) {
		l.stopFor(l.record(call, outcome, nil))
	}
	l.end(call, outcome, err)
}

// recordStart keeps a call's values, so that a later attempt can finish it even if its row has gone from the input by then.
func (l *loop) recordStart(call keyedCall) error {
	x := l.node.execution
	if _, isKnown := l.earlier.byKey[call.key]; isKnown || call.Err != nil || !l.isRecorded() {
		return nil
	}

	var given []byte
	if x.run.engine.checkNoSecrets(call.Call, x.dir) == nil {
		given, _ = json.Marshal(history.NewGivenCall(call.Call)) // it holds only plain values
	}

	begun := l.node.describeCall(call.name(), nil, nil)
	begun.Status = runreport.Running
	return l.record(call, begun, given)
}

// isRecorded is false where the caller's transaction could still undo a call that has succeeded.
func (l *loop) isRecorded() bool { return l.node.execution.scriptTx == nil }

func (l *loop) hasInput() bool { return l.node.ports.Input(script.In) != nil }

func (l *loop) record(call keyedCall, outcome runreport.Call, given []byte) error {
	if !l.isRecorded() {
		return nil
	}
	document, _ := json.Marshal(outcome) // it holds only plain values
	saved := runrecord.Call{Key: call.key, Status: string(outcome.Status), Document: document, Given: given}
	return l.node.execution.run.project.SaveCall(saved)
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
	l.tally.stopFor(n.reports.sendCall(outcome, l.tally.ended, l.earlier.byKey[call.key].ReportedTo))
	if !l.hasInput() && outcome.Worker == "" {
		return
	}

	n.counts.CountCall(outcome)
	if err == nil && call.Row != nil {
		n.counts.Count(components.Consumed, 1)
		n.marks.MarkCommitted([]record.Origin{*call.Row})
	} else if l.KeepGoing && l.hasInput() && outcome.Status == runreport.Failed && !errcode.NestingTooDeep.Is(err) {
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
