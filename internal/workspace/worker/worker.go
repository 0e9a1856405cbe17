// Package worker makes the calls that runs on other machines hand out. Package exchange has the files through which they come.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/exchange"
)

// Worker is one program that takes calls from a queue.
type Worker struct {
	// Workspace and Setup have its own connections. Connection is the one to the queue.
	Workspace  *workspace.Workspace
	Setup      workspace.Setup
	Connection string

	Name, Version string
	Slots         int
	// Grace is how long its calls may go on once it is told to stop. After that they are rolled back, and others take them over.
	Grace  time.Duration
	Limits engine.WorkerLimits
	// Trusted are the connections that lead where a run's of the same name does, whatever their addresses.
	Trusted []string
	// Log may be called from any goroutine.
	Log func(level slog.Level, text string)

	store  *exchange.Store
	jobs   *jobCache
	guards commit.Guards
}

// Serve takes calls until ctx ends.
func (w *Worker) Serve(ctx context.Context) error {
	own, err := w.Workspace.Engine(w.Setup)
	if err != nil {
		return err
	}

	queue, store, err := exchange.Connect(ctx, own.Host, w.Connection, cmp.Or(w.Limits.Folder, w.Workspace.Dir()))
	if err != nil {
		return w.Workspace.Secrets.Error(err)
	}
	defer queue.Close()
	defer store.Close()
	w.store = store

	if _, err := queue.Check(ctx); err != nil {
		return w.Workspace.Secrets.Error(err)
	}

	tempDir, err := os.MkdirTemp("", "stevedore-worker-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	w.jobs = &jobCache{dir: tempDir}

	w.log(slog.LevelInfo, "%s takes up to %d calls at once, through %s", w.Name, w.Slots, store)
	return queue.Serve(ctx, connectors.QueueWorker{
		Name: w.Name, Slots: w.Slots, Grace: w.Grace, Do: w.do,
		Warn: func(text string) { w.log(slog.LevelWarn, "%s", text) },
	})
}

func (w *Worker) log(level slog.Level, format string, args ...any) {
	w.Log(level, w.Workspace.Secrets.Redact(fmt.Sprintf(format, args...)))
}

// do keeps an error's own text from the queue, since that may name an item or quote a row.
func (w *Worker) do(ctx context.Context, task connectors.WorkTask) (succeeded bool, err error) {
	succeeded, err = w.tryCall(ctx, task)
	if err == nil || errors.Is(err, exchange.ErrClosed) {
		return succeeded, nil
	}

	w.log(slog.LevelWarn, "%s, call %d: %v", task.BatchID, task.Number, err)
	if _, isRefusal := errors.AsType[*connectors.WorkRefusal](err); isRefusal {
		return false, err
	}
	return false, fmt.Errorf("the worker %s gave up on a call (%s); its own log says why", w.Name, errcode.Of(err).Name)
}

func (w *Worker) refuse(format string, args ...any) error {
	return &connectors.WorkRefusal{Reason: w.Workspace.Secrets.Redact("the worker " + w.Name + " " + fmt.Sprintf(format, args...))}
}

func (w *Worker) tryCall(ctx context.Context, task connectors.WorkTask) (succeeded bool, err error) {
	if task.Version != w.Version {
		return false, w.refuse("is Stevedore %s, and the run is %s; give both the same version, and resume the run", w.Version,
			task.Version)
	}

	batch, err := w.store.Batch(task.BatchID)
	if err != nil {
		return false, w.refuse("cannot take the task: %v", err)
	}

	c := &call{worker: w, batch: batch, task: task}
	c.job, c.journal, err = w.jobs.newJournal(ctx, batch, task.BatchID)
	if errcode.FileNotFound.Is(err) {
		return false, w.refuse("does not find the run's files in %s; give both Temporal connections a store that leads to the same place",
			w.store)
	}
	if err != nil {
		return false, err
	}
	defer c.journal.Remove()

	return c.run(ctx)
}
