package dispatch

import (
	"context"
	"log/slog"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
)

const (
	pollInterval = 200 * time.Millisecond
	// longestOutage is how long the queue or the store may be out of reach. The workers go on meanwhile, if they can.
	longestOutage = 5 * time.Minute
	// quietBeforeAsking is how long no call may be running before the run looks for workers.
	quietBeforeAsking = 3 * time.Second
	// longestCancel is how long the workers get to roll back and say so.
	longestCancel = 10 * time.Second
)

// follow starts the batch unless that has been done, and collects results until it has ended.
func (b *openBatch) follow(ctx context.Context) error {
	if err := b.queue.Start(context.WithoutCancel(ctx), b.WorkBatch); err != nil {
		return err
	}
	b.isStarted = true

	var outageSince time.Time
	idle := idleWatch{since: time.Now()}
	for {
		state, err := b.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && state.Failure != "":
			return errcode.WorkersFailed.Errorf("%s", state.Failure)
		case err == nil && state.HasEnded:
			return nil
		case err == nil:
			outageSince = time.Time{}
			idle.review(ctx, b, state)
		case !isPassing(err), !outageSince.IsZero() && time.Since(outageSince) > longestOutage:
			return err
		case outageSince.IsZero():
			outageSince = time.Now()
			b.listener.Log(slog.LevelWarn, err.Error()+"; trying again for "+longestOutage.String())
		}

		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
}

func isPassing(err error) bool { return errcode.Unreachable.Is(err) || errcode.ConnectionLost.Is(err) }

func (b *openBatch) poll(ctx context.Context) (connectors.BatchState, error) {
	state, err := b.queue.State(ctx, b.ID)
	if err != nil {
		return state, err
	}

	working := make([]runreport.Worker, len(state.Running))
	for i, task := range state.Running {
		working[i] = runreport.Worker{Name: task.Worker, Running: 1, Written: task.Rows}
	}
	b.listener.Working(working)
	return state, b.collectAnnounced(ctx)
}

// idleWatch says once that a batch waits for a worker.
type idleWatch struct {
	since     time.Time
	collected int
	hasWarned bool
}

func (w *idleWatch) review(ctx context.Context, b *openBatch, state connectors.BatchState) {
	if len(state.Running) > 0 || b.collected > w.collected {
		*w = idleWatch{since: time.Now(), collected: b.collected}
		return
	}
	if w.hasWarned || time.Since(w.since) < quietBeforeAsking {
		return
	}

	w.hasWarned = true
	if hasWorkers, err := b.queue.HasWorkers(ctx); hasWorkers || err != nil {
		b.listener.Log(slog.LevelInfo, "waiting for a worker to be free")
		return
	}
	b.listener.Log(slog.LevelWarn, "waiting for a worker, since none is on the queue; start one with `stevedore worker "+b.Connection+"`")
}

// stopWorkers gives those that are at a call a moment to roll it back. Nothing depends on that, since the batch is closed.
func (b *openBatch) stopWorkers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, longestCancel)
	defer cancel()

	err := b.queue.Cancel(ctx, b.ID)
	for err == nil {
		var state connectors.BatchState
		state, err = b.queue.State(ctx, b.ID)
		if state.HasEnded {
			return
		}
		if len(state.Running) == 0 {
			break
		}
		time.Sleep(pollInterval)
	}

	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = b.queue.Abandon(ctx, b.ID) // a worker that finds the batch closed ends it too
}
