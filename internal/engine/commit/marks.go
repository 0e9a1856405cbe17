package commit

import (
	"slices"

	"stevedore/internal/engine/history"
	"stevedore/internal/incremental/watermark"
)

// Mark is a watermark that moves with a transaction or, with no Feed, a record of loaded files that holds once it commits.
type Mark struct {
	Writer *Participant
	Feed   *watermark.Feed
	// Store puts the mark in the project just before the commit, with the way to find out how that ended.
	Store func(history.PendingMark) (id int64, err error)

	id int64 // once it is stored
}

// AddMark has a watermark move when its writer's rows commit.
func (t *Transaction) AddMark(mark *Mark) { t.marks.open = append(t.marks.open, mark) }

// Marks returns the watermarks that have been added.
func (t *Transaction) Marks() []*Mark {
	return slices.DeleteFunc(slices.Clone(t.marks.open), func(mark *Mark) bool { return mark.Feed == nil })
}

// pendingMarks are a transaction's watermarks. One that is stored and never settled stays open in the project.
type pendingMarks struct {
	open []*Mark
	// err is why the project does not know how a mark's commit ended.
	err error
}

// settle says how the commit ended for the marks of some writers.
func (m *pendingMarks) settle(log history.Commits, committed bool, writers []*Participant) {
	m.open = slices.DeleteFunc(m.open, func(mark *Mark) bool {
		if !slices.Contains(writers, mark.Writer) {
			return false
		}
		m.record(log, mark, committed)
		return true
	})
}

func (m *pendingMarks) settleAll(log history.Commits, committed bool) {
	for _, mark := range m.open {
		m.record(log, mark, committed)
	}
	m.open = nil
}

func (m *pendingMarks) record(log history.Commits, mark *Mark, committed bool) {
	if mark.id == 0 {
		return
	}
	if err := log.SettleMark(mark.id, committed); err != nil && m.err == nil {
		m.err = err
	}
}

// storeMarks stores each mark with the part of the pending commit that will tell its outcome, and lists it in that part.
func (t *Transaction) storeMarks(pending *history.PendingCommit) (err error) {
	for _, mark := range t.marks.open {
		part := t.partOf(mark.Writer, pending)
		mark.id, err = mark.Store(part)
		if err != nil {
			return err
		}

		if part.Transaction != nil {
			part.Transaction.Marks = append(part.Transaction.Marks, mark.id)
		} else if part.File != nil {
			part.File.Marks = append(part.File.Marks, mark.id)
		}
	}

	return nil
}

// partOf finds the database transaction or the file in which a writer's rows are.
func (t *Transaction) partOf(writer *Participant, pending *history.PendingCommit) history.PendingMark {
	if s := t.sessions.usedBy(writer); s != nil {
		for i, transaction := range pending.Transactions {
			if transaction.Connection == s.database.Name {
				return history.PendingMark{Transaction: &pending.Transactions[i]}
			}
		}
		return history.PendingMark{}
	}

	if i, hasOutput := t.lastOutputs()[writer]; hasOutput {
		return history.PendingMark{File: &pending.Files[i]}
	}

	return history.PendingMark{}
}
