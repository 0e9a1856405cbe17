// Package schedule is a schedule as a document: what it runs, and when. It does no I/O.
//
// [Schedule] is the document, and [Cron] gives the slots of a cron expression. [Pattern] and [Describe] turn the usual expressions
// into the fields of a form and into words. The package scheduler stores schedules and runs them.
package schedule

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"stevedore/internal/base/rawjson"
)

// Schedule runs a script. It has one of Cron, Files and AfterScript.
type Schedule struct {
	Name        string            `json:"name"`
	Comment     string            `json:"comment,omitempty"`
	Script      string            `json:"script"`
	Environment string            `json:"environment,omitempty"`
	Variables   map[string]string `json:"variables,omitempty"` // they win over the environment's, and may hold ${env:NAME}

	Cron string `json:"cron,omitempty"`
	// TimeZone is that of Cron and of Notify.FileBy, and gives ${today}. It is UTC if empty.
	TimeZone string        `json:"time_zone,omitempty"`
	Missed   MissedPolicy  `json:"missed,omitempty"`  // RunAll if empty
	Overlap  OverlapPolicy `json:"overlap,omitempty"` // Queue if empty

	// Files is a file, a folder or a wildcard, on this machine or in a store. It may hold the variables that the run is given.
	Files      string `json:"files,omitempty"`
	Connection string `json:"connection,omitempty"` // of the store
	// Marker is as in Read file. Without one, a file is complete once it has not changed for Quiet.
	Marker   string         `json:"marker,omitempty"`
	Quiet    Duration       `json:"quiet,omitempty"`    // DefaultQuiet if 0
	Poll     Duration       `json:"poll,omitempty"`     // DefaultPoll if 0
	Existing ExistingPolicy `json:"existing,omitempty"` // RunExisting if empty

	// AfterScript is the script whose every success, in the same environment, starts a run.
	AfterScript string `json:"after_script,omitempty"`

	// ResumeInterrupted has a server resume, once, a run that was cut off by the end of its own.
	ResumeInterrupted bool   `json:"resume_interrupted,omitempty"`
	Notify            Notify `json:"notify,omitzero"`
}

// Notify says whom a schedule tells, and of what. Without a Connection it tells nobody.
type Notify struct {
	Connection string   `json:"connection,omitempty"` // a mail server or a webhook
	To         []string `json:"to,omitempty"`         // for a mail
	On         []Event  `json:"on,omitempty"`         // all the Events if empty
	// LateAfter, if set, tells of a run that has not ended so long after it was due.
	LateAfter Duration `json:"late_after,omitempty"`
	// FileBy, if set, is a cron expression. At each of its times, a file must have come since the one before.
	FileBy string `json:"file_by,omitempty"`
}

// Event is a way for a run to end that someone may want to hear of.
type Event string

// The events.
const (
	OnFailure Event = "failure" // also a run that cannot start or is cut off, and files that cannot be listed
	OnRejects Event = "rejects"
	OnTask    Event = "task"
)

// MissedPolicy says what becomes of the slots at whose time no server ran.
type MissedPolicy string

// The policies for missed slots.
const (
	RunAll     MissedPolicy = "all"
	RunOnce    MissedPolicy = "once" // only the newest
	SkipMissed MissedPolicy = "skip"
)

// OverlapPolicy says what becomes of a slot that is due while its script is running.
type OverlapPolicy string

// The policies for overlaps.
const (
	Queue       OverlapPolicy = "queue"
	SkipOverlap OverlapPolicy = "skip"
)

// ExistingPolicy says what becomes of the files that are there when a schedule is added.
type ExistingPolicy string

// The policies for existing files.
const (
	RunExisting  ExistingPolicy = "run"
	SkipExisting ExistingPolicy = "skip"
)

// The choices, each with its default first.
var (
	Events           = []Event{OnFailure, OnRejects, OnTask}
	MissedPolicies   = []MissedPolicy{RunAll, RunOnce, SkipMissed}
	OverlapPolicies  = []OverlapPolicy{Queue, SkipOverlap}
	ExistingPolicies = []ExistingPolicy{RunExisting, SkipExisting}
)

// With these defaults, a run starts 20 to 40 seconds after its file is complete.
const (
	DefaultPoll  = Duration(10 * time.Second)
	DefaultQuiet = Duration(20 * time.Second)
)

// Parse reads what JSON wrote.
func Parse(document []byte) (s Schedule, err error) {
	err = json.Unmarshal(document, &s)
	return s, err
}

// JSON returns the document.
func (s Schedule) JSON() json.RawMessage { return rawjson.Encode(s) }

// Zone returns the schedule's time zone, or UTC if it names none that exists.
func (s Schedule) Zone() *time.Location {
	zone, err := LoadZone(s.TimeZone)
	if err != nil {
		return time.UTC
	}
	return zone
}

// PollEvery returns the time from one listing of the files to the next.
func (s Schedule) PollEvery() time.Duration { return time.Duration(cmp.Or(s.Poll, DefaultPoll)) }

// QuietFor returns how long a file must stay unchanged. A marker needs no such time, unless one is set.
func (s Schedule) QuietFor() time.Duration {
	if s.Marker != "" {
		return time.Duration(s.Quiet)
	}
	return time.Duration(cmp.Or(s.Quiet, DefaultQuiet))
}

// Tells says whether someone is to hear of an event.
func (n Notify) Tells(event Event) bool {
	return n.Connection != "" && (len(n.On) == 0 || slices.Contains(n.On, event))
}

// When says in words what starts a run, such as "Every day at 02:30 (Europe/Berlin)".
func (s Schedule) When() string {
	switch {
	case s.Files != "":
		return "For each new file in " + s.Files
	case s.AfterScript != "" && s.Environment != "":
		return fmt.Sprintf("After %s succeeds in %s", s.AfterScript, s.Environment)
	case s.AfterScript != "":
		return fmt.Sprintf("After %s succeeds", s.AfterScript)
	}
	return fmt.Sprintf("%s (%s)", Describe(s.Cron), cmp.Or(s.TimeZone, "UTC"))
}
