package jobs

import (
	"context"
	"sync"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

// A run that ends sooner than these does no work for them.
const (
	cancelCheckInterval = 250 * time.Millisecond
	progressInterval    = time.Second
)

// supervise ignores the project's errors: each step is tried again, and none is worth a load.
func (r *projectRecorder) supervise(ctx context.Context, snapshot func() runreport.Report) (_ context.Context, stop func()) {
	runCtx, cancel := context.WithCancelCause(ctx)
	ended := make(chan struct{})

	// Saving can wait for another program's write, which must not hold up a cancellation.
	var group sync.WaitGroup
	group.Go(func() { repeat(cancelCheckInterval, ended, func() { r.cancelIfRequested(cancel) }) })
	group.Go(func() { repeat(progressInterval, ended, r.progressSaver(snapshot)) })

	return runCtx, func() {
		close(ended)
		group.Wait()
		cancel(nil)
	}
}

func repeat(interval time.Duration, ended <-chan struct{}, do func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()

	for {
		select {
		case <-ticker.C:
			do()
		case <-ended:
			return
		}
	}
}

func (r *projectRecorder) cancelIfRequested(cancel context.CancelCauseFunc) {
	from, err := r.recording.CancelledFrom()
	if err == nil && from != "" {
		cancel(errcode.Cancelled.Errorf("the run was cancelled from %s, and its open work rolled back", from))
	}
}

// progressSaver returns a function that saves the run's figures, unless no row has moved since it last did.
func (r *projectRecorder) progressSaver(snapshot func() runreport.Report) func() {
	var saved projectstore.RunProgress
	return func() {
		report := snapshot()
		progress := projectstore.RunProgress{Counts: projectstore.RowCounts(report.Counts), Seconds: report.Seconds, Share: report.Progress}
		if progress.Counts == saved.Counts && progress.Share == saved.Share {
			return
		}
		if r.recording.SaveProgress(progress) == nil {
			saved = progress
		}
	}
}
