package temporal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"stevedore/connectors"
)

// heartbeatInterval is also how soon a worker hears of a cancel.
const heartbeatInterval = 500 * time.Millisecond

func (q *queue) Serve(ctx context.Context, own connectors.QueueWorker) error {
	q.log.warn.Store(&own.Warn)
	failed := make(chan error, 1)
	w := worker.New(q.client, q.name, worker.Options{
		Identity:                           own.Name,
		MaxConcurrentActivityExecutionSize: own.Slots,
		WorkerStopTimeout:                  own.Grace,
		MaxHeartbeatThrottleInterval:       heartbeatInterval,
		StickyScheduleToStartTimeout:       time.Second, // a batch stands still for this long if its worker has died
		DeadlockDetectionTimeout:           time.Minute, // a load may keep the machine's cores busy
		OnFatalError:                       func(err error) { failed <- err },
	})

	// The SDK does not wait for a task that it has cancelled. Each holds the lock for reading until it has rolled back.
	var running sync.RWMutex
	defer running.Lock()

	w.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(func(ctx context.Context, t task) (bool, error) {
		running.RLock()
		defer running.RUnlock()
		return doTask(ctx, own, t)
	}, activity.RegisterOptions{Name: activityName})

	if err := w.Start(); err != nil {
		return q.explain(err)
	}
	defer w.Stop()

	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return q.explain(err)
	}
}

func doTask(ctx context.Context, own connectors.QueueWorker, t task) (bool, error) {
	rows := &atomic.Int64{}
	beating, stopBeating := context.WithCancel(ctx)
	var heart sync.WaitGroup
	heart.Go(func() { sendHeartbeats(beating, rows) })
	defer heart.Wait()
	defer stopBeating()

	succeeded, err := own.Do(ctx, connectors.WorkTask{
		BatchID: t.BatchID, Version: t.Version, Number: t.Number, Attempt: int(activity.GetInfo(ctx).Attempt), Rows: rows,
	})
	if err == nil {
		return succeeded, nil
	}

	if refusal, ok := errors.AsType[*connectors.WorkRefusal](err); ok {
		return false, temporal.NewNonRetryableApplicationError(refusal.Reason, refusalType, nil)
	}
	return false, temporal.NewApplicationError(err.Error(), "")
}

func sendHeartbeats(ctx context.Context, rows *atomic.Int64) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			activity.RecordHeartbeat(ctx, rows.Load())
		case <-ctx.Done():
			return
		}
	}
}

// warnings is the SDK's log. It passes on only the faults in reaching the server, and only for a worker.
type warnings struct {
	warn atomic.Pointer[func(text string)]
}

func (*warnings) Debug(string, ...any) {}
func (*warnings) Info(string, ...any)  {}
func (*warnings) Error(string, ...any) {}

func (w *warnings) Warn(message string, pairs ...any) {
	warn := w.warn.Load()
	if warn == nil || !strings.Contains(message, "poll") {
		return
	}

	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i] == "Error" {
			(*warn)(fmt.Sprint("cannot ask Temporal for work, and will try again: ", pairs[i+1]))
		}
	}
}
