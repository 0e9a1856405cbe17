// Package runreport has the plain values in which the engine tells about a script: the report of a run, its log,
// and the problems found by validation. The JSON of these types is what --json prints, and what a project stores.
package runreport

import (
	"slices"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Status is the state of a run or a node.
type Status string

// The statuses. Pending, Skipped and RolledBack are of nodes only.
const (
	Pending     Status = "pending"
	Running     Status = "running"
	Succeeded   Status = "succeeded"
	Incomplete  Status = "incomplete" // every stage succeeded, but a load stopped early
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Waiting     Status = "waiting"
	Interrupted Status = "interrupted"
	Partial     Status = "partial"
	Unknown     Status = "unknown"
	Skipped     Status = "skipped"
	RolledBack  Status = "rolled_back" // the node had no error of its own, but its transaction failed
)

// StatusAfter returns the status of work that ended with an error, or with nil.
func StatusAfter(err error) Status {
	if err == nil {
		return Succeeded
	}

	switch errcode.Of(err) {
	case errcode.Cancelled:
		return Cancelled
	case errcode.Waiting:
		return Waiting
	case errcode.PartialCommit:
		return Partial
	case errcode.CommitUnknown:
		return Unknown
	}

	return Failed
}

// Report is the state of a run, during it or after it.
type Report struct {
	Run    *int64 `json:"run"`
	Status Status `json:"status"`
	Counts
	Task      *int64                  `json:"task"`
	Error     *Failure                `json:"error"`
	Started   time.Time               `json:"started"`
	Seconds   float64                 `json:"seconds"`
	Variables map[string]record.Value `json:"variables"`
	Nodes     map[string]NodeReport   `json:"nodes"`
	Links     []LinkReport            `json:"links"`
	// Called has the nodes of called scripts, each summed over its calls.
	Called    map[string]NodeReport  `json:"called,omitempty"`
	Files     []components.InputFile `json:"files,omitempty"`
	Rehearsal *Rehearsal             `json:"rehearsal,omitempty"`
	// Progress is the share of the current stage's sources that has been read, from 0 to 1.
	Progress float64 `json:"-"`
}

// New returns a report with no nodes yet. Its maps and lists are empty, so that its JSON has no null for them.
func New(status Status, started time.Time) Report {
	return Report{
		Status:    status,
		Started:   started.UTC(),
		Variables: map[string]record.Value{},
		Nodes:     map[string]NodeReport{},
		Links:     []LinkReport{},
	}
}

// FailedReport is the report of a run that could not begin.
func FailedReport(failure *Failure) Report {
	report := New(Failed, time.Now())
	report.Error = failure
	return report
}

// NodeReport is the state of one node.
type NodeReport struct {
	Status Status `json:"status"`
	Counts
	In      int64   `json:"in"`
	Out     int64   `json:"out"`
	Written int64   `json:"written"` // by a target, whether or not they were then committed
	Seconds float64 `json:"seconds"` // of its whole stage
	// BusySeconds is the part of them in which it worked, and did not wait for its neighbours to give or take rows.
	BusySeconds float64                 `json:"busy_seconds,omitempty"`
	Variables   map[string]record.Value `json:"variables"`
	// StoppedEarly says that a target passed its max_errors, and did not attempt the rest of its rows.
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Remarks is what a reader of the receipt should know, such as the columns that a load left empty.
	Remarks []string `json:"remarks,omitempty"`
	Items   []Item   `json:"items,omitempty"`
	// Calls counts those of a loop, and Workers has each worker's share of them, in the order of their names.
	Calls   CallCounts `json:"calls,omitzero"`
	Workers []Worker   `json:"workers,omitempty"`
}

// AddRemarks adds those that the report does not have yet, up to a limit.
func (r *NodeReport) AddRemarks(texts ...string) {
	const most = 1000
	for _, text := range texts {
		if len(r.Remarks) < most && !slices.Contains(r.Remarks, text) {
			r.Remarks = append(slices.Clip(r.Remarks), text) // earlier copies of the report share the old list
		}
	}
}

// LinkReport is the number of rows that went along a link.
type LinkReport struct {
	From string `json:"from"`
	To   string `json:"to"`
	Rows int64  `json:"rows"`
}

// Rehearsal is what a rehearsal adds to its report, whose counts are then those that a run would have.
type Rehearsal struct {
	SQL       []string `json:"sql"`       // that a run would send
	Unchecked []string `json:"unchecked"` // what could make a run end otherwise
}

// LogEntry is one line of a run's log.
type LogEntry struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"` // DEBUG, INFO, WARN or ERROR
	Node    string    `json:"node,omitempty"`
	Message string    `json:"message"`
}
