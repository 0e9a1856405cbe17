package engine

import (
	"encoding/json"
	"sync"
	"sync/atomic"

	"stevedore/internal/engine/history"
)

// nodeState is what a step keeps from one run to the next, and what it says about running again.
type nodeState struct {
	node           *node
	isUnrepeatable atomic.Bool
	irreversible   sync.Once
	// locksWork says that the step keeps its own account of what is done, as Staging does.
	locksWork bool
}

func (s *nodeState) MarkUnrepeatable() {
	s.isUnrepeatable.Store(true)
	_ = s.beginIrreversible() // an error has cancelled the step's context too
}

// beginIrreversible is called before a step does what no rollback undoes.
func (s *nodeState) beginIrreversible() error {
	worker := s.node.execution.run.worker
	if worker == nil {
		return nil
	}
	s.irreversible.Do(func() { worker.noteIrreversible(s.node) })
	return worker.cause()
}

func (s *nodeState) LockWork(key, title string) error {
	s.locksWork = true
	return s.node.execution.lockWork(key, title)
}

func (s *nodeState) LoadState(key string) (json.RawMessage, error) {
	return s.node.execution.run.project.LoadState(key)
}

func (s *nodeState) SaveState(key string, value json.RawMessage) {
	s.add(history.FollowUp{Key: key, Value: value})
}

func (s *nodeState) ExecOnSuccess(connection string, statements ...string) {
	s.add(history.FollowUp{Connection: connection, Statements: statements})
}

func (s *nodeState) add(followUp history.FollowUp) {
	x := s.node.execution
	followUp.Node = x.keyPrefix + s.node.ID
	x.followUps.add(s.node.tx, followUp)
}
