package engine

import (
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/spill/keyset"
)

// recorder writes down what each stage has done, so that the run can be resumed, and later runs know of it.
type recorder interface {
	// beginSelfCommit notes a node that commits by itself before it starts, since a crash would leave no other sign of its rows.
	beginSelfCommit(s *stageRun) (history.EndCommit, error)
	// saveSelfCommittedWrites records the writes of such a node, whose rows may be in the table from now on.
	saveSelfCommittedWrites(s *stageRun) error
	// addWrites and addCheckpoint add records that hold once the transaction commits.
	addWrites(s *stageRun, tx *commit.Transaction)
	addCheckpoint(s *stageRun, tx *commit.Transaction) error
	// saveFailure records a stage that has failed and been recovered from.
	saveFailure(s *stageRun, outcome plan.Outcome) error
	// newKeyLog returns where an upsert lists its keys, or nil if nothing would keep them.
	newKeyLog(tx *commit.Transaction) *keyset.Log
}

// noRecorder is for a rehearsal, and for a run without a project.
type noRecorder struct{}

func (noRecorder) beginSelfCommit(*stageRun) (history.EndCommit, error) {
	return history.NothingPending, nil
}
func (noRecorder) saveSelfCommittedWrites(*stageRun) error            { return nil }
func (noRecorder) addWrites(*stageRun, *commit.Transaction)           {}
func (noRecorder) addCheckpoint(*stageRun, *commit.Transaction) error { return nil }
func (noRecorder) saveFailure(*stageRun, plan.Outcome) error          { return nil }
func (noRecorder) newKeyLog(*commit.Transaction) *keyset.Log          { return nil }

// projectRecorder writes to the run's journal.
type projectRecorder struct{}

func (projectRecorder) beginSelfCommit(s *stageRun) (history.EndCommit, error) {
	for _, n := range s.nodes {
		if n.participant.CommitsItself {
			return history.PendingCommit{SelfCommitting: n.ref.Path()}.Begin(s.execution.run.journal, nil, nil)
		}
	}
	return history.NothingPending, nil
}

func (projectRecorder) saveSelfCommittedWrites(s *stageRun) error {
	writes := writesOf(s, true)
	if writes == nil {
		return nil
	}
	_, err := s.execution.run.journal.BeginCommit(nil, nil, writes)
	return err
}

func (projectRecorder) addWrites(s *stageRun, tx *commit.Transaction) {
	tx.AddWrites(writesOf(s, false))
}

// writesOf returns the writes of the nodes that commit by themselves, or else those of the others.
func writesOf(s *stageRun, selfCommitting bool) (writes []runrecord.Write) {
	for _, n := range s.nodes {
		if n.Writes() && n.participant.CommitsItself == selfCommitting {
			writes = append(writes, n.writes.records()...)
		}
	}
	return writes
}

func (projectRecorder) addCheckpoint(s *stageRun, tx *commit.Transaction) error {
	encoded, err := saveCheckpoint(s, s.outcome(nil))
	if err != nil {
		return err
	}
	tx.AddCheckpoint(s.key, encoded)
	return nil
}

func (projectRecorder) saveFailure(s *stageRun, outcome plan.Outcome) error {
	encoded, err := saveCheckpoint(s, outcome)
	if err != nil {
		return err
	}
	_, err = s.execution.run.journal.BeginCommit(nil, map[string][]byte{s.key: encoded}, nil)
	return err
}

func (projectRecorder) newKeyLog(tx *commit.Transaction) *keyset.Log {
	keys := &keyset.Log{}
	tx.OnEnd(keys.Close)
	return keys
}
