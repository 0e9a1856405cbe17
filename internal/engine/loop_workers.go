package engine

import (
	"context"
	"encoding/json"
	"iter"

	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/remote"
)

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
				err = x.run.engine.checkNoSecrets(call.Call, x.dir)
			}

			sent := remote.Call{Key: call.key, Item: call.Item, StagePrefixes: []string{call.key}, Row: call.Row}
			sent.Script = new(history.NewGivenCall(call.Call))
			if !yield(sent, err) {
				return
			}
		}
	}

	return (&nodeWorkers{node: l.node}).send(ctx, l.Loop, toSend, l.endOnWorker)
}

func (l *loop) endOnWorker(result remote.Result, err error) {
	call := keyedCall{LoopCall: builtinapi.LoopCall{Row: result.Row, Item: result.Outcome.Item}, key: result.Key}
	call.isUnlisted = call.Row == nil && l.hasInput()
	l.end(call, result.Outcome, err)
}

// restore takes the result of a call that a worker has made with success in an earlier attempt, and tells whether there was one.
func (l *loop) restore(call keyedCall) bool {
	n, run := l.node, l.node.execution.run
	if !l.earlier.hasSucceeded(call.key) {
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
	if saved.Result == nil {
		return false
	}

	result.Row = call.Row // the input may have come in another order
	l.endOnWorker((&nodeWorkers{node: n}).addResult(result))
	return true
}
