package engine

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
)

// database returns the driver and URL of a connection that has tables.
func (r *Run) database(ctx context.Context, connection string) (*connectors.Driver, string, error) {
	if r.offline {
		return nil, "", errOffline
	}
	driver, url, err := r.engine.Host.Connection(ctx, connection)
	if err == nil && driver.Open == nil {
		err = errcode.InvalidProperty.Errorf("the connection %s is to %s, which has no tables; choose a database", connection, driver.Title)
	}
	if err == nil && driver.File { // two sessions of one file would wait on each other, so its names must give one URL
		kind, path, _ := strings.Cut(url, ":")
		url = kind + ":" + fileid.Resolve(path)
	}
	return driver, url, err
}

func (n *node) UseSession(ctx context.Context, connection string, use func(connectors.Session) error) error {
	return n.tx.useSession(ctx, n, connection, use)
}

func (n *node) OpenSession(ctx context.Context, connection string, readOnly bool) (connectors.Session, error) {
	run := n.execution.run
	driver, url, err := run.database(ctx, connection)
	if err != nil {
		return nil, err
	}
	session, err := driver.Open(ctx, connectors.Endpoint{
		URL: url, ReadOnly: readOnly || run.designing, Rehearsal: n.Rehearsing(), OnWait: run.waits.report, OnNotice: run.noticeLogger(connection),
	})
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", connection, err)
	}
	run.waits.add(session, connection, driver, url, false)
	if n.Rehearsing() && !readOnly {
		session = run.rehearse(session)
		return session, session.Begin(ctx)
	}
	return session, nil
}

// noticeLogger puts a server's notices in the log, up to a limit, since a procedure may raise one for each row.
func (r *Run) noticeLogger(connection string) func(text string) {
	const most = 10_000
	return func(text string) {
		switch count := r.notices.Add(1); {
		case r.designing:
		case count <= most:
			r.log(slog.LevelInfo, "", fmt.Sprintf("connection %s: %.2000s", connection, text))
		case count == most+1:
			r.log(slog.LevelInfo, "", fmt.Sprintf("the servers have sent %d notices, and the log leaves out any more", most))
		}
	}
}

func (n *node) SharesTransaction(connection string) bool {
	return !n.execution.run.designing && (n.execution.shared != nil || n.tx.hasWriter(connection))
}

func (n *node) WritesAlone() bool {
	for _, v := range n.stage.vertices {
		if v != n.vertex && v.writes() {
			return false
		}
	}
	return n.execution.shared == nil
}

// sessionPool keeps sessions between stages, so that a loop does not log in for every pass.
type sessionPool struct {
	// disguise, if set, makes a rehearsal's session of each new one. All stages then share it.
	disguise func(connectors.Session) connectors.Session

	mu     sync.Mutex
	idle   map[string]connectors.Session
	opened bool
	// instances has what each address has said of itself.
	instances map[string]connectors.Instance
}

// takeSession returns a session that only the run's own commits and rollbacks end the transactions of.
func (r *Run) takeSession(ctx context.Context, connection string, driver *connectors.Driver, endpoint connectors.Endpoint) (connectors.Session, error) {
	address := r.engine.Host.Location(connection).Address
	endpoint.OnWait = r.waits.report
	endpoint.OnNotice = r.noticeLogger(connection)
	return r.sessions.take(endpoint.URL, func() (connectors.Session, error) {
		session, err := driver.Open(ctx, endpoint)
		if err != nil {
			return nil, err
		}
		if identifier, ok := session.(connectors.InstanceIdentifier); ok && !r.designing {
			instance, _ := identifier.Instance(ctx) // a server that will not tell is known by its address
			r.sessions.instances[address] = instance
		}
		r.waits.add(session, connection, driver, endpoint.URL, true)
		return session, nil
	})
}

func (p *sessionPool) instanceAt(address string) connectors.Instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.instances[address]
}

// take calls open, with the pool locked, if it has no session for the URL.
func (p *sessionPool) take(url string, open func() (connectors.Session, error)) (connectors.Session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	session := p.idle[url]
	shared, isShared := session.(*rehearsalSession)
	if isShared && !shared.closed {
		return shared, nil
	}
	delete(p.idle, url)
	if session != nil && !isShared {
		return session, nil
	}
	if p.idle == nil {
		p.idle = map[string]connectors.Session{}
		p.instances = map[string]connectors.Instance{}
	}
	session, err := open()
	if err != nil {
		return nil, err
	}
	p.opened = true
	if p.disguise != nil {
		session = p.disguise(session)
		p.idle[url] = session
	}
	return session, nil
}

func (p *sessionPool) everOpened() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.opened
}

func (p *sessionPool) put(url string, session connectors.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.disguise != nil {
		return
	}
	if older := p.idle[url]; older != nil {
		_ = older.Close()
	}
	p.idle[url] = session
}

func (p *sessionPool) close() {
	for _, session := range p.idle {
		_ = session.Close()
	}
	p.idle = nil
}
