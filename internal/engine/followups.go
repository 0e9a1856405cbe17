package engine

import (
	"context"
	"slices"
	"sync"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
)

// followUps is what the stages of one script have left to be done once the whole run has succeeded.
type followUps struct {
	mu   sync.Mutex
	list []*history.FollowUp
}

// add takes follow-ups that stand only if a transaction commits. That is nil if they stand already.
func (f *followUps) add(tx *commit.Transaction, added ...history.FollowUp) {
	for _, followUp := range added {
		f.mu.Lock()
		f.list = append(f.list, &followUp)
		f.mu.Unlock()

		if tx == nil {
			continue
		}
		tx.OnEnd(func() {
			if !tx.Committed() {
				f.remove(&followUp)
			}
		})
	}
}

func (f *followUps) remove(followUp *history.FollowUp) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.list = slices.DeleteFunc(f.list, func(other *history.FollowUp) bool { return other == followUp })
}

func (f *followUps) count() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.list)
}

// after returns all but the first so many.
func (f *followUps) after(count int) (later []history.FollowUp) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, followUp := range f.list[count:] {
		later = append(later, *followUp)
	}
	return later
}

// runFollowUps finishes a run that has succeeded. The statements come first, and the state is saved only if they succeed.
func (c *runContext) runFollowUps(ctx context.Context, all []history.FollowUp) error {
	if !c.mode.writes {
		return nil
	}

	state := map[string][]byte{}
	for _, followUp := range all {
		if followUp.Connection == "" {
			state[followUp.Key] = followUp.Value
			continue
		}
		err := c.retries.do(ctx, func() error { return c.pool.Exec(ctx, followUp.Connection, followUp.Statements) })
		if err != nil {
			return errcode.Of(err).Errorf("every stage committed, but connection %s could not be told that the run succeeded: %w",
				followUp.Connection, err)
		}
	}

	if len(state) == 0 {
		return nil
	}

	return c.journal.SaveStates(state)
}
