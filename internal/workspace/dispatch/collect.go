package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/remote"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/workspace/exchange"
	"stevedore/projectstore"
)

func (b *openBatch) collectAnnounced(ctx context.Context) error {
	announced, err := b.files.Announced(ctx)
	for _, at := range announced {
		if err := b.collect(ctx, at, nil); err != nil {
			return err
		}
		if err := b.files.Dismiss(ctx, at); err != nil {
			return err
		}
	}
	return err
}

// conclude closes the batch, and collects whatever is left. cause is why it is cut short, or nil.
// If any commit's outcome cannot be found, the batch stays on record for a later attempt.
func (b *openBatch) conclude(ctx context.Context, cause error) error {
	ctx = context.WithoutCancel(ctx)
	if err := b.files.Close(ctx); err != nil {
		return errcode.CommitUnknown.Errorf("the workers may still be committing, since %s cannot be reached: %w; resume the run",
			b.store, err)
	}
	if cause != nil && b.isStarted {
		b.stopWorkers(ctx)
	}

	left, err := b.files.LastRecords(ctx)
	for _, at := range left {
		err = cmp.Or(err, b.collect(ctx, at, cause))
	}
	if err != nil && !errcode.CommitUnknown.Is(err) {
		return errcode.CommitUnknown.Errorf("not all that the workers have committed could be collected: %w; resume the run", err)
	}
	if err != nil {
		return err
	}
	return b.end(ctx)
}

// collect puts a call's last record in the project, unless that has been done. One that is not final needs the batch to be closed.
func (b *openBatch) collect(ctx context.Context, at exchange.Position, cause error) error {
	if isCollected, err := b.Recording.IsCollected(b.ID, at.Call); isCollected || err != nil {
		return err
	}

	changes := b.scratchPath()
	record, err := b.files.ReadRecord(ctx, at, changes)
	if err != nil {
		return err
	}
	if record.IsFinal {
		return b.add(at.Call, *record.Result, changes)
	}

	call, err := b.files.Call(ctx, at.Call)
	if err != nil {
		return err
	}
	if err := b.collectUnfinished(ctx, at, call.Call, cause); err != nil {
		return fmt.Errorf("%s, on the worker %s: %w", call.Name(), record.Worker, b.Engine.Secrets.Error(err))
	}
	return nil
}

// collectUnfinished does what a worker that takes over would, and goes no further.
func (b *openBatch) collectUnfinished(ctx context.Context, at exchange.Position, call remote.Call, cause error) error {
	journal, err := exchange.NewJournal(b.seedPath(), b.Recording.ID)
	if err != nil {
		return err
	}
	defer journal.Remove()

	record, err := journal.Restore(ctx, b.files, at)
	if err != nil {
		return err
	}

	// A paused worker may have its transaction open, and would keep even a cancelled run waiting.
	ctx, cancel := context.WithTimeout(ctx, longestSettling)
	defer cancel()
	recovery := commit.Recovery{Host: b.Engine.Host, Secrets: b.Engine.Secrets, Verdict: b.Verdict}
	if err := journal.Settle(ctx, recovery, record, b.Workspace.Dir()); ctx.Err() != nil {
		return errcode.CommitUnknown.Errorf("its transaction is still open; end that worker, and resume the run")
	} else if err != nil {
		return err
	}

	changes, err := journal.Changes()
	if err != nil {
		return err
	}

	result := remote.NewResult(call, b.Node)
	if record.Result != nil {
		result = *record.Result
	}
	failure := errcode.WorkersFailed.Errorf("%s: no worker has finished it; Resume goes on from its last commit", call.Name())
	if errcode.Cancelled.Is(cause) {
		failure = runreport.ErrCancelled
	}
	fail(&result, failure)
	result.Outcome.Worker = record.Worker
	return b.add(at.Call, result, changes)
}

const longestSettling = 30 * time.Second

func fail(result *remote.Result, err error) {
	result.Outcome.Status = runreport.StatusAfter(err)
	result.Outcome.Error = runreport.NewFailure(err)
}

// add stores a call's result with its journal's changes, and then tells the run.
func (b *openBatch) add(number int, result remote.Result, changes string) error {
	describe := func(isMarkTaken bool) runrecord.Call {
		if isMarkTaken {
			fail(&result, errcode.MarkInDoubt.Errorf("its watermark was moved or reset while a worker loaded the rows after it, "+
				"so some may be in the table twice; look at the table, and at `stevedore watermarks`"))
		}
		call := runrecord.Call{Key: result.Key, Status: string(result.Outcome.Status)}
		call.Document, _ = json.Marshal(result.Outcome) // both were read as JSON
		call.Result, _ = json.Marshal(result)
		if result.Script != nil {
			call.Given, _ = json.Marshal(result.Script)
		}
		return call
	}

	collected, err := b.Recording.Collect(projectstore.Collection{Batch: b.ID, Number: number, Changes: changes, Call: describe})
	if err != nil {
		return err
	}

	b.collected++
	b.anyFailed = b.anyFailed || result.Outcome.Error != nil
	for _, line := range collected.Log {
		b.listener.SavedLog(runreport.LogEntry(line))
	}
	b.listener.Ended(result)
	return collected.EachReject(b.listener.SavedReject)
}
