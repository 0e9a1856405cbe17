package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// More rows than this in one statement are no faster.
const rowsPerStatement = 10

// loader inserts several rows at a time, and one at a time where a statement is refused.
type loader struct {
	session       *session
	load          connectors.Load
	many, one     *sqlite3.SQLiteStmt
	partialUpsert *sqlite3.SQLiteStmt // upserts one row that has unset values; nil until it is needed
	timeKeys      *timeKeys           // nil unless some stored keys are written in another way
	// hasTriggers says that a refused statement may leave work behind, as RAISE(FAIL) does.
	hasTriggers bool
	args        []driver.NamedValue
	scratch     []byte
}

func (s *session) NewLoader(ctx context.Context, load connectors.Load) (connectors.Loader, error) {
	triggers, err := s.triggers(ctx, load.Table.Name)
	if err != nil {
		return nil, err
	}

	l := &loader{
		session: s, load: load, hasTriggers: len(triggers) > 0, args: make([]driver.NamedValue, rowsPerStatement*len(load.Columns)),
	}
	for i := range l.args {
		l.args[i].Ordinal = i + 1
	}

	l.one, err = l.prepare(ctx, 1)
	if err == nil {
		l.many, err = l.prepare(ctx, rowsPerStatement)
	}
	if err == nil {
		l.timeKeys, err = l.findTimeKeys(ctx)
	}

	return l, err
}

// prepare says OR ABORT, which overrides a table's own ON CONFLICT IGNORE or REPLACE: those lose rows silently.
func (l *loader) prepare(ctx context.Context, rows int) (*sqlite3.SQLiteStmt, error) {
	dialect := l.session.Dialect()
	row := ",(?" + strings.Repeat(",?", len(l.load.Columns)-1) + ")"
	text := fmt.Sprintf("INSERT OR ABORT INTO %s (%s) VALUES %s", dialect.QuoteTable(l.load.Table.Name),
		dialect.QuoteAll(connectors.SchemaOf(l.load.Columns).Names()), strings.Repeat(row, rows)[1:])
	if len(l.load.Key) > 0 {
		text += " " + onConflict(dialect, l.load, nil)
	}
	return l.compile(ctx, text)
}

func (l *loader) compile(ctx context.Context, text string) (*sqlite3.SQLiteStmt, error) {
	statement, err := l.session.conn.PrepareContext(ctx, text)
	if err != nil && strings.HasPrefix(err.Error(), "ON CONFLICT clause does not match") {
		return nil, l.load.MissingKeyIndex()
	}
	if err != nil {
		return nil, l.session.classify(ctx, err)
	}
	l.session.statements = append(l.session.statements, statement)
	return statement.(*sqlite3.SQLiteStmt), nil
}

func (l *loader) Load(ctx context.Context, batch *record.Batch, refuse func(connectors.Refusal) error) (loaded int64, err error) {
	hasUnset := slices.ContainsFunc(batch.Columns, func(c record.Column) bool { return c.HasUnset() })
	keepsValues := len(l.load.Key) > 0 && (hasUnset || len(l.missingRequired()) > 0)
	if keepsValues && l.partialUpsert == nil {
		l.partialUpsert, err = l.compile(ctx, l.partialUpsertSQL())
		if err != nil {
			return 0, err
		}
	}

	for row, singlyUntil := 0, 0; row < batch.Len() && ctx.Err() == nil; {
		statement := l.many
		rows := rowsPerStatement
		if row < singlyUntil || row+rows > batch.Len() || l.timeKeys != nil {
			statement = l.one
			rows = 1
		}

		var args []driver.NamedValue
		if keepsValues {
			statement = l.partialUpsert
			rows = 1
			args = l.bindWithFlags(batch, row)
		} else {
			args = l.bind(batch, row, rows)
		}

		count, err := l.insert(statement, args)
		refusal, refused := l.refusalOf(err)
		switch {
		case refused && rows > 1:
			singlyUntil = row + rows
			continue
		case refused:
			refusal.Row = row
			err = refuse(refusal)
		default:
			err = l.session.classify(ctx, err)
		}

		if err != nil {
			return loaded, err
		}

		loaded += count
		row += rows
	}

	return loaded, ctx.Err()
}

// insert takes no context, because the driver would start a goroutine to watch it for every statement.
func (l *loader) insert(statement *sqlite3.SQLiteStmt, args []driver.NamedValue) (count int64, err error) {
	ctx := context.Background()
	if l.timeKeys != nil {
		matches, err := l.timeKeys.useStoredFormat(args)
		if err != nil {
			return 0, err
		}
		if matches > 1 {
			return 0, errKeyInTwoFormats
		}
	}

	if l.hasTriggers {
		if err := l.session.run(ctx, "SAVEPOINT stevedore"); err != nil {
			return 0, err
		}
		defer func() {
			if err == nil {
				err = l.session.run(ctx, "RELEASE stevedore")
			} else if undoErr := l.session.run(ctx, "ROLLBACK TO stevedore; RELEASE stevedore"); undoErr != nil {
				err = fmt.Errorf("a trigger rolled the whole transaction back: %s", err.Error()) // no longer one row's fault
			}
		}()
	}

	result, err := statement.ExecContext(ctx, args)
	if err != nil {
		return 0, err
	}

	return result.RowsAffected()
}

func (l *loader) bind(batch *record.Batch, from, rows int) []driver.NamedValue {
	width := len(batch.Columns)
	args := l.args[:rows*width]
	for column := range batch.Columns {
		for row := range rows {
			args[row*width+column].Value = l.stored(&l.load.Columns[column], &batch.Columns[column], from+row)
		}
	}
	return args
}

func (l *loader) stored(column *connectors.Column, values *record.Column, row int) driver.Value {
	switch kind := values.Type.Kind; {
	case values.Nulls[row]:
		return nil
	case kind == record.Integer, kind == record.Boolean:
		return values.Ints[row]
	case kind == record.Float:
		return values.Floats[row]
	case kind == record.Binary:
		return append([]byte{}, values.Bytes(row)...) // nil would be NULL
	case kind == record.Decimal && column.Check != nil && !column.Untyped: // only columns that store numbers have a check
		return numberOf(values.Bytes(row))
	}

	l.scratch = values.Format(l.scratch[:0], row)
	return string(l.scratch)
}

var constraintKinds = map[sqlite3.ErrNoExtended]*errcode.Kind{
	sqlite3.ErrConstraintUnique:     errcode.DuplicateKey,
	sqlite3.ErrConstraintPrimaryKey: errcode.DuplicateKey,
	sqlite3.ErrConstraintRowID:      errcode.DuplicateKey,
	sqlite3.ErrConstraintCheck:      errcode.CheckViolation,
	sqlite3.ErrConstraintForeignKey: errcode.ForeignKey,
	sqlite3.ErrConstraintNotNull:    errcode.NullNotAllowed,
}

// rowError returns the reason for a reject if a row's values caused the error, or else nil.
func (s *session) rowError(err error) error {
	failure, _ := errors.AsType[sqlite3.Error](err)
	isAboutTheRow := failure.Code == sqlite3.ErrConstraint || failure.Code == sqlite3.ErrMismatch || failure.Code == sqlite3.ErrTooBig
	if !isAboutTheRow || s.conn.AutoCommit() { // the second means that the whole transaction was rolled back
		return nil
	}

	kind := constraintKinds[failure.ExtendedCode]
	if kind == nil {
		kind = errcode.ServerRefused
	}
	return kind.Errorf("%w", err)
}

func (l *loader) refusalOf(err error) (refusal connectors.Refusal, refused bool) {
	if errors.Is(err, errKeyInTwoFormats) {
		return connectors.Refusal{Err: err}, true
	}

	refusal.Err = l.session.rowError(err)
	if refusal.Err == nil {
		return refusal, false
	}

	for _, column := range l.load.Columns {
		if strings.HasSuffix(err.Error(), "failed: "+l.load.Table.Name.Name+"."+column.Name) {
			refusal.Column = column.Name
		}
	}

	return refusal, true
}
