package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"stevedore/connectors"
	"stevedore/internal/message"
)

// transaction is all that commits together: one database transaction for each connection, and the output files.
type transaction struct {
	run *Run

	mu        sync.Mutex
	nodes     []*node
	sessions  []*lentSession
	files     []pendingFile
	committed bool
	records   map[string][]byte // the checkpoints that hold once it commits
}

// lentSession is a session that the transaction's nodes take turns with.
type lentSession struct {
	sync.Mutex
	connectors.Session
	name, url string
	aliases   []string // the names by which it has been asked for
	wanted    bool     // by a node that writes
	begun     bool
	writers   []*node
}

type pendingFile struct {
	draftFile
	writer *node
}

func (r *Run) newTransaction() *transaction {
	return &transaction{run: r, records: map[string][]byte{}}
}

func (t *transaction) enrol(n *node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.tx = t; !n.commitsItself() {
		t.nodes = append(t.nodes, n)
	}
}

func (t *transaction) useSession(ctx context.Context, n *node, connection string, use func(connectors.Session) error) error {
	session, err := t.session(ctx, connection, n.writes())
	if err != nil {
		return err
	}
	session.Lock()
	defer session.Unlock()
	if n.writing && !session.begun {
		if err := session.Begin(ctx); err != nil {
			return err
		}
		session.begun = true
	}
	if n.writing && !n.commitsItself() && !slices.Contains(session.writers, n) {
		session.writers = append(session.writers, n)
	}
	n.usedSession = n.usedSession || n.writing
	return use(session.Session)
}

func (t *transaction) session(ctx context.Context, name string, toWrite bool) (session *lentSession, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if session = t.named(name); session == nil {
		if session, err = t.open(ctx, name); err != nil {
			return nil, err
		}
		session.aliases = append(session.aliases, name)
	}
	session.wanted = session.wanted || toWrite
	return session, nil
}

func (t *transaction) named(name string) *lentSession {
	if i := slices.IndexFunc(t.sessions, func(s *lentSession) bool { return slices.Contains(s.aliases, name) }); i >= 0 {
		return t.sessions[i]
	}
	return nil
}

// open gives two names for one URL the same session, or they would wait on each other's locks.
func (t *transaction) open(ctx context.Context, name string) (*lentSession, error) {
	driver, url, err := t.run.database(ctx, name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(t.sessions, func(s *lentSession) bool { return s.url == url }); i >= 0 {
		return t.sessions[i], nil
	}
	opened, err := t.run.sessions.take(ctx, driver, connectors.Endpoint{URL: url, ReadOnly: t.run.designing, Rehearsal: t.run.options.Rehearse})
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", name, err)
	}
	t.sessions = append(t.sessions, &lentSession{Session: opened, name: name, url: url})
	return t.sessions[len(t.sessions)-1], nil
}

func (t *transaction) hasWriter(connection string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	session := t.named(connection)
	if session == nil {
		return false
	}
	rehearsing, _ := session.Session.(*rehearsalSession)
	return session.wanted || rehearsing != nil && rehearsing.begun
}

func (t *transaction) createFile(n *node, path string, create func() (draftFile, error)) (io.Writer, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, file := range t.files {
		if file.Path() == path && file.writer.stage == n.stage && file.writer.execution == n.execution {
			return nil, message.FileUnwritable.Errorf("%s also writes %s; join their rows with a Union", file.writer.ID, path)
		}
	}
	if n.Rehearsing() {
		create = func() (draftFile, error) { return t.run.rehearseFile(path) }
	}
	file, err := create()
	if err != nil {
		return nil, err
	}
	t.files = append(t.files, pendingFile{draftFile: file, writer: n})
	return file, nil
}

// currentPath returns where a file's newest contents are.
func (t *transaction) currentPath(path string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, file := range slices.Backward(t.files) {
		if file.Path() == path {
			return file.TemporaryPath()
		}
	}
	return cmp.Or(t.run.rehearsed[path], path)
}

// commit commits each connection and then moves the files into place. Whatever it cannot commit, it rolls back.
func (t *transaction) commit(ctx context.Context) error {
	defer t.rollBack()
	if err := t.readyToCommit(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return errCancelled
	}
	// Breaking off a COMMIT would leave its outcome unknown.
	ctx = context.WithoutCancel(ctx)
	settle, err := t.intend(ctx)
	if err != nil {
		return err
	}
	err = t.commitEach(ctx)
	if status := statusAfter(err); status == Succeeded || status == Failed {
		if err := settle(status == Succeeded); err != nil {
			t.run.log(slog.LevelWarn, "", "the project could not record how a commit ended: "+err.Error())
		}
	} else if t.run.journaling() { // the intent stays, and so must its files, for a resumed run to move into place
		t.files = slices.DeleteFunc(t.files, func(f pendingFile) bool { return isLocal(f.draftFile) })
	}
	t.committed = err == nil
	return err
}

func (t *transaction) commitEach(ctx context.Context) error {
	committed := ""
	failed := func(what string, err error) error {
		if committed != "" {
			return message.PartialCommit.Errorf("%s was committed, but %s was not: %w", committed, what, err)
		}
		return fmt.Errorf("%s: %w", what, err)
	}
	for len(t.sessions) > 0 {
		session := t.sessions[0]
		if session.begun {
			if err := session.Commit(ctx); err != nil {
				if message.CommitUnknown.Is(err) {
					t.settle(session.writers, func(c *Counts) *int64 { return &c.InDoubt })
				}
				return failed("connection "+session.name, err)
			}
			if session.wanted {
				committed = "connection " + session.name
			}
			t.settle(session.writers, loaded)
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
	}
	t.settle(t.nodes, loaded)
	return nil
}

// readyToCommit does first what could still fail, so that it cannot come between two commits.
func (t *transaction) readyToCommit() error {
	for _, file := range t.files {
		if err := file.Flush(); err != nil {
			return &nodeError{node: file.writer, err: err}
		}
	}
	if t.run.options.BeforeCommit == nil {
		return nil
	}
	return t.run.options.BeforeCommit()
}

func loaded(c *Counts) *int64 { return &c.Loaded }

// settle moves the written rows of nodes that are still open to their final count.
func (t *transaction) settle(nodes []*node, count func(*Counts) *int64) {
	settled := map[*node]bool{}
	t.run.locked(func() {
		for _, n := range nodes {
			*count(&n.tally.Counts), settled[n] = n.tally.Written, true
		}
	})
	t.nodes = slices.DeleteFunc(t.nodes, func(n *node) bool { return settled[n] })
}

// rollBack undoes whatever has not been committed. It may be called twice.
func (t *transaction) rollBack() {
	for _, session := range t.sessions {
		_ = session.Close() // a server also rolls back a connection that is already lost
	}
	for _, file := range t.files {
		file.Discard()
	}
	for _, n := range t.nodes {
		n.countLoaded(0)
		t.run.locked(func() {
			if n.tally.Status == Succeeded && n.writes() {
				n.tally.Status = RolledBack
			}
		})
	}
	t.settle(t.nodes, func(c *Counts) *int64 { return &c.RolledBack })
	if t.sessions, t.files = nil, nil; !t.committed {
		t.run.locked(func() {
			t.run.followUps = slices.DeleteFunc(t.run.followUps, func(f followUp) bool { return f.tx == t })
		})
	}
}
