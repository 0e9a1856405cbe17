package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/runrecord"
)

// transaction is all that commits together: one database transaction for each connection, and the output files.
type transaction struct {
	run *Run

	mu        sync.Mutex
	nodes     []*node
	sessions  []*lentSession
	files     []pendingFile
	committed bool
	locks     []lockedTable
	cleanups  []func()

	// These hold once it commits.
	records map[string][]byte // the checkpoints
	writes  []runrecord.Write
	marks   []*markMove
	// unrecorded is why the project does not know how the commit ended.
	unrecorded error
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
	n.tx = t
	if !n.commitsItself() {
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
		if err := t.begin(ctx, session, connection); err != nil {
			return err
		}
	}
	if n.writing && !n.commitsItself() && !slices.Contains(session.writers, n) {
		session.writers = append(session.writers, n)
	}
	n.usedSession = n.usedSession || n.writing
	return use(session.Session)
}

func (t *transaction) begin(ctx context.Context, session *lentSession, connection string) error {
	if t.run.engine.Host.IsProject(connection) {
		return errcode.WaitsOnItself.Errorf("connection %s is the project's own file, which the run must write meanwhile; use a database of its own", connection)
	}
	if err := session.Begin(ctx); err != nil {
		return err
	}
	session.begun = true
	// A script-wide transaction may come to a load after its first statement.
	loads := t.run.script.SharesTransaction() || slices.ContainsFunc(t.nodes, func(n *node) bool { return n.has(components.Target) })
	if statement := session.Dialect().ReadCommitted; statement != "" && loads && !t.run.options.Rehearse {
		_, err := session.Exec(ctx, statement)
		return err
	}
	return nil
}

// sessionOf returns the session through which a node has written, or nil.
func (t *transaction) sessionOf(writer *node) *lentSession {
	if i := slices.IndexFunc(t.sessions, func(s *lentSession) bool { return slices.Contains(s.writers, writer) }); i >= 0 {
		return t.sessions[i]
	}
	return nil
}

// onEnd has a function called once the transaction has committed or rolled back.
func (t *transaction) onEnd(cleanup func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, cleanup)
}

func (t *transaction) session(ctx context.Context, name string, toWrite bool) (session *lentSession, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	session = t.named(name)
	if session == nil {
		session, err = t.open(ctx, name)
		if err != nil {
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
	opened, err := t.run.takeSession(ctx, name, driver, connectors.Endpoint{URL: url, ReadOnly: t.run.designing, Rehearsal: t.run.options.Rehearse})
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
			return nil, errcode.FileUnwritable.Errorf("%s also writes %s; join their rows with a Union", file.writer.ID, path)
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
	t.settleMarks(false, func(*node) bool { return true })
	for _, cleanup := range t.cleanups {
		cleanup()
	}
	t.sessions = nil
	t.files = nil
	t.cleanups = nil
	if !t.committed {
		t.run.locked(func() {
			t.run.followUps = slices.DeleteFunc(t.run.followUps, func(f followUp) bool { return f.tx == t })
		})
	}
}
