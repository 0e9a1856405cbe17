package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// commit commits each connection and then makes the files visible. Whatever it cannot commit, it rolls back.
func (t *transaction) commit(ctx context.Context) error {
	defer t.rollBack()
	err := t.readyToCommit(ctx)
	if ctx.Err() != nil {
		return errCancelled
	} else if err != nil {
		return err
	}
	ctx = connectors.ForCommit(ctx)
	settle, err := t.intend(ctx)
	if err != nil {
		return err
	}
	err = t.commitEach(ctx)
	status := statusAfter(err)
	if status == Partial || status == Unknown {
		t.keepForResume()
	} else {
		t.settleMarks(err == nil, func(*node) bool { return true })
		if t.unrecorded == nil { // or the intent's files must stay, for the next run to ask by
			t.unrecorded = settle(err == nil)
		}
	}
	if t.unrecorded != nil {
		t.run.log(slog.LevelWarn, "", "the project could not record how a commit ended: "+t.unrecorded.Error())
	}
	t.committed = err == nil
	return err
}

// keepForResume leaves the intent's files and marks as they are, for a later attempt or run to settle.
func (t *transaction) keepForResume() {
	if !t.run.journaling() {
		return
	}
	t.marks = nil
	t.files = slices.DeleteFunc(t.files, func(file pendingFile) bool {
		if object, isObject := file.draftFile.(*draftObject); isObject {
			object.upload = ""
		}
		return isLocal(file.draftFile)
	})
}

// readyToCommit does first what could still fail, so that it cannot come between two commits.
func (t *transaction) readyToCommit(ctx context.Context) error {
	for _, file := range t.files {
		err := file.Flush()
		if object, isObject := file.draftFile.(*draftObject); isObject && err == nil {
			err = object.send(ctx)
		}
		if err != nil {
			return &nodeError{node: file.writer, err: err}
		}
	}
	if t.run.options.BeforeCommit == nil {
		return nil
	}
	return t.run.options.BeforeCommit()
}

func (t *transaction) commitEach(ctx context.Context) error {
	committed := ""
	failed := func(what string, err error) error {
		if committed != "" {
			return errcode.PartialCommit.Errorf("%s was committed, but %s was not: %w", committed, what, err)
		}
		return fmt.Errorf("%s: %w", what, err)
	}
	for len(t.sessions) > 0 {
		session := t.sessions[0]
		if session.begun {
			if err := t.commitSession(ctx, session); err != nil {
				return failed("connection "+session.name, err)
			}
			if session.wanted {
				committed = "connection " + session.name
			}
		}
		t.run.sessions.put(session.url, session.Session)
		t.sessions = t.sessions[1:]
	}
	for _, file := range t.files {
		if err := file.Commit(); err != nil {
			return failed(file.Path(), err)
		}
		committed = file.Path()
		t.settle([]*node{file.writer}, loaded)
		t.settleMarks(true, func(writer *node) bool { return writer == file.writer })
	}
	t.settle(t.nodes, loaded)
	return nil
}

// refusedCommits are the errors by which a connector says that nothing was kept. After any other, nobody knows.
var refusedCommits = []*errcode.Kind{errcode.CommitFailed, errcode.Deadlock, errcode.DatabaseLocked}

func (t *transaction) commitSession(ctx context.Context, session *lentSession) error {
	err := session.Commit(ctx)
	if err != nil && !slices.Contains(refusedCommits, errcode.Of(err)) {
		t.settle(session.writers, func(c *Counts) *int64 { return &c.InDoubt })
		if !errcode.CommitUnknown.Is(err) {
			err = errcode.CommitUnknown.Errorf("the commit ended in an error, and may have taken effect; look in the table before you run again: %w", err)
		}
		return err
	}
	t.settleMarks(err == nil, func(writer *node) bool { return slices.Contains(session.writers, writer) })
	if err == nil {
		t.settle(session.writers, loaded)
	} else if connectors.CancelOfCommit(ctx).Err() != nil {
		return errCancelled
	}
	return err
}
