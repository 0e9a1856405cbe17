// Package background runs slow work off the UI thread, and brings back only results that are still wanted.
package background

import (
	"context"
	"fmt"
	"time"
)

// Dispatch hands a function to the UI thread. It must be set before any work starts: to fyne.Do by the window,
// or to a queue by a test. That keeps Fyne out of this package, and so out of the models.
var Dispatch func(func())

// Job is a slot for one piece of work at a time: starting another cancels the last and drops its result.
// The zero Job is ready. It is used on the UI thread only.
type Job struct {
	cancel context.CancelFunc
}

// Cancel stops the work, if any, and drops its result.
func (j *Job) Cancel() {
	if j.cancel != nil {
		j.cancel()
		j.cancel = nil
	}
}

// Busy reports whether a result is still to come.
func (j *Job) Busy() bool { return j.cancel != nil }

func (j *Job) start(work func(context.Context), done func()) {
	j.Cancel()
	ctx, cancel := context.WithCancel(context.Background())
	j.cancel = cancel
	dispatch := Dispatch
	go func() {
		work(ctx)
		dispatch(func() {
			if ctx.Err() == nil {
				j.Cancel()
				done()
			}
		})
	}()
}

// After calls done on the UI thread once the delay has passed.
func (j *Job) After(delay time.Duration, done func()) {
	j.start(func(ctx context.Context) {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}, done)
}

// Run does the work on another goroutine, and calls done with its result on the UI thread.
// A panic becomes an error, so that it cannot take unsaved work with it.
func Run[T any](j *Job, work func(context.Context) (T, error), done func(T, error)) {
	var (
		result T
		err    error
	)
	j.start(func(ctx context.Context) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
		}()
		result, err = work(ctx)
	}, func() { done(result, err) })
}

// Do is Run for work that has no result.
func Do(j *Job, work func(context.Context) error, done func(error)) {
	Run(j, func(ctx context.Context) (struct{}, error) { return struct{}{}, work(ctx) },
		func(_ struct{}, err error) { done(err) })
}
