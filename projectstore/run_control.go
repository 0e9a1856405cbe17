package projectstore

import (
	"stevedore/connectors/errcode"
)

// This file is how other programs follow a run, and cancel it.

// SaveProgress stores the attempt's figures so far. It may be called at any time before Finish.
func (r *Recording) SaveProgress(p RunProgress) error {
	c := p.Counts
	return r.db.exec(`UPDATE run_summaries
		SET (progress, seconds, read, copied, loaded, rejected, filtered, consumed, rolled_back, unattempted, in_doubt)
		= (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE run = ?`,
		p.Share, p.Seconds, c.Read, c.Copied, c.Loaded, c.Rejected, c.Filtered, c.Consumed, c.RolledBack, c.Unattempted, c.InDoubt, r.ID)
}

// CancelledFrom returns where a request to cancel this attempt came from, or nothing if there is none. It may be called at any time.
func (r *Recording) CancelledFrom() (from string, err error) {
	err = r.db.QueryRow("SELECT cancelled_from FROM run_summaries WHERE run = ?", r.ID).Scan(&from)
	return from, r.db.failed(err)
}

// RequestCancel asks one attempt at a run to stop, whichever program runs it. It never reaches a later attempt.
// The run's error will say that it was cancelled from that place, such as "the command line".
func (t Runs) RequestCancel(run int64, attempt int, from string) error {
	if err := t.markInterrupted(); err != nil {
		return err
	}

	result, err := t.db.Exec("UPDATE run_summaries SET cancelled_from = ? WHERE run = ? AND attempt = ? AND status = ?",
		from, run, attempt, running)
	if err != nil {
		return t.db.failed(err)
	}
	if changed, _ := result.RowsAffected(); changed > 0 { // SQLite always knows
		return nil
	}

	return t.whyNotCancelled(run)
}

func (t Runs) whyNotCancelled(run int64) error {
	now, err := t.Summary(run)
	switch {
	case err != nil:
		return err
	case now.Status == running:
		return errcode.Busy.Errorf("run %d has ended and been resumed meanwhile; cancel it again to stop the new attempt", run)
	case now.Status == waiting:
		return errcode.WrongUsage.Errorf("run %d waits for a decision; to end it, answer its task with abort", run)
	}
	return errcode.WrongUsage.Errorf("there is nothing to cancel: the status of run %d is %s", run, now.Status)
}
