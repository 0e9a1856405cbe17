package commit

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/secret"
)

// Verdict is a person's word on a commit whose outcome nobody else can know.
type Verdict string

// The verdicts.
const (
	NoVerdict        Verdict = ""
	AssumeCommitted  Verdict = "committed"
	AssumeRolledBack Verdict = "rolled-back"
)

// Recovery finds out whether commits that were cut off took effect.
type Recovery struct {
	Host    connect.Host
	Secrets *secret.Redactor
	// Verdict counts only where the databases cannot tell.
	Verdict    Verdict
	SettleMark func(id int64, committed bool) error
}

// Committed tells how a stored history.PendingCommit ended.
// If it committed, its output files are made visible, and otherwise they are removed.
func (r Recovery) Committed(ctx context.Context, encoded []byte) (bool, error) {
	var pending history.PendingCommit
	if err := json.Unmarshal(encoded, &pending); err != nil {
		return false, errcode.ProjectFailed.Errorf("a commit's record in the project is damaged: %w", err)
	}

	if pending.SelfCommitting != "" {
		if r.Verdict == AssumeRolledBack {
			return false, nil
		}
		return false, errcode.NotResumable.Errorf("%s commits batch by batch, and may have loaded some; "+
			"clear those rows from its table, and resume with --assume rolled-back", pending.SelfCommitting)
	}

	if pending.Irreversible != "" {
		if r.Verdict == AssumeRolledBack {
			return false, nil
		}
		return false, errcode.CommitUnknown.Errorf("a worker stopped while %s was doing what no rollback undoes, so it is not repeated; "+
			"look at what it did, and resume with --assume rolled-back to run it again", runreport.NodeName(pending.Irreversible))
	}

	committed, err := r.verifyTransactions(ctx, pending)
	if errcode.CommitUnknown.Is(err) {
		err = fmt.Errorf("%w. Look for the stage's rows, and resume with --assume committed or --assume rolled-back", err)
	}
	if err == nil {
		err = r.settleFiles(ctx, pending.Files, committed)
	}

	return committed, r.Secrets.Error(err)
}

func (r Recovery) verifyTransactions(ctx context.Context, pending history.PendingCommit) (bool, error) {
	var done, notDone []string
	for _, transaction := range pending.Transactions {
		committed, err := NewVerifier(r.Host).Committed(ctx, transaction)
		if errcode.CommitUnknown.Is(err) && r.Verdict != NoVerdict {
			committed = r.Verdict == AssumeCommitted
			err = nil
		}

		if err == nil {
			err = r.settleMarks(transaction.Marks, committed)
		}
		if err != nil {
			return false, fmt.Errorf("connection %s: %w", transaction.Connection, err)
		}

		if committed {
			done = append(done, transaction.Connection)
		} else {
			notDone = append(notDone, transaction.Connection)
		}
	}

	for _, file := range pending.Files {
		canBeFinished := file.From != "" || file.Upload != ""
		if !canBeFinished && notDone == nil {
			notDone = append(notDone, file.To) // sending it again does no harm, unless a database would be loaded twice
		}
	}

	if done == nil || notDone == nil {
		return notDone == nil, nil // files alone are complete, so they can all be made visible
	}

	if r.Verdict == NoVerdict {
		return false, errcode.CommitUnknown.Errorf("%s committed, and %s may not have",
			strings.Join(done, " and "), strings.Join(notDone, " and "))
	}

	return r.Verdict == AssumeCommitted, nil
}

func (r Recovery) settleFiles(ctx context.Context, files []history.PendingFile, committed bool) error {
	verifier := NewVerifier(r.Host)
	for _, file := range files {
		isVisible := committed
		if !committed {
			isVisible, _ = verifier.Withdraw(ctx, file) // the stage writes it again
		} else if err := verifier.publish(ctx, file); err != nil {
			return err
		}
		if err := r.settleMarks(file.Marks, isVisible); err != nil {
			return err
		}
	}

	return nil
}

// settleMarks tries them all, and returns the first error.
func (r Recovery) settleMarks(ids []int64, committed bool) (firstErr error) {
	for _, id := range ids {
		if err := r.SettleMark(id, committed); err != nil && firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// DropUntried takes the marks that are still open once a run's pending commits are settled.
// A mark is stored before its pending commit, so the commit of these was never tried.
func (r Recovery) DropUntried(ctx context.Context, marks []runrecord.Mark) error {
	for _, mark := range marks {
		pending, err := history.DecodePendingMark(mark)
		if err != nil {
			return err
		}
		if pending.Unfinished != "" { // its stage drops it when it runs again
			continue
		}

		if pending.File != nil {
			_, _ = NewVerifier(r.Host).Withdraw(ctx, *pending.File) // the stage writes it again
		}
		if err := r.SettleMark(mark.ID, false); err != nil {
			return err
		}
	}

	return nil
}
