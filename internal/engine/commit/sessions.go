package commit

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/connect"
)

// session is the transaction on one database. The participants take turns with it.
type session struct {
	sync.Mutex
	connectors.Session
	database connect.Database
	names    []string // of the connections by which it has been asked for

	hasWriter bool // a target or an action has asked for it
	hasBegun  bool
	// guard is the statement that adds its row to the guard table, once its commit is pending on a worker.
	guard string
	users []*Participant // that have used it inside the transaction
}

type sessions []*session

// find returns nil if no session fits.
func (s sessions) find(fits func(*session) bool) *session {
	if i := slices.IndexFunc(s, fits); i >= 0 {
		return s[i]
	}
	return nil
}

func (s sessions) named(connection string) *session {
	return s.find(func(one *session) bool { return slices.Contains(one.names, connection) })
}

func (s sessions) usedBy(p *Participant) *session {
	return s.find(func(one *session) bool { return slices.Contains(one.users, p) })
}

// UseSession lends a participant the session of a connection.
func (t *Transaction) UseSession(ctx context.Context, p *Participant, connection string, use func(connectors.Session) error) error {
	s, err := t.session(ctx, connection, p.Writes)
	if err != nil {
		return err
	}

	s.Lock()
	defer s.Unlock()
	if !p.IsInTransaction {
		return use(s.Session)
	}

	if !s.hasBegun {
		if err := t.begin(ctx, s, connection); err != nil {
			return err
		}
	}

	if !p.CommitsItself && !slices.Contains(s.users, p) {
		s.users = append(s.users, p)
	}

	p.UsedSession = true
	return use(s.Session)
}

func (t *Transaction) session(ctx context.Context, connection string, toWrite bool) (s *session, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s = t.sessions.named(connection)
	if s == nil {
		s, err = t.open(ctx, connection)
		if err != nil {
			return nil, err
		}
		s.names = append(s.names, connection)
	}
	s.hasWriter = s.hasWriter || toWrite
	return s, nil
}

// open gives two names for one URL the same session, or they would wait on each other's locks.
func (t *Transaction) open(ctx context.Context, connection string) (*session, error) {
	pool := t.coordinator.Pool
	database, err := pool.Database(ctx, connection)
	if err != nil {
		return nil, err
	}
	if same := t.sessions.find(func(s *session) bool { return s.database.URL == database.URL }); same != nil {
		return same, nil
	}

	opened, err := pool.Take(ctx, database)
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", connection, err)
	}

	s := &session{Session: opened, database: database}
	t.sessions = append(t.sessions, s)
	return s, nil
}

func (t *Transaction) begin(ctx context.Context, s *session, connection string) error {
	if t.coordinator.Pool.Host.IsProject(connection) {
		return errcode.WaitsOnItself.Errorf(
			"connection %s is the project's own file, which the run must write meanwhile; use a database of its own", connection)
	}

	if err := s.Begin(ctx); err != nil {
		return err
	}

	s.hasBegun = true

	// A load must see what was committed while it waited for its table's lock.
	hasTarget := slices.ContainsFunc(t.participants, func(p *Participant) bool { return p.IsTarget })
	statement := s.Dialect().ReadCommitted
	if statement == "" || s.isRehearsal() || !hasTarget && !t.coordinator.IsScriptWide {
		return nil
	}

	_, err := s.Exec(ctx, statement)
	return err
}

func (s *session) isRehearsal() bool {
	_, is := s.Session.(connect.RehearsalSession)
	return is
}

// HasWriter tells whether anything may write through a connection that has been used.
func (t *Transaction) HasWriter(connection string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.sessions.named(connection)
	if s == nil {
		return false
	}
	rehearsal, isRehearsal := s.Session.(connect.RehearsalSession)
	return s.hasWriter || isRehearsal && rehearsal.HasBegun()
}
