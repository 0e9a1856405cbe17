package engine

import (
	"encoding/json"
	"iter"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/lookahead"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
)

// A resumed loop reads its input again, and its own calls may have changed that: by moving a file, or by updating a queue.
// This file sees to it that no call is then left half done, and none is made twice.

// earlierCalls are those that a node has made in the run's earlier attempts.
type earlierCalls struct {
	byKey map[string]runrecord.CallSummary
	keys  []string // in order
}

func (e earlierCalls) hasSucceeded(key string) bool {
	status := runreport.Status(e.byKey[key].Status)
	return status == runreport.Succeeded || status == runreport.Incomplete
}

func (l *loop) keyPrefix() string { return l.node.execution.keyPrefix + l.node.ID + "/" }

// recallEarlier finds none for a loop that handles a new failure, since that makes all its calls anew.
func (l *loop) recallEarlier() error {
	run := l.node.execution.run
	if !run.options.Resume || l.node.stageRun.handlesNewFailure {
		return nil
	}
	if err := l.noteReported(); err != nil {
		return err
	}

	calls, err := run.project.CallsOf(l.keyPrefix())
	l.earlier.byKey = map[string]runrecord.CallSummary{}
	for _, call := range calls {
		l.earlier.byKey[call.Key] = call
		l.earlier.keys = append(l.earlier.keys, call.Key)
	}
	return err
}

// noteReported keeps a stage that adds up the rows of the calls outlet from getting a success twice.
// That stage is about to run again, so its checkpoint is dropped here, and cannot be taken to cover this attempt's calls.
func (l *loop) noteReported() error {
	x := l.node.execution
	for _, link := range l.node.Out {
		if !link.IsCalls() || !l.addsUp(link.Receiver) {
			continue
		}

		stage := link.Receiver.Stage.Name
		committed, err := history.LoadCheckpoint(x.run.project.Stage, x.keyPrefix+stage)
		if err != nil {
			return err
		}
		if committed == nil || committed.Failed || !committed.Wrote {
			continue
		}

		if err := x.run.project.NoteReported(l.keyPrefix(), stage); err != nil {
			return err
		}
		if err := x.run.project.ForgetStage(x.keyPrefix + stage); err != nil {
			return err
		}
	}
	return nil
}

// addsUp is false if a node's stage only writes files, or replaces its tables' rows, and so needs every row each time.
func (l *loop) addsUp(receiver *plan.Node) bool {
	return slices.ContainsFunc(l.node.execution.marks.Around(l.node.Stage), func(other lookahead.Node) bool {
		appends := other.Write != nil && !other.Write.Empties
		return other.Stage == receiver.Stage && (appends || other.Is(components.Action))
	})
}

// withEarlier adds the earlier calls that the input no longer has, and refuses one that has come back with other values.
func (l *loop) withEarlier(calls iter.Seq2[keyedCall, error]) iter.Seq2[keyedCall, error] {
	if l.earlier.keys == nil {
		return calls
	}

	return func(yield func(keyedCall, error) bool) {
		unlisted := maps.Clone(l.earlier.byKey)
		unlistedOfItem := map[string]int{}
		for _, call := range unlisted {
			unlistedOfItem[plainItem(call.Item)]++
		}

		// A new call with the item of an earlier one waits until it is known whether that one is still in the input.
		var doubtful []keyedCall
		for call, err := range calls {
			earlier, isKnown := unlisted[call.key]
			if isKnown {
				delete(unlisted, call.key)
				unlistedOfItem[plainItem(earlier.Item)]--
			}

			if !isKnown && err == nil && unlistedOfItem[plainItem(call.name())] > 0 {
				doubtful = append(doubtful, call)
			} else if !yield(call, err) {
				return
			}
		}

		begun, err := l.reviewUnlisted(unlisted, doubtful)
		if err != nil {
			yield(keyedCall{}, err)
			return
		}
		for _, call := range slices.Concat(begun, doubtful) {
			if !yield(call, nil) {
				return
			}
		}
	}
}

var finalNumber = regexp.MustCompile(`(^| / )(-?)0*(\d+)(?:\.0*|(\.\d*[1-9])0*)?$`)

// plainItem drops the zeros around a number, which come and go with the type that the input's column is found to have.
func plainItem(item string) string { return finalNumber.ReplaceAllString(item, "$1$2$3$4") }

// reviewUnlisted returns the calls that are to be finished or counted, although the input no longer has them.
func (l *loop) reviewUnlisted(unlisted map[string]runrecord.CallSummary, doubtful []keyedCall) (begun []keyedCall, err error) {
	isDoubtful := map[string]bool{}
	for _, call := range doubtful {
		isDoubtful[plainItem(call.name())] = true
	}

	for _, key := range l.earlier.keys {
		earlier, isUnlisted := unlisted[key]
		if !isUnlisted {
			continue
		}

		done, err := l.workOf(key)
		if err != nil {
			return nil, err
		}

		hasSucceeded := l.earlier.hasSucceeded(key)
		isPastWatermark := hasSucceeded && l.node.marks.IsTracking() // its item may well come again, in a newer row
		if done.wrote && isDoubtful[plainItem(earlier.Item)] && !isPastWatermark {
			return nil, errcode.NotResumable.Errorf("the call for %s has committed with other values than it would get now, "+
				"so its work could be done twice. Pass it values that stay the same, such as ${run_start} for now(), and start a new run; "+
				"or, if these are two calls, set item to a column that tells them apart, and resume with --latest", earlier.Item)
		}

		call, err := l.unlistedCall(earlier, done, hasSucceeded)
		if err != nil {
			return nil, err
		}
		if call != nil {
			begun = append(begun, *call)
		}
	}

	return begun, nil
}

// callWork is what an earlier call has left behind. The writes of a stage that only handled its failure do not count.
type callWork struct{ wrote, tookFiles bool }

func (l *loop) workOf(key string) (work callWork, err error) {
	project := l.node.execution.run.project
	stages, err := project.Stages(key)
	for _, stage := range stages {
		c, err := history.LoadCheckpoint(project.Stage, stage)
		if err != nil {
			return work, err
		}
		work.wrote = work.wrote || c.Wrote && !c.Failed && !c.IsHandler
		work.tookFiles = work.tookFiles || c.TookFiles
	}
	return work, err
}

// unlistedCall returns nil for a call that has left nothing behind, since whoever took its row out has decided about it.
func (l *loop) unlistedCall(earlier runrecord.CallSummary, done callWork, hasSucceeded bool) (*keyedCall, error) {
	n := l.node
	call := keyedCall{LoopCall: builtinapi.LoopCall{Item: earlier.Item}, key: earlier.Key, isUnlisted: true}
	isOfOtherProperties := !strings.HasPrefix(earlier.Key, l.keyPrefix()+n.PropertiesDigest())
	if !done.wrote && !done.tookFiles || isOfOtherProperties {
		return nil, l.drop(call, hasSucceeded)
	}

	saved, err := n.execution.run.project.Call(earlier.Key)
	switch {
	case err != nil:
		return nil, err
	case saved.Given == nil && hasSucceeded:
		return nil, nil
	case saved.Given == nil:
		return nil, errcode.NotResumable.Errorf("the call for %s is half done, and the input no longer has its row. "+
			"Its values held a secret, and were not kept; put the row back", earlier.Item)
	}

	var given history.GivenCall
	err = json.Unmarshal(saved.Given, &given)
	call.Call = given.Call()
	return &call, err
}

func (l *loop) drop(call keyedCall, hasSucceeded bool) error {
	if hasSucceeded || l.earlier.byKey[call.key].Status == string(runreport.Skipped) {
		return nil
	}

	l.node.info.LogAndReport(slog.LevelInfo,
		"the earlier call for "+call.Item+" has changed nothing, and is not repeated, since the input no longer has it with those values")
	outcome := l.node.describeCall(call.Item, nil, nil)
	outcome.Status = runreport.Skipped
	return l.record(call, outcome, nil)
}
