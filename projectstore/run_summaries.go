package projectstore

import (
	"cmp"
	"time"
)

// RunSummary is what a list shows of a run. It is read without the run's script and report.
type RunSummary struct {
	ID          int64
	Kind        string
	Parent      int64 // of a replay
	Script      string
	Environment string
	Started     time.Time
	Status      string

	// Attempt counts from 1. Each resume, and each answer to a task, starts another.
	Attempt        int
	AttemptStarted time.Time
	// CancelRequested says that the running attempt has been asked to stop.
	CancelRequested bool

	// HasReport says that the last attempt has ended. Until then its figures are those that it last saved.
	HasReport bool
	RunProgress
	Error string
	// FailedNode is a node that failed, if any did, even where a link recovered from that.
	FailedNode  string
	OpenRejects int64
	// FirstReject gives the field and the reason of the first open one.
	FirstReject string
}

// RunProgress is how far an attempt has got.
type RunProgress struct {
	Counts  RowCounts
	Seconds float64
	// Share is how much of the current stage's sources has been read, from 0 to 1.
	Share float64
}

// RowCounts are the counts of a run's report.
type RowCounts struct {
	Read, Copied, Loaded, Rejected, Filtered, Consumed, RolledBack, Unattempted, InDoubt int64
}

// RunQuery picks runs. Each field that is set narrows it.
type RunQuery struct {
	IDs          []int64
	Script, Kind string
	Statuses     []string
	// Since and Before bound the time at which a run started.
	Since, Before time.Time
	// HasOpenRejects picks the ordinary runs with rejects that have been neither replayed nor dismissed.
	HasOpenRejects bool
	// IsUnfinished picks the runs that are running, or wait for a decision.
	IsUnfinished bool
}

func (q RunQuery) where() (string, []any) {
	var f filter
	f.add(q.IDs != nil, "run IN (SELECT value FROM json_each(?))", asJSON(&q.IDs))
	f.add(q.Script != "", "script = ?", q.Script)
	f.add(q.Kind != "", "kind = ?", q.Kind)
	f.add(len(q.Statuses) > 0, "status IN (SELECT value FROM json_each(?))", asJSON(&q.Statuses))
	f.add(!q.Since.IsZero(), "started >= ?", q.Since.UTC())
	f.add(!q.Before.IsZero(), "started < ?", q.Before.UTC())
	f.add(q.HasOpenRejects, "kind = ? AND (rejected > 0 OR NOT has_report) AND EXISTS (SELECT 1 "+openRejectsOfSummary+")", Ordinary)
	f.add(q.IsUnfinished, "run IN (SELECT id FROM runs WHERE runs.status IN (?, ?))", running, waiting)
	return f.where()
}

const openRejectsOfSummary = "FROM rejects INDEXED BY open_rejects_by_run WHERE rejects.run = run_summaries.run AND state = 'open'"

const selectSummaries = `SELECT run, kind, parent, script, environment, started, status, attempt, attempt_started,
	cancelled_from <> '', progress, ` + reportFigures + `,
	iif(kind = 'run', (SELECT count(*) ` + openRejectsOfSummary + `), 0),
	coalesce((SELECT concat_ws(': ', nullif(field, ''), reason) ` + openRejectsOfSummary + ` AND kind = 'run' LIMIT 1), '')
	FROM run_summaries `

func summaryColumns(s *RunSummary) []any {
	c := &s.Counts
	return []any{
		&s.ID, &s.Kind, &s.Parent, &s.Script, &s.Environment, &s.Started, &s.Status, &s.Attempt, &s.AttemptStarted,
		&s.CancelRequested, &s.Share, &s.HasReport, &s.Seconds,
		&c.Read, &c.Copied, &c.Loaded, &c.Rejected, &c.Filtered, &c.Consumed, &c.RolledBack, &c.Unattempted, &c.InDoubt,
		&s.Error, &s.FailedNode, &s.OpenRejects, &s.FirstReject,
	}
}

// Summaries returns a page of the runs that a query picks, newest first. A limit of 0 is all the rest.
func (t Runs) Summaries(q RunQuery, offset, limit int) ([]RunSummary, error) {
	if err := t.markInterrupted(); err != nil {
		return nil, err
	}

	// The page is picked first, so that only its own runs have their rejects counted.
	const noLimit = -1
	where, args := q.where()
	page := "SELECT run FROM run_summaries " + where + " ORDER BY run DESC LIMIT ? OFFSET ?"
	args = append(args, cmp.Or(limit, noLimit), offset)
	return query(t.db, summaryColumns, selectSummaries+"WHERE run IN ("+page+") ORDER BY run DESC", args...)
}

// Summary returns that of one run.
func (t Runs) Summary(id int64) (RunSummary, error) {
	found, err := t.Summaries(RunQuery{IDs: []int64{id}}, 0, 1)
	if err != nil {
		return RunSummary{}, err
	}
	if len(found) == 0 {
		return RunSummary{}, errNoRun(id)
	}
	return found[0], nil
}

// Count returns the number of runs that a query picks.
func (t Runs) Count(q RunQuery) (count int, err error) {
	where, args := q.where()
	err = t.db.QueryRow("SELECT count(*) FROM run_summaries "+where, args...).Scan(&count)
	return count, t.db.failed(err)
}

// withScriptNames makes the table names, which ends in a NULL. It takes one step in the index for each script, not for each run.
const withScriptNames = `WITH RECURSIVE names (name) AS (
	SELECT min(script) FROM run_summaries
	UNION ALL SELECT (SELECT min(script) FROM run_summaries WHERE script > name) FROM names WHERE name IS NOT NULL) `

// ScriptNames returns the names of the scripts that have runs, in order. The project need not hold those scripts.
func (t Runs) ScriptNames() ([]string, error) {
	return query(t.db, func(name *string) []any { return []any{name} }, withScriptNames+"SELECT name FROM names WHERE name IS NOT NULL")
}
