package rehearse

import (
	"context"
	"fmt"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/connect"
	"stevedore/internal/sqltext"
)

// session lasts from stage to stage in one open transaction, so that each sees what the earlier ones would have loaded.
type session struct {
	connectors.Session
	connectors.Reader
	log *Log

	hasBegun, isClosed bool
}

var _ builtinapi.RehearsalSession = (*session)(nil)

// Wrap returns the session that a rehearsal uses in place of a real one.
func (l *Log) Wrap(real connectors.Session) connect.RehearsalSession {
	s := &session{log: l}
	if rehearser, ok := real.(connectors.Rehearser); ok {
		s.Session = rehearser.Rehearse(l.Unchecked)
	} else {
		s.Session = &columnChecksOnly{Session: real, log: l, created: map[connectors.TableName]*connectors.Table{}}
	}

	if reader, ok := s.Session.(connectors.Reader); ok {
		s.Reader = reader
	} else if reader, ok := real.(connectors.Reader); ok {
		s.Reader = reader
	} else {
		s.Reader = unreadable{}
	}

	return s
}

func (s *session) HasBegun() bool { return s.hasBegun }
func (s *session) IsClosed() bool { return s.isClosed }

func (s *session) Begin(ctx context.Context) error {
	if s.hasBegun {
		return nil
	}
	s.hasBegun = true
	return s.Session.Begin(ctx)
}

func (*session) Commit(context.Context) error { return nil }

func (s *session) Close() error {
	if s.isClosed {
		return nil
	}
	s.isClosed = true
	return s.Session.Close()
}

func (s *session) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	s.log.WouldSend(statement)
	return s.ExecUnlisted(ctx, statement)
}

func (s *session) ExecUnlisted(ctx context.Context, statement string) (connectors.Result, error) {
	if s.Runs(statement) {
		return s.Session.Exec(ctx, statement)
	}
	return connectors.Result{First: record.Value{Null: true}}, nil
}

func (s *session) Runs(statement string) bool {
	switch s.Session.(type) {
	case *columnChecksOnly:
		return false
	case connectors.DryRunSession:
		words := sqltext.Words(statement, s.Dialect())
		return len(words) > 0 && words[0] == "SELECT"
	}
	return true
}

func (s *session) NewLoader(ctx context.Context, load connectors.Load) (connectors.Loader, error) {
	dialect := s.Dialect()
	columns := dialect.QuoteAll(connectors.SchemaOf(load.Columns).Names())
	statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES ... -- the rows", dialect.QuoteTable(load.Table.Name), columns)
	if len(load.Key) > 0 {
		statement += ", and merged by " + strings.Join(load.Key, ", ")
	}
	s.log.WouldSend(statement)

	load.TransferStore = nil
	return s.Session.NewLoader(ctx, load)
}

func (s *session) TypeExists(ctx context.Context, name string) (bool, error) {
	if finder, ok := s.Session.(connectors.TypeFinder); ok {
		return finder.TypeExists(ctx, name)
	}
	return false, nil
}

func (s *session) SimulateCreate(ctx context.Context, table connectors.Table, definition string) error {
	if dryRun, ok := s.Session.(connectors.DryRunSession); ok {
		return dryRun.SimulateCreate(ctx, table, definition)
	}

	// This session runs everything, so the table may have been created already.
	found, err := s.Describe(ctx, table.Name)
	if found != nil || err != nil {
		return err
	}
	_, err = s.Session.Exec(ctx, "CREATE TABLE "+s.Dialect().QuoteTable(table.Name)+" ("+definition+")")
	return err
}

// SuspendForeignKeys returns no key to check, since the tables may not hold the rows that a run would give them.
func (s *session) SuspendForeignKeys(ctx context.Context, tables []connectors.TableName) ([]connectors.TableForeignKey, error) {
	suspender, ok := s.Session.(connectors.ForeignKeySuspender)
	if !ok {
		return nil, nil
	}
	keys, err := suspender.SuspendForeignKeys(ctx, tables)
	for _, key := range keys {
		s.log.Unchecked(key.Table.String() + ": its foreign keys, which a run checks once the tables are loaded")
	}
	return nil, err
}

func (s *session) RestoreForeignKeys(ctx context.Context) error {
	if suspender, ok := s.Session.(connectors.ForeignKeySuspender); ok {
		return suspender.RestoreForeignKeys(ctx)
	}
	return nil
}

func (s *session) SimulateEmpty(ctx context.Context, table *connectors.Table) error {
	if dryRun, ok := s.Session.(connectors.DryRunSession); ok {
		return dryRun.SimulateEmpty(ctx, table)
	}
	return nil
}

// unreadable is the Reader of a database that has none.
type unreadable struct{}

func (unreadable) DescribeQuery(context.Context, string) (record.Schema, error) {
	return nil, errcode.ErrCannotRead
}

func (unreadable) Read(context.Context, string, record.Schema, func([][]byte) error) error {
	return errcode.ErrCannotRead
}

// columnChecksOnly is the dry run of a database that is no connectors.Rehearser.
// It runs no statement, and takes every row that has passed its columns' checks.
type columnChecksOnly struct {
	connectors.Session
	log     *Log
	created map[connectors.TableName]*connectors.Table
}

func (s *columnChecksOnly) Describe(ctx context.Context, name connectors.TableName) (*connectors.Table, error) {
	if table := s.created[name]; table != nil {
		return table, nil
	}
	return s.Session.Describe(ctx, name)
}

func (s *columnChecksOnly) SimulateCreate(_ context.Context, table connectors.Table, _ string) error {
	s.created[table.Name] = &table
	s.log.Unchecked(table.Name.String() + ": the limits of the types that it would be created with")
	return nil
}

func (*columnChecksOnly) SimulateEmpty(context.Context, *connectors.Table) error { return nil }

func (s *columnChecksOnly) NewLoader(_ context.Context, load connectors.Load) (connectors.Loader, error) {
	s.log.Unchecked(load.Table.Name.String() + ": its privileges, and any keys, constraints and triggers that this database enforces")
	return takesAll{}, nil
}

// takesAll is a Loader that refuses no row.
type takesAll struct{}

func (takesAll) Load(_ context.Context, batch *record.Batch, _ func(connectors.Refusal) error) (int64, error) {
	return int64(batch.Len()), nil
}
