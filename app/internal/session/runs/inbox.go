package runs

import (
	"context"
	"slices"
	"time"

	"stevedore/app/internal/background"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// inboxInterval is how often the inbox looks for the tasks of runs that other programs made.
const inboxInterval = 3 * time.Second

// Inbox lists the project's open tasks. It also keeps the shown run up to date while another program works on it.
type Inbox struct {
	// OnChange reports that the tasks have been read. They may be the same as before.
	OnChange func()

	Tasks []jobs.Task
	// Store is the project file that the Tasks came from.
	Store *projectstore.Store

	runs *Model
	job  background.Job
	// lastWrite is the project's latest write to a table, as of the last poll.
	lastWrite int64
}

// polled is what one poll has read.
type polled struct {
	tasks     []jobs.Task
	lastWrite int64
}

// NewInbox returns an empty inbox.
func NewInbox(runs *Model) *Inbox { return &Inbox{runs: runs} }

// Poll reads the tasks now, and at intervals from then on.
func (in *Inbox) Poll() {
	w := in.runs.documents.Project.Workspace
	background.Run(&in.job, func(context.Context) (found polled, err error) {
		found.tasks, err = jobs.Of(w).Tasks()
		if err != nil {
			return found, err
		}
		found.lastWrite, err = w.Project.Runs.LastWrite()
		return found, err
	}, func(found polled, err error) {
		if err != nil { // the project has been closed, or the next run will say what is wrong with it
			return
		}
		in.Tasks = found.tasks
		in.Store = w.Project
		in.OnChange()

		in.job.After(inboxInterval, in.Poll)
		if found.lastWrite != in.lastWrite { // another program's run may have replaced the table, or replayed the rejects
			in.lastWrite = found.lastWrite
			in.runs.RecheckReplay()
		}
		if in.shownMayBeStale() {
			in.runs.reloadIfChanged()
		}
	})
}

// shownMayBeStale reports whether another program is running the shown run, or has answered its task.
func (in *Inbox) shownMayBeStale() bool {
	if !in.runs.HasReceipt() || in.runs.loading.Busy() || in.runs.preparing.Busy() {
		return false
	}

	shown := in.runs.Shown
	hasTask := slices.ContainsFunc(in.Tasks, func(task jobs.Task) bool { return task.Run == shown.ID() })
	answered := shown.Status == runreport.Waiting && !hasTask
	return shown.Status == runreport.Running || answered
}
