package commit

import (
	"context"
	"fmt"
	"os"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
)

// Commit commits each database, and then makes the files visible. Whatever it cannot commit, it rolls back.
func (t *Transaction) Commit(ctx context.Context) error {
	defer t.RollBack()

	err := t.prepare(ctx)
	if ctx.Err() != nil {
		return runreport.ErrCancelled
	}
	if err != nil {
		return err
	}

	ctx = connectors.CommitContext(ctx)
	end, err := t.recordPending(ctx)
	if err != nil {
		return err
	}

	err = t.guard(ctx)
	if err == nil {
		err = t.commitEach(ctx)
	}
	t.recordOutcome(end, err)
	t.committed = err == nil
	return err
}

// prepare does first what could still fail, so that it cannot come between two commits.
func (t *Transaction) prepare(ctx context.Context) error {
	for _, output := range t.outputs {
		if err := output.prepare(ctx); err != nil {
			return output.writers[0].WrapError(err)
		}
	}
	return t.coordinator.BeforeCommit()
}

// recordPending stores what is about to be committed, with the checkpoints, writes and marks that depend on it.
func (t *Transaction) recordPending(ctx context.Context) (history.EndCommit, error) {
	log := t.coordinator.Log
	if log == nil {
		return history.NothingPending, nil
	}

	var pending history.PendingCommit
	for _, s := range t.sessions {
		if !s.hasBegun || !s.hasWriter {
			continue
		}

		transaction := history.PendingTransaction{Connection: s.database.Name}
		if verifier, canVerify := s.Session.(connectors.CommitVerifier); canVerify {
			// A database with no transaction ids, such as SQLite, commits a marker file at this path along with its rows.
			markerPath := log.NewMarkerPath()
			t.markerPaths = append(t.markerPaths, markerPath)
			id, err := verifier.TransactionID(ctx, markerPath)
			if err != nil {
				return nil, fmt.Errorf("connection %s: %w", s.database.Name, err)
			}
			if id == "" { // it has changed nothing
				continue
			}
			transaction.ID = id
		}

		if guards := t.coordinator.Guards; guards != nil {
			if err := guards.assign(ctx, s, &transaction); err != nil {
				return nil, fmt.Errorf("connection %s: %w", s.database.Name, err)
			}
		}

		pending.Transactions = append(pending.Transactions, transaction)
	}

	for _, output := range t.outputs {
		pending.Files = append(pending.Files, output.describe())
	}

	if err := t.storeMarks(&pending); err != nil {
		return nil, err
	}

	return pending.Begin(log, t.checkpoints, t.writes)
}

func (t *Transaction) commitEach(ctx context.Context) error {
	lastCommitted := ""
	failed := func(what string, err error) error {
		if lastCommitted != "" {
			return errcode.PartialCommit.Errorf("%s was committed, but %s was not: %w", lastCommitted, what, err)
		}
		return fmt.Errorf("%s: %w", what, err)
	}

	for len(t.sessions) > 0 {
		s := t.sessions[0]
		if s.hasBegun {
			if err := t.commitSession(ctx, s); err != nil {
				return failed("connection "+s.database.Name, err)
			}
			if s.hasWriter {
				lastCommitted = "connection " + s.database.Name
			}
		}
		t.coordinator.Pool.Put(s.database.URL, s.Session)
		t.sessions = t.sessions[1:]
	}

	lastOutputs := t.lastOutputs()
	var unfinished []*Participant // who have some of their files in place
	for i, output := range t.outputs {
		if err := output.Commit(); err != nil {
			t.countFinal(unfinished, (*account.Node).LoseCommitReply)
			return failed(output.Path(), err)
		}
		lastCommitted = output.Path()

		for _, writer := range output.writers {
			unfinished = slices.DeleteFunc(unfinished, func(p *Participant) bool { return p == writer })
			if i < lastOutputs[writer] {
				unfinished = append(unfinished, writer)
				continue
			}
			t.countFinal([]*Participant{writer}, (*account.Node).Commit)
			t.marks.settle(t.coordinator.Log, true, []*Participant{writer})
		}
	}

	t.countFinal(t.participants, (*account.Node).Commit)
	return nil
}

// commitRefusals are the errors by which a connector says that nothing was kept. After any other, nobody knows.
var commitRefusals = []*errcode.Kind{errcode.CommitFailed, errcode.Deadlock, errcode.DatabaseLocked}

func (t *Transaction) commitSession(ctx context.Context, s *session) error {
	err := s.Commit(ctx)
	switch {
	case err == nil:
		t.marks.settle(t.coordinator.Log, true, s.users)
		t.countFinal(s.users, (*account.Node).Commit)
		return nil

	case slices.Contains(commitRefusals, errcode.Of(err)):
		t.marks.settle(t.coordinator.Log, false, s.users)
		if connectors.BeforeCommitContext(ctx).Err() != nil {
			return runreport.ErrCancelled
		}
		return err
	}

	t.countFinal(s.users, (*account.Node).LoseCommitReply)
	if errcode.CommitUnknown.Is(err) {
		return err
	}

	return errcode.CommitUnknown.Errorf(
		"the commit ended in an error, and may have taken effect; look in the table before you run again: %w", err)
}

// recordOutcome tells the project how the commit ended, if that is known and is the same for all its parts.
func (t *Transaction) recordOutcome(end history.EndCommit, commitErr error) {
	var err error
	switch runreport.StatusAfter(commitErr) {
	case runreport.Partial, runreport.Unknown:
		t.isInDoubt = true
		t.leaveForRecovery()
		err = t.marks.err
	default:
		t.marks.settleAll(t.coordinator.Log, commitErr == nil)
		err = t.marks.err
		if err == nil { // otherwise the pending commit must stay, so that the next run can settle the mark by it
			err = end(commitErr == nil)
		}
		if err == nil {
			t.removeMarkers()
		}
	}

	if err != nil {
		t.coordinator.Warn("the project could not record how a commit ended: " + err.Error())
	}
}

func (t *Transaction) removeMarkers() {
	for _, path := range t.markerPaths {
		_ = os.Remove(path) // most databases make none
	}
}

// leaveForRecovery keeps RollBack from the files and marks of the pending commit, for a later attempt or run to settle.
func (t *Transaction) leaveForRecovery() {
	if t.coordinator.Log == nil {
		return
	}
	t.marks.open = nil
	for _, output := range t.outputs {
		output.leaveForRecovery()
	}
	t.outputs = nil
}
