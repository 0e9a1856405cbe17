package postgres

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// upserter moves each chunk of rows from a temporary staging table into its target.
type upserter struct {
	session *session
	rounds  rounds
	sql     mergeSQL
	// before, if set, is run once the rows are staged.
	before string

	staged    *record.Batch // the chunk's rows, with the staging table's own columns
	hasUnset  bool          // in the chunk
	isIndexed bool
}

// The staging table's own columns, which follow the loaded ones.
var stagingColumns = []struct {
	record.Field
	oid uint32
}{
	{record.Field{Name: "stevedore_row", Type: record.Type{Kind: record.Integer}}, pgtype.Int8OID},
	{record.Field{Name: "stevedore_round", Type: record.Type{Kind: record.Integer}}, pgtype.Int8OID},
	{record.Field{Name: "stevedore_unset"}, pgtype.TextOID}, // a 1 for each column whose stored value is to stay, and a 0 for the others
}

func (s *session) newUpserter(
	ctx context.Context, load connectors.Load, attributes []attribute, features tableFeatures,
) (*upserter, error) {
	s.stagingCount++
	u := &upserter{session: s, sql: newMergeSQL(s.Dialect(), load, attributes, features, "stevedore_upsert_"+strconv.Itoa(s.stagingCount))}
	schema := connectors.SchemaOf(load.Columns)
	for _, name := range load.Key {
		u.rounds.key = append(u.rounds.key, slices.Index(schema.Names(), name))
	}

	u.rounds.maySkip = !features.hasTriggers && !features.hasRules && !features.isView && !u.sql.mayRefuse()
	for _, column := range stagingColumns {
		schema = append(schema, column.Field)
	}

	u.staged = record.NewBatch(schema)

	// Planning the merge finds a missing index or privilege before any row is sent.
	statements := u.sql.createStaging() + "; EXPLAIN " + u.sql.update(0)
	if !features.isView && !features.hasRules {
		statements += "; " + u.sql.checkIndex()
	}

	err := s.Run(ctx, statements)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "42P10" {
		err = load.MissingKeyIndex()
	}

	return u, err
}

// emptyStaging returns the commands that ready the staging table for the rows that have been staged.
func (u *upserter) emptyStaging() string {
	commands := "TRUNCATE pg_temp." + u.sql.staging + "; "
	if !u.isIndexed && (u.hasUnset || !u.sql.mergesAtOnce()) {
		u.isIndexed = true
		commands += u.sql.indexStaging() + "; "
	}
	return commands
}

// stage returns the rows that the latest plan was for, as the staging table takes them.
func (u *upserter) stage(batch *record.Batch, rows []int) *record.Batch {
	u.staged.Truncate(0)
	u.hasUnset = false
	own := u.staged.Columns[len(batch.Columns):]
	for i, row := range rows {
		for column := range batch.Columns {
			u.staged.Columns[column].AppendFrom(&batch.Columns[column], row)
		}
		own[0].AppendInt(int64(row))
		own[1].AppendInt(int64(u.rounds.ofRow[i]))
		if hasUnset(batch, row) {
			own[2].AppendBytes(unsetMask(batch, row))
			u.hasUnset = true
		} else {
			own[2].AppendNull()
		}
		u.staged.EndRow(record.Origin{}, nil)
	}

	return u.staged
}

func unsetMask(batch *record.Batch, row int) []byte {
	mask := make([]byte, len(batch.Columns))
	for i := range mask {
		mask[i] = '0'
		if batch.Columns[i].IsUnset(row) {
			mask[i] = '1'
		}
	}
	return mask
}

// errRepeatedKey is a refusal that makes the loader send a chunk again in smaller ones, down to single
// rows, which are merged in their order.
var errRepeatedKey = &pgconn.PgError{Code: "21000", Message: "two rows of one run have the same key"}

// merge returns the server's error as it is, since a row may have caused it.
func (u *upserter) merge(ctx context.Context) (done outcome, err error) {
	if u.before != "" {
		if _, err := u.run(ctx, u.before); err != nil {
			return outcome{}, err
		}
	}

	mergeRound := u.insertAndUpdate
	if u.sql.mergesAtOnce() && !u.hasUnset {
		mergeRound = u.mergeAtOnce
	}

	done.loaded = u.rounds.countSuperseded()
	for round := range u.rounds.count {
		if err := mergeRound(ctx, round, &done); err != nil {
			return outcome{}, err
		}
	}

	slices.SortFunc(done.refusals, func(a, b connectors.Refusal) int { return a.Row - b.Row })
	return done, nil
}

func (u *upserter) run(ctx context.Context, statements ...string) ([]*pgconn.Result, error) {
	return u.session.Wire.Exec(ctx, strings.Join(statements, "; ")).ReadAll()
}

// twoCounts reads a result of one row.
func twoCounts(result *pgconn.Result) (first, second int64) {
	return parseInteger(string(result.Rows[0][0])), parseInteger(string(result.Rows[0][1]))
}

func (u *upserter) mergeAtOnce(ctx context.Context, round int, done *outcome) error {
	results, err := u.run(ctx, countingConflicts(u.sql.insert(round)+u.sql.onConflict(u.sql.changed)))
	if err != nil {
		return err
	}
	merged, updated := twoCounts(results[0])
	done.loaded += merged
	done.inserted += merged - updated
	return nil
}

// insertAndUpdate inserts first, so that a stored row may refer to a new one.
func (u *upserter) insertAndUpdate(ctx context.Context, round int, done *outcome) error {
	m := u.sql
	insert, countsConflicts := u.insertStatement(round)
	results, err := u.run(ctx, m.mark(round), m.count(round), m.refused(round), insert, m.update(round))
	if err != nil {
		return err
	}

	found, repeats := twoCounts(results[1])
	inserted := results[3].CommandTag.RowsAffected()
	conflicts := int64(0)
	if countsConflicts {
		inserted, conflicts = twoCounts(results[3])
	}
	if repeats > 0 || conflicts > 0 && found > 0 {
		return errRepeatedKey
	}

	updated := results[4].CommandTag.RowsAffected()
	if updated > found || updated < found && !m.features.skipsNoOpUpdates {
		return &loadError{errcode.Unbalanced.Errorf(
			"%d keys were found in %s, and %d rows were updated; is the key unique, and does a trigger or rule drop updates?",
			found, m.table, updated)}
	}

	done.loaded += found + inserted
	done.inserted += inserted - conflicts
	for _, row := range results[2].Rows {
		done.refusals = append(done.refusals, u.refusal(int(parseInteger(string(row[0]))), string(row[1]) == "t"))
	}

	return nil
}

// insertStatement allows for a key that is stored after all: a trigger or the index's collation may make it equal
// to another, or another session may just have added it. Without ON CONFLICT such a row is a duplicate, and is sent again alone.
func (u *upserter) insertStatement(round int) (statement string, countsConflicts bool) {
	m := u.sql
	isAlone := u.staged.Len() == 1
	canCount := m.features.showsSystemColumns
	canUpdate := m.takesOnConflict() && !m.mayRefuse() && len(m.changed) > 0
	needsSingleRows := u.hasUnset || !canCount
	if !canUpdate || needsSingleRows && !isAlone {
		return m.insert(round), false
	}

	given := slices.DeleteFunc(slices.Clone(m.changed), func(name string) bool {
		return u.staged.Columns[slices.Index(m.loaded, name)].IsUnset(0)
	})
	statement = m.insert(round) + m.onConflict(given)
	if canCount {
		return countingConflicts(statement), true
	}

	return statement, false
}

func (u *upserter) refusal(row int, isNew bool) connectors.Refusal {
	if isNew {
		return connectors.Refusal{Row: row, Err: errcode.NullNotAllowed.Errorf(
			"has a new key, and a new row needs a value for %s, which the input lacks", strings.Join(u.sql.missingRequired, ", "))}
	}
	return connectors.Refusal{Row: row, Column: u.sql.fixed[0], Err: errcode.ServerRefused.Errorf(
		"differs from the stored row's, and a column that is GENERATED ALWAYS cannot be changed; " +
			"leave it out of the load to keep the stored one")}
}

// loadError is a fault that the loader found by itself.
type loadError struct{ error }

func (e *loadError) Unwrap() error { return e.error }

func stagingEncoders() (forms []appendValue) {
	for _, column := range stagingColumns {
		forms = append(forms, (&valueType{oid: column.oid}).binaryEncoder())
	}
	return forms
}
