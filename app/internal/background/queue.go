package background

import "context"

// Queue runs work in the order given and drops none of it, which is what writes need.
// The zero Queue is ready. It is used on the UI thread only.
type Queue struct {
	job     Job
	waiting []func()
}

// Add does the work after all that was added before, and then calls done on the UI thread.
func (q *Queue) Add(work func() error, done func(error)) {
	q.waiting = append(q.waiting, func() {
		Do(&q.job, func(context.Context) error { return work() }, func(err error) {
			done(err)
			q.next()
		})
	})
	q.next()
}

func (q *Queue) next() {
	if len(q.waiting) > 0 && !q.job.Busy() {
		start := q.waiting[0]
		q.waiting = q.waiting[1:]
		start()
	}
}
