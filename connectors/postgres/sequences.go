package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"math/big"
	"slices"
	"strconv"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// sequence numbers a column to which a load gives its own ids. It is moved past them, or the next INSERT would repeat one.
type sequence struct {
	name                        string // quoted
	column                      int    // in the batch
	increment, lowest, highest  int64
	maySelect, mayUse, mayAlter bool

	// furthest is the loaded id that the sequence would reach last.
	furthest int64
	hasID    bool
}

// sequencesQuery finds the sequences of identities, defaults and domains' defaults.
// A view's columns take those of their namesakes, and a partition's those of its parents.
const sequencesQuery = `
WITH source (id) AS (
	SELECT $1::regclass::oid
	UNION SELECT relid FROM pg_partition_ancestors($1::regclass)
	UNION ` + behindView + `
), numbered (rel, attnum, seq) AS (
	SELECT refobjid, refobjsubid, objid FROM pg_depend WHERE classid = 'pg_class'::regclass
		AND refclassid = 'pg_class'::regclass AND refobjid IN (TABLE source) AND deptype = 'i'
	UNION SELECT adrelid, adnum, refobjid FROM pg_attrdef d JOIN pg_depend ON classid = 'pg_attrdef'::regclass
		AND objid = d.oid AND refclassid = 'pg_class'::regclass
	WHERE adrelid IN (TABLE source) AND pg_get_expr(adbin, adrelid) ~ '^\(?nextval\(''[^(]*\)(\)::\w+)?$'
	UNION SELECT attrelid, attnum, refobjid FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
		JOIN pg_depend ON classid = 'pg_type'::regclass AND objid = t.oid AND refclassid = 'pg_class'::regclass
	WHERE attrelid IN (TABLE source) AND NOT atthasdef AND typdefault ~ '^nextval\('
)
SELECT DISTINCT attname, seqrelid::regclass, seqincrement, seqmin, seqmax,
	has_sequence_privilege(seqrelid, 'SELECT'), has_sequence_privilege(seqrelid, 'USAGE, UPDATE'),
		has_sequence_privilege(seqrelid, 'UPDATE')
FROM numbered n JOIN pg_sequence ON seqrelid = seq JOIN pg_attribute a ON attrelid = rel AND a.attnum = n.attnum`

func (c catalog) findSequences(ctx context.Context, load connectors.Load) (sequences []*sequence, err error) {
	rows, err := c.Rows(ctx, sequencesQuery, c.Dialect().QuoteTable(load.Table.Name))
	if err != nil {
		return nil, err
	}

	for _, row := range rows {
		column := slices.IndexFunc(load.Columns, func(loaded connectors.Column) bool { return loaded.Name == row[0] })
		if column < 0 {
			continue
		}
		q := &sequence{name: row[1], column: column, maySelect: row[5] == "t", mayUse: row[6] == "t", mayAlter: row[7] == "t"}
		q.increment = parseInteger(row[2])
		q.lowest = parseInteger(row[3])
		q.highest = parseInteger(row[4])
		if !q.maySelect && !q.mayUse {
			return nil, q.denied()
		}
		sequences = append(sequences, q)
	}

	return sequences, nil
}

// parseInteger is for a number that the server wrote.
func parseInteger(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func (q *sequence) denied() error {
	return errcode.PermissionDenied.Errorf(
		"the sequence %s must follow the loaded ids, or it would give them again, and this user may not move it; "+
			"grant UPDATE on it, or turn on keep_sequences", q.name)
}

// note keeps the id of a row that was loaded, if it is the furthest.
func (q *sequence) note(batch *record.Batch, row int) {
	values := &batch.Columns[q.column]
	if values.Nulls[row] {
		return
	}

	var id int64
	if values.Type.Kind == record.Integer {
		id = values.Ints[row]
	} else if whole, err := values.Value(row).Convert(record.Type{Kind: record.Integer}); err == nil {
		id = parseInteger(whole.Text)
	} else {
		return
	}

	if id >= q.lowest && id <= q.highest && (!q.hasID || q.comesAfter(id, q.furthest)) {
		q.furthest = id
		q.hasID = true
	}
}

func (q *sequence) comesAfter(id, other int64) bool {
	if q.increment < 0 {
		return id < other
	}
	return id > other
}

// advance never moves a sequence back.
// Its lock keeps two loads from doing so to each other; rolling back frees the lock, and leaves the sequence moved.
func (q *sequence) advance(ctx context.Context, s *session, log func(slog.Level, string)) error {
	if !q.hasID {
		return nil
	}

	name := textLiteral(q.name)
	takeLock := "SELECT pg_advisory_xact_lock('pg_sequence'::regclass::int, " + name + "::regclass::int)"
	if err := s.Run(ctx, "SAVEPOINT stevedore_sequence; "+takeLock); err != nil {
		return err
	}

	position, isBehind, err := q.position(ctx, s)
	if err != nil {
		return err
	}
	if isBehind && !q.mayAlter {
		return q.denied()
	}

	if isBehind {
		last := q.lastStep(position)
		if err := s.Run(ctx, fmt.Sprintf("SELECT setval(%s, %d)", name, last)); err != nil {
			return err
		}
		if log != nil {
			log(slog.LevelInfo, fmt.Sprintf("the sequence %s now goes on after %d", q.name, last))
		}
	}

	q.hasID = false
	return s.Run(ctx, "ROLLBACK TO stevedore_sequence; RELEASE stevedore_sequence")
}

// position returns the sequence's present value, and whether it could still give a loaded id.
// A user who may not read it takes a value from it.
func (q *sequence) position(ctx context.Context, s *session) (value int64, isBehind bool, err error) {
	query := "SELECT last_value, is_called FROM " + q.name
	if !q.maySelect {
		query = "SELECT nextval(" + textLiteral(q.name) + "), true"
	}
	rows, err := s.Rows(ctx, query)
	if err != nil {
		return 0, false, err
	}
	value = parseInteger(rows[0][0])
	isGiven := rows[0][1] == "t"
	return value, q.comesAfter(q.furthest, value) || q.furthest == value && !isGiven, nil
}

// lastStep returns the last value up to the furthest id that the sequence would give, so that one of odd numbers stays odd.
func (q *sequence) lastStep(position int64) int64 {
	distance := new(big.Int).Sub(big.NewInt(q.furthest), big.NewInt(position))
	return q.furthest - distance.Rem(distance, big.NewInt(q.increment)).Int64()
}
