// Package dispatch is a run's side of its workers: it puts a batch of calls in the store, has the queue hand them out,
// and collects each result into the project.
package dispatch

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/release"
	"stevedore/internal/engine"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/remote"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/exchange"
	"stevedore/projectstore"
)

// Dispatcher is the remote.Dispatcher of one attempt at a run.
type Dispatcher struct {
	Workspace *workspace.Workspace
	Setup     workspace.Setup
	Engine    *engine.Engine
	Recording *projectstore.Recording
	// Verdict counts for a worker's commit of which nobody else can tell.
	Verdict commit.Verdict
}

// batchRecord is what the project keeps of an open batch. Its JSON is a part of the project format.
type batchRecord struct {
	connectors.WorkBatch
	Connection string `json:"connection"`
	Node       string `json:"node"`
}

// openBatch is a batch with its queue and its files.
type openBatch struct {
	*Dispatcher
	batchRecord
	listener remote.Listener
	queue    connectors.WorkQueue
	store    *exchange.Store
	files    *exchange.Batch
	tempDir  string

	isStarted bool // the queue has taken it, or had already
	collected int  // in this attempt
	anyFailed bool // of those
}

// Run implements remote.Dispatcher.
func (d *Dispatcher) Run(ctx context.Context, batch remote.Batch, listener remote.Listener) error {
	record := batchRecord{Connection: batch.Connection, Node: batch.Node, WorkBatch: connectors.WorkBatch{
		ID: fmt.Sprintf("stevedore-run-%d-%.12s", d.Recording.ID, rand.Text()), Version: release.Version(),
		Parallel: batch.Parallel, KeepGoing: batch.KeepGoing,
	}}

	b, err := d.open(ctx, record, listener)
	if err != nil {
		return err
	}
	defer b.close()

	if err := b.send(ctx, batch); err != nil || b.Count == 0 {
		return cmp.Or(err, b.end(context.WithoutCancel(ctx)))
	}

	listener.Log(slog.LevelInfo, fmt.Sprintf("calls for the workers: %d, in the workflow %s", b.Count, b.ID))
	followErr := b.follow(ctx)
	if err := cmp.Or(b.conclude(ctx, followErr), followErr); err != nil {
		return err
	}
	if b.collected < b.Count && (b.KeepGoing || !b.anyFailed) {
		return errcode.WorkersFailed.Errorf("only %d of %d calls have left a result in %s; resume the run", b.collected, b.Count, b.store)
	}
	return nil
}

// Rejoin implements remote.Dispatcher.
func (d *Dispatcher) Rejoin(ctx context.Context, listenerFor func(node string) remote.Listener) error {
	documents, err := d.Recording.OpenBatches()
	for _, document := range documents {
		var record batchRecord
		if err := json.Unmarshal(document, &record); err != nil {
			return errcode.ProjectFailed.Errorf("the record of a batch of calls is damaged: %w", err)
		}
		if err := d.rejoin(ctx, record, listenerFor(record.Node)); err != nil {
			return err
		}
	}
	return err
}

// rejoin leaves the calls that have failed to the node, which is about to run again.
func (d *Dispatcher) rejoin(ctx context.Context, record batchRecord, listener remote.Listener) error {
	untilCancelled := ctx
	ctx = context.WithoutCancel(ctx) // a cancel only ends the wait for the workers
	b, err := d.open(ctx, record, listener)
	if err != nil {
		return err
	}
	defer b.close()
	defer listener.Working(nil)

	if b.Count == 0 { // it was never started
		return b.end(ctx)
	}

	_, err = b.files.Job(ctx, b.seedPath())
	if errcode.FileNotFound.Is(err) && d.Verdict == commit.AssumeRolledBack {
		return b.end(ctx)
	}
	if errcode.FileNotFound.Is(err) {
		return errcode.CommitUnknown.Errorf("the workers' results are not in %s, so it is not known what they have committed; "+
			"make that store reachable, or take their rows out of the targets and resume with --assume rolled-back", b.store)
	}
	if err != nil {
		return err
	}

	isOpen, err := b.files.IsOpen(ctx)
	if err != nil {
		return err
	}

	var followErr error
	if isOpen {
		listener.Log(slog.LevelInfo, "joining the workflow "+b.ID+" again")
		followErr = b.follow(untilCancelled)
	}
	if followErr != nil && untilCancelled.Err() == nil {
		listener.Log(slog.LevelWarn, followErr.Error())
	}
	return cmp.Or(b.conclude(ctx, followErr), untilCancelled.Err())
}

func (d *Dispatcher) open(ctx context.Context, record batchRecord, listener remote.Listener) (_ *openBatch, err error) {
	b := &openBatch{Dispatcher: d, batchRecord: record, listener: listener}
	defer func() {
		if err != nil {
			b.close()
		}
	}()

	b.queue, b.store, err = exchange.Connect(ctx, d.Engine.Host, record.Connection, d.Workspace.Dir())
	if err != nil {
		return nil, err
	}
	b.files, err = b.store.Batch(record.ID)
	if err != nil {
		return nil, err
	}
	b.tempDir, err = os.MkdirTemp("", "stevedore-batch-")
	return b, err
}

func (b *openBatch) close() {
	if b.queue != nil {
		_ = b.queue.Close() // it has nothing unsent
		b.store.Close()
	}
	_ = os.RemoveAll(b.tempDir)
}

func (b *openBatch) seedPath() string { return filepath.Join(b.tempDir, "seed") }

// scratchPath returns the path of a file that is not there, and is good until the next call.
func (b *openBatch) scratchPath() string {
	path := filepath.Join(b.tempDir, "scratch")
	_ = os.Remove(path) // it is missing at first
	return path
}

func (b *openBatch) saveRecord() error {
	document, _ := json.Marshal(b.batchRecord) // it holds only plain values
	return b.Recording.SaveBatch(b.ID, document)
}

// end forgets a batch of which nothing is left to collect.
func (b *openBatch) end(ctx context.Context) error {
	if err := b.Recording.EndBatch(b.ID); err != nil {
		return err
	}
	if err := cmp.Or(b.files.Close(ctx), b.files.Remove(ctx)); err != nil {
		b.listener.Log(slog.LevelWarn, fmt.Sprintf("the folder %s could not be removed from %s: %v", b.ID, b.store, err))
	}
	return nil
}
