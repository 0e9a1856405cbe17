package vertica

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/connectors/sqlscan"
)

// The major versions at which the server changed in ways that matter here.
const (
	oldestSupported  = 5
	firstRejectTable = 7
	firstEnabledKey  = 8
	firstSetUsing    = 9
	firstWithoutWOS  = 10
)

type session struct {
	*conn
	*reader
	login   login
	version string
	major   int

	onNotice func(text string) // may be nil

	begun   bool
	changed bool // the transaction holds changes, which any DDL would commit
	loaded  bool // among them are rows that the run has counted
	// Scratch tables wait for the transaction's end, since dropping one would commit it. Only local ones die with the session.
	localTables, sharedTables []string
}

var (
	_ connectors.Reader   = (*session)(nil)
	_ connectors.Browser  = (*session)(nil)
	_ connectors.Sampler  = (*session)(nil)
	_ connectors.Streamer = (*session)(nil)
)

// settings make the server read and write SQL as we do, whatever the database's defaults are.
var settings = []string{"SET SESSION AUTOCOMMIT TO OFF", "SET STANDARD_CONFORMING_STRINGS TO ON", "SET DATESTYLE TO ISO"}

var versionPattern = regexp.MustCompile(`Vertica.* v((\d+)\S*)`)

func open(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
	login, err := parseLogin(endpoint.URL)
	if err != nil {
		return nil, err
	}

	login.tunnel = endpoint.Tunnel
	if login.tunnel != nil && login.options.Get("connection_load_balance") == "1" {
		return nil, errcode.InvalidURL.Errorf("load balancing would lead past the tunnel; turn connection_load_balance off")
	}
	return openSession(ctx, login, endpoint.OnNotice)
}

func openSession(ctx context.Context, login login, onNotice func(string)) (connectors.Session, error) {
	c, err := login.connect(ctx)
	if err != nil {
		return nil, err
	}

	s := &session{conn: c, reader: &reader{conn: c, roundsFloats: login.roundsFloats()}, login: login, onNotice: onNotice}
	if err := s.initialize(ctx); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) initialize(ctx context.Context) error {
	banner, err := s.value(ctx, "SELECT VERSION()")
	if err != nil {
		return err
	}

	if match := versionPattern.FindStringSubmatch(banner); match != nil {
		s.version = match[1]
		s.major, _ = strconv.Atoi(match[2])
	}

	if s.major < oldestSupported {
		return errcode.ServerTooOld.Errorf("%s runs %s, and Vertica %d or later is needed", s.node, banner, oldestSupported)
	}

	for _, setting := range settings {
		if err := s.run(ctx, setting); err != nil {
			return err
		}
	}

	id, err := s.value(ctx, "SELECT session_id FROM v_monitor.current_session")
	s.interrupt = func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*s.login.timeout)
		defer cancel()
		// failing that, the statement runs on, but nothing will commit it
		_ = s.runInOtherSession(ctx, "SELECT CLOSE_SESSION("+quoteText(id)+")")
	}
	return err
}

func (s *session) Dialect() connectors.Dialect {
	ofVersion := dialect
	if s.major >= firstEnabledKey {
		ofVersion.KeySuffix = " ENABLED"
	}
	return ofVersion
}

func (s *session) user() string { return s.login.address.User.Username() }

var (
	definingVerbs = []string{"CREATE", "ALTER", "DROP", "TRUNCATE", "COMMENT", "GRANT", "REVOKE"}
	fromTheClient = regexp.MustCompile(` (FROM LOCAL|STDIN)\b`)
)

func (s *session) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	result := connectors.Result{First: record.Value{Null: true}}
	scanned := sqlscan.Scan(statement, dialect)
	verb := scanned.Verb
	commits := slices.Contains(definingVerbs, verb) || verb == "COPY" && !scanned.Has("COMMIT")
	if commits && s.loaded {
		return result, errcode.WouldCommit.Errorf(
			"%s commits in Vertica, and would take the loaded rows with it; run it in an SQL node after the load has committed", verb)
	}

	if verb == "COPY" && fromTheClient.MatchString(strings.Join(scanned.Words, " ")) {
		return result, errLocalCopy
	}
	if !commits && !slices.Contains([]string{"SELECT", "SHOW", "SET"}, verb) {
		s.noteChange()
	}

	earlierNotice := s.lastNotice()
	result, err := s.execForResult(ctx, statement, slices.Contains([]string{"SELECT", "WITH", "("}, verb))
	if notice := s.lastNotice(); notice != earlierNotice && notice != "" && s.onNotice != nil {
		s.onNotice(notice)
	}

	if slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "MERGE", "COPY"}, verb) { // they answer with their count, as a row
		result.Rows, _ = strconv.ParseInt(result.First.Text, 10, 64)
		result.First = record.Value{Null: true}
	}

	switch {
	case s.begun, commits, verb == "SHOW", verb == "SET":
		return result, err
	case err != nil:
		s.rollBack(ctx)
		return result, err
	}

	return result, s.Commit(ctx) // also after a SELECT, which may hold locks
}

func (s *session) noteChange() {
	if !s.changed {
		s.changed = true
		s.rolledBack = false
	}
}

// Begin sends nothing, since a session without autocommit is always in a transaction.
func (s *session) Begin(context.Context) error {
	s.begun = true
	return nil
}

func (s *session) Commit(ctx context.Context) error {
	if s.closed || s.changed && s.rolledBack {
		return errcode.CommitFailed.Errorf("an earlier statement failed, so the server rolled back")
	}

	switch err := s.run(ctx, "COMMIT"); {
	case err != nil && (errcode.ConnectionLost.Is(err) || ctx.Err() != nil):
		return errcode.CommitUnknown.Errorf(
			"the reply to COMMIT was lost on the way from %s; look in the table before you run again", s.node)
	case err != nil:
		return errcode.CommitFailed.Errorf("the commit was refused, so nothing was kept: %w", err)
	}

	for _, table := range slices.Concat(s.localTables, s.sharedTables) {
		_ = s.run(ctx, "DROP TABLE IF EXISTS "+table) // the rows are safe, so this must not fail the run
	}

	s.begun = false
	s.changed = false
	s.loaded = false
	s.localTables = nil
	s.sharedTables = nil
	return nil
}

// rollBack leaves a failure to the next statement: a session that is lost has rolled back too.
func (s *session) rollBack(ctx context.Context) {
	if s.changed {
		_ = s.run(ctx, "ROLLBACK")
	}
	s.changed = false
	s.loaded = false
}

func (s *session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	s.rollBack(ctx) // frees the locks before Close returns; disconnecting does the rest
	s.close()
	for _, table := range s.sharedTables {
		_ = s.runInOtherSession(ctx, "DROP TABLE IF EXISTS "+table) // it holds no rows
	}
	s.sharedTables = nil
	return nil
}

// runInOtherSession runs a statement in another session, where DDL cannot commit this one's changes.
func (s *session) runInOtherSession(ctx context.Context, statement string) error {
	other, err := s.login.connect(ctx)
	if err != nil {
		return err
	}
	defer other.close()
	return other.run(ctx, statement)
}
