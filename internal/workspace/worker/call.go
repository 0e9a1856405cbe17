package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/remote"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/exchange"
	"stevedore/projectstore"
)

// call is one try at one call.
type call struct {
	worker  *Worker
	batch   *exchange.Batch
	task    connectors.WorkTask
	job     exchange.Job
	journal *exchange.Journal
	engine  *engine.Engine

	mu   sync.Mutex
	last exchange.Position
	// lost is why it may add no more records, and so commit nothing more.
	lost error
}

func (c *call) run(ctx context.Context) (succeeded bool, err error) {
	if isOpen, err := c.batch.IsOpen(ctx); !isOpen {
		return false, cmp.Or(err, exchange.ErrClosed)
	}

	sent, err := c.batch.Call(ctx, c.task.Number)
	if err != nil {
		return false, err
	}
	c.engine, err = c.worker.engineFor(c.job)
	if err != nil {
		return false, err
	}

	found, err := c.restore(ctx, sent)
	if err != nil {
		return false, err
	}
	if found.IsFinal { // its worker has died since, or its reply was lost
		return found.Result.Outcome.Error == nil, c.batch.Announce(ctx, c.last)
	}

	isRepeat := c.task.Attempt > 1 || c.last.Record > 0
	if isRepeat {
		err = c.takeOver(ctx, found, sent.Name())
	}
	if errcode.CommitUnknown.Is(err) { // the run finds the same, and asks a person
		c.worker.log(slog.LevelError, "run %d, %s: %v", c.job.Run, sent.Name(), err)
		return false, nil
	}
	if err != nil {
		return false, err
	}

	return c.conclude(ctx, c.execute(ctx, sent.Call, isRepeat))
}

// restore brings the journal to where the call stands, and returns its last record, if it has any.
func (c *call) restore(ctx context.Context, sent exchange.Call) (found exchange.Record, err error) {
	c.last, err = c.batch.LastRecord(ctx, c.task.Number)
	switch {
	case err != nil:
		return found, err
	case c.last.Record > 0:
		return c.journal.Restore(ctx, c.batch, c.last)
	case sent.HasEarlierStages:
		return found, c.journal.RestoreEarlier(ctx, c.batch, c.task.Number)
	}
	return found, nil
}

// takeOver first adds a record, so that the earlier worker can begin no commit. It then settles the one that it may have begun.
func (c *call) takeOver(ctx context.Context, found exchange.Record, item string) error {
	c.record(runreport.LogEntry{
		Time: time.Now().UTC(), Level: slog.LevelInfo.String(), Message: "[" + item + "] the worker " + c.worker.Name + " takes over",
	})
	if err := c.publish(ctx, exchange.Record{Folder: found.Folder}); err != nil {
		return err
	}

	recovery := commit.Recovery{Host: c.engine.Host, Secrets: c.engine.Secrets}
	return c.journal.Settle(ctx, recovery, found, c.worker.Limits.Folder)
}

func (c *call) record(entry runreport.LogEntry) {
	_ = c.journal.Log(projectstore.LogLine(entry)) // a journal that cannot be written fails the next commit
}

// publish adds the journal to the call's records.
func (c *call) publish(ctx context.Context, record exchange.Record) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lost != nil {
		return c.lost
	}

	record.Worker = c.worker.Name
	record.Folder = cmp.Or(record.Folder, c.worker.Limits.Folder)
	c.last.Record++
	changes, err := c.journal.Changes()
	if err == nil {
		err = c.batch.AddRecord(context.WithoutCancel(ctx), c.last, record, changes)
	}

	c.lost = err
	return err
}

// execute cancels the call once it is no longer this worker's.
func (c *call) execute(ctx context.Context, sent remote.Call, isRepeat bool) remote.Result {
	running, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { cancel(c.whyCancelled(running)) })()

	options := engine.RunOptions{ID: c.job.Run, History: c.journal, Resume: c.job.IsResume || isRepeat, OnLog: c.record}
	run := c.engine.NewWorkerRun(c.job.Job, sent, options, engine.WorkerOptions{
		Guards: &c.worker.guards,
		Rivals: rivals(func(work, call string) (bool, error) { return c.batch.Claim(running, work, call) }),
		Publish: func() error {
			err := c.publish(running, exchange.Record{})
			if err != nil {
				cancel(remote.ErrHandedOver)
			}
			return err
		},
	})

	go func() {
		for running.Err() == nil {
			c.task.Rows.Store(run.RowsWritten())
			time.Sleep(250 * time.Millisecond)
		}
	}()

	result := run.Execute(running)
	result.Outcome.Worker = c.worker.Name
	return result
}

type rivals func(work, call string) (bool, error)

func (r rivals) Claim(work, call string) (bool, error) { return r(work, call) }

// whyCancelled tells a run that was cancelled, which closes its batch first, from a worker that is stopping or was given up on.
func (c *call) whyCancelled(ctx context.Context) error {
	if isOpen, err := c.batch.IsOpen(ctx); !isOpen && err == nil {
		return runreport.ErrCancelled
	}
	return remote.ErrHandedOver
}

// conclude returns an error if another try is to go on with the call.
func (c *call) conclude(ctx context.Context, result remote.Result) (succeeded bool, err error) {
	isInDoubt, err := c.journal.HasOpenCommit()
	if err != nil {
		return false, err
	}

	outcome := result.Outcome
	isFinal := !isInDoubt && outcome.Status != runreport.Cancelled
	if err := c.publish(ctx, exchange.Record{Result: &result, IsFinal: isFinal}); err != nil {
		return false, err
	}
	if !isFinal {
		return false, errors.New("it was cut short, and is left to the next worker")
	}

	if outcome.Error == nil {
		c.worker.log(slog.LevelInfo, "run %d, %s: loaded %s", c.job.Run, outcome.Item, runreport.Rows(outcome.Loaded))
	} else {
		c.worker.log(slog.LevelError, "run %d, %s: %s", c.job.Run, outcome.Item, outcome.Error.Message)
	}
	return outcome.Error == nil, c.batch.Announce(context.WithoutCancel(ctx), c.last)
}
