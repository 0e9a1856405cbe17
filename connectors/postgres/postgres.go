// Package postgres connects to PostgreSQL, and loads it with binary COPY.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

const kind = "postgres"

// Driver returns the driver of postgres:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: kind, Title: "PostgreSQL", Aliases: []string{"postgresql"}, DefaultPort: 5432,
		Capabilities: []connectors.Capability{connectors.BatchWrites, connectors.Tunnelling},
		Options:      []connectors.Option{pgwire.TLSOption("prefer", "disable", "require", "verify-ca", "verify-full"), pgwire.CAOption},
		Open:         open,
	}
}

type session struct {
	pgwire.Conn
	catalog
	monitor

	executing    bool // a statement given to Exec, whose notices are passed on
	hasSavepoint bool
	stagingCount int
	snapshot     string      // that its transaction reads on, if any
	suspended    *suspension // nil unless foreign keys are suspended
}

var (
	_ connectors.Reader              = (*session)(nil)
	_ connectors.Browser             = (*session)(nil)
	_ connectors.Snapshotter         = (*session)(nil)
	_ connectors.TypeFinder          = (*session)(nil)
	_ connectors.BatchWriter         = (*session)(nil)
	_ connectors.CommitVerifier      = (*session)(nil)
	_ connectors.Rehearser           = (*session)(nil)
	_ connectors.InstanceIdentifier  = (*session)(nil)
	_ connectors.TransactionLister   = (*session)(nil)
	_ connectors.LockInspector       = (*session)(nil)
	_ connectors.MultiSchema         = (*session)(nil)
	_ connectors.StructureReader     = (*session)(nil)
	_ connectors.TableDefiner        = (*session)(nil)
	_ connectors.ForeignKeySuspender = (*session)(nil)
	_ connectors.RowCopier           = (*session)(nil)
	_ connectors.DryRunSession       = (*dryRunSession)(nil)
)

func open(ctx context.Context, endpoint connectors.Endpoint) (_ connectors.Session, err error) {
	s := &session{}
	s.Conn, err = pgwire.Connect(ctx, endpoint.URL, endpoint.Tunnel, func(config *pgconn.Config) {
		config.RuntimeParams["standard_conforming_strings"] = "on"
		config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
			if s.executing && endpoint.OnNotice != nil {
				endpoint.OnNotice(pgwire.DescribeNotice(notice))
			}
		}
	})
	if err != nil {
		return nil, err
	}

	s.catalog = catalog{s.Conn}
	s.monitor = monitor{s.Conn}
	return s, nil
}

func (s *session) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	s.executing = true
	defer func() { s.executing = false }()
	result, err := s.Conn.Exec(ctx, statement)
	const insideTransaction, endsTransaction = "25001", "2D000"
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if refused && (refusal.Code == insideTransaction || refusal.Code == endsTransaction) {
		err = fmt.Errorf("%w; run it in an Execute SQL with autocommit on", err)
	}
	return result, err
}

func (s *session) TryExec(ctx context.Context, statement string) (result connectors.Result, refusal, err error) {
	inTransaction := s.InTransaction()
	if inTransaction {
		if err := s.Run(ctx, "SAVEPOINT stevedore_try"); err != nil {
			return result, nil, err
		}
	}

	result, err = s.Exec(ctx, statement)
	end := "RELEASE stevedore_try"
	if failure, refused := errors.AsType[*pgconn.PgError](err); refused && pgwire.RowError(failure) != nil {
		refusal = pgwire.RowError(failure)
		err = nil
		end = "ROLLBACK TO stevedore_try; " + end
	}

	if err == nil && inTransaction {
		err = s.Run(ctx, end)
	}
	return result, refusal, err
}

// settings make the server format values as we do.
// They last for one transaction, so that a connection pooler cannot pass them on.
const settings = "; SET LOCAL datestyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL array_nulls = on"

func (s *session) Begin(ctx context.Context) error {
	s.hasSavepoint = false
	return s.Run(ctx, "BEGIN"+settings)
}

func (catalog) Dialect() connectors.Dialect {
	return connectors.Dialect{
		Name: kind, ColumnType: columnType, Literal: literal, KeepsUnset: true, MaxNameBytes: 63, MaxColumns: 1600,
		EscapeStrings: true, DollarQuotes: true, NestedComments: true, AlterType: alterType,
		Lock: lock, LocksByName: true, ReadCommitted: "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
	}
}

func alterType(column, native string) string {
	return "ALTER COLUMN " + column + " TYPE " + native + " USING " + column + "::" + native
}

var nativeNames = map[record.Kind]string{
	record.Integer: "bigint", record.Decimal: "numeric", record.Float: "double precision", record.Binary: "bytea",
}

func columnType(t record.Type) string {
	const longestVarchar = 10 << 20
	switch {
	case t.Kind == record.Text && t.Length > 0 && t.Length <= longestVarchar:
		return fmt.Sprintf("varchar(%d)", t.Length)
	case t.Kind == record.Decimal && t.Precision > 0:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case nativeNames[t.Kind] != "":
		return nativeNames[t.Kind]
	}
	return t.Kind.String() // json, not jsonb, which would reorder keys and drop repeated ones
}

func textLiteral(text string) string { return literal(record.TextValue(text)) }

func literal(value record.Value) string {
	quoted := "'" + strings.ReplaceAll(value.Text, "'", "''") + "'"
	if strings.Contains(quoted, `\`) { // reads the same whatever standard_conforming_strings is
		quoted = "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	switch as := value.Type.Kind; as {
	case record.Text, record.JSON: // left untyped, so that it suits the column that it meets
		return quoted
	case record.Integer, record.Decimal, record.Boolean:
		return value.Text
	default:
		return "CAST(" + quoted + " AS " + columnType(record.Type{Kind: as}) + ")"
	}
}
