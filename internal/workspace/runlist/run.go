// Package runlist lists a project's runs for the Operations view and for `stevedore runs`. It reads no run's report, and so stays
// quick however many there are.
package runlist

import (
	"time"

	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

// Run is one line of a list.
type Run struct{ projectstore.RunSummary }

// List returns a page of the runs that a query picks, newest first. A limit of 0 is all the rest.
func List(project *projectstore.Store, query projectstore.RunQuery, offset, limit int) ([]Run, error) {
	summaries, err := project.Runs.Summaries(query, offset, limit)
	runs := make([]Run, len(summaries))
	for i, summary := range summaries {
		runs[i] = Run{summary}
	}
	return runs, err
}

// Get returns one run.
func Get(project *projectstore.Store, id int64) (Run, error) {
	summary, err := project.Runs.Summary(id)
	return Run{summary}, err
}

// Is tells whether the run has a status.
func (r Run) Is(status runreport.Status) bool { return r.Status == string(status) }

// WentWrong tells whether the run ended without doing its work. That includes a cancelled run, which may have met its time limit.
func (r Run) WentWrong() bool {
	if r.Is(runreport.Succeeded) {
		return r.Counts.Loaded == 0 && r.Counts.Rejected > 0
	}
	return !r.Is(runreport.Running) && !r.Is(runreport.Waiting)
}

// Took returns the seconds that the last attempt took, or has taken so far. They are not known for an interrupted run.
func (r Run) Took() (seconds float64, isKnown bool) {
	if r.Is(runreport.Running) {
		return max(time.Since(r.AttemptStarted).Seconds(), 0), true
	}
	return r.Seconds, r.HasReport
}

// Reason says why the run did not simply succeed. It is empty if it did, with or without rejects.
func (r Run) Reason() string {
	switch {
	case r.Is(runreport.Running) && r.CancelRequested:
		return "it has been asked to cancel"
	case r.Is(runreport.Interrupted):
		return "its program ended before it did"
	case r.Error != "":
		return r.Error
	case r.Is(runreport.Incomplete):
		return "a load passed its max_errors and stopped early"
	case r.FailedNode != "":
		return runreport.NodeName(r.FailedNode) + " failed, and a link recovered from that"
	}
	return ""
}

// Outline returns as much of the run's report as a list has: of its nodes, only one that failed.
func (r Run) Outline() runreport.Report {
	report := runreport.Report{Run: &r.ID, Status: runreport.Status(r.Status), Started: r.Started, Counts: runreport.Counts(r.Counts)}
	report.Seconds, _ = r.Took()
	if r.FailedNode != "" {
		report.Nodes = map[string]runreport.NodeReport{r.FailedNode: {Status: runreport.Failed}}
	}
	return report
}
